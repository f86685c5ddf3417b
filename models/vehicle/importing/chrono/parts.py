"""Gather the files of one vehicle: those given, those that it names, and those beside it."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from jounce.core.errors import InputError
from jounce.models.vehicle.importing.chrono import tyres
from jounce.models.vehicle.importing.chrono.files import Library, Node, parse
from jounce.models.vehicle.importing.chrono.powertrain import ENGINES, TRANSMISSIONS
from jounce.models.vehicle.importing.notes import Notes

KINDS = ("Vehicle", "Engine", "Transmission", "Tire", "Steering", "Driveline")
MOST_SEARCHED = 200  # files


class Parts(NamedTuple):
    vehicle: Node
    engine: Node
    transmission: Node
    tyre: Node
    driveline: Node
    steering: Node


def gather(paths: Sequence[Path], library: Library, notes: Notes) -> Parts:
    given = _by_kind([library.open(path) for path in paths])
    if "Vehicle" not in given:
        raise InputError(f'{paths[0]}: is only a part; also give the file whose Type is "Vehicle"')
    vehicle = given["Vehicle"]
    vehicle.template(["WheeledVehicle"])
    axle = vehicle["Axles"].items()[0]
    if "Tire" not in given and "Tire Input File" in axle:
        given["Tire"] = library.follow(axle["Tire Input File"], "Tire")

    def beside(kind: str, templates: Sequence[str]) -> Node:
        return given.get(kind) or library.open(_search(vehicle.path, kind, templates, notes))

    def named(kind: str, owner: Node) -> Node:
        reference = owner["Input File"]
        return given.get(kind) or library.follow(reference, kind)

    transmission = beside("Transmission", TRANSMISSIONS)
    is_map = transmission["Template"].text().endswith("SimpleMap")  # Chrono's demos pair these
    return Parts(
        vehicle,
        beside("Engine", sorted(ENGINES, key=lambda name: is_map and name != "EngineSimpleMap")),
        transmission,
        beside("Tire", tyres.TEMPLATES),
        named("Driveline", vehicle["Driveline"]),
        named("Steering", vehicle["Steering Subsystems"].items()[0]),
    )


def _by_kind(files: list[Node]) -> dict[str, Node]:
    given: dict[str, Node] = {}
    for file in files:
        if (kind := file["Type"].text()) not in KINDS:
            fix = f"give files of the types {', '.join(KINDS)}"
            raise file["Type"].error(f"{kind[:40]!r} cannot be imported by itself; {fix}")
        if given.setdefault(kind, file) is not file:
            raise file.error(f"is a second {kind} file, after {given[kind].path}; give one")
    return given


def _search(vehicle: Path, kind: str, templates: Sequence[str], notes: Notes) -> Path:
    """Chrono keeps a model's parts in folders beside `vehicle`. The first template is preferred."""
    own = vehicle.absolute().parent
    root = own.parent if own.name.lower() == "vehicle" else own
    folders = (own, root / "powertrain", root / "tire")
    found = set()
    for path in islice(chain(*(sorted(each.glob("*.json")) for each in folders)), MOST_SEARCHED):
        with suppress(InputError):  # a broken file that nobody asked for is no concern
            file = parse(path)
            if file["Type"].text() == kind:
                found.add((templates.index(file.template(templates)), path))
    if not found:
        raise InputError(
            f"{vehicle}: names no {kind.lower()}, and none that can be imported is beside it; "
            f"add a file to the command whose Template is one of {', '.join(templates)}"
        )
    chosen, *others = (path for _, path in sorted(found))
    choice = f"; to take {' or '.join(path.name for path in others[:5])}, add it to the command"
    notes.assume(f"{kind.lower()}: {chosen.name}, found beside the vehicle{choice * bool(others)}")
    return chosen
