"""A two-way road at an angle to the axes, and whole answers from a dressed ground."""

import math

import numpy as np

from jounce.core.errors import InputError
from jounce.core.files import load
from jounce.core.kernel import kernel
from jounce.core.records import Items, Record
from jounce.core.stage import Stage, run_stage
from jounce.terrain.dressing import Dressing, Setting
from jounce.terrain.materials import PRESETS, Library
from jounce.terrain.query import GroundPoint, Probe
from jounce.terrain.source import Source

COS, SIN = math.cos(0.6), math.sin(0.6)
LANE, LENGTH = 3.6, 1000.0
NAMES = Library().names


class Lanes(Record):
    left_material: int  # the right lane is asphalt


@kernel
def query_lanes(lanes, point):
    point.s, point.t = point.x * COS + point.y * SIN, point.y * COS - point.x * SIN
    point.height = 0.0 if abs(point.t) <= LANE else math.nan
    point.slope_x = point.slope_y = point.water = 0.0
    point.road, point.lane = 1, 1 if point.t > 0 else -1
    point.along_x, point.along_y = COS, SIN
    point.offset, point.half_width = point.t - point.lane * LANE / 2, LANE / 2
    point.inset = point.half_width - abs(point.offset)
    point.material, point.grip = lanes.left_material if point.t > 0 else 0, 1.0


class TwoWay(Source):
    def road_number(self, name):
        if name not in ("7", "main"):
            raise InputError(f"there is no road {name}")
        return int(name == "main")

    def lanes(self, road):
        return {-1, 1}

    def extent(self, road):
        return 0.0, LENGTH

    def place(self, road, s, t):
        return s * COS - t * SIN, s * SIN + t * COS, 0 * s

    def __str__(self):
        return "a two-way road"


@kernel
def ask_all(probe, points):
    for index in range(len(points.items)):
        run_stage(probe.ground, points.items[index])


class Points(Record):
    items: Items[GroundPoint]


def answers(stage, x, y):
    x, y = np.broadcast_arrays(np.atleast_1d(x), y)
    points = Items(GroundPoint, x.size)
    points.table["x"], points.table["y"] = x.ravel(), y.ravel()
    ask_all(Probe(ground=stage), Points(items=points))
    return points.table.reshape(x.shape).view(np.recarray)


class Dressed:
    """Called with s and t. The route starts in lane -1, whose centre is at t = -1.8."""

    def __init__(self, *features, left="asphalt", setting=None, **keys):
        material = NAMES.index(left)
        self.source = TwoWay(Stage(query_lanes, Lanes(left_material=material), GroundPoint))
        dressing = load({"features": list(features), **keys}, Dressing, PRESETS)
        setting = Setting(self.source, {0, material}, road=1, lane=-1, **(setting or {}))
        self.stage, self.hashes = dressing.dress(setting)

    def __call__(self, s, t):
        return answers(self.stage, *self.source.place(1, np.asarray(s), np.asarray(t))[:2])
