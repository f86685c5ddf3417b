"""Recordings: an Arrow IPC stream with one row per tick. docs/recordings.md gives the format."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from jounce.core.errors import InputError, suggest
from jounce.core.output import create
from jounce.rt.states import describe_fault

FORMAT = 1
_KEY = b"jounce"


class Recording(Mapping[str, NDArray[Any]]):
    """A run's channels by name, each a numpy array with one value per tick."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table  # the same data for pyarrow, pandas or polars
        self.metadata: dict[str, Any] = json.loads(table.schema.metadata[_KEY])
        self.units = {field.name: field.metadata[b"unit"].decode() for field in table.schema}

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Map a recording. One that a crash cut short opens with every whole batch."""
        try:
            reader = pa.ipc.open_stream(pa.memory_map(str(path)))
            version = json.loads(reader.schema.metadata[_KEY])["format"]
        except FileNotFoundError:
            raise InputError(f"{path}: does not exist; check the path") from None
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{path}: is not a readable Jounce recording; check the path"
            ) from None
        if version != FORMAT:
            raise InputError(f"{path}: has format {version}, which needs a newer Jounce")
        return cls(pa.Table.from_batches(_whole_batches(reader), reader.schema))

    def save(self, path: str | Path, *, force: bool = False) -> None:
        with (
            create(Path(path), force) as file,
            pa.ipc.new_stream(file, self.table.schema) as stream,
        ):
            stream.write_table(self.table)

    @property
    def ticks(self) -> int:
        return int(self.table.num_rows)

    @property
    def faults(self) -> list[str]:
        """The fault that ended the run, if one did. The first is latched."""
        if not self.ticks or not (fault := self.table["fault"][-1].as_py()):
            return []
        return [describe_fault(fault, self.table["fault.device"][-1].as_py())]

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self.units:
            raise KeyError(f"no channel {name!r}; {suggest(name, self.units)}")
        values: NDArray[Any] = np.require(self.table[name].to_numpy(), requirements="W")
        return values

    def __contains__(self, name: object) -> bool:
        return name in self.units

    def __iter__(self) -> Iterator[str]:
        return iter(self.units)

    def __len__(self) -> int:
        return len(self.units)

    def __repr__(self) -> str:
        return f"<Recording of {self.ticks} ticks and {len(self)} channels>"


def _whole_batches(reader: Any) -> Iterator[Any]:
    try:
        yield from reader
    except (OSError, pa.ArrowInvalid):
        return


def make_schema(columns: list[Any], metadata: dict[str, Any]) -> pa.Schema:
    fields = [
        pa.field(c.name, pa.int64() if c.is_integer else pa.float64(), False, {"unit": c.unit})
        for c in columns
    ]
    return pa.schema(fields, {_KEY: json.dumps({"format": FORMAT, **metadata})})


def record_batch(schema: pa.Schema, channels: Mapping[str, NDArray[Any]]) -> pa.RecordBatch:
    # `pa.array` would import pandas wherever it is installed, which takes longer than a short run.
    arrays = [
        pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(values)])
        for kind, values in zip(schema.types, channels.values(), strict=True)
    ]
    return pa.RecordBatch.from_arrays(arrays, schema=schema)


class Writer:
    """Appends to a file, which is a whole recording after every `write`."""

    def __init__(self, file: BinaryIO, schema: pa.Schema) -> None:
        self._file, self._schema = file, schema
        self._stream = pa.ipc.new_stream(file, schema)
        self.write({name: np.empty(0) for name in schema.names})  # or the header would wait

    def write(self, channels: Mapping[str, NDArray[Any]]) -> None:
        self._stream.write_batch(record_batch(self._schema, channels))
        self._file.flush()

    def close(self) -> None:
        with self._file:
            self._stream.close()
