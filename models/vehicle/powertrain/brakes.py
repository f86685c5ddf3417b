"""Friction brakes that hold, with a parking brake and anti-lock control."""

from collections.abc import Sequence
from typing import Annotated

from jounce.core.constants import TICK, Selector
from jounce.core.filters import Section, filtered, low_pass, settle
from jounce.core.kernel import inline
from jounce.core.lanes import clamp, maximum
from jounce.core.records import Array, Record
from jounce.models.vehicle.port import MAX_WHEELS
from jounce.models.vehicle.powertrain.axle import WheelFacts
from jounce.models.vehicle.powertrain.compliance import Friction, make_friction, resist
from jounce.models.vehicle.powertrain.port import DrivenWheel, DrivePort

RESPONSE = 5.0  # Hz: the pressure lags the pedal
ABS_SLIP = 0.1  # near the peak of most tyres on a hard road
ABS_SLIDING = 0.3  # m/s allowed on top of that, so that the wheels lock and hold at a standstill
ABS_RESPONSE = 60.0  # rad/s


class Brake(Record):
    capacity: float  # N m at full pedal
    parking: float
    inertia: float  # of the wheel
    spin_per_speed: float
    pads: Friction
    bearable: float  # N m that the ABS has found the tyre to take


class Brakes(Record):
    count: int
    has_abs: bool
    pedal: Section
    lever: Section
    wheels: Annotated[Array[Brake], MAX_WHEELS]


def make_brakes(wheels: Sequence[WheelFacts], has_abs: bool, is_applied: bool) -> Brakes:
    brakes = Brakes(
        count=len(wheels),
        has_abs=has_abs,
        pedal=low_pass(RESPONSE, 1.0),
        lever=low_pass(RESPONSE, 1.0),
        wheels=[
            Brake(
                capacity=wheel.axle.brake,
                parking=wheel.axle.parking_brake,
                inertia=wheel.inertia,
                spin_per_speed=1 / wheel.radius,
                pads=make_friction(wheel.inertia),
                bearable=wheel.axle.brake,
            )
            for wheel in wheels
        ],
    )
    settle(brakes.pedal, float(is_applied))
    return brakes


@inline
def apply_brakes(brakes: Brakes, port: DrivePort) -> None:
    """Set every wheel's hub torque. Park applies both brakes."""
    controls, is_parked = port.controls, port.controls.selector == Selector.PARK
    pressure = clamp(filtered(brakes.pedal, 1.0 if is_parked else controls.brake), 0.0, 1.0)
    pull = clamp(filtered(brakes.lever, 1.0 if is_parked else controls.parking_brake), 0.0, 1.0)
    port.state.abs_wheels = 0
    for index in range(brakes.count):
        brake, wheel = brakes.wheels[index], port.wheels[index]
        limit = asked = brake.capacity * pressure
        if brakes.has_abs:
            limit = _anti_lock(brake, wheel, asked)
            port.state.abs_wheels += limit < asked
        limit = maximum(limit, brake.parking * pull)
        wheel.hub_torque = resist(brake.pads, wheel.spin, -limit, limit)


@inline
def _anti_lock(brake: Brake, wheel: DrivenWheel, asked: float) -> float:
    """A critically damped PI control of the wheel's spin, which can only take pressure away."""
    slowest = ((1.0 - ABS_SLIP) * abs(wheel.road_speed) - ABS_SLIDING) * brake.spin_per_speed
    margin = (abs(wheel.spin) - slowest) * brake.inertia * ABS_RESPONSE
    brake.bearable = clamp(brake.bearable + margin * (ABS_RESPONSE / 4 * TICK), 0.0, brake.capacity)
    limit = clamp(brake.bearable + margin, 0.0, asked)
    if margin < 0.0 and brake.bearable > asked:
        brake.bearable = asked
    return limit
