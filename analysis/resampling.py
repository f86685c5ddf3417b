"""Channels at a lower rate than the tick's, without aliasing or delay, in constant memory.

The filter is not `core.filters`' section, which must be causal and so would delay every channel.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from jounce.analysis.reader import WRAPPING, Block, stacked, unwrapped, wrapped
from jounce.core.constants import TICK_RATE

# A Kaiser-windowed sinc: flat to 0.4 of the new rate, and 70 dB down from 0.5 of it.
REACH = 24  # new samples on each side
CUTOFF = 0.45
KAISER_BETA = 7.4
PHASES = 1000  # to a tick, in which a sample's time is placed
ROUNDING = 1e-13  # relative: a filtered value that is this close to the recorded one is that one

Floats = NDArray[np.float64]


def resampled(
    blocks: Iterable[Block], rate: float, span: tuple[float, float], held: Sequence[str]
) -> Iterator[Block]:
    """At the multiples of 1/rate in a span of time, which the blocks must cover.

    A held channel has the value of the latest tick. The others are filtered.
    """
    sampler = _Sampler(rate, span, held)
    for block in unwrapped(blocks):
        sampler.add(block)
        yield from sampler.take()
    sampler.close()
    yield from sampler.take()


def sample_numbers(rate: float, span: tuple[float, float]) -> range:
    slack = rate / (4 * PHASES * TICK_RATE)  # for times that are a rounding error off
    return range(math.ceil(span[0] * rate - slack), math.floor(span[1] * rate + slack) + 1)


def margin(rate: float) -> int:
    """The ticks on each side that a sample depends on."""
    return math.ceil(REACH * TICK_RATE / rate) + 1


class _Sampler:
    def __init__(self, rate: float, span: tuple[float, float], held: Sequence[str]) -> None:
        self._rate, self._held, self._margin = rate, held, margin(rate)
        self._numbers = sample_numbers(rate, span)  # of the samples still to come
        self._names: list[str] = []
        self._smooth: list[str] = []
        self._waiting: list[Block] = []
        self._rows = np.empty((0, 0))  # a row for each tick, and a column for each smooth channel
        self._steps: Block = {}  # the held channels, over the same ticks
        self._origin = 0.0  # s: the time of the first tick
        self._first = 0  # the first row's tick, counted from that one
        self._has_start = False

    def add(self, block: Block) -> None:
        if not self._names:
            self._names, self._origin = list(block), float(block["time"][0])
            self._smooth = [name for name in block if name not in (*self._held, "time")]
            self._rows = np.empty((0, len(self._smooth)))
            self._steps = {name: block[name][:0] for name in self._held}
        self._waiting.append(block)
        if sum(len(each["time"]) for each in self._waiting) > self._margin:
            self._take_in()

    def close(self) -> None:
        self._take_in()
        self._extend(0, self._margin)

    def take(self) -> Iterator[Block]:
        """The samples for which every tick is in."""
        reached = self._origin + (self._first + len(self._rows)) / TICK_RATE
        stop = min(self._numbers.stop, math.ceil(reached * self._rate))
        time = np.arange(self._numbers.start, stop) / self._rate
        places = np.round((time - self._origin) * TICK_RATE * PHASES).astype(np.int64)
        ticks, phases = np.divmod(places - self._first * PHASES, PHASES)
        if count := np.count_nonzero(ticks + self._margin < len(self._rows)):
            samples = {"time": time[:count], **self._filtered(ticks[:count], phases[:count])}
            samples |= {name: values[ticks[:count]] for name, values in self._steps.items()}
            self._numbers = self._numbers[count:]
            self._drop(ticks[count - 1] - self._margin)
            yield {name: samples[name] for name in self._names}

    def _filtered(self, ticks: NDArray[np.int64], phases: NDArray[np.int64]) -> Block:
        rows, reach = self._rows, self._margin
        recorded = rows[ticks]
        result = np.empty_like(recorded)
        with np.errstate(invalid="ignore"):  # a run that diverged ends in infinities
            for row, tick, phase in zip(result, ticks.tolist(), phases.tolist(), strict=True):
                np.dot(_weights(self._rate, phase), rows[tick - reach : tick + reach + 1], row)
            is_constant = np.abs(result - recorded) <= ROUNDING * np.abs(recorded)
        columns = np.where(is_constant, recorded, result).T.copy()
        pairs = zip(self._smooth, columns, strict=True)
        return {name: wrapped(values) if name in WRAPPING else values for name, values in pairs}

    def _take_in(self) -> None:
        blocks, self._waiting = self._waiting, []
        fresh = [stacked(block, self._smooth).T for block in blocks]
        rows = np.empty((len(self._rows) + sum(map(len, fresh)), len(self._smooth)))
        self._rows = np.concatenate([self._rows, *fresh], out=rows)  # `out` keeps each row whole
        for name, values in self._steps.items():
            self._steps[name] = np.concatenate([values, *(block[name] for block in blocks)])
        if not self._has_start:
            self._extend(self._margin, 0)
            self._has_start = True

    def _extend(self, before: int, after: int) -> None:
        """Mirror the ends through their last points, which keeps each value and slope."""
        with np.errstate(invalid="ignore"):
            self._rows = np.pad(
                self._rows, ((before, after), (0, 0)), "reflect", reflect_type="odd"
            )
        for name, values in self._steps.items():
            self._steps[name] = np.pad(values, (before, after), "edge")
        self._first -= before

    def _drop(self, ticks: int) -> None:
        self._rows, self._first = self._rows[ticks:], self._first + ticks
        self._steps = {name: values[ticks:] for name, values in self._steps.items()}


@lru_cache(maxsize=PHASES)
def _weights(rate: float, phase: int) -> Floats:
    ticks = np.arange(-margin(rate), margin(rate) + 1) - phase / PHASES
    samples = ticks * rate / TICK_RATE
    inside = 1 - (samples / REACH) ** 2
    window = np.i0(KAISER_BETA * np.sqrt(inside.clip(0))) * (inside > 0)
    weights: Floats = np.sinc(2 * CUTOFF * samples) * window
    return weights / float(weights.sum())
