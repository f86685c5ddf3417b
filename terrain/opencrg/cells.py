"""An index from a place in the world to the parts of a reference line that pass by it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jounce.core.kernel import inline
from jounce.core.lanes import clamp
from jounce.core.records import Floats, Indices, Items, Record
from jounce.terrain.opencrg.line import Points, ReferenceLine

FINEST = 4.0  # m per cell
MOST_SAMPLES = 4_000_000  # cells grow until about this many samples cover the ground
MOST_TURN = 0.5  # rad; a longer bend counts as several passes
_ROW = 1 << 26  # more cells than any ground has side by side
_FAR, _NO_CELL = -1, -2
_SCATTER = 0x1E3779B97F4A7C15  # odd, and without a pattern


class Pass(Record):
    """One part of the line, seen from one cell."""

    cell: int
    clearance: float  # no point of the cell is nearer than this to that part's grid, m
    # The arc that the line follows there, for a first guess.
    row: float  # with its fraction
    x: float
    y: float
    rows_x: float  # per metre
    rows_y: float
    bend_x: float  # towards its centre, over its radius
    bend_y: float


class Cells(Record):
    """A hash table, since a road covers little of the rectangle around it."""

    x: float  # of the corner
    y: float
    per_metre: float
    shift: int
    first_pass: Indices  # by bucket, and one past the last
    passes: Items[Pass]  # those of a cell together, nearest first; the last is of no cell
    recent: int  # what `first_pass_of` last found; it saves time, and never changes an answer


@inline
def cell_at(cells: Cells, x: float, y: float) -> int:
    column, row = (x - cells.x) * cells.per_metre, (y - cells.y) * cells.per_metre
    return int(row) * _ROW + int(column) if 0.0 <= column < _ROW and 0.0 <= row < _ROW else _FAR


@inline
def first_pass_of(cells: Cells, cell: int) -> int:
    """For a cell that has none, a pass of some other cell."""
    index = cells.recent
    if cells.passes[index].cell != cell:
        bucket = _bucket_of(cell, cells.shift)
        for index in range(cells.first_pass[bucket], cells.first_pass[bucket + 1]):
            if cells.passes[index].cell == cell:
                cells.recent = index
                break
    return index


@inline
def _bucket_of(cell: int, shift: int) -> int:
    """The top bits of a product that overflows."""
    return ((cell * _SCATTER) & 0x7FFF_FFFF_FFFF_FFFF) >> shift


@inline
def guess_row(near: Pass, x: float, y: float) -> float:
    x, y = x - near.x, y - near.y
    rows, inward = x * near.rows_x + y * near.rows_y, x * near.bend_x + y * near.bend_y
    inward = clamp(inward, -0.5, 0.5)
    return (near.row + rows) + (rows * inward) * (1.0 + inward)  # rows / (1 - inward), but faster


class _Stations(NamedTuple):
    """Places on the line, so close that their cross-sections miss no cell."""

    size: float  # of a cell, m
    rows: Floats
    points: Points
    headings: Floats


def index_cells(line: ReferenceLine, right: float, left: float, margin: float) -> Cells:
    """Sweep cross-sections along the line, and note the cells that each one touches."""
    size, rows, points, headings = _stations(line, right - margin, left + margin)
    v = np.arange(right - margin - 1.5 * size, left + margin + 2 * size, size / 2)
    samples = points[:, None] + 1j * np.exp(1j * headings)[:, None] * v
    corner = complex(samples.real.min(), samples.imag.min())
    clearance = np.maximum(np.maximum(right - v, v - left) - 1.5 * size, 0)
    cell, station, clearance = _passes((samples - corner) / size, headings, clearance)

    bits = (2 * len(cell)).bit_length()
    buckets = np.asarray(_bucket_of(cell, 63 - bits))  # type: ignore[arg-type]
    order = np.lexsort((clearance, cell, buckets))
    passes = Items(Pass, len(cell) + 1)
    passes[len(cell)].cell = _NO_CELL
    table, station = passes.table[:-1], station[order]
    table["cell"], table["clearance"], table["row"] = cell[order], clearance[order], rows[station]
    per_metre = np.exp(1j * headings) / line.step
    bend = 1j * per_metre * np.gradient(headings) / np.gradient(rows)
    for name, vectors in {"": points, "rows_": per_metre, "bend_": bend}.items():
        table[f"{name}x"], table[f"{name}y"] = vectors.real[station], vectors.imag[station]
    return Cells(
        x=corner.real,
        y=corner.imag,
        per_metre=1 / size,
        shift=63 - bits,
        first_pass=np.append(0, np.cumsum(np.bincount(buckets, minlength=1 << bits))),
        passes=passes,
    )


def _stations(line: ReferenceLine, right: float, left: float) -> _Stations:
    size = FINEST
    while True:
        rows, headings, travel = _outline(line, size, max(-right, left) + 2 * size)
        if travel[-1] * (left - right + 3 * size) <= MOST_SAMPLES * (size / 2) ** 2:
            break
        size *= 1.5
    spaced = np.linspace(0, travel[-1], math.ceil(2 * travel[-1] / size) + 1)
    rows, headings = np.interp(spaced, travel, rows), np.interp(spaced, travel, headings)
    points = np.interp(rows, np.arange(len(line.points)), line.points)
    # An end may only clip a cell, so the sweep runs on past it.
    past = np.arange(1, 4) * size / 2
    ahead = np.concatenate([-past[::-1], np.zeros(len(rows)), past])
    index = np.pad(np.arange(len(rows)), len(past), "edge")
    rows, points, headings = rows[index], points[index], headings[index]
    return _Stations(
        size, rows + ahead / line.step, points + ahead * np.exp(1j * headings), headings
    )


def _outline(line: ReferenceLine, size: float, reach: float) -> tuple[Floats, Floats, Floats]:
    """The line without its jitter: rows, headings, and how far the sweep's tip has travelled."""
    last = len(line.points) - 1
    rows = np.linspace(0, last, math.ceil(4 * last * line.step / size) + 8)
    points = np.interp(rows, np.arange(last + 1), line.points)
    headings = np.unwrap(np.angle(np.gradient(points)))
    travel = np.abs(np.diff(points)) + reach * np.abs(np.diff(headings))
    return rows, headings, np.append(0, np.cumsum(travel))


def _passes(
    samples: Points, headings: Floats, clearance: Floats
) -> tuple[NDArray[np.int64], NDArray[np.int64], Floats]:
    """Each run of stations that touches a cell: the cell, the middle station, the clearance."""
    cells = (samples.imag.astype(int) * _ROW + samples.real.astype(int)).ravel()
    order = np.argsort(cells, kind="stable")
    cell, (station, across) = cells[order], np.divmod(order, samples.shape[1])
    is_first = np.append(True, (np.diff(cell) != 0) | (np.diff(station) > 2))
    turned = np.append(0, np.cumsum(np.abs(np.diff(headings))))[station]
    bend = (turned - turned[is_first][np.cumsum(is_first) - 1]) // MOST_TURN
    first = np.flatnonzero(is_first | np.append(True, np.diff(bend) != 0))
    middle = (first + np.append(first[1:], len(cell))) // 2
    return cell[first], station[middle], np.minimum.reduceat(clearance[across], first)
