"""Marks: the few shapes that every feature is drawn with, in road coordinates."""

import math
from enum import IntEnum

from jounce.core.kernel import inline
from jounce.core.lanes import clamp
from jounce.core.records import Items, Record, Span
from jounce.terrain.features.relief import Relief, ease, lesser, level, ramp, scaled
from jounce.terrain.query import GroundPoint
from jounce.terrain.stretches import Stretches
from jounce.terrain.surfaces import BLEND
from jounce.terrain.waves import Waves, read_band

LANE_WIDTH = 3.5  # m, where the ground has no lanes
LANE_MARGIN = 0.15  # m in which a mark that is wider than its lane comes down to the lane's edge
NO_MATERIAL = -1


class Shape(IntEnum):
    PRISM = 0  # straight ramps at the ends
    SWELL = 1  # smooth ones
    ROUND = 2  # an arc of a circle from end to end
    BOWL = 3  # an ellipse from above, with a smooth wall
    EDGE = 4  # a swell that slopes towards the lane's edge, on the side that `offset` points to
    POLYGON = 5  # has a material and no height
    TRACKS = 6  # a swell times two tables of heights


class Mark(Record):
    """It adds to the height inside its bounds, and is zero on them."""

    road: int
    start: float  # s
    end: float
    is_in_lane: bool  # or else on the whole road
    lane: int
    offset: float  # of its middle, towards +t from the lane's centre or the reference line
    half_width: float
    shape: int
    height: float  # negative for a hollow
    start_ramp: float  # m over which it reaches that height
    end_ramp: float
    side_ramp: float
    variation: float  # the share by which the height comes and goes along s
    variation_rate: float  # samples of `Marks.variation` per metre
    variation_phase: float
    water: float  # its depth where the mark has its full height
    material: int
    grip: float
    first: int  # of its pairs in `Marks.pairs`
    count: int


class Marks(Record):
    index: Stretches
    items: Items[Mark]  # later ones lie on top
    pairs: Span  # s and t of a polygon's corners, or the heights of the tracks at +t and -t
    variation: Waves  # one band, within -1 and 1


@inline
def inset_of(marks: Marks, mark: Mark, point: GroundPoint) -> Relief:
    """How far a point is inside a mark's outline, m. It is not positive outside."""
    if not mark.start < point.s < mark.end or (mark.is_in_lane and point.lane != mark.lane):
        return level(0.0)
    inset = _from_sides(mark, point)
    if inset.value <= 0.0:
        return inset
    if mark.shape == Shape.POLYGON:
        return _inside_polygon(marks, mark, point.s, point.t)
    if mark.shape == Shape.BOWL:
        inset = _inside_ellipse(mark, point)
    inset = lesser(inset, lesser(_from_start(mark, point), _from_end(mark, point)))
    return lesser(inset, lane_inset(point)) if mark.is_in_lane else inset


@inline
def form_of(marks: Marks, mark: Mark, point: GroundPoint) -> Relief:
    """The share of its height that a mark has at a point inside it."""
    if mark.shape == Shape.BOWL:
        form = ease(_inside_ellipse(mark, point), mark.side_ramp)
    else:
        form = _lengthwise(mark, point) * _crosswise(mark, point)
    if mark.shape == Shape.TRACKS:
        form = form * _tracks(marks, mark, point)
    if mark.variation:
        position = (point.s - mark.start) * mark.variation_rate + mark.variation_phase
        value, slope = read_band(marks.variation, 0, position)
        swing = scaled(Relief(value, slope * mark.variation_rate, 0.0), mark.variation)
        form = form * (level(1.0) + swing)
    return form * ease(lane_inset(point), LANE_MARGIN) if mark.is_in_lane else form


@inline
def lane_inset(point: GroundPoint) -> Relief:
    return Relief(point.half_width - abs(point.offset), 0.0, -math.copysign(1.0, point.offset))


@inline
def _from_start(mark: Mark, point: GroundPoint) -> Relief:
    return Relief(point.s - mark.start, 1.0, 0.0)


@inline
def _from_end(mark: Mark, point: GroundPoint) -> Relief:
    return Relief(mark.end - point.s, -1.0, 0.0)


@inline
def _across(mark: Mark, point: GroundPoint) -> float:
    """From the mark's middle towards +t."""
    middle = mark.offset
    if mark.shape == Shape.EDGE:
        edge = point.half_width if point.half_width < math.inf else LANE_WIDTH / 2
        middle = mark.offset * (edge - mark.half_width)
    return (point.offset if mark.is_in_lane else point.t) - middle


@inline
def _from_sides(mark: Mark, point: GroundPoint) -> Relief:
    across = _across(mark, point)
    return Relief(mark.half_width - abs(across), 0.0, -math.copysign(1.0, across))


@inline
def _lengthwise(mark: Mark, point: GroundPoint) -> Relief:
    entered, left = _from_start(mark, point), _from_end(mark, point)
    if mark.shape == Shape.PRISM:
        return lesser(ramp(entered, mark.start_ramp), ramp(left, mark.end_ramp))
    if mark.shape == Shape.ROUND:
        half = 0.5 * (mark.end - mark.start)
        sunk = 0.5 * (half * half / mark.height - mark.height)  # the centre, below the road
        above = math.sqrt(sunk * sunk + entered.value * left.value)
        return scaled(Relief(above - sunk, (half - entered.value) / above, 0.0), 1.0 / mark.height)
    return ease(entered, mark.start_ramp) * ease(left, mark.end_ramp)


@inline
def _crosswise(mark: Mark, point: GroundPoint) -> Relief:
    if mark.shape != Shape.EDGE:
        return ease(_from_sides(mark, point), mark.side_ramp)
    width = 2.0 * mark.half_width
    outward = Relief(mark.half_width + mark.offset * _across(mark, point), 0.0, mark.offset)
    return ease(outward, width - LANE_MARGIN) * ease(level(width) - outward, mark.side_ramp)


@inline
def _inside_ellipse(mark: Mark, point: GroundPoint) -> Relief:
    """A distance from the rim that is true along the shorter axis."""
    half_length = 0.5 * (mark.end - mark.start)
    along = (point.s - mark.start) / half_length - 1.0
    across = _across(mark, point) / mark.half_width
    radius = max(math.sqrt(along * along + across * across), 1e-9)
    inward = Relief(
        1.0 - radius, -along / (radius * half_length), -across / (radius * mark.half_width)
    )
    return scaled(inward, min(half_length, mark.half_width))


@inline
def _inside_polygon(marks: Marks, mark: Mark, s: float, t: float) -> Relief:
    """By the even-odd rule, so it may be concave."""
    pairs, is_inside = marks.pairs, False
    nearest, away_s, away_t = math.inf, 0.0, 0.0
    previous = mark.first + mark.count - 1
    for corner in range(mark.first, mark.first + mark.count):
        from_s, from_t = s - pairs[2 * corner], t - pairs[2 * corner + 1]
        side_s = pairs[2 * previous] - pairs[2 * corner]
        side_t = pairs[2 * previous + 1] - pairs[2 * corner + 1]
        if (from_t < 0.0) != (t < pairs[2 * previous + 1]) and from_s < side_s * from_t / side_t:
            is_inside = not is_inside
        squared_side = max(side_s * side_s + side_t * side_t, 1e-18)
        share = clamp((from_s * side_s + from_t * side_t) / squared_side, 0.0, 1.0)
        gap_s, gap_t = from_s - side_s * share, from_t - side_t * share
        if gap_s * gap_s + gap_t * gap_t < nearest:
            nearest, away_s, away_t = gap_s * gap_s + gap_t * gap_t, gap_s, gap_t
        previous = corner
    if not is_inside or nearest == 0.0:
        return level(0.0)
    distance = math.sqrt(nearest)
    return Relief(distance, away_s / distance, away_t / distance)


@inline
def _tracks(marks: Marks, mark: Mark, point: GroundPoint) -> Relief:
    per_metre = (mark.count - 1) / (mark.end - mark.start)
    position = (point.s - mark.start) * per_metre
    row = min(int(position), mark.count - 2)
    first, part = 2 * (mark.first + row), position - row
    left, right = _track(marks, first, part, per_metre), _track(marks, first + 1, part, per_metre)
    return right + (left - right) * ease(Relief(_across(mark, point) + BLEND, 0.0, 1.0), 2 * BLEND)


@inline
def _track(marks: Marks, index: int, part: float, per_metre: float) -> Relief:
    rise = marks.pairs[index + 2] - marks.pairs[index]
    return Relief(marks.pairs[index] + rise * part, rise * per_metre, 0.0)
