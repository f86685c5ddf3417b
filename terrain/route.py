"""The line that the autopilot follows."""

import math

import numpy as np
from numpy.typing import ArrayLike

from jounce.core.kernel import inline
from jounce.core.lanes import clamp
from jounce.core.records import Floats, Indices, Record, Span
from jounce.core.vectors import Vec, dot

BEND_BASE = 2.0  # m each way over which curvature is taken, to see past kinks in the data


class Route(Record):
    """Waypoints in the world. Past its ends it continues straight."""

    x: Span
    y: Span
    z: Span  # picks the deck; NaN where there is only one
    distance: Span  # along the route to each waypoint
    curvature: Span  # 1/m, positive to the left
    speed: Span  # the most that a driver plans to do at each waypoint
    road: Indices
    segment: int  # where the vehicle last was; searches start here


def route_through(
    x: ArrayLike, y: ArrayLike, z: ArrayLike = math.nan, road: ArrayLike = 0
) -> Route:
    x, y = np.array(x, dtype=float), np.array(y, dtype=float)
    distance = distances(x, y)
    middles, headings = distance[1:] - np.diff(distance) / 2, np.arctan2(np.diff(y), np.diff(x))
    behind, ahead = (
        np.interp(distance + step, middles, np.unwrap(headings)) for step in (-BEND_BASE, BEND_BASE)
    )
    return Route(
        x=x,
        y=y,
        z=np.full_like(x, z),
        distance=distance,
        curvature=(ahead - behind) / (2 * BEND_BASE),
        speed=np.full_like(x, 1e3),
        road=np.full(len(x), road, np.int64),
    )


def distances(x: Floats, y: Floats) -> Floats:
    return np.append(0.0, np.cumsum(np.hypot(np.diff(x), np.diff(y))))


@inline
def _line(route: Route, segment: int) -> tuple[Vec, Vec]:
    """A segment's start and unit direction."""
    start = Vec(route.x[segment], route.y[segment], 0.0)
    end = Vec(route.x[segment + 1], route.y[segment + 1], 0.0)
    return start, (end - start) * (1.0 / (route.distance[segment + 1] - route.distance[segment]))


@inline
def progress(route: Route, position: Vec) -> float:
    """How far along the route a position is, m."""
    while True:
        start, direction = _line(route, route.segment)
        along = float(route.distance[route.segment]) + dot(position - start, direction)
        if route.segment + 2 < len(route.x) and along > route.distance[route.segment + 1]:
            route.segment += 1
        else:
            return along


@inline
def segment_at(route: Route, distance: float) -> int:
    """Waypoints are about evenly spaced, so a guess from the vehicle's own segment is close."""
    first, last = route.segment, len(route.x) - 2
    spacing = route.distance[first + 1] - route.distance[first]
    guess = first + (distance - route.distance[first]) / spacing
    segment = int(min(guess, last)) if guess > 0.0 else 0
    while segment > 0 and distance < route.distance[segment]:
        segment -= 1
    while segment < last and distance > route.distance[segment + 1]:
        segment += 1
    return segment


@inline
def point_ahead(route: Route, distance: float) -> Vec:
    """The point at a distance along the route."""
    segment = segment_at(route, distance)
    start, direction = _line(route, segment)
    return start + direction * (distance - float(route.distance[segment]))


@inline
def value_ahead(route: Route, values: Floats, distance: float) -> float:
    """One of the route's spans, likewise. It holds its values past the ends."""
    segment = segment_at(route, distance)
    start, end = route.distance[segment], route.distance[segment + 1]
    share = clamp((distance - start) / (end - start), 0.0, 1.0)
    return float(values[segment] + (values[segment + 1] - values[segment]) * share)
