"""Measured tracks as a file gives them, checked for what no road can be."""

import codecs
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jounce.core.errors import InputError
from jounce.core.files import as_text, read_bytes
from jounce.core.records import Floats
from jounce.core.table import Table
from jounce.terrain.erd import ErdFile, is_erd
from jounce.terrain.header import DEPTH, EXAMPLE, find_columns

MAX_BYTES = 300_000_000
MAX_COORDINATE = 1e7  # m
FINE_UNIT = 0.01  # m: in a unit this small, 1,200 is as likely to be over a thousand
TEXTURE_STEP = 1.001e-3  # m: rows this close show single stones
STEEPEST = 1.0  # median slope beyond which heights cannot be in the unit assumed
STEEPEST_TEXTURE = 10.0
TALLEST_STEP = 2.0  # m from one row to the next, beyond what the steepest slope gives
WIDEST_SPLIT = 5.0  # m from one track's height to the other's
NO_DATA = (-999, -999.25, -999.9, -999.99, -9999, -32767, -32768, -99999, 9999, 99999)

_GIVE_TRACKS = f"give the wheel tracks as an ERD file, or a CSV file with the columns {EXAMPLE}"
_OWN_KEYS = {".crg": ("an OpenCRG surface", "opencrg"), ".xodr": ("a road network", "opendrive")}
_OTHER_FORMATS = {
    "a ProVAL profile": ".ppf .pvp",
    "a map": ".osm .gpkg .shp",
    "a height map": ".tif .tiff .png .dem .dt0 .dt1 .dt2 .flt",
    "a point cloud or mesh": ".las .laz .ply .obj .stl",
    "a recording": ".arrow",
    "a spreadsheet": ".xlsx .xlsm .xls .ods",
    "a binary table": ".parquet .feather .mat .npy .npz .h5 .hdf5",
    "an archive": ".zip .gz .bz2 .xz .7z .tar",
}

ErrorAt = Callable[[int, str], InputError]  # from a row's index and what is wrong there


class Survey(NamedTuple):
    """In metres. Only a texture trace has NaN, where its laser dropped out."""

    distance: Floats
    tracks: dict[str, Floats]  # by name, the left before the right

    def filled(self) -> dict[str, Floats]:
        return {name: bridged(self.distance, track) for name, track in self.tracks.items()}


def mean_step(distance: Floats) -> float:
    return float(distance[-1] - distance[0]) / max(len(distance) - 1, 1)


def is_texture(distance: Floats) -> bool:
    return 0 < mean_step(distance) <= TEXTURE_STEP


def bridged(distance: Floats, height: Floats) -> Floats:
    """With straight lines in place of NaN."""
    is_known = ~np.isnan(height)
    return height if is_known.all() else np.interp(distance, distance[is_known], height[is_known])


def read_survey(path: Path) -> tuple[Survey, str]:
    """Also gives the SHA-256 of the file, followed by its data file if it has one."""
    _refuse_other_formats(path)
    content = read_bytes(path, MAX_BYTES)
    text, digest = _as_text(content, path), hashlib.sha256(content)
    if not is_erd(path, text):
        table = Table(text, path)
        fix = "name them in the header, such as distance_m,left_mm,right_mm"
        return _checked(_from_table(table), table.error, fix), digest.hexdigest()
    erd = ErdFile(text, path, MAX_BYTES)
    digest.update(erd.binary)
    fix = "check UNITSNAM, XUNITS and GAIN, and that binary data is little-endian"
    return _checked(_from_erd(erd), erd.error, fix), digest.hexdigest()


def _refuse_other_formats(path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix in _OWN_KEYS:
        kind, key = _OWN_KEYS[suffix]
        raise InputError(f"{path}: is {kind}, not a profile; in a scenario, put it under `{key}:`")
    for kind, suffixes in _OTHER_FORMATS.items():
        if suffix in suffixes.split():
            raise InputError(f"{path}: is {kind}, which cannot be read as a road; {_GIVE_TRACKS}")


def _as_text(content: bytes, path: Path) -> str:
    if b"\0" in content and not content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        is_data = path.suffix.lower() == ".bin"
        fix = "if it holds an ERD file's data, name its .erd header" if is_data else _GIVE_TRACKS
        raise InputError(f"{path}: is a binary file, which cannot be read as a road; {fix}")
    return as_text(content, path)


def _from_table(table: Table) -> dict[str, Floats]:
    columns, width = find_columns(table)
    for column in columns.values():
        if column.metres <= FINE_UNIT:
            table.refuse_unproven_commas(column.number)
    values = table.numbers([column.number for column in columns.values()], width)
    written = dict(zip(columns, values, strict=True))
    found = {role: written[role] * column.metres for role, column in columns.items()}
    is_trace = is_texture(found["distance"])
    for role, series in written.items():
        if role == "distance" or not is_trace or np.isnan(series).all():
            table.refuse_gaps(columns[role].number, series)
        if role != "distance":
            _refuse_no_data(series, table.error)
    if DEPTH in found and not is_trace:
        fix = "name the column height if it is up, or else negate it too"
        raise table.error(0, f"cannot tell whether a greater depth is up or down; {fix}")
    return found


def _from_erd(erd: ErdFile) -> dict[str, Floats]:
    found = {"distance": erd.distance()}
    for role, channel in erd.tracks().items():
        stored = erd.stored(channel)
        _refuse_no_data(stored, erd.error)
        found[role] = channel.in_metres(stored)
    return found


def _refuse_no_data(heights: Floats, error: ErrorAt) -> None:
    """A road may pass through one of these values, but does not leap to it or stay on it."""
    if np.nanmax(np.abs(heights)) < min(map(abs, NO_DATA)):
        return
    is_marker = np.isin(heights, NO_DATA)
    leaps = np.abs(np.diff(heights, prepend=heights[0], append=heights[-1]))
    is_apart = np.maximum(leaps[:-1], leaps[1:]) > 0.9 * np.abs(heights)
    if (gaps := np.flatnonzero(is_marker & (is_apart | is_marker.all()))).size:
        message = f"{heights[gaps[0]]:g} marks missing data; put a height or remove the row"
        raise error(gaps[0], message)


def _checked(columns: dict[str, Floats], error: ErrorAt, units_fix: str) -> Survey:
    for values in columns.values():
        if (far := np.flatnonzero(np.abs(values) > MAX_COORDINATE)).size:
            raise error(far[0], f"a value is beyond {MAX_COORDINATE:g} m; check it and its unit")
    survey = Survey(columns.pop("distance"), dict(sorted(columns.items())))
    steps = _increasing_steps(survey.distance, error)
    tracks = list(survey.filled().values())
    steepest = STEEPEST_TEXTURE if is_texture(survey.distance) else STEEPEST
    rises = np.abs(np.diff(tracks))
    if (rises > steepest * steps).mean(axis=1).max() > 0.5:
        problem = f"most of this road is steeper than {steepest:.0%}, so the units look wrong"
        raise error(0, f"{problem}; {units_fix}")
    if (tall := np.flatnonzero(rises.max(axis=0) > TALLEST_STEP + STEEPEST * steps)).size:
        problem = f"the height jumps by {rises[:, tall[0]].max():g} m"
        raise error(tall[0] + 1, f"{problem}; if this marks a gap, remove the row")
    _refuse_split(tracks[0], tracks[-1], error)
    return survey


def _increasing_steps(distance: Floats, error: ErrorAt) -> Floats:
    if len(distance) < 2:
        raise error(0, "a profile needs at least two rows")
    steps = np.diff(distance)
    if (back := np.flatnonzero(steps <= 0)).size:
        before, after = distance[back[0] : back[0] + 2]
        raise error(
            back[0] + 1,
            f"distance goes from {before:g} m to {after:g} m but must increase; "
            "sort the rows and remove repeats",
        )
    return steps


def _refuse_split(left: Floats, right: Floats, error: ErrorAt) -> None:
    splits = np.abs(left - right)
    if (wide := np.flatnonzero(splits > WIDEST_SPLIT)).size:
        raise error(
            wide[0],
            f"the left and right heights are {splits[wide[0]]:g} m apart; "
            f"check that the columns are {EXAMPLE}, and not map coordinates or row numbers",
        )
