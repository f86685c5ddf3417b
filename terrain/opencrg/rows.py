"""The data of an OpenCRG file: one row for each cross-section, in one of four formats."""

import io
import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jounce.core.errors import InputError
from jounce.core.records import Floats

FIELD_BYTES = {"LRFI": 10, "LDFI": 20, "KRBI": 4, "KDBI": 8}
RECORD = 80  # bytes in a full line of text; binary data is padded to a multiple
LINES_AT_ONCE = 50_000
REPAIR = "the file is damaged; get a fresh copy, and transfer it as binary"


class Block(NamedTuple):
    """Where the data lies, and what the header says of it."""

    path: Path
    content: bytes  # the whole file
    start: int
    first_line: int
    format: str
    columns: int
    rows: int | None


def read_rows(block: Block) -> NDArray[np.floating[Any]]:
    table = _text(block) if block.format.startswith("L") else _binary(block)
    if block.rows not in (None, len(table)):
        raise InputError(
            f"{block.path}: has {len(table)} rows of data where the header's range of u and its"
            f" increment make {block.rows}; correct REFERENCE_LINE_END_U, or get a complete copy"
        )
    if len(table) < 2:
        raise InputError(f"{block.path}: has fewer than two rows of data; get a complete copy")
    return table


def _binary(block: Block) -> NDArray[np.floating[Any]]:
    width, size = FIELD_BYTES[block.format], len(block.content) - block.start
    values = np.frombuffer(block.content, f">f{width}", size // width, block.start)
    rows = block.rows or _rows_before_padding(values, block.columns, RECORD // width)
    needed = rows * block.columns * width
    if size != needed and not (needed < size <= needed + RECORD and size % RECORD == 0):
        raise InputError(
            f"{block.path}: has {size} bytes of binary data where {rows} rows of {block.columns}"
            f" columns take {needed + -needed % RECORD}; {REPAIR}"
        )
    padding = values[rows * block.columns :]
    if not np.all(np.isnan(padding) | (padding == 0)):
        raise InputError(f"{block.path}: has data after the {rows} rows of its header; {REPAIR}")
    return values[: rows * block.columns].reshape(rows, block.columns)


def _rows_before_padding(values: NDArray[Any], columns: int, per_record: int) -> int:
    padding = int(np.cumprod(np.isnan(values[:-per_record:-1])).sum())
    return math.ceil((len(values) - padding) / columns)


def _text(block: Block) -> Floats:
    lines, parts = _lines(block), [np.empty(0)]
    while batch := list(islice(lines, LINES_AT_ONCE)):
        try:
            parts.append(_numbers("".join(line for _, line in batch), block.format))
        except ValueError:
            raise _first_bad_field(block, batch) from None
    values = np.concatenate(parts)
    if len(values) % block.columns:
        raise InputError(f"{block.path}: ends in the middle of a row; get a complete copy")
    return values.reshape(-1, block.columns)


def _lines(block: Block) -> Iterator[tuple[int, str]]:
    """Numbered, and exactly as long as their fields. Each row starts on a new line."""
    width = FIELD_BYTES[block.format]
    stream = io.BytesIO(block.content)
    stream.seek(block.start)
    left = row_length = block.columns * width
    for number, raw in enumerate(io.TextIOWrapper(stream, "latin-1"), start=block.first_line):
        if not (line := raw.partition("!")[0].rstrip()):
            continue
        length = min(left, RECORD)
        if len(line) < length and "*" in line[length - width :]:
            line = line.ljust(length)
        if len(line) != length:
            raise InputError(
                f"{block.path}:{number}: has {len(line)} characters where {length // width}"
                f" {block.format} fields take {length}; align each to the right of its {width}"
                " characters, or get a complete copy"
            )
        left = left - length or row_length
        yield number, line


def _numbers(text: str, format: str) -> Floats:
    """Fields may touch, so they are cut by width. One with a star is missing."""
    width = FIELD_BYTES[format]
    text = text.replace("**unused**", "0".rjust(10)) if format == "LRFI" else text
    plain = bytearray(text, "ascii").translate(bytes.maketrans(b"dD\0", b"ee?"))
    fields = np.frombuffer(plain, f"S{width}")
    fields[np.flatnonzero(np.frombuffer(plain, np.uint8) == ord("*")) // width] = b"nan"
    return fields.astype(float)


def _first_bad_field(block: Block, lines: list[tuple[int, str]]) -> InputError:
    width = FIELD_BYTES[block.format]
    for number, line in lines:
        for start in range(0, len(line), width):
            try:
                _numbers(field := line[start : start + width], block.format)
            except ValueError:
                return InputError(
                    f"{block.path}:{number}: {field.strip()!r} is not a number; write one with a"
                    " decimal point, or *missing*"
                )
    raise AssertionError("a batch fails only if one of its fields does")
