"""A force-feedback wheel on an ODrive in torque mode, over CANSimple."""

import math
import struct
from collections.abc import Sequence
from enum import IntEnum
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from jounce.core.schema import KeyProblem, Number, Word
from jounce.drivers.interface import CanFrame, DeviceSpec, Driver, Phase, Timing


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
RETRY = 0.25  # s between repeats of a command, since none is acknowledged


class OdriveSpec(DeviceSpec):
    link = "can"
    driver: Word[Literal["odrive"]]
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
    def lacks(self) -> tuple[str, ...]:
        return () if self.watchdog else ("watchdog",)

    @property
    def can_ids(self) -> set[int]:
        return set(range(self.node << 5, (self.node + 1) << 5))

    def frame(self, command: Command, data: bytes) -> CanFrame:
        return CanFrame(self.node << 5 | command, data)

    def make_driver(self, timing: Timing) -> Driver:
        return Odrive(self, timing)


class Odrive(Driver):
    """Its feedback is the wheel's angle and speed, and its command the torque at the rim."""

    def __init__(self, spec: OdriveSpec, timing: Timing) -> None:
        super().__init__(timing, feedback_count=2)
        self._spec = spec
        self._heard = self._asked_at = -math.inf
        self._asked_for = IDLE

    def receive(self, message: CanFrame, now: float) -> None:
        command = message.id - (self._spec.node << 5)
        if command == Command.ENCODER and len(message.data) == ENCODER.size:
            turns, speed = ENCODER.unpack(message.data)
            if math.isfinite(turns + speed):
                radians = math.tau / self._spec.reduction
                self.feedback = [(turns - self._spec.centre) * radians, speed * radians]
                self._heard = now
        elif command == Command.HEARTBEAT and len(message.data) == HEARTBEAT.size:
            self._on_heartbeat(*HEARTBEAT.unpack(message.data), now=now)

    def _on_heartbeat(self, errors: int, state: int, *, now: float) -> None:
        if self.phase == Phase.STARTING:
            self.waiting_for = f"error {errors:#x} to clear" if errors else "encoder estimates"
            is_set_up = math.isfinite(self._asked_at) and now - self._heard < self.timing.timeout
            if not errors and state == IDLE and is_set_up:
                self.phase = Phase.READY
            return
        if errors:
            self.fail(f"the ODrive reports error {errors:#x}")
        elif self.phase == Phase.ENABLED and self._asked_for == CLOSED_LOOP != state:
            self.fail("the ODrive left closed-loop control by itself")
        self.phase = Phase.ENABLED if state == CLOSED_LOOP else Phase.READY

    def cycle(self, enable: bool, command: Sequence[float], now: float) -> list[CanFrame]:
        self.expect_news(self._heard, now, "encoder estimate from the ODrive")
        spec, is_enabled = self._spec, self.phase == Phase.ENABLED
        # Zero goes first, because entering closed loop revives the last torque that was sent.
        torque = command[0] / spec.reduction if enable and is_enabled else 0.0
        frames = [spec.frame(Command.SET_TORQUE, TORQUE.pack(torque))]

        wanted = CLOSED_LOOP if enable and not self.fault else IDLE
        is_starting = self.phase == Phase.STARTING
        is_pending = is_starting or is_enabled != (wanted == CLOSED_LOOP)
        if enable and is_enabled:
            return frames  # even after a fault: the torque ramps down before the drive idles
        if wanted != self._asked_for or (is_pending and now - self._asked_at > RETRY):
            self._asked_for, self._asked_at = wanted, now
            if is_starting:
                frames.append(spec.frame(Command.CLEAR_ERRORS, b"\0"))
            frames.append(spec.frame(Command.SET_MODE, MODE.pack(*TORQUE_MODE)))
            frames.append(spec.frame(Command.SET_STATE, STATE.pack(wanted)))
        return frames
