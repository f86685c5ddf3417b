"""The `jounce` command."""

import os
import sys
import warnings
from typing import Annotated

import typer

import jounce
from jounce.cli import (
    ctl,
    files,
    importing,
    network,
    offline,
    results,
    ride,
    road,
    service,
    vehicle,
)
from jounce.core.errors import InputError, RefusedError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    ride.demo,
    ride.run,
    offline.simulate,
    offline.replay,
    results.report,
    results.export,
    service.serve,
    service.emulate,
    service.faults,
    files.new,
    files.check,
    files.presets,
):
    app.command()(command)
vehicle.vehicle.command("import")(importing.import_vehicle)
app.add_typer(vehicle.vehicle, name="vehicle")
control = typer.Typer(
    no_args_is_help=True, help="Talk to a running controller.\n\nExample: jounce ctl status"
)
for order in (ctl.status, ctl.arm, ctl.stop, ctl.reset, ctl.recover, ctl.load, ctl.mark):
    control.command()(order)
app.add_typer(control, name="ctl")
road.road.command()(network.route)
road.road.command()(network.store)
app.add_typer(road.road, name="road")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(jounce.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """The open real-time controller for motion-base driving simulators.

    Example: jounce demo
    """


def main() -> None:
    # Nothing here needs BLAS threads, and every forked process would lock their buffers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    warnings.formatwarning = lambda message, *place, **more: f"Warning: {message}\n"
    try:
        app(prog_name="jounce")
    except (InputError, RefusedError) as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        print(f"{error.filename or 'jounce'}: {error.strerror or error}", file=sys.stderr)
        sys.exit(1)
