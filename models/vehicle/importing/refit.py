"""Give one suspension new hardpoints, and keep its masses, springs and dampers."""

import copy
import math
from collections.abc import Iterator
from functools import reduce
from typing import Any

from jounce.core.errors import InputError
from jounce.core.vectors import ZERO, Vec, norm
from jounce.models.vehicle.importing.notes import Keys, Notes
from jounce.models.vehicle.importing.point_names import HUB

Points = dict[str, Vec]  # by their keys, as "lower_arm.ball"

ARM = ("front_pivot", "rear_pivot", "ball")
ENDS = ("inner", "outer")
STRUTS = ("spring", "damper")
EVERY_CORNER = {HUB, "tie_rod.inner", "tie_rod.outer"}
WISHBONES = EVERY_CORNER | {f"{arm}.{key}" for arm in ("lower_arm", "upper_arm") for key in ARM}
MACPHERSON = EVERY_CORNER | {*(f"lower_arm.{k}" for k in ARM), "damper.inner", "damper.outer"}
NEAR = 0.25  # m that a table of only some points may move one
ARM_SHARES = {"lower_arm": 0.4, "upper_arm": 0.15}  # typical, of the upright's mass


def points_of(keys: Keys, prefix: str = "") -> Points:
    points: Points = {}
    for key, value in keys.items():
        if isinstance(value, dict):
            points |= points_of(value, f"{prefix}{key}.")
        elif key in ARM + ENDS or prefix + key == HUB:
            points[prefix + key] = Vec(*value)
    return points


def refit(old: Keys, table: Points, axle: Keys, index: int, notes: Notes) -> tuple[Keys, bool]:
    """With whether the table gave the whole linkage, in which case its origin can be anywhere."""
    name, before = f"axle {index + 1}", points_of(old)
    if old["type"] not in ("double-a-arm", "macpherson", "multi-link"):
        raise InputError(f"its suspension is of type {old['type']}; choose another --like vehicle")
    new = _retyped(old, table, name, notes)
    wanted = points_of(new)
    for point in sorted(set(table) - set(wanted)):
        notes.drop(f"{name}: a {new['type']} suspension has no {point}")
    missing = [p for p in wanted if p not in table and not p.startswith((*STRUTS, "strut"))]
    table = {point: at for point, at in table.items() if point in wanted}
    if missing:
        origin = _own_origin(table, before, axle, missing)
        notes.assume(f"{name}: keeps its {', '.join(missing)}")
    else:
        origin = (table[HUB] - before[HUB])._replace(y=0.0)
        notes.assume(f"{name}: the points are shifted together, so that its hub stays in x and z")
    placed = {point: at - origin for point, at in table.items()}
    if not missing:
        placed = _strut_mounts(new, placed, name, notes) | placed
    if new["type"] == "macpherson":
        placed |= {f"strut.{e}": placed[f"damper.{e}"] for e in ENDS if f"damper.{e}" in placed}
    _move(new, placed)
    notes.assume(
        f"{name}: keeps its masses, inertias, alignment, and its struts' rates and strokes"
    )
    return new, not missing


def _retyped(old: Keys, table: Points, name: str, notes: Notes) -> Keys:
    """A whole table says what kind of suspension it is."""
    has_upper_arm = any(point.startswith("upper_arm") for point in table)
    kind, needed = ("double-a-arm", WISHBONES) if has_upper_arm else ("macpherson", MACPHERSON)
    if kind == old["type"] or not needed <= set(table):
        return copy.deepcopy(old)
    notes.assume(f"{name}: becomes a {kind} suspension; any new arm has a typical mass")
    new: Keys = {"type": kind}
    for arm in list(ARM_SHARES)[: 1 + has_upper_arm]:
        mass = ARM_SHARES[arm] * old["upright"]["mass"]
        moment = mass * math.dist(table[f"{arm}.ball"], table[f"{arm}.rear_pivot"]) ** 2 / 12
        unplaced = dict.fromkeys((*ARM, "centre"), ZERO)
        new[arm] = old.get(arm) or unplaced | {
            "mass": mass,
            "inertia": [moment, moment, 2 * moment],
        }
    if not has_upper_arm:
        new["strut"] = dict.fromkeys(ENDS, ZERO)
    new = copy.deepcopy(new | {key: old[key] for key in ("upright", "wheel", "tie_rod", *STRUTS)})
    for strut in STRUTS:
        new[strut].pop("on", None)
    return new


def _own_origin(table: Points, before: Points, axle: Keys, missing: list[str]) -> Vec:
    """Some points alone must be in the vehicle's axes, from its origin or from the axle's."""
    for origin in (ZERO, Vec(axle["position"], 0.0, axle.get("height", 0.0))):
        if table and all(norm(at - origin - before[point]) < NEAR for point, at in table.items()):
            return origin
    raise InputError(
        f"lacks {', '.join(missing)}; add them, or give points within {NEAR} m of the vehicle's "
        "own, from its origin or the axle's"
    )


def _strut_mounts(new: Keys, placed: Points, name: str, notes: Notes) -> Points:
    """For those that a whole table leaves out."""
    mounts, before = {}, points_of(new)
    for strut, other in (STRUTS, STRUTS[::-1]):
        for end in ENDS:
            if (point := f"{strut}.{end}") in placed:
                continue
            if f"{other}.{end}" in placed:
                mounts[point] = placed[f"{other}.{end}"]
                notes.assume(f"{name}: {point} is at the {other}'s, as in a coil-over")
            else:
                mounts[point] = before[point] + placed[HUB] - before[HUB]
                notes.assume(f"{name}: {point} is where it was, seen from the hub")
    return mounts


def _move(suspension: Keys, placed: Points) -> None:
    """Each body follows its points, and each strut's lengths follow its span."""
    before = points_of(suspension)
    spans = [math.dist(*(suspension[strut][end] for end in ENDS)) for strut in STRUTS]
    for point, at in placed.items():
        *path, key = point.split(".")
        _below(suspension, path)[key] = list(at)
    after = points_of(suspension)
    for body, points in _bodies(suspension):
        shift = sum((after[point] - before[point] for point in points), ZERO) * (1 / len(points))
        body["centre"] = list(Vec(*body["centre"]) + shift)
    for strut, span in zip((suspension[strut] for strut in STRUTS), spans, strict=True):
        longer = math.dist(strut["inner"], strut["outer"]) - span
        for keys in (strut, strut.get("bump_stop", {}), strut.get("rebound_stop", {})):
            for key in {"free_length", "length"} & set(keys):
                keys[key] += longer
    for name in {point.rpartition(".")[0] for point in placed}:
        _below(suspension, name.split(".")).pop("length", None)  # a rod's, as it was adjusted


def _below(keys: Keys, path: list[str]) -> Any:
    return reduce(dict.__getitem__, path, keys)


def _bodies(suspension: Keys) -> Iterator[tuple[Keys, list[str]]]:
    """Each with the points that carry it."""
    yield suspension["upright"], [HUB]
    for arm in ARM_SHARES.keys() & suspension.keys():
        yield suspension[arm], [f"{arm}.{key}" for key in ARM]
    for name, link in suspension.get("links", {}).items():
        if "body" in link:
            yield link["body"], [f"links.{name}.{end}" for end in ENDS]
