"""Put a scenario and a rig together, and bring the vehicle into equilibrium."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jounce.core.channels import Column
from jounce.core.constants import GRAVITY, TICK, TICK_RATE
from jounce.core.errors import InputError
from jounce.core.files import Source
from jounce.core.kernel import kernel
from jounce.core.stage import Stage, run_stage
from jounce.core.vectors import ZERO, norm
from jounce.models.autopilot import (
    GENTLEST,
    Autopilot,
    braking_distance,
    drive,
    planned_cornering,
    planned_deceleration,
    stopping_speed,
)
from jounce.models.motion.washout import CuePort, make_washout, wash_out
from jounce.models.planning import driven_line, planned_speeds
from jounce.models.vehicle.build import Start, build_vehicle
from jounce.models.vehicle.port import Condition
from jounce.rt.frame import frame_columns
from jounce.rt.outputs import make_outputs
from jounce.rt.rig import Rig, load_rig
from jounce.rt.scenario import MAX_DURATION, Scenario, load_scenario
from jounce.rt.states import State
from jounce.rt.tick import World, has_ground
from jounce.terrain.ground import APRON, Ground
from jounce.terrain.ground_spec import GroundSpec
from jounce.terrain.locator import locate, make_locator
from jounce.terrain.route import Route, point_ahead, route_through, segment_at, value_ahead

RUN_UP = 2.0  # m from the first axle to the road's start
SHORT_ROAD = 50.0  # m: a road shorter than this is a test section, to be crossed at speed
IN_BENDS = 0.7  # the share of its cornering that the autopilot plans to use
SETTLING_TICKS = 60 * TICK_RATE
STEADY = 1e-6  # m/s^2, m/s and rad/s of change in a quarter of a second


@dataclass(frozen=True)
class Setup:
    """Everything that a run is made from, read and checked."""

    name: str  # of the scenario, for messages
    scenario: Scenario
    rig: Rig
    ground: Ground

    @classmethod
    def load(
        cls, source: Source, rig: Source | Rig = "emulated", duration: float | str | None = None
    ) -> "Setup":
        scenario = load_scenario(source, duration)
        name = "scenario" if isinstance(source, dict) else str(source)
        rig = rig if isinstance(rig, Rig) else load_rig(rig)
        return cls.of(name, scenario, rig)

    @classmethod
    def of(cls, name: str, scenario: Scenario, rig: Rig) -> "Setup":
        driver = scenario.driver
        distance = (scenario.start or 0.0) + driver.cruise * (scenario.duration or 0.0)
        distance += braking_distance(driver.cruise, GENTLEST) * bool(scenario.duration)
        ground = routed_ground(name, scenario.ground, distance)
        if ground.network and driver.steering == "autopilot":
            ground.network.emphasise(ground.route.road)
        return cls(name, scenario, rig, ground)

    def columns(self, *, with_clock: bool) -> list[Column]:
        axes = len(self.rig.table.axes) if self.rig.table else 0
        return frame_columns(self.scenario.vehicle, axes, with_clock=with_clock)

    @property
    def duration(self) -> float | None:
        """The longest that the vehicle drives, or None if it drives until it is stopped."""
        driver, length = self.scenario.driver, self.length
        if self.scenario.duration is None and driver.cruise and length < math.inf:
            speeds = np.minimum(driver.cruise, self.route.speed)
            time = np.trapezoid(1 / speeds, self.route.distance)
            time += (SHORT_ROAD - _first_axle_start(self)) / driver.cruise
            return min(MAX_DURATION, 2 * (float(time) + driver.cruise / self.deceleration))
        return self.scenario.duration

    @property
    def length(self) -> float:
        """Of the route, m; infinite where the ground has no end."""
        return math.inf if self.scenario.ground.flat else float(self.route.distance[-1])

    @property
    def deceleration(self) -> float:
        scenario = self.scenario
        return planned_deceleration(scenario.driver.deceleration, scenario.vehicle, self.ground)

    @cached_property
    def route(self) -> Route:
        """The ground's, as this vehicle will drive it."""
        route, vehicle = driven_line(self.ground.route, _wheelbase(self)), self.scenario.vehicle
        if self.ground.network or route.distance[-1] > SHORT_ROAD:
            sideways = IN_BENDS * planned_cornering(vehicle, self.ground)
            route.speed = planned_speeds(route, sideways, self.deceleration, _wheelbase(self))
        return route


def routed_ground(name: str, spec: GroundSpec, distance: float) -> Ground:
    """`name` is the file that holds `spec`."""
    try:
        ground = Ground.from_spec(spec, distance)
        assert ground.route  # found now, so that its errors are named too
    except InputError as error:  # which names a file of the ground's, or else only a key
        raise InputError(f"{name}: " * str(error).startswith("ground.") + str(error)) from None
    return ground


def build_world(setup: Setup, *, is_raised: bool) -> World:
    """`is_raised` starts the rig running at its neutral pose, for a run with no devices."""
    scenario, rig = setup.scenario, setup.rig
    start = _start(setup)
    try:
        vehicle, port = build_vehicle(scenario.vehicle, setup.ground, start, scenario.integrator)
    except InputError as error:
        raise InputError(f"{setup.name}: vehicle: {error}") from None
    world = World(
        duration=round((setup.duration or 0) * TICK_RATE),
        ends_on_arrival=scenario.duration != setup.duration,
        window=setup.ground.window,
        autopilot=Autopilot(
            deceleration=setup.deceleration,
            cornering=planned_cornering(scenario.vehicle, setup.ground),
            slip_per_cornering=1 / (GRAVITY * scenario.vehicle.tyre.cornering_stiffness),
            stop_at=math.inf,
            holding=scenario.driver.cruise == 0,
        ),
        vehicle=vehicle,
        vehicle_port=port,
        cueing=Stage(wash_out, make_washout(rig.cueing), CuePort),
        outputs=make_outputs(rig),
    )
    _settle(world, setup, start)
    pilot = world.autopilot
    pilot.cruise, pilot.route = scenario.driver.cruise, setup.route
    pilot.stop_at = _stopping_place(setup)
    pilot.route.segment = segment_at(pilot.route, _origin_start(setup) + port.abilities.pivot)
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


def _wheelbase(setup: Setup) -> float:
    axles = setup.scenario.vehicle.axles
    return axles[0].position - axles[-1].position


def _first_axle_start(setup: Setup) -> float:
    """Along the route, m. A network has no apron, so all of the vehicle starts on the route."""
    start, length = setup.scenario.start, setup.length
    earliest, usual = -APRON / 2, -RUN_UP
    if setup.ground.network:
        earliest, usual = 0.0, 0.0
        if length < _wheelbase(setup) + 2 * RUN_UP:
            raise InputError(f"{setup.name}: ground.route: is only {length:.1f} m long; extend it")
    if start is not None and not earliest <= start < length:
        raise InputError(
            f"{setup.name}: start: must be from {earliest:g} m to the road's length, {length:g} m"
        )
    start = usual if start is None else start
    return max(start, _wheelbase(setup) + RUN_UP / 2) if setup.ground.network else start


def _origin_start(setup: Setup) -> float:
    if setup.length == math.inf and setup.scenario.start is None:
        return 0.0
    return _first_axle_start(setup) - setup.scenario.vehicle.axles[0].position


def _start(setup: Setup) -> Start:
    """No faster than the bends ahead, and the stop, allow."""
    route, along = setup.route, _origin_start(setup)
    here, behind, ahead = (point_ahead(route, along + step) for step in (0.0, -0.5, 0.5))
    heading = math.atan2(ahead.y - behind.y, ahead.x - behind.x)
    room = _stopping_place(setup) - _first_axle_start(setup)
    speeds = (value_ahead(route, route.speed, along), stopping_speed(room, setup.deceleration))
    z = value_ahead(route, route.z, along)
    return Start(here.x, here.y, z, heading, min(setup.scenario.driver.cruise, *speeds))


def _stopping_place(setup: Setup) -> float:
    driver, length, deceleration = setup.scenario.driver, setup.length, setup.deceleration
    distance = braking_distance(driver.cruise, deceleration) + driver.cruise
    if setup.ground.network or length - _first_axle_start(setup) > max(SHORT_ROAD, distance):
        return length
    if distance > APRON * 0.9:
        is_capped = deceleration < driver.deceleration
        other_fix = "give it more grip or brakes" if is_capped else "raise driver.deceleration"
        raise InputError(
            f"{setup.name}: driver.speed: there is no room to stop; lower it, or {other_fix}"
        )
    return length + _wheelbase(setup) + distance


def _settle(world: World, setup: Setup, start: Start) -> None:
    """Straight ahead, since a vehicle that turns on the spot is never steady."""
    port, cruise = world.vehicle_port, start.speed
    ahead = (start.x + math.cos(start.heading), start.y + math.sin(start.heading))
    world.autopilot.cruise = cruise
    world.autopilot.route = route_through([start.x, ahead[0]], [start.y, ahead[1]])
    load_ground(world, setup.ground)
    is_steady = _run_treadmill(world)
    speed = port.state.velocity.x
    if port.condition != Condition.SOUND:
        problem = "vehicle: it cannot stand here; check its masses, preloads and hardpoints"
    elif cruise and abs(speed - cruise) > 0.01 * cruise + 0.01:
        problem = (
            f"driver.speed: it cannot hold {cruise:.1f} m/s ({cruise * 3.6:.0f} km/h) "
            "here; lower it, and remember that a bare number is in m/s"
        )
    elif abs(speed - cruise) > 0.01 * cruise + 0.01:
        problem = "ground: the braked vehicle slides; give it less grade or more grip"
    elif not is_steady:
        problem = "vehicle: it does not settle; check its dampers, or choose a smoother start"
    else:
        port.treadmill = ZERO
        return
    raise InputError(f"{setup.name}: {problem}")


@kernel
def _run_treadmill(world: World) -> bool:
    """Drive on the spot until nothing changes. Return whether that happened.

    This finds the equilibrium with the very forces that will hold it, at rest or at speed.
    """
    port, state = world.vehicle_port, world.vehicle_port.state
    force, velocity, change = state.seat_force, state.velocity, 0.0
    for count in range(1, SETTLING_TICKS):
        drive(world.autopilot, port, port.controls)
        run_stage(world.vehicle, port)
        if port.condition != Condition.SOUND:
            break
        change = max(change, norm(state.seat_force - force) + norm(state.velocity - velocity))
        if count % round(0.25 / TICK) == 0:
            if change < STEADY:
                return True
            force, velocity, change = state.seat_force, state.velocity, 0.0
    return port.condition == Condition.SOUND and change < 1e3 * STEADY
