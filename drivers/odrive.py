"""A force-feedback wheel on an ODrive in torque mode, over CANSimple."""

import math
import struct
from collections.abc import Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from jounce.core.schema import KeyProblem, Number
from jounce.drivers.interface import (
    CanFrame,
    DeviceSpec,
    Driver,
    Lack,
    Phase,
    Power,
    Role,
    Wiring,
    can_bits,
)

if TYPE_CHECKING:
    from jounce.drivers.emulators.device import Emulator


class Command(IntEnum):
    HEARTBEAT = 0x01
    SET_STATE = 0x07
    ENCODER = 0x09
    SET_MODE = 0x0B
    SET_TORQUE = 0x0E
    CLEAR_ERRORS = 0x18


HEARTBEAT = struct.Struct("<IB3x")  # errors and state, where firmware 0.5 and 0.6 agree
ENCODER = struct.Struct("<ff")  # turns, and turns per second
STATE = struct.Struct("<I4x")
MODE = struct.Struct("<II")
TORQUE = struct.Struct("<f4x")
IDLE, CLOSED_LOOP = 1, 8
TORQUE_MODE = (1, 1)  # torque control, with the input passed straight through
HEARTBEAT_PERIOD = 0.1  # s, the drive's default
RETRY = 0.25  # s between repeats of a command, since none is acknowledged
WILDEST = 1e4  # turns, or turns per second

ERRORS = {
    "0.5": {
        "watchdog": 0x800,
        "emergency stop": 0x4000,
        "motor": 0x40,
        "encoder": 0x100,
        "controller": 0x200,
        "over-temperature": 0x40000,
    },
    "0.6": {
        "watchdog": 0x01000000,
        "emergency stop": 0x02000000,
        "spin-out": 0x04000000,
        "velocity limit": 0x8000,
        "over-voltage": 0x100,
        "under-voltage": 0x200,
    },
}


class OdriveSpec(DeviceSpec):
    roles, links, is_urgent = (Role.WHEEL,), ("can",), True
    firmware: Annotated[Literal["0.5", "0.6"], BeforeValidator(lambda given: str(given)[:3])]
    node: Annotated[int, Field(ge=0, le=62)]
    reduction: Number = 1.0  # motor turns per turn of the wheel to the left
    centre: Number = 0.0  # the encoder's reading with the wheel straight, in turns
    watchdog: bool = False  # CANSimple can neither set nor read it

    @model_validator(mode="after")
    def _geared(self) -> Self:
        if not 0.1 <= abs(self.reduction) <= 100:
            raise KeyProblem("must be 0.1 to 100, or the negative of that", "reduction")
        return self

    @property
    def lacks(self) -> tuple[Lack, ...]:
        return () if self.watchdog else ("watchdog",)

    @property
    def can_ids(self) -> set[int]:
        return set(range(self.node << 5, (self.node + 1) << 5))

    def traffic(self, wiring: Wiring) -> float:
        return can_bits(8) * (2 / wiring.period + 1 / HEARTBEAT_PERIOD)

    def frame(self, command: Command, data: bytes) -> CanFrame:
        return CanFrame(self.node << 5 | command, data)

    def make_driver(self, wiring: Wiring) -> Driver:
        return Odrive(self, wiring)

    def make_emulator(self, wiring: Wiring) -> "Emulator":
        from jounce.drivers.emulators.odrive import OdriveEmulator

        return OdriveEmulator(self, wiring)


class Odrive(Driver):
    def __init__(self, spec: OdriveSpec, wiring: Wiring) -> None:
        super().__init__(wiring, feedback_count=2)
        self._spec = spec
        self._heard = self._heard_heartbeat = self._asked_at = -math.inf
        self._asked_for = IDLE

    def receive(self, message: CanFrame, now: float) -> list[CanFrame]:
        command = message.id - (self._spec.node << 5)
        if command == Command.ENCODER and len(message.data) == ENCODER.size:
            turns, speed = ENCODER.unpack(message.data)
            if abs(turns) + abs(speed) < WILDEST:
                radians = math.tau / self._spec.reduction
                self.feedback = [(turns - self._spec.centre) * radians, speed * radians]
                self._heard = now
        elif command == Command.HEARTBEAT and len(message.data) == HEARTBEAT.size:
            self._on_heartbeat(*HEARTBEAT.unpack(message.data), now=now)
        return []

    def _on_heartbeat(self, errors: int, state: int, *, now: float) -> None:
        self._heard_heartbeat = now
        if self.phase == Phase.STARTING:
            self.waiting_for = f"{self._name(errors)} to clear" if errors else "encoder estimates"
            is_set_up = math.isfinite(self._asked_at) and now - self._heard < self.wiring.timeout
            if not errors and state == IDLE and is_set_up:
                self.phase = Phase.READY
            return
        if errors:
            self.fail(f"the ODrive reports {self._name(errors)}")
        elif self.phase == Phase.ENABLED and self._asked_for == CLOSED_LOOP != state:
            self.fail("the ODrive left closed-loop control by itself")
        self.phase = Phase.ENABLED if state == CLOSED_LOOP else Phase.READY

    def _name(self, errors: int) -> str:
        known = [name for name, bit in ERRORS[self._spec.firmware].items() if errors & bit]
        return f"error {errors:#x} ({', '.join(known) or 'see its manual'})"

    def cycle(self, power: Power, command: Sequence[float], now: float) -> list[CanFrame]:
        self.expect_news(self._heard, now, "encoder estimate from the ODrive")
        patience = 3 * HEARTBEAT_PERIOD + self.wiring.timeout
        self.expect_news(self._heard_heartbeat, now, "heartbeat from the ODrive", patience)
        spec, is_enabled = self._spec, self.phase == Phase.ENABLED
        # The torque, zero until it is enabled, goes first: closed loop revives the last one sent.
        frames = [spec.frame(Command.SET_TORQUE, TORQUE.pack(command[0] / spec.reduction))]
        if power.is_on and is_enabled:
            return frames  # even after a fault: the torque ramps down before the drive idles

        wanted = CLOSED_LOOP if power == Power.ON and not self.fault else IDLE
        is_starting = self.phase == Phase.STARTING
        is_pending = is_starting or is_enabled != (wanted == CLOSED_LOOP)
        if wanted != self._asked_for or (is_pending and now - self._asked_at > RETRY):
            self._asked_for, self._asked_at = wanted, now
            if is_starting:  # in 0.6 it takes one byte, which would ask the drive to blink
                clear = b"\0" if spec.firmware == "0.6" else b""
                frames.append(spec.frame(Command.CLEAR_ERRORS, clear))
            frames.append(spec.frame(Command.SET_MODE, MODE.pack(*TORQUE_MODE)))
            frames.append(spec.frame(Command.SET_STATE, STATE.pack(wanted)))
        return frames
