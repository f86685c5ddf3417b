"""The one question that everything asks of the ground: what is under (x, y), near height z?"""

from jounce.core.kernel import inline, kernel
from jounce.core.records import Floats, Record
from jounce.core.stage import Stage, run_stage


class GroundPoint(Record):
    """The port of a ground stage. World axes."""

    x: float
    y: float
    near_z: float  # picks the deck where one surface passes over another; NaN for the highest
    # The answer.
    height: float  # NaN off the map
    slope_x: float  # the normal is (-slope_x, -slope_y, 1)
    slope_y: float
    material: int  # an index into materials.MATERIALS
    grip: float  # friction as a share of dry asphalt's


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


@kernel
def fill_heights(probe: Probe, x: Floats, y: Floats, near_z: Floats, heights: Floats) -> None:
    for index in range(len(heights)):
        heights[index] = height_at(probe, x[index], y[index], near_z[index])
