"""Measured road profiles: a table of distance and one or two heights."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jounce.core.errors import InputError
from jounce.core.files import as_text, read_bytes
from jounce.core.records import Floats
from jounce.core.table import Table
from jounce.terrain.header import EXAMPLE, find_columns

MAX_BYTES = 200_000_000
MAX_COORDINATE = 1e7  # m
FINE_UNIT = 0.01  # m: in a unit this small, 1,200 is as likely to be over a thousand
STEEPEST = 1.0  # median slope beyond which heights cannot be in the unit assumed
TALLEST_STEP = 2.0  # m from one row to the next, beyond what the steepest slope gives
WIDEST_SPLIT = 5.0  # m from one track's height to the other's
NO_DATA = (-999, -999.25, -999.9, -999.99, -9999, -32767, -32768, -99999, 9999, 99999)
GRADE_BASE = 20.0  # m of road whose grade an apron continues
GRADE_CHORDS = 9  # pieces of that length, of which an obstacle tilts only a few

_OTHER_FORMATS = {
    "an OpenCRG surface": ".crg",
    "a road network": ".xodr .osm .gpkg .shp",
    "a height map": ".tif .tiff .png .dem .dt0 .dt1 .dt2 .flt",
    "a point cloud or mesh": ".las .laz .ply .obj .stl",
    "a recording": ".arrow",
    "a spreadsheet": ".xlsx .xlsm .xls .ods",
    "a binary table": ".parquet .feather .mat .npy .npz .h5 .hdf5",
    "an archive": ".zip .gz .bz2 .xz .7z .tar",
}


class Profile(NamedTuple):
    distance: Floats
    left: Floats
    right: Floats

    def __str__(self) -> str:
        distance, left, right = (f"{values.min():g} to {values.max():g} m" for values in self)
        return f"of {len(self.distance)} rows from {distance}; left {left}, right {right}"

    def end_grades(self) -> Floats:
        """At the start and the end. A short road is an obstacle, and stands on level ground."""
        start, end = self.distance[[0, -1]]
        if end - start < GRADE_BASE:
            return np.zeros(2)
        knots = np.c_[[start, end - GRADE_BASE]] + np.linspace(0, GRADE_BASE, GRADE_CHORDS + 1)
        heights = np.interp(knots, self.distance, (self.left + self.right) / 2)
        grades: Floats = np.median(np.diff(heights) / np.diff(knots), axis=1)
        return grades

    def with_aprons(self, length: float) -> "Profile":
        """Continue each end smoothly at the road's own grade, to start and stop on."""
        outward = np.array([-1.0, 1.0])
        rise = outward * length * self.end_grades()

        def extended(values: Floats, steps: Floats) -> Floats:
            return np.concatenate([[values[0] + steps[0]], values, [values[-1] + steps[1]]])

        return Profile(*map(extended, self, (outward * length, rise, rise)))


def read_profile(path: Path) -> tuple[Profile, str]:
    """Return the profile in metres, and the file's SHA-256."""
    _refuse_other_formats(path)
    content = read_bytes(path, MAX_BYTES)
    table = Table(as_text(content, path), path)
    tracks = _tracks(table)
    distance, only = tracks.pop("distance"), next(iter(tracks.values()))
    profile = Profile(distance, tracks.get("left", only), tracks.get("right", only))
    _check(profile, table)
    return profile, hashlib.sha256(content).hexdigest()


def _refuse_other_formats(path: Path) -> None:
    for kind, suffixes in _OTHER_FORMATS.items():
        if path.suffix.lower() in suffixes.split():
            raise InputError(
                f"{path}: is {kind}, which cannot be read as a road; "
                f"give a CSV file of the wheel tracks, with the columns {EXAMPLE}"
            )


def _tracks(table: Table) -> dict[str, Floats]:
    """By role, in metres."""
    columns, width = find_columns(table)
    for column in columns.values():
        if column.metres <= FINE_UNIT:
            table.refuse_unproven_commas(column.number)
    values = table.numbers([column.number for column in columns.values()], width)
    tracks = {}
    for (role, column), series in zip(columns.items(), values, strict=True):
        if role != "distance":
            _refuse_no_data(series, table)
        tracks[role] = series * column.metres
    return tracks


def _refuse_no_data(heights: Floats, table: Table) -> None:
    """A road may pass through one of these values, but does not leap to it or stay on it."""
    is_marker = np.isin(heights, NO_DATA)
    leaps = np.abs(np.diff(heights, prepend=heights[0], append=heights[-1]))
    is_apart = np.maximum(leaps[:-1], leaps[1:]) > 0.9 * np.abs(heights)
    if (gaps := np.flatnonzero(is_marker & (is_apart | is_marker.all()))).size:
        message = f"{heights[gaps[0]]:g} marks missing data; put a height or remove the row"
        raise table.error(gaps[0], message)


def _check(profile: Profile, table: Table) -> None:
    if len(profile.distance) < 2:
        raise table.error(0, "a profile needs at least two rows")
    if (far := np.flatnonzero(np.abs(profile).max(axis=0) > MAX_COORDINATE)).size:
        raise table.error(far[0], f"a value is beyond {MAX_COORDINATE:g} m; check it and its unit")
    steps = np.diff(profile.distance)
    if (back := np.flatnonzero(steps <= 0)).size:
        before, after = profile.distance[back[0] : back[0] + 2]
        raise table.error(
            back[0] + 1,
            f"distance goes from {before:g} m to {after:g} m but must increase; "
            "sort the rows and remove repeats",
        )
    slope = max(np.median(np.abs(np.diff(track)) / steps) for track in profile[1:])
    if slope > STEEPEST:
        raise table.error(
            0,
            f"most of this road is steeper than {STEEPEST:.0%}, so the units look wrong; "
            "name them in the header, such as distance_m,left_mm,right_mm",
        )
    _refuse_cliffs(profile, table)


def _refuse_cliffs(profile: Profile, table: Table) -> None:
    steps = np.abs(np.diff(profile[1:])).max(axis=0)
    if (tall := np.flatnonzero(steps > TALLEST_STEP + STEEPEST * np.diff(profile.distance))).size:
        message = f"the height jumps by {steps[tall[0]]:g} m; if this marks a gap, remove the row"
        raise table.error(tall[0] + 1, message)
    splits = np.abs(profile.left - profile.right)
    if (wide := np.flatnonzero(splits > WIDEST_SPLIT)).size:
        raise table.error(
            wide[0],
            f"the left and right heights are {splits[wide[0]]:g} m apart; "
            f"check that the columns are {EXAMPLE}, and not map coordinates or row numbers",
        )
