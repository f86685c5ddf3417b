"""An ODrive with firmware 0.5's habits and its watchdog on, and the steering wheel on its shaft."""

import math
from typing import Any

from jounce.drivers import odrive
from jounce.drivers.emulators.device import STEP, Emulator, Witness
from jounce.drivers.interface import CanFrame, Timing
from jounce.drivers.odrive import CLOSED_LOOP, IDLE, Command, OdriveSpec

INERTIA = 0.06  # kg m^2, of a lorry's wheel and the rotor
FRICTION = 0.1  # N m
HEARTBEAT_PERIOD = 0.1  # s
WATCHDOG_EXPIRED = 0x800
_LAYOUTS = {
    Command.SET_TORQUE: odrive.TORQUE,
    Command.SET_STATE: odrive.STATE,
    Command.SET_MODE: odrive.MODE,
}


class OdriveEmulator(Emulator):
    def __init__(self, spec: OdriveSpec, timing: Timing) -> None:
        self.angle = self.speed = 0.0  # of the wheel
        self.hands = 0.0  # the driver's torque on it, N m
        self.state, self.errors = IDLE, 0
        self.witness = Witness(timing.period, ("torque", "slew"))
        self._spec, self._timeout = spec, timing.timeout
        self._mode: tuple[int, ...] = ()
        self._stored_torque = 0.0  # at the rim; it survives going idle
        self._fed = self._beaten = -math.inf

    @property
    def torque(self) -> float:
        is_driving = self.state == CLOSED_LOOP and self._mode == odrive.TORQUE_MODE
        return self._stored_torque if is_driving else 0.0

    def receive(self, message: CanFrame, now: float) -> list[CanFrame]:
        if message.id >> 5 != self._spec.node:
            return []
        self._fed, command = now, message.id & 0x1F  # any frame at all feeds the watchdog
        if command == Command.CLEAR_ERRORS:
            self.errors = 0
        elif command in _LAYOUTS and len(message.data) == 8:
            values = _LAYOUTS[Command(command)].unpack(message.data)
            if command == Command.SET_MODE:
                self._mode = values
            elif command == Command.SET_STATE:
                self.state = IDLE if self.errors else values[0]
            else:
                self._stored_torque = values[0] * self._spec.reduction
                if self.state == CLOSED_LOOP:
                    self.witness.see([self._stored_torque], now)
        return []

    def advance(self, now: float) -> list[CanFrame]:
        if self.state == CLOSED_LOOP and now - self._fed > self._timeout:
            self.errors |= WATCHDOG_EXPIRED
        if self.errors or not self.has_power:
            self.state = IDLE
        self.speed += (self.torque + self.hands) * STEP / INERTIA
        self.speed -= math.copysign(min(abs(self.speed), FRICTION * STEP / INERTIA), self.speed)
        self.angle += self.speed * STEP

        turns = self._spec.reduction / math.tau
        estimate = odrive.ENCODER.pack(self._spec.centre + self.angle * turns, self.speed * turns)
        frames = [self._spec.frame(Command.ENCODER, estimate)]
        if now - self._beaten >= HEARTBEAT_PERIOD:
            self._beaten = now
            frames.append(
                self._spec.frame(Command.HEARTBEAT, odrive.HEARTBEAT.pack(self.errors, self.state))
            )
        return frames

    def report(self) -> dict[str, Any]:
        powered = self.state == CLOSED_LOOP
        return {
            **self.witness.report(),
            "powered": powered,
            "torque": self.torque,
            "angle": self.angle,
        }
