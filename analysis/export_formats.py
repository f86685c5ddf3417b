"""One writer for each format. Each imports its own library, and holds only a few blocks."""

import csv
import io
import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from jounce.analysis.reader import Block
from jounce.core.errors import InputError
from jounce.rt.recording import record_batch

CSV_THREADS = 4  # printing the numbers is nearly all of the work
ROW_GROUP = 30_000  # rows of Parquet
MDF_FRAGMENT = 4_000_000  # bytes
MATLAB_NAME = 63  # characters
_FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\r")


class Contents(NamedTuple):
    units: dict[str, str]  # of each channel, the time first
    integers: set[str]
    metadata: dict[str, Any]

    def schema(self) -> pa.Schema:
        fields = [
            pa.field(name, "int64" if name in self.integers else "float64", False, {"unit": unit})
            for name, unit in self.units.items()
        ]
        return pa.schema(fields, {"jounce": json.dumps(self.metadata)})


def write_csv(path: Path, contents: Contents, blocks: Iterable[Block]) -> None:
    from pyarrow import csv as arrow_csv

    schema = contents.schema()
    options = arrow_csv.WriteOptions(include_header=False, quoting_style="none")

    def printed(block: Block) -> Any:
        text, batch = pa.BufferOutputStream(), record_batch(schema, block)
        columns = list(map(_printed_once, batch.columns))
        arrow_csv.write_csv(pa.record_batch(columns, schema.names), text, options)
        return text.getvalue()

    threads = min(CSV_THREADS, pa.cpu_count())
    with path.open("wb") as file, ThreadPoolExecutor(threads) as pool:
        file.write(_header(contents.units).encode())
        pending: deque[Future[Any]] = deque()
        for block in blocks:
            pending.append(pool.submit(printed, block))
            if len(pending) > threads:
                file.write(pending.popleft().result())
        file.writelines(text.result() for text in pending)


def _printed_once(column: pa.Array) -> pa.Array:
    """A third of the channels never change, and copying their text is cheaper than printing it."""
    bits = np.frombuffer(column.buffers()[1], np.int64)
    return (
        pa.repeat(column[:1].cast("string")[0], len(column)) if (bits == bits[0]).all() else column
    )


def _header(units: dict[str, str]) -> str:
    """A spreadsheet would run a cell that starts like a formula; after a quote it is text."""
    cells = [f"{name} [{unit}]" if unit else name for name, unit in units.items()]
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(
        f"'{cell}" if cell.startswith(_FORMULA_SIGNS) else cell for cell in cells
    )
    return line.getvalue()


def write_parquet(path: Path, contents: Contents, blocks: Iterable[Block]) -> None:
    from pyarrow import parquet

    schema = contents.schema()
    # Measured values never repeat, so a dictionary of them only costs time.
    repeating = [name for name in contents.units if name in contents.integers]
    with parquet.ParquetWriter(path, schema, use_dictionary=repeating) as writer:
        for group in _groups(blocks, ROW_GROUP):
            writer.write_table(pa.Table.from_batches(record_batch(schema, each) for each in group))


def _groups(blocks: Iterable[Block], rows: int) -> Iterator[list[Block]]:
    group: list[Block] = []
    for block in blocks:
        group.append(block)
        if sum(len(each["time"]) for each in group) >= rows:
            yield group
            group = []
    if group:
        yield group


def write_mf4(path: Path, contents: Contents, blocks: Iterable[Block]) -> None:
    try:
        from asammdf import MDF, Signal
    except ImportError:
        raise InputError(
            "MF4 needs asammdf; in Jounce's folder, run: pip install '.[mdf]'"
        ) from None

    names = list(contents.units)[1:]
    if not names:
        raise InputError("--channels: an MF4 file needs a channel besides the time; add one")
    with MDF(version="4.10", temporary_folder=path.parent) as mdf:
        mdf.configure(read_fragment_size=MDF_FRAGMENT, write_fragment_size=MDF_FRAGMENT)
        mdf.header.description = json.dumps(contents.metadata)
        if created := contents.metadata.get("created"):
            mdf.header.start_time = datetime.fromisoformat(created)
        for block in blocks:
            if mdf.groups:
                mdf.extend(0, [(block[name], None) for name in contents.units])
            else:
                time, units = block["time"], contents.units
                signals = [Signal(block[name], time, units[name], name) for name in names]
                mdf.append(signals, comment="Jounce", common_timebase=True)
        mdf.save(path)


def write_mat(path: Path, contents: Contents, blocks: Iterable[Block]) -> None:
    """The format stores each channel whole, so they wait in scratch files beside the draft."""
    from scipy.io import savemat

    variables = _matlab_names(contents.units)
    for block in blocks:
        for name, variable in variables.items():
            with (path.parent / variable).open("ab") as scratch:
                scratch.write(block[name].astype(np.float64, copy=False).data)
    about = {
        "units": {variable: contents.units[name] for name, variable in variables.items()},
        "channels": {variable: name for name, variable in variables.items()},
        "metadata": json.dumps(contents.metadata),
    }
    with path.open("wb") as file:
        savemat(file, about, long_field_names=True)
        for variable in variables.values():
            savemat(file, {variable: np.fromfile(path.parent / variable)}, oned_as="column")
            (path.parent / variable).unlink()


def _matlab_names(channels: Iterable[str]) -> dict[str, str]:
    """Letters, digits and underscores, with a number after any that would be taken twice."""
    taken, variables = {"units", "channels", "metadata"}, {}
    for name in channels:
        stem = re.sub("^(?![A-Za-z])", "x", re.sub("[^A-Za-z0-9]", "_", name))
        variable, count = stem[:MATLAB_NAME], 1
        while variable in taken:
            count += 1
            variable = f"{stem[: MATLAB_NAME - 4]}_{count}"
        taken.add(variable)
        variables[name] = variable
    return variables


WRITERS: dict[str, Callable[[Path, Contents, Iterable[Block]], None]] = {
    ".csv": write_csv,
    ".parquet": write_parquet,
    ".mf4": write_mf4,
    ".mat": write_mat,
}
