"""A tyre's load by its deflection, as a table."""

import numpy as np

from jounce.core.curve import MAX_POINTS, Table


def spring_table(
    load: float, stiffness: float, curve: Table | None, bottoming: Table | None
) -> Table:
    """`curve` is stretched until it has the secant `stiffness` at `load`; `bottoming` is added."""
    table = [(0.0, 0.0), (1.0, stiffness)]
    if curve:
        stretch = secant_stiffness(curve, load) / stiffness
        table = [(deflection * stretch, force) for deflection, force in curve]
    if not bottoming:
        return table
    knots = sorted({deflection for deflection, _ in (*table, *bottoming)})
    return thinned([(knot, _read(table, knot) + _read(bottoming, knot)) for knot in knots])


def secant_stiffness(curve: Table, load: float) -> float:
    """Load over deflection. Zero for a curve that does not rise throughout."""
    inverse = [(force, deflection) for deflection, force in curve]
    is_rising = len(curve) > 1 and min(np.diff([force for force, _ in inverse])) > 0
    return load / _read(inverse, load) if is_rising else 0.0


def thinned(table: Table) -> Table:
    """At most as many of its rows as a curve can hold, with the first and the last."""
    kept = np.unique(np.linspace(0, len(table) - 1, MAX_POINTS).round())
    return [table[int(index)] for index in kept]


def _read(table: Table, x: float) -> float:
    """Straight between the rows, and beyond the last."""
    (x0, y0), (x1, y1) = table[-2:]
    return float(np.interp(x, *np.transpose(table))) + max(0.0, x - x1) * (y1 - y0) / (x1 - x0)
