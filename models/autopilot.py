"""A driver that holds a speed, follows the route and stops at its end."""

import math

from jounce.core.constants import GRAVITY, TICK
from jounce.core.filters import slewed
from jounce.core.kernel import inline
from jounce.core.lanes import clamp, maximum, minimum, sqrt
from jounce.core.records import Record
from jounce.core.vectors import Vec, cross, dot, norm
from jounce.models.vehicle.port import Controls, VehiclePort
from jounce.models.vehicle.spec import Vehicle
from jounce.terrain.ground import Ground
from jounce.terrain.route import Route, point_ahead, progress

RELIANCE = 0.8  # the share of the deceleration within reach that a plan counts on
GENTLEST = 0.1  # m/s^2 planned where there is no deceleration to count on
CORNERING = 2.5  # m/s^2 sideways at most: well short of what tips a laden truck
REJOINING = 0.3  # the share of that with which it plans to straighten out onto the route
SWING_TIME = 0.5  # s to turn the wheel from the centre to the hardest turn allowed
HAND_SPEED = 8.0  # rad/s at the steering wheel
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
    cornering: float  # the most sideways acceleration that it asks for
    route: Route
    # State.
    trim: float  # the acceleration that grade and drag have been found to need
    holding: float  # the brake pedal, once stopped
    is_parking: bool
    has_arrived: bool  # it is at rest, at or past the end


def planned_deceleration(wish: float, vehicle: Vehicle, ground: Ground) -> float:
    """No more than the tyres and the brakes can give on the grade at the road's end."""
    slope = math.atan(ground.end_grade)
    braking = min(_traction(vehicle, ground) * math.cos(slope), vehicle.full_brake)
    return min(wish, max(GENTLEST, RELIANCE * (braking + GRAVITY * min(0.0, math.sin(slope)))))


def planned_cornering(vehicle: Vehicle, ground: Ground) -> float:
    return min(CORNERING, _traction(vehicle, ground) / 2)  # the rest is for the pedals


def _traction(vehicle: Vehicle, ground: Ground) -> float:
    """In a slide on the level, m/s^2."""
    return ground.grip * vehicle.tyre.friction * vehicle.tyre.sliding_share * GRAVITY


@inline
def braking_distance(speed: float, deceleration: float) -> float:
    return speed * (speed + 2 * EASING) / (2 * deceleration)


@inline
def drive(pilot: Autopilot, vehicle: VehiclePort, controls: Controls) -> None:
    """`controls` comes in as it was last applied, whoever was driving."""
    state, abilities = vehicle.state, vehicle.abilities
    heading = Vec(math.cos(state.angles.z), math.sin(state.angles.z), 0.0)
    pivot = Vec(state.position.x, state.position.y, 0.0) + heading * abilities.pivot
    along, wheelbase = progress(pilot.route, pivot), abilities.front - abilities.pivot

    # Pure pursuit: steer along the arc that reaches the route some way ahead.
    tightest = pilot.cornering / maximum(STOPPED, abs(state.velocity.x)) ** 2  # curvature
    preview = PREVIEW_LENGTHS * wheelbase + PREVIEW_TIME * abs(state.velocity.x)
    sight = _sight(pilot.route, pivot, along, preview, REJOINING * tightest)
    _steer(vehicle, controls, 2.0 * cross(heading, sight).z / dot(sight, sight), tightest)
    _work_pedals(pilot, vehicle, controls, pilot.stop_at - along - wheelbase)


@inline
def _sight(route: Route, pivot: Vec, along: float, preview: float, curvature: float) -> Vec:
    """Where to aim: towards the route, but no more steeply than `curvature` can straighten out."""
    nearest = point_ahead(route, along)
    back = nearest - pivot
    astray = maximum(1e-9, norm(back))
    steepest = sqrt(2.0 * curvature * astray)
    ahead = point_ahead(route, along + preview) - nearest
    return ahead + back * minimum(1.0, steepest * preview / astray)


@inline
def _steer(vehicle: VehiclePort, controls: Controls, curvature: float, tightest: float) -> None:
    lock, per_curvature = vehicle.abilities.lock, vehicle.abilities.steering_per_curvature
    held, most = clamp(controls.steering, -lock, lock), minimum(lock, tightest * per_curvature)
    rate = minimum(HAND_SPEED, maximum(most, abs(held)) / SWING_TIME)
    controls.steering = slewed(held, clamp(curvature * per_curvature, -most, most), rate)


@inline
def _work_pedals(
    pilot: Autopilot, vehicle: VehiclePort, controls: Controls, remaining: float
) -> None:
    velocity = vehicle.state.velocity
    allowed = sqrt(2.0 * pilot.deceleration * maximum(0.0, remaining) + EASING**2) - EASING
    is_short_but_stopped = allowed < min(pilot.cruise, NEARLY_THERE) and velocity.x < STOPPED
    if is_short_but_stopped or (remaining <= 0.0 and velocity.x < NEARLY_THERE):
        pilot.is_parking = True
    pilot.has_arrived = pilot.is_parking and norm(velocity) < STOPPED
    if pilot.is_parking or pilot.cruise == 0.0:
        _hold(pilot, vehicle, controls)
    else:
        target = min(pilot.cruise, allowed)
        _follow(pilot, vehicle, controls, target, _braking_onset(pilot, remaining))


@inline
def _braking_onset(pilot: Autopilot, remaining: float) -> float:
    """From 0 while cruising to 1 where the speed must start to fall."""
    time_left = (remaining - braking_distance(pilot.cruise, pilot.deceleration)) / pilot.cruise
    return clamp(1.0 - time_left / (2 * ANTICIPATION), 0.0, 1.0)


@inline
def _follow(
    pilot: Autopilot, vehicle: VehiclePort, controls: Controls, target: float, onset: float
) -> None:
    speed, abilities = vehicle.state.velocity.x, vehicle.abilities
    error = target - speed
    planned = -onset * pilot.deceleration * clamp(speed, 0.0, target) / (target + EASING)
    wanted = planned + SPEED_GAIN * (1.0 + onset) * error + pilot.trim
    controls.throttle = _throttle_for(wanted, vehicle)
    braking = (abilities.coasting - wanted) / abilities.full_brake
    controls.brake = pilot.holding = clamp(braking, 0.0, 1.0)
    if (controls.throttle if error > 0.0 else controls.brake) < 1.0:
        pilot.trim += TRIM_GAIN * error * TICK


@inline
def _hold(pilot: Autopilot, vehicle: VehiclePort, controls: Controls) -> None:
    """Uphill the engine bears the vehicle, and lets go only as the brakes take over."""
    pilot.holding = slewed(pilot.holding, 1.0, 0.03 + 4.0 * pilot.holding)  # gently at first
    controls.throttle = _throttle_for(pilot.trim, vehicle) * (1.0 - pilot.holding)
    controls.brake = pilot.holding


@inline
def _throttle_for(acceleration: float, vehicle: VehiclePort) -> float:
    coasting, full = vehicle.abilities.coasting, vehicle.abilities.full_throttle
    return clamp((acceleration - coasting) / maximum(1e-6, full - coasting), 0.0, 1.0)
