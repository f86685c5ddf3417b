"""What all features share: a place on a road, and repetition along it."""

import math
import zlib
from abc import abstractmethod
from collections.abc import Container
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Field, PlainValidator, model_validator

from jounce.core.errors import InputError
from jounce.core.schema import Fraction, KeyProblem, Length, Spec, Word
from jounce.terrain.features.drawing import Drawing, Rows, changed, rows
from jounce.terrain.materials import Name
from jounce.terrain.source import Source
from jounce.terrain.synthetic import Seed

ENDLESS = 10_000.0  # m that count as the road, where the ground has no ends
SLACK = 1e-6  # m
SIDES = {"left": [1.0], "right": [-1.0], "both": [1.0, -1.0]}

Station = Annotated[Length, Field(ge=-1e7, le=1e7)]
Size = Annotated[Length, Field(ge=0.001, le=1e7)]
Side = Word[Literal["left", "right", "both"]]


def _lane(value: Any) -> int | str:
    text = str(value).strip().lower().replace("\N{MINUS SIGN}", "-")
    try:
        return text if text == "all" else int(text)
    except ValueError:
        raise ValueError("must be a lane's id, such as -1, or `all` for the whole road") from None


class Home(NamedTuple):
    """Where a feature lies if it names no road or lane."""

    source: Source
    road: int
    lane: int
    keeps_left: Container[int]


class Site(NamedTuple):
    """Where one feature lies."""

    road: int
    lane: int | None  # None for the whole road
    direction: float  # 1 if traffic runs with s, -1 if against it
    start: float
    limit: float  # the s at which the road ends


class Feature(Spec):
    crosses_road: ClassVar[bool] = False  # by default; or else it lies in a lane
    varies_in_size: ClassVar[bool] = True  # with `scatter`
    track_width: ClassVar[float] = 0.8  # its default width in a wheel track

    kind: str
    road: Annotated[str, BeforeValidator(str), Field(max_length=200)] | None = None
    lane: Annotated[int | str, PlainValidator(_lane, json_schema_input_type=str)] | None = None
    at: Station | None = None
    length: Size | None = None
    offset: Annotated[Length, Field(ge=-1000, le=1000)] | None = None
    width: Size | None = None
    track: Side | None = None
    gauge: Annotated[Length, Field(ge=0.1, le=5)] = 1.8
    material: Name | None = None
    every: Annotated[Length, Field(ge=0.01)] | None = None
    until: Station | None = None
    scatter: Fraction = 0.0
    wander: Annotated[Length, Field(ge=0, le=100)] = 0.0
    seed: Seed = 1

    @model_validator(mode="after")
    def _consistent_place(self) -> Self:
        if self.until is not None and self.every is None:
            raise KeyProblem("ends a repetition; add `every`, or give a `length` instead", "until")
        if self.scatter and self.every is None:
            raise KeyProblem("varies a repetition; add `every`, or remove this", "scatter")
        if self.track and self.lane == "all":
            raise KeyProblem("a wheel track lies in one lane; name it, or remove `lane`", "track")
        if self.offset is not None and self.breadth() == math.inf:
            raise KeyProblem("moves nothing that has no sides; add a `width`", "offset")
        return self

    @abstractmethod
    def draw(self, drawing: Drawing, site: Site) -> None:
        """Add its marks. Raises KeyProblem for one that does not fit."""

    def breadth(self) -> float:
        """Its width. Infinity fills the lane or the road."""
        return self.width or (self.track_width if self.track else math.inf)

    def offsets(self) -> list[float]:
        """Of its middle, or of each of two, to the driver's left."""
        sides = SIDES[self.track] if self.track else [0.0]
        return [(self.offset or 0.0) + side * self.gauge / 2 for side in sides]

    def random(self, purpose: str) -> np.random.RandomState:
        return np.random.RandomState([self.seed, zlib.crc32(f"{self.kind} {purpose}".encode())])

    def site(self, home: Home) -> Site:
        try:
            road = home.road if self.road is None else home.source.road_number(self.road)
        except InputError as error:
            raise KeyProblem(str(error), "road") from None
        first, last = home.source.extent(road)
        start = self.at if self.at is not None else first if math.isfinite(first) else 0.0
        if not first <= start < last:
            raise KeyProblem(f"is off the road, whose s runs from {first:g} to {last:g} m", "at")
        if self.until is not None and self.until < start:
            raise KeyProblem(f"is before the feature's start, {start:g} m; raise it", "until")
        lane = self._lane_on(road, home)
        driven = lane if lane is not None else home.lane if road == home.road else 0
        is_against_s = driven < 0 if road in home.keeps_left else driven > 0
        return Site(road, lane, -1.0 if is_against_s else 1.0, start, last)

    def _lane_on(self, road: int, home: Home) -> int | None:
        is_whole = self.crosses_road and self.breadth() == math.inf
        if self.lane == "all" or (self.lane is None and is_whole):
            return None
        lane, lanes = home.lane if self.lane is None else int(self.lane), home.source.lanes(road)
        if lane not in lanes:
            choice = ", ".join(map(str, sorted(lanes)))
            raise KeyProblem(f"the road has no lane {lane}; choose from {choice}", "lane")
        return lane

    def lay_out(self, drawing: Drawing, site: Site, length: float | None, **fields: Any) -> Rows:
        """A mark for each repetition and wheel track. With no length it runs to the road's end."""
        if length is None and self.every:
            raise KeyProblem("is missing; a feature that repeats needs one", "length")
        length = length or _end(site) - site.start
        if site.start + length > site.limit + SLACK:
            room = f"only {site.limit - site.start:g} m of road are left"
            raise KeyProblem(f"is {length:g} m long, but {room}; shorten or move it")
        offsets = np.array(self.offsets()) * (1.0 if site.lane is None else site.direction)
        count = self._repetitions(site, length)
        drawing.make_room(count * len(offsets))
        starts = site.start + np.arange(count) * (self.every or 0.0)
        if self.material:
            fields = {**drawing.library.paving(self.material)._asdict(), **fields}
        place = {"road": site.road, "lane": site.lane or 0, "is_in_lane": site.lane is not None}
        table = changed(
            rows(count * len(offsets), **place, half_width=self.breadth() / 2),
            start=np.repeat(starts, len(offsets)),
            end=np.repeat(starts + length, len(offsets)),
            offset=np.tile(offsets, count),
            **fields,
        )
        return self._scattered(table, site, length)

    def _repetitions(self, site: Site, length: float) -> int:
        if not self.every:
            return 1
        last = min(_end(site) if self.until is None else self.until, site.limit - length)
        return max(0, math.floor((last - site.start + SLACK) / self.every)) + 1

    def _scattered(self, table: Rows, site: Site, length: float) -> Rows:
        """Move each copy on within the gap after it, resize it, and move it sideways."""
        along, size, across = self.random("scatter").uniform(size=(len(table), 3)).T
        scale = 1 + self.scatter * self.varies_in_size * (size - 0.5)
        for name in ("height", "water", "start_ramp", "end_ramp"):
            table[name] *= scale
        gap = np.maximum(0.0, (self.every or 0.0) - length * scale)
        starts = np.minimum(
            table["start"] + self.scatter * along * gap, site.limit - length * scale
        )
        offsets = table["offset"] + self.wander * (2 * across - 1)
        return changed(table, start=starts, end=starts + length * scale, offset=offsets)


def _end(site: Site) -> float:
    return site.limit if math.isfinite(site.limit) else max(site.start, 0.0) + ENDLESS


def side_ramp(feature: Feature, wanted: float) -> float:
    """No more than a narrow feature has room for."""
    return min(wanted, feature.breadth() / 2)
