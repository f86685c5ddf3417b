"""Recordings: an Arrow IPC stream with one row per tick. docs/recordings.md gives the format."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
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

    def __init__(self, source: pa.Table | pa.Buffer) -> None:
        """A buffer holds a file. Only the channels that are asked for are ever unpacked from it."""
        self._source = source
        is_table = isinstance(source, pa.Table)
        self._schema = source.schema if is_table else pa.ipc.open_stream(source).schema
        self.metadata: dict[str, Any] = json.loads(self._schema.metadata[_KEY])
        self.units = {field.name: field.metadata[b"unit"].decode() for field in self._schema}

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Map a recording. One that a crash cut short opens with every whole batch."""
        try:
            with pa.memory_map(str(path)) as file:
                recording = cls(file.read_buffer())
            version = recording.metadata["format"]
        except FileNotFoundError:
            raise InputError(f"{path}: does not exist; check the path") from None
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{path}: is not a readable Jounce recording; check the path"
            ) from None
        if version != FORMAT:
            raise InputError(f"{path}: has format {version}, which needs a newer Jounce")
        return recording

    def save(self, path: str | Path, *, force: bool = False) -> None:
        with create(Path(path), force) as file, pa.ipc.new_stream(file, self._schema) as stream:
            for batch in self._read(list(self)):
                stream.write_batch(batch)

    @cached_property
    def table(self) -> pa.Table:
        """All of it, for pyarrow, pandas or polars."""
        return pa.Table.from_batches(self._read(list(self)), self._schema)

    @cached_property
    def ticks(self) -> int:
        return sum(batch.num_rows for batch in self._read(["time"]))

    @property
    def faults(self) -> list[str]:
        """The fault that ended the run, if one did. The first is latched."""
        if "cause" in self.metadata:
            return [self.metadata["cause"]]
        if not self.ticks or not (fault := self["fault"][-1]):
            return []
        return [describe_fault(fault, self["fault.device"][-1])]

    def batches(self, names: list[str], most: int) -> Iterator[dict[str, NDArray[Any]]]:
        """Some channels, at most so many ticks at a time, in constant memory."""
        for batch in self._read(names):
            arrays = dict(zip(batch.schema.names, batch.columns, strict=True))
            whole = {name: _viewed(arrays[name]) for name in names}
            for start in range(0, batch.num_rows, most):
                yield {name: values[start : start + most] for name, values in whole.items()}

    def _read(self, names: list[str]) -> Iterator[pa.RecordBatch]:
        if isinstance(self._source, pa.Table):
            yield from self._source.select(names).to_batches()
            return
        fields = [self._schema.get_field_index(name) for name in names]
        options = pa.ipc.IpcReadOptions(included_fields=fields, use_threads=False)
        with suppress(OSError, pa.ArrowInvalid):  # where it was cut short
            yield from pa.ipc.open_stream(self._source, options=options)

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self.units:
            raise KeyError(f"no channel {name!r}; {suggest(name, self.units)}")
        parts = [_viewed(batch.column(0)) for batch in self._read([name])]
        return np.concatenate(parts or [np.empty(0)])

    def __contains__(self, name: object) -> bool:
        return name in self.units

    def __iter__(self) -> Iterator[str]:
        return iter(self.units)

    def __len__(self) -> int:
        return len(self.units)

    def __repr__(self) -> str:
        return f"<Recording of {self.ticks} ticks and {len(self)} channels>"


def _viewed(array: pa.Array) -> NDArray[Any]:
    """`to_numpy` would import pandas wherever it is installed."""
    values: NDArray[Any] = np.from_dlpack(array)
    return values


def make_schema(columns: list[Any], metadata: dict[str, Any]) -> pa.Schema:
    fields = [
        pa.field(c.name, pa.int64() if c.is_integer else pa.float64(), False, {"unit": c.unit})
        for c in columns
    ]
    return pa.schema(fields, {_KEY: json.dumps({"format": FORMAT, **metadata})})


def record_batch(schema: pa.Schema, channels: Mapping[str, NDArray[Any]]) -> pa.RecordBatch:
    # `pa.array` would import pandas wherever it is installed, which takes longer than a short run.
    arrays = [
        pa.Array.from_buffers(kind, len(channels[name]), [None, pa.py_buffer(channels[name])])
        for kind, name in zip(schema.types, schema.names, strict=True)
    ]
    return pa.RecordBatch.from_arrays(arrays, schema=schema)


class Writer:
    """Appends to a file, which is a whole recording after every `write`."""

    def __init__(self, file: BinaryIO, schema: pa.Schema, *, compress: bool = False) -> None:
        self._file, self._schema = file, schema
        options = pa.ipc.IpcWriteOptions(
            compression="zstd" if compress else None, use_threads=False
        )
        self._stream = pa.ipc.new_stream(file, schema, options=options)
        self.write({name: np.empty(0) for name in schema.names})  # or the header would wait

    def write(self, channels: Mapping[str, NDArray[Any]]) -> None:
        self._stream.write_batch(record_batch(self._schema, channels))
        self._file.flush()

    def close(self) -> None:
        with self._file:
            self._stream.close()
