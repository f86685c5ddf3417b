"""Commands that make, check and describe users' files."""

from pathlib import Path
from typing import Annotated

import typer

from jounce.cli import options
from jounce.cli.terminal import print_json, status_line
from jounce.core.errors import InputError


def new(folder: Annotated[Path, typer.Argument(help="Where to put the files.")]) -> None:
    """Write a commented scenario, vehicle and rig to edit.

    Example: jounce new lab
    """
    from jounce.rt.catalogue import write_starter

    for path in write_starter(folder):
        print(path)
    print(f"Next: jounce run {folder / 'scenario.yaml'} --rig {folder / 'rig.yaml'}")


def check(
    files: Annotated[list[str], typer.Argument(help="Scenario, rig, vehicle or ground files.")],
    vehicle: options.Vehicle = None,
    json: options.Json = False,
) -> None:
    """Validate files without moving anything.

    Example: jounce check lab/scenario.yaml lab/rig.yaml road.csv
    """
    results, problems = [], []
    with status_line():
        from jounce.rt.catalogue import check_file

        for file in files:
            try:
                message = check_file(file, vehicle)
                results.append({"file": file, "valid": True, "message": message})
            except InputError as error:
                results.append({"file": file, "valid": False, "message": str(error)})
                problems.append(str(error))
    if json:
        print_json({"valid": not problems, "files": results})
    else:
        for result in results:
            if result["valid"]:
                print(f"{result['file']}: {result['message']}")
    if problems:
        raise InputError("\n".join(problems))


def presets(json: options.Json = False) -> None:
    """List the built-in scenarios, vehicles and rigs.

    Example: jounce presets
    """
    from jounce.rt.catalogue import list_presets

    found = list_presets()
    if json:
        print_json(found)
        return
    for kind, described in found.items():
        print(f"{kind}:")
        for name, description in described.items():
            print(f"  {name:20} {description}")
