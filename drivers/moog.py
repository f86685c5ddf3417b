"""The Moog 6DOF2000E over UDP, in its degree-of-freedom mode."""

import math
import struct
from collections.abc import Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from jounce.core.schema import KeyProblem, Length
from jounce.drivers.interface import DeviceSpec, Driver, Phase, Power, Role, Wiring

if TYPE_CHECKING:
    from jounce.drivers.emulators.device import Emulator

# The six values are roll, pitch, heave, surge, yaw and lateral: x forward, y right, z down.
COMMAND = struct.Struct(">I6f4x")
REPLY = struct.Struct(">3I6f4x")  # latched faults, discrete inputs, state, and the six values
HOME = (0.0,) * 6
FULL_HEAVE = 0.4572  # m
BOUNDS = (
    (-0.506, 0.506),
    (-0.576, 0.576),
    (-FULL_HEAVE, 0.0),
    (-0.381, 0.381),
    (-0.506, 0.506),
    (-0.381, 0.381),
)
STATE_MASK, MODE_MASK, IN_DOF_MODE, AT_HOME = 0x0F, 0x60, 0x20, 0x01
FAULTS = (  # from bit 0
    *("torque monitor", "envelope", "homing", "communication", "amplifier", "drive bus"),
    *("limit switch", "watchdog", "invalid frame", "command range", "motor thermal"),
    *("low idle rate", "battery", "actuator runaway", "snubber", "emergency stop"),
)


class Word(IntEnum):
    NEW_POSITION = 130
    RESET = 160
    DOF_MODE = 170
    ENGAGE = 180
    PARK = 210


class Machine(IntEnum):
    POWERING_UP = 0
    IDLE = 1
    STANDBY = 2
    ENGAGED = 3
    PARKING = 7
    FAULT_1 = 8
    FAULT_2 = 9
    FAULT_3 = 10
    DISABLED = 11
    INHIBITED = 12


_STATES = {state.value: state for state in Machine}


class MoogSpec(DeviceSpec):
    roles, links, takes, parks_itself = (Role.BASE,), ("udp",), "pose", True
    rise: Annotated[Length, Field(gt=0, lt=FULL_HEAVE)] = FULL_HEAVE / 2  # from home to mid-stroke

    @property
    def enable_time(self) -> float:
        return 20.0

    def settling_time(self, wiring: Wiring) -> float:
        return 20.0

    def to_wire(self, pose: Sequence[float]) -> tuple[float, ...]:
        roll, pitch, yaw, surge, sway, heave = pose
        return roll, -pitch, -heave - self.rise, surge, -yaw, -sway

    def from_wire(self, values: Sequence[float]) -> list[float]:
        roll, pitch, heave, surge, yaw, lateral = values
        return [roll, -pitch, -yaw, surge, -lateral, -heave - self.rise]

    def admits(self, command: Sequence[float]) -> bool:
        pairs = zip(self.to_wire(command), BOUNDS, strict=True)
        return all(low <= value <= high for value, (low, high) in pairs)

    def check(self, wiring: Wiring) -> None:
        if wiring.period < 1 / 65 or wiring.period > 1 / 50:
            raise KeyProblem("this base is known to work at 60 Hz; give its bus that rate", "bus")

    def traffic(self, wiring: Wiring) -> float:
        return REPLY.size / wiring.period

    def make_driver(self, wiring: Wiring) -> Driver:
        return Moog(self, wiring)

    def make_emulator(self, wiring: Wiring) -> "Emulator":
        from jounce.drivers.emulators.moog import MoogEmulator

        return MoogEmulator(self, wiring)


class Moog(Driver):
    """The base owns the way from park to home, and Jounce the rest."""

    def __init__(self, spec: MoogSpec, wiring: Wiring) -> None:
        super().__init__(wiring, feedback_count=6)
        self._spec = spec
        self._heard = -math.inf
        self._state = Machine.POWERING_UP
        self._faults = ""
        self._can_engage = self._was_engaged = False
        self._sent: Sequence[float] = HOME

    def receive(self, message: bytes, now: float) -> list[bytes]:
        if len(message) != REPLY.size:
            return []
        faults, inputs, state, *values = REPLY.unpack(message)
        if state & STATE_MASK in _STATES and all(abs(value) < 1 for value in values):
            self._heard, self._state = now, _STATES[state & STATE_MASK]
            self._faults = ", ".join(name for bit, name in enumerate(FAULTS) if faults >> bit & 1)
            is_set = state & MODE_MASK == IN_DOF_MODE and bool(inputs & AT_HOME)
            self._can_engage = self._state == Machine.IDLE and is_set and not faults
            self.feedback = self._spec.from_wire(values)
        return []

    def cycle(self, power: Power, command: Sequence[float], now: float) -> list[bytes]:
        self.expect_news(self._heard, now, "reply from the base")
        word = self._ride(command) if power.is_on else self._rest(now)
        return [COMMAND.pack(word, *self._sent)]

    def _ride(self, command: Sequence[float]) -> Word:
        is_engaged = self._state == Machine.ENGAGED
        if self._faults:
            self.fail(f"the base reports: {self._faults}")
        elif self._was_engaged and not is_engaged:
            self.fail(f"the base left its engaged state by itself ({self._state.name.lower()})")
        if self.phase == Phase.ENABLED:  # and so the command starts from where the base is
            pairs = zip(self._spec.to_wire(command), BOUNDS, strict=True)
            self._sent = [min(high, max(low, value)) for value, (low, high) in pairs]
        self._was_engaged |= is_engaged
        self.phase = Phase.ENABLED if self._was_engaged else Phase.READY
        may_engage = self._can_engage and not (self._was_engaged or self.fault)
        return Word.ENGAGE if may_engage else Word.NEW_POSITION

    def _rest(self, now: float) -> Word:
        state, self._was_engaged = self._state, False
        self.phase = Phase.READY if self._can_engage else Phase.STARTING
        if now - self._heard <= self.wiring.timeout:
            self.waiting_for = f"the base to be idle at home ({self._faults or state.name.lower()})"
        if state in (Machine.STANDBY, Machine.ENGAGED, Machine.PARKING):
            return Word.PARK
        self._sent = HOME
        is_left_over = state in (Machine.FAULT_2, Machine.INHIBITED) and not self.fault
        return Word.RESET if is_left_over else Word.DOF_MODE
