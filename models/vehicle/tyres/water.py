"""What standing water does to a tyre: it has to be pushed aside, and it lifts the tread."""

import math

from jounce.core.kernel import inline
from jounce.core.lanes import minimum
from jounce.core.records import Record

WATER_DENSITY = 1000.0  # kg/m^3
DRAG_COEFFICIENT = 0.75  # on the tyre's width times the water's depth
HORNE = 0.05572  # m/s per root pascal: 10.35 mph per root psi
MOST_LIFTED = 0.95  # of the load: a planing tyre still shears the film


class Wading(Record):
    width: float
    tread_depth: float
    planing_speed: float  # in water as deep as the tread


def make_wading(width: float, tread_depth: float, pressure: float) -> Wading:
    return Wading(width=width, tread_depth=tread_depth, planing_speed=HORNE * math.sqrt(pressure))


@inline
def lifted_share(wading: Wading, depth: float, speed: float) -> float:
    """Of the load, which the water's dynamic pressure bears. The grooves swallow shallow water."""
    flooded = minimum(1.0, depth / wading.tread_depth)
    return minimum(MOST_LIFTED, flooded * (speed / wading.planing_speed) ** 2)


@inline
def displacement_drag(wading: Wading, depth: float, speed: float) -> float:
    """With the sign of the speed. It stops growing once the tyre planes."""
    pushing = minimum(abs(speed), wading.planing_speed)
    area = DRAG_COEFFICIENT * wading.width * depth
    return math.copysign(0.5 * WATER_DENSITY * area * pushing * pushing, speed)
