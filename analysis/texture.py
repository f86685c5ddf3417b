"""Mean profile depth, to ISO 13473-1:2019 with each segment's slope suppressed."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jounce.core.records import Floats
from jounce.terrain.survey import bridged, mean_step

STEPS = (0.0005, 0.001)  # m: the finer is used if the trace is that fine
SEGMENT = 0.1  # m
LOW_PASS = 0.0024  # m: the design wavelength of a filter that runs forwards and backwards
SPIKE_SLOPE = 3.0
MOST_DROPOUTS, MOST_SPIKES = 0.1, 0.05  # of a valid segment

Flags = NDArray[np.bool_]


class Texture(NamedTuple):
    depths: Floats  # m, of each segment
    is_valid: Flags

    @property
    def mpd(self) -> float | None:
        """In metres. The standard gives none unless half of the segments are valid."""
        is_enough = 2 * self.is_valid.sum() >= max(len(self.is_valid), 1)
        return float(self.depths[self.is_valid].mean()) if is_enough else None


def texture(distance: Floats, height: Floats) -> Texture:
    """Of a trace with samples a millimetre apart at most. NaN is a drop-out."""
    from scipy import signal  # slow to import, and most roads have no texture

    step = STEPS[0] if mean_step(distance) <= 1.001 * STEPS[0] else STEPS[1]
    cells = np.maximum(np.ceil(((distance - distance[0]) / step).round(6)).astype(int) - 1, 0)
    per_segment = round(SEGMENT / step)
    count = (cells[-1] + 1) // per_segment
    if not count:
        return Texture(np.zeros(0), np.zeros(0, bool))

    def in_segments(values: Floats | Flags) -> Floats:
        return np.reshape(values[: count * per_segment], (count, per_segment)).astype(float)

    resampled = _means(cells, bridged(distance, height))
    dropouts = np.maximum(
        _means(cells // per_segment, np.isnan(height))[:count],
        in_segments(np.isnan(resampled)).mean(axis=1),  # rows that the file leaves out
    )
    cleaned, is_spike = _without_spikes(resampled, step)
    smooth = signal.sosfiltfilt(signal.butter(2, 1 / LOW_PASS, fs=1 / step, output="sos"), cleaned)
    is_valid = (dropouts <= MOST_DROPOUTS) & (in_segments(is_spike).mean(axis=1) <= MOST_SPIKES)
    return Texture(_depths(in_segments(smooth)), is_valid)


def _means(groups: NDArray[np.int_], values: Floats | Flags) -> Floats:
    """NaN for a group with no members."""
    members = np.bincount(groups)
    return np.bincount(groups, values) / np.where(members, members, math.nan)


def _without_spikes(height: Floats, step: float) -> tuple[Floats, Flags]:
    is_steep = np.abs(np.diff(height)) >= SPIKE_SLOPE * step
    is_spike = np.append(is_steep, False) | np.append(False, is_steep)
    kept = np.where(is_spike, math.nan, height)
    places = np.arange(len(height), dtype=float)
    return bridged(places, height if np.isnan(kept).all() else kept), is_spike


def _depths(segments: Floats) -> Floats:
    """The mean of the two halves' peaks, above each segment's regression line."""
    places = np.linspace(-1, 1, segments.shape[1])
    level = segments - segments.mean(axis=1, keepdims=True)
    level -= np.outer(level @ places / (places @ places), places)
    depths: Floats = level.reshape(len(level), 2, -1).max(axis=2).mean(axis=1)
    return depths
