"""The ground stages: an endless plane, and a straight road of two wheel tracks."""

import math

from jounce.core.kernel import inline, kernel
from jounce.core.lanes import clamp
from jounce.core.records import Floats, Record, Span
from jounce.terrain.query import GroundPoint, Paving, on_only_road

BLEND = 0.5  # m each side of the centre line, within which one track blends into the other


class Plane(Record):
    grade: float  # rise per metre along x
    paving: Paving


class TwoTracks(Record):
    """Heights along +x, straight between samples. The left track covers y > BLEND."""

    distance: Span
    left: Span
    right: Span
    paving: Paving


@kernel
def query_plane(plane: Plane, point: GroundPoint) -> None:
    point.height = plane.grade * point.x + 0.0 * point.y  # NaN in, NaN out
    point.slope_x, point.slope_y = plane.grade, 0.0
    _along_x(point, plane.paving)


@kernel
def query_tracks(road: TwoTracks, point: GroundPoint) -> None:
    distance = road.distance
    if not distance[0] <= point.x <= distance[len(distance) - 1]:
        point.height = math.nan
        return
    index = _segment(distance, point.x)
    along, per_length = point.x - distance[index], 1.0 / (distance[index + 1] - distance[index])
    left_slope = (road.left[index + 1] - road.left[index]) * per_length
    right_slope = (road.right[index + 1] - road.right[index]) * per_length
    left, right = road.left[index] + left_slope * along, road.right[index] + right_slope * along

    across = clamp(point.y / BLEND, -1.0, 1.0)
    share = 0.5 + across * (0.75 - 0.25 * across * across)  # of the left track
    point.height = right + (left - right) * share
    point.slope_x = right_slope + (left_slope - right_slope) * share
    point.slope_y = (left - right) * (1.0 - across * across) * (0.75 / BLEND)
    _along_x(point, road.paving)


@inline
def _along_x(point: GroundPoint, paving: Paving) -> None:
    on_only_road(point, point.x, point.y, paving)
    point.along_x, point.along_y = 1.0, 0.0


@inline
def _segment(distance: Floats, x: float) -> int:
    """Most profiles are evenly spaced between their aprons, so try that before searching."""
    low, high = 0, len(distance) - 1
    if high > 2:
        share = clamp((x - distance[1]) / (distance[high - 1] - distance[1]), 0.0, 1.0)
        guess = 1 + int(share * (high - 2))
        if distance[guess] <= x < distance[guess + 1]:
            return guess
    while high - low > 1:
        middle = (low + high) >> 1
        if distance[middle] <= x:
            low = middle
        else:
            high = middle
    return low
