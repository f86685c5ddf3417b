"""Roads as the query reads them: short pieces, on which every quantity is one cubic.

On a piece, p runs from 0 to 1 with s. A point of the surface is

    reference(p) + t lateral(p) + lift(p, t) normal(p)

where the lift comes from the lanes' heights and the bands of the cross-section.
"""

import math
from typing import Any, NamedTuple

from jounce.core.kernel import inline, kernel
from jounce.core.lanes import clamp
from jounce.core.records import Floats, Indices, Items, Record
from jounce.core.vectors import Vec, cross, unit


class Cubic(NamedTuple):
    a: float
    b: float
    c: float
    d: float


class Curve(NamedTuple):
    a: Vec
    b: Vec
    c: Vec
    d: Vec


class Piece(Record):
    reference: Curve  # world axes
    lateral: Curve  # the unit vector of t, tilted by the superelevation
    traffic_right: Cubic  # t of the outer edges of the outermost driving lanes
    traffic_left: Cubic
    road: int
    road_length: float
    s: float
    length: float
    rightmost: float  # t of its lanes' edges
    leftmost: float
    level: float  # the height of all of it, or NaN if that varies
    first_lane: int  # from right to left; there is at least one
    lane_count: int
    first_band: int  # likewise, but there may be none
    band_count: int
    is_in_junction: bool


class Lane(Record):
    left: Cubic  # t of its edges
    right: Cubic
    id: int
    material: int  # in the store, the number of the file's surface code
    grip: float  # in the store, NaN where the file gives no friction
    paved_from: float  # s, of its material's record
    paved_to: float
    is_like_left: bool  # that neighbour has the same surface
    is_like_right: bool
    is_level: bool  # then the bands are already in its heights
    is_raised: bool  # it has heights
    left_height: Cubic
    right_height: Cubic


class Band(Record):
    """Part of a cross-section: a cubic in t - origin, from its right edge to the next band's."""

    right: Cubic
    origin: Cubic
    constant: Cubic
    linear: Cubic
    quadratic: Cubic
    cubic: Cubic


class Pavement(Record):
    pieces: Items[Piece]
    lanes: Items[Lane]
    bands: Items[Band]


class Lift(NamedTuple):
    height: float
    per_p: float
    per_t: float


@inline
def value(cubic: Any, p: float) -> Any:
    """Of a Cubic or a Curve."""
    return cubic.a + (cubic.b + (cubic.c + cubic.d * p) * p) * p


@inline
def rate(cubic: Any, p: float) -> Any:
    return cubic.b + (cubic.c * 2.0 + cubic.d * (3.0 * p)) * p


@inline
def normal(piece: Piece, p: float) -> Vec:
    return unit(cross(rate(piece.reference, p), value(piece.lateral, p)))


@inline
def lane_at(pavement: Pavement, piece: Piece, p: float, t: float) -> int:
    """Its index. Beside the road, the outermost's."""
    index, last = piece.first_lane, piece.first_lane + piece.lane_count - 1
    while index < last and t > value(pavement.lanes[index].left, p):
        index += 1
    return index


@inline
def lift_at(pavement: Pavement, piece: Piece, lane: Lane, p: float, t: float) -> Lift:
    """Beside the road, that of its edge."""
    within = clamp(t, value(lane.right, p), value(lane.left, p))
    height, per_p, per_t = _lane_lift(lane, p, within)
    if piece.band_count and not lane.is_level:
        shape = _band_lift(pavement, piece, p, within)
        height, per_p, per_t = height + shape.height, per_p + shape.per_p, per_t + shape.per_t
    return Lift(height, per_p, per_t if within == t else 0.0)


@inline
def _lane_lift(lane: Lane, p: float, t: float) -> Lift:
    right = value(lane.right, p)
    per_width = 1.0 / max(1e-3, value(lane.left, p) - right)
    share, base = (t - right) * per_width, value(lane.right_height, p)
    rise = value(lane.left_height, p) - base
    per_t = rise * per_width
    right_rate = rate(lane.right_height, p) - per_t * rate(lane.right, p)
    left_rate = rate(lane.left_height, p) - per_t * rate(lane.left, p)
    return Lift(base + rise * share, right_rate + (left_rate - right_rate) * share, per_t)


@inline
def _band_lift(pavement: Pavement, piece: Piece, p: float, t: float) -> Lift:
    index = piece.first_band + piece.band_count - 1
    while index > piece.first_band and t < value(pavement.bands[index].right, p):
        index -= 1
    band = pavement.bands[index]
    a, b, c, d, dt = (
        band.constant,
        band.linear,
        band.quadratic,
        band.cubic,
        t - value(band.origin, p),
    )
    across = Cubic(value(a, p), value(b, p), value(c, p), value(d, p))
    change = Cubic(rate(a, p), rate(b, p), rate(c, p), rate(d, p))
    per_t = rate(across, dt)
    return Lift(value(across, dt), value(change, dt) - per_t * rate(band.origin, p), per_t)


class Foot(NamedTuple):
    """Where a point of the map is on a piece's plane."""

    p: float
    t: float
    beyond: float  # m past the piece's end, or negative before its start


@inline
def clearances(piece: Piece, x: float, y: float) -> tuple[float, float]:
    """How far ahead of the piece's two ends a point is, shortened by the banking."""
    return _ahead(piece, 0.0, x, y), _ahead(piece, 1.0, x, y)


@inline
def _ahead(piece: Piece, p: float, x: float, y: float) -> float:
    origin, lateral = value(piece.reference, p), value(piece.lateral, p)
    return float((x - origin.x) * lateral.y - (y - origin.y) * lateral.x)


@inline
def foot_on(piece: Piece, x: float, y: float, start: float, end: float) -> Foot:
    """`start` and `end` are the point's clearances."""
    p, past = (0.0, start) if abs(start) < abs(end) else (1.0, end)
    if start * end < 0.0:  # in either order, since a wide road folds over inside a tight bend
        p, past = _refined(piece, start / (start - end), x, y), 0.0
    origin, lateral = value(piece.reference, p), value(piece.lateral, p)
    per_square = 1.0 / (lateral.x * lateral.x + lateral.y * lateral.y)
    t = ((x - origin.x) * lateral.x + (y - origin.y) * lateral.y) * per_square
    return Foot(p, t, past * math.sqrt(per_square) if past else 0.0)


@inline
def _refined(piece: Piece, p: float, x: float, y: float) -> float:
    """Newton's method. A piece is so nearly straight that one step is the rule."""
    for _ in range(4):
        origin, lateral = value(piece.reference, p), value(piece.lateral, p)
        moving, turning = rate(piece.reference, p), rate(piece.lateral, p)
        slope = (x - origin.x) * turning.y - (y - origin.y) * turning.x
        slope -= moving.x * lateral.y - moving.y * lateral.x
        step = _ahead(piece, p, x, y) / slope if slope else 0.0
        p = clamp(p - step, 0.0, 1.0)
        if abs(step) < 1e-3:
            break
    return p


@kernel
def fill_places(pavement: Pavement, pieces: Indices, s: Floats, t: Floats, places: Floats) -> None:
    """x, y and z in three rows. Past a road's ends it goes straight on."""
    for index in range(len(s)):
        piece = pavement.pieces[pieces[index]]
        share = (s[index] - piece.s) / piece.length
        p, across = clamp(share, 0.0, 1.0), t[index]
        lane = pavement.lanes[lane_at(pavement, piece, p, across)]
        lift = lift_at(pavement, piece, lane, p, across)
        place = value(piece.reference, p) + rate(piece.reference, p) * (share - p)
        place += value(piece.lateral, p) * across + normal(piece, p) * lift.height
        places[0, index], places[1, index], places[2, index] = place.x, place.y, place.z
