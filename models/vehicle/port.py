"""What goes into a vehicle stage and what comes out. Axes are those of ISO 8855."""

from enum import IntEnum
from typing import Annotated

from jounce.core.channels import Channel
from jounce.core.records import Array, Record
from jounce.core.vectors import Vec

MAX_WHEELS = 12
MAX_GEARS = 18
MAX_SENSORS = 8


class Condition(IntEnum):
    SOUND = 0
    OFF_MAP = 1
    ROLLED_OVER = 2
    DIVERGED = 3
    CRASHED = 4


class Controls(Record):
    throttle: Annotated[float, Channel("driver.throttle")]  # 0 to 1
    brake: Annotated[float, Channel("driver.brake")]  # 0 to 1
    steering: Annotated[float, Channel("driver.steering", "rad")]  # at the steering wheel, + left
    selector: Annotated[int, Channel("driver.selector")]  # a Selector
    gear: Annotated[int, Channel("driver.gear")]  # to hold in drive; 0 lets the gearbox choose
    parking_brake: Annotated[float, Channel("driver.parking_brake")]  # 0 to 1


class WheelState(Record):
    load: Annotated[float, Channel("load", "N")]
    fx: Annotated[float, Channel("fx", "N")]
    fy: Annotated[float, Channel("fy", "N")]
    mz: Annotated[float, Channel("mz", "N*m")]
    slip: Annotated[float, Channel("slip")]
    slip_angle: Annotated[float, Channel("slip_angle", "rad")]
    spin: Annotated[float, Channel("spin", "rad/s")]
    travel: Annotated[float, Channel("travel", "m")]
    sinkage: Annotated[float, Channel("sinkage", "m")]  # zero on firm ground
    material: Annotated[int, Channel("material")]  # its number in the ground's library
    water: Annotated[float, Channel("water", "m")]


class PowertrainState(Record):
    engine_speed: Annotated[float, Channel("engine.speed", "rad/s")]
    engine_torque: Annotated[float, Channel("engine.torque", "N*m")]
    power: Annotated[float, Channel("engine.power", "W")]
    gear: Annotated[int, Channel("engine.gear")]  # -1 is reverse, and 0 neutral
    input_speed: Annotated[float, Channel("gearbox.speed", "rad/s")]
    drive_torque: Annotated[float, Channel("driveline.torque", "N*m")]  # at all the wheels together
    abs_wheels: Annotated[int, Channel("abs.wheels")]  # how many it is releasing


class SensorState(Record):
    """In the axes of its body."""

    force: Annotated[Vec, Channel("a{}", "m/s^2")]  # specific force
    spin: Annotated[Vec, Channel("{}_rate", "rad/s", ("roll", "pitch", "yaw"))]


class VehicleState(Record):
    position: Annotated[Vec, Channel("vehicle.{}", "m")]
    angles: Annotated[Vec, Channel("vehicle.{}", "rad", ("roll", "pitch", "yaw"))]
    velocity: Annotated[Vec, Channel("vehicle.{}", "m/s", ("speed", "vy", "vz"))]  # chassis axes
    spin: Annotated[Vec, Channel("vehicle.{}_rate", "rad/s", ("roll", "pitch", "yaw"))]
    loop_error: Annotated[float, Channel("vehicle.loop_error", "m")]
    seat_force: Annotated[Vec, Channel("seat.a{}", "m/s^2")]  # specific force
    steering_feel: Annotated[float, Channel("steering.feel", "N*m")]
    powertrain: PowertrainState
    wheels: Annotated[Array[WheelState], MAX_WHEELS, Channel("wheel.{}")]
    sensors: Annotated[Array[SensorState], MAX_SENSORS, Channel("sensor.{}")]


class Abilities(Record):
    """What a driver has learnt about the vehicle. Accelerations leave out grade and drag."""

    full_throttle: float  # m/s^2, in the present gear
    coasting: float  # m/s^2, with both pedals released
    full_brake: float  # m/s^2, as a positive number
    steering_per_curvature: float  # rad at the steering wheel per 1/m
    lock: float  # rad at the steering wheel
    front: float  # how far the first axle is ahead of the origin, m
    pivot: float  # likewise the point that does not move sideways in a slow turn


class VehiclePort(Record):
    controls: Controls
    treadmill: Vec  # a unit vector along which the vehicle is kept in place, or zero
    # The results.
    condition: int
    abilities: Abilities
    state: VehicleState
