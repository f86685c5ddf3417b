"""A scenario's driver: the autopilot, a person in the cab, tables, or a measured file."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from jounce.core.schema import (
    Acceleration,
    Angle,
    Duration,
    FilePath,
    Integer,
    KeyProblem,
    Length,
    Number,
    Spec,
    Speed,
    Word,
)
from jounce.core.units import to_si
from jounce.rt.paths import AnyPath

MAX_SPEED = 150.0  # m/s
MAX_ROWS = 20_000
SOURCES = ("table", "by_distance", "column")
PEDALS = ("throttle", "brake", "parking_brake")
LEVERS = ("selector", "gear")
CONTROLS = ("speed", "steering", *PEDALS, *LEVERS)

_Limits = Field(min_length=1, max_length=MAX_ROWS)


class Trace(Spec):
    """One control against time. Its values are in SI units, and then multiplied by `scale`."""

    table: Annotated[Sequence[tuple[Duration, Any]], _Limits] | None = None
    column: Annotated[str, Field(min_length=1)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, data: Any) -> Any:
        if isinstance(data, dict):
            return data
        return {"table": list(data) if hasattr(data, "__setitem__") else _rows(data)}

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        known = [key for key in SOURCES if key in type(self).model_fields]
        given = [key for key in known if getattr(self, key) is not None]
        if len(given) != 1:
            raise ValueError(f"give exactly one of {', '.join(known[:-1])} and {known[-1]}")
        places = [row[0] for row in self.rows]
        if places and places[0] < 0:
            raise KeyProblem("the first column must not be negative", given[0], 0)
        for row, (before, after) in enumerate(pairwise(places), start=1):
            if after <= before:
                raise KeyProblem("the first column must increase from row to row", given[0], row)
        return self

    @property
    def rows(self) -> Sequence[tuple[float, Any]]:
        return self.table or ()


def _rows(value: Any) -> Any:
    """A single value holds from the start."""
    return list(value) if isinstance(value, tuple) else [(0, value)]


class SpeedTrace(Trace):
    table: Annotated[list[tuple[Duration, Speed]], _Limits] | None = None
    by_distance: Annotated[list[tuple[Length, Speed]], _Limits] | None = None
    scale: Speed | None = None

    @property
    def rows(self) -> Sequence[tuple[float, Any]]:
        return self.table or self.by_distance or ()


class SteeringTrace(Trace):
    table: Annotated[list[tuple[Duration, Angle]], _Limits] | None = None
    scale: float | Literal["lock", "-lock"] | None = None

    @field_validator("scale", mode="before")
    @classmethod
    def _angle_or_lock(cls, value: Any) -> Any:
        if value is None or str(value).lower() in ("lock", "-lock"):
            return value and value.lower()
        return to_si(value, "rad")


class PedalTrace(Trace):
    table: Annotated[list[tuple[Duration, Number]], _Limits] | None = None
    scale: Number | None = None


class SelectorTrace(Trace):
    table: (
        Annotated[
            list[tuple[Duration, Word[Literal["drive", "neutral", "reverse", "park"]]]], _Limits
        ]
        | None
    ) = None


class GearTrace(Trace):
    table: Annotated[list[tuple[Duration, Integer]], _Limits] | None = None


class Driver(Spec):
    speed: float | Literal["cab"] | SpeedTrace | None = None
    steering: Literal["autopilot", "cab"] | SteeringTrace | None = None
    throttle: PedalTrace | None = None
    brake: PedalTrace | None = None
    parking_brake: PedalTrace | None = None
    selector: SelectorTrace | None = None
    gear: GearTrace | None = None
    file: FilePath | None = None
    file_start: Duration | None = None  # the file's time at which the run starts
    path: AnyPath | None = None
    deceleration: Annotated[Acceleration, Field(ge=0.1, le=10)] = 2.0
    cornering: Annotated[Acceleration, Field(ge=0.1, le=20)] | None = None

    @field_validator("speed", mode="before")
    @classmethod
    def _speed(cls, value: Any, info: ValidationInfo) -> Any:
        if value is None or str(value).lower() == "cab":
            return value and "cab"
        if hasattr(value, "__iter__") and not isinstance(value, str):
            return SpeedTrace.model_validate(value)
        if not 0 <= (speed := to_si(value, "m/s")) <= MAX_SPEED:
            raise ValueError("must be 0 to 150 m/s; for km/h write the unit, as in 54 km/h")
        return speed

    @field_validator("steering", mode="before")
    @classmethod
    def _steering(cls, value: Any) -> Any:
        if not (isinstance(value, str) and value[:1].isalpha()):
            return None if value is None else SteeringTrace.model_validate(value)
        if value.lower() not in ("autopilot", "cab"):
            raise ValueError("must be 'autopilot', 'cab', an angle, a table, or {column: NAME}")
        return value.lower()

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        scripted = [key for key in (*PEDALS, *LEVERS) if getattr(self, key)]
        if self.speed is None and not scripted and not self.file:
            raise KeyProblem("is missing; add it", "speed")
        if self.speed == "cab" and scripted:
            raise KeyProblem("`speed: cab` gives this to the cab; remove one of them", scripted[0])
        if not self.file:
            if self.file_start is not None:
                raise KeyProblem("is a time in a `file`; add one, or remove this", "file_start")
            for key, trace in self.traces().items():
                if trace.column is not None:
                    raise KeyProblem("needs `file:` beside it, naming the CSV", key)
        return self

    def traces(self) -> dict[str, Trace]:
        given = {key: getattr(self, key) for key in CONTROLS}
        return {key: trace for key, trace in given.items() if isinstance(trace, Trace)}
