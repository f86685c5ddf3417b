"""The International Roughness Index: the suspension travel of a standard quarter car, in m/km."""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jounce.core.kernel import kernel
from jounce.core.records import Floats

SPEED = 80 / 3.6  # m/s
TYRE, SPRING, DAMPER, UNSPRUNG = 653.0, 63.3, 6.0, 0.15  # per unit of sprung mass
FOOTPRINT = 0.25  # m of road that the tyre averages
LEAD_IN = 11.0  # m whose mean slope the car starts on; a shorter track has no IRI
LONGEST_STEP = 0.61  # m: rows further apart miss waves that the car responds to
FINE_STEP = 0.025  # m to which close but uneven rows are resampled
EVEN = 0.05  # of a step: rows this near an even grid are on it, but for rounding

Complexes = NDArray[np.complex128]


class Modes(NamedTuple):
    """The car's bounce and wheel hop, driven by the road's slope. Each stands for its pair."""

    pole: Complexes  # 1/m
    share: Complexes  # of the suspension's travel per distance


class Drive(NamedTuple):
    """The road as the car feels it: straight pieces."""

    steps: Floats
    slopes: Floats


def iri(distance: Floats, height: Floats) -> float:
    """Of a whole track, which must be at least LEAD_IN long."""
    return float(iri_between(distance, height, distance[[0, -1]])[0])


def iri_between(distance: Floats, height: Floats, edges: Floats) -> Floats:
    """From each edge to the next. The car runs on from one segment into the next."""
    height = height - height[0]
    is_fine = _rows_in_footprint((distance[-1] - distance[0]) / (len(distance) - 1)) > 1
    if not is_fine:
        _smooth_in_turn(distance, height)
    drive = _over_fine_rows(distance, height) if is_fine else _over_rows(distance, height, edges)
    first_slope = (np.interp(distance[0] + LEAD_IN, distance, height) - height[0]) / LEAD_IN
    travel = np.zeros(len(drive.steps) + 1)
    _accumulate_travel(_modes(), drive.steps, drive.slopes - first_slope, travel)
    driven = np.concatenate([[0], np.cumsum(drive.steps)])
    reached = np.minimum(edges - distance[0], driven[-1])  # the footprint stops short of the end
    result: Floats = 1000 * np.diff(np.interp(reached, driven, travel)) / np.diff(reached)
    return result


def _rows_in_footprint(step: float) -> int:
    return math.floor(FOOTPRINT / step + 0.5 + 1e-6)


def _over_fine_rows(distance: Floats, height: Floats) -> Drive:
    """Sayers' method: the slope of a moving average is that of a chord under the footprint."""
    length = distance[-1] - distance[0]
    even, step = np.linspace(distance[0], distance[-1], len(distance), retstep=True)
    if np.abs(distance - even).max() > EVEN * step:
        count = max(len(distance), math.ceil(length / FINE_STEP) + 1)
        even, step = np.linspace(distance[0], distance[-1], count, retstep=True)
        height = np.interp(even, distance, height)
    rows = _rows_in_footprint(float(step))
    slopes = (height[rows:] - height[:-rows]) / (rows * step)
    return Drive(np.full(len(slopes), step), slopes)


def _over_rows(distance: Floats, height: Floats, edges: Floats) -> Drive:
    """Sroubek and Sorel's method, which is Sayers' where the rows are evenly spaced.

    Travel is sampled at the end of each piece, so a long step is cut into several.
    """
    grid = np.arange(distance[0], distance[-1], FOOTPRINT)
    is_in_gap = np.diff(distance)[np.searchsorted(distance[1:-1], grid)] > LONGEST_STEP
    knots = np.unique(np.concatenate([distance, edges, grid[is_in_gap]]))
    rows = np.searchsorted(distance[1:-1], knots[1:])
    return Drive(np.diff(knots), (np.diff(height) / np.diff(distance))[rows])


@kernel
def _smooth_in_turn(distance: Floats, height: Floats) -> None:
    """Replace each height by the mean under the footprint, of which those behind are smoothed.

    Sroubek and Sorel's program works in place like this, and its results are the reference.
    """
    first, end, total = 0, 0, 0.0
    for row in range(len(distance)):
        while end < len(distance) and distance[end] <= distance[row] + FOOTPRINT / 2:
            total += height[end]
            end += 1
        while distance[first] < distance[row] - FOOTPRINT / 2:
            total -= height[first]
            first += 1
        mean = total / (end - first)
        total += mean - height[row]
        height[row] = mean


def _modes() -> Modes:
    body = np.array([-SPRING, -DAMPER, SPRING, DAMPER])
    wheel = (-body - [0, 0, TYRE, 0]) / UNSPRUNG
    poles, shapes = np.linalg.eig(np.array([[0, 1, 0, 0], body, [0, 0, 0, 1], wheel]))
    # Scaled so that each mode settles at the road's slope.
    settled = np.linalg.solve(shapes, [1, 0, 1, 0])
    shares, upper = 2 * (shapes[0] - shapes[2]) * settled, poles.imag > 0
    return Modes((poles[upper] / SPEED).astype(complex), shares[upper].astype(complex))


@kernel
def _accumulate_travel(modes: Modes, steps: Floats, slopes: Floats, travel: Floats) -> None:
    """Each piece is solved exactly: a mode decays towards the piece's slope."""
    bounce = hop = bounce_decay = hop_decay = 0j
    for piece in range(len(steps)):
        step, slope = steps[piece], slopes[piece]
        if piece == 0 or step != steps[piece - 1]:
            bounce_decay = cmath.exp(modes.pole[0] * step)
            hop_decay = cmath.exp(modes.pole[1] * step)
        bounce = slope + (bounce - slope) * bounce_decay
        hop = slope + (hop - slope) * hop_decay
        rate = (modes.share[0] * bounce + modes.share[1] * hop).real
        travel[piece + 1] = travel[piece] + abs(rate) * step
