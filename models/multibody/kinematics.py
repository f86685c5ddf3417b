"""Outward recursions: where each body is and how it moves."""

from jounce.core.kernel import inline
from jounce.core.lanes import highest, maximum, spread, sqrt
from jounce.core.spatial import NULL, Spatial, carried_twist
from jounce.core.vectors import (
    ZERO,
    Vec,
    compose,
    cross,
    dot,
    norm,
    renormalised,
    rotation_matrix,
    small_turn,
    transpose,
)
from jounce.models.multibody.state import Chassis, Connection, Group, Mechanism


@inline
def move_bodies(group: Group, step: float) -> None:
    """Move each joint for one step at the rate in its equation's value, and place the bodies."""
    for index in range(1, group.body_count):
        body = group.bodies[index]
        turn = slide = spread(ZERO)
        for row in range(body.first_coordinate, body.end_coordinate):
            distance = group.equations[row].value * step
            group.coordinates[row].position += distance
            turn += group.coordinates[row].turn * distance
            slide += group.coordinates[row].slide * distance
        body.turn = renormalised(compose(small_turn(turn), body.turn))
        body.offset += slide

        parent = group.bodies[body.parent]
        body.position = parent.position + parent.axes @ body.offset
        body.attitude = compose(parent.attitude, body.turn)
        body.axes = rotation_matrix(body.attitude)


@inline
def locate(group: Group, connection: Connection, rack: float) -> Vec:
    """Place a connection's first point, and return the vector to it from the second."""
    first, second = group.bodies[connection.first_body], group.bodies[connection.second_body]
    point = connection.first_point + connection.rack * rack
    connection.position = first.position + first.axes @ point
    return connection.position - second.position - second.axes @ connection.second_point


@inline
def measure_line(connection: Connection, span: Vec) -> None:
    connection.length = norm(span)
    connection.direction = span * (1.0 / connection.length)


@inline
def rack_lever(group: Group, line: Connection) -> float:
    """How much a metre of rack parts a line's ends."""
    return dot(line.direction, group.bodies[line.first_body].axes @ line.rack)


@inline
def measure_gaps(group: Group, rack: float) -> float:
    """Store each constraint's gap, and return the widest."""
    widest = spread(0.0)  # squared
    for index in range(group.cut_count):
        cut = group.cuts[index]
        span = locate(group, cut, rack)
        row = cut.first_equation
        if cut.is_ball:
            for axis in range(3):
                group.equations[row + axis].gap = span[axis]
            widest = maximum(widest, dot(span, span))
        else:
            measure_line(cut, span)
            gap = group.equations[row].gap = cut.length - cut.design_length
            widest = maximum(widest, gap * gap)
    return sqrt(highest(widest))


@inline
def present_spin(chassis: Chassis) -> Vec:
    return chassis.spin + chassis.change.angular * 0.5


@inline
def present_velocity(chassis: Chassis) -> Vec:
    return chassis.velocity + chassis.axes @ chassis.change.linear * 0.5


@inline
def chassis_bias(mechanism: Mechanism) -> Spatial:
    """Gravity enters as an upward acceleration of the frame."""
    return Spatial(ZERO, -(transpose(mechanism.chassis.axes) @ mechanism.gravity))


@inline
def spread_motion(mechanism: Mechanism, group: Group) -> None:
    """Carry twists and bias accelerations from the chassis outward."""
    group.bodies[0].twist = spread(Spatial(present_spin(mechanism.chassis), ZERO))
    group.bodies[0].bias = spread(chassis_bias(mechanism))
    for index in range(1, group.body_count):
        body = group.bodies[index]
        parent = group.bodies[body.parent]
        relative = spread(NULL)
        for row in range(body.first_coordinate, body.end_coordinate):
            coordinate = group.coordinates[row]
            turn = parent.axes @ coordinate.turn
            twist = Spatial(turn, cross(body.position, turn) + parent.axes @ coordinate.slide)
            coordinate.twist = twist
            relative += twist * (coordinate.rate + 0.5 * coordinate.change)
        body.twist = parent.twist + relative
        body.bias = parent.bias + carried_twist(parent.twist, relative)
