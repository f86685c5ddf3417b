"""A measured table beside a recording: aligned in time, with the errors."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jounce.analysis.reader import ABSURD, WRAPPING, Block, Reader, between, unwrapped
from jounce.analysis.ride.alignment import align
from jounce.analysis.ride.envelope import Envelope
from jounce.analysis.ride.matching import Match, match_columns
from jounce.core.constants import GRAVITY, TICK
from jounce.core.errors import InputError
from jounce.core.records import Floats
from jounce.core.time_table import Series, TimeTable

POOR_FIT = 0.5  # correlation
_SLACK = TICK / 2  # by which a measured row may lie outside the recording


class Overlay(NamedTuple):
    match: Match
    measured: Series  # within the recording, on its time
    errors: dict[str, Any]


class Comparison:
    def __init__(
        self, reader: Reader, path: Path, mapping: Mapping[str, str], shift: float | None
    ) -> None:
        self.path, self._reader, self._end = path, reader, reader.end()
        self.warnings: list[str] = []
        table = TimeTable(path)
        matches = match_columns(table, reader, mapping)
        used = {match.column for match in matches}
        self.unmatched = [column.header for column in table.columns if column not in used]
        self.is_fitted = False
        self.shift = self._fitted_shift(matches) if shift is None else shift
        shared = {match.channel: self._shared(match) for match in matches}
        self.start = min(series.time[0] for series in shared.values())
        self.end = max(series.time[-1] for series in shared.values())
        self.traces = Envelope(list(shared), round((self.end - self.start) / TICK) + 4)
        recorded = self._sample(shared)
        self.overlays = [
            _overlay(match, shared[match.channel], recorded[match.channel]) for match in matches
        ]
        self._warn_of_misfits()

    def summary(self) -> dict[str, Any]:
        """Errors are the recording less the measurement, in SI units."""
        channels = {
            match.channel: {
                "column": match.column.header,
                "unit": self._reader.units[match.channel],
                **errors,
            }
            for match, _, errors in self.overlays
        }
        return {
            "file": str(self.path),
            "shift": self.shift,
            "shift_fitted": self.is_fitted,
            "start": float(self.start),
            "end": float(self.end),
            "channels": channels,
            "unmatched": self.unmatched,
        }

    def _fitted_shift(self, matches: list[Match]) -> float:
        if (found := align(self._reader, matches, self._end)) is None:
            self.warnings.append(
                "Nothing in the matched channels shows how the two line up in time, "
                "so the measurement was not shifted; give --shift."
            )
            return 0.0
        if found.rival is not None:
            self.warnings.append(
                f"A shift of {found.rival:+.3f} s fits about as well as {found.shift:+.3f} s; "
                "choose with --shift."
            )
        self.is_fitted = True
        return found.shift

    def _shared(self, match: Match) -> Series:
        time, start = match.measured.time + self.shift, self._reader.start
        is_inside = (start - _SLACK <= time) & (time <= self._end + _SLACK)
        if not is_inside.any():
            raise InputError(
                f"{self.path}: shifted by {self.shift:g} s, {match.column.header!r} runs from "
                f"{time[0]:g} s to {time[-1]:g} s, with no row in the recording's {start:g} s to "
                f"{self._end:g} s; give a --shift that makes them overlap"
            )
        return Series(time[is_inside], match.measured.values[is_inside])

    def _sample(self, shared: dict[str, Series]) -> dict[str, Floats]:
        """The recording at each measured row's time."""
        sampled = {name: np.full(len(series.time), np.nan) for name, series in shared.items()}
        latest: Block = {}
        blocks = unwrapped(self._reader.blocks(shared))
        for block in between(blocks, self.start - TICK, self.end + TICK):
            for name in shared:
                block[name] = np.where(np.abs(block[name]) < ABSURD, block[name], np.nan)
            self.traces.add(block)
            joined = {name: np.append(latest.get(name, []), block[name]) for name in block}
            time = joined["time"]
            for name, series in shared.items():
                since = time[0] if latest else -math.inf
                rows = slice(*np.searchsorted(series.time, [since, time[-1] + TICK]))
                sampled[name][rows] = np.interp(series.time[rows], time, joined[name])
            latest = {name: values[-1:] for name, values in block.items()}
        for name in self._reader.integers & sampled.keys():
            sampled[name] = sampled[name].round()
        return sampled

    def _warn_of_misfits(self) -> None:
        fits = {match.channel: errors["correlation"] for match, _, errors in self.overlays}
        if self.is_fitted and max(fit or 0 for fit in fits.values()) < POOR_FIT:
            self.warnings.append(
                "No channel fits well at any shift; check the columns and their signs, "
                "or give --shift."
            )
        for match, _, errors in self.overlays:
            header, channel = match.column.header, match.channel
            if (fits[channel] or 0) < -POOR_FIT:
                self.warnings.append(
                    f"{header!r} runs against {channel}; if its axis points the other way, "
                    "turn its sign with a minus in --map."
                )
            if channel.endswith(".az") and abs((errors["bias"] or 0) - GRAVITY) < 0.1 * GRAVITY:
                self.warnings.append(
                    f"{header!r} seems to leave out gravity, which {channel} includes; "
                    "the deviation is the error without it."
                )


def _overlay(match: Match, measured: Series, recorded: Floats) -> Overlay:
    is_known = ~np.isnan(recorded)
    if match.channel in WRAPPING and is_known.any():
        turns = np.round(np.median((recorded - measured.values)[is_known]) / math.tau)
        measured = Series(measured.time, measured.values + turns * math.tau)
    return Overlay(match, measured, _errors(recorded[is_known], measured.values[is_known]))


def _errors(recorded: Floats, measured: Floats) -> dict[str, Any]:
    if not recorded.size:
        return {"rows": 0, **dict.fromkeys(("rms", "peak", "bias", "deviation", "correlation"))}
    error = recorded - measured
    both_vary = all(
        np.ptp(each) > 1e-9 * max(np.abs(each).max(), 1) for each in (recorded, measured)
    )
    return {
        "rows": len(error),
        "rms": float(np.sqrt(np.mean(error**2))),
        "peak": float(np.abs(error).max()),
        "bias": float(error.mean()),
        "deviation": float(error.std()),
        "correlation": float(np.corrcoef(recorded, measured)[0, 1]) if both_vary else None,
    }
