"""An AMC controller. It holds the last position that it was sent, and later goes to mid-stroke."""

import math

from jounce.drivers.amc import FOOTER, FRAME, HEADER, MIDDLE, AmcSpec
from jounce.drivers.emulators.device import MotionEmulator
from jounce.drivers.interface import Wiring


class AmcEmulator(MotionEmulator):
    def __init__(self, spec: AmcSpec, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._metres_per_count = spec.full_scale / MIDDLE
        self._patience = min(wiring.timeout + 0.1, spec.settling_time(wiring) / 2)
        self._return_speed = spec.full_scale / (spec.settling_time(wiring) - self._patience)
        self._unread = b""
        self._heard = self._now = -math.inf
        self._is_broken = False

    @property
    def is_enabled(self) -> bool:
        is_able = self.has_power and self.will_enable and not self._is_broken
        return is_able and self._now - self._heard < self._patience

    def receive(self, message: bytes, now: float) -> list[bytes]:
        self._unread += message
        while len(self._unread) >= FRAME.size:
            header, *counts, footer = FRAME.unpack_from(self._unread)
            is_frame = (header, footer) == (HEADER, FOOTER)
            self._unread = self._unread[FRAME.size if is_frame else 1 :]
            if is_frame and self.has_power:
                metres = [(count - MIDDLE) * self._metres_per_count for count in counts]
                self._take(metres[: len(self.servos)], now)
        return []

    def _take(self, targets: list[float], now: float) -> None:
        """Its spike filter drops a frame that is further than an actuator could have gone."""
        wiring = self.wiring
        reach = wiring.speed * (min(now - self._heard, self._patience) + 2 * wiring.period)
        pairs = zip(targets, self.servos, strict=True)
        if all(abs(target - servo.target) <= reach for target, servo in pairs):
            self._heard = now
            self.aim(targets, now)

    def advance(self, now: float) -> list[bytes]:
        self._now, self._heard = now, self._heard if self.has_power else -math.inf
        if self.is_enabled or not self.has_power or self._is_broken:
            self.move()
        else:
            for servo in self.servos:
                servo.settle(0.0, self._return_speed)
        return []

    def break_down(self) -> None:
        self._is_broken = True

    def reboot(self) -> None:
        self._unread, self._heard = b"", -math.inf
