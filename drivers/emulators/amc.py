"""An AMC controller and its actuators. It holds the last position that it was sent."""

from typing import Any

from jounce.drivers.amc import AXES, FOOTER, FRAME, HEADER, MIDDLE, AmcSpec
from jounce.drivers.emulators.device import Emulator, Servo, Witness
from jounce.drivers.interface import Timing

MAX_ACCELERATION = 40.0  # m/s^2
BRAKING = 10.0  # m/s^2, when the PLC takes the power away


class AmcEmulator(Emulator):
    def __init__(self, spec: AmcSpec, timing: Timing) -> None:
        self.servos = [Servo(0.0, MAX_ACCELERATION) for _ in range(AXES)]
        self.witness = Witness(timing.period, ("stroke", "speed", "acceleration"))
        self._period, self._metres_per_count = timing.period, spec.full_scale / MIDDLE
        self._unread = b""

    def receive(self, message: bytes, now: float) -> list[bytes]:
        self._unread += message
        while len(self._unread) >= FRAME.size:
            header, *counts, footer = FRAME.unpack_from(self._unread)
            is_frame = (header, footer) == (HEADER, FOOTER)
            self._unread = self._unread[FRAME.size if is_frame else 1 :]
            if is_frame:
                targets = [(count - MIDDLE) * self._metres_per_count for count in counts]
                self.witness.see(targets, now)
                for servo, target in zip(self.servos, targets, strict=True):
                    servo.aim(target, self._period)
        return []

    def advance(self, now: float) -> list[bytes]:
        for servo in self.servos:
            if self.has_power:
                servo.follow()
            else:
                servo.brake(BRAKING)
        return []

    def report(self) -> dict[str, Any]:
        return {
            **self.witness.report(),
            "speed": max(abs(servo.speed) for servo in self.servos),
            "positions": [servo.position for servo in self.servos],
        }
