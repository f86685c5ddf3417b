"""One surface from a junction's roads, which in public files disagree by up to a metre.

Roads have ranks. Those of one rank are averaged, each fading out across its edges. That average
then covers the lower ranks wholly within its driving lanes, and gives way to them over FADE beside
those. So a drive along the highest rank meets its own surface, and no drive meets a step.

Quantities here carry their slopes: a Vec holds d/dx, d/dy and the value.
"""

from enum import IntEnum
from typing import Annotated

from jounce.core.kernel import inline
from jounce.core.lanes import clamp
from jounce.core.records import Array, Record
from jounce.core.vectors import Z_AXIS, ZERO, Vec
from jounce.terrain.opendrive.hit import Hit
from jounce.terrain.opendrive.pieces import Piece, rate, value

FADE = 4.0  # m
FEATHER = 3.0  # m inside its edges and ends at which a road has its full weight


class Rank(IntEnum):
    TURNING = 0  # in a junction
    THROUGH = 1
    ON_ROUTE = 2


class Layer(Record):
    weight: Vec
    weighted_height: Vec
    cover: Vec  # from 0 to 1


class Blend(Record):
    layers: Annotated[Array[Layer], len(Rank)]


@inline
def clear(blend: Blend) -> None:
    for rank in range(len(blend.layers)):
        layer = blend.layers[rank]
        layer.weight = layer.weighted_height = layer.cover = ZERO


@inline
def inside_traffic(piece: Piece, hit: Hit) -> Vec:
    """How far a hit is within its road's driving lanes; negative beside them."""
    p, t, _ = hit.foot
    right, left = t - value(piece.traffic_right, p), value(piece.traffic_left, p) - t
    lateral = value(piece.lateral, p)
    inwards = (1.0 if right < left else -1.0) / (lateral.x**2 + lateral.y**2)
    return Vec(lateral.x * inwards, lateral.y * inwards, min(right, left))


@inline
def add(layer: Layer, piece: Piece, hit: Hit, datum: float) -> None:
    s, along = piece.s + hit.foot.p * piece.length, rate(piece.reference, hit.foot.p)
    inwards = (1.0 if 2 * s < piece.road_length else -1.0) / piece.length
    from_end = Vec(along.x * inwards, along.y * inwards, min(s, piece.road_length - s))
    inside = inside_traffic(piece, hit)
    cover = _eased(Z_AXIS + inside * (1 / FADE))
    reach = FADE if piece.is_in_junction else 0.0
    across = _eased((inside + Z_AXIS * reach) * (1 / (reach + FEATHER)))
    weight = _times(across, _eased(from_end * (1 / FEATHER)) + Z_AXIS * 0.01)
    weight += Z_AXIS * 1e-12  # for where no road has traffic
    layer.weight += weight
    height = Vec(hit.slope_x, hit.slope_y, hit.height - hit.kerb - datum)
    layer.weighted_height += _times(weight, height)
    layer.cover = cover if cover.z > layer.cover.z else layer.cover


@inline
def surface(blend: Blend) -> Vec:
    """The height above the datum."""
    height, is_lowest = ZERO, True
    for rank in range(len(blend.layers)):
        layer = blend.layers[rank]
        if layer.weight.z:
            x, y, total = layer.weight
            mean = _times(layer.weighted_height, Vec(-x, -y, total) * (1.0 / total**2))
            height = mean if is_lowest else height + _times(layer.cover, mean - height)
            is_lowest = False
    return height


@inline
def _times(first: Vec, second: Vec) -> Vec:
    return first * second.z + Vec(second.x, second.y, 0.0) * first.z


@inline
def _eased(share: Vec) -> Vec:
    z = clamp(share.z, 0.0, 1.0)
    slope = 6.0 * z * (1.0 - z)
    return Vec(share.x * slope, share.y * slope, z * z * (3.0 - 2.0 * z))
