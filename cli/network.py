"""Commands for road networks: their stores and their routes."""

from pathlib import Path
from typing import Annotated

import typer

from jounce.cli import options
from jounce.cli.terminal import print_json, status_line
from jounce.core.errors import InputError
from jounce.core.output import check_new, create

Network = Annotated[Path, typer.Argument(help="An OpenDRIVE file or a road store.")]


def store(
    network: Network,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .roads or .xodr file to write.")],
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Put an OpenDRIVE network into an SQLite road store, or take it out again.

    Example: jounce road store town.xodr --out town.roads
    """
    if out.suffix.lower() not in (".roads", ".xodr"):
        raise InputError(f"{out}: must end in .roads for a store, or .xodr for OpenDRIVE")
    check_new(out, force)
    with status_line() as line:
        line.show(f"Reading {network}", is_news=True)
        from jounce.terrain.opendrive.store import xml_of
        from jounce.terrain.opendrive.storing import open_store

        stored = open_store(network)[0]
        content = stored.content()
        content = content if out.suffix.lower() == ".roads" else xml_of(content, network)
        with create(out, force) as file:
            file.write(content)
    if json:
        print_json({"out": out, "roads": len(stored.roads)})
    else:
        print(f"Wrote {len(stored.roads)} roads to {out}.")


def route(
    scenario: options.Scenario,
    json: options.Json = False,
) -> None:
    """List the roads and lanes of a scenario's route. An OpenDRIVE file gives its default one.

    Example: jounce road route town.xodr
    """
    with status_line():
        from jounce.rt.catalogue import route_of

        legs = route_of(scenario)
    if json:
        print_json({"legs": [leg._asdict() for leg in legs]})
        return
    print(f"{'From, m':>9} {'Lane':>5}  Road")
    for leg in legs:
        print(f"{leg.start:9.0f} {leg.lane:5}  {leg.road}")
    print(f"{legs[-1].start + legs[-1].length:9.0f}        the end")
