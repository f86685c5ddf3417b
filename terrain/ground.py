"""The ground as a scenario names it, and as Python sees it."""

import math
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import AfterValidator, Field, model_validator

from jounce.core.errors import suggest
from jounce.core.records import Floats
from jounce.core.schema import FilePath, KeyProblem, Length, Number, Spec, Word
from jounce.core.stage import Stage
from jounce.terrain.materials import MATERIALS
from jounce.terrain.profile import Profile, read_profile
from jounce.terrain.query import GroundPoint, Probe, fill_heights
from jounce.terrain.route import Route, route_through
from jounce.terrain.surfaces import Plane, TwoTracks, query_plane, query_tracks

APRON = 1000.0  # m of smooth ground before and after a scenario's road


def _known_material(name: str) -> str:
    if name not in MATERIALS:
        raise ValueError(f"unknown material {name!r}; {suggest(name, MATERIALS)}")
    return name


Material = Annotated[Word[str], AfterValidator(_known_material)]


class SyntheticRoad(Spec):
    road_class: Word[Literal["a", "b", "c", "d", "e", "f", "g", "h"]] = Field(alias="class")
    length: Annotated[Length, Field(ge=1, le=200_000)] = 2000.0
    track_width: Annotated[Length, Field(ge=0.1, le=5)] = 2.0
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 1


class GroundSpec(Spec):
    flat: Material | None = None
    profile: FilePath | None = None
    iso8608: SyntheticRoad | None = None
    material: Material | None = None
    grade: Annotated[Number, Field(ge=-1, le=1)] | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(kind is not None for kind in (self.flat, self.profile, self.iso8608)) != 1:
            raise ValueError("give exactly one of flat, profile and iso8608")
        if self.flat and self.material:
            raise KeyProblem("`flat` already names the material; remove this", "material")
        if not self.flat and self.grade is not None:
            raise KeyProblem("only flat ground takes a grade; remove this", "grade")
        return self


class Ground:
    """A surface that can be asked for its height, with the route along it."""

    def __init__(self, stage: Stage[GroundPoint], route: Route, length: float, grip: float) -> None:
        self.stage = stage
        self.route = route
        self.length = length  # of the route, m; infinite where the ground has no end
        self.grip = grip  # friction as a share of dry asphalt's
        self.end_grade = 0.0  # where the route ends
        self.hashes: dict[str, str] = {}  # SHA-256 of each file that it was read from

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Read a ground file."""
        return cls.from_spec(GroundSpec(profile=Path(path)), apron=0.0)

    @classmethod
    def from_spec(cls, spec: GroundSpec, apron: float = APRON) -> Self:
        name = spec.flat or spec.material or "asphalt"
        surface = {"material": list(MATERIALS).index(name), "grip": MATERIALS[name]}
        if spec.flat:
            stage = Stage(query_plane, Plane(grade=spec.grade or 0.0, **surface), GroundPoint)
            return cls(stage, route_through([0, 1], [0, 0]), math.inf, MATERIALS[name])

        profile, hashes = _profile(spec)
        start, end = profile.distance[[0, -1]]
        tracks = profile.with_aprons(apron) if apron else profile
        stage = Stage(query_tracks, TwoTracks(**tracks._asdict(), **surface), GroundPoint)
        ground = cls(
            stage, route_through([start, end], [0, 0]), float(end - start), MATERIALS[name]
        )
        ground.hashes, ground.end_grade = hashes, float(profile.end_grades()[1])
        return ground

    def height(self, x: ArrayLike, y: ArrayLike, near_z: ArrayLike | None = None) -> Floats:
        """The height under each point in metres, NaN off the map. The arguments broadcast."""
        points = np.broadcast_arrays(x, y, math.nan if near_z is None else near_z)
        x, y, near_z = (np.array(values, dtype=float, order="C").ravel() for values in points)
        heights = np.empty(points[0].shape)
        fill_heights(Probe(ground=self.stage), x, y, near_z, heights.reshape(-1))
        return heights


def _profile(spec: GroundSpec) -> tuple[Profile, dict[str, str]]:
    if spec.profile:
        profile, digest = read_profile(spec.profile)
        return profile, {str(spec.profile): digest}
    from jounce.terrain.roughness import synthesise  # scipy is slow to import

    assert spec.iso8608
    road = spec.iso8608
    return synthesise(road.road_class, road.length, road.track_width, road.seed), {}
