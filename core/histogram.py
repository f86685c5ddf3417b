"""Percentiles of a duration, in constant memory."""

import numpy as np
from numpy.typing import ArrayLike

_EDGES = np.geomspace(1e-8, 10.0, 2083)  # s, in steps of 1 %


class Histogram:
    def __init__(self) -> None:
        self._counts = np.zeros(len(_EDGES) + 1, np.int64)
        self._largest = 0.0

    def add(self, seconds: ArrayLike) -> None:
        np.add.at(self._counts, np.searchsorted(_EDGES, seconds), 1)
        self._largest = float(np.max(seconds, initial=self._largest))

    def percentile(self, percent: float) -> float:
        """Rounded up, by at most 1 %."""
        running = np.cumsum(self._counts)
        index = int(np.searchsorted(running, running[-1] * percent / 100))
        return min(self._largest, float(_EDGES[min(index, len(_EDGES) - 1)]))

    def summary(self) -> dict[str, float]:
        percentiles = {f"p{percent:g}": self.percentile(percent) for percent in (50, 99, 99.9)}
        return {**percentiles, "max": self._largest}
