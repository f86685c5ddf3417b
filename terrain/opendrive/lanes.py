"""A road's lane sections: the edges, heights and materials of their lanes."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jounce.core.records import Floats, dtype_of
from jounce.terrain.opendrive.cubics import Cubics, Samples, fitted, in_order
from jounce.terrain.opendrive.document import Node
from jounce.terrain.opendrive.pieces import Lane

MOST_LANES = 100  # in a section
WIDEST = 500.0  # m from the reference line
_DRIVABLE = {
    *("driving", "bidirectional", "entry", "exit", "onramp", "offramp", "connectingramp"),
    *("sliplane", "mwyentry", "mwyexit"),
}
_LANE = dtype_of(Lane)

Codes = dict[str, int]  # each surface code of a file, numbered as it is met


class Underlay(NamedTuple):
    """What lanes are laid on, at each sample."""

    centre: Floats  # t of lane 0
    roll: Floats
    height: Callable[[Floats], Floats]  # of the cross-section, at a t


def sections_of(road: Node) -> tuple[list[list[Node]], Floats]:
    """Each section's lanes from right to left, and its start. Temporary layers are left out."""
    layers = [node for node in road.all("lanes") if node.text("layer", "") != "temporary"]
    nodes, starts = in_order([s for layer in layers for s in layer.all("laneSection")], "s")
    if not nodes:
        raise road.error("has no <laneSection> in <lanes>; add one")
    sections, sides = [], {"right": list[Node](), "left": list[Node]()}
    for node in nodes:
        is_single = node.text("singleSide", "").lower() in ("true", "1")
        for side in sides:
            if node.first(side) or not is_single:
                sides[side] = node.all(side, "lane")
        lanes = {lane_id(lane): lane for side in sides.values() for lane in side}
        if len(lanes) > MOST_LANES or len(lanes) < sum(map(len, sides.values())):
            raise node.error(f"must have at most {MOST_LANES} lanes, each with an id of its own")
        sections.append([lanes[number] for number in sorted(lanes) if number])
    return sections, starts


def lane_id(lane: Node) -> int:
    number = lane.number("id")
    if number % 1 or abs(number) > 1e6:
        raise lane.error("must have a small whole number as its id")
    return int(number)


def keeps_left(road: Node) -> bool:
    return road.choice("rule", "RHT", "LHT") == "LHT"


def is_drivable(lane: Node) -> bool:
    return lane.text("type", "").lower() in _DRIVABLE


class _Lane:
    def __init__(self, node: Node, codes: Codes) -> None:
        origin = node.parent.parent.number("s", 0.0)  # its own section's, which may be an earlier
        widths = node.all("width")
        self.node, self.id = node, lane_id(node)
        self.is_level = node.text("level", "").lower() in ("true", "1")
        self.has_border = not widths and bool(node.first("border"))
        self.extent = Cubics(widths or node.all("border"), "sOffset", origin, holds=True)

        heights, starts = in_order(node.all("height"), "sOffset")
        self.height_starts = starts + origin
        self.heights = np.array([[h.number(n, 0.0) for n in ("inner", "outer")] for h in heights])

        materials, starts = in_order(node.all("material"), "sOffset")
        self.material_starts = starts + origin
        names = [material.text("surface", "") for material in materials]
        # The last of each is for the stretch before the first record.
        self.codes = np.array([codes.setdefault(name, len(codes)) for name in (*names, "")])
        self.frictions = np.array([*map(friction_of, materials), math.nan])

    def heights_at(self, samples: Samples) -> Floats:
        """Inner and outer. They run straight from one record to the next."""
        if not self.heights.any():
            return np.zeros((2, *samples.s.shape))
        starts, record = self.height_starts, samples.records(self.height_starts)[:, None]
        first, last = np.maximum(record, 0), np.minimum(record + 1, len(starts) - 1)
        share = (samples.s - starts[first]) / np.maximum(starts[last] - starts[first], 1e-9)
        before, after = self.heights.T[:, first], self.heights.T[:, last]
        heights: Floats = before + (after - before) * share
        return heights

    def pave(self, rows: NDArray[Any], samples: Samples, ends: tuple[float, float]) -> None:
        record = samples.records(self.material_starts)
        bounds = np.array([ends[0], *self.material_starts, ends[1]])
        rows["material"], rows["grip"] = self.codes[record], self.frictions[record]
        rows["paved_from"], rows["paved_to"] = bounds[record + 1], bounds[record + 2]


def friction_of(material: Node) -> float:
    """NaN where it is not given. Editors write 0 for that."""
    friction = material.number("friction", 0.0)
    return friction if friction > 0 else math.nan


class Section:
    def __init__(self, nodes: list[Node], ends: tuple[float, float], codes: Codes) -> None:
        self._lanes, self._ends = [_Lane(node, codes) for node in nodes], ends
        drivable = [column for column, node in enumerate(nodes) if is_drivable(node)]
        self.traffic = (drivable[0], drivable[-1]) if drivable else None  # its outermost columns
        every = [(n.extent.starts, n.height_starts, n.material_starts) for n in self._lanes]
        self.starts = np.concatenate([ends, *(starts for each in every for starts in each)])

    def lay(self, samples: Samples, underlay: Underlay) -> NDArray[Any]:
        """`Lane` rows by piece and lane. With no lanes there is lane 0, of no width."""
        rows = np.zeros((len(samples.s), max(1, len(self._lanes))), _LANE)
        rows["left"] = rows["right"] = fitted(underlay.centre)[:, None]
        rows["grip"] = math.nan
        for side in (-1, 1):
            outwards = [(n, lane) for n, lane in enumerate(self._lanes) if lane.id * side > 0]
            edge, level = underlay.centre, None
            for column, lane in outwards[::side]:
                extent = lane.extent.at(samples)
                edges = np.array([edge, extent if lane.has_border else edge + side * extent])
                if not np.abs(edges).max() < WIDEST:
                    raise lane.node.error(f"reaches over {WIDEST:g} m out; check widths and offset")
                if lane.is_level and level is None:  # and so are all beyond it
                    level = underlay.height(edge) + np.tan(underlay.roll) * edge
                heights = lane.heights_at(samples)
                if level is not None:
                    heights += level - np.tan(underlay.roll) * edges
                row, edge = rows[:, column], edges[1]
                row["id"], row["is_level"], row["is_raised"] = (
                    lane.id,
                    level is not None,
                    heights.any(),
                )
                row["right"], row["left"] = fitted(edges[::side])
                row["right_height"], row["left_height"] = fitted(heights[::side])
                lane.pave(row, samples, self._ends)
        is_alike = rows["material"][:, 1:] == rows["material"][:, :-1]
        rows["is_like_left"][:, :-1] = rows["is_like_right"][:, 1:] = is_alike
        return rows
