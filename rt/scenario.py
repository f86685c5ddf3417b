"""The scenario file: which vehicle, on which ground, driven by whom."""

import fnmatch
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from jounce.core.errors import suggest
from jounce.core.files import Source, load
from jounce.core.likeness import resolve_like
from jounce.core.schema import (
    Duration,
    KeyProblem,
    Length,
    Spec,
    Version,
    Word,
    at_home,
    folder_of,
)
from jounce.models.vehicle.spec import Vehicle, load_vehicle, outdated_keys
from jounce.rt.driver import SOURCES, Driver
from jounce.rt.frame import frame_columns
from jounce.rt.limiter import MAX_AXES
from jounce.terrain import ground_spec
from jounce.terrain.ground_spec import GroundSpec

PRESETS = Path(__file__).parent / "presets" / "scenarios"
MAX_DURATION = 7 * 86400.0  # s


class Scenario(Spec):
    version: Version = 1
    vehicle: Vehicle
    ground: GroundSpec
    driver: Driver
    start: Length | None = None
    duration: Annotated[Duration, Field(ge=0.0005, le=MAX_DURATION)] | None = None
    integrator: Word[Literal["leapfrog", "rk2"]] = "leapfrog"
    record: Annotated[list[Word[str]], Field(max_length=500)] | None = None  # channels, with *

    @model_validator(mode="before")
    @classmethod
    def _like_another(cls, data: Any, info: ValidationInfo) -> Any:
        return resolve_like(data, cls, PRESETS, info, _outdated_keys)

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

    @model_validator(mode="after")
    def _path_on_open_ground(self) -> Self:
        if self.driver.path and not self.ground.flat:
            message = "needs `flat` ground; on a road the autopilot follows the road"
            raise KeyProblem(message, "driver", "path")
        if self.driver.path and self.start is not None:
            raise KeyProblem("a path is driven from its beginning; remove this", "start")
        return self


def _outdated_keys(base: dict[str, Any], changes: dict[str, Any]) -> set[str]:
    """Under `like`, another kind of ground or path takes nothing from the old; nor does a table."""
    stands_alone = (
        any(key in changes for key in SOURCES)
        or any(key in changes and key not in base for key in ground_spec.KINDS)
        or changes.get("kind", base.get("kind")) != base.get("kind")
    )
    return set(base) if stands_alone else outdated_keys(base, changes)


def load_scenario(
    source: Source, duration: float | str | None = None, vehicle: Source | None = None
) -> Scenario:
    """`duration` and `vehicle` replace the scenario's own."""
    given = {} if vehicle is None else {"vehicle": load_vehicle(vehicle)}
    scenario = load(source, Scenario, PRESETS, given=given)
    if duration is None:
        return scenario
    return load({**dict(scenario), "duration": duration}, Scenario, PRESETS)
