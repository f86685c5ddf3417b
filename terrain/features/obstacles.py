"""The obstacles of a proving ground. Each crosses the whole road unless it is given a width."""

from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from jounce.core.schema import KeyProblem, Length
from jounce.terrain.features.defects import Hollow
from jounce.terrain.features.drawing import Drawing
from jounce.terrain.features.marks import Shape
from jounce.terrain.features.placing import SLACK, Feature, Site, Size, Station, side_ramp

FACE = 0.002  # m over which a sheer face rises
SIDE = 0.05  # m over which an obstacle comes down at its sides

Height = Annotated[Length, Field(ge=-2, le=2)]


class Obstacle(Feature):
    crosses_road: ClassVar[bool] = True

    at: Station

    def add(self, drawing: Drawing, site: Site, length: float, **fields: float) -> None:
        drawing.add(self.lay_out(drawing, site, length, side_ramp=side_ramp(self, SIDE), **fields))


class HalfRound(Obstacle):
    """With a length of over twice its height, it is a flatter arc."""

    height: Annotated[Length, Field(ge=0.001, le=2)]

    @model_validator(mode="after")
    def _no_overhang(self) -> Self:
        if self.length and self.length < 2 * self.height - SLACK:
            raise KeyProblem("must be at least twice the height; or leave it out", "length")
        return self

    def draw(self, drawing: Drawing, site: Site) -> None:
        length = self.length or 2 * self.height
        self.add(drawing, site, length, shape=Shape.ROUND, height=self.height)


class _Ramped(Obstacle):
    length: Size
    ramp: Size | None = None

    @model_validator(mode="after")
    def _ramps_fit(self) -> Self:
        if self.ramp and 2 * self.ramp > self.length + SLACK:
            raise KeyProblem("must be half the length at most, which includes both ramps", "ramp")
        return self


class Trapezoid(_Ramped):
    height: Height

    def draw(self, drawing: Drawing, site: Site) -> None:
        ramp = self.ramp or self.length / 3
        ramps = {"start_ramp": ramp, "end_ramp": ramp}
        self.add(drawing, site, self.length, shape=Shape.PRISM, height=self.height, **ramps)


class Depression(_Ramped, Hollow):
    at: Station
    length: Size

    def draw(self, drawing: Drawing, site: Site) -> None:
        ramp = self.ramp or self.length / 2
        form = {"shape": Shape.SWELL, "height": -self.depth, "water": self.water}
        self.add(drawing, site, self.length, **form, start_ramp=ramp, end_ramp=ramp)


class Step(Obstacle):
    """A sheer face towards the traffic. It is level for half its length, and then runs out."""

    height: Height
    length: Annotated[Length, Field(ge=0.1, le=1e7)] = 40.0

    def draw(self, drawing: Drawing, site: Site) -> None:
        start, end = (FACE, self.length / 2)[:: int(site.direction)]
        form = {"shape": Shape.PRISM, "height": self.height}
        self.add(drawing, site, self.length, **form, start_ramp=start, end_ramp=end)
