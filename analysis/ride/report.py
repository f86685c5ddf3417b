"""The ride report, from a recording to its file."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from jounce.analysis.quantities import Quantity, option_in_si
from jounce.analysis.reader import Progress, Reader
from jounce.analysis.report_writer import Report
from jounce.analysis.ride import overview, sections
from jounce.analysis.ride.comparison import Comparison
from jounce.analysis.ride.digest import Digest
from jounce.analysis.ride.vibration import AXES, SHOCKS
from jounce.core.errors import InputError
from jounce.core.output import check_new
from jounce.rt.recording import Recording

SHORT_DRIVE = 10.0  # s: the weightings take a few seconds to settle


def report(
    recording: Recording | str | Path,
    out: str | Path | None = None,
    *,
    measured: str | Path | None = None,
    mapping: Mapping[str, str] | None = None,
    shift: Quantity = None,
    force: bool = False,
    progress: Progress = lambda done: None,
) -> dict[str, Any]:
    """Write one HTML file, by default beside the recording, and return its figures.

    `measured` is a table against time to overlay. `mapping` gives channels for those of its
    columns that are not named like one, and `shift` is added to its time in place of the best fit.
    """
    reader = Reader(recording)
    path = _destination(reader, out, force)
    comparison = None
    if measured is not None:
        seconds = None if shift is None else option_in_si("--shift", shift, "s")
        comparison = Comparison(reader, Path(measured), mapping or {}, seconds)
    elif mapping or shift is not None:
        raise InputError("--map and --shift apply to a measured table; name it with --measured")
    digest = Digest(reader, progress)
    summary = {"report": str(path), **digest.summary()}
    summary["measured"] = comparison and comparison.summary()
    summary["warnings"] = [
        *_warnings(digest, summary),
        *(comparison.warnings if comparison else []),
    ]
    _page(digest, summary, comparison).save(path, force)
    return summary


def _destination(reader: Reader, out: str | Path | None, force: bool) -> Path:
    if out is not None:
        path = Path(out)
    elif reader.path:
        path = reader.path.with_suffix(".html")
    else:
        raise InputError("name the report, as in jounce.report(run, 'run.html')")
    check_new(path, force)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: a report is HTML; end the name in .html")
    reader.refuse_as_output(path)
    return path


def _warnings(digest: Digest, summary: dict[str, Any]) -> Iterator[str]:
    for fault in summary["faults"]:
        yield f"The run ended in a fault: {fault}."
    if summary["cut_short"]:
        yield "The recording was cut short, or is still being written. This is what it holds."
    if digest.unusable:
        yield f"{digest.unusable} ticks hold values that are not numbers, and are left out."
    if not digest.driven:
        yield "The vehicle was never driven in this recording, so there are no ride values."
    elif summary["ride"] and summary["driven"] < SHORT_DRIVE:
        yield f"The drive is shorter than {SHORT_DRIVE:g} s, so its ride values are rough."
    seat = summary["ride"].get("seat", {})
    axes = [axis for axis in AXES if (seat.get(axis, {}).get("crest_factor") or 0) > SHOCKS]
    if axes:
        yield (
            f"The crest factor at the seat is over {SHOCKS:g} in {' and '.join(axes)}, "
            "so RMS may understate this ride; see the VDV."
        )


def _page(digest: Digest, summary: dict[str, Any], comparison: Comparison | None) -> Report:
    reader = digest.reader
    page = Report("Ride report", reader.path.name if reader.path else "")
    overview.highlights(page, summary)
    for warning in summary["warnings"]:
        page.warning(warning)
    overview.what_was_run(page, digest)
    if comparison:
        sections.measured(page, comparison, reader.units)
    for section in (
        sections.motion,
        sections.wheels,
        sections.ride,
        sections.cueing,
        sections.sensors,
        sections.timing,
        sections.events,
    ):
        section(page, digest, summary)
    return page
