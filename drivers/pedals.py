"""Pedals on a CAN analogue input: four signed 16-bit values in one frame."""

import math
import struct
from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from jounce.core.schema import KeyProblem, Spec, Word
from jounce.drivers.interface import CanFrame, DeviceSpec, Driver, Phase, Timing

INPUTS = struct.Struct("<4h")
OVERTRAVEL = 0.1  # of a pedal's range; a reading further out is a broken wire, not a foot

Reading = Annotated[int, Field(ge=-32768, le=32767)]


class Pedal(Spec):
    input: Annotated[int, Field(ge=1, le=4)]
    released: Reading
    pressed: Reading

    @model_validator(mode="after")
    def _moves(self) -> Self:
        if self.released == self.pressed:
            raise KeyProblem("must differ from the released reading", "pressed")
        return self


class PedalsSpec(DeviceSpec):
    link = "can"
    driver: Word[Literal["can-analog"]]
    id: Annotated[int, Field(ge=0, le=0x7FF)]
    throttle: Pedal
    brake: Pedal

    @model_validator(mode="after")
    def _separate(self) -> Self:
        if self.throttle.input == self.brake.input:
            raise KeyProblem("the throttle is on this input; choose another", "brake", "input")
        return self

    @property
    def can_ids(self) -> set[int]:
        return {self.id}

    def make_driver(self, timing: Timing) -> Driver:
        return Pedals(self, timing)


class Pedals(Driver):
    """Its feedback is the throttle and the brake, from 0 to 1."""

    def __init__(self, spec: PedalsSpec, timing: Timing) -> None:
        super().__init__(timing, feedback_count=2)
        self._id, self._pedals = spec.id, {"throttle": spec.throttle, "brake": spec.brake}
        self._heard = -math.inf

    def receive(self, message: CanFrame, now: float) -> None:
        if message.id == self._id and len(message.data) == INPUTS.size:
            readings = INPUTS.unpack(message.data)
            self.feedback = [self._travel(name, readings) for name in self._pedals]
            self._heard = now

    def _travel(self, name: str, readings: Sequence[int]) -> float:
        pedal = self._pedals[name]
        reading = readings[pedal.input - 1]
        travel = (reading - pedal.released) / (pedal.pressed - pedal.released)
        if not -OVERTRAVEL <= travel <= 1 + OVERTRAVEL:
            self.fail(f"the {name} reads {reading}, outside its range; check its wiring")
            return 0.0
        return min(1.0, max(0.0, travel))

    def cycle(self, enable: bool, command: Sequence[float], now: float) -> list[CanFrame]:
        self.expect_news(self._heard, now, "pedal positions")
        if math.isfinite(self._heard):
            self.phase = Phase.ENABLED if enable else Phase.READY
        return []
