"""Lines on open ground for the autopilot to follow. All but waypoints start at 0, 0 along +x."""

import math
from abc import abstractmethod
from itertools import pairwise
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, SerializeAsAny, model_validator

from jounce.core.errors import InputError
from jounce.core.records import Floats
from jounce.core.schema import KeyProblem, Length, Spec, Word, by_key
from jounce.models.planning import driven_line
from jounce.terrain.route import Route, route_through

LONGEST = 200_000.0  # m
SPACING = 0.25  # m between a route's waypoints, or a quarter of the wheelbase if that is less
FINEST = 0.1  # m likewise
ARC_STEP = 0.01  # rad
CORNER_RADIUS = 3.0  # wheelbases
# A lane change begins this share of its length early and ends as much late. At the ends of the
# lanes it is then 3 % of the way across, and its sharpest bend is 44 % of what it would be.
OVERLAP = 0.25

Points = NDArray[np.complex128]  # x + iy
Stretch = Annotated[Length, Field(ge=0, le=10_000)]
Gap = Annotated[Length, Field(ge=0.1, le=10_000)]
Coordinate = Annotated[Length, Field(ge=-1e6, le=1e6)]


class Path(Spec):
    is_test: ClassVar[bool] = True  # it is driven at the speed given, and the stop comes after it
    kind: str

    @abstractmethod
    def points(self, wheelbase: float, distance: float) -> Points:
        """`distance` is how far it should go, if it can be lapped."""

    def route(self, wheelbase: float, distance: float) -> Route:
        points = self.points(wheelbase, distance)
        along = np.append(0.0, np.cumsum(np.abs(np.diff(points))))
        _check_length(along[-1])
        spacing = max(FINEST, min(SPACING, wheelbase / 4))
        even = np.interp(np.linspace(0, along[-1], int(along[-1] / spacing) + 3), along, points)
        route = driven_line(route_through(even.real, even.imag), wheelbase)
        route.curvature = _curvature(route)
        return route


def _curvature(route: Route) -> Floats:
    """From point to point: unlike a survey, a drawn line has no kinks to see past."""
    headings = np.unwrap(np.arctan2(np.diff(route.y), np.diff(route.x)))
    return np.pad(np.diff(headings) / np.diff(route.distance)[1:], 1, "edge")


def _check_length(length: float) -> None:
    if length > LONGEST:
        raise InputError(f"is over {LONGEST / 1000:g} km long; shorten it, or the duration")


class Circle(Path):
    radius: Annotated[Length, Field(ge=0.5, le=10_000)]
    turn: Word[Literal["left", "right"]] = "left"
    approach: Stretch = 0.0

    def points(self, wheelbase: float, distance: float) -> Points:
        _check_length(distance)
        sweep = distance / self.radius or math.tau
        step = max(ARC_STEP, FINEST / self.radius)
        angles = np.linspace(0, sweep, int(sweep / step) + 3)
        circle = self.approach + 1j * self.radius * (1 - np.exp(1j * angles))
        leaving = circle[-1] + CORNER_RADIUS * wheelbase * np.exp(1j * sweep)
        points = np.hstack([0.0, circle, leaving])
        return points if self.turn == "left" else points.conj()


class LaneChange(Path):
    approach: Stretch = 65.0  # to the end of the first lane
    length: Gap = 30.0
    offset: Annotated[Length, Field(ge=-100, le=100)] = 3.5  # to the left
    exit: Stretch = 30.0

    @model_validator(mode="after")
    def _room_to_begin(self) -> Self:
        if self.approach < OVERLAP * self.length:
            raise KeyProblem(f"must be at least {OVERLAP * self.length:g} m", "approach")
        return self

    def changes(self) -> list[tuple[float, float, float]]:
        """Where each starts, its length, and how far it goes to the left."""
        return [(self.approach, self.length, self.offset)]

    def points(self, wheelbase: float, distance: float) -> Points:
        start, length, _ = self.changes()[-1]
        end = start + length + max(self.exit, 2 * OVERLAP * length)
        x = np.linspace(0, end, int(end / FINEST) + 3)
        y = np.zeros_like(x)
        for start, length, offset in self.changes():
            share = np.clip(((x - start) / length + OVERLAP) / (1 + 2 * OVERLAP), 0, 1)
            y += offset * (share - np.sin(math.tau * share) / math.tau)  # no step in curvature
        return x + 1j * y


class DoubleLaneChange(LaneChange):
    """The defaults are ISO 3888-1's."""

    stay: Stretch = 25.0
    return_length: Gap = 25.0

    def changes(self) -> list[tuple[float, float, float]]:
        back = self.approach + self.length + self.stay
        return [*super().changes(), (back, self.return_length, -self.offset)]


class Waypoints(Path):
    is_test = False
    through: Annotated[list[tuple[Coordinate, Coordinate]], Field(min_length=2, max_length=20_000)]
    radius: Gap | None = None  # of the corners

    @model_validator(mode="after")
    def _apart(self) -> Self:
        for index, (before, after) in enumerate(pairwise(self.through), start=1):
            if math.dist(before, after) < 1e-3:
                raise KeyProblem("is where the one before is; remove it", "through", index)
        return self

    def points(self, wheelbase: float, distance: float) -> Points:
        given = [complex(*point) for point in self.through]
        radius = self.radius or CORNER_RADIUS * wheelbase
        corners = zip(given, given[1:], given[2:], strict=False)
        return np.hstack([given[0], *(_corner(*each, radius) for each in corners), given[-1]])


def _corner(before: complex, at: complex, after: complex, radius: float) -> Points:
    """An arc that touches both legs, and takes no more than half of either."""
    arriving, leaving = at - before, after - at
    turn = float(np.angle(leaving / arriving))
    if abs(turn) < 1e-6:
        return np.array([at])
    cut = min(radius * math.tan(abs(turn) / 2), abs(arriving) / 2, abs(leaving) / 2)
    direction, angles = (
        arriving / abs(arriving),
        np.linspace(0, turn, int(abs(turn) / ARC_STEP) + 2),
    )
    arc = 1j * cut / math.tan(turn / 2) * (1 - np.exp(1j * angles))
    return np.asarray(at + direction * (arc - cut))


KINDS = {
    "circle": Circle,
    "lane-change": LaneChange,
    "double-lane-change": DoubleLaneChange,
    "waypoints": Waypoints,
}
AnyPath = Annotated[SerializeAsAny[Path], by_key("kind", KINDS)]
