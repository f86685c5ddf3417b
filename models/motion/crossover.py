"""Share a cue between the base, which has stroke, and the vibration table, which has bandwidth.

A pose is a `Spatial` of roll, pitch and yaw about the seat, and the seat's displacement. The table
moves so little that its pose simply adds to the base's.
"""

import math
from typing import Annotated

from jounce.core.filters import VectorFilter, filtered_vector, low_pass, section
from jounce.core.kernel import inline
from jounce.core.records import Array, Record
from jounce.core.spatial import Spatial
from jounce.core.vectors import Y_AXIS, Vec, cross


class PoseFilter(Record):
    angular: VectorFilter
    linear: VectorFilter


class Crossover(Record):
    roll_centre: float  # its height above the seat, m
    seat_over_table: Vec  # from the table's centre
    carried: Spatial  # 1 for each freedom that the table has, else 0
    band: PoseFilter  # removes what the devices' rates cannot carry
    lags: Annotated[Array[PoseFilter], 3]
    # The results.
    cue: Spatial
    base: Spatial
    table: Spatial  # about the table's own centre


def tune(crossover: Crossover, frequency: float, bandwidth: float) -> None:
    omega = math.tau * frequency
    lag, band = [section((0, 0, omega), (0, 1, omega))] * 3, [low_pass(bandwidth, 0.5**0.5)] * 3
    crossover.band = PoseFilter(angular=band, linear=band)
    for index in range(len(crossover.lags)):
        crossover.lags[index] = PoseFilter(angular=lag, linear=lag)


@inline
def _filtered(sections: PoseFilter, pose: Spatial) -> Spatial:
    return Spatial(
        filtered_vector(sections.angular, pose.angular),
        filtered_vector(sections.linear, pose.linear),
    )


@inline
def _masked(value: Vec, mask: Vec) -> Vec:
    return Vec(value.x * mask.x, value.y * mask.y, value.z * mask.z)


@inline
def split(crossover: Crossover, pose: Spatial) -> None:
    """The base takes whatever the table does not, so that the two always sum to the cue."""
    pose = _filtered(crossover.band, pose)
    # (1 + 3s) / (1 + s)^3 and its complement both fall at second order.
    twice = _filtered(crossover.lags[1], _filtered(crossover.lags[0], pose))
    vibration = pose - twice * 3.0 + _filtered(crossover.lags[2], twice) * 2.0

    # Rolling about a point above or below the seat also sways it.
    sway = Y_AXIS * (vibration.angular.x * crossover.roll_centre)
    crossover.cue = Spatial(pose.angular, pose.linear + sway)

    turn = _masked(vibration.angular, crossover.carried.angular)
    swing = cross(turn, crossover.seat_over_table)
    shift = _masked(vibration.linear + sway - swing, crossover.carried.linear)
    crossover.table = Spatial(turn, shift)
    crossover.base = crossover.cue - Spatial(turn, shift + swing)
