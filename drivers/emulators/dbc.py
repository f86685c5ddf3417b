"""A sensor that sends the messages of a DBC file, each at its own period."""

import math
from typing import Any

from jounce.drivers.dbc import DbcSpec
from jounce.drivers.emulators.device import STEP, Emulator
from jounce.drivers.interface import CanFrame, Wiring
from jounce.drivers.signals import Signal

BOOT_TIME = 1.5  # s


class DbcEmulator(Emulator):
    def __init__(self, spec: DbcSpec, wiring: Wiring) -> None:
        super().__init__(wiring)
        self.values = spec.at_rest  # what it senses, by the rig file's keys
        self._inputs = spec.inputs
        self._periods = {
            key: spec.period_of(signal, wiring) for key, (_, signal) in spec.inputs.items()
        }
        self._sent_at = dict.fromkeys(self._inputs, -math.inf)
        self._frames: dict[str, CanFrame] = {}
        self._encoded: object = None  # the state that the frames show
        self._is_broken, self._booting = False, 0.0

    def receive(self, message: CanFrame, now: float) -> list[CanFrame]:
        return []

    def advance(self, now: float) -> list[CanFrame]:
        self._booting -= STEP
        if self._booting > 0:
            return []
        if self._encoded != (state := (*self.values.values(), self._is_broken)):
            self._encoded = state
            self._frames = {key: self._encode(signal) for key, (_, signal) in self._inputs.items()}
        due = [
            key for key, at in self._sent_at.items() if now - at > self._periods[key] - STEP * 0.9
        ]
        self._sent_at.update(dict.fromkeys(due, now))
        return list(dict.fromkeys(self._frames[key] for key in due))

    def _encode(self, carried: Signal) -> CanFrame:
        raw: dict[str, Any] = {layout.name: 0 for layout in carried.message.signals}
        shown = set()  # a lever shows its position, unless it also has a manual gear to show
        for key, (given, signal) in self._inputs.items():
            is_free_lever = signal.layout.name in shown and not self.values[key]
            if signal.message is carried.message and not is_free_lever:
                shown.add(signal.layout.name)
                low, high = signal.raw_range
                value = high if self._is_broken else given.write(signal, self.values[key])
                raw[signal.layout.name] = max(low, min(high, value))
        if carried.layout.multiplexer_ids:
            raw[carried.layout.multiplexer_signal] = carried.layout.multiplexer_ids[0]
        data = carried.message.encode(raw, scaling=False, padding=True, strict=False)
        return CanFrame(carried.can_id, data)

    def break_down(self) -> None:
        """Every signal goes to its highest code, which is how "not available" is spelt."""
        self._is_broken = True

    def reboot(self) -> None:
        self._booting = BOOT_TIME
