"""A store's roads, read when they are first asked for: places on them, and their lanes."""

from functools import lru_cache

import numpy as np

from jounce.core.errors import InputError, suggest
from jounce.core.records import Floats, Indices
from jounce.terrain.opendrive.baking import Baked
from jounce.terrain.opendrive.document import Node
from jounce.terrain.opendrive.pieces import Pavement, fill_places
from jounce.terrain.opendrive.store import RoadEntry, Store

REMEMBERED = 2048  # roads


class Roads:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.numbers = {road.id: road.number for road in store.roads}
        self._baked = lru_cache(REMEMBERED)(self._read)

    def __getitem__(self, number: int) -> RoadEntry:
        return self.store.roads[number - 1]

    def number(self, name: str) -> int:
        if name not in self.numbers:
            advice = suggest(name, self.numbers)
            advice = advice if len(advice) < 120 else f"{advice[:120].rpartition(',')[0]}, ..."
            raise InputError(f"{self.store.origin} has no road {name[:40]!r}; {advice}")
        return self.numbers[name]

    def node(self, number: int) -> Node:
        node = self.store.element("road", self[number].id)
        assert node
        return node

    def baked(self, number: int) -> Baked:
        return self._baked(number)[0]

    def _read(self, number: int) -> tuple[Baked, Floats, Pavement]:
        baked = self.store.road(number)
        return baked, baked.pieces["s"].copy(), baked.pavement()

    def _pieces_at(self, number: int, s: Floats) -> Indices:
        return np.maximum(0, self._baked(number)[1].searchsorted(s, "right") - 1)

    def place(self, number: int, s: Floats, t: Floats) -> Floats:
        """x, y and z in three rows."""
        places = np.empty((3, len(s)))
        fill_places(self._baked(number)[2], self._pieces_at(number, s), s, t, places)
        return places

    def lane_edges(self, number: int, column: int, s: Floats) -> Floats:
        """Right and left, in two rows. `column` counts lanes from the right, in one section."""
        baked = self.baked(number)
        pieces = baked.pieces[self._pieces_at(number, s)]
        lanes = baked.lanes[pieces["first_lane"] + np.minimum(column, pieces["lane_count"] - 1)]
        powers = np.vander((s - pieces["s"]) / pieces["length"], 4, increasing=True)
        return np.array([(lanes[edge] * powers).sum(axis=1) for edge in ("right", "left")])
