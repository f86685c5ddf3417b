"""The outlines of objects that give a road another material."""

import cmath
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from jounce.terrain.opendrive.document import Node

FLAT = 0.05  # m: an object of no known kind that is any taller is not part of the surface
MOST_REPEATS = 10_000
_SURFACE_KINDS = {"patch", "roadsurface", "roadmark", "crosswalk", "parkingspace"}
_BOX = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2
_CIRCLE = np.exp(2j * np.pi * np.arange(24) / 24)

Corners = NDArray[np.complex128]  # s + it


def patches_of(road: Node) -> Iterator[tuple[Node, Corners]]:
    """Each patch's <material>, and its outline."""
    for node in road.all("objects", "object"):
        is_flat = node.text("type", "").lower() in _SURFACE_KINDS or node.number("height", 0) < FLAT
        if (material := node.first("material")) and is_flat:
            yield from ((material, corners) for corners in _outlines(node) if _has_area(corners))


def _outlines(node: Node) -> Iterator[Corners]:
    centre = complex(node.number("s"), node.number("t"))
    turn = cmath.exp(1j * node.number("hdg", 0.0))
    drawn = [*node.all("outline"), *node.all("outlines", "outline")]
    shapes = [_corners(outline, centre, turn) for outline in drawn] or [_footprint(node) * turn]
    repeats = node.all("repeat")
    if not repeats:
        yield from (centre + shape for shape in shapes)
    for repeat in repeats:
        first = complex(repeat.number("s", centre.real), repeat.number("tStart", centre.imag))
        length, distance = repeat.number("length"), repeat.number("distance")
        run = complex(length, repeat.number("tEnd", first.imag) - first.imag)
        if distance <= 0:  # one unbroken strip
            start, end = (
                repeat.number(f"width{e}", node.number("width", 0)) for e in ("Start", "End")
            )
            yield first + np.array(
                [-0.5j * start, run - 0.5j * end, run + 0.5j * end, 0.5j * start]
            )
        elif length / distance > MOST_REPEATS:
            raise repeat.error(f"makes over {MOST_REPEATS} patches; check its distance")
        else:
            shares = np.arange(length // distance + 1) * distance / (length or 1.0)
            yield from (first + run * share + shape for share in shares for shape in shapes)


def _corners(outline: Node, centre: complex, turn: complex) -> Corners:
    """From the object's centre."""
    on_road = [complex(c.number("s"), c.number("t")) - centre for c in outline.all("cornerRoad")]
    local = [complex(c.number("u"), c.number("v")) * turn for c in outline.all("cornerLocal")]
    return np.array(on_road or local, complex)


def _footprint(node: Node) -> Corners:
    length, width, radius = (node.number(key, 0.0) for key in ("length", "width", "radius"))
    box: Corners = _BOX.real * length + 1j * _BOX.imag * width
    circle = _CIRCLE.astype(complex) * radius
    return box if length and width else circle


def _has_area(corners: Corners) -> bool:
    return len(corners) > 2 and bool(np.ptp(corners.real) and np.ptp(corners.imag))
