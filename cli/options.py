"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from jounce.core.errors import InputError

Scenario = Annotated[str, typer.Argument(help="A scenario file, or a preset's name.")]
Rig = Annotated[str, typer.Option(help="A rig file, or a preset's name.")]
Duration = Annotated[
    str | None, typer.Option(metavar="S", help="Seconds to drive, in place of the scenario's.")
]
Vehicle = Annotated[
    str | None, typer.Option(help="A vehicle file or a preset's name, in place of the scenario's.")
]
Out = Annotated[Path | None, typer.Option(help="Record every tick to this file.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]
Rider = Annotated[
    str | None, typer.Option(metavar="NAME", help="Whose vibration dose this ride adds to.")
]
Unoccupied = Annotated[
    bool, typer.Option("--unoccupied", help="Nobody is aboard, so no dose is kept or limited.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def seconds(duration: str | None) -> float | None:
    from jounce.core.units import to_si

    try:
        return None if duration is None else to_si(duration, "s")
    except ValueError as error:
        raise InputError(f"--duration: {error}") from None
