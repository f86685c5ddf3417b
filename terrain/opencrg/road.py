"""From a file as written to the road that it describes: sums, options and modifiers."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from jounce.core.errors import InputError
from jounce.core.kernel import kernel
from jounce.core.records import Floats
from jounce.terrain.opencrg.file import DEFAULT_STEP, CrgFile
from jounce.terrain.opencrg.grid import HOLD, Axis, Fade, Grid, fill_samples
from jounce.terrain.opencrg.header import Settings
from jounce.terrain.opencrg.line import End, Points, ReferenceLine

KEEP_GAPS, ZERO_GAPS, FILL_GAPS = range(3)  # GRID_NAN_MODE
# What stands in for a missing $ROAD_CRG_MODS. The C library's also move the start to the origin.
IN_PLACE: Settings = {"GRID_NAN_MODE": FILL_GAPS}
LIBRARY_DEFAULTS: Settings = IN_PLACE | {"REFPOINT_X": 0.0}
MAX_LENGTH, MAX_WIDTH = 1e7, 2e4  # m
SHARPEST = 2.0  # rad from one step to the next; more is doubling back

_REFERENCE_POINT = {
    f"REFPOINT_{key}" for key in ("X", "Y", "Z", "PHI", "U", "V", "U_FRACTION", "V_FRACTION")
}


class Road(NamedTuple):
    grid: Grid
    line: ReferenceLine
    v: Floats  # of the long sections

    @property
    def lap(self) -> tuple[float, float]:
        return self.grid.lap_start, self.grid.lap_end

    def place(self, u: Floats, v: Floats) -> tuple[Points, Floats]:
        heights = np.empty_like(u)
        fill_samples(self.grid, u, v, heights)
        return self.line.position(u, v, self.lap), heights

    def moved(self, centre: complex, turn: float, shift: complex) -> Self:
        return self._replace(line=self.line.moved(centre, turn, shift))


def build_road(file: CrgFile, defaults: Settings = LIBRARY_DEFAULTS) -> Road:
    modifiers = defaults if file.modifiers is None else file.modifiers
    road = _shaped(file, modifiers)
    if modifiers.keys() & _REFERENCE_POINT:
        road, rise = _to_reference_point(file, road, modifiers)
    else:
        start = road.line.start.point
        centre = _point(modifiers, "REFLINE_ROTCENTER_", start)
        turn, rise = (modifiers.get(f"REFLINE_OFFSET_{key}", 0.0) for key in ("PHI", "Z"))
        road = road.moved(centre, turn, _point(modifiers, "REFLINE_OFFSET_"))
    grid = road.grid
    if len(grid.line_z) == 1 and "REFERENCE_LINE_START_Z" not in file.road:
        grid.lift = rise
    else:
        grid.line_z = grid.line_z + rise
        grid.fade_in, grid.fade_out = (
            Fade(length, level + rise) for length, level in (grid.fade_in, grid.fade_out)
        )
    return road


def bare_grid(file: CrgFile, defaults: Settings) -> Grid:
    """The grid's own values, without the reference line's place, elevation and banking."""
    grid = _shaped(file, defaults if file.modifiers is None else file.modifiers).grid
    grid.line_z = grid.banking = np.zeros(1)
    grid.fade_in, grid.fade_out = Fade(grid.fade_in.length, 0.0), Fade(grid.fade_out.length, 0.0)
    return grid


def _shaped(file: CrgFile, modifiers: Settings) -> Road:
    """Scaled and filled, but still where the header puts it."""
    data, options = file.data, file.options
    line, v = _line(file, modifiers), data.v * modifiers.get("SCALE_WIDTH", 1.0)
    if line.last_u - line.first_u > MAX_LENGTH or v[-1] - v[0] > MAX_WIDTH:
        limits = f"{MAX_LENGTH / 1000:g} km long or {MAX_WIDTH / 1000:g} km wide"
        raise InputError(f"{file.path}: is more than {limits}; check its increments and scales")
    line_z = _elevation(file, modifiers, line.step)
    end_z = line_z[-1] if len(line_z) > 1 else file.road.get("REFERENCE_LINE_END_Z", line_z[0])
    banking = data.channels.get("banking", np.array([file.road.get("REFERENCE_LINE_START_B", 0)]))
    lap = line.lap() if options.get("REFLINE_CONTINUATION") else None
    lap_start, lap_end = lap or (-math.inf, math.inf)
    grid = Grid(
        u=_axis(line.first_u, line.last_u, len(line.points) - 1, options, "U"),
        v=_axis(v[0], v[-1], len(v) - 1, options, "V"),
        heights=_heights(data.heights, modifiers).ravel(order="F"),
        uneven_v=v if np.ptp(np.diff(v)) > 1e-12 else np.empty(0),
        line_z=line_z,
        banking=banking * modifiers.get("SCALE_BANKING", 1.0),
        banks_copies=data.is_numbered,
        has_fades=any(key.startswith("BORDER_SMOOTH") for key in options),
        fade_in=Fade(options.get("BORDER_SMOOTH_UBEG", 0.0), line_z[0]),
        fade_out=Fade(options.get("BORDER_SMOOTH_UEND", 0.0), end_z),
        lap_start=lap_start,
        lap_end=lap_end,
    )
    return Road(grid, line, v)


def _axis(first: float, last: float, steps: int, options: Settings, name: str) -> Axis:
    mode, offset = options.get(f"BORDER_MODE_{name}", HOLD), options.get(f"BORDER_OFFSET_{name}", 0)
    return Axis(first, last, steps / (last - first), steps, int(mode), offset)


def _point(settings: Settings, prefix: str, default: complex = 0j) -> complex:
    x, y = settings.get(f"{prefix}X", default.real), settings.get(f"{prefix}Y", default.imag)
    return complex(x, y)


def _line(file: CrgFile, modifiers: Settings) -> ReferenceLine:
    road, rows, headings = file.road, len(file.data.heights), file.data.channels.get("phi")
    step = road.get("REFERENCE_LINE_INCREMENT", DEFAULT_STEP) * modifiers.get("SCALE_LENGTH", 1.0)
    start = End(_point(road, "REFERENCE_LINE_START_"), road.get("REFERENCE_LINE_START_PHI", 0.0))
    end_heading = road.get("REFERENCE_LINE_END_PHI", 0.0)
    if "SCALE_CURVATURE" in modifiers:
        end_heading = start.heading
        if headings is not None:
            turns = np.unwrap(headings) - start.heading
            headings = start.heading + modifiers["SCALE_CURVATURE"] * turns
            end_heading = headings[-1]
    if headings is None:
        points = start.point + start.direction * step * np.arange(rows)
    else:
        points = start.point + step * np.append(0, np.cumsum(np.exp(1j * headings[1:])))
    end = points[-1]
    is_scaled = modifiers.keys() & {"SCALE_LENGTH", "SCALE_CURVATURE"}
    if road.keys() >= {"REFERENCE_LINE_END_X", "REFERENCE_LINE_END_Y"} and not is_scaled:
        end = _point(road, "REFERENCE_LINE_END_")
        points = points if headings is None else _ending_at(points, end, lag=0)
    _refuse_folds(file, points)
    first_u = road.get("REFERENCE_LINE_START_U", 0.0)
    return ReferenceLine(first_u, step, points, headings, start, End(end, end_heading))


def _refuse_folds(file: CrgFile, points: Points) -> None:
    steps = np.diff(points)
    is_folded = (steps == 0) | np.append(
        False, abs(np.angle(steps[1:] * steps[:-1].conj())) > SHARPEST
    )
    if is_folded.any():
        raise InputError(
            f"{file.path}: the reference line doubles back at row {is_folded.argmax() + 2}; check"
            " that phi is in radians and leads to REFERENCE_LINE_END_X and _Y"
        )


def _ending_at(sums: NDArray[Any], end: complex, lag: int) -> NDArray[Any]:
    """Spread the error of a running sum as the C library does: each step keeps less of it."""
    steps = len(sums) - 1
    kept = np.concatenate([[1], np.cumprod(1 - (np.arange(1, steps) - lag) / steps), [0]])
    return np.asarray(sums + (end - sums[-1]) * (1 - kept))


def _elevation(file: CrgFile, modifiers: Settings, step: float) -> Floats:
    road, slopes = file.road, file.data.channels.get("slope")
    start = road.get("REFERENCE_LINE_START_Z", 0.0)
    if slopes is None:
        if not road.get("REFERENCE_LINE_START_S"):
            return np.array([start])
        slopes = np.full(len(file.data.heights), road["REFERENCE_LINE_START_S"])
    heights = start + step * modifiers.get("SCALE_SLOPE", 1.0) * np.append(0, np.cumsum(slopes[1:]))
    if "REFERENCE_LINE_END_Z" in road and not modifiers.keys() & {"SCALE_LENGTH", "SCALE_SLOPE"}:
        return _ending_at(heights, road["REFERENCE_LINE_END_Z"], lag=1)
    return np.asarray(heights)


def _heights(heights: NDArray[np.float32], modifiers: Settings) -> NDArray[np.float32]:
    if "SCALE_Z_GRID" in modifiers:
        heights = heights * np.float32(modifiers["SCALE_Z_GRID"])
    mode = modifiers.get(
        "GRID_NAN_MODE", FILL_GAPS if "GRID_NAN_OFFSET" in modifiers else KEEP_GAPS
    )
    if mode == KEEP_GAPS or not np.isnan(heights.min()):
        return heights
    offset = np.float32(modifiers.get("GRID_NAN_OFFSET", 0.0))
    if mode == ZERO_GAPS:
        return np.where(np.isnan(heights), offset, heights)
    _fill_gaps(heights := heights.copy(order="F"), offset)
    return heights


@kernel
def _fill_gaps(heights: NDArray[np.float32], offset: np.float32) -> None:
    """Carry each cross-section's values leftwards into its gaps, and rightwards to its edge.

    The C library offsets only the first leftward gap of a row, and not even that if the row before
    lacked its right edge. Files are tuned against it, so this does the same.
    """
    rows, columns = heights.shape
    is_owed = True
    for row in range(rows):
        first = columns  # the first column with a value
        for column in range(columns):
            if not math.isnan(heights[row, column]):
                first = min(first, column)
            elif column > first:
                heights[row, column] = heights[row, column - 1] + (offset if is_owed else 0)
                is_owed = False
        is_owed = first in (0, columns)
        for column in range(0 if is_owed else first):
            heights[row, column] = heights[row, first] + offset


def _to_reference_point(file: CrgFile, road: Road, modifiers: Settings) -> tuple[Road, float]:
    """The road moved in plan view, and how far it has yet to rise."""
    start = road.grid.u.first + modifiers.get("REFPOINT_U_OFFSET", 0.0)
    u = _coordinate(modifiers, "U", road.grid.u, default=start)
    v = _coordinate(modifiers, "V", road.grid.v, default=0.0)
    (point,), (height,) = road.place(np.array([u]), np.array([v]))
    if math.isnan(height):
        if road.grid.u.first <= u <= road.grid.u.last and road.v[0] <= v <= road.v[-1]:
            raise InputError(
                f"{file.path}: has no height at its reference point, u = {u:g} and v = {v:g}; in"
                " $ROAD_CRG_MODS, set REFPOINT_U and REFPOINT_V to a place that has one"
            )
        height = 0.0
    turn = modifiers.get("REFPOINT_PHI", 0.0) - road.line.heading(u, road.lap)
    moved = road.moved(point, turn, _point(modifiers, "REFPOINT_") - point)
    return moved, modifiers.get("REFPOINT_Z", 0.0) - height


def _coordinate(modifiers: Settings, name: str, axis: Axis, default: float) -> float:
    key = f"REFPOINT_{name}"
    if f"{key}_FRACTION" not in modifiers:
        return modifiers.get(key, default)
    offset = modifiers.get(f"{key}_OFFSET", 0.0)
    return axis.first + modifiers[f"{key}_FRACTION"] * (axis.last - axis.first) + offset
