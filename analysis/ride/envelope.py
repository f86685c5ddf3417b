"""Channels of any length thinned for plotting, with every peak kept."""

from collections.abc import Sequence

import numpy as np

from jounce.analysis.reader import Block, stacked
from jounce.core.constants import TICK
from jounce.core.records import Floats

COLUMNS = 900  # about one for each pixel


class Envelope:
    """The lowest and the highest value in each of a fixed number of columns."""

    def __init__(self, names: Sequence[str], ticks: int, columns: int = COLUMNS) -> None:
        self.names = list(names)
        self._width = -(-ticks // columns)  # ticks in a column
        self._lows = np.full((len(names), -(-ticks // self._width)), np.nan)
        self._highs = self._lows.copy()
        self._ticks, self._start = 0, 0.0

    def add(self, block: Block) -> None:
        if not self._ticks:
            self._start = float(block["time"][0])
        values = stacked(block, self.names)
        column, filled = divmod(self._ticks, self._width)
        starts = np.arange(-filled, values.shape[1], self._width).clip(0)
        for bound, kept in ((np.fmin, self._lows), (np.fmax, self._highs)):
            reached = kept[:, column : column + len(starts)]
            bound(reached, bound.reduceat(values, starts, axis=1), out=reached)
        self._ticks += values.shape[1]

    def middles(self, name: str) -> Floats:
        row = self.names.index(name)
        middles: Floats = (self._lows[row] + self._highs[row]) / 2
        return middles

    def line(self, name: str) -> tuple[Floats, Floats]:
        """Times and values that pass through both extremes of each column."""
        row = self.names.index(name)
        lows, highs = self._lows[row], self._highs[row]
        firsts = np.arange(len(lows)) * self._width
        ticks = np.array([firsts, np.minimum(firsts + self._width, self._ticks) - 1])
        # In the order of the trend, or a falling line would come out as a saw.
        is_falling = np.gradient(lows + highs) < 0 if len(lows) > 1 else False
        values = np.where(is_falling, [highs, lows], [lows, highs])
        return self._start + TICK * ticks.ravel("F"), values.ravel("F")


def thinned(time: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Of a series that is in memory: the lowest and the highest row of each column."""
    width = -(-len(values) // COLUMNS)
    columns = np.pad(values, (0, -len(values) % width), "edge").reshape(-1, width)
    firsts = np.arange(len(columns)) * width
    rows = np.union1d(firsts + columns.argmin(axis=1), firsts + columns.argmax(axis=1))
    return time[rows], values[rows]
