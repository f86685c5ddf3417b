"""A recording of any length, read a block of ticks at a time."""

import mmap
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from jounce.core.constants import TICK
from jounce.core.errors import InputError
from jounce.rt.recording import Recording

BLOCK = 8192  # ticks: enough to hide Python's cost per call, and 12 MB with every channel
WRAPPING = ("vehicle.roll", "vehicle.yaw")  # angles that are recorded within ±π
ABSURD = 1e30  # a value that only a diverging model gives; its fourth power is still finite
_SLACK = TICK / 1000  # for times that are a rounding error off
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"

Block = dict[str, NDArray[Any]]
Progress = Callable[[float], None]  # is told the share that is done


class Reader:
    def __init__(self, source: Recording | str | Path) -> None:
        self.path: Path | None = None
        self._pages: mmap.mmap | None = None
        if not isinstance(source, Recording):
            self.path = Path(source)
            Recording.open(self.path)  # for its messages
            with self.path.open("rb") as file:
                self._pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            source = Recording(pa.py_buffer(self._pages))
        self._recording = source
        self.name = str(self.path or "the recording")
        self.units, self.metadata = source.units, source.metadata
        self.is_cut_short = self._pages is not None and self._pages[-8:] != _END_OF_STREAM
        first = next(source.batches(list(source), 1), None) if "time" in source else None
        if first is None:
            raise InputError(f"{self.name}: holds no ticks; record the run again")
        self.start = float(first["time"][0])  # s
        self.integers = {name for name, values in first.items() if values.dtype.kind == "i"}

    def matching(self, *patterns: str) -> list[str]:
        """In the order of the patterns, and then of the recording. Letter case is ignored."""
        pairs = ((name, pattern.lower()) for pattern in patterns for name in self.units)
        return list({name: None for name, pattern in pairs if fnmatchcase(name.lower(), pattern)})

    def blocks(self, names: Iterable[str]) -> Iterator[Block]:
        """The time and these channels."""
        parts: list[Block] = []
        ticks = 0
        for part in self._recording.batches(list(dict.fromkeys(["time", *names])), BLOCK):
            parts.append(part)
            ticks += len(part["time"])
            if ticks >= BLOCK:
                yield self._joined(parts)
                parts, ticks = [], 0
        if parts:
            yield self._joined(parts)

    def end(self) -> float:
        """The last tick's time."""
        return float(deque(self.blocks([]), 1)[0]["time"][-1])

    def refuse_as_output(self, out: Path) -> None:
        if self.path and out.exists() and out.samefile(self.path):
            raise InputError(f"{out}: is the recording itself; choose another name")

    def _joined(self, parts: Sequence[Block]) -> Block:
        block = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        if self._pages is not None:  # or every page that was read would count as ours
            self._pages.madvise(mmap.MADV_DONTNEED)
        return block


def selected(block: Block, rows: Any) -> Block:
    return {name: values[rows] for name, values in block.items()}


def between(blocks: Iterable[Block], since: float, until: float) -> Iterator[Block]:
    """The ticks from one time to another, both included."""
    for block in blocks:
        first, stop = np.searchsorted(block["time"], [since - _SLACK, until + _SLACK])
        if first < stop:
            yield selected(block, slice(first, stop))
        if stop < len(block["time"]):
            return


def stacked(block: Block, names: Sequence[str]) -> NDArray[np.float64]:
    """One row for each channel."""
    return np.array([block[name] for name in names], np.float64).reshape(-1, len(block["time"]))


def unwrapped(blocks: Iterable[Block]) -> Iterator[Block]:
    """With the angles that wrap counting whole turns instead."""
    latest: dict[str, float] = {}
    for block in blocks:
        for name in block.keys() & WRAPPING:
            angles = block[name]
            steps = np.nan_to_num(np.diff(angles, prepend=latest.get(name, angles[0])))
            block[name] = angles - 2 * np.pi * np.round(steps / (2 * np.pi)).cumsum()
            latest[name] = block[name][-1]
        yield block


def wrapped(angles: NDArray[np.float64]) -> NDArray[np.float64]:
    result: NDArray[np.float64] = angles - 2 * np.pi * np.round(angles / (2 * np.pi))
    return result
