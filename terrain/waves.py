"""Roughness as a function of world (x, y), so that it has no seam between roads.

This is the method of turning bands: a few periodic profiles, each extruded sideways in a direction
of its own, and added. A profile with the spectrum A / n^2, crossed at an angle, has the spectrum
A |cos| / n^2, and five evenly spread |cos| add up to a constant within 3.5 %.
"""

import math

import numpy as np

from jounce.core.kernel import inline
from jounce.core.records import Floats, Record, Singles
from jounce.core.vectors import Vec
from jounce.terrain.synthetic import RandomRoughness

BANDS = 5
SAMPLES = 2**15  # in a band's period of 1.6 km
STRIDE = SAMPLES + 2  # each band ends with its first samples again
SPACING = 0.05  # m
HIGHEST = 5.0  # cycles/m: beyond ISO 8608's band, since a crossing at an angle stretches a wave
SHORT = 0.2  # cycles/m: where a material's own roughness starts
FURTHEST = 1e12  # m from the origin, so that a sample's number is an integer
CLASS_A_IRI = 2.17  # m/km, expected of a Gaussian profile

# Turned so that a road along x or y crosses them at the mean sum of |cos|.
_ANGLES = [math.radians(7.6) + band * math.pi / BANDS for band in range(BANDS)]
_PER_X = tuple(math.cos(angle) / SPACING for angle in _ANGLES)
_PER_Y = tuple(math.sin(angle) / SPACING for angle in _ANGLES)


class Waves(Record):
    bands: Singles  # the coefficients of quadratic B-splines; empty for no waves


@inline
def waves_at(waves: Waves, x: float, y: float) -> Vec:
    """The slope along x, the slope along y, and the height."""
    slope_x = slope_y = height = 0.0
    for band in range(BANDS):
        value, slope = read_band(waves, band, x * _PER_X[band] + y * _PER_Y[band])
        height += value
        slope_x += slope * _PER_X[band]
        slope_y += slope * _PER_Y[band]
    return Vec(slope_x, slope_y, height)


@inline
def read_band(waves: Waves, band: int, position: float) -> tuple[float, float]:
    """The value at a position in samples, and its rise per sample."""
    whole = np.floor(position)
    part, index = position - whole, band * STRIDE + (int(whole) & (SAMPLES - 1))
    middle = np.float64(waves.bands[index + 1])
    before, after = middle - waves.bands[index], waves.bands[index + 2] - middle
    slope = before + (after - before) * part
    return float(middle + 0.5 * ((before + slope) * part - before)), float(slope)


def no_waves() -> Waves:
    return Waves(bands=np.empty(0, np.float32))


def random_bands(lowest: float, highest: float, count: int, seed: list[int]) -> Floats:
    """Rows with the spectrum 1 / n^2 between two wavenumbers, as `read_band` gives them."""
    wavenumber = np.fft.rfftfreq(SAMPLES, SPACING)
    kept = np.flatnonzero((wavenumber >= lowest) & (wavenumber <= highest))
    spline_gain = np.sinc(wavenumber[kept] * SPACING) ** 3
    amplitude = math.sqrt(2 * wavenumber[1]) / wavenumber[kept] / spline_gain
    phase = np.random.RandomState(seed).uniform(0, math.tau, (count, kept.size))
    spectrum = np.zeros((count, wavenumber.size), complex)
    spectrum[:, kept] = amplitude * np.exp(1j * phase) * SAMPLES / 2
    return np.pad(np.fft.irfft(spectrum), [(0, 0), (0, STRIDE - SAMPLES)], "wrap")


def waves_of(bands: Floats) -> Waves:
    return Waves(bands=bands.astype(np.float32).ravel())


def short_waves() -> Waves:
    """With an RMS height of 1, to be scaled by a material's roughness."""
    variance = BANDS * (1 / SHORT - 1 / HIGHEST)
    return waves_of(random_bands(SHORT, HIGHEST, BANDS, [0, 0]) / math.sqrt(variance))


class Roughness(RandomRoughness):
    def waves(self) -> Waves:
        from jounce.terrain.roughness import BAND, CLASS_A, CLASSES, REFERENCE  # imports scipy

        if self.iri is None:
            over_class_a = 2.0 ** CLASSES.index(str(self.road_class))
        else:
            over_class_a = self.iri / CLASS_A_IRI
        sum_of_cosines = BANDS * 2 / math.pi
        scale = over_class_a * REFERENCE * math.sqrt(CLASS_A / sum_of_cosines)
        return waves_of(scale * random_bands(BAND[0], HIGHEST, BANDS, [self.seed, 1]))
