"""Rut depth by the wire method: the widest gap under a wire stretched across the lane."""

import numpy as np
from numpy.typing import NDArray

from jounce.core.kernel import kernel
from jounce.core.records import Floats


def rut_depths(across: Floats, sections: Floats) -> tuple[Floats, Floats]:
    """Each section's depth to the left and to the right of the lane's middle, in metres.

    `across` increases to the left, and `sections` has a row of finite heights for each section.
    """
    gaps = np.empty(sections.shape)
    _fill_gaps(across, np.ascontiguousarray(sections), np.empty(len(across), np.int64), gaps)
    middle = (across[0] + across[-1]) / 2
    return gaps[:, across >= middle].max(axis=1), gaps[:, across <= middle].max(axis=1)


@kernel
def _fill_gaps(across: Floats, sections: Floats, rests: NDArray[np.int64], gaps: Floats) -> None:
    for row in range(len(sections)):
        height = sections[row]
        for span in range(_find_rests(across, height, rests) - 1):
            start, end = rests[span], rests[span + 1]
            slope = (height[end] - height[start]) / (across[end] - across[start])
            for point in range(start, end + 1):
                wire = height[start] + slope * (across[point] - across[start])
                gaps[row, point] = max(wire - height[point], 0.0)


@kernel
def _find_rests(across: Floats, height: Floats, rests: NDArray[np.int64]) -> int:
    """List the points on which the wire rests, which are the upper convex hull, and count them."""
    count = 0
    for point in range(len(across)):
        while count > 1:
            before, last = rests[count - 2], rests[count - 1]
            slope = (height[point] - height[before]) / (across[point] - across[before])
            if height[last] > height[before] + slope * (across[last] - across[before]):
                break
            count -= 1
        rests[count] = point
        count += 1
    return count
