"""Measure the set-points that reach a device, as it decodes them from the wire."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from jounce.core.histogram import Histogram

GAP = 1.5  # periods without a frame, after which a stream counts as starting afresh
GAP_FRAMES = 3  # that are not compared with what came before a gap, which they may have caused


class Witness:
    def __init__(self, period: float, names: Sequence[str]) -> None:
        """`names` are for the value and then each of its derivatives, frame to frame."""
        self.peaks = dict.fromkeys(names, 0.0)
        self.count = 0
        self.convert: Callable[[Sequence[float]], Sequence[float]] = list  # to what is judged
        self._period = period
        self._previous: list[Sequence[float]] = []
        self._arrived, self._fresh_until = math.nan, 0
        self._jitter, self._unbinned = Histogram(), list[float]()

    def see(self, values: Sequence[float], now: float) -> None:
        interval, derivatives = now - self._arrived, [self.convert(values)]
        if interval > GAP * self._period:
            self._fresh_until = self.count + GAP_FRAMES
        if interval > GAP * self._period and len(self.peaks) > 1:
            pairs = zip(derivatives[0], self._previous[0], strict=True)
            derivatives.append([(new - old) / interval for new, old in pairs])
        elif self.count >= self._fresh_until:
            for before in self._previous[: len(self.peaks) - 1]:
                pairs = zip(derivatives[-1], before, strict=True)
                derivatives.append([(new - old) / self._period for new, old in pairs])
        for name, derivative in zip(self.peaks, derivatives, strict=False):
            self.peaks[name] = max(self.peaks[name], *map(abs, derivative))
        if interval < 1.0:  # a longer one lies between two rides
            self._unbinned.append(abs(interval - self._period))
        if len(self._unbinned) >= 100:
            self._bin()
        self._previous, self._arrived, self.count = derivatives, now, self.count + 1

    def _bin(self) -> None:
        self._jitter.add(self._unbinned)
        self._unbinned.clear()

    def report(self) -> dict[str, Any]:
        self._bin()
        return {"set_points": self.count, "peak": self.peaks, "jitter": self._jitter.summary()}
