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

KEPT, REMOVED = 100.0, 200.0  # m: shorter waves are kept whole, and longer ones are the road's own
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
        track -= np.linspace(track[0], track[-1], len(track))
        tracks.append(track - _long_waves(along, track))
    return np.column_stack(tracks)


def _long_waves(along: Floats, track: Floats) -> Floats:
    """Of a track that is zero at both ends. A sine series leaves those ends where they are."""
    from scipy.fft import dst, idst  # slow to import

    length = along[-1]
    cells = min(len(along), math.ceil(length))  # of about a metre
    edges = np.linspace(0, length, cells + 1)
    area = np.append(0.0, np.cumsum(track[1:] + track[:-1]) * along[1] / 2)
    means = np.diff(np.interp(edges, along, area)) / edges[1]
    wavelength = 2 * length / np.arange(1, cells + 1)
    share = np.sin(np.interp(wavelength, [KEPT, REMOVED], [0, math.pi / 2])) ** 2
    smooth = idst(dst(means) * share)
    middles = np.r_[0.0, edges[1:] - edges[1] / 2, length]
    return np.interp(along, middles, np.r_[0.0, smooth, 0.0])
