"""The `jounce` command."""

import os
import sys
from typing import Annotated

import typer

import jounce
from jounce.cli import files, offline, ride
from jounce.core.errors import InputError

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
    files.new,
    files.check,
    files.presets,
):
    app.command()(command)
vehicle = typer.Typer(
    no_args_is_help=True, help="Look at a vehicle.\n\nExample: jounce vehicle info truck-6x6"
)
vehicle.command()(files.info)
app.add_typer(vehicle, name="vehicle")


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
    try:
        app(prog_name="jounce")
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"{error.filename or 'jounce'}: {error.strerror or error}", file=sys.stderr)
        sys.exit(1)
