"""The vehicle stage: one tick of tyres, brakes, drive, steering and the mechanism."""

import math
from typing import Annotated

from jounce.core.constants import GRAVITY, TICK
from jounce.core.filters import Section, filtered, slewed
from jounce.core.kernel import inline, kernel
from jounce.core.lanes import clamp
from jounce.core.records import Array, Record
from jounce.core.spatial import Spatial, force_at
from jounce.core.stage import Stage, run_stage
from jounce.core.vectors import Z_AXIS, ZERO, Vec, cross, dot, euler_angles, norm, transpose
from jounce.models.multibody import access
from jounce.models.multibody.description import Signal
from jounce.models.multibody.kinematics import present_spin, present_velocity
from jounce.models.multibody.state import Handle, Mechanism
from jounce.models.vehicle.contact import Contact, to_world, touch
from jounce.models.vehicle.envelope import Strip
from jounce.models.vehicle.port import MAX_SENSORS, MAX_WHEELS, Condition, VehiclePort, WheelState
from jounce.models.vehicle.powertrain.port import DrivePort
from jounce.terrain.query import Probe

AIR_DENSITY = 1.2  # kg/m^3
STEERING_SPEED = 25.0  # rad/s at the steering wheel: faster than hands, slower than a glitch
CRASH = 10 * GRAVITY  # m/s^2 at the seat
UPRIGHT = math.cos(math.radians(70))  # the body has no contact, so beyond this it has rolled over
TORN = 1e-6  # m: a cut joint that cannot be closed further has been pulled past its reach
HELD_SIDEWAYS = 0.8  # the share of its sideways motion that a vehicle loses on the treadmill


class Wheel(Record):
    handle: Handle
    differential: Handle  # the body that carries it
    carrier: Handle  # the body that its suspension is on
    anti_roll: float  # N per metre of travel more than the other side's
    design_height: float  # of the hub, chassis axes
    strip: Strip
    tyre: Stage[Contact]
    contact: Contact


class Sensor(Record):
    handle: Handle
    point: Vec  # in its body's frame


class SteeringGear(Record):
    rack_per_radian: float  # at the steering wheel
    felt_share: float  # of the rack's force, after power assistance
    angle: float
    compliance: Section
    feel: Section


class VehicleModel(Record):
    seat: Vec
    drag_area: float
    drag_centre: Vec
    acceleration_per_torque: float  # at the wheels
    wheel_count: int
    sensor_count: int
    time: float  # s, which stands still on the treadmill
    probe: Probe
    steering: SteeringGear
    powertrain: Stage[DrivePort]
    drive: DrivePort
    wheels: Annotated[Array[Wheel], MAX_WHEELS]
    sensors: Annotated[Array[Sensor], MAX_SENSORS]
    integrator: Stage[Mechanism]
    mechanism: Mechanism


@kernel
def step_vehicle(vehicle: VehicleModel, port: VehiclePort) -> None:
    mechanism, controls = vehicle.mechanism, port.controls
    _drive(vehicle, port)
    for index in range(vehicle.wheel_count):
        wheel, driven = vehicle.wheels[index], vehicle.drive.wheels[index]
        _load_wheel(vehicle, wheel, driven.shaft_torque, port.state.wheels[index])
        access.apply_effort(mechanism, wheel.handle, driven.hub_torque)
        if wheel.strip.is_off_map:
            port.condition = Condition.OFF_MAP
            return
    _resist_roll(vehicle, port)
    _push_air(vehicle)
    _signal(vehicle, port)
    _steer(vehicle, clamp(controls.steering, -port.abilities.lock, port.abilities.lock))

    before = mechanism.chassis.position
    run_stage(vehicle.integrator, mechanism)
    mechanism.chassis.position -= _taken_back(mechanism.chassis.position - before, port.treadmill)
    _report(vehicle, port)


@inline
def _taken_back(moved: Vec, treadmill: Vec) -> Vec:
    """All of the way along the treadmill, and most of the way across it.

    On the spot, each wheel stays in one groove of a rough ground, which a driver at speed would
    weave in for ever. Slowing the drift damps that, and leaves the equilibrium where it is.
    """
    across = cross(Z_AXIS, treadmill)
    return treadmill * dot(moved, treadmill) + across * (HELD_SIDEWAYS * dot(moved, across))


@inline
def _drive(vehicle: VehicleModel, port: VehiclePort) -> None:
    drive = vehicle.drive
    drive.controls = port.controls
    drive.curvature = vehicle.steering.angle / port.abilities.steering_per_curvature
    for index in range(vehicle.wheel_count):
        wheel, driven = vehicle.wheels[index], drive.wheels[index]
        spin = access.joint_rate(vehicle.mechanism, wheel.handle)
        driven.spin = port.state.wheels[index].spin = spin
        driven.road_speed = wheel.contact.forward_speed
    run_stage(vehicle.powertrain, drive)


@inline
def _load_wheel(vehicle: VehicleModel, wheel: Wheel, drive: float, state: WheelState) -> None:
    mechanism, chassis, contact = vehicle.mechanism, vehicle.mechanism.chassis, wheel.contact
    motion = access.motion_of(mechanism, wheel.handle)
    frame = touch(contact, wheel.strip, vehicle.probe, motion)
    run_stage(wheel.tyre, contact)
    force = to_world(frame, contact.force)
    moment = to_world(frame, contact.moment) + cross(frame.arm, force)
    access.apply_load(mechanism, wheel.handle, force, moment + motion.axis * drive)
    reaction = Spatial(transpose(chassis.axes) @ motion.axis * -drive, ZERO)
    access.apply_wrench(mechanism, wheel.differential, reaction)

    state.fx, state.fy, state.load = contact.force
    state.mz, state.slip, state.slip_angle = contact.moment.z, contact.slip, contact.slip_angle
    state.material, state.water = contact.material, contact.water
    state.travel = dot(motion.position - chassis.position, chassis.axes.z) - wheel.design_height


@inline
def _resist_roll(vehicle: VehicleModel, port: VehiclePort) -> None:
    """A bar is a force at each hub, which leaves the two corners free to run as lanes."""
    mechanism, states = vehicle.mechanism, port.state.wheels
    for index in range(vehicle.wheel_count):
        wheel = vehicle.wheels[index]
        if wheel.anti_roll:
            force = Z_AXIS * (wheel.anti_roll * (states[index ^ 1].travel - states[index].travel))
            wrench = force_at(access.position_of(mechanism, wheel.handle), force)
            access.apply_wrench(mechanism, wheel.handle, wrench)
            access.apply_wrench(mechanism, wheel.carrier, wrench * -1.0)


@inline
def _signal(vehicle: VehicleModel, port: VehiclePort) -> None:
    signals, controls = vehicle.mechanism.signals, port.controls
    vehicle.time += 0.0 if dot(port.treadmill, port.treadmill) else TICK
    signals[Signal.TIME.value], signals[Signal.SPEED.value] = vehicle.time, port.state.velocity.x
    signals[Signal.THROTTLE.value], signals[Signal.BRAKE.value] = controls.throttle, controls.brake
    signals[Signal.STEERING.value] = vehicle.steering.angle


@inline
def _push_air(vehicle: VehicleModel) -> None:
    chassis = vehicle.mechanism.chassis
    velocity = transpose(chassis.axes) @ chassis.velocity
    drag = velocity * (-0.5 * AIR_DENSITY * vehicle.drag_area * norm(velocity))
    chassis.load += force_at(vehicle.drag_centre, drag)


@inline
def _steer(vehicle: VehicleModel, angle: float) -> None:
    gear = vehicle.steering
    gear.angle = slewed(gear.angle, angle, STEERING_SPEED)
    mechanism, rack = (
        vehicle.mechanism,
        filtered(gear.compliance, gear.angle) * gear.rack_per_radian,
    )
    mechanism.rack, mechanism.rack_speed = rack, (rack - mechanism.rack) * (1 / TICK)


@inline
def _report(vehicle: VehicleModel, port: VehiclePort) -> None:
    mechanism, chassis, state = vehicle.mechanism, vehicle.mechanism.chassis, port.state
    state.position = chassis.position
    state.angles = euler_angles(chassis.axes)
    state.velocity = transpose(chassis.axes) @ present_velocity(chassis)
    state.spin = present_spin(chassis)
    state.loop_error = mechanism.loop_error
    state.seat_force = access.specific_force(mechanism, vehicle.seat)
    for index in range(vehicle.sensor_count):
        sensor, reading = vehicle.sensors[index], state.sensors[index]
        reading.spin, reading.force = access.sense(mechanism, sensor.handle, sensor.point)

    gear, train = vehicle.steering, vehicle.drive
    torque = access.rack_force(mechanism) * gear.rack_per_radian * gear.felt_share
    state.steering_feel = filtered(gear.feel, torque)
    state.powertrain = train.state
    port.abilities.full_throttle = train.most * vehicle.acceleration_per_torque
    port.abilities.coasting = train.least * vehicle.acceleration_per_torque

    if not (mechanism.loop_error < TORN and math.isfinite(norm(state.seat_force + state.spin))):
        port.condition = Condition.DIVERGED
    elif chassis.axes.z.z < UPRIGHT:
        port.condition = Condition.ROLLED_OVER
    elif norm(state.seat_force) > CRASH:
        port.condition = Condition.CRASHED
