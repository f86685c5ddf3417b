"""Which measured column is compared with which channel."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from jounce.analysis.reader import WRAPPING, Reader
from jounce.core.errors import InputError, suggest
from jounce.core.time_table import Column, Series, TimeTable, name_key

_IMPLIED = ("vehicle.", "driver.")  # a column may leave these out
_USUAL = {"vx": "vehicle.speed", "gear": "engine.gear", "enginerpm": "engine.speed"}
_CORNERS = {"fl": "1l", "fr": "1r", "rl": "2l", "rr": "2r"}
_WHEEL_FORCES = {"fz": "load", "fx": "fx", "fy": "fy"}


class Match(NamedTuple):
    column: Column
    channel: str
    measured: Series  # in the channel's unit and with its sign; angles count whole turns


def match_columns(table: TimeTable, reader: Reader, mapping: Mapping[str, str]) -> list[Match]:
    """The mapping comes first. A channel with a minus is negated, and an empty one left out."""
    known = _channels_by_key(reader)
    asked = {table.column(name): target for name, target in mapping.items()}
    channels = {
        column: _channel(target, known, reader) for column, target in asked.items() if target
    }
    taken = set(channels.values())
    for column in table.columns:
        found = known.get(name_key(column.header)) or known.get(name_key(column.name))
        if found and found not in taken and column not in asked:
            channels[column] = found
    _check(table, channels)
    try:
        every = table.read([(column, reader.units[name]) for column, name in channels.items()])
    except InputError as error:
        raise InputError(f"{error}\nTo leave a column out, add --map 'COLUMN='.") from None
    matches = []
    for (column, channel), (time, values) in zip(channels.items(), every, strict=True):
        values = -values if asked.get(column, "").startswith("-") else values
        values = np.unwrap(values) if channel in WRAPPING else values
        matches.append(Match(column, channel, Series(time, values)))
    return matches


def _channels_by_key(reader: Reader) -> dict[str, str]:
    names = dict(_USUAL)
    # With more than two axles, "rear" could be any of them.
    corners = _CORNERS if not reader.matching("wheel.3*") else {"fl": "1l", "fr": "1r"}
    for corner, wheel in corners.items():
        names |= {force + corner: f"wheel.{wheel}.{name}" for force, name in _WHEEL_FORCES.items()}
    names |= {name.partition(".")[2]: name for name in reader.units if name.startswith(_IMPLIED)}
    names |= {name.partition(".")[2]: name for name in reader.matching("sensor.*")}
    names |= {name: name for name in reader.units if name != "time"}
    return {name_key(name): channel for name, channel in names.items() if channel in reader.units}


def _channel(target: str, known: dict[str, str], reader: Reader) -> str:
    name = target.removeprefix("-").strip()
    if name in reader.units and name != "time":
        return name
    if name_key(name) not in known:
        fix = suggest(name, dict.fromkeys(known.values()))
        raise InputError(f"--map: {reader.name} has no channel {name[:60]!r}; {fix}")
    return known[name_key(name)]


def _check(table: TimeTable, channels: dict[Column, str]) -> None:
    if not channels:
        headers = ", ".join(repr(column.header[:40]) for column in table.columns[:20])
        raise table.header_error(
            f"no column is named like a recorded channel (found: {headers}); "
            "pair them with --map, as in --map acc_z=seat.az"
        )
    seen: dict[str, Column] = {}
    for column, channel in channels.items():
        if (other := seen.setdefault(channel, column)) != column:
            raise table.header_error(
                f"{other.header!r} and {column.header!r} both stand for {channel}; "
                f"leave one out, as in --map '{column.header}='"
            )
