"""The ground stage of a network: which piece of which road is under a point, and its surface."""

import math
from typing import Annotated

from jounce.core.kernel import inline, kernel
from jounce.core.lanes import clamp
from jounce.core.records import Array, Indices, Items, Record, Span
from jounce.core.vectors import ZERO, Vec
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
    p: float
    t: float
    beyond: float
    height: float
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
    if count > 1 and network.hits[best].is_on_lane:
        _blend(network, point, count, network.hits[best])
    elif count:
        _answer(network, network.hits[best], point)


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
        lift, aside = _lift(network.pavement, piece, foot)
        hit = network.hits[count]
        hit.piece, (hit.p, hit.t, hit.beyond) = network.entries[entry], foot
        hit.height = _plane_height(piece, foot) + lift.height
        hit.is_on_lane = max(aside, abs(foot.beyond)) <= ON_EDGE
        hit.score = _distance(hit, point)
        if not hit.is_on_lane:
            is_asked_for = hit.score < network.exact
            hit.score += network.exact if is_asked_for else OFF_LANE + aside + abs(foot.beyond)
        best = count if hit.score < network.hits[best].score else best
        # Verges matter only while they lead. The last place stays free, to try the next piece in.
        if best == count or hit.is_on_lane:
            count += 1
        if count == MOST_HITS:
            network.hits[0], count, best = network.hits[best], 1, 0
    return count, best


@inline
def _distance(hit: Hit, point: GroundPoint) -> float:
    near_z = clamp(point.near_z, -SKY, SKY) if point.near_z == point.near_z else SKY
    return abs(hit.height - near_z)


@inline
def _blend(network: NetworkModel, point: GroundPoint, count: int, nearest: Hit) -> None:
    """A junction's roads often disagree by centimetres, which would make steps at their edges."""
    total, heaviest, named, surface = 0.0, 0.0, nearest, ZERO
    last_road, last_s = 0, 0.0
    for index in range(count):
        hit = network.hits[index]
        piece = network.pavement.pieces[hit.piece]
        s, is_exact = piece.s + hit.p * piece.length, nearest.score < network.exact
        is_repeat = piece.road == last_road and abs(s - last_s) < 0.01  # on two pieces' border
        is_apart = abs(hit.height - nearest.height) > (ON_EDGE if is_exact else ONE_DECK)
        if is_repeat or is_apart or not hit.is_on_lane:
            continue
        if piece.road == point.favourite:
            _answer(network, hit, point)
            return
        last_road, last_s = piece.road, s
        weight = _weight(piece, hit, s) * network.emphasis[piece.road]
        _answer(network, hit, point)
        surface += Vec(point.slope_x, point.slope_y, hit.height - nearest.height) * weight
        total += weight
        if weight > heaviest:
            heaviest, named = weight, hit
    _answer(network, named, point)
    point.slope_x, point.slope_y, rise = surface * (1.0 / total)
    point.height = nearest.height + rise


@inline
def _weight(piece: Piece, hit: Hit, s: float) -> float:
    """It falls smoothly to almost nothing at the ends of a road, and beside its traffic."""
    across = min(
        hit.t - value(piece.traffic_right, hit.p), value(piece.traffic_left, hit.p) - hit.t
    )
    return 1e-9 + _feathered(across) * (1e-2 + _feathered(min(s, piece.road_length - s)))


@inline
def _feathered(inside: float) -> float:
    share = clamp(inside * (1 / FEATHER), 0.0, 1.0)
    return share * share * (3.0 - 2.0 * share)


@inline
def aside_of(piece: Piece, t: float) -> float:
    """The ground between the reference line and lanes that are set off from it counts as road."""
    return max(t - max(piece.leftmost, 0.0), min(piece.rightmost, 0.0) - t)


@inline
def _plane_height(piece: Piece, foot: Foot) -> float:
    height: float = value(piece.reference, foot.p).z + value(piece.lateral, foot.p).z * foot.t
    if foot.beyond:
        height += rate(piece.reference, foot.p).z * foot.beyond / piece.length
    return height


@inline
def _lift(pavement: Pavement, piece: Piece, foot: Foot) -> tuple[Lift, float]:
    """Straight up from the piece's plane. Also how far the point is beside its lane."""
    p, t = foot.p, foot.t
    lane = lane_at(pavement, piece, p, t)
    lift = lift_at(pavement, piece, lane, p, t)
    if lift.height or lift.per_t or lift.per_p:
        # The lift is along the normal, so on a bank the surface above comes from another t.
        up, lateral = normal(piece, p), value(piece.lateral, p)
        lean = -(up.x * lateral.x + up.y * lateral.y) / (lateral.x**2 + lateral.y**2)
        stretch = 1.0 / max(0.1, 1.0 - lean * lift.per_t)
        t += lean * lift.height * stretch
        height = lift.height + lift.per_t * (t - foot.t)
        lift = Lift(height / up.z, lift.per_p * stretch / up.z, lift.per_t * stretch / up.z)
    return lift, max(0.0, t - value(lane.left, p), value(lane.right, p) - t)


@inline
def _answer(network: NetworkModel, hit: Hit, point: GroundPoint) -> None:
    piece, p, t = network.pavement.pieces[hit.piece], hit.p, hit.t
    lift, aside = _lift(network.pavement, piece, Foot(p, t, hit.beyond))
    tangent, across = rate(piece.reference, p), value(piece.lateral, p)
    point.height = hit.height
    _set_slopes(
        point,
        tangent + rate(piece.lateral, p) * t + Vec(0.0, 0.0, lift.per_p),
        across + Vec(0.0, 0.0, lift.per_t),
        piece.length,
    )
    point.road, point.s, point.t = piece.road, piece.s + p * piece.length + hit.beyond, t
    point.along_x, point.along_y = tangent.x / piece.length, tangent.y / piece.length

    lane = lane_at(network.pavement, piece, p, t)
    right, left = value(lane.right, p), value(lane.left, p)
    point.lane, point.offset, point.half_width = lane.id, t - (left + right) / 2, (left - right) / 2
    inset = min(point.s - lane.paved_from, lane.paved_to - point.s)
    inset = min(inset, inset if lane.is_like_left else left - t)
    inset = min(inset, inset if lane.is_like_right else t - right)
    point.material, point.grip, point.inset = lane.material, lane.grip, max(0.0, inset)
    point.water = 0.0
    if aside > ON_EDGE and not piece.is_in_junction:  # which is paved between its roads
        point.material, point.grip = network.verge_paving


@inline
def _set_slopes(point: GroundPoint, along: Vec, across: Vec, length: float) -> None:
    """From two tangents of the surface. At a bend's centre they span no area."""
    area = along.x * across.y - along.y * across.x
    per_area = 1.0 / (area if abs(area) > 0.02 * length else 0.02 * length)
    point.slope_x = (along.z * across.y - across.z * along.y) * per_area
    point.slope_y = (across.z * along.x - along.z * across.x) * per_area
