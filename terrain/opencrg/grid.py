"""The height at (u, v), on the grid and beyond its borders, as the C library evaluates it."""

import math
from typing import NamedTuple

import numpy as np

from jounce.core.kernel import inline, kernel
from jounce.core.lanes import clamp
from jounce.core.records import Floats, Record, Singles, Span

# What lies beyond a border, numbered as in the file.
NOTHING, ZERO, HOLD, REPEAT, MIRROR = range(5)
ON_BORDER = 1e-8  # m; rounding must not push a point off the grid


class Axis(NamedTuple):
    first: float  # m
    last: float
    per_step: float  # on average, where the steps are uneven
    steps: int
    mode: int
    offset: float  # m, added to the height beyond the borders


class Fade(NamedTuple):
    """Towards one end, the surface fades into a level."""

    length: float  # m; 0 for none
    level: float


class Grid(Record):
    u: Axis
    v: Axis
    heights: Singles  # by v, then u, so that a wheel reads neighbouring memory
    lift: float  # added to all of them
    uneven_v: Span  # of the long sections; empty where they are evenly spaced
    line_z: Span  # of the reference line, by u; a single value where it is constant
    banking: Span  # likewise
    banks_copies: bool  # a copy beside the grid is banked as the original, not as the edge
    has_fades: bool
    fade_in: Fade
    fade_out: Fade
    lap_start: float  # u wraps between these, which are infinite unless the track is closed
    lap_end: float


class Sample(NamedTuple):
    height: float  # NaN where there is none
    per_u: float
    per_v: float


class _Folded(NamedTuple):
    """A coordinate brought onto the grid."""

    at: float
    rate: float  # its derivative: 1, -1 in a mirror image, 0 where it is held at the border
    offset: float


@inline
def sample(grid: Grid, u: float, v: float) -> Sample:
    if grid.u.first <= u <= grid.u.last and grid.v.first <= v <= grid.v.last:
        row, along = row_at(grid, u)
        return sample_within(grid, row, along, u, v)
    return _beyond(grid, u, v)


@inline
def row_at(grid: Grid, u: float) -> tuple[int, float]:
    """The cross-section before a u on the grid, and the share of the way to the next."""
    rows = (u - grid.u.first) * grid.u.per_step
    row = min(int(rows), grid.u.steps - 1)
    return row, rows - row


@inline
def sample_within(grid: Grid, row: int, along: float, u: float, v: float) -> Sample:
    here = _interpolate(grid, row, along, v, v, True)
    return _faded(grid, here, u, 1.0) if grid.has_fades else here


@inline
def _interpolate(
    grid: Grid, row: int, along: float, v: float, lever: float, is_rough: bool
) -> Sample:
    """Banking acts at v = `lever`. Unless `is_rough`, the grid's own heights are left out."""
    column, across, per_width = _column(grid, v)
    height = rise = lean = 0.0
    if is_rough:
        right, right_rise = _along_section(grid, column, row)
        left, left_rise = _along_section(grid, column + 1, row)
        rise = right_rise + (left_rise - right_rise) * across
        lean = (left - right + (left_rise - right_rise) * along) * per_width
        height = right + (left - right) * across + rise * along + grid.lift
    line_z, line_rise = _between_rows(grid.line_z, row, along)
    bank, bank_rise = _between_rows(grid.banking, row, along)
    per_u = (rise + line_rise + bank_rise * lever) * grid.u.per_step
    return Sample(height + line_z + bank * lever, per_u, lean + (bank if lever == v else 0.0))


@inline
def _column(grid: Grid, v: float) -> tuple[int, float, float]:
    """The strip between two long sections, how far across it v is, and one over its width."""
    places = grid.uneven_v
    if len(places) == 0:
        across = (v - grid.v.first) * grid.v.per_step
        column = min(int(across), grid.v.steps - 1)
        return column, across - column, grid.v.per_step
    column, above = 0, grid.v.steps
    while above - column > 1:
        middle = (column + above) >> 1
        column, above = (middle, above) if places[middle] <= v else (column, middle)
    per_width = 1.0 / (places[column + 1] - places[column])
    return column, (v - places[column]) * per_width, per_width


@inline
def _along_section(grid: Grid, column: int, row: int) -> tuple[float, float]:
    index = column * (grid.u.steps + 1) + row
    height = np.float64(grid.heights[index])
    return height, grid.heights[index + 1] - height


@inline
def _between_rows(values: Floats, row: int, along: float) -> tuple[float, float]:
    if len(values) == 1:
        return values[0], 0.0
    rise = values[row + 1] - values[row]
    return values[row] + rise * along, rise


@inline
def _beyond(grid: Grid, u: float, v: float) -> Sample:
    if u < grid.lap_start or u > grid.lap_end:
        u = grid.lap_start + (u - grid.lap_start) % (grid.lap_end - grid.lap_start)
    along, across = _fold(grid.u, u), _fold(grid.v, v)
    if math.isnan(along.at + across.at):
        return Sample(math.nan, 0.0, 0.0)
    is_zero_beside = across.rate == 0.0 and grid.v.mode == ZERO
    offset = along.offset + across.offset
    if grid.u.mode == ZERO if along.rate == 0.0 else is_zero_beside:
        return _faded(grid, Sample(offset, 0.0, 0.0), along.at, along.rate)
    lever = across.at if grid.banks_copies else clamp(v, grid.v.first, grid.v.last)
    row, share = row_at(grid, along.at)
    edge = _interpolate(grid, row, share, across.at, lever, not is_zero_beside)
    height = edge.height + (0.0 if along.rate and across.rate else offset)
    here = Sample(height, edge.per_u * along.rate, edge.per_v * across.rate)
    return _faded(grid, here, along.at, along.rate)


@inline
def _fold(axis: Axis, at: float) -> _Folded:
    if axis.first - ON_BORDER <= at <= axis.last + ON_BORDER:
        return _Folded(clamp(at, axis.first, axis.last), 1.0, 0.0)
    if axis.mode == NOTHING or not math.isfinite(at):
        return _Folded(math.nan, 0.0, 0.0)
    size = axis.last - axis.first
    if axis.mode == REPEAT:
        return _Folded(axis.first + (at - axis.first) % size, 1.0, axis.offset)
    if axis.mode == MIRROR:
        past_last = (at - axis.first) % (2.0 * size) - size
        rate = -math.copysign(1.0, past_last)
        return _Folded(max(axis.last - abs(past_last), axis.first), rate, axis.offset)
    return _Folded(clamp(at, axis.first, axis.last), 0.0, axis.offset)


@inline
def _faded(grid: Grid, here: Sample, u: float, rate: float) -> Sample:
    fade, distance, rate = grid.fade_out, grid.u.last - u, -rate
    if fade.length == 0.0 or distance > fade.length:
        fade, distance, rate = grid.fade_in, u - grid.u.first, -rate
        if fade.length == 0.0 or distance > fade.length:
            return here
    share, above = distance / fade.length, here.height - fade.level
    per_u = here.per_u * share + above * rate / fade.length
    return Sample(fade.level + above * share, per_u, here.per_v * share)


@kernel
def fill_samples(grid: Grid, u: Floats, v: Floats, heights: Floats) -> None:
    for index in range(len(heights)):
        heights[index] = sample(grid, u[index], v[index]).height
