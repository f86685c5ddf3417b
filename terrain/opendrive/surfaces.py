"""The <CRG> elements of roads, junctions and objects: which grid lies where, and what it does."""

import cmath
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jounce.core.records import Items
from jounce.core.stage import Stage
from jounce.terrain.opencrg.file import CrgFile, find_local, read_crg
from jounce.terrain.opencrg.grid import MIRROR, REPEAT
from jounce.terrain.opencrg.road import IN_PLACE, bare_grid, build_road
from jounce.terrain.opencrg.search import Surface, surface_of
from jounce.terrain.opendrive.document import Node
from jounce.terrain.opendrive.overlay import (
    ADDS,
    IS_FRICTION,
    IS_OBJECT,
    REPLACES,
    Frame,
    Layer,
    Overlay,
    Window,
    query_overlay,
)
from jounce.terrain.query import GroundPoint
from jounce.terrain.source import Source
from jounce.terrain.stretches import index_stretches

BEYOND_ENDS = 20.0  # m for which a grid with its own reference line follows its border mode
AT_END = 1e-3  # m; a range that stops this near to its road's end carries on across the seam
NEARBY = 1e-3  # m each way, between the points that give a heading
LARGEST = {"zScale": 1e3, "zOffset": 1e4}

# The forms in which a file is used.
WHOLE, BARE, BARE_WITH_GAPS = range(3)


class _Pose(NamedTuple):
    point: complex = 0j
    direction: complex = 1
    is_on_road: bool = False  # in s + it, not x + iy

    def then(self, point: complex, turn: complex = 1) -> "_Pose":
        """A pose given in this one's axes."""
        return _Pose(self.point + self.direction * point, self.direction * turn, self.is_on_road)

    def frame(self) -> Frame:
        (x, y), (cos, sin) = ((each.real, each.imag) for each in (self.point, self.direction))
        return Frame(self.is_on_road, x, y, cos, sin)


class _Laid(NamedTuple):
    layer: Layer
    road: int
    start: float  # it lies somewhere in this range of s
    end: float


def lay_surfaces(source: Source, carriers: Iterable[tuple[int, Node]], folder: Path) -> None:
    """Each carrier is a road's number, with its <road> or its <junction>."""
    files = _Files(source, folder)
    laid = [each for road, node in carriers for each in _Carrier(files, road, node).layers()]
    if not laid:
        return
    layers, roads, starts, ends = zip(*sorted(laid, key=lambda each: each.layer.role), strict=True)
    overlay = Overlay(
        network=source.stage,
        surfaces=Items.of(Surface, files.surfaces),
        layers=Items.of(Layer, layers),
        index=index_stretches(roads, starts, ends),
    )
    source.stage = Stage(query_overlay, overlay, GroundPoint)


class _Files:
    """Reads each file once, and prepares each form of it once."""

    def __init__(self, source: Source, folder: Path) -> None:
        self.source, self._folder = source, folder
        self.surfaces: list[Surface] = []
        self._files: dict[Path, CrgFile] = {}
        self._numbers: dict[tuple[Path, int], int] = {}
        self._warned: set[str] = set()

    def surface_number(self, crg: Node, form: int) -> int | None:
        name = crg.text("file")
        if (path := find_local(name, self._folder)) is None:
            problem = f"{name[:200]!r} is not a local file, so this surface is left out"
            self.warn(crg, f"{problem}; put it beside the network", once_for=name)
            return None
        if path not in self._files:
            file = self._files[path] = read_crg(path)
            self.source.hashes |= file.hashes
            self.source.warnings += file.warnings
        if (path, form) not in self._numbers:
            self._numbers[path, form] = len(self.surfaces)
            self.surfaces.append(_prepared(self._files[path], form))
        return self._numbers[path, form]

    def warn(self, node: Node, problem: str, once_for: str) -> None:
        if once_for not in self._warned:
            self._warned.add(once_for)
            self.source.warnings.append(str(node.error(problem)))


def _prepared(file: CrgFile, form: int) -> Surface:
    """The network says where a grid lies, so the C library's move to the origin is not made."""
    if form == WHOLE:
        return surface_of(build_road(file, IN_PLACE), BEYOND_ENDS)
    return Surface(grid=bare_grid(file, {} if form == BARE_WITH_GAPS else IN_PLACE))


class _Carrier:
    def __init__(self, files: _Files, road: int, node: Node) -> None:
        self.files, self.road, self.node = files, road, node
        self.start, self.end = files.source.extent(road)
        self.is_junction = node.tag == "junction"

    def layers(self) -> Iterator[_Laid]:
        for crg in self.node.all("surface", "CRG"):
            yield from self._paving(crg)
        for thing in self.node.all("objects", "object"):
            for crg in thing.all("surface", "CRG"):
                yield from self._object(thing, crg)

    def _paving(self, crg: Node) -> Iterator[_Laid]:
        usual = ("global",) if self.is_junction else ()
        mode = crg.choice(
            "mode", *dict.fromkeys((*usual, "attached", "attached0", "genuine", "global"))
        )
        is_friction = crg.choice("purpose", "elevation", "friction") == "friction"
        has_own_line, window = mode in ("genuine", "global"), self._window(crg)
        number = self.files.surface_number(crg, WHOLE if has_own_line else BARE)
        if number is None:
            return
        layer = Layer(
            role=IS_FRICTION if is_friction else ADDS if mode == "attached" else REPLACES,
            window=window,
            surface=number,
            frame=self._origin(crg, mode, self.files.surfaces[number]).frame(),
            has_own_line=has_own_line,
            scale=1.0 if is_friction else _bounded(crg, "zScale", 1.0),
            offset=0.0 if is_friction else _bounded(crg, "zOffset", 0.0),
        )
        if self.is_junction:
            yield _Laid(layer, self.road, self.start, self.end)
        else:
            yield self._laid(layer, window.start, window.end)
            if not has_own_line:
                self._warn_if_missed(crg, layer)

    def _window(self, crg: Node) -> Window:
        start, end = crg.number("sStart", -math.inf), crg.number("sEnd", math.inf)
        if end < start:
            raise crg.error("has its sEnd before its sStart; swap them")
        if not self.is_junction:
            start = -math.inf if start <= self.start + AT_END else start
            end = math.inf if end >= self.end - AT_END else end
        elif not self.node.first("planView", "geometry"):
            return Window(_Pose().frame(), -math.inf, math.inf)
        return Window(self._reference(crg).frame(), start, end)

    def _reference(self, crg: Node) -> _Pose:
        """The axes of s and t. A junction's reference line is one straight line."""
        if not self.is_junction:
            return _Pose(is_on_road=True)
        if (line := self.node.first("planView", "geometry")) is None:
            raise crg.error('is in a junction with no <planView>; add one, or use mode="global"')
        pose = _Pose(complex(line.number("x"), line.number("y")), _turn(line, "hdg"))
        return pose.then(-line.number("s", 0.0))

    def _origin(self, crg: Node, mode: str, surface: Surface) -> _Pose:
        """Where the origin of the grid's own coordinates lies."""
        is_opposite = crg.choice("orientation", "same", "opposite") == "opposite"
        if is_opposite and mode in ("genuine", "global"):
            problem = f'cannot be opposite in mode="{mode}", so it is not; turn it with hOffset'
            self.files.warn(crg, problem, once_for=f"line {crg.line}")
        if mode == "global":
            return _Pose(_offset(crg, "xOffset", "yOffset"), _turn(crg, "hOffset"))
        offset = _offset(crg, "sOffset", "tOffset")
        if mode != "genuine":
            return self._reference(crg).then(offset, -1 if is_opposite else 1)
        target = self._reference(crg).then(offset) if self.is_junction else self._in_world(offset)
        start = surface.start
        turn = _turn(crg, "hOffset") / complex(start.along_x, start.along_y)
        return target.then(0j, turn).then(-complex(start.x, start.y))

    def _in_world(self, place: complex) -> _Pose:
        """The road's position and heading at s + it. Past its ends, it runs straight on."""
        on_road = min(max(place.real, self.start), self.end)
        s = np.clip([on_road, on_road - NEARBY, on_road + NEARBY], self.start, self.end)
        x, y, _ = self.files.source.place(self.road, s, np.array([place.imag, 0.0, 0.0]))
        here, behind, ahead = x + 1j * y
        return _Pose(here, cmath.rect(1, cmath.phase(ahead - behind))).then(place.real - on_road)

    def _object(self, thing: Node, crg: Node) -> Iterator[_Laid]:
        if (number := self.files.surface_number(crg, BARE_WITH_GAPS)) is None:
            return
        place = complex(thing.number("s"), thing.number("t"))
        frame = self._in_world(place).then(0j, _turn(thing, "hdg")).frame()
        grid = self.files.surfaces[number].grid
        length, width, radius = (thing.number(key, 0.0) for key in ("length", "width", "radius"))
        if length > 0 and width > 0:
            window = Window(frame, -length / 2, length / 2, width / 2)
        elif radius > 0:
            window = Window(frame, -radius, radius, radius, radius)
        else:
            window = Window(frame, grid.u.first, grid.u.last, max(-grid.v.first, grid.v.last))
        layer = Layer(
            role=IS_OBJECT,
            window=window,
            surface=number,
            frame=frame,
            scale=_bounded(crg, "zScale", 1.0),
            hides=crg.choice("hideRoadSurfaceCRG", "true", "1", "false", "0") in ("true", "1"),
        )
        # Inside a bend, a metre covers more than a metre of s.
        reach = 4 * math.hypot(max(-window.start, window.end), window.half_width)
        yield self._laid(layer, place.real - reach, place.real + reach)

    def _laid(self, layer: Layer, start: float, end: float) -> _Laid:
        start, end = np.clip([start, end], self.start, self.end)
        return _Laid(layer, self.road, start, end)

    def _warn_if_missed(self, crg: Node, layer: Layer) -> None:
        """A measured grid's u rarely starts at 0, which is easy to overlook."""
        axis = self.files.surfaces[layer.surface].grid.u
        first, last = sorted(layer.frame.origin_x + layer.frame.cos * u for u in axis[:2])
        start, end = max(layer.window.start, self.start), min(layer.window.end, self.end)
        if axis.mode not in (REPEAT, MIRROR) and (first >= end or last <= start):
            problem = f"has its data from s = {first:g} to {last:g}, outside its range; set sOffset"
            self.files.warn(crg, problem, once_for=f"line {crg.line}")


def _turn(node: Node, name: str) -> complex:
    return cmath.rect(1, node.number(name, 0.0))


def _offset(node: Node, first: str, second: str) -> complex:
    return complex(node.number(first, 0.0), node.number(second, 0.0))


def _bounded(crg: Node, name: str, default: float) -> float:
    if abs(value := crg.number(name, default)) > LARGEST[name]:
        raise crg.error(f"has a {name} beyond {LARGEST[name]:g}; check its unit")
    return value
