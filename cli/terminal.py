"""Progress and results. Progress goes to stderr, so that stdout holds only the result."""

import json
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import typer

LOG_PERIOD = 2.0  # s between status lines where stderr is not a terminal


class StatusLine:
    """One line that rewrites itself on a terminal, and is logged now and then elsewhere.

    It starts no thread, since the supervisor forks.
    """

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._shown_at = time.monotonic()

    def show(self, text: str, *, is_news: bool = False) -> None:
        period = 0.05 if self._is_terminal else LOG_PERIOD
        if is_news or time.monotonic() - self._shown_at >= period:
            self._shown_at = time.monotonic()
            if self._is_terminal:
                _write(f"\r{text[: shutil.get_terminal_size().columns - 1]}\x1b[K")
            else:
                _write(f"{text}\n")

    def tell(self, line: str) -> None:
        self.clear()
        _write(f"{line}\n")

    def clear(self) -> None:
        if self._is_terminal:
            _write("\r\x1b[K")


def _write(text: str) -> None:
    with suppress(OSError):  # a closed terminal must not get in the way of parking
        sys.stderr.write(text)
        sys.stderr.flush()


@contextmanager
def status_line() -> Iterator[StatusLine]:
    """It also shows kernels being compiled, which happens only at the first start."""
    from numba.core import event

    line, started = StatusLine(), time.monotonic()
    names: list[str] = []

    def on_start(compilation: Any) -> None:
        function = compilation.data["dispatcher"].py_func
        if function.__module__.startswith("jounce"):
            names.append(function.__name__)
            text = f"Compiling, at the first start only: {len(names)} functions in "
            line.show(
                f"{text}{time.monotonic() - started:.0f} s ({names[-1]})", is_news=len(names) == 1
            )

    listener = event.RecordingListener()
    listener.on_start, listener.on_end = on_start, lambda compilation: None
    try:
        with event.install_listener("numba:compile", listener):
            yield line
    finally:
        line.clear()


def print_json(result: dict[str, Any]) -> None:
    print(json.dumps(result, indent=2, default=str))


def microseconds(seconds: float) -> str:
    value = seconds * 1e6
    return f"{value:.{0 if value >= 100 else 1 if value >= 1 else 2}f} µs"


def describe_dose(dose: dict[str, float]) -> str:
    return f"A(8) {dose['a8']:.3f} m/s², VDV {dose['vdv']:.2f} m/s^1.75"


def finish_run(summary: dict[str, Any], out: Path | None, as_json: bool) -> None:
    """Print the summary, and exit with status 1 after a fault."""
    if as_json:
        print_json({**summary, "recording": out})
    else:
        stroke = summary["peak_stroke"] / summary["limits"]["stroke"]
        print(
            f"{summary['ticks']} ticks, {summary['missed_ticks']} missed. "
            f"Stroke used: {stroke:.0%}. "
            f"The limiter acted in {summary['limited_ticks']} ticks."
        )
        print(f"Dose: {describe_dose(summary['dose'])}")
        for name, figures in summary.get("timing", {}).items():
            print(
                f"Tick {name}: " + ", ".join(f"{k} {microseconds(v)}" for k, v in figures.items())
            )
        if out:
            print(f"Recorded to {out}")
    for fault in summary["faults"]:
        _write(f"Fault: {fault}\n")
    if summary["faults"]:
        raise typer.Exit(1)
