"""What happened when: changes of state and gear, faults, stalls and the operator's marks."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jounce.analysis.reader import Block
from jounce.core.constants import Selector
from jounce.core.places import data_folder
from jounce.rt.states import CueSource, State, describe_fault

MOST = 200  # that are listed of each kind; the rest are only counted
MARK_SLACK = 1.0  # s by which a mark's time in the ride may trail the clock


class Event(NamedTuple):
    time: float
    kind: str
    text: str


# By channel: the kind of event, and its text from the values before and after.
_CHANGES: dict[str, tuple[str, Callable[[int, int], str]]] = {
    "state": ("state", lambda old, new: State(new).name.lower()),
    "engine.gear": ("gear", lambda old, new: f"{old} to {new}"),
    "driver.selector": ("selector", lambda old, new: Selector(new).name.lower()),
    "input.cue_source": ("cue source", lambda old, new: CueSource(new).name.lower()),
    "tick.missed": ("stall", lambda old, new: f"deadlines missed: {new - old}"),
}
CHANNELS = [*_CHANGES, "fault", "fault.device", "clock.utc"]


class Events:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.faults: list[str] = []
        self._listed: list[Event] = []
        self._latest: dict[str, int] = {}
        self._clock: list[tuple[float, float]] = []  # UTC and time, at the first and latest tick

    def add(self, block: Block) -> None:
        time = block["time"]
        if "state" in block and not self._latest:
            self._note(time[0], "state", State(block["state"][0]).name.lower())
        for name in filter(block.__contains__, _CHANGES):
            self._note_changes(name, block)
        if "fault" in block and not self.faults and block["fault"].any():
            tick = np.flatnonzero(block["fault"])[0]
            self.faults.append(describe_fault(block["fault"][tick], block["fault.device"][tick]))
            self._note(time[tick], "fault", self.faults[0])
        if (utc := block.get("clock.utc")) is not None:
            self._clock = [*(self._clock[:1] or [(utc[0], time[0])]), (utc[-1], time[-1])]

    def add_marks(self, recording: Path | None) -> None:
        """They are in an event log: that of the recording's data folder, or this lab's."""
        if not self._clock:
            return
        (first_utc, first), (last_utc, last) = self._clock
        folders = [recording.resolve().parent.parent] if recording else []
        folders += [data_folder(), data_folder() / "emulated"]
        marks = {mark for folder in folders for mark in _marks(folder / "events.jsonl")}
        for utc, time, text in sorted(marks):
            earliest, latest = time + first_utc - first, time + last_utc - last  # stalls add up
            if first <= time <= last and earliest - MARK_SLACK <= utc <= latest + MARK_SLACK:
                self._note(time, "mark", text)

    def listed(self) -> list[Event]:
        return sorted(self._listed, key=lambda event: event.time)

    def _note_changes(self, name: str, block: Block) -> None:
        (kind, describe), values = _CHANGES[name], block[name]
        before = np.concatenate([[self._latest.get(name, values[0])], values[:-1]])
        self._latest[name] = values[-1]
        ticks = np.flatnonzero(values != before)
        for tick in ticks[:MOST]:
            self._note(block["time"][tick], kind, describe(before[tick], values[tick]))
        self.counts[kind] += len(ticks[MOST:])

    def _note(self, time: float, kind: str, text: str) -> None:
        self.counts[kind] += 1
        if self.counts[kind] <= MOST:
            self._listed.append(Event(float(time), kind, text))


def _marks(log: Path) -> Iterator[tuple[float, float, str]]:
    """UTC, the time in the ride, and the text."""
    with suppress(OSError), log.open("rb") as lines:
        for line in lines:
            with suppress(ValueError, KeyError, TypeError):  # a line that a crash tore
                if b'"mark"' in line and (entry := json.loads(line))["event"] == "mark":
                    utc = datetime.fromisoformat(entry["time"]).timestamp()
                    yield utc, float(entry["ride_time"]), f"{entry['text']} ({entry['by']})"
