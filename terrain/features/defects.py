"""What wear and repair leave on a road."""

import math
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from jounce.core.schema import Fraction, KeyProblem, Length
from jounce.terrain.features.drawing import Drawing, Rows, changed, variation_rate
from jounce.terrain.features.marks import LANE_MARGIN, NO_MATERIAL, Shape
from jounce.terrain.features.placing import SIDES, Feature, Side, Site, Size, Station, side_ramp
from jounce.terrain.materials import Name
from jounce.terrain.stretches import ranks
from jounce.terrain.waves import SAMPLES

BEVEL = 0.02  # m over which a patch reaches its height
RUN_IN = 5.0  # m over which a long defect reaches its depth
POTHOLE_WALL = 0.08  # m
CRACK_SHOULDERS = 0.6  # m of road that sink towards a crack, both sides together

Depth = Annotated[Length, Field(ge=0.0001, le=1)]
Water = Annotated[Length, Field(ge=0, le=1)]


class Hollow(Feature):
    depth: Depth
    water: Water = 0.0

    @model_validator(mode="after")
    def _holds_its_water(self) -> Self:
        if self.water > self.depth:
            message = f"is deeper than the hollow, {self.depth:g} m; a bare number is in metres"
            raise KeyProblem(message, "water")
        return self


class Patch(Feature):
    at: Station
    length: Size = 3.0
    material: Name | None = "patch"
    height: Annotated[Length, Field(ge=-0.5, le=0.5)] = 0.0
    water: Water = 0.0

    def draw(self, drawing: Drawing, site: Site) -> None:
        bevel = min(BEVEL, self.length / 2)
        ramps = {"start_ramp": bevel, "end_ramp": bevel, "side_ramp": side_ramp(self, BEVEL)}
        form = {"shape": Shape.PRISM, "height": self.height, "water": self.water}
        drawing.add(self.lay_out(drawing, site, self.length, **form, **ramps))


class Pothole(Hollow):
    at: Station
    length: Size = 0.6
    width: Size = 0.5
    depth: Depth = 0.05

    def draw(self, drawing: Drawing, site: Site) -> None:
        _draw_bowl(self, drawing, site, POTHOLE_WALL, self.water)


class Puddle(Feature):
    """A shallow dish that is full to the brim."""

    at: Station
    length: Size = 6.0
    width: Size = 1.5
    depth: Depth = 0.015

    def draw(self, drawing: Drawing, site: Site) -> None:
        _draw_bowl(self, drawing, site, math.inf, self.depth)


def _draw_bowl(
    bowl: Pothole | Puddle, drawing: Drawing, site: Site, wall: float, water: float
) -> None:
    table = bowl.lay_out(
        drawing, site, bowl.length, shape=Shape.BOWL, height=-bowl.depth, water=water
    )
    radius = np.minimum((table["end"] - table["start"]) / 2, table["half_width"])
    drawing.add(changed(table, side_ramp=np.minimum(wall, radius)))


class Ruts(Hollow):
    track: Side = "both"
    width: Size = 0.9
    depth: Depth = 0.015
    variation: Fraction = 0.0

    def draw(self, drawing: Drawing, site: Site) -> None:
        form = {"shape": Shape.SWELL, "height": -self.depth, "water": self.water}
        table = self.lay_out(drawing, site, self.length, **form, side_ramp=self.width / 2)
        drawing.add(_undulating(table, self, wavelength=25.0))


class EdgeDeformation(Feature):
    """The lane sinks unevenly towards its edge."""

    side: Side = "right"
    width: Annotated[Length, Field(ge=2 * LANE_MARGIN, le=10)] = 1.3
    depth: Depth = 0.03
    variation: Fraction = 0.7

    @model_validator(mode="after")
    def _at_an_edge(self) -> Self:
        for key in ("track", "offset", "wander"):
            if getattr(self, key):
                raise KeyProblem("an edge deformation lies at the lane's `side`; remove this", key)
        if self.lane == "all":
            raise KeyProblem("name the lane whose edge has sunk", "lane")
        return self

    def offsets(self) -> list[float]:
        return SIDES[self.side]

    def draw(self, drawing: Drawing, site: Site) -> None:
        form = {"shape": Shape.EDGE, "height": -self.depth, "side_ramp": LANE_MARGIN}
        table = self.lay_out(drawing, site, self.length, **form)
        drawing.add(_undulating(table, self, wavelength=8.0))


def _undulating(table: Rows, feature: Ruts | EdgeDeformation, wavelength: float) -> Rows:
    run_in = np.minimum(RUN_IN, (table["end"] - table["start"]) / 2)
    return changed(
        table,
        start_ramp=run_in,
        end_ramp=run_in,
        variation=feature.variation,
        variation_rate=variation_rate(wavelength),
        variation_phase=feature.random("phase").uniform(0, SAMPLES, len(table)),
    )


class Cracks(Feature):
    """A stretch with cracks across it: far apart across the lane, or close in a wheel track."""

    track_width: ClassVar[float] = 0.9

    spacing: Annotated[Length, Field(ge=0.1)] | None = None
    opening: Annotated[Length, Field(ge=0.001, le=0.5)] = 0.02
    depth: Depth = 0.02
    dip: Annotated[Length, Field(ge=0, le=0.2)] = 0.003

    def draw(self, drawing: Drawing, site: Site) -> None:
        side = side_ramp(self, LANE_MARGIN)
        stretches = self.lay_out(drawing, site, self.length, shape=Shape.PRISM, side_ramp=side)
        if self.track and not self.material:
            stretches = changed(stretches, **drawing.library.paving("cracked-asphalt")._asdict())
        drawing.add(stretches[stretches["material"] != NO_MATERIAL])

        # One crack lies somewhere in each cell, with room for its shoulders.
        lengths = stretches["end"] - stretches["start"]
        spacing = self.spacing or (1.0 if self.track else 10.0)
        counts = np.maximum(1, np.round(lengths / spacing)).astype(int)
        drawing.make_room(2 * counts.sum())
        cracks = changed(np.repeat(stretches, counts), material=NO_MATERIAL)
        cell = np.repeat(lengths / counts, counts)
        shoulders = np.minimum(CRACK_SHOULDERS, 0.6 * cell)
        place, severity = self.random("cracks").uniform(size=(len(cracks), 2)).T
        middle = cracks["start"] + ranks(counts) * cell + shoulders / 2 + place * (cell - shoulders)
        drawing.add(_notches(cracks, middle, shoulders / 2, self.dip * (0.5 + severity)))
        drawing.add(_notches(cracks, middle, self.opening / 2, self.depth))


def _notches(table: Rows, middle: Rows, half: Rows | float, depth: Rows | float) -> Rows:
    ends = {"start": middle - half, "end": middle + half}
    return changed(table, **ends, start_ramp=half, end_ramp=half, height=-depth)
