"""Channels: the names and units under which a record's numbers are recorded and read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from numba.core import types

from jounce.core.lowering import WORD
from jounce.core.records import ArrayLayout, Layout, Record, RecordLayout, ValueLayout


@dataclass(frozen=True)
class Channel:
    """Annotates a field. `{}` in the name takes each label of a vector or array in turn."""

    name: str
    unit: str | tuple[str, ...] = ""
    labels: Sequence[str] = "xyz"  # of a vector; an array's come from `columns`


def pose_channel(name: str) -> Channel:
    """For a `Spatial` that holds a pose."""
    labels = ("roll", "pitch", "yaw", "surge", "sway", "heave")
    return Channel(name, ("rad",) * 3 + ("m",) * 3, labels)


class Column(NamedTuple):
    name: str
    unit: str
    word: int  # its place in the record
    is_integer: bool


def columns(cls: type[Record], labels: Mapping[str, Sequence[str]]) -> list[Column]:
    """List a record's channels.

    `labels` names the items in use of each array, by its channel name up to the `{}`. An array
    that it leaves out is numbered from 1 in full.
    """
    return list(_of_record(cls._layout, 0, "", labels))


def _of_record(
    record: RecordLayout, start: int, prefix: str, labels: Mapping[str, Sequence[str]]
) -> Iterator[Column]:
    for field in record.fields.values():
        layout, offset = field.layout, start + field.offset
        channel = next((note for note in field.notes if isinstance(note, Channel)), None)
        if channel is None:
            if isinstance(layout, RecordLayout):
                yield from _of_record(layout, offset, prefix, labels)
        elif isinstance(layout, ArrayLayout):
            numbers = [str(index + 1) for index in range(layout.length)]
            for index, label in enumerate(labels.get(channel.name.partition("{")[0], numbers)):
                name, at = prefix + channel.name.format(label), offset + index * layout.item.size
                if isinstance(layout.item, RecordLayout):
                    yield from _of_record(layout.item, at, name + ".", labels)
                else:
                    yield _column(name, str(channel.unit), at, layout.item)
        elif isinstance(layout, ValueLayout):
            for index, label in enumerate(channel.labels):
                unit = channel.unit if isinstance(channel.unit, str) else channel.unit[index]
                yield _column(
                    prefix + channel.name.format(label), unit, offset + index * WORD, layout
                )
        else:
            yield _column(prefix + channel.name, str(channel.unit), offset, layout)


def _column(name: str, unit: str, offset: int, layout: Layout) -> Column:
    return Column(name, unit, offset // WORD, layout.numba_type in (types.int64, types.boolean))
