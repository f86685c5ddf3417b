"""Means, extremes and spectra, gathered a block at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from jounce.analysis.reader import Block, stacked
from jounce.core.constants import TICK, TICK_RATE
from jounce.core.records import Floats

SHORTEST_SEGMENT, LONGEST_SEGMENT = 2**8, 2**15  # ticks: lines 7.8 Hz and 0.06 Hz apart
HIGHEST = 100.0  # Hz, the top of ISO 2631-1's band


class Moments:
    def __init__(self, names: Sequence[str]) -> None:
        self.names, self._ticks = list(names), 0
        self._origins, self._sums, self._squares = np.zeros((3, len(names)))
        self._lows, self._highs = np.full(len(names), np.inf), np.full(len(names), -np.inf)

    def add(self, block: Block) -> None:
        values = stacked(block, self.names)
        if not self._ticks:  # summing about a typical value keeps a small variance's digits
            self._origins = values.mean(axis=1)
        self._ticks += values.shape[1]
        self._lows = np.minimum(self._lows, values.min(axis=1))
        self._highs = np.maximum(self._highs, values.max(axis=1))
        values -= self._origins[:, None]
        self._sums += values.sum(axis=1)
        self._squares += np.einsum("ij,ij->i", values, values)

    def summary(self) -> dict[str, dict[str, float]]:
        if not self._ticks:
            return {}
        means = self._sums / self._ticks
        deviations = np.sqrt((self._squares / self._ticks - means**2).clip(0))
        rows = np.transpose([self._origins + means, deviations, self._lows, self._highs]).tolist()
        return {
            name: dict(zip(("mean", "deviation", "min", "max"), row, strict=True))
            for name, row in zip(self.names, rows, strict=True)
        }


class Segments:
    """Cuts a stream into pieces of one length, whatever its blocks are."""

    def __init__(self, names: Sequence[str], length: int, step: int) -> None:
        self._names, self._length, self._step = names, length, step
        self._rest = np.empty((len(names), 0))

    def cut(self, block: Block) -> Floats:
        """By channel, piece and tick."""
        values = np.hstack([self._rest, stacked(block, self._names)])
        count = max((values.shape[1] - self._length) // self._step + 1, 0)
        self._rest = values[:, count * self._step :]
        if not count:
            return np.empty((len(values), 0, self._length))
        return sliding_window_view(values, self._length, axis=1)[:, :: self._step]


class Spectra:
    """Welch's estimate: Hann windows that overlap by half, each less its mean."""

    def __init__(self, names: Sequence[str], pairs: Sequence[tuple[str, str]], ticks: int) -> None:
        # Seven windows or more, since with few the coherence is high whatever the signals.
        fitting = 2 ** max(ticks.bit_length() - 3, 0)
        length = min(max(fitting, SHORTEST_SEGMENT), LONGEST_SEGMENT)
        self.names, self.windows, self.spacing = list(names), 0, TICK_RATE / length
        self.frequency = np.arange(int(HIGHEST / self.spacing) + 2) * self.spacing
        self._segments = Segments(names, length, length // 2)
        self._window = np.hanning(length + 1)[:-1]
        every = [*((name, name) for name in names), *pairs]
        self._sums = {pair: np.zeros(len(self.frequency), complex) for pair in every}

    def add(self, block: Block) -> None:
        pieces = self._segments.cut(block)
        if not pieces.size:
            return
        self.windows += pieces.shape[1]
        tapered = (pieces - pieces.mean(axis=2, keepdims=True)) * self._window
        lines = dict(zip(self.names, np.fft.rfft(tapered)[..., : len(self.frequency)], strict=True))
        for (first, second), total in self._sums.items():
            total += (lines[first].conj() * lines[second]).sum(axis=0)

    def cross(self, first: str, second: str) -> NDArray[Any]:
        """One-sided, per hertz. Its phase is negative where the second lags."""
        scale = 2 * TICK / (self.windows * np.sum(self._window**2))
        return np.asarray(self._sums[first, second] * scale)

    def density(self, name: str) -> Floats:
        return self.cross(name, name).real
