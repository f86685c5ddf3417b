"""UMTRI's ERD files: a header of keywords, then text, or binary data in a file beside it."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jounce.core.errors import InputError
from jounce.core.files import read_bytes
from jounce.core.records import Floats
from jounce.core.table import Row, lines_of
from jounce.terrain.header import SIDES, metres_per, role_of

SIGNATURE = "ERDFILEV2"
MAX_CHANNELS = 1000
MAX_SAMPLES = 20_000_000
MAX_HEADER_LINES = 10_000
KEYWORD_WIDTH = 8  # characters, as are a short name and a unit
LONG_NAME_WIDTH = 32
TEXT = 5  # the last digit of KEYNUM, like the keys below
BINARY_TYPES = {0: "<i2", 1: "<f4"}
BY_CHANNEL = 10  # added to KEYNUM where each channel is stored whole, one after another

_KEYWORDS = ("SHORTNAM", "LONGNAME", "UNITSNAM", "XUNITS", "XSTART", "GAIN", "OFFSET", "FORMAT")
_find_field_width = re.compile(r"\(\s*\d*[DEFGI](\d{1,2})(?:\.\d+)?\s*\)", re.IGNORECASE).search


class Layout(NamedTuple):
    """The header's second line. A count of -1 is unknown."""

    channels: int
    samples: int
    records: int
    record_size: int  # bytes, in binary data
    keynum: int
    step: float  # in XUNITS


class Channel(NamedTuple):
    number: int  # from 0
    gain: float
    offset: float
    metres: float  # per unit

    def in_metres(self, stored: Floats) -> Floats:
        return (stored * self.gain + self.offset) * self.metres


def is_erd(path: Path, text: str) -> bool:
    return path.suffix.lower() == ".erd" or text[:100].lstrip().upper().startswith("ERDFILE")


class ErdFile:
    def __init__(self, text: str, path: Path, max_bytes: int) -> None:
        self.path, self._text = path, text
        header = self._header()
        self._layout_row, self._end = header[1], header[-1]
        self._layout = self._read_layout()
        self._entries = _entries(header[2:-1])
        self._short = self._names("SHORTNAM", KEYWORD_WIDTH)
        self._long = self._names("LONGNAME", LONG_NAME_WIDTH)
        self._roles = list(map(_role, self._short, self._long))
        self._units = self._names("UNITSNAM", KEYWORD_WIDTH)
        self.binary = b""  # the data file's contents
        if self._layout.keynum % BY_CHANNEL == TEXT:
            self._data = self._by_channel(self._text_values(), path)
        else:
            data_file = self._data_file()
            self.binary = read_bytes(data_file, max_bytes)
            self._data = self._by_channel(self._binary_values(data_file), data_file)

    def distance(self) -> Floats:
        """TruckSim's profiles give the step no unit, and have a channel of distances instead."""
        if "XUNITS" not in self._entries and self._roles.count("distance") == 1:
            channel = self._channel(self._roles.index("distance"))
            return channel.in_metres(self.stored(channel))
        (start,) = self._numbers("XSTART", 1, default=0.0)
        unit = self._entries["XUNITS"].text.strip() if "XUNITS" in self._entries else ""
        places = start + self._layout.step * np.arange(self._data.shape[1], dtype=float)
        return np.asarray(places * self._metres("XUNITS", unit))

    def tracks(self) -> dict[str, Channel]:
        """By role. Channels that are not wheel tracks are passed over."""
        return {role: self._channel(number) for role, number in self._track_numbers().items()}

    def stored(self, channel: Channel) -> Floats:
        values: Floats = self._data[channel.number].astype(float)
        if (gaps := np.flatnonzero(~np.isfinite(values))).size:
            raise self.error(gaps[0], f"channel {channel.number + 1} is not a number; put one")
        return values

    def error(self, index: int, message: str) -> InputError:
        return InputError(f"{self.path}: sample {index + 1}: {message}")

    def _error_at(self, row: Row, message: str) -> InputError:
        return InputError(f"{self.path}:{row.line}: {message}")

    def _rows(self) -> Iterator[Row]:
        numbered = enumerate(lines_of(self._text), start=1)
        return (Row(line, text) for line, text in numbered if text.strip(" \t\x1a"))

    def _header(self) -> list[Row]:
        header: list[Row] = []
        for row in islice(self._rows(), MAX_HEADER_LINES):
            if not header and not row.text.strip().upper().startswith(SIGNATURE):
                raise self._error_at(row, f"an ERD file starts with {SIGNATURE}.00; check the file")
            header.append(row)
            if len(header) > 2 and row.text.strip().upper() == "END":
                return header
        raise InputError(f"{self.path}: has no line END; put one after the ERD header")

    def _read_layout(self) -> Layout:
        row = self._layout_row
        try:
            channels, samples, records, size, keynum, step = map(_number, _fields(row.text)[:6])
            layout = Layout(int(channels), int(samples), int(records), int(size), int(keynum), step)
        except ValueError:
            fields = "channels, samples, records, record size, KEYNUM and step"
            raise self._error_at(row, f"expected {fields}, as in 2,-1,-1,1,5,0.025,-1") from None
        if not 1 <= channels <= MAX_CHANNELS:
            raise self._error_at(row, f"has {channels:g} channels; give 1 to {MAX_CHANNELS}")
        if keynum not in (0, 1, 5, 10, 11, 15):
            raise self._error_at(row, f"KEYNUM is {keynum:g}; use 0, 1, 5, 10, 11 or 15")
        if step <= 0:
            raise self._error_at(row, f"the step is {step:g}; give the distance between samples")
        return layout

    def _data_file(self) -> Path:
        for path in map(self.path.with_suffix, (".bin", ".BIN")):
            if path.exists():
                return path
        missing = self.path.with_suffix(".bin").name
        problem = f"KEYNUM {self._layout.keynum} means binary data, but there is no {missing}"
        raise self._error_at(self._layout_row, f"{problem}; put it beside this file")

    def _binary_values(self, data_file: Path) -> NDArray[Any]:
        layout = self._layout
        kind = np.dtype(BINARY_TYPES[layout.keynum % BY_CHANNEL])
        if len(self.binary) % kind.itemsize:
            raise InputError(f"{data_file}: ends within a number; copy it again, or check KEYNUM")
        values = np.frombuffer(self.binary, kind)
        # The last of several records may be filled up.
        spare = len(self.binary) - layout.samples * layout.channels * kind.itemsize
        is_padded = layout.samples > 0 and 0 < spare < layout.record_size < len(self.binary)
        return values[: layout.samples * layout.channels] if is_padded else values

    def _text_values(self) -> Floats:
        rows = (row for row in self._rows() if row.line > self._end.line)
        if (first := next(rows, None)) is None:
            raise self._error_at(self._end, "no numbers follow; add them, or check KEYNUM")
        with suppress(ValueError):
            lines = islice(lines_of(self._text), self._end.line, None)
            return np.loadtxt(
                lines, comments=None, delimiter="," if "," in first.text else None
            ).ravel()
        # Line by line is slower, but takes all that Fortran writes and can say where trouble is.
        return np.fromiter(chain.from_iterable(map(self._line_values, chain([first], rows))), float)

    def _line_values(self, row: Row) -> list[float]:
        """Fields that touch are cut at FORMAT's width."""
        with suppress(ValueError):
            return [_number(field) for field in _fields(row.text)]
        if "FORMAT" in self._entries and (width := _find_field_width(self._entries["FORMAT"].text)):
            with suppress(ValueError):
                return [_number(field) for field in _cut(row.text.rstrip(), int(width[1]))]
        raise self._error_at(row, f"{row.text.strip()[:60]!r} is not all numbers; correct it")

    def _by_channel(self, values: NDArray[Any], source: Path) -> NDArray[Any]:
        channels, samples = self._layout.channels, self._layout.samples
        count = samples if samples > 0 else max(len(values) // channels, 1)
        if len(values) != channels * count:
            raise InputError(
                f"{source}: holds {len(values)} numbers, but {channels} channels of {count} "
                f"samples need {channels * count}; check that it is whole, and the header's counts"
            )
        if count > MAX_SAMPLES:
            raise InputError(
                f"{source}: has more than the limit of {MAX_SAMPLES} samples; split it"
            )
        if self._layout.keynum >= BY_CHANNEL:
            return values.reshape(channels, count)
        return values.reshape(count, channels).T

    def _channel(self, number: int) -> Channel:
        count = self._layout.channels
        gains, offsets = self._numbers("GAIN", count, 1.0), self._numbers("OFFSET", count, 0.0)
        metres = self._metres("UNITSNAM", self._units[number])
        return Channel(number, gains[number], offsets[number], metres)

    def _track_numbers(self) -> dict[str, int]:
        roles = self._roles
        others = [n for n, role in enumerate(roles) if role != "distance"] or [0]
        names = [self._short[number] or self._long[number] for number in others]
        sides = {side: roles.index(side) for side in SIDES if side in roles}
        # One side beside another height may really be two, one of them not recognised.
        units = [self._units[number] for number in others]
        is_doubtful = len(sides) == 1 and units.count(self._units[min(sides.values())]) > 1
        if sides and not is_doubtful and all(roles.count(side) == 1 for side in sides):
            return sides
        if len(others) == 1 or (roles.count("height") == 1 and not sides):
            return {"height": roles.index("height") if "height" in roles else others[0]}
        if not sides and all(not name or name[-1].isdigit() for name in names):
            return dict(zip(SIDES, others, strict=False))
        row = self._entries.get("SHORTNAM") or self._entries["LONGNAME"]
        problem = f"cannot tell which of {', '.join(map(repr, names[:20]))} is which track"
        raise self._error_at(row, f"{problem}; name one LElev. and one RElev.")

    def _names(self, keyword: str, width: int) -> list[str]:
        """One for each channel. People who type them seldom count columns."""
        count = self._layout.channels
        text = self._entries[keyword].text if keyword in self._entries else ""
        names = _fields(text)
        if len(names) != count:
            names = [name.strip() for name in _cut(text, width)]
        return (names + [""] * count)[:count]

    def _numbers(self, keyword: str, count: int, default: float) -> list[float]:
        if keyword not in self._entries:
            return [default] * count
        row = self._entries[keyword]
        with suppress(ValueError):
            if len(values := [_number(field) for field in _fields(row.text)]) == count:
                return values
        raise self._error_at(
            row, f"{keyword} holds {row.text.strip()[:60]!r}; give {count} number(s)"
        )

    def _metres(self, keyword: str, unit: str) -> float:
        """With no unit at all, a file is in metres. With some, each is needed."""
        stated = [self._entries[key] for key in ("UNITSNAM", "XUNITS") if key in self._entries]
        if not unit and any(set(_fields(row.text)) - {"m"} for row in stated):
            fix = "give XUNITS, and UNITSNAM for each channel"
            raise self._error_at(self._entries.get(keyword, stated[0]), f"a unit is missing; {fix}")
        try:
            return metres_per(unit)
        except ValueError as error:
            raise self._error_at(self._entries[keyword], f"{keyword}: {error}") from None


def _entries(rows: list[Row]) -> dict[str, Row]:
    """By keyword, with only the value as the text. `&n` continues the last line at column n."""
    whole: list[Row] = []
    for row in rows:
        if whole and (column := re.match(r"&(\d{1,4})", row.text)):
            start = whole[-1].text.ljust(int(column[1]))
            whole[-1] = Row(whole[-1].line, start + row.text[KEYWORD_WIDTH:])
        else:
            whole.append(Row(row.line, row.text.lstrip()))
    return {
        keyword: Row(row.line, row.text[len(keyword) :])
        for row in whole
        for keyword in _KEYWORDS
        if row.text[:KEYWORD_WIDTH].upper().split()[:1] == [keyword]
    }


def _role(short: str, long: str) -> str:
    roles = [role_of(short), role_of(long)]
    return next((role for role in roles if role in SIDES), roles[0] or roles[1])


def _fields(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _cut(text: str, width: int) -> list[str]:
    return [text[start : start + width] for start in range(0, len(text), max(width, 1))]


def _number(field: str) -> float:
    value = float(field.upper().replace("D", "E"))
    if not math.isfinite(value):
        raise ValueError(field)
    return value
