"""A friction brake that holds: a stiff spring in series with a slider."""

from jounce.core.constants import TICK
from jounce.core.kernel import inline
from jounce.core.lanes import clamp
from jounce.core.records import Record

WINDUP = 400.0  # rad/s at which a held wheel rings: stiff beside its tyre, slow beside the tick


class Brake(Record):
    capacity: float  # N m at full pedal
    stiffness: float  # N m/rad
    damping: float
    torque: float  # in the spring


def make_brake(capacity: float, wheel_inertia: float) -> Brake:
    return Brake(
        capacity=capacity, stiffness=wheel_inertia * WINDUP**2, damping=wheel_inertia * WINDUP
    )


@inline
def brake_torque(brake: Brake, pedal: float, spin: float) -> float:
    limit = brake.capacity * pedal
    brake.torque = clamp(brake.torque - brake.stiffness * spin * TICK, -limit, limit)
    return clamp(brake.torque - brake.damping * spin, -limit, limit)
