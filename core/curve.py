"""Piecewise linear tables, stored as a sum of hinges so that lanes need no search."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from jounce.core.kernel import inline
from jounce.core.lanes import heaviside, maximum
from jounce.core.records import Array, Record, Wide

MAX_POINTS = 64

Table = Sequence[tuple[float, float]]


class Hinge(Record):
    knot: Wide[float]
    bend: Wide[float]  # the change of slope at the knot


class Curve(Record):
    """One table per lane. Beyond its ends a table continues straight."""

    count: int
    offset: Wide[float]
    slope: Wide[float]
    hinges: Annotated[Array[Hinge], MAX_POINTS - 2]


@inline
def evaluate(curve: Curve, x: float) -> tuple[float, float]:
    """Return the value and the slope at `x`."""
    value, slope = curve.offset + curve.slope * x, curve.slope
    for index in range(curve.count):
        hinge = curve.hinges[index]
        beyond = x - hinge.knot
        value += hinge.bend * maximum(0.0, beyond)
        slope = slope + hinge.bend * heaviside(beyond)
    return value, slope


def fill_curve(curve: Curve, tables: Sequence[Table]) -> None:
    """Give each lane its table of (x, y) points. An empty table is zero everywhere."""
    curve.count = max(0, max(map(len, tables)) - 2)
    lines = np.zeros((2, len(tables)))
    hinges = np.zeros((curve.count, 2, len(tables)))
    for lane, table in enumerate(tables):
        if table:
            x, y = np.transpose(table)
            slopes = np.diff(y) / np.diff(x)
            lines[:, lane] = y[0] - slopes[0] * x[0], slopes[0]
            hinges[: len(x) - 2, :, lane] = np.transpose([x[1:-1], np.diff(slopes)])
    curve.offset, curve.slope = lines[0], lines[1]
    for hinge, (knot, bend) in zip(curve.hinges, hinges, strict=False):
        hinge.knot, hinge.bend = knot, bend
