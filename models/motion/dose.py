"""Whole-body vibration dose at the seat, after ISO 2631-1.

The commanded motion and the accelerometer's are metered side by side and the larger counts, so that
neither a rig that rings nor a sensor that has come loose can hide a dose.
"""

import math
from typing import Annotated

from jounce.core.channels import Channel
from jounce.core.constants import TICK
from jounce.core.filters import (
    Section,
    WideSection,
    filtered,
    low_pass,
    resonance,
    section,
    settle,
    side_by_side,
)
from jounce.core.kernel import inline
from jounce.core.lanes import LANES, lane
from jounce.core.records import Array, Record, Wide, window
from jounce.core.vectors import Vec

WORKING_DAY = 8 * 3600.0  # s
HORIZONTAL = 1.4  # the standard's factor for a seated person's health
MEASURED = 4  # the first of the accelerometer's lanes: each source has x, y, z, and z for sickness
_BUTTERWORTH = 0.5**0.5


class Dose(Record):
    """Of this ride so far."""

    a8: Annotated[Vec, Channel("dose.a8.{}", "m/s^2")]
    vdv: Annotated[Vec, Channel("dose.vdv.{}", "m/s^1.75")]
    msdv: Annotated[float, Channel("dose.msdv", "m/s^1.5")]


class DoseMeter(Record):
    sections: Annotated[Array[WideSection], 4]
    samples: Annotated[Array[float], LANES]
    squares: Wide[float]  # integrals over time of the weighted acceleration
    fourths: Wide[float]
    is_settled: bool


def _weighting(
    band: tuple[float, float],
    transition: tuple[float, float, float],
    step: tuple[float, float, float, float] = (1.0, 1.0, 1.0, 1.0),
) -> list[Section]:
    """From the standard's f1, f2; f3, f4, Q4; and f5, Q5, f6, Q6."""
    (f3, f4, q4), (f5, q5, f6, q6) = transition, step
    lag = resonance(f4, 0.5 / q4)
    return [
        section((1.0, 0.0, 0.0), resonance(band[0], _BUTTERWORTH)),
        low_pass(band[1], _BUTTERWORTH),
        section((0.0, lag[2] / (math.tau * f3), lag[2]), lag),
        section(resonance(f5, 0.5 / q5), resonance(f6, 0.5 / q6)),
    ]


def make_dose_meter() -> DoseMeter:
    wd = _weighting((0.4, 100), (2, 2, 0.63))
    wk = _weighting((0.4, 100), (12.5, 12.5, 0.63), (2.37, 0.91, 3.35, 0.91))
    wf = _weighting((0.08, 0.63), (math.inf, 0.25, 0.86), (0.0625, 0.8, 0.1, 0.8))
    return DoseMeter(sections=map(side_by_side, zip(*[wd, wd, wk, wf] * 2, strict=True)))


@inline
def expose(meter: DoseMeter, commanded: Vec, measured: Vec) -> None:
    """Add one tick of specific force."""
    _sample(meter, 0, commanded)
    _sample(meter, MEASURED, measured)
    weighted = window(meter.samples, 0)
    if not meter.is_settled:  # gravity has always been there
        settle(meter.sections[0], weighted)
        meter.is_settled = True
    for index in range(len(meter.sections)):
        weighted = filtered(meter.sections[index], weighted)
    square = weighted * weighted
    meter.squares += square * TICK
    meter.fourths += square * square * TICK


@inline
def _sample(meter: DoseMeter, first: int, force: Vec) -> None:
    samples = meter.samples
    samples[first], samples[first + 1] = force.x * HORIZONTAL, force.y * HORIZONTAL
    samples[first + 2] = samples[first + 3] = force.z


@inline
def read_dose(meter: DoseMeter, dose: Dose) -> None:
    squares, fourths = meter.squares, meter.fourths
    dose.a8 = _roots(
        Vec(_worse(squares, 0), _worse(squares, 1), _worse(squares, 2)) * (1 / WORKING_DAY)
    )
    dose.vdv = _roots(_roots(Vec(_worse(fourths, 0), _worse(fourths, 1), _worse(fourths, 2))))
    dose.msdv = math.sqrt(_worse(squares, 3))


@inline
def _worse(sums: float, index: int) -> float:
    return max(lane(sums, index), lane(sums, index + MEASURED))


@inline
def _roots(value: Vec) -> Vec:
    return Vec(math.sqrt(value.x), math.sqrt(value.y), math.sqrt(value.z))
