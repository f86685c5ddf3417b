"""The ground stage that lays roughness, features and water on another stage's answer."""

import math

from jounce.core.kernel import inline, kernel
from jounce.core.records import Items, Record
from jounce.core.stage import Stage, run_stage
from jounce.core.vectors import Vec
from jounce.terrain.features.marks import NO_MATERIAL, Marks, form_of, inset_of, lane_inset
from jounce.terrain.features.relief import Relief, ease, level, scaled
from jounce.terrain.query import GroundPoint
from jounce.terrain.stretches import nearby
from jounce.terrain.waves import FURTHEST, Waves, waves_at

FADE = 0.3  # m in which a material's roughness comes in from its border
FILM = 1e-4  # m of water that wets even a surface with no texture


class Finish(Record):
    """What a query needs of a material."""

    roughness: float
    texture_depth: float
    wet_share: float


class Layers(Record):
    source: Stage[GroundPoint]
    finishes: Items[Finish]  # by material
    unevenness: Waves  # of the whole ground
    short_waves: Waves  # with an RMS height of 1
    marks: Marks


@kernel
def query_layers(layers: Layers, point: GroundPoint) -> None:
    run_stage(layers.source, point)
    if not abs(point.height) + abs(point.x) + abs(point.y) < FURTHEST:
        return
    roughness = _lay_marks(layers, point, _own_roughness(layers, point))
    if roughness.value > 0.0:
        waves = waves_at(layers.short_waves, point.x, point.y)
        _add(point, waves * roughness.value)
        _add_relief(point, Relief(0.0, roughness.ds * waves.z, roughness.dt * waves.z))
    if len(layers.unevenness.bands):
        _add(point, waves_at(layers.unevenness, point.x, point.y))


@inline
def _own_roughness(layers: Layers, point: GroundPoint) -> Relief:
    """Of the source's material. Only at a lane's side is it known which way the border lies."""
    roughness, side = layers.finishes[point.material].roughness, lane_inset(point)
    if roughness == 0.0 or point.inset >= FADE:
        return level(roughness)
    inset = Relief(point.inset, 0.0, side.dt if side.value < point.inset + 1e-6 else 0.0)
    return scaled(ease(inset, FADE), roughness)


@inline
def _lay_marks(layers: Layers, point: GroundPoint, roughness: Relief) -> Relief:
    """Add the features' heights, materials and water. Return the roughness that they leave."""
    marks, relief = layers.marks, level(0.0)
    water_level = -math.inf  # above the ground as it would be without features
    for entry in nearby(marks.index, point.road, point.s):
        mark = marks.items[marks.index.entries[entry]]
        inset = inset_of(marks, mark, point)
        if not inset.value > 0.0:
            continue
        if mark.material != NO_MATERIAL:
            point.material, point.grip = mark.material, mark.grip
            own = level(layers.finishes[mark.material].roughness)
            roughness = roughness + (own - roughness) * ease(inset, FADE)
        if mark.height or mark.water:
            form = form_of(marks, mark, point)
            relief = relief + scaled(form, mark.height)
            if mark.water:
                surface = mark.height + mark.water  # where it stands proud, it thins to the rim
                water_level = max(water_level, min(surface, surface * form.value))
    _add_relief(point, relief)
    if water_level > relief.value:
        _flood(point, layers.finishes[point.material], water_level - relief.value)
    return roughness


@inline
def _flood(point: GroundPoint, finish: Finish, depth: float) -> None:
    """Water first fills the texture, which wets it. Only the rest stands in a tyre's way."""
    wetness = min(1.0, depth / max(finish.texture_depth, FILM))
    point.grip *= 1.0 - (1.0 - finish.wet_share) * wetness
    point.water += max(0.0, depth - finish.texture_depth)


@inline
def _add(point: GroundPoint, waves: Vec) -> None:
    point.slope_x += waves.x
    point.slope_y += waves.y
    point.height += waves.z


@inline
def _add_relief(point: GroundPoint, relief: Relief) -> None:
    point.slope_x += relief.ds * point.along_x - relief.dt * point.along_y
    point.slope_y += relief.ds * point.along_y + relief.dt * point.along_x
    point.height += relief.value
