"""Tables of numbers, as spreadsheets and survey tools save them."""

import csv
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jounce.core.errors import InputError
from jounce.core.units import NUMBER

_IS_NUMBER = re.compile(NUMBER).fullmatch
_IS_UNIT = re.compile(r"[(\[]?(\w?m|in|ft|-)?[)\]]?", re.IGNORECASE).fullmatch
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}").fullmatch
_MAX_PREAMBLE = 1000  # lines above the numbers
_SAMPLE = 200  # rows that decide the separator
_SPACES = " "


class Table(NamedTuple):
    path: Path
    titles: list[tuple[int, str]]  # every line above the numbers, with its number
    headers: list[str]  # empty if the file has none
    header_line: int
    values: NDArray[np.float64]  # rows by columns
    lines: list[int]  # of each row in the file

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.path}:{self.lines[row]}: {message}")


def read_table(text: str, path: Path) -> Table:
    """Accept titles, comments, blank rows, quotes, decimal commas and the usual separators."""
    everything = text.replace("\N{MINUS SIGN}", "-").splitlines()
    numbers = [n for n, line in enumerate(everything, start=1) if line.strip(" \t\xa0,;|\"'\x1a")]
    rows = [everything[n - 1] for n in numbers]
    first = next((i for i, row in enumerate(rows[:_MAX_PREAMBLE]) if _is_numeric(row)), None)
    if first is None:
        raise InputError(f"{path}: has no rows of two or more numbers in its first lines")
    # A damaged first row must not pass for a title.
    good_row = rows[first]
    while first and _is_damaged(rows[first - 1], good_row):
        first -= 1

    lines = [n for n in numbers[first:] if not everything[n - 1].lstrip().startswith("#")]
    body = [everything[n - 1] for n in lines]
    separator = _separator(body[:_SAMPLE])
    sample = [_cells(row, separator) for row in body[:_SAMPLE]]
    filled = Counter(tuple(column for column, cell in enumerate(row) if cell) for row in sample)
    used = list(max(filled, key=lambda columns: (len(columns) > 1, filled[columns], len(columns))))
    table = Table(path, list(zip(numbers, rows[:first], strict=False)), [], 0, np.empty(0), lines)
    table = _find_header(table, separator, used)
    return table._replace(values=_parse(table, body, separator, used))


def _cells(row: str, separator: str) -> list[str]:
    if separator == _SPACES:
        row = re.sub(r"\s+(?=[(\[])", "", row.strip().replace("\t", " "))  # keep "x (m)" whole
    cells = next(csv.reader([row[:10_000]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _numeric_cells(row: str, separator: str) -> int:
    cells = [cell for cell in _cells(row, separator) if cell]
    return len(cells) if len(cells) > 1 and all(map(_IS_NUMBER, cells)) else 0


def _separator(rows: list[str]) -> str:
    """A comma separates only where nothing else does: elsewhere it is a decimal mark."""

    def fit(separator: str) -> int:
        dangling = separator == _SPACES and re.search(r",\s|\s,", rows[0])
        return 0 if dangling else sum(bool(_numeric_cells(row, separator)) for row in rows)

    return max((";", "\t", "|", _SPACES, ","), key=fit)


def _is_numeric(row: str) -> bool:
    return bool(_numeric_cells(row, _separator([row])))


def _is_damaged(row: str, good_row: str) -> bool:
    """Whether a row starts with a number and has about the cells of a good one."""
    separator = _separator([good_row])
    cells, wanted = _cells(row, separator), len(_cells(good_row, separator))
    return bool(_IS_NUMBER(cells[0])) and len(cells) == wanted


def _find_header(table: Table, separator: str, used: list[int]) -> Table:
    """The header is the last title with a cell for each column. A row of units joins it."""
    found = []
    for number, row in table.titles:
        for candidate in dict.fromkeys((separator, ",", ";", "\t")):
            cells = _cells(row.lstrip("#% "), candidate)
            if (
                len(cells) > used[-1]
                and sum(map(bool, cells)) > 1
                and not any(cells[used[-1] + 1 :])
            ):
                found.append((number, [cells[column] for column in used]))
                break
    if not found:
        return table
    number, headers = found[-1]
    if len(found) > 1 and all(map(_IS_UNIT, headers)):
        number, names = found[-2]
        headers = [f"{name} {unit}" for name, unit in zip(names, headers, strict=True)]
    return table._replace(headers=headers, header_line=number)


def _parse(table: Table, body: list[str], separator: str, used: list[int]) -> NDArray[np.float64]:
    rows = body
    if separator != ",":
        _refuse_grouped_digits(table, body, separator)
        rows = [row.replace(",", ".") for row in body]
    try:
        delimiter = None if separator == _SPACES else separator
        values = np.loadtxt(rows, delimiter=delimiter, quotechar='"', ndmin=2)
        if np.isfinite(values).all():
            return values
    except ValueError:
        pass  # cell by cell is slower, but takes empty columns and can say where the trouble is
    return np.array([_row(table, index, row, separator, used) for index, row in enumerate(body)])


def _refuse_grouped_digits(table: Table, body: list[str], separator: str) -> None:
    """With both marks in one table, one of them may be grouping thousands."""
    if any("," in row for row in body) and any("." in row for row in body):
        for index, row in enumerate(body):
            if cell := next(filter(_GROUPED, _cells(row, separator)), None):
                raise table.error(
                    index,
                    f"{cell!r} is ambiguous: the table has both points and commas in its "
                    "numbers; save it without thousands separators",
                )


def _row(table: Table, index: int, row: str, separator: str, used: list[int]) -> list[float]:
    cells = _cells(row.partition("#")[0], separator)
    if any(cell for column, cell in enumerate(cells) if column not in used):
        raise table.error(index, f"has more than the table's {len(used)} columns; remove the extra")
    cells += [""] * (used[-1] + 1 - len(cells))
    values = []
    for column in used:
        cell = cells[column]
        if separator == "," and _GROUPED(cell) and "," in cell and "." in row:
            raise table.error(index, f"{cell!r} is ambiguous; save it without thousands separators")
        if not _IS_NUMBER(cell) or not np.isfinite(value := float(cell.replace(",", "."))):
            found = f"holds {cell[:40]!r}" if cell else "is empty"
            raise table.error(index, f"column {column + 1} {found}; put a number or remove the row")
        values.append(value)
    return values
