"""Romano and Schultz's integrator, as a cross-check: the explicit midpoint rule at 500 Hz.

It shares the default integrator's equations of motion and nothing of its stepping. Springs and
dampers are explicit, and cut joints act on accelerations and are then projected shut.

One of its steps spans four ticks, so that tyres and drive keep their own rate. Loads count at the
step's start and middle. In between, the state lies on the rule's own straight lines.
"""

from typing import Annotated

from jounce.core.kernel import inline, kernel
from jounce.core.lanes import maximum, spread
from jounce.core.records import Array, Record
from jounce.core.spatial import NULL, Spatial, velocity_at
from jounce.core.vectors import IDENTITY, ZERO, Vec, cross, dot, transpose
from jounce.models.multibody import equations, kinematics, step
from jounce.models.multibody.state import (
    MAX_BODIES,
    MAX_COORDINATES,
    MAX_GROUPS,
    Body,
    Chassis,
    Connection,
    Coordinate,
    Group,
    Mechanism,
)

TICKS = 4  # in a step


class Joints(Record):
    bodies: Annotated[Array[Body], MAX_BODIES + 1]
    coordinates: Annotated[Array[Coordinate], MAX_COORDINATES]


class Stance(Record):
    """A mechanism's positions and rates, and in each `change` its acceleration times a tick."""

    chassis: Chassis
    groups: Annotated[Array[Joints], MAX_GROUPS]


class Midpoint(Record):
    tick: int  # within the step
    start: Stance
    slope: Stance  # where the derivatives were last taken
    left_at: Vec  # the chassis's position, which a treadmill may then change


@kernel
def advance_by_midpoint(rule: Midpoint, mechanism: Mechanism) -> None:
    rule.start.chassis.position += mechanism.chassis.position - rule.left_at
    _accelerate(mechanism)
    if rule.tick % 2 == 0:
        _keep(mechanism, rule.slope)
    if rule.tick == 0:
        _keep(mechanism, rule.start)
    _extrapolate(mechanism, rule.start, rule.slope, rule.tick + 1)
    _project(mechanism)
    rule.tick, rule.left_at = (rule.tick + 1) % TICKS, mechanism.chassis.position


@inline
def _keep(mechanism: Mechanism, stance: Stance) -> None:
    stance.chassis = mechanism.chassis
    for index in range(mechanism.group_count):
        group, kept = mechanism.groups[index], stance.groups[index]
        kept.bodies, kept.coordinates = group.bodies, group.coordinates


@inline
def _accelerate(mechanism: Mechanism) -> None:
    """Use up the loads. The rates that come in are staggered, as everything outside expects."""
    chassis = mechanism.chassis
    chassis.spin, chassis.velocity = (
        kinematics.present_spin(chassis),
        kinematics.present_velocity(chassis),
    )
    chassis.change = NULL
    for index in range(mechanism.group_count):
        group = mechanism.groups[index]
        for row in range(group.coordinate_count):
            joint = group.coordinates[row]
            joint.rate, joint.change = joint.rate + 0.5 * joint.change, 0.0
    impulse = step.assemble_equations(mechanism, 0.0)
    for index in range(mechanism.group_count):
        _ask_not_to_part(mechanism.groups[index], mechanism.step)
    chassis.change = step.solve(mechanism, impulse)
    for index in range(mechanism.group_count):
        group = mechanism.groups[index]
        for row in range(group.coordinate_count):
            group.coordinates[row].change = group.equations[row].value
        for row in range(group.coordinate_count, group.equation_count):
            group.equations[row].tension = group.equations[row].value * (1.0 / mechanism.step)


@inline
def _ask_not_to_part(group: Group, tick: float) -> None:
    """Each cut joint must cancel the parting that the present rates alone would bring."""
    for index in range(group.cut_count):
        cut = group.cuts[index]
        span = spread(ZERO) if cut.is_ball else cut.direction * cut.length
        first = _point_motion(group.bodies[cut.first_body], cut.position)
        second = _point_motion(group.bodies[cut.second_body], cut.position - span)
        velocity, parting = first[0] - second[0], first[1] - second[1]
        if cut.is_ball:
            for axis in range(3):
                group.equations[cut.first_equation + axis].value = parting[axis] * -tick
        else:
            swing = cross(velocity, cut.direction)
            along = dot(parting, cut.direction) + dot(swing, swing) / cut.length
            group.equations[cut.first_equation].value = along * -tick


@inline
def _point_motion(body: Body, point: Vec) -> tuple[Vec, Vec]:
    velocity = velocity_at(body.twist, point)
    return velocity, velocity_at(body.bias, point) + cross(body.twist.angular, velocity)


@inline
def _extrapolate(mechanism: Mechanism, start: Stance, slope: Stance, ticks: int) -> None:
    chassis, then = mechanism.chassis, slope.chassis
    chassis.position, chassis.attitude = start.chassis.position, start.chassis.attitude
    chassis.spin, chassis.velocity = then.spin, then.velocity
    step.move_chassis(chassis, ticks * mechanism.step)
    gain = then.axes @ then.change.linear
    chassis.change = Spatial(then.change.angular, transpose(chassis.axes) @ gain)
    chassis.spin = start.chassis.spin + then.change.angular * (ticks - 0.5)
    chassis.velocity = start.chassis.velocity + gain * (ticks - 0.5)
    for index in range(mechanism.group_count):
        group, first, later = mechanism.groups[index], start.groups[index], slope.groups[index]
        for number in range(1, group.body_count):
            body = group.bodies[number]
            body.turn, body.offset = first.bodies[number].turn, first.bodies[number].offset
        for row in range(group.coordinate_count):
            joint, change = group.coordinates[row], later.coordinates[row].change
            joint.position, joint.change = first.coordinates[row].position, change
            joint.rate = first.coordinates[row].rate + change * (ticks - 0.5)
            group.equations[row].value = later.coordinates[row].rate
        kinematics.move_bodies(group, ticks * mechanism.step)


@inline
def _project(mechanism: Mechanism) -> None:
    """Shut the loops, in position and then in rate, by the least change in the mass's measure."""
    for _ in range(step.MAX_PASSES):
        mechanism.loop_error = 0.0
        for index in range(mechanism.group_count):
            gap = kinematics.measure_gaps(mechanism.groups[index], mechanism.rack)
            mechanism.loop_error = maximum(mechanism.loop_error, gap)
            step.ask_to_close(mechanism.groups[index], mechanism.step)
        if mechanism.loop_error <= step.CLOSED:
            break
        step.solve(mechanism, NULL)
        for index in range(mechanism.group_count):
            kinematics.move_bodies(mechanism.groups[index], mechanism.step)

    for index in range(mechanism.group_count):
        group = mechanism.groups[index]
        kinematics.spread_motion(mechanism, group)
        step.ask_to_close(group, mechanism.step)
        for number in range(group.cut_count):
            _ask_to_stop(group, group.cuts[number], mechanism.rack_speed)
    recoil, chassis = step.solve(mechanism, NULL), mechanism.chassis
    chassis.spin += recoil.angular
    chassis.velocity += chassis.axes @ recoil.linear
    for index in range(mechanism.group_count):
        group = mechanism.groups[index]
        for row in range(group.coordinate_count):
            group.coordinates[row].rate += group.equations[row].value
        kinematics.spread_motion(mechanism, group)


@inline
def _ask_to_stop(group: Group, cut: Connection, rack_speed: float) -> None:
    for axis in range(3 if cut.is_ball else 1):
        rate = equations.project(
            group, cut, spread(IDENTITY[axis]) if cut.is_ball else cut.direction
        )
        for column in range(group.coordinate_count):
            rate += group.scratch[column] * (0.5 * group.coordinates[column].change)
        rate += kinematics.rack_lever(group, cut) * rack_speed
        group.equations[cut.first_equation + axis].value = -rate
