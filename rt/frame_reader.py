"""Read the loop's frames at leisure."""

from collections.abc import Iterator, Sequence

from jounce.core.channels import Column
from jounce.core.kernel import kernel, prepare
from jounce.rt.messages import FrameRing
from jounce.rt.ring import fetch, newest
from jounce.rt.rows import BATCH, Batch, Channels, channels_of


@kernel
def _drain(ring: FrameRing, last: int, batch: Batch) -> int:
    """Fill the batch with the frames after `last`, and return the last one looked at."""
    head = newest(ring)
    sequence, batch.count = max(last, head - len(ring.slots)), 0
    while sequence < head and batch.count < BATCH:
        sequence += 1
        if fetch(ring, sequence, batch.frames, batch.count):
            batch.count += 1
    return sequence


class FrameReader:
    """A reader that falls a whole ring behind loses frames, and knows it."""

    def __init__(self, ring: FrameRing, columns: Sequence[Column], after: int = 0) -> None:
        self.lost = 0
        self._ring, self._columns, self._batch, self._last = ring, columns, Batch(), after
        prepare(_drain, ring, 0, self._batch)

    def read(self) -> Iterator[Channels]:
        while (last := _drain(self._ring, self._last, self._batch)) > self._last:
            self.lost += last - self._last - self._batch.count
            self._last = last
            if self._batch.count:
                yield channels_of(self._batch, self._columns)
            if self._batch.count < BATCH:
                return
