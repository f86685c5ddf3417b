"""The ride report's plots, in SI units."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator

from jounce.analysis.report_writer import COLOURS, Report
from jounce.analysis.ride.comparison import Comparison
from jounce.analysis.ride.cueing import BAND_EDGES, FEWEST_WINDOWS
from jounce.analysis.ride.digest import Digest
from jounce.analysis.ride.envelope import Envelope, thinned
from jounce.analysis.ride.statistics import HIGHEST, Spectra
from jounce.core.constants import TICK
from jounce.core.records import Floats

STRIP = 1.25  # inches of height, for a channel against time
BANDS_PER_OCTAVE = 12  # in which a spectrum is averaged
DECADES = 7  # of a spectrum that are shown
FINEST = 1e-3  # the least range of an axis, so that rounding does not pass for a signal
BRIEFEST = 1e-8  # s, the bottom of a plot of tick timing
MOST_OVERLAYS = 40


class Strip(NamedTuple):
    title: str
    lines: dict[str, str]  # labels, by channel


def unit_label(unit: str) -> str:
    return unit.replace("^2", "²").replace("*", "·")


def titled(title: str, unit: str) -> str:
    return f"{title}, {unit_label(unit)}" if unit else title


def time_plots(report: Report, digest: Digest, caption: str, strips: Sequence[Strip]) -> None:
    """One above the other, of the channels that were recorded."""
    units = digest.reader.units
    recorded = [Strip(title, {n: lines[n] for n in lines if n in units}) for title, lines in strips]
    if not (strips := [strip for strip in recorded if strip.lines]):
        return
    if idle := digest.idle_spans():
        caption += " Grey is outside the drive."
    with report.plot(caption, len(strips), height=STRIP, sharex=True) as column:
        for axes, (title, lines) in zip(column, strips, strict=True):
            for index, (name, label) in enumerate(lines.items()):
                style = "-" if index < len(COLOURS) else "--"
                _trace(axes, digest.traces, name, label=label, linestyle=style)
            axes.set_title(titled(title, units[name]))
            if name.startswith("tick."):
                axes.set(ylim=(BRIEFEST, max(2 * axes.dataLim.y1, 2 * TICK)), yscale="log")
                axes.axhline(TICK, color=COLOURS[1], linestyle="--", label="one tick")
            else:
                _scale(axes, name in digest.reader.integers)
            for span in idle:
                axes.axvspan(*span, color="0.94", linewidth=0, zorder=0)
        column[-1].set_xlabel("Time, s")


def path_plot(report: Report, digest: Digest) -> None:
    if len(digest.path.names) < 2:
        return
    x, y = map(digest.path.middles, ("vehicle.x", "vehicle.y"))
    x, y = np.compress(np.isfinite(x + y), [x, y], axis=1)
    if not x.size:
        return
    is_straight = np.ptp(y) <= 0.1 * np.ptp(x)
    caption = "The chassis origin from above" + (", with y enlarged." if is_straight else ".")
    with report.plot(caption, height=STRIP if is_straight else 3.6) as (axes,):
        axes.plot(x, y, linewidth=1.5)
        axes.plot(x[0], y[0], "o", color=COLOURS[2], label="start")
        axes.plot(x[-1], y[-1], "s", color=COLOURS[1], label="end")
        axes.set(title="Path", xlabel="x, m", ylabel="y, m", xmargin=0.02, ymargin=0.1)
        if is_straight:
            _scale(axes, False)
        else:
            axes.set_aspect("equal", adjustable="datalim")


def spectrum_plots(report: Report, digest: Digest, caption: str, strips: Sequence[Strip]) -> None:
    """Side by side. A channel that never varies has none."""
    spectra = digest.spectra
    live = [
        name for name in spectra.names if spectra.windows and spectra.density(name).max() > 1e-14
    ]
    recorded = [Strip(title, {n: lines[n] for n in lines if n in live}) for title, lines in strips]
    if not (strips := [strip for strip in recorded if strip.lines]):
        return
    with report.plot(caption, columns=len(strips)) as row:
        for axes, (title, lines) in zip(row, strips, strict=True):
            for name, label in lines.items():
                axes.plot(*_smoothed(spectra, spectra.density(name)), label=label)
            unit = unit_label(digest.reader.units[name])
            axes.set_title(f"{title}, {f'({unit})' if '/' in unit else unit}²/Hz")
            axes.set_yscale("log")
            bottom, top = axes.get_ylim()
            axes.set_ylim(min(max(bottom, top / 10**DECADES), top / 100), top)
            _frequency_axis(axes, spectra, HIGHEST)


def response_plot(report: Report, digest: Digest, axes_shown: Sequence[str]) -> None:
    spectra = digest.spectra
    if spectra.windows < FEWEST_WINDOWS or not axes_shown:
        return
    caption = "From the vehicle's specific force to the cab's."
    with report.plot(caption, columns=2, height=2.0) as (gain, coherence):
        for axis in axes_shown:
            pair = digest.cues.pairs[axis]
            frequency, given = _smoothed(spectra, spectra.density(pair[0]))
            felt = _smoothed(spectra, spectra.density(pair[1]))[1]
            cross = _smoothed(spectra, np.abs(spectra.cross(*pair)))[1]
            with np.errstate(invalid="ignore", divide="ignore"):
                gain.plot(frequency, cross / given, label=axis)
                coherence.plot(frequency, cross**2 / (given * felt), label=axis)
        gain.set(title="Gain", ylim=(0, np.clip(gain.get_ylim()[1], 1.05, 2)))
        coherence.set(title="Coherence", ylim=(0, 1.05))
        for axes in (gain, coherence):
            _frequency_axis(axes, spectra, BAND_EDGES[-1])


def overlay_plots(report: Report, comparison: Comparison, units: dict[str, str]) -> None:
    overlays = comparison.overlays[:MOST_OVERLAYS]
    for first in range(0, len(overlays), 5):  # so many fit on a printed page
        group = overlays[first : first + 5]
        caption = "Recorded and measured, where they overlap."
        with report.plot(caption, len(group), height=STRIP, sharex=True) as column:
            for axes, (match, measured, _) in zip(column, group, strict=True):
                _trace(axes, comparison.traces, match.channel, label="recorded")
                marker = "." if len(measured.time) < 60 else ""
                label = f"measured ({match.column.header[:40]})"
                axes.plot(*thinned(*measured), marker=marker, label=label, alpha=0.85)
                axes.set_title(titled(match.channel, units[match.channel]))
                _scale(axes, False)
            column[-1].set_xlabel("Time of the recording, s")
    if len(comparison.overlays) > MOST_OVERLAYS:
        report.text(f"Only the first {MOST_OVERLAYS} channels are plotted.")


def _trace(axes: Axes, envelope: Envelope, name: str, **style: Any) -> None:
    time, values = envelope.line(name)
    axes.plot(time, values, linewidth=0.9, marker="." if len(time) < 40 else "", **style)


def _scale(axes: Axes, is_integer: bool) -> None:
    bottom, top = axes.get_ylim()
    least = 1.2 if is_integer else FINEST * max(1, abs(top))
    if top - bottom < least:
        axes.set_ylim((bottom + top - least) / 2, (bottom + top + least) / 2)
    axes.yaxis.set_major_locator(
        MaxNLocator(4, integer=is_integer, steps=[1, 2, 5], min_n_ticks=3 - 2 * is_integer)
    )


def _frequency_axis(axes: Axes, spectra: Spectra, highest: float) -> None:
    lowest = max(spectra.spacing, BAND_EDGES[0])
    axes.set(xscale="log", xlabel="Frequency, Hz", xlim=(lowest, highest))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))


def _smoothed(spectra: Spectra, values: Floats) -> tuple[Floats, Floats]:
    frequency = spectra.frequency[1:]
    _, bands = np.unique(np.floor(BANDS_PER_OCTAVE * np.log2(frequency)), return_inverse=True)
    members = np.bincount(bands)
    return np.bincount(bands, frequency) / members, np.bincount(bands, values[1:]) / members
