"""Commands that look at a vehicle."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jounce.cli import options
from jounce.cli.terminal import print_json, status_line
from jounce.core.errors import InputError
from jounce.core.output import check_new

if TYPE_CHECKING:
    from jounce.models.vehicle.suspensions.bench import Bench, Reading

Vehicle = Annotated[str, typer.Argument(help="A vehicle file, or a preset's name.")]
MOST_POINTS = 1000
SWEEP_POINTS = 41

vehicle = typer.Typer(
    no_args_is_help=True, help="Look at a vehicle.\n\nExample: jounce vehicle info truck-6x6"
)


@vehicle.command()
def info(vehicle: Vehicle, json: options.Json = False) -> None:
    """Show the size of a vehicle's model, and its mass.

    Example: jounce vehicle info truck-6x6
    """
    from jounce.models.vehicle.spec import load_vehicle

    model = load_vehicle(vehicle).describe()
    if json:
        print_json(
            {"bodies": model.body_count, "equations": model.equation_count, "mass": model.mass}
        )
    else:
        print(model)


@vehicle.command()
def kinematics(
    vehicle: Vehicle,
    corner: Annotated[str, typer.Option(help="Its axle and side.")] = "1l",
    travel: Annotated[
        str | None, typer.Option(metavar="M,M", help="The hub's rises. By default, all its travel.")
    ] = None,
    load: Annotated[
        str | None, typer.Option(metavar="N,N", help="Or forces upwards at the spindle.")
    ] = None,
    rack: Annotated[
        str, typer.Option(metavar="M", help="The steering rack's shift to the left.")
    ] = "0",
    opposite: Annotated[
        bool, typer.Option("--opposite", help="Move the other wheel the other way, as in roll.")
    ] = False,
    out: Annotated[Path | None, typer.Option(help="Write a report with plots, as HTML.")] = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Put one corner on the suspension rig.

    Example: jounce vehicle kinematics truck-6x6 --corner 1l --travel=-0.1,0,0.1
    """
    if out:
        check_new(out, force)
    with status_line():
        from jounce.models.vehicle.spec import load_vehicle
        from jounce.models.vehicle.suspensions.bench import Bench

        spec = load_vehicle(vehicle)
        try:
            bench = Bench(spec, corner.lower(), is_opposite=opposite)
            readings = _measure(bench, travel, load, *_numbers("--rack", rack, "m")[:1])
        except InputError as error:
            raise InputError(f"{vehicle}: {error}") from None
        if out:
            from jounce.analysis.kinematics import kinematics_report

            kinematics_report(f"{vehicle}, corner {corner}", readings).save(out, force)
    if json:
        lists = zip(readings[0]._fields, zip(*readings, strict=True), strict=True)
        print_json({key: [None if math.isnan(v) else v for v in row] for key, row in lists})
    else:
        _print_readings(readings)


def _measure(bench: "Bench", travel: str | None, load: str | None, rack: float) -> "list[Reading]":
    if travel is not None and load is not None:
        raise InputError("give either --travel or --load")
    if load is not None:
        return [bench.under(each, rack) for each in _numbers("--load", load, "N")]
    if travel is not None:
        return [bench.at(each, rack) for each in _numbers("--travel", travel, "m")]
    low, high = bench.travel_range(rack)
    return [
        bench.at(low + (high - low) * n / (SWEEP_POINTS - 1), rack) for n in range(SWEEP_POINTS)
    ]


def _numbers(option: str, text: str, unit: str) -> list[float]:
    from jounce.core.units import to_si

    try:
        if text.count(",") >= MOST_POINTS:
            raise ValueError(f"give {MOST_POINTS} values at most")
        return [to_si(each, unit) for each in text.split(",")]
    except ValueError as error:
        raise InputError(f"{option}: {error}") from None


def _print_readings(readings: "list[Reading]") -> None:
    print("".join(f"{name:>15}" for name in readings[0]._fields))
    print("".join(f"{unit:>15}" for unit in ["m", "m", "m", "rad", "rad", "N", "m", "N", "m"]))
    for reading in readings:
        print("".join(f"{value:z15.{0 if abs(value) > 100 else 6}f}" for value in reading))
