"""Synthetic roads to ISO 8608."""

import numpy as np
from scipy.fft import next_fast_len
from scipy.special import k1

from jounce.core.records import Floats
from jounce.terrain.profile import Profile

CLASSES = "abcdefgh"
CLASS_A = 16e-6  # m^3 at the reference wavenumber; each later class has four times the last's
REFERENCE = 0.1  # cycles/m
BAND = (0.011, 2.83)  # cycles/m
SPACING = 0.025  # m: straight lines between samples lose under 2 % at the top of the band
SHORTEST_PERIOD = 1000.0  # m: a short road is cut from a longer one, to keep its long waves


def class_density(road_class: str, wavenumber: Floats) -> Floats:
    """The class's mean one-sided displacement PSD, in m^3. Its limits are half and twice this."""
    density: Floats = CLASS_A * 4 ** CLASSES.index(road_class) * (wavenumber / REFERENCE) ** -2
    return density


def synthesise(road_class: str, length: float, track_width: float, seed: int) -> Profile:
    """Two tracks across one isotropic surface: alike in long waves, unrelated in short ones."""
    count = next_fast_len(round(max(length, SHORTEST_PERIOD) / SPACING) + 1, real=True)
    wavenumber = np.asarray(np.fft.rfftfreq(count, SPACING), float)
    band = np.flatnonzero((wavenumber >= BAND[0]) & (wavenumber <= BAND[1]))
    density = class_density(road_class, wavenumber[band])
    amplitude = np.sqrt(2 * density * wavenumber[1])

    # On an isotropic surface with this spectrum, parallel tracks correlate as x K1(x). A normal
    # phase difference of the right spread gives that, and leaves both spectra exact.
    apart = 2 * np.pi * wavenumber[band] * track_width
    scatter = np.sqrt(-2 * np.log(np.clip(apart * k1(apart), 1e-9, 1.0)))
    random = np.random.RandomState(seed)  # numpy never changes this generator's stream
    phase = random.uniform(0, 2 * np.pi, band.size)
    difference = scatter * random.standard_normal(band.size)

    kept = round(length / SPACING) + 1
    tracks = []
    for side in (0.5, -0.5):
        spectrum = np.zeros(wavenumber.size, complex)
        spectrum[band] = amplitude * np.exp(1j * (phase + side * difference)) * count / 2
        tracks.append(np.fft.irfft(spectrum, count)[:kept])
    return Profile(np.linspace(0, (kept - 1) * SPACING, kept), *tracks)
