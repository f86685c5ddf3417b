"""Put a scenario and a rig together, and bring the vehicle into equilibrium."""

import math
from dataclasses import dataclass

from jounce.core.channels import Column
from jounce.core.constants import TICK, TICK_RATE
from jounce.core.errors import InputError
from jounce.core.files import Source
from jounce.core.kernel import kernel
from jounce.core.stage import Stage, run_stage
from jounce.core.vectors import ZERO, norm
from jounce.models.autopilot import (
    Autopilot,
    braking_distance,
    drive,
    planned_cornering,
    planned_deceleration,
)
from jounce.models.motion.washout import CuePort, make_washout, wash_out
from jounce.models.vehicle.build import Start, build_vehicle
from jounce.models.vehicle.port import Condition
from jounce.rt.frame import frame_columns
from jounce.rt.outputs import make_outputs
from jounce.rt.rig import Rig, load_rig
from jounce.rt.scenario import MAX_DURATION, Scenario, load_scenario
from jounce.rt.states import State
from jounce.rt.tick import World
from jounce.terrain.ground import APRON, Ground
from jounce.terrain.route import point_ahead

RUN_UP = 2.0  # m from the first axle to the road's start
SHORT_ROAD = 50.0  # m: a road shorter than this is a test section, to be crossed at speed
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
        return cls(name, scenario, rig, Ground.from_spec(scenario.ground))

    def columns(self, *, with_clock: bool) -> list[Column]:
        axes = len(self.rig.table.axes) if self.rig.table else 0
        return frame_columns(self.scenario.vehicle, axes, with_clock=with_clock)

    @property
    def duration(self) -> float | None:
        """The longest that the vehicle drives, or None if it drives until it is stopped."""
        driver, length = self.scenario.driver, self.ground.length
        if self.scenario.duration is None and driver.cruise and length < math.inf:
            distance = length - _first_axle_start(self) + SHORT_ROAD
            braking = planned_deceleration(driver.deceleration, self.scenario.vehicle, self.ground)
            return min(MAX_DURATION, 2 * (distance / driver.cruise + driver.cruise / braking))
        return self.scenario.duration


def build_world(setup: Setup, *, is_raised: bool) -> World:
    """`is_raised` starts the rig running at its neutral pose, for a run with no devices."""
    scenario, rig = setup.scenario, setup.rig
    vehicle, port = build_vehicle(scenario.vehicle, setup.ground, _start(setup))
    world = World(
        duration=round((setup.duration or 0) * TICK_RATE),
        ends_on_arrival=scenario.duration != setup.duration,
        autopilot=Autopilot(
            cruise=scenario.driver.cruise,
            deceleration=planned_deceleration(
                scenario.driver.deceleration, scenario.vehicle, setup.ground
            ),
            cornering=planned_cornering(scenario.vehicle, setup.ground),
            route=setup.ground.route,
            stop_at=math.inf,
            holding=scenario.driver.cruise == 0,
        ),
        vehicle=vehicle,
        vehicle_port=port,
        cueing=Stage(wash_out, make_washout(rig.cueing), CuePort),
        outputs=make_outputs(rig),
    )
    _settle(world, setup)
    world.autopilot.stop_at = _stopping_place(setup)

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


def _first_axle_start(setup: Setup) -> float:
    """Along the route, m."""
    start, length = setup.scenario.start, setup.ground.length
    if start is not None and not -APRON / 2 <= start < length:
        raise InputError(
            f"{setup.name}: start: must be from {-APRON / 2:g} m to the road's length, {length:g} m"
        )
    return -RUN_UP if start is None else start


def _start(setup: Setup) -> Start:
    along = 0.0
    if setup.ground.length < math.inf:
        along = _first_axle_start(setup) - setup.scenario.vehicle.axles[0].position
    here, ahead = (point_ahead(setup.ground.route, along + step) for step in (0.0, 1.0))
    heading = math.atan2(ahead.y - here.y, ahead.x - here.x)
    return Start(here.x, here.y, heading, setup.scenario.driver.cruise)


def _stopping_place(setup: Setup) -> float:
    driver, axles = setup.scenario.driver, setup.scenario.vehicle.axles
    length = setup.ground.length
    deceleration = planned_deceleration(driver.deceleration, setup.scenario.vehicle, setup.ground)
    distance = braking_distance(driver.cruise, deceleration) + driver.cruise
    if length - _first_axle_start(setup) > max(SHORT_ROAD, distance):
        return length
    if distance > APRON * 0.9:
        is_capped = deceleration < driver.deceleration
        other_fix = "give it more grip or brakes" if is_capped else "raise driver.deceleration"
        raise InputError(
            f"{setup.name}: driver.speed: there is no room to stop; lower it, or {other_fix}"
        )
    return length + axles[0].position - axles[-1].position + distance


def _settle(world: World, setup: Setup) -> None:
    is_steady = _run_treadmill(world)
    port, cruise = world.vehicle_port, world.autopilot.cruise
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
