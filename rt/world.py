"""Put a scenario and a rig together, and bring the vehicle into equilibrium."""

import math
import warnings

import numpy as np

from jounce.core.constants import TICK_RATE
from jounce.core.errors import InputError, InputWarning
from jounce.core.stage import Stage
from jounce.models.autopilot import (
    Autopilot,
)
from jounce.models.handling import learn_handling
from jounce.models.motion.washout import CuePort, make_washout, wash_out
from jounce.models.vehicle.build import Start, build_vehicle
from jounce.models.vehicle.port import Abilities
from jounce.rt.driver import SpeedTrace
from jounce.rt.outputs import make_outputs
from jounce.rt.settling import Trouble, settle
from jounce.rt.setup import (
    Setup,
    fastest_speed,
    first_axle_start,
    given_duration,
    origin_start,
    starting_pose,
    stopping_place,
)
from jounce.rt.states import State
from jounce.rt.tick import World, has_ground
from jounce.terrain.ground import Ground
from jounce.terrain.locator import locate, make_locator
from jounce.terrain.route import segment_at

__all__ = ["Setup", "build_world", "load_ground"]


def build_world(setup: Setup, *, is_raised: bool) -> World:
    """`is_raised` starts the rig running at its neutral pose, for a run with no devices."""
    scenario, rig, start = setup.scenario, setup.rig, starting_pose(setup)
    world, trouble = _settled(setup, start)
    if trouble:
        raise InputError(f"{setup.name}: {_blame(setup, start, trouble)}")
    port, pilot = world.vehicle_port, world.autopilot
    _check_top_speed(setup)
    _warn_of_later_start(setup)
    _check_turns(setup, port.abilities)
    world.duration = round((setup.duration or 0) * TICK_RATE)
    world.ends_on_arrival = setup.duration != given_duration(scenario, setup.driving)
    world.script, world.has_path = setup.driving.script(), bool(scenario.driver.path)
    world.cueing = Stage(wash_out, make_washout(rig.cueing), CuePort)
    world.outputs = make_outputs(rig)
    pilot.cruise, pilot.route = setup.driving.start_speed, setup.route
    pilot.stop_at = stopping_place(setup)
    pilot.route.segment = segment_at(pilot.route, origin_start(setup) + port.abilities.pivot)
    world.locator = make_locator(setup.ground, port.state.position, start.z)
    locate(world.locator, pilot.route, port.state.position, world.frame.place)

    frame, sequencer = world.frame, world.sequencer
    frame.controls, frame.vehicle = world.vehicle_port.controls, world.vehicle_port.state
    frame.inputs.cab_pedals = scenario.driver.speed == "cab"
    frame.inputs.cab_steering = scenario.driver.steering == "cab"
    peak_rate = 15 / 8  # of a ramp, over its mean
    sequencer.lift_time = peak_rate * rig.base.limits.stroke / world.outputs.lift_speed
    sequencer.enable_ticks = round(max(spec.enable_time for _, spec in rig.devices()) * TICK_RATE)
    world.outputs.feel.end_stop = min(world.outputs.feel.end_stop, port.abilities.lock)
    if is_raised:
        sequencer.state = State.RUNNING
        sequencer.lift.progress = sequencer.fade.progress = 1.0
        sequencer.is_powered = sequencer.has_enabled = True
        frame.inputs.is_ready = frame.inputs.is_enabled = True
    return world


def load_ground(world: World, ground: Ground) -> bool:
    """For a run with no loader: load what the next tick needs. Return whether there was any."""
    if not ground.source.pager or has_ground(world):
        return False
    ground.source.pager.load_needed(*world.vehicle_port.state.position[:2])
    return True


def _settled(setup: Setup, start: Start) -> tuple[World, Trouble | None]:
    """A world that holds only the vehicle and its autopilot."""
    scenario = setup.scenario
    try:
        vehicle, port = build_vehicle(scenario.vehicle, setup.ground, start, scenario.integrator)
    except InputError as error:
        raise InputError(f"{setup.name}: vehicle: {error}") from None
    pilot = Autopilot(
        deceleration=setup.deceleration,
        cornering=setup.cornering,
        handling=learn_handling(scenario.vehicle, fastest_speed(scenario, setup.driving)),
    )
    world = World(window=setup.ground.window, autopilot=pilot, vehicle=vehicle, vehicle_port=port)
    load_ground(world, setup.ground)
    return world, settle(world, start)


def _trouble_on_the_level(setup: Setup, speed: float) -> Trouble | None:
    level = Setup.on_level_ground(setup.name, setup.scenario.vehicle, speed)
    return _settled(level, starting_pose(level))[1]


def _blame(setup: Setup, start: Start, trouble: Trouble) -> str:
    if trouble == Trouble.RESTLESS:
        return "vehicle: it does not settle; check its dampers, or choose a smoother start"
    if _trouble_on_the_level(setup, 0.0) == Trouble.FALLS:
        return "vehicle: it cannot stand here; check its masses, preloads and hardpoints"
    if start.speed and _trouble_on_the_level(setup, start.speed):
        return _too_fast(start.speed, "even on the level")
    point = setup.ground.query(start.x, start.y, start.z)
    road = f"road {setup.ground.roads[point['road'] - 1]}, " * bool(setup.ground.network)
    place = f"at {road}s = {point['s']:z.1f} m"
    if trouble == Trouble.FALLS:
        return (
            f"ground: the vehicle cannot stand {place}, though it does on level ground; "
            "choose a `start` that is clear of obstacles and less steep"
        )
    if start.speed:
        return _too_fast(start.speed, f"on the ground {place}, though it does on level asphalt")
    return f"ground: the braked vehicle slides {place}; give it less grade or more grip"


def _too_fast(speed: float, where: str) -> str:
    return (
        f"driver.speed: it cannot hold {speed:.1f} m/s ({speed * 3.6:.0f} km/h) "
        f"{where}; lower it, and remember that a bare number is in m/s"
    )


def _check_top_speed(setup: Setup) -> None:
    """A test that never reaches its speeds would mislead. A measured speed is only a target."""
    speed, top = setup.scenario.driver.speed, setup.driving.top_speed
    is_tabled = isinstance(speed, SpeedTrace) and speed.rows and top > setup.driving.start_speed
    if is_tabled and _trouble_on_the_level(setup, top) in (Trouble.WRONG_SPEED, Trouble.FALLS):
        raise InputError(f"{setup.name}: {_too_fast(top, 'even on the level')}")


def _warn_of_later_start(setup: Setup) -> None:
    given, start = setup.scenario.start, first_axle_start(setup)
    if given is not None and given < start:
        message = f"is taken as {start:.1f} m, so that the last axle is on the road too"
        warnings.warn(f"{setup.name}: start: {message}", InputWarning, stacklevel=2)


def _check_turns(setup: Setup, abilities: Abilities) -> None:
    route, ratio = setup.route, setup.scenario.vehicle.steering.ratio
    tightest = math.tan(abilities.lock / ratio) * ratio / abilities.steering_per_curvature
    worst = np.abs(route.curvature).argmax()
    if setup.scenario.driver.path and abs(route.curvature[worst]) > tightest:
        raise InputError(
            f"{setup.name}: driver.path: near x = {route.x[worst]:z.0f}, y = {route.y[worst]:z.0f} "
            f"it bends tighter than this vehicle's turning radius of {1 / tightest:.1f} m; widen it"
        )
