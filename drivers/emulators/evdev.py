"""The kernel's side of a force-feedback wheel: it answers the system calls of an event device."""

import math

from jounce.drivers import evdev
from jounce.drivers.emulators.device import WheelEmulator
from jounce.drivers.evdev import AXIS, EFFECT, EVENT, EvdevSpec
from jounce.drivers.interface import Wiring
from jounce.drivers.scaled_wheel import FULL

MOST = 65535


class EvdevEmulator(WheelEmulator):
    def __init__(self, spec: EvdevSpec, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._spec = spec
        self._is_gone = False  # its descriptor is dead, as after any trouble on USB
        self._duration, self._ends_at, self._now = 0.0, -math.inf, 0.0

    @property
    def is_enabled(self) -> bool:
        return self._now < self._ends_at and self.will_enable and not self._is_gone

    def receive(self, message: bytes, now: float) -> list[bytes]:
        request, argument = evdev.parse_call(message)
        if self._is_gone:
            return []
        if request == evdev.READ_AXIS:
            share = self.angle * self._spec.leftward / self._spec.range + 0.5
            return [evdev.call(request, AXIS.pack(max(0, min(MOST, round(share * MOST))), 0, MOST))]
        if request == evdev.UPLOAD and len(argument) == EFFECT.size:
            kind, _, direction, duration, level = EFFECT.unpack(argument)
            self._duration = duration / 1000 or math.inf
            self.set_torque(level / FULL * self._spec.full_torque, now)
            return [evdev.call(request, EFFECT.pack(kind, 0, direction, duration, level))]
        if request == evdev.WRITE and len(argument) == EVENT.size:
            kind, code, value = EVENT.unpack(argument)
            if (kind, code) == (evdev.FORCE_FEEDBACK, 0):
                self._ends_at = now + self._duration * bool(value)
        return []

    def advance(self, now: float) -> list[bytes]:
        self._now = now
        self.turn()
        return []

    def break_down(self) -> None:
        self._is_gone = True

    reboot = break_down
