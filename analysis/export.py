"""A recording's channels in the formats that other tools read."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from jounce.analysis.export_formats import WRITERS, Contents
from jounce.analysis.quantities import Quantity, option_in_si
from jounce.analysis.reader import Block, Progress, Reader, between
from jounce.analysis.resampling import margin, resampled, sample_numbers
from jounce.core.constants import TICK, TICK_RATE
from jounce.core.errors import InputError, suggest
from jounce.core.output import check_new
from jounce.core.whole_file import whole_file
from jounce.rt.recording import Recording

LOWEST_RATE = 1.0  # Hz
# Clocks, running totals and values that jump, which a filter would falsify. Integers are held too.
HELD = ("scenario.time", "clock.*", "tick.*", "dose.*", "road.*", "*.passed", "vehicle.loop_error")


def export(
    recording: Recording | str | Path,
    out: str | Path,
    *,
    channels: str | Sequence[str] | None = None,
    start: Quantity = None,
    end: Quantity = None,
    rate: Quantity = None,
    force: bool = False,
    progress: Progress = lambda done: None,
) -> dict[str, Any]:
    """Write CSV, Parquet, MF4 or MAT, by the suffix of `out`, and return what was written.

    `channels` are names or patterns such as "seat.*"; the time always comes first. `start` and
    `end` are on the `time` channel, and are both included. A `rate` filters, and then decimates.
    """
    out = Path(out)
    if out.suffix.lower() not in WRITERS:
        raise InputError(f"{out}: cannot tell the format; end the name in {', '.join(WRITERS)}")
    check_new(out, force)
    reader = Reader(recording)
    reader.refuse_as_output(out)
    names, hertz = _chosen(reader, channels), _rate(rate)
    span = _span(reader, start, end, hertz)
    summary: dict[str, Any] = {"file": str(out), "rows": 0, "rate": hertz}

    def counted(blocks: Iterable[Block]) -> Iterator[Block]:
        for block in blocks:
            time = block["time"]
            summary.setdefault("start", float(time[0]))
            summary.update(end=float(time[-1]), rows=summary["rows"] + len(time))
            progress((time[-1] - span[0] + TICK) / (span[1] - span[0] + TICK))
            yield block

    units = {name: reader.units[name] for name in names}
    contents = Contents(units, reader.integers, {**reader.metadata, "rate": hertz})
    with whole_file(out, force) as draft:
        WRITERS[out.suffix.lower()](draft, contents, counted(_blocks(reader, names, span, hertz)))
    return {**summary, "channels": units, "cut_short": reader.is_cut_short}


def _chosen(reader: Reader, channels: str | Sequence[str] | None) -> list[str]:
    given = [channels] if isinstance(channels, str) else channels or ["*"]
    patterns = ",".join(given).replace(",", " ").split()
    if not patterns:
        raise InputError("--channels: is empty; give names or patterns, such as 'seat.*'")
    names = ["time"]
    for pattern in patterns:
        if not (found := reader.matching(pattern) or reader.matching(f"{pattern}.*")):
            groups = {name.partition(".")[0]: None for name in reader.units}
            fix = suggest(pattern, reader.units)
            fix = fix if fix.endswith("?") else suggest(pattern, groups)
            raise InputError(f"{reader.name}: no channel matches {pattern[:60]!r}; {fix}")
        names += found
    return list(dict.fromkeys(names))


def _rate(rate: Quantity) -> float:
    hertz = TICK_RATE if rate is None else option_in_si("--rate", rate, "Hz")
    if not LOWEST_RATE <= hertz <= TICK_RATE:
        raise InputError(f"--rate: must be from {LOWEST_RATE:g} to {TICK_RATE} Hz, not {hertz:g}")
    return hertz


def _span(reader: Reader, start: Quantity, end: Quantity, rate: float) -> tuple[float, float]:
    first, last = reader.start, reader.end()
    since = first if start is None else option_in_si("--start", start, "s")
    until = last if end is None else option_in_si("--end", end, "s")
    span = max(since, first), min(until, last)
    if span[0] > span[1] or not sample_numbers(rate, span):
        raise InputError(
            f"{reader.name}: has no sample at {rate:g} Hz from {since:g} s to {until:g} s; it runs "
            f"from {first:g} s to {last:g} s, so change --start, --end or --rate"
        )
    return span


def _blocks(
    reader: Reader, names: list[str], span: tuple[float, float], rate: float
) -> Iterator[Block]:
    if rate == TICK_RATE:
        return between(reader.blocks(names), *span)
    holding = reader.integers.union(reader.matching(*HELD))
    reach = (margin(rate) + 1) * TICK  # so that a part has the same values as the whole
    blocks = between(reader.blocks(names), span[0] - reach, span[1] + reach)
    return resampled(blocks, rate, span, [name for name in names if name in holding])
