"""An OpenCRG file as a ground of its own."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jounce.core.kernel import kernel
from jounce.core.records import Floats, Record
from jounce.core.stage import Stage
from jounce.terrain.opencrg.file import read_crg
from jounce.terrain.opencrg.grid import MIRROR, REPEAT
from jounce.terrain.opencrg.road import build_road
from jounce.terrain.opencrg.search import Surface, find, surface_of
from jounce.terrain.query import GroundPoint, Paving, on_only_road
from jounce.terrain.route import Route, route_through
from jounce.terrain.source import Source

LEAST_APRON = 50.0  # m of ground beyond each end
HALF_VEHICLE = 1.0  # m that the route needs on each side
WAYPOINT_SPACING = 0.5  # m
MOST_WAYPOINTS = 1_000_000


class CrossSections(NamedTuple):
    step: float  # from one to the next along u, m
    v: Floats  # from right to left, m
    heights: NDArray[np.float32]  # by u and v, without the line's elevation and banking; read-only


class CrgGround(Record):
    surface: Surface
    paving: Paving
    middle: float  # the v of the route, which counts as the lane's centre


@kernel
def query_crg(ground: CrgGround, point: GroundPoint) -> None:
    hit = find(ground.surface, point.x, point.y, point.near_z)
    point.height, point.slope_x, point.slope_y = hit.height, hit.slope_x, hit.slope_y
    point.along_x, point.along_y = hit.along_x, hit.along_y
    on_only_road(point, hit.u, hit.v, ground.paving)
    point.offset -= ground.middle


class CrgSurface(Source):
    """Its one road has s = u and t = v."""

    def __init__(self, path: Path, paving: Paving, apron: float) -> None:
        file = read_crg(Path(path))
        self._road = road = build_road(file)
        right, left = road.v[0], road.v[-1]
        fits = right <= -HALF_VEHICLE and left >= HALF_VEHICLE
        self.route_offset = 0.0 if fits else float(right + left) / 2  # its v
        surface = surface_of(road, max(apron, LEAST_APRON))
        model = CrgGround(surface=surface, paving=paving, middle=self.route_offset)
        super().__init__(Stage(query_crg, model, GroundPoint))
        self.hashes, self.warnings = file.hashes, file.warnings
        self._is_endless = math.isfinite(road.grid.lap_end) or road.grid.u.mode in (REPEAT, MIRROR)
        if self._is_endless:  # any other road is level beyond its end
            before, last = road.grid.line_z[-2:] if len(road.grid.line_z) > 1 else (0.0, 0.0)
            self.end_grade = float(last - before) / road.line.step

    def extent(self, road: int) -> tuple[float, float]:
        return self._road.line.first_u, self._road.line.last_u

    def place(self, road: int, s: Floats, t: Floats) -> tuple[Floats, Floats, Floats]:
        points, heights = self._road.place(s, t)
        return points.real.copy(), points.imag.copy(), heights

    def route(self, distance: float = 0.0) -> Route:
        start, end = self.extent(0)
        if self._is_endless:
            end = max(end, start + min(distance, MOST_WAYPOINTS * WAYPOINT_SPACING))
        count = min(math.ceil((end - start) / WAYPOINT_SPACING), MOST_WAYPOINTS)
        u = np.linspace(start, end, count + 1)
        return route_through(*self.place(0, u, np.full_like(u, self.route_offset)))

    def cross_sections(self) -> CrossSections:
        """The grid with its modifiers applied."""
        road = self._road
        heights = road.grid.heights.reshape(len(road.v), -1).T
        heights.flags.writeable = False
        return CrossSections(road.line.step, road.v, heights)

    def __str__(self) -> str:
        (start, end), (_, v, heights) = self.extent(0), self.cross_sections()
        return (
            f"a valid OpenCRG surface, {end - start:g} m long and {v[-1] - v[0]:g} m wide, of"
            f" {len(heights)} by {len(v)} points"
        )
