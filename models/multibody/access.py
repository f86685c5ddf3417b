"""What other models read from a mechanism, and how they push on it."""

from typing import NamedTuple

from jounce.core.kernel import inline
from jounce.core.lanes import lane, spread, total
from jounce.core.spatial import Spatial, velocity_at
from jounce.core.vectors import ZERO, Vec, cross, transpose
from jounce.models.multibody.kinematics import (
    chassis_bias,
    present_spin,
    present_velocity,
    rack_lever,
)
from jounce.models.multibody.state import Body, Coordinate, Handle, Mechanism


class Motion(NamedTuple):
    """A body's joint and the axis of its first coordinate, in world axes."""

    position: Vec
    velocity: Vec
    spin: Vec
    axis: Vec


@inline
def _body(mechanism: Mechanism, handle: Handle) -> Body:
    return mechanism.groups[handle.group].bodies[handle.body]


@inline
def joint_of(mechanism: Mechanism, handle: Handle) -> Coordinate:
    return mechanism.groups[handle.group].coordinates[_body(mechanism, handle).first_coordinate]


@inline
def position_of(mechanism: Mechanism, handle: Handle) -> Vec:
    """Of a body's joint, in chassis axes."""
    return lane(_body(mechanism, handle).position, handle.lane)


@inline
def motion_of(mechanism: Mechanism, handle: Handle) -> Motion:
    chassis, body = mechanism.chassis, _body(mechanism, handle)
    position, twist = lane(body.position, handle.lane), lane(body.twist, handle.lane)
    return Motion(
        chassis.position + chassis.axes @ position,
        present_velocity(chassis) + chassis.axes @ velocity_at(twist, position),
        chassis.axes @ twist.angular,
        chassis.axes @ lane(joint_of(mechanism, handle).twist.angular, handle.lane),
    )


@inline
def joint_rate(mechanism: Mechanism, handle: Handle) -> float:
    joint = joint_of(mechanism, handle)
    return lane(joint.rate, handle.lane) + 0.5 * lane(joint.change, handle.lane)


@inline
def apply_load(mechanism: Mechanism, handle: Handle, force: Vec, moment: Vec) -> None:
    """Push on a body at its joint for the next step. Both vectors are in world axes."""
    body, to_chassis = _body(mechanism, handle), transpose(mechanism.chassis.axes)
    force = to_chassis @ force
    moment = to_chassis @ moment + cross(lane(body.position, handle.lane), force)
    body.load += Spatial(moment, force) * handle.lanes


@inline
def apply_effort(mechanism: Mechanism, handle: Handle, effort: float) -> None:
    """Apply a torque or force across a body's joint for the next step."""
    joint_of(mechanism, handle).effort += handle.lanes * effort


@inline
def specific_force(mechanism: Mechanism, point: Vec) -> Vec:
    """What an accelerometer at a point of the chassis read during the last step."""
    chassis = mechanism.chassis
    acceleration = chassis.change * (1.0 / mechanism.step) + chassis_bias(mechanism)
    return _felt(Spatial(present_spin(chassis), ZERO), acceleration, point)


@inline
def _felt(twist: Spatial, acceleration: Spatial, point: Vec) -> Vec:
    return velocity_at(acceleration, point) + cross(twist.angular, velocity_at(twist, point))


@inline
def sense(mechanism: Mechanism, handle: Handle, point: Vec) -> Spatial:
    """The spin and the specific force at a point in a body's own frame, along its own axes."""
    if not handle.body:
        return Spatial(present_spin(mechanism.chassis), specific_force(mechanism, point))
    group, body = mechanism.groups[handle.group], _body(mechanism, handle)
    change, last = mechanism.chassis.change, group.coordinates[body.end_coordinate - 1]
    for column in range(body.end_coordinate):
        if last.carried_by[column]:
            coordinate = group.coordinates[column]
            change += lane(coordinate.twist * coordinate.change, handle.lane)
    acceleration = change * (1.0 / mechanism.step) + lane(body.bias, handle.lane)
    axes, twist = lane(body.axes, handle.lane), lane(body.twist, handle.lane)
    felt = _felt(twist, acceleration, lane(body.position, handle.lane) + axes @ point)
    return Spatial(transpose(axes) @ twist.angular, transpose(axes) @ felt)


@inline
def apply_wrench(mechanism: Mechanism, handle: Handle, wrench: Spatial) -> None:
    """For the next step, in chassis axes and about its origin. Body 0 is the chassis."""
    if handle.body:
        _body(mechanism, handle).load += wrench * handle.lanes
    else:
        mechanism.chassis.load += wrench


@inline
def rack_force(mechanism: Mechanism) -> float:
    """The force with which the linkage pushes the steering rack along its travel, N."""
    force = spread(0.0)
    for index in range(mechanism.group_count):
        group, pushing = mechanism.groups[index], spread(0.0)
        for number in range(group.cut_count):
            cut = group.cuts[number]
            if not cut.is_ball:
                pushing -= group.equations[cut.first_equation].tension * rack_lever(group, cut)
        for number in range(group.strut_count):
            strut = group.struts[number]
            if strut.is_steered:
                pushing += strut.force * rack_lever(group, strut.connection)
        force += pushing * group.weight
    return total(force)
