"""The condition of one lane of an OpenCRG surface."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from jounce.analysis.condition import ROUNDING, Condition, assess
from jounce.analysis.ruts import rut_depths
from jounce.core.errors import InputError
from jounce.core.records import Floats
from jounce.terrain.materials import Library
from jounce.terrain.opencrg.source import CrgSurface, CrossSections
from jounce.terrain.survey import Survey, is_texture

TRACK_WIDTH = 1.5  # m
WIRE = 3.2  # m: about a lane, without its kerbs
SHORTEST_WIRE = 2.0  # m
WIDEST_GAP = 0.3  # m between long sections; a rut's bottom could hide in a wider one
SECTION_SPACING = 0.1  # m along the road, where the rows are closer than that


class Lane(NamedTuple):
    """Where to measure, in metres. None leaves it to the surface."""

    offset: float | None = None  # the v of its middle
    track_width: float | None = None


def assess_surface(path: Path, lane: Lane, segment: float) -> Condition:
    surface = CrgSurface(path, Library().paving("asphalt"), apron=0.0)
    sections = surface.cross_sections()
    middle = surface.route_offset if lane.offset is None else lane.offset
    places = _track_places(path, sections.v, middle, lane.track_width)
    u = np.linspace(*surface.extent(0), len(sections.heights))
    tracks = {side: surface.place(0, u, np.full_like(u, v))[2] for side, v in places.items()}
    for side, height in tracks.items():
        gaps = np.isnan(height)
        if gaps.all() if is_texture(u) else gaps.any():
            place = f"u = {u[gaps.argmax()]:g} m, v = {places[side]:g} m"
            fix = "move the tracks with --offset or --track-width"
            raise InputError(f"{path}: has no height at {place}; {fix}")
    condition = assess(Survey(u, tracks), segment)
    where = f"The tracks are at v = {places['left']:g} and {places['right']:g} m."
    condition.notes[:0] = [*surface.warnings, where]
    return _with_ruts(condition, sections, middle)


def _track_places(path: Path, v: Floats, middle: float, width: float | None) -> dict[str, float]:
    room = 2 * min(middle - v[0], v[-1] - middle)
    if room + ROUNDING < (width or 0.0):
        fix = "keep the tracks on it with --offset and --track-width"
        raise InputError(f"{path}: reaches only from v = {v[0]:g} to {v[-1]:g} m; {fix}")
    half = min(TRACK_WIDTH if width is None else width, max(room, 0.0)) / 2
    return {"left": middle + half, "right": middle - half}


def _with_ruts(condition: Condition, sections: CrossSections, middle: float) -> Condition:
    in_lane = np.abs(sections.v - middle) <= WIRE / 2 + ROUNDING
    across, stride = sections.v[in_lane], max(round(SECTION_SPACING / sections.step), 1)
    heights = sections.heights[::stride, in_lane].astype(float)
    heights = heights[np.isfinite(heights).all(axis=1)]
    is_wide = heights.size and np.ptp(across) + ROUNDING >= SHORTEST_WIRE
    if not is_wide or np.diff(across).max() > WIDEST_GAP + ROUNDING:
        need = f"{SHORTEST_WIRE:g} m of lane with a height every {WIDEST_GAP:g} m across it"
        return condition._replace(notes=[*condition.notes, f"No rut depth: that needs {need}."])
    depths = zip(condition.tracks, rut_depths(across, heights), strict=True)
    return condition._replace(tracks=[track._replace(rut_depths=ruts) for track, ruts in depths])
