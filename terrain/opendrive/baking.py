"""Cut a road into pieces, and fit each one's cubics."""

from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jounce.core.records import Floats, Items, dtype_of
from jounce.terrain.opendrive.cross_section import cross_section, height_of
from jounce.terrain.opendrive.cubics import NODES, Cubics, Samples, fitted
from jounce.terrain.opendrive.document import Node
from jounce.terrain.opendrive.lanes import Codes, Section, Underlay, sections_of
from jounce.terrain.opendrive.pieces import Band, Lane, Pavement, Piece
from jounce.terrain.opendrive.plan import FARTHEST, Plan
from jounce.terrain.stretches import ranks

LONGEST = 16.0  # m, of a piece
SHORTEST = 1e-3  # m: records that start closer together than this are taken to start together
FINEST = 0.05  # m, below which a piece is not split for accuracy's sake
MOST_TURN = 0.1  # rad in a piece
TOLERANCE = 1e-5  # m at the middle of a piece, and 10 m beside it
STEEPEST_ROLL = 1.48  # rad, or 85 degrees: a wall has no height at an (x, y)
MOST_PIECES = 1_000_000  # in a road

_MIDDLE = np.vander([0.5], 4, increasing=True)[0]
_DTYPES = tuple(map(dtype_of, (Piece, Lane, Band)))


class Baked(NamedTuple):
    """Rows of pieces, and those of their lanes and bands in the same order."""

    pieces: NDArray[Any]
    lanes: NDArray[Any]
    bands: NDArray[Any]

    @classmethod
    def joined(cls, parts: "list[tuple[Any, ...]]") -> "Baked":
        """Each part holds three arrays, or their bytes."""
        blobs = [bytearray().join(part[kind] for part in parts) for kind in range(3)]
        baked = cls(*map(np.frombuffer, blobs, _DTYPES))
        for kind in ("lane", "band"):
            counts = baked.pieces[f"{kind}_count"]
            baked.pieces[f"first_{kind}"] = np.cumsum(counts) - counts
        return baked

    def part(self, start: int, end: int) -> "Baked":
        first, last = self.pieces[start], self.pieces[end - 1]
        return Baked(
            self.pieces[start:end],
            self.lanes[first["first_lane"] : last["first_lane"] + last["lane_count"]],
            self.bands[first["first_band"] : last["first_band"] + last["band_count"]],
        )

    def pavement(self) -> Pavement:
        return Pavement(
            pieces=Items(Piece, len(self.pieces), self.pieces),
            lanes=Items(Lane, len(self.lanes), self.lanes),
            bands=Items(Band, len(self.bands), self.bands),
        )


def bake(road: Node, number: int, codes: Codes) -> Baked:
    with np.errstate(all="ignore"):  # what overflows is refused by its value
        baked = _Road(road, codes).bake()
    baked.pieces["road"] = number
    baked.pieces["is_in_junction"] = is_in_junction(road)
    return baked


def is_in_junction(road: Node) -> bool:
    return road.text("junction", "") not in ("", "-1")


class _Road:
    def __init__(self, road: Node, codes: Codes) -> None:
        self._node, self._plan = road, Plan(road)
        self._length = max(road.number("length"), SHORTEST)
        self._elevation = Cubics(road.all("elevationProfile", "elevation"), holds=True)
        if is_in_junction(road):  # editors compute these, and at times get one record wrong
            self._elevation.drop_strays()
        self._roll = Cubics(road.all("lateralProfile", "superelevation"))
        self._offset = Cubics(road.all("lanes", "laneOffset"))
        self._cross_section = cross_section(road)
        lanes, self._section_starts = sections_of(road)
        ends = pairwise([*self._section_starts, self._length])
        self._sections = [Section(*section, codes) for section in zip(lanes, ends, strict=True)]

    def bake(self) -> Baked:
        cuts, frames = self._cuts()
        samples = Samples.between(cuts)
        pieces = np.zeros(len(cuts) - 1, _DTYPES[0])
        pieces["s"], pieces["length"] = cuts[:-1], np.diff(cuts)
        pieces["road_length"] = self._length
        pieces["reference"], pieces["lateral"] = frames.transpose(0, 2, 3, 1)

        sections = np.maximum(0, samples.records(self._section_starts))
        stations = samples.records(self._cross_section.parts())
        changes = np.flatnonzero(np.diff(sections) | np.diff(stations)) + 1
        return Baked.joined(
            [
                self._lay(pieces[rows], samples.rows(rows), self._sections[sections[rows.start]])
                for rows in map(slice, [0, *changes], [*changes, len(pieces)])
            ]
        )

    def _lay(self, pieces: NDArray[Any], samples: Samples, section: Section) -> Baked:
        """For pieces that all have the same lanes and bands."""
        bands = self._cross_section.bands(samples)
        underlay = Underlay(
            self._offset.at(samples), self._roll.at(samples), partial(height_of, bands)
        )
        lanes = section.lay(samples, underlay)
        heights = (bands, lanes["left_height"], lanes["right_height"])
        if not all(np.abs(values).max(initial=0) < FARTHEST for values in heights):
            raise self._node.error("has a lane height or a cross-section that runs away; check it")
        edges = np.hstack([lanes["right"], lanes["left"]]) @ np.vander(NODES, increasing=True).T
        pieces["rightmost"], pieces["leftmost"] = edges.min(axis=(1, 2)), edges.max(axis=(1, 2))
        z = pieces["reference"][:, :, 2]
        varies = z[:, 1:].any(axis=1) | pieces["lateral"][:, :, 2].any(axis=1)
        varies |= lanes["is_raised"].any(axis=1) | bool(bands.size)
        pieces["level"] = np.where(varies, np.nan, z[:, 0])
        if section.traffic:
            right, left = section.traffic
            pieces["traffic_right"] = lanes["right"][:, right]
            pieces["traffic_left"] = lanes["left"][:, left]
        pieces["lane_count"], pieces["band_count"] = lanes.shape[1], bands.shape[1]
        return Baked(pieces, lanes.ravel(), np.ascontiguousarray(fitted(bands)).ravel())

    def _cuts(self) -> tuple[Floats, Floats]:
        """At every record's start, and wherever a cubic needs it. Also the frames' cubics."""
        every = [each.starts for each in (self._elevation, self._roll, self._offset)]
        every += [self._plan.starts, self._cross_section.starts]
        starts = np.unique(np.concatenate(every + [each.starts for each in self._sections]))
        starts = np.append(0.0, starts[(starts > 0) & (starts < self._length - SHORTEST)])
        cuts = np.append(starts[np.diff(starts, prepend=-1) > SHORTEST], self._length)
        cuts = _split(cuts, np.diff(cuts) / LONGEST)
        while True:
            frames = self._frames(Samples.between(cuts, np.append(NODES, 0.5)))
            cubics = fitted(frames[..., :4])
            misfit = np.abs(cubics @ _MIDDLE - frames[..., 4]).max(axis=1)
            turn = np.linalg.norm(frames[1, ..., 3] - frames[1, ..., 0], axis=0)
            needs = np.maximum(((misfit[0] + 10 * misfit[1]) / TOLERANCE) ** 0.25, turn / MOST_TURN)
            needs = np.minimum(needs, np.diff(cuts) // FINEST)
            if needs.max() <= 1:
                return cuts, cubics
            if needs.sum() > MOST_PIECES:
                raise self._node.error(f"bends too often, over {MOST_PIECES} times; check it")
            cuts = _split(cuts, needs)

    def _frames(self, samples: Samples) -> Floats:
        """The reference point and the lateral axis, which is rolled about the sloping tangent."""
        x, y, heading = self._plan.at(samples)
        z, roll = self._elevation.at(samples), self._roll.at(samples)
        if not np.abs([x, y, z]).max() < FARTHEST:
            raise self._node.error(f"runs beyond {FARTHEST:g} m; check its geometry and elevation")
        if np.hypot(np.ptp(x, axis=1), np.ptp(y, axis=1)).max() > 10 * LONGEST:
            raise self._node.error("has a geometry far longer than its length says; check pRange")
        if not np.abs(roll).max() < STEEPEST_ROLL:
            raise self._node.error("is banked by over 85 degrees; give superelevation in radians")
        pitch, cos, sin = (
            np.arctan(self._elevation.slope(samples)),
            np.cos(heading),
            np.sin(heading),
        )
        left, back = np.cos(roll), np.sin(roll) * np.sin(pitch)
        lateral = [-left * sin - back * cos, left * cos - back * sin, np.sin(roll) * np.cos(pitch)]
        return np.array([[x, y, z], lateral])


def _split(cuts: Floats, needs: Floats) -> Floats:
    counts = np.maximum(1, np.ceil(needs).astype(int))
    starts = np.repeat(cuts[:-1], counts) + np.repeat(np.diff(cuts) / counts, counts) * ranks(
        counts
    )
    return np.append(starts, cuts[-1])
