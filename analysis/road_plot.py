"""A road's tracks, their spectra over the ISO 8608 classes, and IRI by segment."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import signal

from jounce.analysis.condition import Condition
from jounce.core.output import create
from jounce.core.records import Floats
from jounce.terrain.roughness import BAND, CLASSES, class_density
from jounce.terrain.survey import mean_step

COLUMNS = 2000  # into which a long track is thinned, about one for each pixel
WINDOW = 200.0  # m of road in each spectrum that is averaged
BANDS_PER_OCTAVE = 3


def save_plot(condition: Condition, title: str, path: Path, force: bool) -> None:
    figure = Figure(figsize=(12, 7), layout="constrained")
    figure.suptitle(title, parse_math=False)
    has_segments = len(condition.edges) > 0
    lower = "iri" if has_segments else "tracks"
    axes = figure.subplot_mosaic([["tracks", "spectra"], [lower, "spectra"]], width_ratios=[3, 2])
    _draw_tracks(axes["tracks"], condition)
    _draw_spectra(axes["spectra"], condition)
    if has_segments:
        axes["iri"].sharex(axes["tracks"])
        _draw_segments(axes["iri"], condition)
    with create(path, force) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=120)


def _draw_tracks(axes: Axes, condition: Condition) -> None:
    is_level = max(np.ptp(track.height) for track in condition.tracks) < 1
    unit, per_metre = ("mm", 1000) if is_level else ("m", 1)
    for track in condition.tracks:
        distance, height = _thinned(condition.distance, track.height)
        label = track.name + (f", IRI {track.iri:.2f} m/km" if track.iri is not None else "")
        axes.plot(distance, height * per_metre, linewidth=0.7, alpha=0.85, label=label)
    axes.set(xlabel="Distance, m", ylabel=f"Height, {unit}", xlim=condition.distance[[0, -1]])
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
    axes.grid(alpha=0.3)


def _thinned(distance: Floats, height: Floats) -> tuple[Floats, Floats]:
    """The lowest and the highest of each column, so that no peak is lost."""
    if len(distance) <= 4 * COLUMNS:
        return distance, height
    starts = np.linspace(0, len(distance), COLUMNS, endpoint=False).astype(int)
    extremes = [bound.reduceat(height, starts) for bound in (np.minimum, np.maximum)]
    return distance[starts].repeat(2), np.ravel(extremes, order="F")


def _draw_spectra(axes: Axes, condition: Condition) -> None:
    ends = np.array(BAND)
    for number, name in enumerate(CLASSES):
        mean = class_density(name, ends)
        axes.fill_between(ends, mean / 2, mean * 2, color="0.94" if number % 2 else "0.87", lw=0)
        axes.annotate(f" {name.upper()}", (ends[1], mean[1]), color="0.3", va="center")
    for track in condition.tracks:
        axes.plot(*_spectrum(condition.distance, track.height))
    axes.set(xscale="log", yscale="log", title="ISO 8608 classes")
    axes.set(xlabel="Wavenumber, cycles/m", ylabel="Displacement PSD, m³")
    axes.set_ylim(bottom=max(axes.get_ylim()[0], float(class_density("a", ends)[1]) * 1e-3))


def _spectrum(distance: Floats, height: Floats) -> tuple[Floats, Floats]:
    """Welch's estimate, averaged in bands of equal ratio."""
    step = mean_step(distance)
    even = np.interp(np.linspace(distance[0], distance[-1], len(distance)), distance, height)
    window = min(len(even), max(round(WINDOW / step), 64))
    wavenumber, density = signal.welch(even, 1 / step, nperseg=window, detrend="linear")
    wavenumber, density = wavenumber[2:], density[2:]  # the window blurs the first two
    _, bands = np.unique(np.floor(BANDS_PER_OCTAVE * np.log2(wavenumber)), return_inverse=True)
    members = np.bincount(bands)
    return np.bincount(bands, wavenumber) / members, np.bincount(bands, density) / members


def _draw_segments(axes: Axes, condition: Condition) -> None:
    for track in condition.tracks:
        values = np.append(track.segments, track.segments[-1])
        axes.plot(condition.edges, values, drawstyle="steps-post", linewidth=1.2)
    segment = condition.edges[1] - condition.edges[0]
    axes.set(xlabel="Distance, m", ylabel=f"IRI of each {segment:g} m, m/km")
    axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
    axes.grid(alpha=0.3)
