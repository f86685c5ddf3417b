"""What wheels have in common that report only an angle, and take torque as a share of full."""

import math
from typing import Annotated, Self

from pydantic import Field, model_validator

from jounce.core.schema import KeyProblem, Torque
from jounce.drivers.interface import DeviceSpec, Driver, Role, Wiring

FULL = 0x7FFF
FASTEST = 60.0  # rad/s: a reading that implies more has been garbled
SMOOTHING = 0.002  # s, the time constant of the speed's estimate


class ScaledWheelSpec(DeviceSpec):
    roles, is_urgent = (Role.WHEEL,), True
    full_torque: Annotated[Torque, Field(ge=-100, le=100)]  # to the left, at the largest command
    counts_rise_leftward: bool

    @model_validator(mode="after")
    def _strong(self) -> Self:
        if abs(self.full_torque) < 0.1:
            raise KeyProblem("give the torque at the rim for the largest command", "full_torque")
        return self

    @property
    def leftward(self) -> float:
        return 1.0 if self.counts_rise_leftward else -1.0

    def level(self, torque: float) -> int:
        return max(-FULL, min(FULL, round(torque / self.full_torque * FULL)))


class ScaledWheel(Driver):
    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring, feedback_count=2)
        self.heard = -math.inf

    def hear_angle(self, angle: float, now: float) -> None:
        before, speed = self.feedback
        # Each reading answers a request of the cycle, so a bunch of them is still a period apart.
        elapsed = (
            max(1, round(min(now - self.heard, 1e3) / self.wiring.period)) * self.wiring.period
        )
        if abs(angle - before) <= FASTEST * elapsed:
            speed += ((angle - before) / elapsed - speed) * elapsed / (elapsed + SMOOTHING)
            self.feedback, self.heard = [angle, speed], now
