"""The two ways in which anything is joined to a wheel.

Wheels are stepped explicitly, so no joint to one can be rigid. Each is a spring and a damper sized
from the inertia that it acts on, which makes it equally stable on a robot and on a truck.
"""

from jounce.core.constants import TICK
from jounce.core.kernel import inline
from jounce.core.lanes import clamp
from jounce.core.records import Record

# rad/s at which a held wheel rings: stiff beside its tyre, slow beside the tick. The brake and the
# drive each damp away WINDUP * TICK of a wheel's speed in a tick, and the tyre up to a half.
WINDUP = 400.0


class Friction(Record):
    """Sticks and slips: the spring is in series with a slider."""

    stiffness: float  # N m/rad
    damping: float
    torque: float  # in the spring


def make_friction(inertia: float) -> Friction:
    return Friction(stiffness=inertia * WINDUP**2, damping=inertia * WINDUP)


@inline
def resist(friction: Friction, slip: float, low: float, high: float) -> float:
    """The torque against a slip in rad/s, within the limits at which it slides."""
    friction.torque = clamp(friction.torque - friction.stiffness * slip * TICK, low, high)
    return clamp(friction.torque - friction.damping * slip, low, high)


class Shaft(Record):
    """The spring, with a flywheel at its far end. That is stepped implicitly."""

    stiffness: float  # N m/rad
    damping: float
    torque: float  # in the spring
    speed: float  # of the flywheel


def make_shaft(wheel_inertia: float, speed: float) -> Shaft:
    return Shaft(stiffness=wheel_inertia * WINDUP**2, damping=wheel_inertia * WINDUP, speed=speed)


@inline
def mobility(shaft: Shaft, inertia: float) -> float:
    """The speed that the flywheel gains in a tick for each N m on it."""
    return TICK / (inertia + (shaft.damping + shaft.stiffness * TICK) * TICK)


@inline
def load_on(shaft: Shaft, spin: float) -> float:
    """What the wheel takes from the flywheel, if that keeps its speed."""
    return shaft.torque + (shaft.damping + shaft.stiffness * TICK) * (shaft.speed - spin)


@inline
def turn(shaft: Shaft, gain: float, spin: float) -> float:
    """Add to the flywheel's speed, and return the torque on the wheel."""
    shaft.speed += gain
    shaft.torque += shaft.stiffness * TICK * (shaft.speed - spin)
    return shaft.torque + shaft.damping * (shaft.speed - spin)
