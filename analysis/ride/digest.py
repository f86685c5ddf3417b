"""All that the report says of a recording, gathered in one pass and in constant memory."""

from collections import Counter
from typing import Any

import numpy as np

from jounce.analysis.reader import ABSURD, Block, Progress, Reader, selected
from jounce.analysis.ride import events
from jounce.analysis.ride.cueing import Cues
from jounce.analysis.ride.envelope import Envelope
from jounce.analysis.ride.statistics import Moments, Spectra
from jounce.analysis.ride.vibration import Vibration
from jounce.core.constants import TICK
from jounce.core.histogram import Histogram
from jounce.rt.states import State

PLACES = ("seat", "cab", "accelerometer")  # that have ride values
PATH_POINTS = 8000

_FORCES = tuple(f"{place}.a?" for place in PLACES)
_SPECTRA = (*_FORCES, "wheel.1?.load", "sensor.*.a?")
_MOMENTS = (
    *("vehicle.speed", "vehicle.roll", "vehicle.pitch", "vehicle.yaw_rate"),
    *("wheel.*.load", "wheel.*.travel", "base.leg?.command", "table.axis?.command", "sensor.*"),
)
_PLOTTED = (
    *_MOMENTS,
    *_FORCES,
    *("vehicle.z", "driver.throttle", "driver.brake", "driver.steering", "engine.speed"),
    *("engine.gear", "wheel.*.fx", "wheel.*.fy", "tick.late", "tick.compute"),
)


class Digest:
    """Plots, timing and events cover every tick. The other figures cover the drive."""

    def __init__(self, reader: Reader, progress: Progress) -> None:
        self.reader, recorded = reader, list(reader.units)
        self.ticks, driven = self._count()
        self.driven = self.unusable = 0  # ticks
        self.distance = 0.0  # m
        self.traces = Envelope(reader.matching(*_PLOTTED), self.ticks)
        self.path = Envelope(reader.matching("vehicle.[xy]"), self.ticks, PATH_POINTS)
        self.moments = Moments(reader.matching(*_MOMENTS))
        self.cues, self.events = Cues(recorded), events.Events()
        self.spectra = Spectra(reader.matching(*_SPECTRA), list(self.cues.pairs.values()), driven)
        meters = {place: Vibration(place, recorded) for place in PLACES}
        self.vibration = {place: meter for place, meter in meters.items() if meter.names}
        self.timing = {name: Histogram() for name in reader.matching("tick.late", "tick.compute")}
        self._loads, self._shares = reader.matching("wheel.*.load"), reader.matching("*.passed")
        self._counts: Counter[str] = Counter()  # ticks with no load, or with the limiter acting
        self._missed: int | None = None
        self._read(progress)
        self.events.add_marks(reader.path)

    def summary(self) -> dict[str, Any]:
        """In SI units."""
        metadata = self.reader.metadata
        timing = {name.partition(".")[2]: each.summary() for name, each in self.timing.items()}
        meters = self.vibration.items()
        return {
            "kind": metadata.get("kind"),
            "ticks": self.ticks,
            "duration": self.ticks * TICK,
            "driven": self.driven * TICK,
            "distance": self.distance if "vehicle.speed" in self.reader.units else None,
            "cut_short": self.reader.is_cut_short,
            "faults": [metadata["cause"]] if "cause" in metadata else self.events.faults,
            "ride": {place: meter.summary() for place, meter in meters if meter.has_signal},
            "cueing": self.cues.summary(self.spectra) if self.driven else {},
            "limited": self._seconds(self._shares),
            "airborne": self._seconds(self._loads),
            "statistics": self.moments.summary(),
            "missed_ticks": self._missed,
            "timing": timing or None,
            "events": [event._asdict() for event in self.events.listed()],
        }

    def idle_spans(self) -> list[tuple[float, float]]:
        """The times in which the rig was rising, parking or stopped."""
        states = [event for event in self.events.listed() if event.kind == "state"]
        ends = [*(event.time for event in states[1:]), self.reader.start + (self.ticks - 1) * TICK]
        pairs = zip(states, ends, strict=False)
        return [(state.time, end) for state, end in pairs if state.text != "running"]

    def _count(self) -> tuple[int, int]:
        ticks = driven = 0
        for block in self.reader.blocks(self.reader.matching("state")):
            ticks += len(block["time"])
            driven += int(np.count_nonzero(_is_driving(block)))
        return ticks, driven

    def _read(self, progress: Progress) -> None:
        names = [*self.traces.names, *self.path.names, *self._shares]
        done = 0
        for block in self.reader.blocks([*names, *self.reader.matching(*events.CHANNELS)]):
            is_usable = _blank_absurd(block)
            for gatherer in (self.traces, self.path, self.events):
                gatherer.add(block)
            for name, histogram in self.timing.items():
                histogram.add(block[name])
            if "tick.missed" in block:
                self._missed = int(block["tick.missed"][-1])
            self.unusable += int(np.count_nonzero(~is_usable))
            if (is_kept := is_usable & _is_driving(block)).any():
                self._drive(block if is_kept.all() else selected(block, is_kept))
            done += len(is_usable)
            progress(done / self.ticks)

    def _drive(self, block: Block) -> None:
        self.driven += len(block["time"])
        self.distance += float(np.abs(block.get("vehicle.speed", 0)).sum()) * TICK
        for gatherer in (self.moments, self.spectra, self.cues):
            gatherer.add(block)
        for meter in self.vibration.values():
            meter.add(block)
        self._counts.update({name: int(np.sum(block[name] <= 0)) for name in self._loads})
        self._counts.update({name: int(np.sum(block[name] < 1)) for name in self._shares})

    def _seconds(self, names: list[str]) -> dict[str, float]:
        """By the word before the last, such as "base" or "1l"."""
        return {name.split(".")[-2]: self._counts[name] * TICK for name in names}


def _is_driving(block: Block) -> Any:
    return block.get("state", np.full(len(block["time"]), State.RUNNING)) == State.RUNNING


def _blank_absurd(block: Block) -> Any:
    """Make them NaN, which plots leave out, and return which ticks have none."""
    is_usable = np.ones(len(block["time"]), bool)
    for name, values in block.items():
        if not -ABSURD < values.min() <= values.max() < ABSURD:
            is_sound = np.abs(values) < ABSURD
            block[name] = np.where(is_sound, values, np.nan)
            is_usable &= is_sound
    return is_usable
