"""Commands that turn a recording into something to read or to hand on."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from jounce.cli import options
from jounce.cli.terminal import StatusLine, print_json
from jounce.core.errors import InputError

Recording = Annotated[Path, typer.Argument(help="A file from run or simulate.")]


def report(
    recording: Recording,
    out: Annotated[
        Path | None, typer.Option(help="The HTML file; by default, beside the recording.")
    ] = None,
    measured: Annotated[
        Path | None, typer.Option(help="A table against time, to overlay and compare.")
    ] = None,
    pairs: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="COLUMN=CHANNEL",
            help="Compare a measured column with a channel; may be repeated. "
            "COLUMN=-CHANNEL turns its sign, and COLUMN= leaves it out.",
        ),
    ] = None,
    shift: Annotated[
        str | None,
        typer.Option(
            metavar="S", help="Seconds to add to the measured time; by default, the best fit."
        ),
    ] = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Write one HTML file with a recording's plots, ride values and events.

    Example: jounce report demo.arrow --measured test.csv --map acc_z=seat.az
    """
    mapping = _mapping(pairs or [])
    with _progress("Read") as progress:
        from jounce.analysis.ride.report import report as write_report

        summary = write_report(
            recording,
            out,
            measured=measured,
            mapping=mapping,
            shift=shift,
            force=force,
            progress=progress,
        )
    for warning in summary["warnings"]:
        print(f"Warning: {warning}", file=sys.stderr)
    if json:
        print_json(summary)
    else:
        _print_report(summary)


def export(
    recording: Recording,
    out: Annotated[Path, typer.Argument(help="A .csv, .parquet, .mf4 or .mat file.")],
    channels: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERNS", help="Such as 'seat.*,vehicle.speed'; by default, all."),
    ] = None,
    start: Annotated[str | None, typer.Option(metavar="S", help="The first time to keep.")] = None,
    end: Annotated[str | None, typer.Option(metavar="S", help="The last time to keep.")] = None,
    rate: Annotated[
        str | None, typer.Option(metavar="HZ", help="Filter, and write this many rows a second.")
    ] = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Write a recording's channels, with their units, as CSV, Parquet, MF4 or MAT.

    Example: jounce export demo.arrow seat.csv --channels 'seat.*' --rate 200
    """
    with _progress("Exported") as progress:
        from jounce.analysis.export import export as write_export

        summary = write_export(
            recording,
            out,
            channels=channels,
            start=start,
            end=end,
            rate=rate,
            force=force,
            progress=progress,
        )
    if summary["cut_short"]:
        print(f"Warning: {recording} was cut short, or is still being written.", file=sys.stderr)
    if json:
        print_json(summary)
    else:
        print(
            f"Wrote {summary['rows']} rows of {len(summary['channels'])} channels to {out}, "
            f"from {summary['start']:.10g} s to {summary['end']:.10g} s at {summary['rate']:g} Hz."
        )


@contextmanager
def _progress(verb: str) -> Iterator[Callable[[float], None]]:
    """Being told to end unwinds as Ctrl-C does, so that the draft is removed."""
    line = StatusLine()
    before = {
        number: signal.signal(number, lambda number, frame: sys.exit(128 + number))
        for number in (signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) == signal.SIG_DFL  # under nohup, a hang-up is ignored
    }
    try:
        yield lambda done: line.show(f"{verb} {done:.0%}")
    finally:
        line.clear()
        for number, handler in before.items():
            signal.signal(number, handler)


def _mapping(pairs: list[str]) -> dict[str, str]:
    mapping = {}
    for pair in pairs:
        for part in pair.split(",") if pair.count("=") == pair.count(",") + 1 else [pair]:
            column, _, channel = (word.strip() for word in part.rpartition("="))
            if not column:
                raise InputError(f"--map: {part[:60]!r} is not of the form acc_z=seat.az")
            if column in mapping:
                raise InputError(f"--map: {column[:60]!r} is given twice; remove one")
            mapping[column] = channel
    return mapping


def _print_report(summary: dict[str, Any]) -> None:
    if (seat := summary["ride"].get("seat")) and seat["comfort"]:
        print(f"Ride at the seat: {seat['total']:.3f} m/s² weighted RMS, {seat['comfort']}.")
    if measured := summary["measured"]:
        print(f"Measured time shifted by {measured['shift']:+.4f} s.")
        for channel, errors in measured["channels"].items():
            figures = ", ".join(
                f"{name} {errors[name]:.4g}"
                for name in ("rms", "peak", "bias", "correlation")
                if errors[name] is not None
            )
            print(f"  {errors['column']} against {channel} ({errors['unit'] or '1'}): {figures}")
    print(f"Wrote {summary['report']}")
