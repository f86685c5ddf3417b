"""The command that makes a vehicle file from other data."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from jounce.cli import options
from jounce.cli.terminal import print_json, status_line
from jounce.core.errors import InputError
from jounce.core.output import check_new
from jounce.core.whole_file import whole_file


def import_vehicle(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="SOURCE...",
            help="Chrono's JSON vehicle, and any engine, transmission or tyre; hardpoints as CSV.",
        ),
    ],
    out: Annotated[Path, typer.Option(help="The vehicle file to write.")],
    like: Annotated[
        str | None, typer.Option(metavar="VEHICLE", help="The vehicle to lay hardpoints over.")
    ] = None,
    axle: Annotated[
        str | None, typer.Option(help="Of points that name none: front, rear or a number.")
    ] = None,
    unit: Annotated[str | None, typer.Option(help="Of a table that has none, such as mm.")] = None,
    x_rearward: Annotated[
        bool, typer.Option("--x-rearward", help="The table's x points back, as in Adams/Car.")
    ] = False,
    z_down: Annotated[bool, typer.Option("--z-down", help="Its z points down, as in SAE.")] = False,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Make a vehicle file from Project Chrono's files, or from a table of hardpoints.

    Example: jounce vehicle import hmmwv/vehicle/HMMWV_Vehicle_4WD.json --out hmmwv.yaml

    Example: jounce vehicle import front.csv --like sedan --x-rearward --out car.yaml
    """
    check_new(out, force)
    if out.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{out}: a vehicle file is YAML; end its name with .yaml")
    with status_line():
        from jounce.models.vehicle.importing import convert, hardpoints, writer

        table = hardpoints.TableOptions(unit, axle, x_rearward, z_down)
        vehicle, notes = convert.import_vehicle(sources, out.parent, like, table)
    with whole_file(out, force) as draft:
        draft.write_text(writer.as_yaml(vehicle, notes), encoding="utf-8")
    if json:
        print_json({"out": str(out), **asdict(notes)})
    else:
        for heading, lines in notes.sections().items():
            print(f"{heading}:", *lines, sep="\n  - ")
        print(f"Wrote {out}. Next: jounce check {out}")
    if notes.problems:
        raise typer.Exit(1)
