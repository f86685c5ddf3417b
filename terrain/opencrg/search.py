"""The height at (x, y): find (u, v) on each part of the road that is there, and choose one."""

import math
from typing import NamedTuple

import numpy as np

from jounce.core.kernel import inline
from jounce.core.lanes import clamp
from jounce.core.records import Items, Record
from jounce.terrain.opencrg.cells import Cells, bucket_of, cell_at, index_cells
from jounce.terrain.opencrg.grid import MIRROR, REPEAT, Grid, sample
from jounce.terrain.opencrg.line import End
from jounce.terrain.opencrg.road import Road

BESIDE = 20.0  # m of ground on each side of the grid
DECK = 2.5  # m; a surface further than this from `near_z` is on another deck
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
    cells: Cells


class Spot(NamedTuple):
    u: float
    v: float
    along_x: float
    along_y: float
    stretch: float  # u per metre along
    skew: float  # metres along per metre of v, at constant u, negated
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


def surface_of(road: Road, reach: float) -> Surface:
    """With `reach` metres of ground beyond each end."""
    line, grid = road.line, road.grid
    points, is_straight = line.points, line.headings is None or np.ptp(line.headings) == 0
    start = _trusted(line.start, End(points[0], float(np.angle(points[1] - points[0]))))
    end = _trusted(line.end, End(points[-1], float(np.angle(points[-1] - points[-2]))))
    surface = Surface(
        grid=grid,
        step_u=line.step,
        start=_extension(grid, start, -1.0, reach),
        end=_extension(grid, end, 1.0, reach),
    )
    if (
        not is_straight
        or abs(points[-1] - start.point - start.direction * (line.last_u - line.first_u)) > 1e-7
    ):
        vectors, skew_in, skew_out = line.frames(np.arange(len(points) - 1))
        surface.steps = steps = Items(Step, len(vectors))
        table, lengths = steps.table, np.abs(vectors)
        table["x"], table["y"], table["length"] = points[:-1].real, points[:-1].imag, lengths
        table["along_x"], table["along_y"] = vectors.real / lengths, vectors.imag / lengths
        table["skew_in"], table["skew_out"] = skew_in, skew_out
        surface.cells = index_cells(line, grid.v.first, grid.v.last, BESIDE)
    return surface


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
    best = Hit(math.nan, 0.0, 0.0, math.nan, math.nan, 1.0, 0.0, math.inf)
    cells, cell, first, last = surface.cells, -1, 0, 1
    if len(surface.steps):
        cell = cell_at(cells, x, y)
        bucket = bucket_of(cell, cells.shift)
        first, last = cells.first_pass[bucket], cells.first_pass[bucket + 1]
    for index in range(first, last + 2):  # the passes, and then the two extensions
        if index >= last:
            if best.remoteness == 0.0:
                break
            spot = _on_extension(surface.start if index == last else surface.end, x, y, False)
        elif len(surface.steps) == 0:
            spot = _on_straight(surface, x, y)
        elif cells.passes[index].cell == cell and cells.passes[index].clearance <= best.remoteness:
            spot = _on_steps(surface, cells.passes[index].step, x, y)
        else:
            continue
        aside = max(surface.grid.v.first - spot.v, spot.v - surface.grid.v.last, 0.0)
        if aside <= BESIDE and spot.beyond < math.inf:
            hit = _hit(surface.grid, spot, aside + spot.beyond, near_z)
            if _is_better(hit, best, near_z):
                best = hit
    return best


@inline
def _hit(grid: Grid, spot: Spot, remoteness: float, near_z: float) -> Hit:
    here = sample(grid, clamp(spot.u, grid.lap_start, grid.lap_end), spot.v)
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
def _is_better(hit: Hit, best: Hit, near_z: float) -> bool:
    if hit.remoteness != best.remoteness:
        return hit.remoteness < best.remoteness
    if math.isnan(near_z):
        return hit.height > best.height or math.isnan(best.height)
    return abs(hit.height - near_z) < abs(best.height - near_z) or math.isnan(best.height)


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
    return Spot(end.u + out * end.outward, v, end.along_x, end.along_y, 1.0, 0.0, beyond)


@inline
def _on_straight(surface: Surface, x: float, y: float) -> Spot:
    start = surface.start
    ahead, v = _local(start, x, y)
    if start.u + ahead > surface.end.u:
        return _on_extension(surface.end, x, y, True)
    beyond = 0.0 if ahead >= 0.0 else math.inf
    return Spot(start.u + ahead, v, start.along_x, start.along_y, 1.0, 0.0, beyond)


@inline
def _on_steps(surface: Surface, index: int, x: float, y: float) -> Spot:
    """Search from one step for the one whose two cross-sections enclose the point."""
    last = len(surface.steps) - 1
    low, high, tries, span = 0, last, 0, 2
    while True:
        step = surface.steps[index]
        ahead, v = _local(step, x, y)
        ahead += v * step.skew_in
        length = step.length + v * (step.skew_in - step.skew_out)  # at this v
        per_length = 1.0 / max(length, 1e-3 * step.length)
        share = ahead * per_length
        if ahead < 0.0:
            high = index - 1
        elif ahead > length:
            low = index + 1
        else:
            break
        if low > high:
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
    share, step_u = clamp(share, 0.0, 1.0), surface.step_u
    skew = step.skew_in + (step.skew_out - step.skew_in) * share
    u = surface.start.u + (index + share) * step_u
    return Spot(u, v, step.along_x, step.along_y, step_u * per_length, skew, 0.0)
