"""Tables of named points, as spreadsheets and suspension programs save them."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jounce.core.errors import InputError
from jounce.core.files import as_text, read_bytes
from jounce.core.units import NUMBER, scale, to_si
from jounce.core.vectors import Vec

MAX_BYTES, MAX_LINES, MAX_LINE = 1_000_000, 5000, 10_000
SEPARATORS = (";", "\t", "|", ",")  # the comma last, since it may be a decimal mark
WIDEST, NARROWEST_MM = 3.0, 300.0  # the largest y: in metres at most, in millimetres at least
_FILLERS = r"loc|location|pos|position|coord|coordinate|value|global"
_AXIS = re.compile(rf"(?:(?:{_FILLERS}) )?([xyz])(?: (?:{_FILLERS}))?(?: (?:in )?(\w+))?")
_UNIT_LINE = re.compile(r"\b(?:units?|lengths?|dimensions|coordinates)\b\W+(?:are )?(?:in )?(\w+)")
_NAME = re.compile(r"name|point|label|descr")
_is_number = re.compile(NUMBER).fullmatch


class Row(NamedTuple):
    place: str  # its file and line
    name: str
    axle: str  # its cell in that column, if there is one
    point: Vec


class _Written(NamedTuple):
    place: str
    name: str
    axle: str
    cells: list[tuple[str, str]]  # x, y and z, each with its unit


class _Layout(NamedTuple):
    separator: str
    titles: list[str]
    columns: list[int]  # of x, y and z
    units: list[str]

    def cell(self, cells: list[str], *titles: str) -> str:
        return "".join(c for t, c in zip(self.titles, cells, strict=False) if t in titles)

    def name(self, cells: list[str]) -> str:
        free = [
            (title, cell)
            for column, (title, cell) in enumerate(zip(self.titles, cells, strict=False))
            if column not in self.columns and title not in ("axle", "side", "unit", "units")
        ]
        texts = [(title, cell) for title, cell in free if cell and not _is_number(cell)]
        return min(texts, key=lambda each: not _NAME.search(each[0]), default=("", ""))[1]


def read_points(path: Path, unit: str | None) -> tuple[list[Row], str]:
    """In metres, with the unit that had to be guessed, if any. The file's own units come first."""
    text = as_text(read_bytes(path, MAX_BYTES), path).replace("\N{MINUS SIGN}", "-")
    lines = text.splitlines()
    if len(lines) > MAX_LINES or max(map(len, lines), default=0) > MAX_LINE:
        raise InputError(f"{path}: is too long for a table of hardpoints; keep {MAX_LINES} lines")
    start, layout = _find_layout(lines, path)
    unit = _stated_unit(lines[:start]) or unit
    rows = list(_rows(lines, start, layout, path))
    if not rows:
        raise InputError(f"{path}: has no points; give each a row of name, x, y, z")
    is_bare = any(not units and _is_number(cell) for *_, cells in rows for cell, units in cells)
    guess = _guess_unit(rows, path) if is_bare and not unit else ""
    return [Row(r.place, r.name, r.axle, _point(r, unit or guess)) for r in rows], guess


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip().strip("'").strip() for cell in cells]


def _find_layout(lines: list[str], path: Path) -> tuple[int, _Layout]:
    """The first line of the body too. With no header, the columns are name, x, y and z."""
    for index, line in enumerate(lines):
        for separator in SEPARATORS:
            cells = _cells(line.lstrip("#"), separator)
            titles = [" ".join(re.findall(r"[^\W_]+", cell.lower())) for cell in cells]
            axes = [
                (m[1], n, m[2]) for n, title in enumerate(titles) if (m := _AXIS.fullmatch(title))
            ]
            if {axis for axis, *_ in axes} == set("xyz"):
                if len(axes) > 3:
                    raise InputError(f"{path}:{index + 1}: has x, y or z twice; keep one of each")
                units = [unit or "" for *_, unit in sorted(axes)]
                return index + 1, _Layout(separator, titles, [n for _, n, _ in sorted(axes)], units)
    for index, line in enumerate(lines):
        for separator in SEPARATORS:
            cells = _cells(line, separator)
            if len(cells) == 4 and all(map(_is_number, cells[1:])):
                return index, _Layout(separator, ["name", *"xyz"], [1, 2, 3], [""] * 3)
    raise InputError(f"{path}: has no header; start it with a line such as name,x_mm,y_mm,z_mm")


def _is_length(unit: str) -> bool:
    with suppress(ValueError):
        return bool(unit and scale(unit, "m"))
    return False


def _stated_unit(titles: list[str]) -> str | None:
    units = (found[1] for line in titles for found in _UNIT_LINE.finditer(line.lower()))
    return next(filter(_is_length, units), None)


def _axle_heading(line: str) -> str:
    found = re.fullmatch(r"\W*(front|rear)( axle| suspension| corner)?\W*", line.lower())
    return found[1] if found else ""


def _rows(lines: list[str], start: int, layout: _Layout, path: Path) -> Iterator[_Written]:
    units, header = layout.units, lines[max(0, start - 1) : start]
    section = next(filter(None, map(_axle_heading, reversed(lines[:start]))), "")
    for number, line in enumerate(lines[start:], start=start + 1):
        cells = _cells(line, layout.separator)
        values = ["".join(cells[column : column + 1]) for column in layout.columns]
        if line.lstrip().startswith("#") or line in header:
            continue
        if not any(values):
            section = _axle_heading(line) or section
        elif all(_is_length(value.strip("[]()")) for value in values):
            units = [value.strip("[]()") for value in values]
        elif any(map(_is_number, cells[len(layout.titles) :])):
            fix = "remove the extra, or use a point as the decimal mark"
            raise InputError(f"{path}:{number}: has more numbers than the header has names; {fix}")
        else:
            own = layout.cell(cells, "unit", "units")
            paired = [(value, own or unit) for value, unit in zip(values, units, strict=True)]
            axle = layout.cell(cells, "axle") or section
            yield _Written(f"{path}:{number}", layout.name(cells), axle, paired)


def _guess_unit(rows: list[_Written], path: Path) -> str:
    sides = [cells[1][0].replace(",", ".") for *_, cells in rows]
    widest = max((abs(float(side)) for side in sides if _is_number(side)), default=0.0)
    if WIDEST < widest < NARROWEST_MM:
        raise InputError(f"{path}: has no unit; add one to the header, as in x_in, or give --unit")
    return "m" if widest <= WIDEST else "mm"


def _point(row: _Written, unit: str) -> Vec:
    try:
        return Vec(*(to_si(f"{c} {u or unit}" if _is_number(c) else c, "m") for c, u in row.cells))
    except ValueError as error:
        raise InputError(f"{row.place}: {error}") from None
