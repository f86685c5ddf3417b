"""Find a feature that lays nothing, because its lane or road is not where it is."""

import numpy as np

from jounce.core.records import Floats, Items
from jounce.terrain.features.drawing import Rows
from jounce.terrain.features.marks import Shape
from jounce.terrain.query import GroundPoint, Questions, answer_all
from jounce.terrain.source import Source

STEP = 0.25  # m between the points of a cross-section
REACH = 60.0  # m to each side of the reference line
ACROSS = np.arange(-REACH, REACH + STEP, STEP)
SECTIONS = 200  # that are tried for a feature, until one shows it
_SHARES = (np.arange(SECTIONS) + 0.5) / SECTIONS


def lands(source: Source, marks: Rows) -> bool:
    """Whether the marks of one feature meet their lane, or the road if they have no lane."""
    if not len(marks) or source.lanes(marks[0]["road"]) == {0}:  # that lane has no sides
        return True
    return any(_lands_at(source, marks[int(share * len(marks))], share) for share in _SHARES)


def _lands_at(source: Source, mark: Rows, share: float) -> bool:
    road, s = int(mark["road"]), mark["start"] + share * (mark["end"] - mark["start"])
    points = _answers(source, road, *source.place(road, np.full_like(ACROSS, s), ACROSS))
    points = points[(points["road"] == road) & ~np.isnan(points["height"])]
    if not len(points):
        return True  # its lanes are out of reach, so there is no telling
    if not mark["is_in_lane"]:
        return bool((np.abs(points["t"] - mark["offset"]) < mark["half_width"] + STEP).any())
    gap = 0.0 if mark["shape"] == Shape.EDGE else abs(mark["offset"]) - mark["half_width"]
    return bool((points["half_width"][points["lane"] == mark["lane"]] > max(gap, 0.0)).any())


def _answers(source: Source, road: int, x: Floats, y: Floats, z: Floats) -> Rows:
    for _ in source.pager.load_each(x, y) if source.pager else ():
        pass  # a cross-section is short enough for all its tiles to stay
    points = Items(GroundPoint, len(x))
    for name, values in {"x": x, "y": y, "near_z": z, "favourite": road}.items():
        points.table[name] = values
    answer_all(Questions(ground=source.bare_stage, points=points))
    return points.table
