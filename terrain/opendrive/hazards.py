"""What in a file would jolt a vehicle on its route, or throw it off: found before anyone rides."""

import math
import warnings
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from jounce.core.errors import InputError, InputWarning
from jounce.terrain.opendrive.traffic import Move, Traffic, Way

TIGHTEST = 10.0  # m, the radius of a turn that a lorry can follow
HAIRPIN = 6.0  # m, the radius of one that takes it far out of its lane
TALLEST_STEP, FELT_STEP = 0.15, 0.02  # m
WIDEST_GAP = 0.5  # m in plan, between two geometries
STEEPEST_BANK = 0.3  # of which a lorry can hold its lane on no more


def step_between(way: Way, move: Move) -> float:
    """Beyond what a grade across the gap between them would give."""
    entry = move.to.entry
    return max(0.0, abs(entry.z - way.exit.z) - 0.1 * abs(entry.point - way.exit.point))


def survey(traffic: Traffic, moves: Sequence[Move]) -> None:
    """Refuse a step that would crash the vehicle, and warn of the worst of each lesser hazard."""

    def place(way: Way, s: float) -> str:
        return f"road {traffic.roads[way.road].id}, s = {s:.1f} m"

    ways = list(dict.fromkeys(move.to for move in moves))
    seams = [(step_between(a.to, b), 0.0, b.to, b.to.start) for a, b in pairwise(moves)]
    joints = [*seams, *(joint for way in ways for joint in _joints(traffic, way))]
    step, _, way, s = max(joints, key=lambda joint: joint[0], default=(0.0, 0.0, ways[0], 0.0))
    if step >= TALLEST_STEP:
        raise InputError(f"the surface steps by {step:.2f} m at {place(way, s)}; {_MEND}")
    if step > FELT_STEP:
        _warn(traffic, f"the surface steps by {step * 1000:.0f} mm at {place(way, s)}")
    for _, gap, way, s in joints:
        if gap > WIDEST_GAP:
            raise InputError(f"the lane jumps by {gap:.1f} m at {place(way, s)}; {_MEND}")

    if (way := max(ways, key=lambda way: way.bend)).bend > 1 / HAIRPIN:
        turn = f"turns on a radius of {1 / way.bend:.1f} m after {place(way, way.start)}"
        _warn(traffic, f"the route {turn}, where a long vehicle will leave its lane")
    bank, s, way = max(((*_steepest_bank(traffic, w), w) for w in ways), key=lambda each: each[0])
    if bank > STEEPEST_BANK:
        _warn(traffic, f"the cross slope is {bank:.0%} at {place(way, s)}; a vehicle may slide off")


_MEND = "mend the file, or give a route that avoids it"


def _warn(traffic: Traffic, hazard: str) -> None:
    warnings.warn(f"{traffic.roads.store.origin}: {hazard}", InputWarning, stacklevel=2)


def _joints(traffic: Traffic, way: Way) -> Iterator[tuple[float, float, Way, float]]:
    """The step and the gap, on the lane's centre, wherever its pieces do not meet."""
    s = traffic.roads.baked(way.road).pieces["s"]
    s = s[(s > min(way.start, way.end)) & (s < max(way.start, way.end))]
    before, after = (traffic.centre(way.road, way.column, s + side) for side in (-1e-6, 1e-6))
    steps, gaps = np.abs(after - before)[2], np.hypot(*(after - before)[:2])
    for index in np.flatnonzero((steps > FELT_STEP) | (gaps > WIDEST_GAP)):
        yield steps[index], gaps[index], way, s[index]


def _steepest_bank(traffic: Traffic, way: Way) -> tuple[float, float]:
    pieces = traffic.roads.baked(way.road).pieces
    start, end = pieces["s"].searchsorted(sorted((way.start, way.end)), "right")
    pieces = pieces[start - 1 : end]
    rises = np.abs(pieces["lateral"][:, 0, 2])
    return math.tan(math.asin(rises.max())), float(pieces["s"][rises.argmax()])
