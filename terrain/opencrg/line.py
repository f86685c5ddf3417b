"""The reference line in plan view: a chain of straight steps, mitred where they meet."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from jounce.core.records import Floats

Points = NDArray[np.complex128]  # x + iy
PARALLEL = 1e-6  # rad
HEADING_WINDOW = 0.5  # m from each end, within which the C library reports the end's heading


class End(NamedTuple):
    """Beyond an end the line runs straight on, as the header says."""

    point: complex
    heading: float

    @property
    def direction(self) -> complex:
        return complex(math.cos(self.heading), math.sin(self.heading))


class ReferenceLine(NamedTuple):
    first_u: float
    step: float
    points: Points  # one for each cross-section
    headings: Floats | None  # of the step that leads to each; None on a straight line
    start: End
    end: End

    @property
    def last_u(self) -> float:
        return self.first_u + self.step * (len(self.points) - 1)

    def moved(self, centre: complex, turn: float, shift: complex) -> Self:
        """Turned about a centre, and then shifted."""
        rotation, target = End(0j, turn).direction, centre + shift
        start, end = (
            End((point - centre) * rotation + target, heading + turn)
            for point, heading in (self.start, self.end)
        )
        points = (self.points - centre) * rotation + target
        headings = None if self.headings is None else self.headings + turn
        return self._replace(points=points, headings=headings, start=start, end=end)

    def frames(self, steps: NDArray[np.int64]) -> tuple[Points, Floats, Floats]:
        """Each step as a vector, and the tangents of the angles from it to its two mitres."""
        last = len(self.points) - 1
        before, start, end, after = (self.points[np.clip(steps + k, 0, last)] for k in range(-1, 3))
        leading, trailing = (end - before) / (end - start), (after - start) / (end - start)
        return end - start, leading.imag / leading.real, trailing.imag / trailing.real

    def position(self, u: Floats, v: Floats, lap: tuple[float, float]) -> Points:
        with np.errstate(invalid="ignore"):  # NaN in, NaN out
            u = _wrapped(u, lap)
            along = (u - self.first_u) / self.step
            steps = np.clip(np.nan_to_num(along), 0, len(self.points) - 2).astype(int)
            share = along - steps
            vector, skew_in, skew_out = self.frames(steps)
            across = 1j - (skew_in + (skew_out - skew_in) * share)
            points = self.points[steps] + vector * (share + v * across / np.abs(vector))
            before = self.start.point + self.start.direction * (u - self.first_u + 1j * v)
            after = self.end.point + self.end.direction * (u - self.last_u + 1j * v)
        return np.select([u < self.first_u, u > self.last_u], [before, after], points)

    def heading(self, u: float, lap: tuple[float, float]) -> float:
        along = (float(_wrapped(np.array(u), lap)) - self.first_u) / self.step
        step = min(max(int(along), 0), len(self.points) - 2)
        window = max(int(HEADING_WINDOW / self.step), 1)
        if step < window:
            return self.start.heading
        if self.headings is None or step + window >= len(self.points):
            return self.end.heading
        return float(self.headings[step + 1])

    def lap(self) -> tuple[float, float] | None:
        """The u at which the two ends' extensions meet, if the ends face each other."""
        gap = self.start.point - self.end.point
        from_start, from_end = gap / self.start.direction, gap / self.end.direction
        corner = self.end.direction / self.start.direction
        if corner.real <= 0.5 or from_start.real <= 0 or from_end.real <= 0:
            return None
        before, after = from_end.real / 2, from_start.real / 2
        if abs(corner.imag) > PARALLEL:
            crossing = -from_end.imag / corner.imag, from_start.imag / corner.imag
            before, after = crossing if min(crossing) >= 0 else (before, after)
        return self.first_u - before, self.last_u + after


def _wrapped(u: Floats, lap: tuple[float, float]) -> Floats:
    start, end = lap
    return (
        u
        if math.isinf(end)
        else np.where((u < start) | (u > end), start + (u - start) % (end - start), u)
    )
