"""The ground stage of a network: which piece of which road is under a point, and its surface."""

import math
from typing import Annotated, NamedTuple

from jounce.core.kernel import inline, kernel
from jounce.core.lanes import clamp
from jounce.core.records import Array, Indices, Items, Record
from jounce.terrain.opendrive import blend
from jounce.terrain.opendrive.blend import Rank
from jounce.terrain.opendrive.hit import ON_EDGE, Hit, measure
from jounce.terrain.opendrive.pieces import Pavement, Piece, clearances, foot_on, rate, value
from jounce.terrain.query import GroundPoint, Paving
from jounce.terrain.tiles import TILE, Window, slot_of, tile_of

CELLS = 16  # along a tile's side
CELL = TILE / CELLS
VERGE = 4.0  # m: the widest that a road's surface is continued past its edges and ends
OFF_LANE = 1.0  # m by which a verge must be nearer `near_z` than a lane, to answer in its place
ONE_DECK = 2.0  # m within which overlapping roads are blended: nothing drives under less
FAVOURED = 0.5  # m by which another road must be nearer than the favourite
MOST_HITS = 64
SKY = 1e9  # m, the `near_z` that picks the highest deck


class Tile(Record):
    """Where each cell's entries start: first the pieces on it, and then those whose verge is."""

    starts: Annotated[Array[int], 2 * CELLS**2 + 1]


class Search(NamedTuple):
    verge: float  # m past any road's edges and ends
    beside_junction: float  # m more beside a junction's roads
    least_rank: int


class NetworkModel(Record):
    window: Window
    tiles: Items[Tile]  # by slot
    entries: Indices  # of pieces
    pavement: Pavement
    verge: float  # m
    exact: float  # m: a `near_z` closer than this to a verge asks for it before any other lane
    verge_paving: Paving
    ranks: Indices  # by road
    is_blended: bool
    blend: blend.Blend  # scratch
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
    own, near = range(starts[cell], starts[cell + 1]), range(starts[cell], starts[cell + 2])
    if network.is_blended and _is_shared(network, own) and _answer_blended(network, point, near):
        return
    count, best = _gather(network, point, own, Search(0.0, 0.0, 0))
    if count == 0 or OFF_LANE < network.hits[best].score < SKY / 2:  # a verge could be nearer
        count, best = _gather(network, point, near, Search(network.verge, 0.0, 0))
    if count:
        _answer(network, network.hits[best], point)


@inline
def _is_shared(network: NetworkModel, entries: range) -> bool:
    road = 0
    for entry in entries:
        piece = network.pavement.pieces[network.entries[entry]]
        if piece.is_in_junction or (road and piece.road != road):
            return True
        road = piece.road
    return False


@inline
def _answer_blended(network: NetworkModel, point: GroundPoint, entries: range) -> bool:
    """Return False where no lane is near. The route's roads are tried alone first, for speed."""
    count, best = _gather(network, point, entries, Search(0.0, blend.FADE, Rank.ON_ROUTE.value))
    hit = network.hits[best]
    is_near = count > 0 and hit.score < OFF_LANE
    if not (is_near and blend.inside_traffic(network.pavement.pieces[hit.piece], hit).z >= 0.0):
        count, best = _gather(network, point, entries, Search(0.0, blend.FADE, 0))
    hit = network.hits[best]
    if not (count and hit.is_on_lane and (hit.score < OFF_LANE or hit.score > SKY / 2)):
        return False
    _answer(network, hit if count == 1 else _blended(network, point, count, hit), point)
    return True


@inline
def _gather(
    network: NetworkModel, point: GroundPoint, entries: range, search: Search
) -> tuple[int, int]:
    """Note the pieces that are under the point. Return how many, and the best."""
    count, best, reach = 0, 0, search.verge + ON_EDGE
    for entry in entries:
        piece = network.pavement.pieces[network.entries[entry]]
        if search.least_rank and network.ranks[piece.road] < search.least_rank:
            continue
        # A flat junction has a dozen roads at one height, and the first will do.
        is_choosing = count and not search.beside_junction and piece.road != point.favourite
        if is_choosing and _distance(piece.level, point) >= network.hits[best].score:
            continue
        start, end = clearances(piece, point.x, point.y)
        if start * end > 0.0 and min(abs(start), abs(end)) > reach:
            continue
        foot = foot_on(piece, point.x, point.y, start, end)
        beside = reach + search.beside_junction * piece.is_in_junction
        if not aside_of(piece, foot.t) <= beside or abs(foot.beyond) > reach:
            continue
        hit = network.hits[count]
        hit.piece, hit.foot = network.entries[entry], foot
        measure(network.pavement, piece, hit)
        hit.score = _score(hit, point, network.exact)
        hit.score -= FAVOURED if piece.road == point.favourite else 0.0
        best = count if hit.score < network.hits[best].score else best
        if best == count or search.beside_junction:  # only a blend needs them all
            count += 1
        if count == MOST_HITS:  # the last place stays free, to try the next piece in
            network.hits[0], count, best = network.hits[best], 1, 0
    return count, best


@inline
def _distance(height: float, point: GroundPoint) -> float:
    return abs(height - (clamp(point.near_z, -SKY, SKY) if point.near_z == point.near_z else SKY))


@inline
def _score(hit: Hit, point: GroundPoint, exact: float) -> float:
    distance = _distance(hit.height, point)
    if hit.is_on_lane:
        return distance
    return distance + (exact if distance < exact else OFF_LANE + hit.aside + abs(hit.foot.beyond))


@inline
def _blended(network: NetworkModel, point: GroundPoint, count: int, nearest: Hit) -> Hit:
    """The hit whose road to name, with the height and slopes of all on its deck."""
    in_junction = False
    for index in range(count):
        hit = network.hits[index]
        in_junction |= hit.is_on_lane and network.pavement.pieces[hit.piece].is_in_junction
    blend.clear(network.blend)
    named, strongest, last_road, last_s = nearest, -math.inf, 0, 0.0
    for index in range(count):
        hit = network.hits[index]
        piece = network.pavement.pieces[hit.piece]
        s, rank = piece.s + hit.foot.p * piece.length, network.ranks[piece.road]
        is_repeat = piece.road == last_road and abs(s - last_s) < 0.01  # on two pieces' border
        if (
            is_repeat
            or abs(hit.height - nearest.height) > ONE_DECK
            or not (hit.is_on_lane or in_junction)
        ):
            continue
        if piece.road == point.favourite and hit.is_on_lane:
            return hit
        last_road, last_s = piece.road, s
        blend.add(network.blend.layers[rank], piece, hit, nearest.height)
        # A driving lane comes before another road's kerb, and then the rank decides.
        inside = blend.inside_traffic(piece, hit).z
        claim = inside + 1e3 * rank if inside >= 0.0 else inside
        if hit.is_on_lane and claim > strongest:
            named, strongest = hit, claim
    named.slope_x, named.slope_y, rise = blend.surface(network.blend)
    named.height = nearest.height + rise + named.kerb
    return named


@inline
def aside_of(piece: Piece, t: float) -> float:
    """The ground between the reference line and lanes that are set off from it counts as road."""
    return max(t - max(piece.leftmost, 0.0), min(piece.rightmost, 0.0) - t)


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
