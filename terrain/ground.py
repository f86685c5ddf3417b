"""The ground, as Python and a scenario see it."""

import math
import threading
import warnings
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from jounce.core.errors import InputWarning
from jounce.core.records import Floats, Items, dtype_of
from jounce.terrain.dressing import Setting
from jounce.terrain.ground_spec import GroundSpec
from jounce.terrain.opencrg.source import CrgSurface
from jounce.terrain.opendrive.network import Georeference, Network
from jounce.terrain.opendrive.traffic import Move
from jounce.terrain.profile import read_profile
from jounce.terrain.query import GroundPoint, Probe, Questions, answer_all, fill_heights
from jounce.terrain.route import Route
from jounce.terrain.source import Source
from jounce.terrain.straight import Flat, Tracks
from jounce.terrain.tiles import Window

APRON = 1000.0  # m of smooth ground before and after a scenario's road


class Ground:
    """A surface that can be asked for its height, with the route along it."""

    def __init__(self, spec: GroundSpec, apron: float, distance: float = 0.0) -> None:
        """`distance` is how far a route should go, if it can be lapped."""
        self._spec, self._distance = spec, distance
        self.source = source = _source(spec, apron)
        self.network = source if isinstance(source, Network) else None
        self.stage, hashes = spec.dress(self._setting()._replace(is_smooth=not apron))
        self.hashes = source.hashes | hashes  # SHA-256 of each file that it was read from
        self.materials = spec.library().names
        for warning in source.warnings:
            warnings.warn(warning, InputWarning, stacklevel=3)
        self._probe, self._lock = Probe(ground=self.stage), threading.Lock()

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Read a profile, an OpenCRG surface, an OpenDRIVE network or a road store.

        This is the surface as the file states it. A scenario adds aprons, verges and the
        roughness of materials: see `Simulation.ground`.
        """
        return cls(GroundSpec.of_file(Path(path)), apron=0.0)

    @classmethod
    def from_spec(cls, spec: GroundSpec, distance: float = 0.0) -> Self:
        return cls(spec, APRON, distance)

    def _setting(self) -> Setting:
        if not self.network:
            return Setting(self.source, {self._spec.paving().material})
        setting = Setting(self.network, self.network.materials, self.network.outlines)
        if not self._spec.features:
            return setting
        start, keeps_left = self.moves[0].to, self.network.keeps_left
        return setting._replace(road=start.road, lane=start.lane, keeps_left=keeps_left)

    @cached_property
    def moves(self) -> list[Move]:
        assert self.network
        return self.network.plan(self._spec.route, self._spec.lane, self._distance)

    def height(self, x: ArrayLike, y: ArrayLike, near_z: ArrayLike | None = None) -> Floats:
        """The height under each point in metres, NaN off the map. The arguments broadcast.

        Where one deck passes over another, it is the one nearest `near_z`, or else the highest.
        """
        shape, (x, y, near_z) = _flattened(x, y, math.nan if near_z is None else near_z)

        def ask(some: Any) -> Floats:
            heights = np.empty(len(x[some]))
            fill_heights(self._probe, x[some], y[some], near_z[some], heights)
            return heights

        return self._everywhere(ask, x, y).reshape(shape)

    def query(
        self, x: ArrayLike, y: ArrayLike, near_z: ArrayLike | None = None, favourite: ArrayLike = 0
    ) -> NDArray[Any]:
        """All that a tyre is told, as a structured array with the fields of `GroundPoint`."""
        shape, given = _flattened(x, y, math.nan if near_z is None else near_z, favourite)

        def ask(some: Any) -> NDArray[Any]:
            points = np.zeros(len(given[0][some]), dtype_of(GroundPoint))
            for name, values in zip(("x", "y", "near_z", "favourite"), given, strict=True):
                points[name] = values[some]
            answer_all(Questions(ground=self.stage, points=Items(GroundPoint, len(points), points)))
            return points

        return self._everywhere(ask, *given[:2]).reshape(shape)

    def _everywhere(self, ask: Callable[[Any], NDArray[Any]], x: Floats, y: Floats) -> NDArray[Any]:
        """Ask for all points, and again for those whose tile had to be loaded."""
        with self._lock:
            answers, pager = ask(slice(None)), self.source.pager
            if pager and np.isnan(answers["height"] if answers.dtype.names else answers).any():
                for some in pager.load_each(x, y):
                    answers[some] = ask(some)
        return answers

    @property
    def roads(self) -> list[str]:
        """Their ids, in the order of `GroundPoint.road` from 1. Other ground has only road 0."""
        return list(self.network.roads.numbers) if self.network else ["0"]

    def road(self, name: str | int = "0") -> "Road":
        """Ground that is no network has one road, which answers to any name."""
        return Road(self, self.source.road_number(str(name)))

    @property
    def georeference(self) -> Georeference | None:
        return self.network.georeference if self.network else None

    # What a drive needs.

    @property
    def window(self) -> Window:
        return self.source.pager.window if self.source.pager else Window()

    @cached_property
    def route(self) -> Route:
        if not self.network:
            return self.source.route(self._distance)
        route = self.network.draw(self.moves)
        self.network.emphasise(route.road)
        return route

    @cached_property
    def grip(self) -> float:
        """What the autopilot counts on: of a network, the least of any lane's on the route."""
        return self.network.least_grip(self.moves) if self.network else self._spec.paving().grip

    @property
    def end_grade(self) -> float:
        if not self.network:
            return self.source.end_grade
        route = self.route
        return float(route.z[-1] - route.z[-2]) / float(route.distance[-1] - route.distance[-2])


class Road(NamedTuple):
    ground: Ground
    number: int

    @property
    def extent(self) -> tuple[float, float]:
        """Its first and last s."""
        return self.ground.source.extent(self.number)

    def position(self, s: ArrayLike, t: ArrayLike) -> tuple[Floats, Floats, Floats]:
        """x, y and z of the surface, `s` along the reference line and `t` to its left."""
        source, (shape, (s, t)) = self.ground.source, _flattened(s, t)
        x, y, z = source.place(self.number, np.array(s), np.array(t))
        if self.ground.stage is not source.bare_stage:
            points = self.ground.query(x, y, z, self.number)
            z = np.where(
                (points["road"] == self.number) & ~np.isnan(points["height"]), points["height"], z
            )
        return x.reshape(shape)[()], y.reshape(shape)[()], z.reshape(shape)[()]


def _flattened(*arguments: ArrayLike) -> tuple[tuple[int, ...], list[Floats]]:
    """Their common shape, and a read-only view of each that copies only where it must."""
    arrays = [np.asarray(argument, float) for argument in arguments]
    shape = np.broadcast(*arrays).shape
    return shape, [_read_only(np.broadcast_to(array, shape).reshape(-1)) for array in arrays]


def _read_only(array: Floats) -> Floats:
    array.flags.writeable = False
    return array


def _source(spec: GroundSpec, apron: float) -> Source:
    if spec.opendrive:
        return Network(spec.opendrive, spec.library(), spec.material, is_driven=apron > 0)
    if spec.opencrg:
        return CrgSurface(spec.opencrg, spec.paving(), apron)
    if spec.profile:
        profile, digest = read_profile(spec.profile)
        source = Tracks(profile, spec.paving(), apron)
        source.hashes[str(spec.profile)] = digest
        return source
    if spec.iso8608:
        return Tracks(spec.iso8608.profile(), spec.paving(), apron)
    return Flat(spec.grade or 0.0, spec.paving())
