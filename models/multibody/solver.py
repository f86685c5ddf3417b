"""Solve the augmented system without ever forming it whole.

Each branch is factored alone, as L D L', and folded into the chassis's 6x6 matrix. With the
coordinates ordered before the constraints, no pivoting is needed.
"""

from jounce.core.kernel import inline
from jounce.core.lanes import spread, total
from jounce.core.spatial import NULL, Spatial, Symmetric6, as_matrix, power, square
from jounce.models.multibody.state import Group


@inline
def row_start(row: int) -> int:
    return (row * (row + 1)) >> 1


@inline
def factor(group: Group) -> Symmetric6:
    """Factor in place, and return the inertia that the group adds to the chassis."""
    matrix, equations = group.matrix, group.equations
    for column in range(group.equation_count):
        pivot = equations[column].pivot = 1.0 / matrix[row_start(column) + column]
        coupling = equations[column].coupling
        for row in range(column + 1, group.equation_count):
            start = row_start(row)
            entry = group.scratch[row] = matrix[start + column]
            share = matrix[start + column] = entry * pivot
            for other in range(column + 1, row + 1):
                matrix[start + other] -= share * group.scratch[other]
            equations[row].coupling -= coupling * share

    folded = as_matrix(group.bodies[0].subtree)
    for row in range(group.equation_count):
        folded += square(equations[row].coupling, -equations[row].pivot)
    return total(folded * group.weight)


@inline
def substitute_inward(group: Group) -> Spatial:
    """Return the impulse that the group's right-hand side takes from the chassis."""
    equations = group.equations
    taken = spread(NULL)
    for row in range(group.equation_count):
        value = equations[row].value
        for column in range(row):
            value -= group.matrix[row_start(row) + column] * equations[column].value
        equations[row].value = value
        taken += equations[row].coupling * (value * equations[row].pivot)
    return total(taken * group.weight)


@inline
def substitute_outward(group: Group, chassis_change: Spatial) -> None:
    """Finish the solution, now that the chassis's part of it is known."""
    equations = group.equations
    for column in range(group.equation_count - 1, -1, -1):
        equation = equations[column]
        value = (equation.value - power(equation.coupling, chassis_change)) * equation.pivot
        for row in range(group.equation_count - 1, column, -1):
            value -= group.matrix[row_start(row) + column] * equations[row].value
        equation.value = value
