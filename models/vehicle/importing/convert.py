"""From the files that a user gives to a vehicle that has been checked."""

import os
from collections.abc import Sequence
from pathlib import Path

from jounce.core.errors import InputError
from jounce.models.vehicle.importing.chrono.vehicle import convert
from jounce.models.vehicle.importing.hardpoints import TableOptions, lay_over
from jounce.models.vehicle.importing.notes import Keys, Notes
from jounce.models.vehicle.importing.stance import design_preloads
from jounce.models.vehicle.importing.travel import make_room
from jounce.models.vehicle.spec import MOST_STEER, Vehicle, load_vehicle

MOST_SOURCES = 20
TABLES = (".csv", ".tsv", ".txt")


def import_vehicle(
    sources: Sequence[Path], folder: Path, like: str | None, options: TableOptions
) -> tuple[Keys, Notes]:
    """`folder` is where the vehicle's file will be."""
    chrono, tyres, tables = _sorted(sources, like)
    notes, name, rack = Notes(), str(sources[0]), 0.0
    if like is None:
        keys, rack = convert(chrono, notes)
    else:
        keys = _plain(load_vehicle(like))
        notes.assume(f"all but the hardpoints is that of {Path(like).name}")
    for tir in tyres:
        keys["tyre"] = {"tir": tir}
        notes.assumed[:] = [note for note in notes.assumed if not note.startswith("tyre")]
    if tir := keys["tyre"].get("tir"):
        keys["tyre"]["tir"] = os.path.relpath(os.path.realpath(tir), os.path.realpath(folder))
        notes.sources.append(tir.name)
        notes.assume(f"tyre: stays in {tir.name}; `jounce check` on it lists what it leaves out")
    vehicle = _checked(keys, folder, name)
    if rack:
        angle = min(rack / abs(vehicle.rack_per_radian), 0.99 * MOST_STEER)
        keys["steering"]["lock"] = round(angle * vehicle.steering.ratio, 4)
        notes.assume("steering.lock: from the gear's travel, not the vehicle's nominal angle")
    if tables:
        keys, name = _plain(_checked(keys, folder, name)) | {"tyre": keys["tyre"]}, str(tables[0])
        lay_over(keys, tables, options, notes)
        _stand(keys, _checked(keys, folder, name), name, notes)
    make_room(keys, lambda changed: _checked(changed, folder, name), notes)
    return keys, notes


def _sorted(sources: Sequence[Path], like: str | None) -> list[list[Path]]:
    """Chrono's files, tyre property files and tables."""
    if len(sources) > MOST_SOURCES:
        raise InputError(f"give {MOST_SOURCES} files at most; a vehicle names its own parts")
    kinds = ((".json",), (".tir",), TABLES)
    chrono, tyres, tables = ([p for p in sources if p.suffix.lower() in kind] for kind in kinds)
    for path in set(sources) - {*chrono, *tyres, *tables}:
        raise InputError(f"{path}: give Chrono's .json files, a .tir file, or hardpoints as .csv")
    if len(tyres) > 1:
        raise InputError(f"{tyres[1]}: one tyre serves every wheel; give one .tir file")
    if chrono and like is not None:
        raise InputError(f"{chrono[0]}: Chrono's files give the whole vehicle; leave out --like")
    if not chrono and like is None:
        raise InputError(f"{sources[0]}: is no whole vehicle; name one for the rest: --like sedan")
    return [chrono, tyres, tables]


def _plain(vehicle: Vehicle) -> Keys:
    return vehicle.model_dump(mode="json", exclude_unset=True, exclude_none=True)


def _checked(keys: Keys, folder: Path, name: str) -> Vehicle:
    try:
        return load_vehicle(keys, folder)
    except InputError as error:
        raise InputError(f"{name}: would not make a valid vehicle:\n{error}") from None


def _stand(keys: Keys, vehicle: Vehicle, name: str, notes: Notes) -> None:
    try:
        preloads = design_preloads(vehicle)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    for index, preload in preloads.items():
        keys["axles"][index]["preload"] = round(preload, 1)
    if preloads:
        notes.assume("each axle's preload is set so that the vehicle stands at its design pose")
    else:
        notes.assume("the preloads stay as they were, since an axle is not on the chassis")
