"""The scenario file: which vehicle, on which ground, driven by whom."""

import fnmatch
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from jounce.core.errors import suggest
from jounce.core.files import Source, load
from jounce.core.schema import (
    Acceleration,
    Duration,
    KeyProblem,
    Length,
    Spec,
    Speed,
    Version,
    Word,
    at_home,
    folder_of,
)
from jounce.core.units import to_si
from jounce.models.vehicle.spec import Vehicle, load_vehicle
from jounce.rt.frame import frame_columns
from jounce.rt.limiter import MAX_AXES
from jounce.terrain import ground_spec
from jounce.terrain.ground_spec import GroundSpec

PRESETS = Path(__file__).parent / "presets" / "scenarios"
MAX_DURATION = 7 * 86400.0  # s


class Driver(Spec):
    speed: Annotated[Speed, Field(ge=0, le=150)] | Literal["cab"]
    steering: Word[Literal["autopilot", "cab"]] = "autopilot"
    deceleration: Annotated[Acceleration, Field(ge=0.1, le=10)] = 2.0

    @field_validator("speed", mode="wrap")
    @classmethod
    def _cab_or_speed(cls, value: Any, handler: Any) -> Any:
        if str(value).lower() == "cab":
            return "cab"
        if not 0 <= (speed := to_si(value, "m/s")) <= 150:
            raise ValueError("must be 0 to 150 m/s; for km/h write the unit, as in 54 km/h")
        return speed

    @property
    def cruise(self) -> float:
        """The speed at the start."""
        return 0.0 if self.speed == "cab" else self.speed


class Scenario(Spec):
    version: Version = 1
    vehicle: Vehicle
    ground: GroundSpec
    driver: Driver
    start: Length | None = None
    duration: Annotated[Duration, Field(ge=0.0005, le=MAX_DURATION)] | None = None
    integrator: Word[Literal["leapfrog", "rk2"]] = "leapfrog"
    record: Annotated[list[Word[str]], Field(max_length=500)] | None = None  # channels, with *

    @field_validator("vehicle", mode="before")
    @classmethod
    def _named_vehicle(cls, value: Any, info: ValidationInfo) -> Any:
        return load_vehicle(value, folder_of(info)) if isinstance(value, str | Path) else value

    @field_validator("ground", mode="before")
    @classmethod
    def _named_ground(cls, value: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, str | Path):
            return value
        if Path(value).suffix.lower() in ("", ".yaml", ".yml"):
            return load(value, GroundSpec, ground_spec.PRESETS, folder_of(info))
        return GroundSpec.of_file(folder_of(info) / at_home(value))

    @field_validator("driver", mode="before")
    @classmethod
    def _cab(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if value.lower() != "cab":
            raise ValueError("write `cab`, or `speed: 54 km/h` indented on the next line")
        return {"speed": "cab", "steering": "cab"}

    @model_validator(mode="after")
    def _known_channels(self) -> Self:
        names = [column.name for column in frame_columns(self.vehicle, MAX_AXES, with_clock=True)]
        for index, pattern in enumerate(self.record or ()):
            if not fnmatch.filter(names, pattern):
                advice = suggest(pattern, names)[:120]
                raise KeyProblem(f"matches no channel; {advice}", "record", index)
        return self

    @model_validator(mode="after")
    def _start_on_road(self) -> Self:
        if self.start is not None and self.ground.flat and not self.ground.features:
            raise KeyProblem("flat ground is the same everywhere; remove this", "start")
        return self


def load_scenario(source: Source, duration: float | str | None = None) -> Scenario:
    """`duration` replaces the scenario's own."""
    scenario = load(source, Scenario, PRESETS)
    if duration is None:
        return scenario
    return load({**dict(scenario), "duration": duration}, Scenario, PRESETS)
