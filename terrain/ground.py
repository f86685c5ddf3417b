"""The ground as a scenario names it, and as Python sees it."""

import math
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from jounce.core.records import Floats
from jounce.core.schema import FilePath, KeyProblem, Number, Word
from jounce.terrain.dressing import Dressing, Setting
from jounce.terrain.profile import read_profile
from jounce.terrain.query import Paving, Probe, fill_heights
from jounce.terrain.source import Source
from jounce.terrain.straight import Flat, Tracks
from jounce.terrain.synthetic import SyntheticRoad

APRON = 1000.0  # m of smooth ground before and after a scenario's road


class GroundSpec(Dressing):
    flat: Word[str] | None = None
    profile: FilePath | None = None
    iso8608: SyntheticRoad | None = None
    grade: Annotated[Number, Field(ge=-1, le=1)] | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(kind is not None for kind in (self.flat, self.profile, self.iso8608)) != 1:
            raise ValueError("give exactly one of flat, profile and iso8608")
        if self.flat and self.material:
            raise KeyProblem("`flat` already names the material; remove this", "material")
        if not self.flat and self.grade is not None:
            raise KeyProblem("only flat ground takes a grade; remove this", "grade")
        try:
            self.paving()
        except ValueError as error:
            raise KeyProblem(str(error), "flat" if self.flat else "material") from None
        return self

    def paving(self) -> Paving:
        return self.library().paving(self.flat or self.material or "asphalt")


class Ground:
    """A surface that can be asked for its height, with the route along it."""

    def __init__(self, spec: GroundSpec, apron: float) -> None:
        paving = spec.paving()
        self.source = source = _source(spec, paving, apron)
        self.stage, hashes = spec.dress(Setting(source, {paving.material}))
        self.hashes = source.hashes | hashes  # SHA-256 of each file that it was read from
        self.route, self.end_grade, self.grip = source.route(), source.end_grade, paving.grip
        start, end = source.extent(0)
        self.length = end - start  # of the route, m; infinite where the ground has no end

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Read a ground file."""
        return cls(GroundSpec(profile=Path(path)), apron=0.0)

    @classmethod
    def from_spec(cls, spec: GroundSpec) -> Self:
        return cls(spec, APRON)

    def height(self, x: ArrayLike, y: ArrayLike, near_z: ArrayLike | None = None) -> Floats:
        """The height under each point in metres, NaN off the map. The arguments broadcast."""
        points = np.broadcast_arrays(x, y, math.nan if near_z is None else near_z)
        x, y, near_z = (np.array(values, dtype=float, order="C").ravel() for values in points)
        heights = np.empty(points[0].shape)
        fill_heights(Probe(ground=self.stage), x, y, near_z, heights.reshape(-1))
        return heights


def _source(spec: GroundSpec, paving: Paving, apron: float) -> Source:
    if spec.profile:
        profile, digest = read_profile(spec.profile)
        source = Tracks(profile, paving, apron)
        source.hashes[str(spec.profile)] = digest
        return source
    if spec.iso8608:
        return Tracks(spec.iso8608.profile(), paving, apron)
    return Flat(spec.grade or 0.0, paving)
