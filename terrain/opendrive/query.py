"""The ground stage of a network: which piece of which road is under a point, and its surface."""

import math
from typing import Annotated

from jounce.core.kernel import inline, kernel
from jounce.core.lanes import clamp
from jounce.core.records import Array, Indices, Items, Record, Span
from jounce.core.vectors import Z_AXIS, ZERO, Vec
from jounce.terrain.opendrive.pieces import (
    Foot,
    Lift,
    Pavement,
    Piece,
    clearances,
    foot_on,
    lane_at,
    lift_at,
    normal,
    rate,
    value,
)
from jounce.terrain.query import GroundPoint, Paving
from jounce.terrain.tiles import TILE, Window, slot_of, tile_of

CELLS = 16  # along a tile's side
CELL = TILE / CELLS
VERGE = 4.0  # m: the widest that a road's surface is continued past its edges and ends
ON_EDGE = 1e-4  # m beyond a lane that still counts as on it
OFF_LANE = 1.0  # m by which a verge must be nearer `near_z` than a lane, to answer in its place
ONE_DECK = 2.0  # m within which overlapping roads are blended: nothing drives under less
FEATHER = 3.0  # m inside its driving lanes at which a road has its full weight in a blend
MOST_HITS = 64
SKY = 1e9  # m, the `near_z` that picks the highest deck


class Tile(Record):
    """Where each cell's entries start: first the pieces on it, and then those whose verge is."""

    starts: Annotated[Array[int], 2 * CELLS**2 + 1]


class Hit(Record):
    """A piece that is under the point."""

    piece: int
    lane: int
    foot: Foot
    aside: float  # m beside its lane
    height: float
    slope_x: float
    slope_y: float
    is_on_lane: bool
    score: float  # the lowest picks the deck


class NetworkModel(Record):
    window: Window
    tiles: Items[Tile]  # by slot
    entries: Indices  # of pieces
    pavement: Pavement
    verge: float  # m
    exact: float  # m: a `near_z` closer than this to a road asks for that road alone
    verge_paving: Paving
    emphasis: Span  # by road: a factor on its weight in a blend
    hits: Annotated[Array[Hit], MOST_HITS]  # scratch


@kernel
def query_network(network: NetworkModel, point: GroundPoint) -> None:
    column, row = tile_of(point.x), tile_of(point.y)
    slot = slot_of(network.window, column, row)
    east, north = (point.x - column * TILE) * (1 / CELL), (point.y - row * TILE) * (1 / CELL)
    point.height = math.nan
    if slot < 0 or not (0 <= east <= CELLS and 0 <= north <= CELLS):
        return
    starts = network.tiles[slot].starts
    cell = 2 * (min(int(east), CELLS - 1) * CELLS + min(int(north), CELLS - 1))
    count, best = _gather(network, point, range(starts[cell], starts[cell + 1]), 0.0)
    if count == 0 or OFF_LANE < network.hits[best].score < SKY / 2:  # a verge could be nearer
        count, best = _gather(network, point, range(starts[cell], starts[cell + 2]), network.verge)
    if count:
        hit = network.hits[best]
        if count > 1 and hit.is_on_lane:
            hit = _blend(network, point, count, hit)
        _answer(network, hit, point)


@inline
def _gather(
    network: NetworkModel, point: GroundPoint, entries: range, reach: float
) -> tuple[int, int]:
    """Note the pieces that come within `reach` of the point. Return how many, and the best."""
    count = best = 0
    for entry in entries:
        piece = network.pavement.pieces[network.entries[entry]]
        start, end = clearances(piece, point.x, point.y)
        if start * end > 0.0 and min(abs(start), abs(end)) > reach + ON_EDGE:
            continue
        foot = foot_on(piece, point.x, point.y, start, end)
        if not aside_of(piece, foot.t) <= reach + ON_EDGE or abs(foot.beyond) > reach + ON_EDGE:
            continue
        hit = network.hits[count]
        hit.piece, hit.foot = network.entries[entry], foot
        _measure(network.pavement, piece, hit)
        hit.score = _score(hit, point, network.exact)
        best = count if hit.score < network.hits[best].score else best
        # Verges matter only while they lead. The last place stays free, to try the next piece in.
        if best == count or hit.is_on_lane:
            count += 1
        if count == MOST_HITS:
            network.hits[0], count, best = network.hits[best], 1, 0
    return count, best


@inline
def _score(hit: Hit, point: GroundPoint, exact: float) -> float:
    near_z = clamp(point.near_z, -SKY, SKY) if point.near_z == point.near_z else SKY
    distance = abs(hit.height - near_z)
    if hit.is_on_lane:
        return distance
    return distance + (exact if distance < exact else OFF_LANE + hit.aside + abs(hit.foot.beyond))


@inline
def _blend(network: NetworkModel, point: GroundPoint, count: int, nearest: Hit) -> Hit:
    """A junction's roads often disagree by centimetres, which would make steps at their edges.

    Returns the road to name, with the blend's height and slopes.
    """
    total, heaviest, named, surface = 0.0, 0.0, nearest, ZERO
    last_road, last_s = 0, 0.0
    depth = ON_EDGE if nearest.score < network.exact else ONE_DECK
    for index in range(count):
        hit = network.hits[index]
        piece = network.pavement.pieces[hit.piece]
        s = piece.s + hit.foot.p * piece.length
        is_repeat = piece.road == last_road and abs(s - last_s) < 0.01  # on two pieces' border
        if is_repeat or abs(hit.height - nearest.height) > depth or not hit.is_on_lane:
            continue
        if piece.road == point.favourite:
            return hit
        last_road, last_s = piece.road, s
        weight = _weight(piece, hit.foot, s) * network.emphasis[piece.road]
        surface += Vec(hit.slope_x, hit.slope_y, hit.height - nearest.height) * weight
        total += weight
        if weight > heaviest:
            heaviest, named = weight, hit
    named.slope_x, named.slope_y, rise = surface * (1.0 / total)
    named.height = nearest.height + rise
    return named


@inline
def _weight(piece: Piece, foot: Foot, s: float) -> float:
    """It falls smoothly to almost nothing at the ends of a road, and beside its traffic."""
    right, left = value(piece.traffic_right, foot.p), value(piece.traffic_left, foot.p)
    across, along = min(foot.t - right, left - foot.t), min(s, piece.road_length - s)
    return 1e-9 + _feathered(across) * (1e-2 + _feathered(along))


@inline
def _feathered(inside: float) -> float:
    share = clamp(inside * (1 / FEATHER), 0.0, 1.0)
    return share * share * (3.0 - 2.0 * share)


@inline
def aside_of(piece: Piece, t: float) -> float:
    """The ground between the reference line and lanes that are set off from it counts as road."""
    return max(t - max(piece.leftmost, 0.0), min(piece.rightmost, 0.0) - t)


@inline
def _measure(pavement: Pavement, piece: Piece, hit: Hit) -> None:
    """The surface above a hit's foot."""
    p, t, beyond = hit.foot
    hit.lane = lane_at(pavement, piece, p, t)
    lane = pavement.lanes[hit.lane]
    along, across = rate(piece.reference, p), value(piece.lateral, p)
    hit.height = value(piece.reference, p).z + across.z * t
    if beyond:
        hit.height += along.z * beyond / piece.length
    along += rate(piece.lateral, p) * t
    if lane.is_raised or piece.band_count:
        lift, t = _upright(piece, p, t, lift_at(pavement, piece, lane, p, t))
        hit.height += lift.height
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


@inline
def _answer(network: NetworkModel, hit: Hit, point: GroundPoint) -> None:
    piece, lane = network.pavement.pieces[hit.piece], network.pavement.lanes[hit.lane]
    p, t, beyond = hit.foot
    point.height, point.slope_x, point.slope_y = hit.height, hit.slope_x, hit.slope_y
    point.road, point.s, point.t = piece.road, piece.s + p * piece.length + beyond, t
    point.along_x, point.along_y, _ = rate(piece.reference, p) * (1.0 / piece.length)

    right, left = value(lane.right, p), value(lane.left, p)
    point.lane, point.offset, point.half_width = lane.id, t - (left + right) / 2, (left - right) / 2
    inset = min(point.s - lane.paved_from, lane.paved_to - point.s)
    inset = min(inset, inset if lane.is_like_left else left - t)
    inset = min(inset, inset if lane.is_like_right else t - right)
    point.material, point.grip, point.inset = lane.material, lane.grip, max(0.0, inset)
    point.water = 0.0
    if hit.aside > ON_EDGE and not piece.is_in_junction:  # which is paved between its roads
        point.material, point.grip = network.verge_paving
