"""Fill a network's tiles from its store, and index their pieces by cell."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jounce.core.kernel import inline, kernel
from jounce.core.records import Floats, Indices, Items, byte_size
from jounce.terrain.opendrive.cubics import NODES
from jounce.terrain.opendrive.pieces import Band, Lane, Piece, clearances, foot_on, value
from jounce.terrain.opendrive.query import CELL, CELLS, VERGE, NetworkModel, Tile, aside_of
from jounce.terrain.opendrive.store import Store
from jounce.terrain.query import Paving
from jounce.terrain.stretches import ranks
from jounce.terrain.tiles import SHARED_WIDTH, TILE, Pager, key_of

MOST_BYTES = 32_000_000  # in a tile
PRIVATE_BYTES = 2e9  # of address space for slots that are not shared
MOST_GRIP = 2.0
MARGIN = 1.0  # m, for a piece's bulge between its samples
_KINDS = (Piece, Lane, Band)
_CELL_RADIUS = CELL / math.sqrt(2) + MARGIN


class TileLoads(NamedTuple):
    keys: Indices  # of the tiles that roads reach
    most: list[int]  # pieces, lanes, bands and entries in any one

    @property
    def slot_size(self) -> int:
        return int(np.dot(self.most, [*map(byte_size, _KINDS), 8]) + byte_size(Tile))


def tile_loads(store: Store) -> TileLoads:
    sizes = store.sizes()
    west, south = np.ceil(sizes[:, [0, 2]].T / TILE).astype(int) - 1
    east, north = np.floor(sizes[:, [1, 3]].T / TILE).astype(int)
    heights = north - south + 1
    counts = (east - west + 1) * heights
    stretch, rank = np.repeat(np.arange(len(sizes)), counts), ranks(counts)
    every = key_of(
        west[stretch] + rank // heights[stretch], south[stretch] + rank % heights[stretch]
    )
    keys, tile = np.unique(every, return_inverse=True)
    return TileLoads(keys, [int(np.bincount(tile, each[stretch]).max()) for each in sizes.T[4:]])


def bounds_of(pieces: NDArray[Any]) -> Floats:
    """West, east, south and north of each piece with its verge."""
    powers = np.vander(NODES, increasing=True)
    origins, laterals = (powers @ pieces[name][:, :, :2] for name in ("reference", "lateral"))
    edges = (np.minimum(pieces["rightmost"], 0), np.maximum(pieces["leftmost"], 0))
    corners = np.hstack([origins + laterals * t[:, None, None] for t in edges])
    reach = VERGE * math.sqrt(2) + MARGIN
    low, high = corners.min(axis=1) - reach, corners.max(axis=1) + reach
    return np.column_stack([low[:, 0], high[:, 0], low[:, 1], high[:, 1]])


def cells_within(bounds: Floats) -> Floats:
    """The most of one tile's cells that each box can touch."""
    counts: Floats = np.minimum(CELLS, (bounds[:, 1::2] - bounds[:, ::2]) // CELL + 2).prod(axis=1)
    return counts


class NetworkPager(Pager):
    def __init__(self, store: Store, model: NetworkModel, pavings: list[Paving], by_file: bool):
        """`pavings` are those of the store's surface codes. `by_file` lets its frictions count."""
        loads = tile_loads(store)
        super().__init__(loads.keys)
        self.window = model.window
        self._store, self._model, self._most, self._by_file = store, model, loads.most, by_file
        self._materials, self._grips = map(np.array, zip(*pavings, strict=True))
        fitting = math.sqrt(PRIVATE_BYTES / loads.slot_size)
        self._open_window(max(SHARED_WIDTH, min(64, 2 ** int(math.log2(fitting)))))

    def _make_slots(self, count: int) -> None:
        def items(kind: Any, length: int) -> Items[Any]:
            return Items(kind, length, self._memory(length * byte_size(kind)))

        model, pavement = self._model, self._model.pavement
        pools = [items(kind, count * most) for kind, most in zip(_KINDS, self._most, strict=False)]
        pavement.pieces, pavement.lanes, pavement.bands = pools
        model.tiles = items(Tile, count)
        model.entries = np.frombuffer(self._memory(8 * count * self._most[3]), np.int64)
        self._tables = [pool.table for pool in pools]

    def _fill(self, slot: int, column: int, row: int) -> None:
        west, south = column * TILE, row * TILE
        baked = self._store.within(west, west + TILE, south, south + TILE)
        starts = [slot * most for most in self._most]
        baked.pieces["first_lane"] += starts[1]
        baked.pieces["first_band"] += starts[2]
        self.pave(baked.lanes)
        for table, start, rows in zip(self._tables, starts, baked, strict=False):
            table[start : start + len(rows)] = rows
        boxes = (bounds_of(baked.pieces) - [west, west, south, south]) // CELL
        _index(self._model, slot, (west, south), boxes, (starts[0], starts[3]))

    def pave(self, lanes: NDArray[Any]) -> None:
        """Turn the file's surface codes into the library's materials."""
        codes, is_given = lanes["material"], ~np.isnan(lanes["grip"]) & self._by_file
        lanes["grip"] = np.where(is_given, np.minimum(lanes["grip"], MOST_GRIP), self._grips[codes])
        lanes["material"] = self._materials[codes]


@kernel
def _index(
    network: NetworkModel,
    slot: int,
    corner: tuple[float, float],
    boxes: Floats,
    firsts: tuple[int, int],
) -> None:
    """`boxes` are the pieces' bounds in cells. `firsts` are the slot's first piece and entry."""
    starts, (first_piece, entry) = network.tiles[slot].starts, firsts
    for part in range(2 * CELLS**2):
        starts[part], (east, north) = entry, divmod(part // 2, CELLS)
        x, y = corner[0] + (east + 0.5) * CELL, corner[1] + (north + 0.5) * CELL
        for index in range(len(boxes)):
            if (
                boxes[index, 0] <= east <= boxes[index, 1]
                and boxes[index, 2] <= north <= boxes[index, 3]
            ):
                gap = _gap(network.pavement.pieces[first_piece + index], x, y) - _CELL_RADIUS
                if (0 < gap <= VERGE) if part % 2 else gap <= 0:
                    network.entries[entry] = first_piece + index
                    entry += 1
    starts[2 * CELLS**2] = entry


@inline
def _gap(piece: Piece, x: float, y: float) -> float:
    """From a point to a piece, along or across it, whichever is more."""
    start, end = clearances(piece, x, y)
    foot = foot_on(piece, x, y, start, end)
    lateral = value(piece.lateral, foot.p)
    return max(abs(foot.beyond), aside_of(piece, foot.t) * math.hypot(lateral.x, lateral.y))
