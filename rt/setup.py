"""What a run is made from, and where on its route it starts and stops."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jounce.core.channels import Column
from jounce.core.constants import GRAVITY, TICK
from jounce.core.errors import InputError
from jounce.core.files import Source
from jounce.models.autopilot import (
    CORNERING,
    GENTLEST,
    braking_distance,
    planned_cornering,
    planned_deceleration,
    stopping_speed,
)
from jounce.models.planning import driven_line, planned_speeds
from jounce.models.vehicle.build import Start
from jounce.models.vehicle.spec import Vehicle
from jounce.rt.driver import Driver
from jounce.rt.frame import frame_columns
from jounce.rt.rig import Rig, load_rig
from jounce.rt.scenario import MAX_DURATION, Scenario, load_scenario
from jounce.rt.scripting import Driving, read_driving
from jounce.terrain.ground import APRON, Ground
from jounce.terrain.ground_spec import GroundSpec
from jounce.terrain.route import Route, point_ahead, value_ahead

RUN_UP = 2.0  # m from the first axle to the road's start
SHORT_ROAD = 50.0  # m: a road shorter than this is a test section, to be crossed at speed
IN_BENDS = 0.7  # the share of its cornering that the autopilot plans to use
FLAT_OUT = 50.0  # m/s, to allow for when the autopilot does not have the throttle
UNBOUNDED = 2 * GRAVITY  # m/s^2 of cornering on a test path: the tyres set the limit


@dataclass(frozen=True)
class Setup:
    """Everything that a run is made from, read and checked."""

    name: str  # of the scenario, for messages
    scenario: Scenario
    rig: Rig
    ground: Ground
    driving: Driving

    @classmethod
    def load(
        cls,
        source: Source,
        rig: Source | Rig = "emulated",
        duration: float | str | None = None,
        vehicle: Source | None = None,
    ) -> "Setup":
        scenario = load_scenario(source, duration, vehicle)
        name = "scenario" if isinstance(source, dict) else str(source)
        rig = rig if isinstance(rig, Rig) else load_rig(rig)
        return cls.of(name, scenario, rig)

    @classmethod
    def of(cls, name: str, scenario: Scenario, rig: Rig) -> "Setup":
        driving = read_driving(name, scenario.driver, scenario.vehicle)
        if scenario.duration is None and (driving.duration or 0.0) > MAX_DURATION:
            raise InputError(
                f"{name}: driver: goes on for over 7 days; check the unit of its times"
            )
        ground = routed_ground(name, scenario.ground, _reach(scenario, driving))
        return cls(name, scenario, rig, ground, driving)

    @classmethod
    def on_level_ground(cls, name: str, vehicle: Vehicle, speed: float = 0.0) -> "Setup":
        ground, driver = GroundSpec(flat="asphalt"), Driver(speed=speed)
        scenario = Scenario(vehicle=vehicle, ground=ground, driver=driver)
        return cls.of(name, scenario, load_rig("emulated"))

    def columns(self, *, with_clock: bool) -> list[Column]:
        axes = len(self.rig.table.axes) if self.rig.table else 0
        return frame_columns(self.scenario.vehicle, axes, with_clock=with_clock)

    @property
    def duration(self) -> float | None:
        """The longest that the vehicle drives, or None if it drives until it is stopped."""
        given, cruise = given_duration(self.scenario, self.driving), self.driving.start_speed
        if given is None and cruise and self.length < math.inf:
            time = np.trapezoid(1 / np.minimum(cruise, self.route.speed), self.route.distance)
            time += (SHORT_ROAD - first_axle_start(self)) / cruise
            return min(MAX_DURATION, 2 * (float(time) + cruise / self.deceleration))
        return given

    @property
    def length(self) -> float:
        """Of the route, m; infinite where the ground has no end."""
        is_endless = self.scenario.ground.flat and not self.scenario.driver.path
        return math.inf if is_endless else float(self.route.distance[-1])

    @property
    def is_test_path(self) -> bool:
        return bool(self.scenario.driver.path and self.scenario.driver.path.is_test)

    @property
    def cornering(self) -> float:
        wish = self.scenario.driver.cornering
        if self.is_test_path:
            return wish or UNBOUNDED
        return planned_cornering(wish or CORNERING, self.scenario.vehicle, self.ground)

    @property
    def deceleration(self) -> float:
        scenario = self.scenario
        return planned_deceleration(scenario.driver.deceleration, scenario.vehicle, self.ground)

    @cached_property
    def route(self) -> Route:
        """The driver's path, or else the ground's route, as this vehicle will drive it."""
        path, wheelbase = self.scenario.driver.path, _wheelbase(self)
        if path:
            try:
                route = path.route(wheelbase, _reach(self.scenario, self.driving))
            except InputError as error:
                raise InputError(f"{self.name}: driver.path: {error}") from None
            is_planned = not path.is_test
        else:
            route = driven_line(self.ground.route, wheelbase)
            is_planned = bool(self.ground.network) or route.distance[-1] > SHORT_ROAD
        if is_planned:
            sideways = IN_BENDS * self.cornering
            route.speed = planned_speeds(route, sideways, self.deceleration, wheelbase)
        return route


def given_duration(scenario: Scenario, driving: Driving) -> float | None:
    scripted = driving.duration
    return scenario.duration or (scripted and max(TICK, scripted))


def fastest_speed(scenario: Scenario, driving: Driving) -> float:
    is_open = scenario.driver.speed == "cab" or "throttle" in driving.series
    return max(driving.top_speed, FLAT_OUT * is_open)


def _reach(scenario: Scenario, driving: Driving) -> float:
    """How far a route must go, if it can be lapped, never to end within the duration."""
    duration, speed = given_duration(scenario, driving), fastest_speed(scenario, driving)
    driven = speed * duration + braking_distance(speed, GENTLEST) if duration else 0.0
    return (scenario.start or 0.0) + driven


def routed_ground(name: str, spec: GroundSpec, distance: float) -> Ground:
    """`name` is the file that holds `spec`."""
    try:
        ground = Ground.from_spec(spec, distance)
        assert ground.route  # found now, so that its errors are named too
    except InputError as error:  # which names a file of the ground's, or else only a key
        raise InputError(f"{name}: " * str(error).startswith("ground.") + str(error)) from None
    return ground


def _wheelbase(setup: Setup) -> float:
    axles = setup.scenario.vehicle.axles
    return axles[0].position - axles[-1].position


def first_axle_start(setup: Setup) -> float:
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


def origin_start(setup: Setup) -> float:
    if setup.scenario.ground.flat and setup.scenario.start is None:
        return 0.0
    return first_axle_start(setup) - setup.scenario.vehicle.axles[0].position


def starting_pose(setup: Setup) -> Start:
    """No faster than the bends ahead, and the stop, allow."""
    route, along = setup.route, origin_start(setup)
    here, behind, ahead = (point_ahead(route, along + step) for step in (0.0, -0.5, 0.5))
    heading = math.atan2(ahead.y - behind.y, ahead.x - behind.x)
    room = stopping_place(setup) - along - setup.scenario.vehicle.axles[0].position
    speeds = (value_ahead(route, route.speed, along), stopping_speed(room, setup.deceleration))
    z = value_ahead(route, route.z, along)
    return Start(here.x, here.y, z, heading, min(setup.driving.start_speed, *speeds))


def stopping_place(setup: Setup) -> float:
    driver, length, deceleration = setup.scenario.driver, setup.length, setup.deceleration
    distance = braking_distance(setup.driving.top_speed, deceleration) + setup.driving.top_speed
    if driver.path:
        return length + (_wheelbase(setup) + distance) * driver.path.is_test
    if setup.ground.network or length - first_axle_start(setup) > max(SHORT_ROAD, distance):
        return length
    if distance > APRON * 0.9:
        is_capped = deceleration < driver.deceleration
        other_fix = "give it more grip or brakes" if is_capped else "raise driver.deceleration"
        raise InputError(
            f"{setup.name}: driver.speed: there is no room to stop; lower it, or {other_fix}"
        )
    return length + _wheelbase(setup) + distance
