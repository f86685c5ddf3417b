"""Ground that is too large to hold is paged, in square tiles, into a fixed number of slots.

A tile's place on the map picks its slot, so the slots wrap around the map like a torus. A tile's
contents depend only on the ground's files, and never on when it was loaded.
"""

import math
import mmap
from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from jounce.core.kernel import inline, kernel
from jounce.core.ordering import fence
from jounce.core.records import Floats, Indices, Record

TILE = 64.0  # m
NEEDED = 24.0  # m around a vehicle's origin, within which its wheels may ask
AHEAD = 2  # tiles that are kept loaded in every direction
SHARED_WIDTH = 8  # slots each way: so wide that a tile being replaced is far from the vehicle
_SHIFT = 1 << 20  # tiles from the origin to the edge of the world
_EMPTY = 0


class Window(Record):
    keys: Indices  # of the tile in each slot; there are none for ground that is not paged
    width: int  # slots each way, a power of two


@inline
def tile_of(coordinate: float) -> int:
    """Whatever is not on the map, NaN included, is in a tile at its edge."""
    tiles = coordinate * (1 / TILE)
    return math.floor(tiles) if abs(tiles) < _SHIFT - 8 else _SHIFT - 8


@inline
def key_of(column: int, row: int) -> int:
    return (column + _SHIFT) * (2 * _SHIFT) + row + _SHIFT


@inline
def _home(window: Window, column: int, row: int) -> int:
    return (column & (window.width - 1)) * window.width + (row & (window.width - 1))


@inline
def slot_of(window: Window, column: int, row: int) -> int:
    """-1 for a tile that is not loaded."""
    slot = _home(window, column, row)
    return slot if window.keys[slot] == key_of(column, row) else -1


@inline
def is_loaded_around(window: Window, x: float, y: float) -> bool:
    if len(window.keys):
        for column in range(tile_of(x - NEEDED), tile_of(x + NEEDED) + 1):
            for row in range(tile_of(y - NEEDED), tile_of(y + NEEDED) + 1):
                if slot_of(window, column, row) < 0:
                    return False
        fence()
    return True


@kernel
def _set_key(window: Window, slot: int, key: int) -> None:
    fence()
    window.keys[slot] = key
    fence()


@kernel
def _fill_missing(window: Window, x: Floats, y: Floats, keys: Indices) -> None:
    for index in range(len(keys)):
        column, row = tile_of(x[index]), tile_of(y[index])
        keys[index] = key_of(column, row) if slot_of(window, column, row) < 0 else _EMPTY


class Pager(ABC):
    """Fills the slots. Only one process at a time may use it."""

    def __init__(self, occupied: Indices) -> None:
        """`occupied` has the keys of the tiles that hold anything."""
        self.window, self.is_shared, self._occupied = Window(), False, occupied

    @abstractmethod
    def _make_slots(self, count: int) -> None:
        """Set aside room for this many tiles with `_memory`."""

    @abstractmethod
    def _fill(self, slot: int, column: int, row: int) -> None: ...

    def _memory(self, size: int) -> mmap.mmap:
        """Zeroed, and costing nothing until it is touched."""
        return mmap.mmap(-1, max(8, size), mmap.MAP_SHARED if self.is_shared else mmap.MAP_PRIVATE)

    def _open_window(self, width: int) -> None:
        self.window.width = width
        self.window.keys = np.frombuffer(self._memory(8 * width**2), np.int64)
        self._make_slots(width**2)

    def share(self) -> None:
        """From now on, a fork sees the tiles that another loads. Copy `window` only after this."""
        if not self.is_shared:
            self.is_shared = True
            self._open_window(SHARED_WIDTH)

    def load(self, column: int, row: int) -> None:
        if slot_of(self.window, column, row) < 0:
            slot = _home(self.window, column, row)
            _set_key(self.window, slot, _EMPTY)
            self._fill(slot, column, row)
            _set_key(self.window, slot, key_of(column, row))

    def load_needed(self, x: float, y: float) -> None:
        """Just enough for `is_loaded_around`."""
        for tile in product(*({tile_of(each - NEEDED), tile_of(each + NEEDED)} for each in (x, y))):
            self.load(*tile)

    def load_around(self, x: float, y: float) -> None:
        """The nearest first."""
        column, row = tile_of(x), tile_of(y)
        if self.is_shared:
            # Else a vehicle could drive on old tiles into a slot that a stalled loader then fills.
            columns, rows = _places(self.window.keys)
            self.window.keys[np.maximum(abs(columns - column), abs(rows - row)) > AHEAD + 1] = (
                _EMPTY
            )
        for east, north in _NEAREST_FIRST:
            self.load(column + east, row + north)

    def load_each(self, x: Floats, y: Floats) -> Iterator[NDArray[np.intp]]:
        """Load in turn every missing tile that these points need, and yield its points."""
        keys = np.empty(len(x), np.int64)
        _fill_missing(self.window, x, y, keys)
        points = np.flatnonzero(keys)
        points = points[np.isin(keys[points], self._occupied)]
        points = points[np.argsort(keys[points], kind="stable")]
        wanted, firsts = np.unique(keys[points], return_index=True)
        for column, row, some in zip(*_places(wanted), np.split(points, firsts[1:]), strict=False):
            self.load(int(column), int(row))
            yield some


def _places(keys: Indices) -> tuple[Indices, Indices]:
    return keys // (2 * _SHIFT) - _SHIFT, keys % (2 * _SHIFT) - _SHIFT


_NEAREST_FIRST = sorted(product(range(-AHEAD, AHEAD + 1), repeat=2), key=lambda to: math.hypot(*to))
