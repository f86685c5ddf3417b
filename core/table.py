"""Tables of numbers, as spreadsheets and survey tools save them."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jounce.core.errors import InputError
from jounce.core.units import NUMBER

_SAMPLE = 1000  # rows from which the layout is worked out
_MAX_ROW = 10_000  # characters
_SPACES = " "
_SEPARATORS = (";", "\t", "|", _SPACES, ",")  # the comma last, since it may be a decimal mark
_FILLING = " \t\xa0,;|\"'\x1a"

_is_number = re.compile(NUMBER).fullmatch
_is_grouped = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}").fullmatch
_is_spreadsheet_error = re.compile(r"\s*#(N/A|NV|[A-Z/0]+[!?]|#+[,;\t])").match
_is_unit = re.compile(r"[(\[]?(\w?m|in|ft|-)?[)\]]?", re.IGNORECASE).fullmatch


class Row(NamedTuple):
    line: int
    text: str


class Table:
    """Takes titles, comments, blank rows, quotes, decimal commas and the usual separators."""

    def __init__(self, text: str, path: Path) -> None:
        self.path = path
        self._lines = text.replace("\N{MINUS SIGN}", "-").splitlines()
        sample = list(islice(self._rows_from(1), _SAMPLE))
        self._separator, self.numeric_columns = self._layout(sample)
        first = self._first_row(sample)
        self.first_line = sample[first].line
        self.titles = sample[:first]  # every line above the numbers, the header included
        self.header_line, self.headers = self._header()  # empty if there is none

    def numbers(self, columns: Sequence[int]) -> NDArray[np.float64]:
        """One array per column asked for."""
        body = self._lines[self.first_line - 1 :]
        if self._separator != ",":
            body = self._with_decimal_points(body)
        with suppress(ValueError, IndexError):
            delimiter = None if self._separator == _SPACES else self._separator
            rows = np.loadtxt(body, comments=None, delimiter=delimiter, quotechar='"', ndmin=2)
            values = rows.T[list(columns)]
            if np.isfinite(values).all():
                return np.ascontiguousarray(values)
        # Cell by cell is slower, but passes over notes and can say where the trouble is.
        width = max(len(self.headers), self.numeric_columns[-1] + 1)
        return np.transpose([self._read(row, columns, width) for row in self._body()]).copy()

    def error(self, index: int, message: str) -> InputError:
        """About the row that gave `numbers` its values at `index`."""
        return self._error(next(islice(self._body(), index, None)), message)

    def _error(self, row: Row, message: str) -> InputError:
        return InputError(f"{self.path}:{row.line}: {message}")

    def _rows_from(self, line: int) -> Iterator[Row]:
        numbered = enumerate(islice(self._lines, line - 1, None), start=line)
        return (Row(number, text) for number, text in numbered if text.strip(_FILLING))

    def _body(self) -> Iterator[Row]:
        return (row for row in self._rows_from(self.first_line) if not _is_comment(row))

    def _layout(self, sample: list[Row]) -> tuple[str, tuple[int, ...]]:
        """The separator, and the columns that hold numbers, that most rows agree on."""
        votes = Counter(
            (separator, columns)
            for separator in _SEPARATORS
            for row in reversed(sample)
            if separator in row.text and len(columns := _numeric(row, separator)) > 1
        )
        if not votes:
            raise InputError(f"{self.path}: has no rows of two or more plain numbers; check it")
        return max(
            votes, key=lambda layout: (votes[layout], len(layout[1]) if layout[0] != "," else 0)
        )

    def _first_row(self, sample: list[Row]) -> int:
        """A damaged row at the top must not pass for a title, so any number makes a row data."""
        patterns = [set(_numeric(row, self._separator)) for row in sample]
        first = patterns.index(set(self.numeric_columns))
        width = len(_cells(sample[first].text, self._separator))
        while first and patterns[first - 1] & set(self.numeric_columns):
            cells = _cells(sample[first - 1].text, self._separator)
            if len(cells) != width and not _is_number(cells[0]):
                break
            first -= 1
        return first

    def _header(self) -> tuple[int, list[str]]:
        """The last title with a cell for each column. A row of units joins the one above it."""
        found = []
        for line, text in self.titles:
            for separator in (self._separator, ",", ";", "\t"):
                cells = _cells(text.lstrip("#% "), separator)
                if len(cells) > self.numeric_columns[-1] and sum(map(bool, cells)) > 1:
                    found.append((line, cells))
                    break
        if len(found) > 1 and all(map(_is_unit, found[-1][1])):
            (line, names), (_, units) = found[-2:]
            return line, [f"{name} {unit}" for name, unit in zip(names, units, strict=False)]
        return found[-1] if found else (0, [])

    def _with_decimal_points(self, body: list[str]) -> list[str]:
        text = "\n".join(body)
        if "," not in text:
            return body
        if "." in text:  # then one of the two marks may be grouping thousands
            for row in self._body():
                if cell := next(filter(_is_grouped, _cells(row.text, self._separator)), None):
                    raise self._ambiguous(row, cell)
        return text.replace(",", ".").split("\n")

    def _read(self, row: Row, columns: Sequence[int], width: int) -> list[float]:
        cells = _cells(row.text, self._separator)
        if any(map(_is_number, cells[width:])):
            raise self._error(row, f"has more than the table's {width} columns; remove the extra")
        values = []
        for column in columns:
            cell = cells[column] if column < len(cells) else ""
            if self._separator == "," and "," in cell and "." in row.text and _is_grouped(cell):
                raise self._ambiguous(row, cell)
            if not _is_number(cell) or not math.isfinite(value := float(cell.replace(",", "."))):
                found = f"holds {cell[:40]!r}" if cell else "is empty"
                raise self._error(
                    row, f"column {column + 1} {found}; put a number or remove the row"
                )
            values.append(value)
        return values

    def _ambiguous(self, row: Row, cell: str) -> InputError:
        fix = "use one decimal mark throughout, and no thousands separators"
        return self._error(row, f"{cell!r} is ambiguous; {fix}")


def _is_comment(row: Row) -> bool:
    return row.text.lstrip().startswith("#") and not _is_spreadsheet_error(row.text)


def _cells(text: str, separator: str) -> list[str]:
    if separator == _SPACES:
        text = re.sub(r"\s+(?=[(\[])", "", text.strip().replace("\t", " "))  # keep "x (m)" whole
    cells = next(csv.reader([text[:_MAX_ROW]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _numeric(row: Row, separator: str) -> tuple[int, ...]:
    if _is_comment(row) or (separator == _SPACES and re.search(r",\s|\s,", row.text)):
        return ()
    return tuple(
        index for index, cell in enumerate(_cells(row.text, separator)) if _is_number(cell)
    )
