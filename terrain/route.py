"""The line that the autopilot follows."""

import numpy as np
from numpy.typing import ArrayLike

from jounce.core.kernel import inline
from jounce.core.records import Record, Span
from jounce.core.vectors import Vec, dot


class Route(Record):
    """Waypoints in the world. Past its ends it continues straight."""

    x: Span
    y: Span
    distance: Span  # along the route to each waypoint
    segment: int  # where the vehicle last was; searches start here


def route_through(x: ArrayLike, y: ArrayLike) -> Route:
    x, y = np.array(x, dtype=float), np.array(y, dtype=float)
    return Route(x=x, y=y, distance=np.append(0.0, np.cumsum(np.hypot(np.diff(x), np.diff(y)))))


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
def point_ahead(route: Route, distance: float) -> Vec:
    """The point at a distance along the route, at or beyond the vehicle."""
    segment = route.segment
    while segment + 2 < len(route.x) and distance > route.distance[segment + 1]:
        segment += 1
    start, direction = _line(route, segment)
    return start + direction * (distance - float(route.distance[segment]))
