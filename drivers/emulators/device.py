"""What the emulated devices have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from jounce.drivers.emulators.witness import Witness
from jounce.drivers.interface import Wiring

STEP = 0.001  # s of physics per call of `advance`
BANDWIDTH = 80.0  # rad/s, of a servo's position loop
STILL_SPEED = 1e-6  # m/s
SINKING = 0.05  # m/s, of an unpowered actuator that has no brake
BOTTOM = -0.99  # of the stroke, where it then comes to rest
INERTIA = 0.06  # kg m^2, of a lorry's wheel and the rotor
FRICTION = 0.1  # N m


class Servo:
    """An actuator that chases each target over one period, within what it has been set to allow."""

    def __init__(self, position: float, max_speed: float, max_acceleration: float) -> None:
        self.position = self.target = position
        self.speed = 0.0
        self.max_speed, self.max_acceleration = max_speed, max_acceleration
        self.is_jammed = False
        self._reference, self._remaining = position, 0.0

    def aim(self, target: float, period: float) -> None:
        self.target, self._remaining = target, period

    def follow(self) -> None:
        share = STEP / self._remaining if self._remaining > STEP else 1.0
        move, error = (self.target - self._reference) * share, self._reference - self.position
        self._reference += move
        self._remaining -= STEP
        # Far from its reference it closes no faster than it can still brake.
        closing = min(BANDWIDTH * abs(error), math.sqrt(self.max_acceleration * abs(error)))
        wanted = move / STEP + math.copysign(closing, error)
        self._reach(max(-self.max_speed, min(self.max_speed, wanted)), self.max_acceleration)

    def brake(self, deceleration: float = 0.0) -> None:
        self.drift(0.0, deceleration)

    def settle(self, rest: float, speed: float) -> None:
        """Go to rest at a steady speed, as under gravity or a controller's own parking."""
        self.drift(max(-speed, min(speed, (rest - self.position) * 10)))

    def drift(self, speed: float, acceleration: float = 0.0) -> None:
        self._reach(speed, acceleration or self.max_acceleration)
        self._reference = self.target = self.position

    @property
    def is_still(self) -> bool:
        return abs(self.speed) < STILL_SPEED

    def _reach(self, speed: float, acceleration: float) -> None:
        most = acceleration * STEP
        self.speed += max(-most, min(most, (0.0 if self.is_jammed else speed) - self.speed))
        self.position += self.speed * STEP


class Emulator(ABC):
    """Like a driver, an emulator does no I/O and reads no clock."""

    def __init__(self, wiring: Wiring) -> None:
        self.wiring = wiring
        self.has_power = True  # the safety PLC can take it away
        self.will_enable = True
        self.servos: list[Servo] = []  # in the terms of the driver's feedback
        self.witness = Witness(wiring.period, ())

    @abstractmethod
    def receive(self, message: Any, now: float) -> list[Any]:
        """Take a message, and return the replies."""

    @abstractmethod
    def advance(self, now: float) -> list[Any]:
        """Move on by STEP, and return what the device sends unasked."""

    @abstractmethod
    def break_down(self) -> None:
        """Fail in the way that is usual for this device."""

    @abstractmethod
    def reboot(self) -> None:
        """Lose power for an instant, and with it all that it was told."""

    @property
    def is_enabled(self) -> bool:
        """Whether it is following commands."""
        return False

    @property
    def enabled_parts(self) -> int:
        """For a device whose drives are enabled one by one."""
        return int(self.is_enabled)

    @property
    def is_still(self) -> bool:
        return all(servo.is_still for servo in self.servos)

    def report(self) -> dict[str, Any]:
        """What the device was asked to do, and how it ended."""
        return {}


class MotionEmulator(Emulator):
    """A base or a table. Its servos are set to the rig's limits, as real ones must be."""

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        start = BOTTOM * wiring.stroke if wiring.sinks else wiring.park
        self.servos = [Servo(start, wiring.speed, wiring.acceleration) for _ in range(wiring.axes)]
        self.witness = Witness(wiring.period, ("stroke", "speed", "acceleration", "jerk"))

    def aim(self, targets: Sequence[float], now: float) -> None:
        self.witness.see(targets, now)
        for servo, target in zip(self.servos, targets, strict=True):
            servo.aim(target, self.wiring.period)

    def move(self) -> None:
        is_enabled = self.is_enabled
        for servo in self.servos:
            if is_enabled:
                servo.follow()
            else:
                self.let_go(servo)

    def let_go(self, servo: Servo) -> None:
        if self.wiring.sinks:
            servo.settle(min(servo.position, BOTTOM * self.wiring.stroke), SINKING)
        else:
            servo.brake()

    def report(self) -> dict[str, Any]:
        return {
            **self.witness.report(),
            "powered": self.is_enabled,
            "speed": max(abs(servo.speed) for servo in self.servos),
            "positions": [servo.position for servo in self.servos],
        }


class WheelEmulator(Emulator):
    """A steering wheel on a motor."""

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self.angle = self.speed = 0.0
        self.hands = 0.0  # the driver's torque on it, N m
        self.inertia = INERTIA
        self.polarity = 1.0  # -1 for a motor that is wired backwards
        self.witness = Witness(wiring.period, ("torque", "slew"))
        self.stored_torque = 0.0

    @property
    def torque(self) -> float:
        return self.stored_torque * self.polarity if self.is_enabled and self.has_power else 0.0

    def set_torque(self, torque: float, now: float) -> None:
        self.stored_torque = torque
        if self.is_enabled:
            self.witness.see([torque], now)

    def turn(self) -> None:
        per_torque = STEP / self.inertia
        self.speed += (self.torque + self.hands) * per_torque
        self.speed -= math.copysign(min(abs(self.speed), FRICTION * per_torque), self.speed)
        self.angle += self.speed * STEP

    def report(self) -> dict[str, Any]:
        state = {"powered": self.is_enabled and self.has_power, "torque": self.torque}
        return {**self.witness.report(), **state, "angle": self.angle}
