"""Measurements against time, as loggers and spreadsheets save them.

table = TimeTable(Path("run 12.csv"))
times, angles = table.series(table.column("steering"), "rad")
"""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jounce.core.errors import InputError, suggest
from jounce.core.files import as_text, read_bytes
from jounce.core.table import Table, Title
from jounce.core.units import scale

MAX_BYTES = 300_000_000
MAX_VALUE = 1e15  # in SI units; loggers mark a dropout with 1e30 or more
EXAMPLE = "time_s,speed_kmh,yaw_rate (deg/s)"

_TOP = 20_000  # characters, within which the rows begin
_TIME_NAMES = ("time", "t", "elapsedtime", "elapsed", "timestamp", "timestamps")
# A name's last word is a unit only if it is one of these: `fz_fl` is not in femtolitres.
_SPELLINGS = {
    "s": "sec secs second seconds",
    "ms": "msec millis",
    "us": "usec \N{MICRO SIGN}s \N{GREEK SMALL LETTER MU}s",
    "ns": "",
    "min": "",
    "m": "",
    "mm": "",
    "cm": "",
    "km": "",
    "ft": "",
    "inch": "",
    "m/s": "mps m_s",
    "km/h": "kmh kph kmph km_h",
    "mph": "",
    "knot": "knots kts",
    "ft/s": "fps ftps ft_s",
    "mm/s": "mmps mm_s",
    "m/s^2": "mps2 ms2 m_s2 m/s2 m/s² m/s/s",
    "ft/s^2": "fps2 ftps2 ft_s2",
    "g": "",
    "rad": "",
    "mrad": "",
    "deg": "degree degrees °",
    "rad/s": "radps rad_s rad/sec",
    "deg/s": "degps dps deg_s deg/sec °/s",
    "rpm": "",
    "N": "",
    "daN": "",
    "kN": "",
    "lbf": "",
    "kgf": "",
    "N*m": "nm n_m",
    "kN*m": "knm",
    "Pa": "",
    "kPa": "",
    "bar": "",
    "psi": "",
    "%": "pct percent",
}
_UNITS = {word: unit for unit, more in _SPELLINGS.items() for word in (unit.lower(), *more.split())}
_ENDING = "|".join(map(re.escape, _UNITS))
_find_clock = re.compile(r"\d{1,2}:\d\d(?::\d\d)?").search
_bracketed = re.compile(r"(.+?)[\s_]*[(\[]\s*([^()\[\]]*?)\s*[)\]]").fullmatch
_suffixed = re.compile(rf"(.+?)(?:\s+in\s+|\s+/\s*|[\s_,]+)({_ENDING}|\w+/\S+)", re.I).fullmatch


class Column(NamedTuple):
    number: int  # from 0
    header: str  # as the file has it
    name: str  # without its unit
    unit: str  # empty if none is given


class Series(NamedTuple):
    time: NDArray[np.float64]  # s, increasing
    values: NDArray[np.float64]


def name_key(name: str) -> str:
    """Names that differ only in case, spaces and punctuation are the same."""
    return re.sub(r"[\W_]", "", name.casefold())


class TimeTable:
    """A header names the columns, one of which is the time. Only those asked for are read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        text = as_text(read_bytes(path, MAX_BYTES), path)
        try:
            self._table = Table(text, path)
        except InputError:
            self._refuse_time_of_day(text)
            raise
        self._header = self._find_header()
        names = self._table.fitted(self._header)
        self._width = len(names)
        columns = self._with_unit_row([_column(*each) for each in enumerate(names)])
        self._time = min(filter(_is_time, columns), key=self._preference)
        if self._time.number not in self._table.numeric_columns:
            self._refuse_time_of_day(text)
        self.columns = [column for column in columns if column.name and column != self._time]

    def find(self, name: str) -> Column | None:
        """By its whole header, or else by its name without the unit."""
        found = [each for each in self.columns if each.header == name.strip()]
        found = found or [each for each in self.columns if name_key(each.header) == name_key(name)]
        found = found or [each for each in self.columns if name_key(each.name) == name_key(name)]
        if len(found) > 1:
            numbers = " and ".join(str(column.number + 1) for column in found)
            raise self.header_error(f"columns {numbers} are all called {name!r}; rename one")
        return found[0] if found else None

    def column(self, name: str) -> Column:
        if found := self.find(name):
            return found
        headers = (column.header for column in self.columns)
        raise self.header_error(f"has no column {name[:60]!r}; {suggest(name, headers)}")

    def series(self, column: Column, unit: str) -> Series:
        """In `unit`, which is also that of a column with none. Empty cells are passed over."""
        return self.read([(column, unit)])[0]

    def read(self, wanted: Sequence[tuple[Column, str]]) -> list[Series]:
        """Several series in one pass over the file."""
        columns, units = zip((self._time, "s"), *wanted, strict=True)
        scales = list(map(self._scale, columns, units))
        numbers = self._table.numbers([column.number for column in columns], self._width)
        for column, values, factor in zip(columns, numbers, scales, strict=True):
            self._refuse_huge(column, values, MAX_VALUE / factor)
            values *= factor
        time = numbers[0]
        self._check_time(time)
        return [self._known(*each, time) for each in zip(columns[1:], numbers[1:], strict=True)]

    def header_error(self, message: str) -> InputError:
        return self._table.error_at(self._header.row, message)

    def _find_header(self) -> Title:
        """Notes above it may name a time too, so it is the last line that does."""
        for title in reversed(self._table.split_titles()):
            is_timed = any(_is_time(_column(0, cell)) for cell in title.cells)
            if is_timed and self._table.could_head(title):
                return title
        row = (self._table.titles or [self._table.first_row])[-1]
        fix = f"put a header such as {EXAMPLE} above the numbers"
        raise self._table.error_at(row, f"no column is called time or t; {fix}")

    def _refuse_time_of_day(self, text: str) -> None:
        """One line with it may be a note; two running are rows."""
        found = [_find_clock(line) for line in text[:_TOP].splitlines()]
        for line, (this, following) in enumerate(pairwise(found), start=1):
            if this and following:
                fix = "give a column called time, in seconds"
                raise InputError(f"{self.path}:{line}: {this[0]!r} is a time of day; {fix}")

    def _with_unit_row(self, columns: list[Column]) -> list[Column]:
        below = [cell.strip("()[] ") for cell in self._table.cells_below(self._header)]
        if not any(cell.lower() in _UNITS for cell in below):
            return columns
        for column, unit in zip(columns, map(_unit, below), strict=False):
            if unit and column.unit not in ("", unit):
                problem = f"{column.header[:60]!r} has the unit {unit[:20]!r} below it"
                raise self.header_error(f"{problem}; give each column one unit")
            columns[column.number] = column._replace(unit=unit or column.unit)
        return columns

    def _preference(self, column: Column) -> tuple[bool, int]:
        """Loggers often give the time of day beside the seconds."""
        is_text = column.number not in self._table.numeric_columns
        return is_text, _TIME_NAMES.index(name_key(column.name))

    def _scale(self, column: Column, unit: str) -> float:
        written = "m/s" if (column.unit, unit) == ("ms", "m/s") else column.unit  # as in speed_ms
        try:
            factor = scale(written or unit, unit)
        except ValueError as error:
            raise self.header_error(f"{column.header[:60]!r}: {error}") from None
        if factor <= 1e-3 or unit == "N":  # such numbers run into thousands
            self._table.refuse_unproven_commas(column.number)
        return factor

    def _refuse_huge(self, column: Column, values: NDArray[np.float64], limit: float) -> None:
        if (far := np.flatnonzero(np.abs(values) > limit)).size:
            problem = f"{column.header[:60]!r} is {values[far[0]]:g}"
            raise self._table.error(far[0], f"{problem}; if this marks a gap, empty the cell")

    def _check_time(self, time: NDArray[np.float64]) -> None:
        self._table.refuse_gaps(self._time.number, time)
        if (back := np.flatnonzero(np.diff(time) <= 0)).size:
            before, after = time[back[0] : back[0] + 2]
            problem = f"time goes from {before:.15g} s to {after:.15g} s but must increase"
            raise self._table.error(back[0] + 1, f"{problem}; sort the rows and remove repeats")

    def _known(
        self, column: Column, values: NDArray[np.float64], time: NDArray[np.float64]
    ) -> Series:
        is_known = ~np.isnan(values)
        if np.count_nonzero(is_known) < 2:
            raise self.header_error(f"{column.header[:60]!r} needs numbers in two rows or more")
        return Series(time, values) if is_known.all() else Series(time[is_known], values[is_known])


def _column(number: int, header: str) -> Column:
    plain = unicodedata.normalize("NFKC", header[:200])
    match = _bracketed(plain) or _suffixed(plain)
    name, unit = match.groups() if match else (header, "")
    return Column(number, header, name, _unit(unit))


def _unit(written: str) -> str:
    return "" if written in ("-", "1") else _UNITS.get(written.lower(), written)


def _is_time(column: Column) -> bool:
    return name_key(column.name) in _TIME_NAMES
