"""Frames in bulk, as they pass from the tick to a recording."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from jounce.core.channels import Column
from jounce.core.records import Array, Record, words
from jounce.rt.frame import Frame

BATCH = 500  # frames: a quarter of a second, which stays in the processor's cache

Channels = dict[str, NDArray[Any]]


class Batch(Record):
    count: int
    frames: Annotated[Array[Frame], BATCH]


def word_table(batch: Batch) -> NDArray[np.int64]:
    """The frames in use as rows of words, in place."""
    return words(batch.frames).reshape(BATCH, -1)[: batch.count]


def channels_of(batch: Batch, columns: Sequence[Column]) -> Channels:
    """Copy the frames out as one contiguous array per channel."""
    integers = np.ascontiguousarray(word_table(batch).T[[column.word for column in columns]])
    floats = integers.view(np.float64)
    return {c.name: (integers if c.is_integer else floats)[i] for i, c in enumerate(columns)}
