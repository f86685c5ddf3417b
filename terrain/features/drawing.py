"""Gather marks in arrays, and index them for the query."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from jounce.core.records import Floats, Items, dtype_of
from jounce.core.schema import KeyProblem
from jounce.terrain.features.marks import NO_MATERIAL, Mark, Marks, Shape
from jounce.terrain.materials import Library
from jounce.terrain.query import Paving
from jounce.terrain.stretches import Stretches, index_stretches
from jounce.terrain.waves import SPACING, no_waves, random_bands, waves_of

MOST_MARKS = 1_000_000
MOST_PAIRS = 20_000_000
MOST_OVERLAPPING = 200  # in about a metre of road: each query there looks at them all
VARIATION_BAND = (0.5, 2.0)  # cycles per nominal wavelength

Rows: TypeAlias = NDArray[Any]  # with the fields of `Mark`


def rows(count: int, /, **fields: ArrayLike) -> Rows:
    table = np.zeros(count, dtype_of(Mark))
    table["material"] = NO_MATERIAL
    return changed(table, **fields)


def changed(table: Rows, **fields: ArrayLike) -> Rows:
    table = table.copy()
    for name, values in fields.items():
        table[name] = values
    return table


def variation_rate(wavelength: float) -> float:
    return 1 / (wavelength * SPACING)


class Drawing:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.hashes: dict[str, str] = {}  # SHA-256 of each file that was read
        self.count = 0
        self._tables = [rows(0)]
        self._pairs = [np.empty((0, 2))]
        self._pair_count = 0

    @property
    def latest(self) -> Rows:
        return self._tables[-1]

    def make_room(self, count: float) -> None:
        """Call this before building many rows."""
        if self.count + count > MOST_MARKS:
            raise KeyProblem(
                f"takes the features past {MOST_MARKS:,} shapes; space it wider, or end it sooner"
            )

    def add(self, table: Rows) -> None:
        self.make_room(len(table))
        self._tables.append(table)
        self.count += len(table)

    def keep(self, pairs: Floats) -> dict[str, int]:
        """Store pairs of numbers, and return the fields by which a mark finds them."""
        if self._pair_count + len(pairs) > MOST_PAIRS:
            raise KeyProblem(f"takes the profiles past {MOST_PAIRS:,} rows; lay shorter ones")
        self._pairs.append(pairs)
        self._pair_count += len(pairs)
        return {"first": self._pair_count - len(pairs), "count": len(pairs)}

    def add_polygon(self, road: int, s: Floats, t: Floats, paving: Paving) -> None:
        if len(s) >= 3:
            bounds = {"start": s.min(), "end": s.max(), "half_width": np.ptp(t) / 2}
            fields = {**bounds, **paving._asdict(), **self.keep(np.column_stack([s, t]))}
            middle = (t.min() + t.max()) / 2
            self.add(rows(1, road=road, shape=Shape.POLYGON, offset=middle, **fields))

    def marks(self) -> Marks:
        table = np.concatenate(self._tables)
        variation = no_waves()
        if table["variation"].any():
            band = random_bands(*VARIATION_BAND, count=1, seed=[0, 2])
            variation = waves_of(np.tanh(band / band.std()))
        return Marks(
            index=index_stretches(table["road"], table["start"], table["end"]),
            items=Items(Mark, len(table), table),
            pairs=np.concatenate(self._pairs).ravel(),
            variation=variation,
        )


def crowding_mark(index: Stretches) -> int | None:
    """The last mark at the place where most overlap, if that is too many."""
    sizes = np.diff(index.first_entry)
    if sizes.max(initial=0) <= MOST_OVERLAPPING:
        return None
    return int(index.entries[index.first_entry[sizes.argmax() + 1] - 1])
