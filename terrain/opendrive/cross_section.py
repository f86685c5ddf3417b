"""Crossfall, shapes and cross-section surfaces, each turned into bands across the road."""

from itertools import groupby

import numpy as np

from jounce.core.records import Floats
from jounce.terrain.opendrive.cubics import Cubics, Samples, in_order
from jounce.terrain.opendrive.document import Node

MOST_BANDS = 1000
_TERMS = ("constant", "linear", "quadratic", "cubic")


class CrossSection:
    """`bands` gives an array by piece, band, field of `Band` and sample. This one has no bands."""

    starts: Floats = np.empty(0)

    def parts(self) -> Floats:
        """The s at which the number of bands may change."""
        return np.empty(0)

    def bands(self, samples: Samples) -> Floats:
        return np.empty((len(samples.s), 0, 6, samples.s.shape[1]))


def cross_section(road: Node) -> CrossSection:
    if surface := road.first("lateralProfile", "crossSectionSurface"):
        return _Strips(surface)
    if shapes := road.all("lateralProfile", "shape"):
        return _Shapes(shapes)
    if crossfalls := road.all("lateralProfile", "crossfall"):
        return _Crossfall(crossfalls)
    return CrossSection()


def height_of(bands: Floats, t: Floats) -> Floats:
    """At one t for each piece and sample."""
    if not bands.shape[1]:
        return np.zeros_like(t)
    chosen = (bands[:, 1:, 0] <= t[:, None]).sum(axis=1)[:, None, None]
    _, origin, *terms = np.take_along_axis(bands, chosen, axis=1)[:, 0].swapaxes(0, 1)
    return _polynomial(terms, t - origin)


def _polynomial(terms: list[Floats], dt: Floats) -> Floats:
    return terms[0] + dt * (terms[1] + dt * (terms[2] + dt * terms[3]))


def _stacked(bands: list[list[Floats]]) -> Floats:
    return np.array(bands).transpose(2, 0, 1, 3)


class _Crossfall(CrossSection):
    """An angle by which each side falls away from the reference line."""

    def __init__(self, nodes: list[Node]) -> None:
        self._sides = [
            Cubics(
                [node for node in nodes if node.choice("side", "both", "left", "right") != other]
            )
            for other in ("left", "right")
        ]
        self.starts = np.concatenate([side.starts for side in self._sides])

    def bands(self, samples: Samples) -> Floats:
        right, left = (np.tan(side.at(samples)) for side in self._sides)
        zero = np.zeros_like(right)
        return _stacked([[zero, zero, zero, slope, zero, zero] for slope in (right, -left)])


class _Shapes(CrossSection):
    """Cubics in t at stations along the road, and straight lines from each station to the next."""

    def __init__(self, nodes: list[Node]) -> None:
        stations = groupby(in_order(nodes, "s")[0], lambda node: node.number("s", 0.0))
        self._stations = {s: Cubics(list(group), "t", holds=True) for s, group in stations}
        self.starts = np.array(list(self._stations))
        if max(len(station.starts) for station in self._stations.values()) > MOST_BANDS:
            raise nodes[0].error(f"has over {MOST_BANDS} records at one s; use a CRG for that")

    def parts(self) -> Floats:
        return self.starts

    def bands(self, samples: Samples) -> Floats:
        station = samples.records(self.starts)[0]
        if station < 0:
            return super().bands(samples)
        start, end = self.starts[[station, min(station + 1, len(self.starts) - 1)]]
        before, after = self._stations[start], self._stations[end]
        edges = np.union1d(before.starts, after.starts)
        edges = np.append(edges[0] - 1, edges)  # a level band, for a road that is wider
        first, last = (
            np.c_[edges, edges, shape.expanded(edges)][:, :, None] for shape in (before, after)
        )
        share = (samples.s[:, None, None] - start) / (end - start or 1.0)
        bands: Floats = first + (last - first) * share
        return bands


class _Strips(CrossSection):
    """An inner strip on each side, and perhaps an outer one beyond its width."""

    def __init__(self, surface: Node) -> None:
        strips = {strip.number("id"): strip for strip in surface.all("surfaceStrips", "strip")}
        for number, strip in strips.items():
            if number not in (-2, -1, 1, 2):
                raise strip.error("must have an id of -2, -1, 1 or 2")
        self._offset = Cubics(surface.all("tOffset", "coefficients"))
        self._profiles = {
            (number, name): Cubics(
                strips[number].all(name, "coefficients") if number in strips else []
            )
            for number in (-2, -1, 1, 2)
            for name in (*_TERMS, "width")
        }
        self._outer_modes = {
            number: strip.choice("mode", "independent", "relative")
            for number, strip in strips.items()
            if abs(number) == 2
        }
        self.starts = np.concatenate([c.starts for c in (self._offset, *self._profiles.values())])

    def bands(self, samples: Samples) -> Floats:
        middle = self._offset.at(samples)
        right, left = (self._side(samples, middle, side) for side in (-1, 1))
        # A band on the left starts at its own origin, and one on the right at the next one's.
        edges = [middle, *(band[0] for band in (*right[:0:-1], *left))]
        return _stacked([[e, *band] for e, band in zip(edges, [*right[::-1], *left], strict=True)])

    def _side(self, samples: Samples, middle: Floats, side: int) -> list[list[Floats]]:
        """Each strip's origin and terms, from the middle outwards."""
        inner = [self._profiles[side, name].at(samples) for name in _TERMS]
        if 2 * side not in self._outer_modes:
            return [[middle, *inner]]
        width = side * np.abs(self._profiles[side, "width"].at(samples))
        outer = [self._profiles[2 * side, name].at(samples) for name in _TERMS]
        if self._outer_modes[2 * side] == "relative":
            outer[0] += _polynomial(inner, width)
        return [[middle, *inner], [middle + width, *outer]]
