"""What every kind of ground offers, before roughness and features are laid on it."""

import math
from abc import ABC, abstractmethod

from jounce.core.records import Floats
from jounce.core.stage import Stage
from jounce.terrain.query import GroundPoint
from jounce.terrain.route import Route, route_through
from jounce.terrain.tiles import Pager


class Source(ABC):
    """As it stands, this describes a ground of one road. A network overrides more."""

    def __init__(self, stage: Stage[GroundPoint]) -> None:
        self.stage = self.bare_stage = stage  # with and without what its file lays on it
        self.hashes: dict[str, str] = {}  # SHA-256 of each file that it was read from
        self.warnings: list[str] = []
        self.end_grade = 0.0  # where the route ends
        self.pager: Pager | None = None  # for ground that is not held whole

    def road_number(self, name: str) -> int:
        """As in `GroundPoint.road`. Raises InputError for a road that is not there."""
        return 0

    def lanes(self, road: int) -> set[int]:
        return {0}

    @abstractmethod
    def extent(self, road: int) -> tuple[float, float]:
        """The road's first and last s. They are infinite where it has no ends."""

    @abstractmethod
    def place(self, road: int, s: Floats, t: Floats) -> tuple[Floats, Floats, Floats]:
        """x, y and z, from contiguous one-dimensional road coordinates."""

    def route(self, distance: float = 0.0) -> Route:
        """From the road's start to its end, or for `distance` if it goes on. This is along x."""
        start, end = self.extent(0)
        return route_through([start, end] if end < math.inf else [0, 1], [0, 0])

    @abstractmethod
    def __str__(self) -> str:
        """What was read, for `jounce check`: "a valid ..."."""
