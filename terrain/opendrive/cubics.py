"""OpenDRIVE's profiles along a road, and the samples at which they are read."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from jounce.core.records import Floats, Indices
from jounce.terrain.opendrive.document import Node

NODES = np.array([0.0, 0.25, 0.75, 1.0])  # where a piece is sampled, as shares of its length
STRAY_LENGTH, IN_LINE = 2.0, 1e-3  # m
_FIT = np.linalg.inv(np.vander(NODES, increasing=True)).T


class Samples(NamedTuple):
    """Places on some pieces of a road, a row for each piece."""

    s: Floats
    middle: Floats  # of each piece. It picks the records, so that a piece's ends keep to them.

    @classmethod
    def between(cls, cuts: Floats, shares: Floats = NODES) -> Self:
        return cls(cuts[:-1, None] + np.diff(cuts)[:, None] * shares, (cuts[:-1] + cuts[1:]) / 2)

    def rows(self, rows: slice) -> "Samples":
        return Samples(self.s[rows], self.middle[rows])

    def records(self, starts: Floats) -> Indices:
        """Which record holds on each piece; -1 before the first."""
        return starts.searchsorted(self.middle, "right") - 1


def fitted(values: Floats) -> Floats:
    """The cubics through values at NODES, along the last axis. A constant stays exactly so."""
    cubics: Floats = (values - values[..., :1]) @ _FIT
    cubics[..., 0] = values[..., 0]
    return cubics


def in_order(nodes: Sequence[Node], key: str) -> tuple[list[Node], Floats]:
    """Records and their starts. Of two that start together, the later holds."""
    starts = [node.number(key, 0.0) for node in nodes]
    order = sorted(range(len(nodes)), key=starts.__getitem__)
    return [nodes[index] for index in order], np.array([starts[index] for index in order])


class Cubics:
    """a + b ds + c ds² + d ds³, with ds restarting at each record."""

    def __init__(
        self, nodes: Sequence[Node], key: str = "s", origin: float = 0.0, *, holds: bool = False
    ) -> None:
        """Before the first record it is zero, unless it `holds` that record's first value."""
        nodes, starts = in_order(nodes, key)
        rows = [[node.number(name, 0.0) for name in "abcd"] for node in nodes]
        self.starts = starts + origin
        # The last row is the one that record -1 finds.
        self._origins = np.append(self.starts, 0.0)
        self._rows = np.array([*rows, [rows[0][0] if holds and rows else 0.0, 0.0, 0.0, 0.0]])

    def at(self, samples: Samples) -> Floats:
        ds, (a, b, c, d) = self._local(samples)
        values: Floats = a + ds * (b + ds * (c + ds * d))
        return values

    def slope(self, samples: Samples) -> Floats:
        ds, (_, b, c, d) = self._local(samples)
        slopes: Floats = b + ds * (2 * c + ds * 3 * d)
        return slopes

    def expanded(self, starts: Floats) -> Floats:
        """The same profile as rows of a, b, c and d about other starts, which include its own."""
        ds, (a, b, c, d) = self._local(Samples(starts[:, None], starts))
        value, slope = a + ds * (b + ds * (c + ds * d)), b + ds * (2 * c + ds * 3 * d)
        return np.hstack([value, slope, c + 3 * d * ds, d])

    def drop_strays(self) -> None:
        """Drop each short record that is out of line with two neighbours that are in line."""
        for index in np.flatnonzero(np.diff(self.starts[1:]) < STRAY_LENGTH)[::-1] + 1:
            before, stray, after = self._rows[index - 1 : index + 2]
            spans = self.starts[index : index + 2] - self.starts[index - 1]
            bridged = np.polynomial.polynomial.polyval(spans, before)
            if abs(bridged[1] - after[0]) < IN_LINE < abs(bridged[0] - stray[0]) / 5:
                kept = (self.starts, self._origins, self._rows)
                self.starts, self._origins, self._rows = (np.delete(a, index, 0) for a in kept)

    def _local(self, samples: Samples) -> tuple[Floats, Floats]:
        records = samples.records(self.starts)
        return samples.s - self._origins[records, None], self._rows[records].T[:, :, None]
