"""A driver that holds a speed, follows the route and stops at its end."""

import math

from jounce.core.constants import TICK
from jounce.core.filters import slewed
from jounce.core.kernel import inline
from jounce.core.lanes import clamp, maximum, sqrt
from jounce.core.records import Record
from jounce.core.vectors import Vec, cross, dot
from jounce.models.vehicle.port import Controls, VehiclePort
from jounce.terrain.route import Route, point_ahead, progress

DECELERATION = 2.0  # m/s^2, for a normal stop
EASING = 0.8  # m/s: below about this speed the braking eases off, as a careful driver's does
ANTICIPATION = 0.3  # s by which the pedals lead, to make up for the brakes' and the engine's lag
SPEED_GAIN, TRIM_GAIN = 1.5, 0.6  # 1/s and 1/s^2
PREVIEW_TIME, PREVIEW_LENGTHS = 1.0, 1.5  # s, and wheelbases
STOPPED = 0.05  # m/s
NEARLY_THERE = 0.5  # m/s allowed: a vehicle that stops this close to the end stays stopped


class Autopilot(Record):
    cruise: float  # m/s
    stop_at: float  # where along the route the first axle stops, m
    deceleration: float
    route: Route
    # State.
    trim: float  # the acceleration that grade and drag have been found to need
    holding: float  # the brake pedal, once stopped
    has_arrived: bool


def braking_distance(speed: float, deceleration: float) -> float:
    return speed * (speed + 2 * EASING) / (2 * deceleration)


@inline
def drive(pilot: Autopilot, vehicle: VehiclePort, controls: Controls) -> None:
    state, abilities = vehicle.state, vehicle.abilities
    heading = Vec(math.cos(state.angles.z), math.sin(state.angles.z), 0.0)
    pivot = Vec(state.position.x, state.position.y, 0.0) + heading * abilities.pivot
    along, wheelbase = progress(pilot.route, pivot), abilities.front - abilities.pivot

    # Pure pursuit: steer along the arc that reaches the route some way ahead.
    preview = PREVIEW_LENGTHS * wheelbase + PREVIEW_TIME * abs(state.velocity.x)
    sight = point_ahead(pilot.route, along + preview) - pivot
    curvature = 2.0 * cross(heading, sight).z / dot(sight, sight)
    steering = curvature * abilities.steering_per_curvature
    controls.steering = clamp(steering, -abilities.lock, abilities.lock)
    _work_pedals(pilot, vehicle, controls, pilot.stop_at - along - wheelbase)


@inline
def _work_pedals(
    pilot: Autopilot, vehicle: VehiclePort, controls: Controls, remaining: float
) -> None:
    speed, abilities = vehicle.state.velocity.x, vehicle.abilities
    allowed = sqrt(2.0 * pilot.deceleration * maximum(0.0, remaining) + EASING**2) - EASING
    if remaining <= 0.0 or (allowed < min(pilot.cruise, NEARLY_THERE) and speed < STOPPED):
        pilot.has_arrived = True
    if pilot.has_arrived or pilot.cruise == 0.0:
        pilot.holding = slewed(pilot.holding, 1.0, 0.03 + 4.0 * pilot.holding)  # gently at first
        controls.throttle, controls.brake = 0.0, pilot.holding
        return

    error = min(pilot.cruise, allowed) - speed
    onset = clamp(
        1.0 - (allowed - pilot.cruise) / (2 * ANTICIPATION * pilot.deceleration), 0.0, 1.0
    )
    planned = -onset * pilot.deceleration * allowed / (allowed + EASING) if onset else 0.0
    wanted = planned + SPEED_GAIN * (1.0 + onset) * error + pilot.trim - abilities.coasting
    reserve = maximum(1e-6, abilities.full_throttle - abilities.coasting)
    controls.throttle = clamp(wanted / reserve, 0.0, 1.0)
    controls.brake = pilot.holding = clamp(-wanted / abilities.full_brake, 0.0, 1.0)
    is_saturated = wanted > reserve if error > 0.0 else -wanted > abilities.full_brake
    if not is_saturated and onset == 0.0:
        pilot.trim += TRIM_GAIN * error * TICK
