"""Which lanes can be driven, and which lead to which.

The file's links say which roads meet. Which lanes meet is found from where they end, because lane
links are often missing or wrong, and a route must never jump.
"""

import math
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from jounce.core.records import Floats
from jounce.terrain.opendrive.baking import SHORTEST
from jounce.terrain.opendrive.document import Node
from jounce.terrain.opendrive.lanes import is_drivable, lane_id, sections_of
from jounce.terrain.opendrive.roads import Roads

NARROWEST = 1.9  # m: where a lane is no wider, it is closed
MEETING = 2.0  # m within which one lane's end is taken for the next one's start
SHARPEST = math.radians(60)  # between them
BEND_BASE = 8.0  # m over which a bend is judged
MOST_SAMPLES = 2000  # along a lane, for that
STUB = 0.01  # m
_ENDS = ("predecessor", "successor")
_INSIDE = 2 * SHORTEST  # m from a section's ends, at which its lanes are surely its own


Span = tuple[float, float]


class End(NamedTuple):
    """Of a lane's centre line."""

    point: complex  # x + iy
    z: float
    heading: complex  # a unit vector


class Way(NamedTuple):
    """One lane of one section, in one direction."""

    road: int
    section: int
    lane: int
    column: int  # its place in the section, from the right
    start: float  # s, in the order of driving
    end: float
    entry: End
    exit: End
    bend: float  # its greatest curvature

    @property
    def is_forward(self) -> bool:
        return self.end > self.start

    @property
    def length(self) -> float:
        return abs(self.end - self.start)


class Move(NamedTuple):
    to: Way
    shift: float  # m to the left, from the end of one way to the start of the next


class Traffic:
    def __init__(self, roads: Roads) -> None:
        self.roads = roads
        self.sections, self.moves = cache(self._sections), cache(self._moves)
        self._linked, self._junction = cache(self._find_linked), cache(self._find_junction)

    def entries(self, road: int) -> list[Way]:
        """The ways by which a road is entered at either end, innermost and forward first."""
        sections = self.sections(road)
        ways = [way for way in sections[0] if way.is_forward]
        ways += [way for way in sections[-1] if not way.is_forward]
        return sorted(ways, key=lambda way: (abs(way.lane), not way.is_forward))

    def leaves_road(self, way: Way) -> bool:
        return way.section == (len(self.sections(way.road)) - 1 if way.is_forward else 0)

    def centre(self, road: int, column: int, s: Floats) -> Floats:
        return self.roads.place(road, s, self.roads.lane_edges(road, column, s).mean(axis=0))

    def _sections(self, road: int) -> list[list[Way]]:
        node, length = self.roads.node(road), self.roads[road].length
        sections, starts = sections_of(node)
        spans = pairwise(np.clip([0.0, *starts[1:], length], 0.0, length).tolist())
        real = [(n, span) for n, span in zip(sections, spans, strict=True) if np.ptp(span) > STUB]
        return [
            [
                self._way((road, index, lane_id(lane), column), span[:: 1 if is_forward else -1])
                for column, lane in enumerate(lanes)
                for is_forward in _directions(lane, self.roads[road].keeps_left)
                if self._widths(road, column, np.array([sum(span) / 2]))[0] > NARROWEST
            ]
            for index, (lanes, span) in enumerate(
                (lanes, part) for lanes, span in real for part in self._parts(road, lanes, span)
            )
        ] or [[]]

    def _parts(self, road: int, lanes: list[Node], span: Span) -> Iterator[Span]:
        """A section, cut wherever a driving lane opens or closes."""
        s = _along(span[0] + _INSIDE, span[1] - _INSIDE)
        columns = [column for column, lane in enumerate(lanes) if is_drivable(lane)]
        is_open = np.array(
            [self._widths(road, column, s) > NARROWEST for column in columns], ndmin=2
        )
        changes = np.flatnonzero(np.diff(is_open).any(axis=0))
        return pairwise([span[0], *((s[changes] + s[changes + 1]) / 2).tolist(), span[1]])

    def _widths(self, road: int, column: int, s: Floats) -> Floats:
        right, left = self.roads.lane_edges(road, column, s)
        return np.asarray(left - right)

    def _way(self, name: tuple[int, int, int, int], span: tuple[float, ...]) -> Way:
        inward = math.copysign(_INSIDE, span[1] - span[0])
        start, end = span[0] + inward, span[1] - inward
        s = _along(start, end)
        x, y, z = self.centre(name[0], name[3], np.r_[s, s + inward / 2])
        points, nudged = np.split(x + 1j * y, 2)
        headings, line = np.angle(nudged - points), np.append(0, np.cumsum(abs(np.diff(points))))
        turns = np.interp(line + BEND_BASE, line, np.unwrap(headings)) - np.unwrap(headings)
        first, last = np.exp(1j * headings[[0, -1]]).tolist()
        entry, exit_ = End(points[0], z[0], first), End(points[-1], z[-1], last)
        return Way(*name, start, end, entry, exit_, abs(turns).max() / BEND_BASE)

    def _moves(self, way: Way) -> list[Move]:
        """Onto whatever follows this lane, or one beside it that runs the same way."""
        sections = self.sections(way.road)
        if self.leaves_road(way):
            linked = self._linked(way.road, _ENDS[way.is_forward])
            # A road of next to no length has no ways, and is stepped over.
            stubs = [road for road in linked if self.roads[road].length <= STUB]
            beyond = [r for stub in stubs for end in _ENDS for r in self._linked(stub, end)]
            ahead = [entry for road in (*linked, *beyond) for entry in self.entries(road)]
        else:
            ahead = sections[way.section + (1 if way.is_forward else -1)]
        abreast = [other for other in sections[way.section] if other.is_forward == way.is_forward]
        return [
            Move(to, ((to.entry.point - way.exit.point) / way.exit.heading).imag)
            for to in ahead
            if any(_meets(other, to) for other in abreast)
        ]

    def _find_linked(self, road: int, end: str) -> list[int]:
        link = self.roads.node(road).first("link", end)
        if not link:
            return []
        name, kind = link.text("elementId", ""), link.text("elementType", "").lower()
        names = [name] * (kind != "junction") + self._junction(name) * (kind != "road")
        return [self.roads.numbers[name] for name in names if name in self.roads.numbers]

    def _find_junction(self, name: str) -> list[str]:
        """The roads by which it can be crossed."""
        junction = self.roads.store.element("junction", name)
        names = []
        for connection in junction.all("connection") if junction else ():
            is_direct = bool(connection.text("linkedRoad", ""))
            keys = ("linkedRoad", "incomingRoad") if is_direct else ("connectingRoad",)
            names += [connection.text(key, "") for key in keys]
        return list(dict.fromkeys(names))


def _along(start: float, end: float) -> Floats:
    return np.linspace(start, end, min(2 + int(abs(end - start)), MOST_SAMPLES))


def _directions(lane: Node, keeps_left: bool) -> Iterator[bool]:
    """Whether each direction in which it may be driven is that of s."""
    kind, direction = (lane.text(key, "").lower() for key in ("type", "direction"))
    if is_drivable(lane):
        usual = (lane_id(lane) < 0) != keeps_left
        yield usual != (direction == "reversed")
        if kind == "bidirectional" or direction == "both":
            yield not usual


def _meets(way: Way, to: Way) -> bool:
    gap = math.hypot(abs(to.entry.point - way.exit.point), to.entry.z - way.exit.z)
    return gap < MEETING and (to.entry.heading / way.exit.heading).real > math.cos(SHARPEST)
