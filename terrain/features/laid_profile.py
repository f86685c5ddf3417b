"""A measured or synthetic profile, laid along a lane."""

import math
from typing import ClassVar, Self

import numpy as np
from pydantic import model_validator

from jounce.core.errors import InputError
from jounce.core.records import Floats
from jounce.core.schema import FilePath, KeyProblem
from jounce.terrain.features.drawing import Drawing
from jounce.terrain.features.marks import LANE_MARGIN, Shape
from jounce.terrain.features.placing import SLACK, Feature, Site, side_ramp
from jounce.terrain.profile import Profile, read_profile
from jounce.terrain.synthetic import SyntheticRoad

LONGEST = 150.0  # m: longer waves are the road's own
FITTED_STEP = 0.25  # m between the heights from which those are found
FADE, FADE_SHARE = 5.0, 0.05  # each end fades in over the less of these metres and this share
FINEST = 0.005  # m between the rows of a resampled profile
MOST_ROWS = 10_000_000


class LaidProfile(Feature):
    varies_in_size: ClassVar[bool] = False

    file: FilePath | None = None
    iso8608: SyntheticRoad | None = None

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.file is None) == (self.iso8608 is None):
            raise ValueError("give exactly one of file and iso8608")
        if self.track:
            raise KeyProblem("a profile has its own two tracks; remove this", "track")
        return self

    def draw(self, drawing: Drawing, site: Site) -> None:
        profile = self._read(drawing)
        whole = float(np.ptp(profile.distance))
        if self.length and self.length > whole + SLACK:
            raise KeyProblem(f"the profile is only {whole:g} m long; shorten this", "length")
        length = self.length or min(whole, site.limit - site.start)
        heights = _unevenness(profile, length)
        if site.direction < 0:
            heights = heights[::-1, ::-1]  # the driver's left is then towards -t
        fade = min(FADE, FADE_SHARE * length)
        ramps = {"start_ramp": fade, "end_ramp": fade, "side_ramp": side_ramp(self, LANE_MARGIN)}
        form = {"shape": Shape.TRACKS, "height": 1.0, **drawing.keep(heights)}
        drawing.add(self.lay_out(drawing, site, length, **form, **ramps))

    def _read(self, drawing: Drawing) -> Profile:
        if self.iso8608:
            return self.iso8608.profile()
        assert self.file
        try:
            profile, drawing.hashes[str(self.file)] = read_profile(self.file)
        except InputError as error:
            raise KeyProblem(str(error), "file") from None
        return profile


def _unevenness(profile: Profile, length: float) -> Floats:
    """Evenly spaced rows of left and right heights, less their grade and their long waves."""
    steps = np.diff(profile.distance)
    is_even = np.ptp(steps) < 0.01 * steps.min()
    spacing = max(steps.mean() if is_even else max(steps.min() / 8, FINEST), length / MOST_ROWS)
    along = np.linspace(0, length, max(1, round(length / spacing)) + 1)
    tracks = []
    for measured in (profile.left, profile.right):
        track = np.interp(profile.distance[0] + along, profile.distance, measured)
        tracks.append(track - _long_waves(along, track))
    return np.column_stack(tracks)


def _long_waves(along: Floats, track: Floats) -> Floats:
    """The closest cubic spline, which follows a vertical curve right to its ends.

    A short profile is an obstacle, and only has its ends brought to the road's level.
    """
    from scipy.interpolate import LSQUnivariateSpline  # slow to import

    length = along[-1]
    if length < LONGEST / 2:
        return np.linspace(track[0], track[-1], len(track))
    knots = np.linspace(0, length, math.floor(2 * length / LONGEST) + 1)[1:-1]
    fitted = np.linspace(0, length, math.ceil(length / FITTED_STEP) + 1)
    spline = LSQUnivariateSpline(fitted, np.interp(fitted, along, track), knots)
    return np.asarray(spline(along))
