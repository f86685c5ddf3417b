"""A road's reference line, seen from above: lines, arcs, spirals and the two cubic forms."""

import math

import numpy as np

from jounce.core.kernel import inline, kernel
from jounce.core.lanes import clamp
from jounce.core.records import Floats, Indices, Items, Record, dtype_of
from jounce.terrain.opendrive.cubics import Samples, in_order
from jounce.terrain.opendrive.document import Node
from jounce.terrain.opendrive.pieces import Cubic, rate, value

MOST_TURN = 1000.0  # rad in one geometry
FARTHEST = 3e7  # m from the origin, which is beyond any map projection
PANELS = 8  # of the quadrature for a cubic's length
_KINDS = ("line", "arc", "spiral", "poly3", "paramPoly3")
_ROOTS, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_GAUSS = tuple(zip(((_ROOTS + 1) / 2).tolist(), (_WEIGHTS / 2).tolist(), strict=True))  # on 0 to 1


class Geometry(Record):
    s: float
    x: float
    y: float
    heading: float
    length: float
    curvature: float  # at its start
    sharpness: float  # curvature gained per metre
    is_cubic: bool
    must_end: bool  # its end is where its parameter ends, whatever its length says
    u: Cubic  # forward and left, as cubics in a parameter from 0 to 1
    v: Cubic


class PlanModel(Record):
    geometries: Items[Geometry]


class Plan:
    def __init__(self, road: Node) -> None:
        nodes = in_order(road.all("planView", "geometry"), "s")[0]
        nodes = [node for node in nodes if node.number("length") > 0] or nodes
        if not nodes:
            raise road.error("has no <geometry> in a <planView>; add one")
        table = np.array([_row(node) for node in nodes], dtype_of(Geometry))
        drawn = float(table["s"][-1] + table["length"][-1])
        if road.number("length") > 1.1 * drawn + 10:
            raise road.error(f"has a length beyond its geometry's {drawn:g} m; correct it")
        self.starts: Floats = table["s"].copy()
        self._model = PlanModel(geometries=Items(Geometry, len(table), table))

    def at(self, samples: Samples) -> Floats:
        """x, y and heading."""
        poses = np.empty((3, *samples.s.shape))
        _trace(self._model, np.maximum(0, samples.records(self.starts)), samples.s, poses)
        return poses


def _row(geometry: Node) -> tuple[object, ...]:
    s, x, y, heading, length = map(geometry.number, ("s", "x", "y", "hdg", "length"))
    form = next((node for node in geometry.all("*") if node.tag in _KINDS), None)
    if not form:
        raise geometry.error(f"has no shape; give it one of {', '.join(_KINDS)}")
    if length < 0 or max(abs(x), abs(y), length) > FARTHEST:
        raise geometry.error(f"has a negative length, or is beyond {FARTHEST:g} m; check it")
    first = last = form.number("curvature") if form.tag == "arc" else 0.0
    if form.tag == "spiral":
        first, last = form.number("curvStart"), form.number("curvEnd")
    if max(abs(first), abs(last)) * length > MOST_TURN:
        raise form.error(f"turns by more than {MOST_TURN:g} rad; check its curvature")
    sharpness = (last - first) / length if length else 0.0
    kind = (form.tag in ("poly3", "paramPoly3"), form.tag == "paramPoly3")
    return s, x, y, heading, length, first, sharpness, *kind, *_cubics(form, length)


def _cubics(form: Node, length: float) -> tuple[list[float], list[float]]:
    def scaled(axis: str, unit: float) -> list[float]:
        return [form.number(name + axis, 0.0) * unit**power for power, name in enumerate("abcd")]

    if form.tag == "poly3":
        return [0.0, length, 0.0, 0.0], scaled("", length)
    if form.tag == "paramPoly3":
        unit = length if form.choice("pRange", "normalized", "arcLength") == "arcLength" else 1.0
        return scaled("U", unit), scaled("V", unit)
    return [0.0] * 4, [0.0] * 4


@kernel
def _trace(plan: PlanModel, records: Indices, s: Floats, poses: Floats) -> None:
    for row in range(s.shape[0]):
        geometry = plan.geometries[records[row]]
        cos, sin = math.cos(geometry.heading), math.sin(geometry.heading)
        for column in range(s.shape[1]):
            ds = s[row, column] - geometry.s
            u, v, turn = _on_cubic(geometry, ds) if geometry.is_cubic else _on_spiral(geometry, ds)
            poses[0, row, column] = geometry.x + u * cos - v * sin
            poses[1, row, column] = geometry.y + u * sin + v * cos
            poses[2, row, column] = geometry.heading + turn


@inline
def _on_spiral(spiral: Geometry, ds: float) -> tuple[float, float, float]:
    """Also a line or an arc. Quadrature has none of the Fresnel integrals' special cases."""
    bend = abs(spiral.curvature * ds) + abs(spiral.sharpness * ds * ds)
    panels = 1 + int(min(bend, MOST_TURN))
    u, v, step = 0.0, 0.0, ds / panels
    for panel in range(panels):
        for share, weight in _GAUSS:
            turn = _turn(spiral, (panel + share) * step)
            u, v = u + math.cos(turn) * weight * step, v + math.sin(turn) * weight * step
    return u, v, _turn(spiral, ds)


@inline
def _turn(spiral: Geometry, ds: float) -> float:
    return ds * (spiral.curvature + 0.5 * spiral.sharpness * ds)


@inline
def _on_cubic(cubic: Geometry, ds: float) -> tuple[float, float, float]:
    """s is true arc length. Past its ends it goes straight on."""
    within = clamp(ds, 0.0, cubic.length)
    share = within / cubic.length if within else 0.0
    p = _parameter(cubic, share * _arc_length(cubic, 1.0) if cubic.must_end else within, share)
    inward = clamp(p, 1e-9, 1.0 - 1e-9)  # a cubic may come to rest at an end
    turn = math.atan2(rate(cubic.v, inward), rate(cubic.u, inward))
    u, v, beyond = value(cubic.u, p), value(cubic.v, p), ds - within
    return u + beyond * math.cos(turn), v + beyond * math.sin(turn), turn


@inline
def _parameter(cubic: Geometry, length: float, guess: float) -> float:
    """Newton's method, kept inside a bracket."""
    low, high, p = 0.0, 1.0, guess
    for _ in range(50):
        excess = _arc_length(cubic, p) - length
        if abs(excess) < 1e-9:
            break
        low, high = (low, p) if excess > 0 else (p, high)
        p -= excess / _speed(cubic, p)
        p = p if low < p < high else (low + high) / 2
    return p


@inline
def _arc_length(cubic: Geometry, p: float) -> float:
    length, step = 0.0, p / PANELS
    for panel in range(PANELS):
        for share, weight in _GAUSS:
            length += _speed(cubic, (panel + share) * step) * weight * step
    return length


@inline
def _speed(cubic: Geometry, p: float) -> float:
    return math.sqrt(rate(cubic.u, p) ** 2 + rate(cubic.v, p) ** 2)
