"""The safety PLC, which owns the emergency stop. Jounce watches it, and it watches Jounce."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from jounce.core.schema import Word
from jounce.drivers.interface import DeviceSpec, Driver, Exchange, Phase, Timing

# The bits of the status register, from bit 0. Each is set when all is well, so silence is unsafe.
INTERLOCKS = (
    "the emergency stop is pressed",
    "the gate is open",
    "the seat belt is undone",
    "the enable key is off",
)
ALL_CLOSED = 2 ** len(INTERLOCKS) - 1

Address = Annotated[int, Field(ge=0, le=65534)]


class PlcSpec(DeviceSpec):
    link = "modbus"
    driver: Word[Literal["modbus-plc"]]
    write_address: Address = 0  # Jounce's heartbeat, then 1 while it wants power
    read_address: Address = 16  # the PLC's heartbeat, then its status

    def make_driver(self, timing: Timing) -> Driver:
        return Plc(self, timing)


class Plc(Driver):
    def __init__(self, spec: PlcSpec, timing: Timing) -> None:
        super().__init__(timing, feedback_count=0)
        self._spec = spec
        self._own_beat = 0
        self._their_beat: int | None = None
        self._heard = -math.inf  # when its heartbeat last changed
        self._open: list[str] = []

    def receive(self, message: list[int], now: float) -> None:
        beat, status = message
        if self._their_beat not in (None, beat):
            self._heard = now
        self._their_beat = beat
        self._open = [text for bit, text in enumerate(INTERLOCKS) if not status >> bit & 1]

    def cycle(self, enable: bool, command: Sequence[float], now: float) -> list[Exchange]:
        self.expect_news(self._heard, now, "heartbeat from the PLC")
        if self._open and enable:
            self.fail(" and ".join(self._open))
        elif self._open or now - self._heard > self.timing.timeout:
            self.phase = Phase.STARTING  # before arming, an open gate is a wait and not a fault
            self.waiting_for = f"the PLC: {' and '.join(self._open) or 'it has no heartbeat'}"
        else:
            self.phase = Phase.ENABLED if enable else Phase.READY
        self._own_beat = (self._own_beat + 1) % 65536
        values = [self._own_beat, int(enable)]
        return [Exchange(self._spec.write_address, values, self._spec.read_address, 2)]
