"""An index of things that lie along roads, so that a query looks only at those nearby."""

import numpy as np
from numpy.typing import ArrayLike

from jounce.core.kernel import inline
from jounce.core.lanes import clamp
from jounce.core.records import Indices, Record, Span

FINEST = 1.0  # m per bucket
MOST_ENTRIES = 4_000_000  # buckets grow until the index is about this small


class Stretches(Record):
    """Each road is cut into equal buckets, which list the things that reach into them."""

    per_metre: float
    origin: Span  # by road: the s at which its first bucket starts
    first_bucket: Indices  # by road, and one past the last
    first_entry: Indices  # by bucket, and one past the last
    entries: Indices  # the things' numbers, ascending within a bucket


def index_stretches(roads: ArrayLike, starts: ArrayLike, ends: ArrayLike) -> Stretches:
    """Thing i lies on `roads[i]` from `starts[i]` to `ends[i]`, which are finite."""
    roads, starts, ends = np.array(roads, int), np.array(starts, float), np.array(ends, float)
    count = roads.max(initial=-1) + 1
    origin, limit = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(origin, roads, starts)
    np.maximum.at(limit, roads, ends)
    is_bare = np.isinf(origin)
    origin[is_bare] = limit[is_bare] = 0.0
    covered = (limit - origin).sum() + (ends - starts).sum()
    per_metre = 1 / max(FINEST, covered / MOST_ENTRIES)

    first_bucket = np.append(0, np.cumsum(((limit - origin) * per_metre).astype(int) + 1))
    low, high = (((s - origin[roads]) * per_metre).astype(int) for s in (starts, ends))
    things = np.repeat(np.arange(len(roads)), high - low + 1)
    buckets = (first_bucket[roads] + low)[things] + ranks(high - low + 1)
    sizes = np.bincount(buckets, minlength=first_bucket[-1])
    return Stretches(
        per_metre=per_metre,
        origin=origin,
        first_bucket=first_bucket,
        first_entry=np.append(0, np.cumsum(sizes)),
        entries=things[np.argsort(buckets, kind="stable")],
    )


def ranks(sizes: Indices) -> Indices:
    """Count from 0 within each of several runs: [2, 3] gives [0, 1, 0, 1, 2]."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


@inline
def nearby(index: Stretches, road: int, s: float) -> range:
    """The places in `index.entries` of all that may cover s, which must be a number."""
    if road >= len(index.origin):
        return range(0, 0)
    first, last = index.first_bucket[road], index.first_bucket[road + 1] - 1
    along = clamp((s - index.origin[road]) * index.per_metre, 0.0, float(last - first))
    bucket = first + int(along)
    return range(index.first_entry[bucket], index.first_entry[bucket + 1])
