"""The shift in time at which measured channels fit a recording best."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from jounce.analysis.reader import ABSURD, Reader, unwrapped
from jounce.analysis.ride.matching import Match
from jounce.core.constants import TICK
from jounce.core.records import Floats, Indices
from jounce.core.time_table import Series

CELLS = 2**17  # in the longer of the two; a cell is one tick up to 65 s
MOST_CHANNELS = 16
OVERLAP = 0.5  # of the shorter of the two, at least
STRAIGHT = 1e-6  # the share of a signal's variance that must be left about its straight line
FLAT = 1e-6  # the share of it that a stretch must have, to be correlated
RIVAL = 0.98  # a second peak that is this good leaves the shift in doubt


class Alignment(NamedTuple):
    shift: float  # s to add to the measured time
    rival: float | None  # another that fits about as well


class _Fit(NamedTuple):
    """By lag."""

    correlation: Floats  # Pearson's, over the overlap
    agreement: Floats  # likewise, but less where the two differ in size


def align(reader: Reader, matches: Sequence[Match], end: float) -> Alignment | None:
    """None if nothing varies in a way that could tell one shift from another.

    Correlation alone would fit a small ripple to a large manoeuvre of the same shape. So it gives
    the candidates, and agreement chooses among them.
    """
    first = min(match.measured.time[0] for match in matches)
    last = max(match.measured.time[-1] for match in matches)
    width = max(math.ceil(max(last - first, end - reader.start) / TICK / CELLS), 1)  # ticks
    edges = first + (np.arange((last - first) / (width * TICK) + 1) * width - 0.5) * TICK
    # Gears and states jump, often at other times than the model's: they count only if alone.
    smooth = [match for match in matches if match.channel not in reader.integers] or matches
    candidates = ((match.channel, _cell_means(match.measured, edges)) for match in smooth)
    measured = dict(islice((each for each in candidates if _is_telling(each[1])), MOST_CHANNELS))
    recorded = _recorded_cells(reader, list(measured), width, end)
    telling = [name for name in measured if _is_telling(recorded[name])]
    if not telling:
        return None
    lags, overlaps = _lags(len(recorded[telling[0]]), len(edges) - 1)
    total = np.zeros((2, len(lags)))
    for name in telling:
        total += _fit(recorded[name], measured[name], lags, overlaps)
    # Of equal fits, as in a periodic signal, the one that overlaps most wins.
    fit = _Fit(total[0], total[1] * (overlaps / overlaps.max()) ** 0.1)
    if found := _best(fit, reader.start - first + lags * width * TICK):
        time = (
            reader.start + (np.arange(len(recorded[telling[0]])) * width + (width - 1) / 2) * TICK
        )
        pairs = [
            (Series(time, recorded[match.channel]), match.measured)
            for match in smooth
            if match.channel in telling
        ]
        return found._replace(shift=_refined(found.shift, pairs, width * TICK))
    return None


def _cell_means(series: Series, edges: Floats) -> Floats:
    """Averaged where the rows are denser than the cells, and interpolated where they are not."""
    cells = len(edges) - 1
    places = np.searchsorted(edges[1:-1], series.time)
    counts, sums = np.bincount(places, None, cells), np.bincount(places, series.values, cells)
    between = np.interp((edges[:-1] + edges[1:]) / 2, series.time, series.values)
    return np.where(counts > 1, sums / counts.clip(1), between)


def _recorded_cells(reader: Reader, names: list[str], width: int, end: float) -> dict[str, Floats]:
    cells = (round((end - reader.start) / TICK) + 1) // width
    sums = {name: np.zeros(cells) for name in names}
    ticks = 0
    for block in unwrapped(reader.blocks(names)):
        places = np.arange(ticks, ticks + len(block["time"])) // width
        ticks += len(places)
        for name, total in sums.items():
            reached = total[places[0] : places[-1] + 1]
            reached += np.bincount(places - places[0], block[name])[: len(reached)]
    # A run that diverged is left out from there on.
    is_sound = np.all([np.abs(total) < ABSURD for total in sums.values()], axis=0)
    sound = np.count_nonzero(np.logical_and.accumulate(np.atleast_1d(is_sound)))
    return {name: total[:sound] / width for name, total in sums.items()}


def _is_telling(values: Floats) -> bool:
    """A constant or a ramp looks the same at every shift."""
    if len(values) < 4 or np.ptp(values) <= 1e-9 * max(np.abs(values).max(), 1):
        return False
    return bool(1 - np.corrcoef(values, np.arange(len(values)))[0, 1] ** 2 > STRAIGHT)


def _lags(recorded: int, measured: int) -> tuple[Indices, Indices]:
    """The recorded cells on which the first measured one may fall, and how many then overlap."""
    least = math.ceil(OVERLAP * min(recorded, measured))
    lags = np.arange(least - measured, recorded - least + 1)
    return lags, np.minimum(lags + measured, recorded) - lags.clip(0)


def _fit(recorded: Floats, measured: Floats, lags: Indices, overlaps: Indices) -> _Fit:
    recorded, measured = recorded - recorded.mean(), measured - measured.mean()
    size = 2 ** (len(recorded) + len(measured)).bit_length()
    products = np.fft.irfft(np.fft.rfft(recorded, size) * np.fft.rfft(measured, size).conj())
    our_means, ours = _means_and_variances(recorded, lags.clip(0), overlaps)
    their_means, theirs = _means_and_variances(measured, (-lags).clip(0), overlaps)
    covariance = products[lags] / overlaps - our_means * their_means
    return _Fit(covariance / np.sqrt(ours * theirs), 2 * covariance / (ours + theirs))


def _means_and_variances(values: Floats, starts: Indices, counts: Indices) -> tuple[Floats, Floats]:
    sums = np.cumsum(np.pad([values, values**2], ((0, 0), (1, 0))), axis=1)
    means, squares = (sums[:, starts + counts] - sums[:, starts]) / counts
    return means, np.maximum(squares - means**2, FLAT * values.var())


def _best(fit: _Fit, shifts: Floats) -> Alignment | None:
    before, here, after = fit.correlation[:-2], fit.correlation[1:-1], fit.correlation[2:]
    peaks = np.flatnonzero((here > before) & (here >= after) & (fit.agreement[1:-1] > 0)) + 1
    if not peaks.size:
        return None
    top = peaks[np.argmax(fit.agreement[peaks])]
    # The hill around it reaches to where the agreement has fallen by a fifth.
    hills = np.cumsum(fit.agreement < 0.8 * fit.agreement[top])
    own, others = peaks[hills[peaks] == hills[top]], peaks[hills[peaks] != hills[top]]
    close = own[fit.agreement[own] >= RIVAL * fit.agreement[top]]
    best = close[np.argmax(fit.correlation[close])]
    left, middle, right = fit.correlation[best - 1 : best + 2]
    vertex = (left - right) / (2 * (left - 2 * middle + right))  # of the parabola, in cells
    shift = float(shifts[best] + vertex * (shifts[1] - shifts[0]))
    rivals = others[fit.agreement[others] >= RIVAL * fit.agreement[top]]
    rival = float(shifts[rivals[np.argmax(fit.agreement[rivals])]]) if rivals.size else None
    return Alignment(shift, rival)


def _refined(shift: float, pairs: Sequence[tuple[Series, Series]], cell: float) -> float:
    """Straight lines between sparse rows bias the fit, so finish it on the rows themselves."""
    reach = min(float(np.median(np.diff(measured.time))) for _, measured in pairs) / 2
    if reach < cell:
        return shift
    change = 0.0
    shared = []
    for recorded, (time, values) in pairs:
        since, until = recorded.time[[0, -1]] + [reach, -reach]
        is_inside = (since < time + shift) & (time + shift < until)
        if _is_telling(values[is_inside]):
            shared.append((recorded, Series(time[is_inside] + shift, values[is_inside])))
    while shared and reach > TICK / 20:
        changes = change + reach * np.array([0, -0.5, 0.5, -1, 1])  # a tie keeps the first
        fits = [sum(_correlation(*pair, each) for pair in shared) for each in changes]
        change, reach = float(changes[np.argmax(fits)]), reach / 4
    return shift + change


def _correlation(recorded: Series, measured: Series, shift: float) -> float:
    sampled = np.interp(measured.time + shift, *recorded)
    return float(np.corrcoef(sampled, measured.values)[0, 1]) if np.ptp(sampled) else 0.0
