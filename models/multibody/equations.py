"""Fill in a group's augmented mass matrix and the impulses of one step."""

from jounce.core.curve import evaluate
from jounce.core.kernel import inline
from jounce.core.lanes import maximum, spread
from jounce.core.spatial import (
    NULL,
    Inertia,
    Spatial,
    carried_wrench,
    force_at,
    power,
    rigid_inertia,
)
from jounce.core.vectors import IDENTITY, Vec, product, transpose
from jounce.models.multibody.kinematics import locate, measure_line, rack_lever
from jounce.models.multibody.solver import row_start
from jounce.models.multibody.state import Body, Connection, Group, Mechanism, Strut


@inline
def inertial_wrench(inertia: Inertia, twist: Spatial, bias: Spatial) -> Spatial:
    """The wrench that a body needs to move as it would if no coordinate accelerated."""
    return inertia @ bias + carried_wrench(twist, inertia @ twist)


@inline
def own_inertia(body: Body) -> Inertia:
    axes = body.axes
    centre = body.position + axes @ body.centre
    return rigid_inertia(body.mass, centre, product(product(axes, body.tensor), transpose(axes)))


@inline
def gather_subtrees(group: Group) -> None:
    """The inward recursion: leave in each body the inertia and net load of all that it carries."""
    for index in range(1, group.body_count):
        body = group.bodies[index]
        body.subtree = own_inertia(body)
        body.load -= inertial_wrench(body.subtree, body.twist, body.bias)
    group.bodies[0].subtree = spread(Inertia(0.0, NULL.linear, IDENTITY * 0.0))
    for index in range(group.body_count - 1, 0, -1):
        body = group.bodies[index]
        parent = group.bodies[body.parent]
        parent.subtree += body.subtree
        parent.load += body.load


@inline
def add_joints(group: Group, step: float) -> None:
    """Write each coordinate's row, by the composite rigid body method, and use up the loads."""
    for index in range(1, group.body_count):
        body = group.bodies[index]
        for row in range(body.first_coordinate, body.end_coordinate):
            coordinate, equation = group.coordinates[row], group.equations[row]
            momentum = equation.coupling = body.subtree @ coordinate.twist
            for column in range(row + 1):
                entry = spread(0.0)
                if coordinate.carried_by[column]:
                    entry = power(group.coordinates[column].twist, momentum)
                group.matrix[row_start(row) + column] = entry
            equation.value = (power(coordinate.twist, body.load) + coordinate.effort) * step
            coordinate.effort = 0.0
        body.load = spread(NULL)


@inline
def project(group: Group, connection: Connection, direction: Vec) -> float:
    """Put in scratch how each coordinate parts a connection along a direction; return its rate."""
    wrench = force_at(connection.position, direction)
    rate = spread(0.0)
    for column in range(group.coordinate_count):
        entry = spread(0.0)
        if connection.sides[column] != 0.0:
            coordinate = group.coordinates[column]
            entry = power(coordinate.twist, wrench) * connection.sides[column]
            rate += entry * coordinate.rate
        group.scratch[column] = entry
    return rate


@inline
def add_springs(mechanism: Mechanism, group: Group, step: float, implicit: float) -> None:
    """With `implicit` as half the step, they act by the trapezoid rule, which is always stable."""
    for index in range(group.strut_count):
        _add_strut(mechanism, group, group.struts[index], step, implicit)
    for index in range(group.spring_count):
        joint = group.springs[index]
        row, coordinate = joint.coordinate, group.coordinates[joint.coordinate]
        spring, stiffness = evaluate(joint.spring, coordinate.position)
        damper, damping = evaluate(joint.damper, coordinate.rate)
        group.equations[row].value -= (spring + damper) * step
        group.matrix[row_start(row) + row] += _added_mass(stiffness, damping, implicit)


@inline
def _added_mass(stiffness: float, damping: float, implicit: float) -> float:
    return maximum(0.0, (damping + stiffness * implicit) * implicit)


@inline
def _add_strut(
    mechanism: Mechanism, group: Group, strut: Strut, step: float, implicit: float
) -> None:
    line = strut.connection
    measure_line(line, locate(group, line, mechanism.rack))
    rate = project(group, line, line.direction)
    parting = rate + rack_lever(group, line) * mechanism.rack_speed if strut.is_steered else rate
    spring, stiffness = evaluate(strut.spring, line.design_length - line.length)
    damper, damping = evaluate(strut.damper, -parting)
    strut.force = spring + damper
    if strut.signal >= 0:
        strut.force += evaluate(strut.actuator, spread(mechanism.signals[strut.signal]))[0]
    added_mass, impulse = _added_mass(stiffness, damping, implicit), strut.force * step
    for row in range(group.coordinate_count):
        if line.sides[row] != 0.0:
            lever = group.scratch[row]
            group.equations[row].value += lever * impulse
            for column in range(row + 1):
                group.matrix[row_start(row) + column] += added_mass * lever * group.scratch[column]


@inline
def add_constraints(group: Group, step: float) -> None:
    """Ask each cut joint to be shut after the step.

    A loop's motion is curved, so a straight step opens it slightly. Aiming for the rate that kept
    it shut last time cancels most of that, and saves an iteration.
    """
    for index in range(group.cut_count):
        cut = group.cuts[index]
        for axis in range(3 if cut.is_ball else 1):
            row = cut.first_equation + axis
            rate = project(group, cut, spread(IDENTITY[axis]) if cut.is_ball else cut.direction)
            for column in range(group.coordinate_count):
                group.matrix[row_start(row) + column] = group.scratch[column]
            for column in range(group.coordinate_count, row + 1):
                group.matrix[row_start(row) + column] = 0.0
            equation = group.equations[row]
            equation.coupling = spread(NULL)
            equation.value = equation.opening - equation.gap * (1.0 / step) - rate
            equation.tension = 0.0
