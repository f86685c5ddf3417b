"""The stage that lays OpenCRG grids over a road network."""

import math
from typing import NamedTuple

from jounce.core.kernel import inline, kernel
from jounce.core.records import Items, Record
from jounce.core.stage import Stage, run_stage
from jounce.terrain.opencrg.grid import sample
from jounce.terrain.opencrg.search import Surface, find
from jounce.terrain.opendrive.paging import MOST_GRIP
from jounce.terrain.query import GroundPoint
from jounce.terrain.stretches import Stretches, nearby

# What a grid's values do, in the order in which they are applied.
REPLACES, ADDS, IS_OBJECT, IS_FRICTION = range(4)


class Frame(NamedTuple):
    """Axes in the plane of a road's s and t, or in the world's x and y."""

    is_on_road: bool
    origin_x: float
    origin_y: float
    cos: float
    sin: float


class Window(NamedTuple):
    """Where a grid applies: within both a box and a circle."""

    frame: Frame
    start: float
    end: float
    half_width: float = math.inf
    radius: float = math.inf


class Layer(Record):
    role: int
    window: Window
    surface: int
    frame: Frame  # of the grid's u and v, or of its x and y if it keeps its own reference line
    has_own_line: bool
    scale: float
    offset: float
    hides: bool  # an object that takes the place of what its road's grid adds


class Overlay(Record):
    network: Stage[GroundPoint]
    surfaces: Items[Surface]
    layers: Items[Layer]  # sorted by role
    index: Stretches


class _Level(NamedTuple):
    height: float
    slope_x: float
    slope_y: float


@kernel
def query_overlay(overlay: Overlay, point: GroundPoint) -> None:
    run_stage(overlay.network, point)
    if math.isnan(point.height):
        return
    base = _Level(point.height, point.slope_x, point.slope_y)
    texture = none = _Level(0.0, 0.0, 0.0)
    for entry in nearby(overlay.index, point.road, point.s):
        layer = overlay.layers[overlay.index.entries[entry]]
        if not _covers(layer.window, point):
            continue
        level = _look_up(overlay.surfaces[layer.surface], layer, point)
        if math.isnan(level.height):
            continue
        if layer.role == REPLACES:
            base = level
        elif layer.role == ADDS:
            texture = level
        elif layer.role == IS_OBJECT:
            base, texture = _sum(base, level), none if layer.hides else texture
        elif level.height > 0.0:  # as on a lane, a friction of 0 means that none was given
            point.grip = min(level.height, MOST_GRIP)
    point.height, point.slope_x, point.slope_y = _sum(base, texture)


@inline
def _sum(first: _Level, second: _Level) -> _Level:
    slope_x, slope_y = first.slope_x + second.slope_x, first.slope_y + second.slope_y
    return _Level(first.height + second.height, slope_x, slope_y)


@inline
def _turned(x: float, y: float, cos: float, sin: float) -> tuple[float, float]:
    return x * cos - y * sin, x * sin + y * cos


@inline
def _within(frame: Frame, point: GroundPoint) -> tuple[float, float]:
    x, y = (point.s, point.t) if frame.is_on_road else (point.x, point.y)
    return _turned(x - frame.origin_x, y - frame.origin_y, frame.cos, -frame.sin)


@inline
def _covers(window: Window, point: GroundPoint) -> bool:
    along, across = _within(window.frame, point)
    is_in_box = window.start <= along <= window.end and abs(across) <= window.half_width
    return is_in_box and along * along + across * across <= window.radius * window.radius


@inline
def _look_up(surface: Surface, layer: Layer, point: GroundPoint) -> _Level:
    x, y = _within(layer.frame, point)
    if layer.has_own_line:
        hit = find(surface, x, y, (point.height - layer.offset) / layer.scale)
        value, per_x, per_y = hit.height, hit.slope_x, hit.slope_y
    else:
        value, per_x, per_y = sample(surface.grid, x, y)
    per_x, per_y = _turned(per_x, per_y, layer.frame.cos, layer.frame.sin)
    if layer.frame.is_on_road:  # the slope ignores that a bend stretches s off the reference line
        per_x, per_y = _turned(per_x, per_y, point.along_x, point.along_y)
    return _Level(value * layer.scale + layer.offset, per_x * layer.scale, per_y * layer.scale)
