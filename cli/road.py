"""Commands that measure and make roads."""

import re
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from jounce.cli import options
from jounce.cli.terminal import print_json, status_line
from jounce.core.errors import InputError
from jounce.core.output import check_new, create

if TYPE_CHECKING:
    from jounce.analysis.condition import Condition
    from jounce.terrain.synthetic import SyntheticRoad

SEGMENT = 100.0  # m
PLOT_SUFFIXES = (".png", ".svg", ".pdf")
DEPTHS = {
    "mpd": "Mean profile depth",
    "rut_depth": "Mean rut depth",
    "max_rut_depth": "Deepest rut",
}

road = typer.Typer(
    no_args_is_help=True, help="Measure and make roads.\n\nExample: jounce road iri road.csv"
)


def _option(metavar: str, text: str, *names: str) -> Any:
    """Quantities arrive as text, since they may have a unit."""
    return typer.Option(*names, metavar=metavar, help=text)


@road.command()
def iri(
    file: Annotated[Path, typer.Argument(help="A profile (CSV, text or ERD) or an OpenCRG file.")],
    segment: Annotated[str, _option("M", "The length of each segment.")] = f"{SEGMENT:g}",
    offset: Annotated[str | None, _option("M", "On a CRG: the v of the lane's middle.")] = None,
    track_width: Annotated[str | None, _option("M", "On a CRG: 1.5 unless given.")] = None,
    plot: Annotated[Path | None, _option("FILE", "Also plot it, as PNG, SVG or PDF.")] = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Measure IRI, with mean profile depth and rut depth where the data allows.

    Example: jounce road iri road.csv --segment 20 --plot road.png
    """
    _check_output(plot, PLOT_SUFFIXES, force)
    with status_line() as line:
        line.show(f"Reading {file}")
        condition = _measure(file, _length("--segment", segment, 1, 1e6), offset, track_width)
        _plot(condition, file.name, plot, force)
    if json:
        print_json({"file": file, **condition.figures(), "plot": plot})
    else:
        _print_condition(file, condition.figures())


@road.command()
def synth(
    out: Annotated[Path, _option("FILE", "The road to write: .csv or .crg.")],
    iri: Annotated[str | None, _option("M/KM", "Each track's IRI, as 1.7 or '108 in/mi'.")] = None,
    road_class: Annotated[str | None, _option("A-H", "Or an ISO 8608 class.", "--class")] = None,
    length: Annotated[str | None, _option("M", "2 km unless given; 200 km at most.")] = None,
    seed: Annotated[str | None, _option("N", "Chooses the road; 1 unless given.")] = None,
    track_width: Annotated[str | None, _option("M", "Between the tracks; 2 unless given.")] = None,
    plot: Annotated[Path | None, _option("FILE", "In place of OUT.png: PNG, SVG or PDF.")] = None,
    no_plot: Annotated[bool, typer.Option("--no-plot", help="Write only the road.")] = False,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Make a random road of a given IRI or ISO 8608 class, and plot it.

    Example: jounce road synth --iri 1.7 --length 2km --out road.csv
    """
    _check_output(out, (".csv", ".crg"), force)
    plot = None if no_plot else plot or out.with_name(f"{out.name}.png")
    _check_output(plot, PLOT_SUFFIXES, force)
    with status_line() as line:
        keys = {"class": road_class, "length": length, "seed": seed, "track_width": track_width}
        spec = _synthetic({"iri": iri, **keys})
        line.show(f"Writing {out}")
        condition = _write_road(spec, out, force)
        _plot(condition, str(spec), plot, force)
    figures = condition.figures()
    if json:
        print_json({"file": out, **figures, "plot": plot})
    else:
        _print_condition(out, figures | {"segment_edges": []})
        if plot:
            print(f"Plotted to {plot}")


def _check_output(path: Path | None, suffixes: tuple[str, ...], force: bool) -> None:
    if path:
        check_new(path, force)
        if path.suffix.lower() not in suffixes:
            raise InputError(f"{path}: the suffix gives the format; use {' or '.join(suffixes)}")


def _length(option: str, text: str, least: float, most: float) -> float:
    from jounce.core.units import to_si

    try:
        metres = to_si(text, "m")
    except ValueError as error:
        raise InputError(f"{option}: {error}") from None
    if not least <= metres <= most:
        raise InputError(f"{option}: is {metres:g} m; give {least:g} to {most:,.0f} m")
    return metres


def _measure(file: Path, segment: float, offset: str | None, width: str | None) -> "Condition":
    if file.suffix.lower() == ".crg":
        from jounce.analysis.surface import Lane, assess_surface

        lane = Lane(
            _length("--offset", offset, -1e4, 1e4) if offset else None,
            _length("--track-width", width, 0, 5) if width else None,
        )
        return assess_surface(file, lane, segment)
    from jounce.analysis.condition import assess
    from jounce.terrain.survey import read_survey

    if file.suffix.lower() == ".xodr":
        raise InputError(f"{file}: is a road network; give a profile or an OpenCRG file")
    if offset or width:
        raise InputError(f"{file}: has its own tracks; leave out --offset and --track-width")
    return assess(read_survey(file)[0], segment)


def _synthetic(given: dict[str, str | None]) -> "SyntheticRoad":
    from jounce.core.files import load
    from jounce.terrain.synthetic import SyntheticRoad

    if (given["iri"] is None) == (given["class"] is None):
        raise InputError("give exactly one of --iri and --class, as in --iri 1.7 or --class B")
    try:
        return load(
            {key: text for key, text in given.items() if text is not None}, SyntheticRoad, Path()
        )
    except InputError as error:
        as_options = re.sub(
            r"(?m)^\w+: (\w+)", lambda key: f"--{key[1].replace('_', '-')}", str(error)
        )
        raise InputError(as_options) from None


def _write_road(spec: "SyntheticRoad", out: Path, force: bool) -> "Condition":
    from jounce.analysis.condition import assess
    from jounce.terrain.opencrg.writer import write_crg
    from jounce.terrain.profile import write_profile
    from jounce.terrain.survey import Survey

    profile = spec.profile()
    with create(out, force) as file:
        if out.suffix.lower() == ".crg":
            write_crg(profile, str(spec), file)
        else:
            write_profile(profile, file)
    return assess(Survey(profile.distance, {"left": profile.left, "right": profile.right}), SEGMENT)


def _plot(condition: "Condition", title: str, path: Path | None, force: bool) -> None:
    if path:
        from jounce.analysis.road_plot import save_plot

        save_plot(condition, title, path, force)


def _print_condition(file: Path, figures: dict[str, Any]) -> None:
    tracks, edges = figures["tracks"], figures["segment_edges"]

    def print_row(label: str, values: list[float | None], factor: float = 1) -> None:
        if any(value is not None for value in values):
            cells = ("-" if value is None else f"{value * factor:.3f}" for value in values)
            print(f"{label:28}" + "".join(f"{cell:>10}" for cell in cells))

    print(f"{file}: from {figures['start']:.7g} to {figures['end']:.7g} m")
    print(" " * 28 + "".join(f"{track['name']:>10}" for track in tracks))
    print_row("IRI, m/km", [track["iri"] for track in tracks])
    for number, (start, end) in enumerate(pairwise(edges)):
        print_row(f"  {start:.7g} to {end:.7g} m", [track["segments"][number] for track in tracks])
    for key, label in DEPTHS.items():
        print_row(f"{label}, mm", [track[key] for track in tracks], 1000)
    for note in figures["notes"]:
        print(note)
