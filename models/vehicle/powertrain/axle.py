"""What the powertrain knows of each axle and wheel."""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from jounce.core.schema import KeyProblem, NonNegative, Number, Spec, Torque, Word

TYPICAL_BIAS = 2.5


class DifferentialSpec(Spec):
    """Its kind alone may stand for it."""

    kind: Word[Literal["open", "limited-slip", "locked"]] = "limited-slip"
    bias: Annotated[Number, Field(ge=1, le=100)] = TYPICAL_BIAS  # the slower side over the faster
    preload: NonNegative[Torque] = 0.0  # the difference that it holds with no drive, at the wheels

    @model_validator(mode="before")
    @classmethod
    def _from_kind(cls, data: Any) -> Any:
        return {"kind": "-".join(data.replace("_", " ").split())} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _slips(self) -> Self:
        if self.kind != "limited-slip" and (self.preload or self.bias != TYPICAL_BIAS):
            raise KeyProblem("must be limited-slip to have a bias or a preload", "kind")
        return self


OPEN = DifferentialSpec(kind="open")


class AxleDrive(Spec):
    """The keys of an axle that concern the powertrain. Torques are each wheel's."""

    driven: bool = False
    differential: DifferentialSpec = OPEN
    brake: NonNegative[Torque]
    parking_brake: NonNegative[Torque] = 0.0


class WheelFacts(NamedTuple):
    axle: AxleDrive
    y: float  # of its centre
    inertia: float  # about its axle
    radius: float  # rolling
