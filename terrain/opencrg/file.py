"""Read an OpenCRG file and those that it refers to, and refuse them if they are damaged."""

import hashlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jounce.core.errors import InputError
from jounce.core.files import read_bytes
from jounce.core.records import Floats
from jounce.terrain.opencrg.header import Header, Line, Settings, read_header, to_number
from jounce.terrain.opencrg.rows import FIELD_BYTES, REPAIR, Block, read_rows

MAX_BYTES = 2_000_000_000
MAX_FILES = 16  # that one file may draw on, itself included
DEFAULT_STEP = 0.01  # m, along and across
V_TOLERANCE = 1e-3  # m, between the header's edges and the columns'
LARGEST = {"height": 1e4, "phi": 1e4, "slope": 10.0, "banking": 10.0}  # beyond this, it is damage

_CHANNEL_UNITS = {"phi": "rad", "slope": "m/m", "banking": "m/m"}
_LONG_SECTION = re.compile(r"long section (at v ?=)?(.*)")


class Data(NamedTuple):
    v: Floats  # of the long sections, from right to left
    is_numbered: bool  # the long sections have numbers, not positions
    heights: NDArray[np.float32]  # by u and v; single precision, as in the C library
    channels: dict[str, Floats]  # by u: those of phi, slope and banking that the file has


class CrgFile(NamedTuple):
    """As written: no modifier has been applied."""

    path: Path
    road: Settings
    options: Settings
    modifiers: Settings | None  # None without the section, which is not the same as an empty one
    data: Data
    hashes: dict[str, str]
    warnings: list[str]


def read_crg(path: Path) -> CrgFile:
    reading = _Reading()
    settings = reading.follow(path, ())
    if reading.data is None:
        raise InputError(
            f"{path}: has neither data after a line of $$$$ nor a $ROAD_CRG_FILE that leads to"
            " any; it is incomplete, or is not OpenCRG"
        )
    return CrgFile(
        path=path,
        road=settings["ROAD_CRG"],
        options=settings.get("ROAD_CRG_OPTS", {}),
        modifiers=settings.get("ROAD_CRG_MODS"),
        data=reading.data,
        hashes=reading.hashes,
        warnings=reading.warnings,
    )


def find_local(name: str, folder: Path) -> Path | None:
    """The regular file that a name means. Failing that, the one of its last part in `folder`."""
    path = Path(os.path.expandvars(name).replace("\\", "/"))
    for candidate in (folder / path, folder / path.name):
        if os.path.isfile(candidate):  # noqa: PTH113  (pathlib raises for an overlong name)
            resolved = candidate.resolve()
            if not any(map(resolved.is_relative_to, ("/proc", "/sys"))):  # devices in all but name
                return resolved
    return None


@dataclass
class _Reading:
    data: Data | None = None
    files: int = 0
    hashes: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def follow(self, path: Path, referrers: tuple[Path, ...]) -> dict[str, Settings]:
        """A file's options and modifiers replace, as a whole, those of the files it names."""
        content = read_bytes(path, MAX_BYTES)
        self.hashes[str(path)] = hashlib.sha256(content).hexdigest()
        self.files += 1
        header = read_header(content, path)
        self.warnings += header.warnings
        settings, chain = header.settings, (*referrers, path.resolve())
        for reference in header.references:
            inner = self.follow(self._target(reference, chain), chain)
            road = settings.get("ROAD_CRG", {}) | inner.get("ROAD_CRG", {})
            settings = inner | settings | {"ROAD_CRG": road}
        if header.data_start is not None and (header.definition or not header.references):
            if self.data is not None:
                raise InputError(f"{path}: is the second file with data; refer to only one")
            road = settings.setdefault("ROAD_CRG", {})
            self.data = _data(path, content, header, road)
        return settings

    def _target(self, reference: Line, chain: tuple[Path, ...]) -> Path:
        name, target = reference.text[:200], find_local(reference.text, reference.path.parent)
        if target is None:
            raise reference.error(f"{name!r} is not a local file; put it beside this one")
        if target in chain:
            raise reference.error(f"{name!r} leads back to this file; name the one with the data")
        if self.files == MAX_FILES:
            raise reference.error(f"leads to more than {MAX_FILES} files; name the one with data")
        return target


@dataclass
class _Columns:
    format: str = "KRBI"
    count: int = 0
    channels: dict[str, int] = field(default_factory=dict)
    numbered: list[tuple[float, int]] = field(default_factory=list)  # (number, column)
    placed: list[tuple[float, int]] = field(default_factory=list)  # (v, column)

    def define(self, line: Line) -> None:
        kind, _, text = " ".join(line.text.lower().split()).partition(":")
        if kind == "#":
            self.format = text.strip()[:4].upper()
            if self.format not in FIELD_BYTES:
                raise line.error(f"the format must be one of {', '.join(FIELD_BYTES)}")
        elif kind == "d":
            name, unit, *_ = (part.strip() for part in f"{text},".split(","))
            if unit != (expected := self._add(line, name)):
                raise line.error(f"the unit after the comma must be {expected}")
            self.count += 1

    def _add(self, line: Line, name: str) -> str:
        """Returns the column's unit."""
        channel, section = name.removeprefix("reference line "), _LONG_SECTION.fullmatch(name)
        if channel in _CHANNEL_UNITS and channel not in self.channels:
            self.channels[channel] = self.count
            return _CHANNEL_UNITS[channel]
        if not section or not abs(place := to_number(section[2])) < 1e7:
            raise line.error(
                f"the column {name[:40]!r} is unknown or repeated; write `long section N`, `long"
                " section at v = X`, or `reference line` and one of phi, slope and banking"
            )
        (self.placed if section[1] else self.numbered).append((place, self.count))
        return "m"


def _data(path: Path, content: bytes, header: Header, road: Settings) -> Data:
    columns = _Columns()
    for line in header.definition:
        columns.define(line)
    v = _positions(path, columns, road)
    start, rows = header.data_start or 0, _row_count(path, road)
    block = Block(path, content, start, header.data_line, columns.format, columns.count, rows)
    order = [column for _, column in sorted(columns.numbered + columns.placed)]
    with np.errstate(invalid="ignore"):  # damage can look like a signalling NaN
        table = read_rows(block)
        in_order = order == list(range(order[0], order[0] + len(order)))
        heights = table[:, order[0] : order[-1] + 1] if in_order else table[:, order]
        channels = {name: table[:, at].astype(float) for name, at in columns.channels.items()}
        for name, values in channels.items():
            if name != "banking" or np.isnan(values[0]):  # row 0 ends no step
                key = {"phi": "PHI", "slope": "S", "banking": "B"}[name]
                values[0] = road.get(f"REFERENCE_LINE_START_{key}", 0.0)
            _refuse_any(path, name, values, ~(np.abs(values) <= LARGEST[name]))
        is_absurd = (heights > LARGEST["height"]) | (heights < -LARGEST["height"])
        _refuse_any(path, "height", heights, is_absurd)
        if np.isnan(heights).all():
            raise InputError(f"{path}: every height is missing; get a complete copy")
        return Data(v, bool(columns.numbered), _by_long_section(heights), channels)


def _by_long_section(heights: NDArray[Any]) -> NDArray[np.float32]:
    """In column order. Copying in blocks that fit the cache is several times faster."""
    copy = np.empty(heights.shape, np.float32, order="F")
    for start in range(0, len(heights), 512):
        copy[start : start + 512] = heights[start : start + 512]
    return copy


def _refuse_any(path: Path, name: str, values: NDArray[Any], is_bad: NDArray[np.bool_]) -> None:
    if is_bad.any():
        place = np.unravel_index(is_bad.argmax(), is_bad.shape)
        raise InputError(f"{path}: row {place[0] + 1} has a {name} of {values[place]:g}; {REPAIR}")


def _row_count(path: Path, road: Settings) -> int | None:
    if "REFERENCE_LINE_END_U" not in road:
        return None
    length = road["REFERENCE_LINE_END_U"] - road.get("REFERENCE_LINE_START_U", 0.0)
    steps = round(length / road.get("REFERENCE_LINE_INCREMENT", DEFAULT_STEP))
    if steps < 1:
        raise InputError(f"{path}: REFERENCE_LINE_END_U must be at least a step past the start")
    return steps + 1


def _positions(path: Path, columns: _Columns, road: Settings) -> Floats:
    place = f"{path}: $KD_DEFINITION"
    if columns.numbered and columns.placed:
        raise InputError(f"{place}: gives long sections both by number and by v; use one way")
    v = np.sort([at for at, _ in columns.numbered + columns.placed])
    if len(v) < 2:
        raise InputError(f"{place}: has fewer than two long sections; add a D: line for each")
    if columns.numbered:
        if not np.array_equal(v, np.arange(len(v)) + 1):
            raise InputError(f"{place}: number the long sections from 1 to {len(v)}")
        step = road.get("LONG_SECTION_V_INCREMENT", DEFAULT_STEP)
        v = road.get("LONG_SECTION_V_RIGHT", 0.0) + (v - 1) * step
    elif np.diff(v).min() < 1e-6:
        raise InputError(f"{place}: two long sections have the same v; remove one")
    for key, edge in (("LONG_SECTION_V_RIGHT", v[0]), ("LONG_SECTION_V_LEFT", v[-1])):
        if abs(road.get(key, edge) - edge) > V_TOLERANCE:
            raise InputError(
                f"{place}: its {len(v)} long sections end at v = {edge:g}, but {key} is"
                f" {road[key]:g}; correct that, the increment or the D: lines"
            )
    return v
