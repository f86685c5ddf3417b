"""The road as a tyre feels it: two cams in tandem that ride over it, after Schmeitz.

A tyre bridges cracks and starts to climb an obstacle before its hub is above it. Each cam is a
parabola with the tyre's curvature; their mean height and their difference give an effective plane.

The cams ride on a strip of samples that are fixed to the ground, so nothing aliases, and each tick
asks the ground only for the samples that come into reach and for one refreshed in rotation.
"""

import math
from typing import Annotated

from jounce.core.kernel import inline
from jounce.core.lanes import LANES, clamp, highest, maximum, spread
from jounce.core.records import Array, Record, Wide, window
from jounce.core.vectors import Vec, dot
from jounce.terrain.query import Probe, height_at

CELLS = 64
SAMPLES = CELLS + 1
HALF_TREAD = 0.25  # of the radius
REFRESH_STRIDE = 24  # shares no factor with SAMPLES, and scatters the refreshes along the strip


class Strip(Record):
    radius: float
    cam_spacing: float
    cell: float  # m between samples
    lane_offsets: Wide[float]  # 0, 1, 2, ... cells
    is_laid: bool
    is_off_map: bool
    hub: Vec  # world, when last seen
    heading: Vec  # horizontal
    phase: float  # how far the hub is past the middle sample, m
    refreshed: int
    edge: int  # of the tread, last asked: 0 right, 1 left
    half_slopes: Annotated[Array[float], 2]  # between the middle and each edge, rising leftwards
    heights: Annotated[Array[float], SAMPLES]


def make_strip(radius: float, contact_length: float) -> Strip:
    spacing = 0.8 * contact_length
    cell = (2 * radius + spacing) / (CELLS - 2)
    offsets = [index * cell for index in range(LANES)]
    return Strip(radius=radius, cam_spacing=spacing, cell=cell, lane_offsets=offsets)


@inline
def follow(strip: Strip, probe: Probe, hub: Vec, heading: Vec) -> None:
    """Move the strip along with the wheel."""
    strip.phase += dot(hub - strip.hub, heading)
    strip.hub, strip.heading = hub, heading
    shift = SAMPLES
    if strip.is_laid and abs(strip.phase) < CELLS * strip.cell:
        shift = math.floor(strip.phase / strip.cell)
        strip.phase -= shift * strip.cell
    else:
        strip.is_laid, strip.phase = True, 0.0

    first, end = 0, -shift  # the samples that come into reach
    if shift > 0:
        first, end = SAMPLES - shift, SAMPLES
        for index in range(first):
            strip.heights[index] = strip.heights[index + shift]
    elif shift < 0:
        for index in range(CELLS, end - 1, -1):
            strip.heights[index] = strip.heights[index + shift]
    for index in range(first, end):
        _sample(strip, probe, index)
    strip.refreshed = (strip.refreshed + REFRESH_STRIDE) % SAMPLES
    _sample(strip, probe, strip.refreshed)


@inline
def _ahead_of_hub(strip: Strip, index: int) -> float:
    return (index - CELLS // 2) * strip.cell - strip.phase


@inline
def _sample(strip: Strip, probe: Probe, index: int) -> None:
    point = strip.hub + strip.heading * _ahead_of_hub(strip, index)
    height = strip.heights[index] = height_at(probe, point.x, point.y, point.z - strip.radius)
    if math.isnan(height):
        strip.is_off_map = True


@inline
def tread_slope(strip: Strip, probe: Probe, left: Vec) -> float:
    """The chord across the tread, which spans the wall of a crack or a stone.

    `probe` has just been asked for the tread's middle. The two edges take turns, tick by tick.
    """
    strip.edge = 1 - strip.edge
    point, reach = probe.point, (2 * strip.edge - 1) * HALF_TREAD * strip.radius
    middle, x, y = point.height, point.x + left.x * reach, point.y + left.y * reach
    slope = (height_at(probe, x, y, point.near_z) - middle) / reach
    if not math.isnan(slope):  # as at the map's edge
        strip.half_slopes[strip.edge] = slope
    return (strip.half_slopes[0] + strip.half_slopes[1]) / 2


@inline
def effective_road(strip: Strip) -> tuple[float, float]:
    """Return the effective plane's height under the hub, and its slope along the heading."""
    front, rear = _cam(strip, strip.cam_spacing / 2), _cam(strip, -strip.cam_spacing / 2)
    slope = (front - rear) / strip.cam_spacing
    # A cam on a slope touches it uphill of its centre. Taking that lift out makes planes exact.
    return (front + rear - strip.radius * slope * slope) / 2, slope


@inline
def _cam(strip: Strip, centre: float) -> float:
    """The height of a cam's lowest point, as it rests on straight lines between the samples."""
    best = spread(-math.inf)
    for first in range(0, CELLS, LANES):
        start = strip.lane_offsets + (_ahead_of_hub(strip, first) - centre)
        height = window(strip.heights, first)
        slope = (window(strip.heights, first + 1) - height) * (1.0 / strip.cell)
        touch = clamp(slope * strip.radius, start, start + strip.cell)
        best = maximum(
            best, height + slope * (touch - start) - touch * touch * (0.5 / strip.radius)
        )
    return highest(best)
