"""An OpenDRIVE network as a source of ground."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jounce.core.errors import InputError
from jounce.core.records import Floats, Indices
from jounce.core.stage import Stage
from jounce.terrain.dressing import Outline
from jounce.terrain.materials import Library
from jounce.terrain.opendrive.blend import Rank
from jounce.terrain.opendrive.document import Node
from jounce.terrain.opendrive.hazards import survey
from jounce.terrain.opendrive.lanes import friction_of
from jounce.terrain.opendrive.paging import MOST_GRIP, NetworkPager
from jounce.terrain.opendrive.patches import patches_of
from jounce.terrain.opendrive.query import VERGE, NetworkModel, query_network
from jounce.terrain.opendrive.roads import Roads
from jounce.terrain.opendrive.routing import default_route, draw, route_along
from jounce.terrain.opendrive.storing import open_store
from jounce.terrain.opendrive.surfaces import lay_surfaces
from jounce.terrain.opendrive.traffic import Move, Traffic
from jounce.terrain.query import GroundPoint, Paving
from jounce.terrain.route import Route
from jounce.terrain.source import Source

EXACT = 2e-3  # m. Never for tyres, whose `near_z` would now and then hit a road by chance.
SEAM = 0.25  # m of verge that still closes the gaps between roads


class Georeference(NamedTuple):
    """Map coordinates are the file's, turned by `heading` and then moved by `offset`."""

    projection: str  # a PROJ string, or empty
    offset: tuple[float, float, float]
    heading: float


class Leg(NamedTuple):
    """Part of a route."""

    road: str
    lane: int
    start: float  # along the reference lines of the roads before it, m
    length: float


class Network(Source):
    pager: NetworkPager

    def __init__(self, path: Path, library: Library, material: str | None, is_driven: bool):
        """`material` replaces whatever the file says of its lanes."""
        store, digest = open_store(path)
        verge, exact = (VERGE, 0.0) if is_driven else (SEAM, EXACT)
        model = NetworkModel(verge=verge, exact=exact, verge_paving=library.paving("grass"))
        model.ranks = np.array(
            [0, *(Rank.TURNING if r.is_turning else Rank.THROUGH for r in store.roads)]
        )
        model.is_blended, self._ranks = is_driven, model.ranks
        super().__init__(Stage(query_network, model, GroundPoint))
        self.roads, self._library = Roads(store), library
        self._traffic = Traffic(self.roads)
        self.hashes[str(path)] = digest
        self._usual = usual = library.paving(material or "asphalt")
        pavings = [usual if material else library.recognise(code) or usual for code in store.codes]
        self.pager = NetworkPager(store, model, pavings, by_file=not material)

        extras = [
            (road.number, self.roads.node(road.number)) for road in store.roads if road.has_extras
        ]
        self.outlines = [outline for extra in extras for outline in self._outlines(*extra)]
        lay_surfaces(self, self._carriers(extras), path.parent)
        self.keeps_left = {road.number for road in store.roads if road.keeps_left}
        self.materials = {each.material for each in (*pavings, *(o.paving for o in self.outlines))}

    def _outlines(self, number: int, road: Node) -> Iterator[Outline]:
        for material, corners in patches_of(road):
            paving = self._library.recognise(material.text("surface", "")) or self._usual
            if not math.isnan(friction := friction_of(material)):
                paving = Paving(paving.material, min(friction, MOST_GRIP))
            yield Outline(number, corners.real.copy(), corners.imag.copy(), paving)

    def _carriers(self, extras: list[tuple[int, Node]]) -> Iterator[tuple[int, Node]]:
        """The roads and junctions that name a CRG."""
        for number, road in extras:
            junction = self.roads.store.element("junction", road.text("junction", "-1"))
            yield from ((number, n) for n in (road, junction) if n and any(n.anywhere("CRG")))

    @property
    def georeference(self) -> Georeference:
        header = self.roads.store.element("header")
        projection, offset = (header and header.first(tag) for tag in ("geoReference", "offset"))
        x, y, z, heading = (offset.number(key, 0.0) if offset else 0.0 for key in (*"xyz", "hdg"))
        text = "".join(map(str, projection.element.itertext())) if projection else ""
        return Georeference(text.strip(), (x, y, z), heading)

    def plan(self, roads: Sequence[str] | None, lane: int | None, distance: float) -> list[Move]:
        try:
            if roads:
                moves = route_along(self._traffic, [*map(self.road_number, roads)], lane)
            else:
                moves = default_route(self._traffic, lane, distance)
            survey(self._traffic, moves)
        except InputError as error:
            raise InputError(f"ground.route: {error}") from None
        return moves

    def legs(self, moves: Sequence[Move]) -> list[Leg]:
        legs, start = [], 0.0
        for (road, lane), run in groupby(moves, lambda move: (move.to.road, move.to.lane)):
            legs.append(Leg(self.roads[road].id, lane, start, sum(move.to.length for move in run)))
            start += legs[-1].length
        return legs

    def draw(self, moves: Sequence[Move]) -> Route:
        return draw(self._traffic, moves)

    def emphasise(self, roads: Indices) -> None:
        """Let these roads keep their own surface where others overlap them."""
        self._ranks[roads] = Rank.ON_ROUTE

    def least_grip(self, moves: Sequence[Move]) -> float:
        least = math.inf
        for way in {move.to for move in moves}:
            baked = self.roads.baked(way.road)
            start, end = baked.pieces["s"].searchsorted(sorted((way.start, way.end)), "right")
            lanes = baked.lanes[baked.pieces["first_lane"][start - 1 : end] + way.column]
            self.pager.pave(lanes)
            least = min(least, float(lanes["grip"].min()))
        return least

    def road_number(self, name: str) -> int:
        return self.roads.number(name)

    def lanes(self, road: int) -> set[int]:
        return set(self.roads.baked(road).lanes["id"].tolist())

    def extent(self, road: int) -> tuple[float, float]:
        return 0.0, self.roads[road].length

    def place(self, road: int, s: Floats, t: Floats) -> tuple[Floats, Floats, Floats]:
        x, y, z = self.roads.place(road, s, t)
        return x, y, z

    def __str__(self) -> str:
        roads = self.roads.store.roads
        length, inside = sum(road.length for road in roads), sum(road.in_junction for road in roads)
        return (
            f"a valid network of {len(roads)} roads ({inside} in junctions), {length / 1000:.3f} km"
        )
