"""One step of a mechanism: leapfrog, with the constraint forces chosen to shut every loop."""

from jounce.core.kernel import inline, kernel
from jounce.core.lanes import maximum, spread, total
from jounce.core.records import Record
from jounce.core.spatial import NULL, Spatial, as_matrix, invert
from jounce.core.vectors import ZERO, compose, renormalised, rotation_matrix, small_turn
from jounce.models.multibody import equations, kinematics, solver
from jounce.models.multibody.state import Chassis, Group, Mechanism

CLOSED = 2e-10  # m: the gap below which a cut joint counts as shut
MAX_PASSES = 12  # two are usual; the bound keeps the worst tick finite


@kernel
def advance(mechanism: Mechanism) -> None:
    """Advance by one step under the loads and efforts applied since the last one."""
    chassis = mechanism.chassis
    impulse = assemble_equations(mechanism, 0.5 * mechanism.step)
    chassis.change = NULL
    for attempt in range(MAX_PASSES):
        chassis.change += solve(mechanism, impulse)
        mechanism.loop_error = 0.0
        for index in range(mechanism.group_count):
            gap = _apply_solution(mechanism, mechanism.groups[index], attempt == 0)
            mechanism.loop_error = maximum(mechanism.loop_error, gap)
        if mechanism.loop_error <= CLOSED:
            break
        impulse = NULL
        for index in range(mechanism.group_count):
            ask_to_close(mechanism.groups[index], mechanism.step)
    chassis.spin += chassis.change.angular
    chassis.velocity += chassis.axes @ chassis.change.linear
    move_chassis(chassis, mechanism.step)
    for index in range(mechanism.group_count):
        kinematics.spread_motion(mechanism, mechanism.groups[index])


@inline
def assemble_equations(mechanism: Mechanism, implicit: float) -> Spatial:
    """Build and factor the equations. Return the impulse on the vehicle as a whole."""
    chassis, step = mechanism.chassis, mechanism.step
    twist = Spatial(kinematics.present_spin(chassis), ZERO)
    bias = kinematics.chassis_bias(mechanism)
    load = chassis.load - equations.inertial_wrench(chassis.inertia, twist, bias)
    inertia = as_matrix(chassis.inertia)
    for index in range(mechanism.group_count):
        group = mechanism.groups[index]
        equations.gather_subtrees(group)
        equations.add_joints(group, step)
        equations.add_springs(mechanism, group, step, implicit)
        equations.add_constraints(group, step)
        inertia += solver.factor(group)
        load += total(group.bodies[0].load * group.weight)
        group.bodies[0].load = spread(NULL)
    chassis.load = NULL
    chassis.compliance = invert(inertia)
    return load * step


@inline
def solve(mechanism: Mechanism, impulse: Spatial) -> Spatial:
    for index in range(mechanism.group_count):
        impulse -= solver.substitute_inward(mechanism.groups[index])
    change = mechanism.chassis.compliance @ impulse
    for index in range(mechanism.group_count):
        solver.substitute_outward(mechanism.groups[index], change)
    return change


@inline
def _apply_solution(mechanism: Mechanism, group: Group, is_first_pass: bool) -> float:
    """The first pass moves by the whole new rates, later ones by their corrections."""
    for row in range(group.coordinate_count):
        coordinate, equation = group.coordinates[row], group.equations[row]
        coordinate.rate += equation.value
        if is_first_pass:
            coordinate.change = equation.value
            equation.value = coordinate.rate
        else:
            coordinate.change += equation.value
    for row in range(group.coordinate_count, group.equation_count):
        group.equations[row].tension += group.equations[row].value * (1.0 / mechanism.step)
    kinematics.move_bodies(group, mechanism.step)
    return kinematics.measure_gaps(group, mechanism.rack)


@inline
def ask_to_close(group: Group, step: float) -> None:
    for row in range(group.coordinate_count):
        group.equations[row].value = 0.0
    for row in range(group.coordinate_count, group.equation_count):
        equation = group.equations[row]
        equation.value = equation.gap * (-1.0 / step)
        equation.opening += equation.value


@inline
def move_chassis(chassis: Chassis, step: float) -> None:
    chassis.position += chassis.velocity * step
    chassis.attitude = renormalised(compose(chassis.attitude, small_turn(chassis.spin * step)))
    chassis.axes = rotation_matrix(chassis.attitude)


@kernel
def refresh(mechanism: Mechanism) -> None:
    """Recompute what follows from the state, after it was set from outside."""
    mechanism.chassis.axes = rotation_matrix(mechanism.chassis.attitude)
    for index in range(mechanism.group_count):
        group = mechanism.groups[index]
        kinematics.move_bodies(group, 0.0)
        kinematics.measure_gaps(group, mechanism.rack)
        kinematics.spread_motion(mechanism, group)


class Leapfrog(Record):
    """The default integrator as a stage. It keeps nothing of its own."""

    unused: int


@kernel
def advance_by_leapfrog(rule: Leapfrog, mechanism: Mechanism) -> None:
    advance(mechanism)
