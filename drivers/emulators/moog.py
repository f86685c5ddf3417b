"""A Moog 6DOF2000E. It engages only at home, and goes home by itself whenever it lets go."""

import math

from jounce.drivers import moog
from jounce.drivers.emulators.device import MotionEmulator, Servo
from jounce.drivers.interface import Wiring
from jounce.drivers.moog import Machine, MoogSpec, Word

ENGAGING = 0.5  # s; a real one takes 11
PARKING_SPEED = 0.04  # m/s and rad/s
_FAULT = {name: 1 << bit for bit, name in enumerate(moog.FAULTS)}
_ACTIVE = (Machine.STANDBY, Machine.ENGAGED)


class MoogEmulator(MotionEmulator):
    def __init__(self, spec: MoogSpec, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._spec, self._home = spec, spec.from_wire(moog.HOME)
        self.servos = [Servo(value, wiring.speed, wiring.acceleration) for value in self._home]
        self.state, self.faults = Machine.IDLE, 0
        self._mode = 0
        self._heard = self._engaged_at = -math.inf

    @property
    def is_enabled(self) -> bool:
        return self.state == Machine.ENGAGED

    @property
    def _is_home(self) -> bool:
        pairs = zip(self.servos, self._home, strict=True)
        return all(abs(servo.position - value) < 1e-3 for servo, value in pairs)

    @property
    def _can_engage(self) -> bool:
        return bool(
            self.state == Machine.IDLE and self._mode and self._is_home and self.will_enable
        )

    def receive(self, message: bytes, now: float) -> list[bytes]:
        if len(message) != moog.COMMAND.size:
            self._trip("invalid frame")
            return []
        word, *values = moog.COMMAND.unpack(message)
        self._heard = now
        if word == Word.NEW_POSITION and self.is_enabled:
            self._move_to(values, now)
        elif word == Word.PARK and self.state in _ACTIVE:
            self.state = Machine.PARKING
        elif word == Word.RESET and self.state == Machine.FAULT_2 and self._is_home:
            self.state, self.faults = Machine.IDLE, 0
        elif word == Word.DOF_MODE and self.state == Machine.IDLE:
            self._mode = moog.IN_DOF_MODE
        elif word == Word.ENGAGE and self._can_engage and not any(values):
            self.state, self._engaged_at = Machine.STANDBY, now + ENGAGING
        actual = self._spec.to_wire([servo.position for servo in self.servos])
        return [moog.REPLY.pack(self.faults, self._is_home, self.state | self._mode, *actual)]

    def _move_to(self, values: list[float], now: float) -> None:
        pairs = zip(values, moog.BOUNDS, strict=True)
        if all(low - 1e-6 <= value <= high + 1e-6 for value, (low, high) in pairs):
            self.aim(self._spec.from_wire(values), now)
        else:
            self._trip("command range")

    def advance(self, now: float) -> list[bytes]:
        if now - self._heard > self._spec.coast_time(self.wiring):
            self._trip("communication")
        elif not self.has_power:
            self._trip("emergency stop")
        if self.state == Machine.STANDBY and now >= self._engaged_at:
            self.state = Machine.ENGAGED
        elif self.state == Machine.PARKING and self._is_home:
            self.state = Machine.IDLE
        for servo, home in zip(self.servos, self._home, strict=True):
            if self.is_enabled:
                servo.follow()
            else:
                servo.settle(home, PARKING_SPEED)
        return []

    def _trip(self, fault: str) -> None:
        if self.state in _ACTIVE:
            self.state, self.faults = Machine.FAULT_2, _FAULT[fault]

    def break_down(self) -> None:
        self.state, self.faults = Machine.FAULT_1, _FAULT["amplifier"]

    def reboot(self) -> None:
        self.state, self.faults, self._mode = Machine.IDLE, 0, 0
