"""A piece of road that is under a point, and its surface there."""

from jounce.core.kernel import inline
from jounce.core.records import Record
from jounce.core.vectors import Z_AXIS
from jounce.terrain.opendrive.pieces import (
    Foot,
    Lift,
    Pavement,
    Piece,
    lane_at,
    lift_at,
    normal,
    rate,
    value,
)

ON_EDGE = 1e-4  # m beyond a lane that still counts as on it


class Hit(Record):
    piece: int
    lane: int
    foot: Foot
    aside: float  # m beside its lane
    height: float
    kerb: float  # how much of that is a raised lane's
    slope_x: float
    slope_y: float
    is_on_lane: bool
    score: float  # the lowest picks the deck


@inline
def measure(pavement: Pavement, piece: Piece, hit: Hit) -> None:
    """The surface above a hit's foot."""
    p, t, beyond = hit.foot
    hit.lane = lane_at(pavement, piece, p, t)
    lane = pavement.lanes[hit.lane]
    along, across = rate(piece.reference, p), value(piece.lateral, p)
    hit.height = value(piece.reference, p).z + across.z * t
    if beyond:
        hit.height += along.z * beyond / piece.length
    along += rate(piece.lateral, p) * t
    hit.kerb = 0.0
    if lane.is_raised or piece.band_count:
        lift, t = _upright(piece, p, t, lift_at(pavement, piece, lane, p, t))
        hit.height += lift.height
        hit.kerb = lift.height if lane.is_raised and not lane.is_level else 0.0
        along, across = along + Z_AXIS * lift.per_p, across + Z_AXIS * lift.per_t
    hit.aside = max(0.0, t - value(lane.left, p), value(lane.right, p) - t)
    hit.is_on_lane = max(hit.aside, abs(beyond)) <= ON_EDGE

    area, least = along.x * across.y - along.y * across.x, 0.02 * piece.length
    per_area = 1.0 / (area if abs(area) > least else least)  # there is none at a bend's centre
    hit.slope_x = (along.z * across.y - across.z * along.y) * per_area
    hit.slope_y = (across.z * along.x - along.z * across.x) * per_area


@inline
def _upright(piece: Piece, p: float, t: float, lift: Lift) -> tuple[Lift, float]:
    """A lift is along the normal, so on a bank the surface straight above comes from another t."""
    up, lateral = normal(piece, p), value(piece.lateral, p)
    lean = -(up.x * lateral.x + up.y * lateral.y) / (lateral.x**2 + lateral.y**2)
    stretch = 1.0 / max(0.1, 1.0 - lean * lift.per_t)
    scale = stretch / up.z
    upright = Lift(lift.height * scale, lift.per_p * scale, lift.per_t * scale)
    return upright, t + lean * lift.height * stretch
