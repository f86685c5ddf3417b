"""An ODrive, with the habits that make one dangerous: it remembers its last torque."""

import math

from jounce.drivers import odrive
from jounce.drivers.emulators.device import WheelEmulator
from jounce.drivers.interface import CanFrame, Wiring
from jounce.drivers.odrive import CLOSED_LOOP, IDLE, Command, OdriveSpec

_LAYOUTS = {
    Command.SET_TORQUE: odrive.TORQUE,
    Command.SET_STATE: odrive.STATE,
    Command.SET_MODE: odrive.MODE,
}


class OdriveEmulator(WheelEmulator):
    def __init__(self, spec: OdriveSpec, wiring: Wiring) -> None:
        super().__init__(wiring)
        self.state, self.errors = IDLE, 0
        self._spec, self._error_bits = spec, odrive.ERRORS[spec.firmware]
        self._patience = spec.coast_time(wiring) if spec.watchdog else math.inf
        self._mode: tuple[int, ...] = ()
        self._fed = self._beaten = -math.inf

    @property
    def is_enabled(self) -> bool:
        return self.state == CLOSED_LOOP and self._mode == odrive.TORQUE_MODE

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
                self.state = values[0] if self.will_enable and not self.errors else IDLE
            else:
                self.set_torque(values[0] * self._spec.reduction, now)
        return []

    def advance(self, now: float) -> list[CanFrame]:
        if self.state == CLOSED_LOOP and now - self._fed > self._patience:
            self.errors |= self._error_bits["watchdog"]
        if self.errors or not self.has_power:
            self.state = IDLE
        self.turn()

        turns = self._spec.reduction / math.tau
        estimate = odrive.ENCODER.pack(self._spec.centre + self.angle * turns, self.speed * turns)
        frames = [self._spec.frame(Command.ENCODER, estimate)]
        if now - self._beaten >= odrive.HEARTBEAT_PERIOD:
            self._beaten = now
            heartbeat = odrive.HEARTBEAT.pack(self.errors, self.state)
            frames.append(self._spec.frame(Command.HEARTBEAT, heartbeat))
        return frames

    def break_down(self) -> None:
        self.errors |= self._error_bits.get("over-temperature") or self._error_bits["spin-out"]

    def reboot(self) -> None:
        self.state, self.errors, self._mode, self.stored_torque = IDLE, 0, (), 0.0
