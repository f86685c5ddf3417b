"""The height at (x, y): find (u, v) on each part of the road that is there, and choose one."""

import math
from typing import NamedTuple

import numpy as np

from jounce.core.kernel import inline
from jounce.core.lanes import clamp, maximum
from jounce.core.records import Items, Record
from jounce.terrain.opencrg.cells import Cells, cell_at, first_pass_of, guess_row, index_cells
from jounce.terrain.opencrg.grid import MIRROR, REPEAT, Grid, row_at, sample, sample_within
from jounce.terrain.opencrg.line import End, ReferenceLine
from jounce.terrain.opencrg.road import Road

BESIDE = 20.0  # m of ground on each side of the grid
DECK = 2.5  # m; a surface further than this from `near_z` is on another deck
STRAIGHT = 1e-8  # m; a line that strays less needs no search
NEWTON_TRIES = 4
_OTHER_DECK = 1e9  # m that such a surface counts as being away
_OFF_END = 1e-6  # likewise, so that the grid beats an extension that runs across it


class Step(Record):
    """One straight piece of the reference line."""

    x: float
    y: float
    along_x: float
    along_y: float
    length: float
    skew_in: float  # the cross-section at its start falls back by this much per metre of v
    skew_out: float


class Extension(NamedTuple):
    """The straight ground beyond one end."""

    x: float
    y: float
    along_x: float
    along_y: float
    u: float
    outward: float  # -1 at the start, 1 at the end
    paved: float  # m that count as road: copies of the grid, or the gap in a closed track
    reach: float  # m


class Surface(Record):
    grid: Grid
    start: Extension
    end: Extension
    steps: Items[Step]  # none on a straight road
    step_u: float
    recent: int  # the step at which the last search started
    cells: Cells


class Spot(NamedTuple):
    u: float
    v: float
    row: int  # u again, on the grid
    share: float
    along_x: float
    along_y: float
    stretch: float  # u per metre along
    skew: float  # of the cross-section through it, as in `Step`
    beyond: float  # m past the paved end; infinite where there is no ground


class Hit(NamedTuple):
    height: float
    slope_x: float
    slope_y: float
    u: float
    v: float
    along_x: float
    along_y: float
    remoteness: float  # from the grid, m


_NOWHERE = Hit(math.nan, 0.0, 0.0, math.nan, math.nan, 1.0, 0.0, math.inf)


def surface_of(road: Road, reach: float) -> Surface:
    """With `reach` metres of ground beyond each end."""
    line, grid = road.line, road.grid
    points = line.points
    start = _trusted(line.start, End(points[0], float(np.angle(points[1] - points[0]))))
    end = _trusted(line.end, End(points[-1], float(np.angle(points[-1] - points[-2]))))
    surface = Surface(
        grid=grid,
        step_u=line.step,
        start=_extension(grid, start, -1.0, reach),
        end=_extension(grid, end, 1.0, reach),
    )
    straight = start.point + start.direction * line.step * np.arange(len(points))
    if np.abs(points - straight).max() > STRAIGHT:
        surface.steps = _steps(line)
        surface.cells = index_cells(line, grid.v.first, grid.v.last, BESIDE)
    return surface


def _steps(line: ReferenceLine) -> Items[Step]:
    steps, starts = Items(Step, len(line.points) - 1), line.points[:-1]
    table = steps.table
    vectors, table["skew_in"], table["skew_out"] = line.frames(np.arange(len(starts)))
    table["x"], table["y"], table["length"] = starts.real, starts.imag, np.abs(vectors)
    directions = vectors / table["length"]
    table["along_x"], table["along_y"] = directions.real, directions.imag
    return steps


def _trusted(stated: End, actual: End) -> End:
    """A header that contradicts its data would take the ground from under a vehicle at the end."""
    kink = abs(stated.direction - actual.direction)
    return stated if kink < 0.1 and abs(stated.point - actual.point) < 0.01 else actual


def _extension(grid: Grid, end: End, outward: float, reach: float) -> Extension:
    u, lap_u = (grid.u.last, grid.lap_end) if outward > 0 else (grid.u.first, grid.lap_start)
    paved = 0.0
    if math.isfinite(lap_u):
        paved, reach = abs(lap_u - u), abs(lap_u - u) + BESIDE
    elif grid.u.mode in (REPEAT, MIRROR):
        paved = reach = math.inf
    along = end.direction
    return Extension(
        end.point.real, end.point.imag, along.real, along.imag, u, outward, paved, reach
    )


@inline
def find(surface: Surface, x: float, y: float, near_z: float) -> Hit:
    """Of the surfaces on the deck at `near_z`, the one whose grid is nearest."""
    grid, cells = surface.grid, surface.cells
    if len(surface.steps) == 0:
        return _hit(grid, _on_straight(surface, x, y), near_z)
    cell = cell_at(cells, x, y)
    best, index = _NOWHERE, first_pass_of(cells, cell)
    while cells.passes[index].cell == cell and cells.passes[index].clearance <= best.remoteness:
        spot = _on_steps(surface, guess_row(cells.passes[index], x, y), x, y)
        if spot.beyond <= best.remoteness:  # a lap's other end need not be sampled
            best = _better(_hit(grid, spot, near_z), best, near_z)
        index += 1
    if best.remoteness > 0.0:
        for end in (surface.start, surface.end):
            best = _better(_hit(grid, _on_extension(end, x, y, False), near_z), best, near_z)
    return best


@inline
def _hit(grid: Grid, spot: Spot, near_z: float) -> Hit:
    if spot.beyond == 0.0 and grid.v.first <= spot.v <= grid.v.last:
        here, remoteness = sample_within(grid, spot.row, spot.share, spot.u, spot.v), 0.0
    else:
        aside = max(grid.v.first - spot.v, spot.v - grid.v.last, 0.0)
        if not (aside <= BESIDE and spot.beyond < math.inf):
            return _NOWHERE
        here = sample(grid, clamp(spot.u, grid.lap_start, grid.lap_end), spot.v)
        remoteness = aside + spot.beyond
    ahead = here.per_u * spot.stretch
    leftward = here.per_v + ahead * spot.skew
    slope_x = ahead * spot.along_x - leftward * spot.along_y
    slope_y = ahead * spot.along_y + leftward * spot.along_x
    if abs(here.height - near_z) > DECK:
        remoteness += _OTHER_DECK
    return Hit(
        here.height, slope_x, slope_y, spot.u, spot.v, spot.along_x, spot.along_y, remoteness
    )


@inline
def _better(hit: Hit, best: Hit, near_z: float) -> Hit:
    if hit.remoteness != best.remoteness:
        return hit if hit.remoteness < best.remoteness else best
    if math.isnan(near_z):
        is_better = hit.height > best.height
    else:
        is_better = abs(hit.height - near_z) < abs(best.height - near_z)
    return hit if is_better or math.isnan(best.height) else best


@inline
def _local(frame: Step | Extension, x: float, y: float) -> tuple[float, float]:
    """Ahead of its origin, and to the left."""
    x, y = x - frame.x, y - frame.y
    return x * frame.along_x + y * frame.along_y, y * frame.along_x - x * frame.along_y


@inline
def _on_extension(end: Extension, x: float, y: float, is_off_end: bool) -> Spot:
    """A kink at the end leaves a wedge, which only those who came along the line know of."""
    ahead, v = _local(end, x, y)
    out = max(ahead * end.outward, 0.0) if is_off_end else ahead * end.outward
    beyond = max(out - end.paved, 0.0) + _OFF_END if 0.0 <= out <= end.reach else math.inf
    return Spot(end.u + out * end.outward, v, 0, 0.0, end.along_x, end.along_y, 1.0, 0.0, beyond)


@inline
def _on_straight(surface: Surface, x: float, y: float) -> Spot:
    start = surface.start
    ahead, v = _local(start, x, y)
    u = start.u + ahead
    if not start.u <= u <= surface.end.u:
        return _on_extension(start if ahead < 0.0 else surface.end, x, y, True)
    row, share = row_at(surface.grid, u)
    return Spot(u, v, row, share, start.along_x, start.along_y, 1.0, 0.0, 0.0)


@inline
def _on_steps(surface: Surface, guess: float, x: float, y: float) -> Spot:
    """Search from one step for the one whose two cross-sections enclose the point."""
    last = len(surface.steps) - 1
    index = surface.recent
    if not index <= guess < index + 1:  # the same either way, but the processor can run ahead
        index = surface.recent = int(clamp(guess, 0.0, float(last)))
    low, high, tries, span = 0, last, 0, 2
    while True:
        step = surface.steps[index]
        ahead, v = _local(step, x, y)
        ahead += v * step.skew_in
        length = step.length + v * (step.skew_in - step.skew_out)  # at this v
        per_length = 1.0 / maximum(length, 1e-3 * step.length)
        share = ahead * per_length
        if ahead < 0.0:
            high = index - 1
        elif ahead > length:
            low = index + 1
        else:
            break
        if low > high:  # off an end, or rounded out of both of two neighbours
            share = clamp(share, 0.0, 1.0)
            break
        tries += 1
        if tries <= NEWTON_TRIES and length > 0.25 * step.length:
            index = int(clamp(index + share, float(low), float(high)))
        else:  # near the centre of a bend, or where the heading jitters: gallop, then bisect
            index, span = (
                (max(low, index - span) + min(high, index + span)) >> 1,
                min(2 * span, last),
            )
    if high < 0 or low > last:
        return _on_extension(surface.start if high < 0 else surface.end, x, y, True)
    skew = step.skew_in + (step.skew_out - step.skew_in) * share
    u = surface.start.u + (index + share) * surface.step_u
    return Spot(
        u, v, index, share, step.along_x, step.along_y, surface.step_u * per_length, skew, 0.0
    )
