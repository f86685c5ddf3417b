"""The one question that everything asks of the ground: what is under (x, y), near height z?"""

import math
from typing import NamedTuple

from jounce.core.kernel import inline, kernel
from jounce.core.records import Floats, Items, Record
from jounce.core.stage import Stage, run_stage


class GroundPoint(Record):
    """The port of a ground stage. World axes."""

    x: float
    y: float
    near_z: float  # picks the deck where one surface passes over another; NaN for the highest
    favourite: int  # a road that answers alone, where several overlap on one deck
    # The answer.
    height: float  # NaN off the map
    slope_x: float  # the normal is (-slope_x, -slope_y, 1)
    slope_y: float
    material: int  # its number in the library
    grip: float  # friction as a share of dry asphalt's
    water: float  # depth above `height`, m
    # Where that is on a road. Ground that is no network has road 0, with one endless lane 0.
    road: int
    lane: int
    s: float  # along the reference line, m
    t: float  # to its left, m
    along_x: float  # the unit vector in which s grows
    along_y: float
    offset: float  # t, less that of the lane's centre
    half_width: float  # of the lane
    inset: float  # m to the nearest place where the lane's material may change


class Paving(NamedTuple):
    """What a ground is made of, where its file does not say."""

    material: int
    grip: float


@inline
def on_only_road(point: GroundPoint, s: float, t: float, paving: Paving) -> None:
    """Complete the answer of a ground that is no network."""
    point.s, point.t, point.offset = s, t, t
    point.road = point.lane = 0
    point.half_width = point.inset = math.inf
    point.material, point.grip, point.water = paving.material, paving.grip, 0.0


class Probe(Record):
    """A ground, and the last point asked of it."""

    ground: Stage[GroundPoint]
    point: GroundPoint


@inline
def height_at(probe: Probe, x: float, y: float, near_z: float) -> float:
    """The rest of the answer is left in `probe.point`."""
    probe.point.x, probe.point.y, probe.point.near_z = x, y, near_z
    run_stage(probe.ground, probe.point)
    return probe.point.height


class Questions(Record):
    ground: Stage[GroundPoint]
    points: Items[GroundPoint]


@kernel
def answer_all(questions: Questions) -> None:
    for index in range(len(questions.points)):
        run_stage(questions.ground, questions.points[index])


@kernel
def fill_heights(probe: Probe, x: Floats, y: Floats, near_z: Floats, heights: Floats) -> None:
    for index in range(len(heights)):
        heights[index] = height_at(probe, x[index], y[index], near_z[index])
