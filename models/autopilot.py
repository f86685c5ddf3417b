"""A driver that holds a speed, follows the route, slows for its bends and stops at its end."""

import math
from typing import NamedTuple

from jounce.core.constants import GRAVITY, TICK, Selector
from jounce.core.filters import slewed
from jounce.core.kernel import inline
from jounce.core.lanes import clamp, maximum, minimum, sqrt
from jounce.core.records import Record
from jounce.core.vectors import Z_AXIS, Vec, cross, dot, norm
from jounce.models.handling import SPEED_GAIN, STEERING_LAG, Handling, throttle_for
from jounce.models.vehicle.port import Controls, VehiclePort
from jounce.models.vehicle.spec import Vehicle
from jounce.terrain.ground import Ground
from jounce.terrain.route import Route, point_ahead, progress, value_ahead

RELIANCE = 0.8  # the share of the deceleration within reach that a plan counts on
GENTLEST = 0.1  # m/s^2 planned where there is no deceleration to count on
CORNERING = 2.5  # m/s^2 sideways at most, by default: well short of what tips a laden truck
REJOINING = 0.3  # the share of that with which it plans to straighten out onto the route
SWING_TIME = 0.5  # s to turn the wheel from the centre to the hardest turn allowed
HAND_SPEED = 8.0  # rad/s at the steering wheel
EASING = 0.8  # m/s: below about this speed the braking eases off, as a careful driver's does
ANTICIPATION = 0.3  # s by which the pedals lead, to make up for the brakes' and the engine's lag
TRIM_GAIN = 0.6  # 1/s^2
PREVIEW_TIME, PREVIEW_LENGTHS = 1.0, 1.5  # s, and wheelbases
LEARNING = 4.0  # previews over which it learns what a bend needs
FIRM_BEND = 1.0  # m/s^2 sideways, from which it does
LEAN_TIME = 0.5  # s over which roll is averaged
ASTRAY = 10.0  # m from the route, beyond which its bends no longer count
STOPPED = 0.05  # m/s
NEARLY_THERE = 0.5  # m/s allowed: a vehicle that stops this close to the end stays stopped


class Bearing(NamedTuple):
    """How the vehicle's pivot stands to the route."""

    along: float
    heading: Vec
    back: Vec  # to the nearest point


class Pace(NamedTuple):
    speed: float
    acceleration: float


class Autopilot(Record):
    cruise: float  # m/s
    gathering: float  # m/s^2 at which that is about to change
    stop_at: float  # where along the route the first axle stops, m
    deceleration: float
    cornering: float  # the most sideways acceleration that it asks for
    handling: Handling
    route: Route
    # State.
    along: float  # m of the route
    offset: float  # m to the left of it
    lean: float  # rad
    shortfall: float  # the curvature that this bend has been found to need on top, 1/m
    trim: float  # the acceleration that grade and drag have been found to need
    holding: float  # the brake pedal, once stopped
    is_parking: bool
    has_arrived: bool  # it is at rest, at or past the end


def planned_deceleration(wish: float, vehicle: Vehicle, ground: Ground) -> float:
    """No more than the tyres and the brakes can give on the grade at the road's end."""
    slope = math.atan(ground.end_grade)
    braking = min(_traction(vehicle, ground) * math.cos(slope), vehicle.full_brake)
    return min(wish, max(GENTLEST, RELIANCE * (braking + GRAVITY * min(0.0, math.sin(slope)))))


def planned_cornering(wish: float, vehicle: Vehicle, ground: Ground) -> float:
    return min(wish, _traction(vehicle, ground) / 2)  # the rest is for the pedals


def _traction(vehicle: Vehicle, ground: Ground) -> float:
    """In a slide on the level, m/s^2."""
    return ground.grip * vehicle.tyre.friction * vehicle.tyre.sliding_share * GRAVITY


@inline
def braking_distance(speed: float, deceleration: float) -> float:
    return speed * (speed + 2 * EASING) / (2 * deceleration)


@inline
def stopping_speed(distance: float, deceleration: float) -> float:
    return sqrt(2.0 * deceleration * maximum(0.0, distance) + EASING**2) - EASING


@inline
def drive(pilot: Autopilot, vehicle: VehiclePort, controls: Controls) -> None:
    """`controls` comes in as it was last applied, whoever was driving."""
    state, abilities = vehicle.state, vehicle.abilities
    heading = Vec(math.cos(state.angles.z), math.sin(state.angles.z), 0.0)
    pivot = Vec(state.position.x, state.position.y, 0.0) + heading * abilities.pivot
    along, wheelbase = progress(pilot.route, pivot), abilities.front - abilities.pivot

    speed, back = abs(state.velocity.x), point_ahead(pilot.route, along) - pivot
    _follow_route(pilot, vehicle, controls, Bearing(along, heading, back))
    pace = Pace(pilot.cruise, pilot.gathering)
    if norm(back) < ASTRAY:
        pace = _pace(pilot, along, speed)
    _work_pedals(pilot, vehicle, controls, pace, pilot.stop_at - along - wheelbase)


@inline
def _follow_route(pilot: Autopilot, vehicle: VehiclePort, controls: Controls, at: Bearing) -> None:
    """It steers the route's own curvature, and corrects that by pure pursuit along the tangent."""
    route, speed, abilities = pilot.route, abs(vehicle.state.velocity.x), vehicle.abilities
    handling, more = pilot.handling, clamp(1.0 + pilot.handling.understeer * speed**2, 0.5, 10.0)
    tightest = pilot.cornering / maximum(STOPPED, speed) ** 2  # curvature
    preview = PREVIEW_LENGTHS * (abilities.front - abilities.pivot) + PREVIEW_TIME * speed
    tangent = point_ahead(route, at.along + 0.5) - point_ahead(route, at.along - 0.5)
    pilot.along, pilot.offset = at.along, cross(at.back, tangent).z / norm(tangent)
    sight = _sight(tangent, at.back, preview, REJOINING * tightest)
    # The tyres slip, so the vehicle points inside a bend and up a cross slope, and turns late.
    pilot.lean += (vehicle.state.angles.x - pilot.lean) * (TICK / LEAN_TIME)
    sideways = value_ahead(route, route.curvature, at.along) * speed**2 + GRAVITY * pilot.lean
    slip = sideways * handling.slip_per_cornering
    lag = STEERING_LAG + handling.lag_per_speed * speed / more  # s
    course = at.heading - cross(Z_AXIS, at.heading) * clamp(slip, -0.1, 0.1)
    pursuit = 2.0 * cross(course, sight).z / dot(sight, sight)
    if controls.selector == Selector.REVERSE:  # steering towards the route would lead away from it
        pursuit = 0.0
    bend = value_ahead(route, route.curvature, at.along + lag * speed)
    _learn_bend(pilot, bend, pursuit, speed, preview)
    _steer(vehicle, controls, (bend + pursuit + pilot.shortfall) * more, tightest * more)


@inline
def _learn_bend(
    pilot: Autopilot, bend: float, pursuit: float, speed: float, preview: float
) -> None:
    """Near the tyres' limit a bend takes more steering than in the trial. A straight forgets it."""
    firmness = minimum(1.0, abs(bend) * speed**2 / FIRM_BEND)
    change = pursuit * firmness - pilot.shortfall * (1.0 - firmness)
    learnt = pilot.shortfall + change * speed * TICK / (LEARNING * preview)
    pilot.shortfall = clamp(learnt, -abs(bend), abs(bend))


@inline
def _pace(pilot: Autopilot, along: float, speed: float) -> Pace:
    route, lead = pilot.route, ANTICIPATION * speed + 0.1
    here = minimum(pilot.cruise, value_ahead(route, route.speed, along))
    later = minimum(pilot.cruise, value_ahead(route, route.speed, along + 2 * lead))
    gathering = pilot.gathering if later == pilot.cruise else 0.0
    return Pace(here, gathering + (later * later - here * here) / (4 * lead))


@inline
def _sight(tangent: Vec, back: Vec, preview: float, curvature: float) -> Vec:
    """Where to aim: towards the route, but no more steeply than `curvature` can straighten out."""
    astray = maximum(1e-9, norm(back))
    steepest = sqrt(2.0 * curvature * astray)
    return tangent * preview + back * minimum(1.0, steepest * preview / astray)


@inline
def _steer(vehicle: VehiclePort, controls: Controls, curvature: float, tightest: float) -> None:
    lock, per_curvature = vehicle.abilities.lock, vehicle.abilities.steering_per_curvature
    held, most = clamp(controls.steering, -lock, lock), minimum(lock, tightest * per_curvature)
    rate = minimum(HAND_SPEED, maximum(most, abs(held)) / SWING_TIME)
    controls.steering = slewed(held, clamp(curvature * per_curvature, -most, most), rate)


@inline
def _work_pedals(
    pilot: Autopilot, vehicle: VehiclePort, controls: Controls, pace: Pace, remaining: float
) -> None:
    velocity = vehicle.state.velocity
    allowed = stopping_speed(remaining, pilot.deceleration)
    is_short_but_stopped = allowed < min(pilot.cruise, NEARLY_THERE) and velocity.x < STOPPED
    if is_short_but_stopped or (remaining <= 0.0 and velocity.x < NEARLY_THERE):
        pilot.is_parking = True
    pilot.has_arrived = pilot.is_parking and norm(velocity) < STOPPED
    if pilot.is_parking or pilot.cruise == 0.0:
        _hold(pilot, vehicle, controls)
    else:
        onset, target = _braking_onset(pilot, pace.speed, remaining), min(pace.speed, allowed)
        stopping = -pilot.deceleration * clamp(velocity.x, 0.0, target) / (target + EASING)
        planned = pace.acceleration + onset * (stopping - pace.acceleration)
        _follow(pilot, vehicle, controls, Pace(target, planned), onset)


@inline
def _braking_onset(pilot: Autopilot, speed: float, remaining: float) -> float:
    """From 0 while cruising to 1 where the speed must start to fall."""
    time_left = (remaining - braking_distance(speed, pilot.deceleration)) / speed
    return clamp(1.0 - time_left / (2 * ANTICIPATION), 0.0, 1.0)


@inline
def _follow(
    pilot: Autopilot, vehicle: VehiclePort, controls: Controls, pace: Pace, onset: float
) -> None:
    speed, abilities = vehicle.state.velocity.x, vehicle.abilities
    error = pace.speed - speed
    wanted = pace.acceleration + SPEED_GAIN * (1.0 + onset) * error + pilot.trim
    controls.throttle = throttle_for(wanted, vehicle)
    braking = (abilities.coasting - wanted) / abilities.full_brake
    controls.brake = pilot.holding = clamp(braking, 0.0, 1.0)
    if (controls.throttle if error > 0.0 else controls.brake) < 1.0:
        pilot.trim += TRIM_GAIN * error * TICK


@inline
def _hold(pilot: Autopilot, vehicle: VehiclePort, controls: Controls) -> None:
    """Uphill the engine bears the vehicle, and lets go only as the brakes take over."""
    pilot.holding = slewed(pilot.holding, 1.0, 0.03 + 4.0 * pilot.holding)  # gently at first
    controls.throttle = throttle_for(pilot.trim, vehicle) * (1.0 - pilot.holding)
    controls.brake = pilot.holding
