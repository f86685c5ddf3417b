"""Tables of numbers, as spreadsheets and survey tools save them."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jounce.core.errors import InputError
from jounce.core.units import NUMBER

_SAMPLE = 1000  # rows from which the layout is worked out
_MAX_ROW = 10_000  # characters
_PIECE = 1_000_000  # characters split into lines at a time, to keep a long table's memory low
SPACES = " "
_SEPARATORS = (";", "\t", "|", SPACES, ",")  # the comma last, since it may be a decimal mark
# Signs that a row is really split by another separator.
_RIVALS = {SPACES: re.compile(r",\s|\s,"), ",": re.compile(r"\d[;\t|][+-]?\d")}
_GROUPING_JUMP = math.sqrt(1000)  # beyond this ratio, a thousand times the smaller is nearer
_FILLING = " \t\xa0,;|\"'\x1a"
_LINKING_WORDS = {"at", "by", "for", "from", "in", "of", "on", "the", "to"}

_is_number = re.compile(NUMBER).fullmatch
_is_grouped = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}").fullmatch
_is_spreadsheet_error = re.compile(r"\s*#(N/A|NV|[A-Z/0]+[!?]|#+[,;\t])").match


class Row(NamedTuple):
    line: int
    text: str


class Title(NamedTuple):
    """A line above the numbers, split at one separator."""

    row: Row
    separator: str
    cells: list[str]


class Table:
    """Takes titles, comments, blank rows, quotes, decimal commas and the usual separators."""

    def __init__(self, text: str, path: Path) -> None:
        self.path = path
        self._text = text.replace("\N{MINUS SIGN}", "-")
        sample = list(islice(self._rows_from(1), _SAMPLE))
        self._separator, self.numeric_columns = self._layout(sample)
        first = self._first_index(sample)
        self.first_row = sample[first]
        self.titles = sample[:first]  # every line above the numbers, the header included

    def split_titles(self) -> list[Title]:
        """Each title at the table's separator, or failing that at any other that splits it."""
        found = []
        for row in self.titles:
            splits = {mark: _title(row, mark) for mark in _SEPARATORS}
            if self._separator != SPACES and len(splits[self._separator].cells) > 1:
                splits = {self._separator: splits[self._separator]}
            found += [title for title in splits.values() if sum(map(bool, title.cells)) > 1]
        return found

    def could_head(self, title: Title) -> bool:
        """Whether it is laid out like a header, whatever its words."""
        is_own = title.separator == self._separator
        is_note = _is_comment(title.row) or any(map(_is_number, title.cells))
        is_placed = title.row == self.titles[-1] and not is_note
        spare = len(title.cells) - self.numeric_columns[-1] - 1
        if spare >= 0:
            is_prose = spare or _LINKING_WORDS & {cell.lower() for cell in title.cells}
            return is_own or title.separator != SPACES or (is_placed and not is_prose)
        is_split = title.separator != SPACES or title.row.text.startswith('"')
        return is_own and is_split and is_placed

    def cells_below(self, title: Title) -> list[str]:
        below = self.titles[self.titles.index(title.row) + 1 :]
        return _title(below[0], title.separator).cells if below else []

    def fitted(self, header: Title) -> list[str]:
        """The header's names, one for each column."""
        names, cells = header.cells, _cells(self.first_row.text, self._separator)
        is_labelled = self.first_row.text.startswith('"') and self.first_row.text.count('"') == 2
        if is_labelled and len(names) == len(cells) - 1:  # R gives its row labels no name
            return ["", *names]
        # Spaces may have split one name in two, which would shift the rest.
        is_shifted = header.separator == SPACES and len(names) > len(cells)
        if is_shifted or len(names) <= self.numeric_columns[-1]:
            count = len(cells) if is_shifted else self.numeric_columns[-1] + 1
            fix = "give each column one name, separated as the numbers are"
            raise self.error_at(header.row, f"has {len(names)} names but {count} columns; {fix}")
        return names

    def numbers(self, columns: Sequence[int], width: int) -> NDArray[np.float64]:
        """One array per column asked for, of a table that is `width` columns wide.

        A cell that is empty or says NaN gives NaN; see `refuse_gaps`.
        """
        values = self._parse(columns, width)
        for column, series in zip(columns, values, strict=True):
            self._refuse_grouping(column, series)
        return values

    def refuse_gaps(self, column: int, values: NDArray[np.float64]) -> None:
        if (gaps := np.flatnonzero(np.isnan(values))).size:
            row = self._row(gaps[0])
            raise self._not_a_number(row, column, self._cell(row, column))

    def refuse_unproven_commas(self, column: int) -> None:
        """For a column that may run into thousands: 1,200 needs a sure decimal comma somewhere."""
        rows = [(row, _cells(row.text, self._separator)) for row in islice(self._body(), _SAMPLE)]
        if not any(_proves_decimal(",", cell) for _, cells in rows for cell in cells):
            for row, _ in rows:
                if "," in (cell := self._cell(row, column)):
                    raise self._ambiguous(row, cell)

    def error(self, index: int, message: str) -> InputError:
        """About the row that gave `numbers` its values at `index`."""
        return self.error_at(self._row(index), message)

    def error_at(self, row: Row, message: str) -> InputError:
        return InputError(f"{self.path}:{row.line}: {message}")

    def _refuse_grouping(self, column: int, values: NDArray[np.float64]) -> None:
        """Beside 995, 1.010 may be a thousand and ten, unless the column shows otherwise."""
        size = np.abs(values)
        small, large = np.minimum(size[:-1], size[1:]), np.maximum(size[:-1], size[1:])
        jumps = np.flatnonzero((small >= 1) & (large > small * _GROUPING_JUMP))
        if not jumps.size:
            return
        cells = [self._cell(row, column) for row in self._body()]
        marks = [mark for mark in ".," if not any(_proves_decimal(mark, cell) for cell in cells)]
        for jump in jumps.tolist():
            low, high = (jump, jump + 1) if size[jump] < size[jump + 1] else (jump + 1, jump)
            if any(mark in cells[low] and mark not in cells[high] for mark in marks):
                raise self._ambiguous(self._row(low), cells[low])

    def _cell(self, row: Row, column: int) -> str:
        return "".join(_cells(row.text, self._separator)[column : column + 1])

    def _row(self, index: int) -> Row:
        return next(islice(self._body(), index, None))

    def _parse(self, columns: Sequence[int], width: int) -> NDArray[np.float64]:
        body = self._lines_from(self.first_row.line)
        if self._separator != "," and "," in self._text:
            body = self._with_decimal_points(body)
        count = len(_cells(self.first_row.text, self._separator))
        fields = [(str(column), "f8" if column in columns else "U1") for column in range(count)]
        with suppress(ValueError):
            delimiter = None if self._separator == SPACES else self._separator
            rows = np.loadtxt(body, fields, None, delimiter, quotechar='"', ndmin=1)
            values = np.array([rows[str(column)] for column in columns])
            has_extra = any((rows[name] != "").any() for name, _ in fields[width:])
            if not has_extra and not np.isinf(values).any():
                return values
        # Cell by cell is slower, but passes over notes and can say where the trouble is.
        return np.transpose([self._read(row, columns, width) for row in self._body()]).copy()

    def _lines_from(self, line: int) -> Iterator[str]:
        return islice(lines_of(self._text), line - 1, None)

    def _rows_from(self, line: int) -> Iterator[Row]:
        numbered = enumerate(self._lines_from(line), start=line)
        return (Row(number, text) for number, text in numbered if text.strip(_FILLING))

    def _body(self) -> Iterator[Row]:
        return (row for row in self._rows_from(self.first_row.line) if not _is_comment(row))

    def _layout(self, sample: list[Row]) -> tuple[str, tuple[int, ...]]:
        """The separator, and the columns that hold numbers, that most rows agree on."""
        votes = Counter(
            (separator, columns)
            for separator in _SEPARATORS
            for row in reversed(sample)
            if separator in row.text and len(columns := _numeric(row, separator)) > 1
        )
        if not votes:
            fix = "write them with no units, thousands separators or + as in station 12+50"
            raise InputError(f"{self.path}: has no rows of two or more plain numbers; {fix}")
        return max(
            votes, key=lambda layout: (votes[layout], len(layout[1]) if layout[0] != "," else 0)
        )

    def _first_index(self, sample: list[Row]) -> int:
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

    def _with_decimal_points(self, body: Iterator[str]) -> Iterator[str]:
        text = "\n".join(body)
        if "," in text and "." in text:  # then one of the two marks may be grouping thousands
            for row in self._body():
                if cell := next(filter(_is_grouped, _cells(row.text, self._separator)), None):
                    raise self._ambiguous(row, cell)
        return lines_of(text.replace(",", "."))

    def _read(self, row: Row, columns: Sequence[int], width: int) -> list[float]:
        cells = _cells(row.text, self._separator)
        if any(map(_is_number, cells[width:])):
            raise self.error_at(row, f"has more than the table's {width} columns; remove the extra")
        values = []
        for column in columns:
            cell = cells[column] if column < len(cells) else ""
            if self._separator == "," and "," in cell and "." in row.text and _is_grouped(cell):
                raise self._ambiguous(row, cell)
            if not cell or cell.lower() == "nan":
                value = math.nan
            elif not _is_number(cell) or math.isinf(value := float(cell.replace(",", "."))):
                raise self._not_a_number(row, column, cell)
            values.append(value)
        return values

    def _not_a_number(self, row: Row, column: int, cell: str) -> InputError:
        found = f"holds {cell[:40]!r}" if cell else "is empty"
        return self.error_at(row, f"column {column + 1} {found}; put a number or remove the row")

    def _ambiguous(self, row: Row, cell: str) -> InputError:
        fix = "use one decimal mark throughout, and no thousands separators"
        return self.error_at(row, f"{cell!r} is ambiguous; {fix}")


def lines_of(text: str) -> Iterator[str]:
    starts = [0]
    while starts[-1] < len(text):
        starts.append(text.find("\n", starts[-1] + _PIECE) + 1 or len(text))
    return chain.from_iterable(text[start:end].splitlines() for start, end in pairwise(starts))


def _is_comment(row: Row) -> bool:
    return row.text.lstrip().startswith("#") and not _is_spreadsheet_error(row.text)


def _proves_decimal(mark: str, cell: str) -> bool:
    return mark in cell and bool(_is_number(cell)) and not _is_grouped(cell)


def _title(row: Row, separator: str) -> Title:
    cells = _cells(row.text.lstrip("#% "), separator)
    while cells and not cells[-1]:
        cells.pop()
    return Title(row, separator, cells)


def _cells(text: str, separator: str) -> list[str]:
    if separator == SPACES:
        text = re.sub(r"\s+(?=[(\[])", "", text.strip().replace("\t", " "))  # keep "x (m)" whole
    cells = next(csv.reader([text[:_MAX_ROW]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _numeric(row: Row, separator: str) -> tuple[int, ...]:
    if _is_comment(row) or (separator in _RIVALS and _RIVALS[separator].search(row.text)):
        return ()
    cells = enumerate(_cells(row.text, separator))
    return tuple(index for index, cell in cells if _is_number(cell) or cell.lower() == "nan")
