"""A powertrain on a mass that moves in a straight line, with a grip of its own under each wheel."""

from typing import Annotated

import numpy as np

from jounce.core.constants import GRAVITY, TICK, TICK_RATE, Selector
from jounce.core.kernel import kernel
from jounce.core.lanes import clamp
from jounce.core.records import Array, Items, Record
from jounce.core.stage import Stage, run_stage
from jounce.models.vehicle.port import MAX_WHEELS, PowertrainState
from jounce.models.vehicle.powertrain.port import DrivePort
from jounce.models.vehicle.powertrain.stage import AxleDrive, PowertrainSpec, WheelFacts

PerWheel = Annotated[Array[float], MAX_WHEELS]
RINGING = 300.0  # rad/s of a wheel on its tyre
SLIP_STIFFNESS = 20.0


class Row(Record):
    speed: float
    state: PowertrainState
    spin: PerWheel
    drive: PerWheel  # from the shaft
    force: PerWheel  # from the road


class Sledge(Record):
    count: int
    mass: float
    radius: float
    inertia: float
    resistance: float  # force over weight
    grip: PerWheel
    stage: Stage[DrivePort]
    port: DrivePort
    carcass: PerWheel
    now: Row
    rows: Items[Row]


@kernel
def roll(sledge: Sledge, ticks: int) -> None:
    now, load = sledge.now, sledge.mass * GRAVITY / sledge.count
    stiffness = sledge.inertia * (RINGING / sledge.radius) ** 2
    for tick in range(ticks):
        run_stage(sledge.stage, sledge.port)
        push = -sledge.resistance * sledge.mass * GRAVITY * clamp(now.speed * 10.0, -1.0, 1.0)
        for index in range(sledge.count):
            wheel, most = sledge.port.wheels[index], sledge.grip[index] * load
            wound = stiffness * (wheel.spin * sledge.radius - now.speed) * TICK
            relaxing = stiffness * abs(now.speed) * TICK / (SLIP_STIFFNESS * load)
            before = sledge.carcass[index]
            after = sledge.carcass[index] = clamp((before + wound) / (1 + relaxing), -most, most)
            force = clamp(after + (after - before) / (RINGING * TICK), -most, most)
            torque = wheel.shaft_torque + wheel.hub_torque - force * sledge.radius
            wheel.spin, wheel.road_speed = wheel.spin + torque * TICK / sledge.inertia, now.speed
            now.spin[index], now.drive[index], now.force[index] = (
                wheel.spin,
                wheel.shaft_torque,
                force,
            )
            push += force
        now.speed += push * TICK / sledge.mass
        now.state = sledge.port.state
        sledge.rows[tick] = now


class StraightLine:
    def __init__(self, powertrain, axles, body, speed=0.0, grip=0.8):
        """`body` has the mass, each wheel's radius and inertia, and optionally a resistance."""
        spec, axles = PowertrainSpec(**powertrain), [AxleDrive(**axle) for axle in axles]
        spec.check_axles(axles)
        wheels = [WheelFacts(a, y, body["inertia"], body["radius"]) for a in axles for y in (1, -1)]
        grips = np.broadcast_to(grip, len(wheels))
        self.sledge = Sledge(count=len(wheels), grip=grips, stage=spec.stage(wheels, speed), **body)
        self.sledge.now.speed = speed
        for wheel in self.sledge.port.wheels:
            wheel.spin, wheel.road_speed = speed / body["radius"], speed

    def run(self, seconds, throttle=0.0, brake=0.0, selector="drive", gear=0):
        """Every tick's `Row`, as a record array."""
        controls, ticks = self.sledge.port.controls, round(seconds * TICK_RATE)
        controls.throttle, controls.brake, controls.gear = throttle, brake, gear
        controls.selector = Selector[selector.upper()]
        self.sledge.rows = Items(Row, ticks)
        roll(self.sledge, ticks)
        return self.sledge.rows.table.view(np.recarray)
