"""Lay tables of hardpoints over a vehicle."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jounce.core.errors import InputError
from jounce.core.vectors import Vec, norm
from jounce.models.vehicle.importing.notes import Keys, Notes
from jounce.models.vehicle.importing.point_names import HUB, meaning, words_of
from jounce.models.vehicle.importing.point_table import Row, read_points
from jounce.models.vehicle.importing.refit import Points, points_of, refit

SYMMETRY = 1e-4  # m by which two rows for one point may differ
SHORTEST = 0.3  # of the vehicle's wheelbase: hubs closer than this each have their own origin


class TableOptions(NamedTuple):
    unit: str | None = None
    axle: str | None = None
    x_rearward: bool = False
    z_down: bool = False


def lay_over(vehicle: Keys, paths: Sequence[Path], options: TableOptions, notes: Notes) -> None:
    """`vehicle` has plain numbers in SI units, and is changed in place."""
    axles, suspensions = vehicle["axles"], vehicle["suspensions"]
    own = {point for suspension in suspensions.values() for point in points_of(suspension)}
    rows: dict[int, dict[str, Row]] = defaultdict(dict)
    for path in paths:
        for axle, point, row in _recognised(path, own, options, notes):
            _add(rows[_axle_index(axle, len(axles), row.place)], point, row, notes)

    hubs = {}
    for index, found in sorted(rows.items()):
        axle, points = (
            axles[index],
            {name: _left(row.point, options) for name, row in found.items()},
        )
        where = f"{next(iter(found.values())).place.rpartition(':')[0]}: axle {index + 1}"
        try:
            _check_axes(points)
            fitted, is_whole = refit(suspensions[axle["suspension"]], points, axle, index, notes)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        if sum(other["suspension"] == axle["suspension"] for other in axles) > 1:
            axle["suspension"] = f"{axle['suspension']}-{index + 1}"
        suspensions[axle["suspension"]] = fitted
        if is_whole:
            hubs[index] = points[HUB].x
    _space_axles(vehicle, hubs, notes)


def _recognised(
    path: Path, own: set[str], options: TableOptions, notes: Notes
) -> list[tuple[str, str, Row]]:
    """Each row that names a hardpoint, after its axle and that point."""
    rows, guess = read_points(path, options.unit)
    notes.sources.append(path.name)
    if guess:
        notes.assume(f"{path.name}: has no unit; by their size the numbers are in {guess}")
    in_name = {"front", "rear"} & set(words_of(path.stem))
    usual = options.axle or (in_name.pop() if len(in_name) == 1 else "")
    found = []
    for row in rows:
        if not (meant := meaning(row.name, own)):
            notes.drop(f"{path.name}: {row.name[:60]!r} is no hardpoint that Jounce has")
            continue
        if not (axle := row.axle or meant.axle or usual):
            notes.assume(f"{path.name}: points that name no axle are the front's; see --axle")
        found.append((axle or "front", meant.point, row))
    if not found:
        raise InputError(
            f"{path}: none of its names is known; use such as lca_front, lca_rear, lca_outer, "
            "uca_front, tierod_inner and wheel_center"
        )
    return found


def _axle_index(word: str, count: int, place: str) -> int:
    known = {"front": 0, "f": 0, "rear": count - 1, "r": count - 1}
    known |= {str(index + 1): index for index in range(count)}
    if word.lower() not in known:
        raise InputError(
            f"{place}: there is no axle {word[:20]!r}; use front, rear or 1 to {count}"
        )
    return known[word.lower()]


def _left(point: Vec, options: TableOptions) -> Vec:
    x, y, z = point
    return Vec(-x if options.x_rearward else x, abs(y), -z if options.z_down else z)


def _add(found: dict[str, Row], point: str, row: Row, notes: Notes) -> None:
    first = found.setdefault(point, row)
    gap = norm(_left(first.point, TableOptions()) - _left(row.point, TableOptions()))
    if gap > SYMMETRY and first.point.y * row.point.y > 0:
        raise InputError(
            f"{row.place}: {row.name[:60]!r} is given at {first.place} too; remove one, or say "
            "whose each is in a column `axle`"
        )
    if gap > SYMMETRY:
        notes.drop(
            f"{row.name[:60]!r}: is {gap * 1000:.1f} mm from the mirror of {first.name[:60]!r}, "
            "which serves both sides"
        )


def _check_axes(points: Points) -> None:
    for first, second, axis, problem in (
        (
            "lower_arm.front_pivot",
            "lower_arm.rear_pivot",
            0,
            "behind its rear one; {} --x-rearward",
        ),
        ("upper_arm.ball", "lower_arm.ball", 2, "below the lower arm's; {} --z-down"),
    ):
        if first in points and second in points and points[first][axis] < points[second][axis]:
            raise InputError(f"{first} is {problem.format('add or remove')}")


def _space_axles(vehicle: Keys, hubs: dict[int, float], notes: Notes) -> None:
    """Stretch the wheelbase about the chassis's centre, which keeps each axle's share of weight."""
    axles, last = vehicle["axles"], len(vehicle["axles"]) - 1
    if not {0, last} <= set(hubs):
        return
    now = [
        a["position"] + vehicle["suspensions"][a["suspension"]]["wheel"]["centre"][0] for a in axles
    ]
    stretch, centre = (hubs[0] - hubs[last]) / (now[0] - now[last]), vehicle["chassis"]["centre"][0]
    if abs(stretch) < SHORTEST:
        notes.assume("each axle's points have their own origin, so the wheelbase stays")
        return
    if stretch < 0:
        raise InputError("the table's front wheel is behind its rear; add or remove --x-rearward")
    front = centre + stretch * (now[0] - centre)
    for index, (axle, hub) in enumerate(zip(axles, now, strict=True)):
        wanted = (
            front + hubs[index] - hubs[0] if index in hubs else centre + stretch * (hub - centre)
        )
        axle["position"] += wanted - hub
    notes.assume(
        f"the wheelbase is the table's, {hubs[0] - hubs[last]:.4g} m, with the chassis's centre "
        "at the same share of it as before"
    )
