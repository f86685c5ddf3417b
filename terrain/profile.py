"""Measured road profiles: a table of distance and one or two heights."""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jounce.core.errors import InputError
from jounce.core.files import as_text, read_bytes
from jounce.core.records import Floats
from jounce.core.table import Table, read_table
from jounce.core.units import scale

MAX_BYTES = 200_000_000
MAX_COORDINATE = 1e7  # m
STEEPEST = 1.0  # median slope beyond which heights cannot be in the unit assumed
GRADE_BASE = 20.0  # m of road whose grade an apron continues

_ROLES = {
    "distance": {"distance", "dist", "station", "chainage", "position", "x", "s", "u"},
    "left": {"left", "l", "lwp", "lwt", "zl"},
    "right": {"right", "r", "rwp", "rwt", "zr"},
    "height": {"height", "elevation", "elev", "profile", "z", "h"},
}
_FILLER = {"track", "wheel", "path", "wheelpath", "road", "side"}
_EXAMPLE = "distance_m,left_m,right_m"


class Profile(NamedTuple):
    distance: Floats
    left: Floats
    right: Floats

    def __str__(self) -> str:
        distance, left, right = (f"{values.min():g} to {values.max():g} m" for values in self)
        return f"of {len(self.distance)} rows from {distance}; left {left}, right {right}"

    def with_aprons(self, length: float) -> "Profile":
        """Continue each end smoothly at the road's own grade, to start and stop on."""
        middle = (self.left + self.right) / 2
        ends = self.distance[[0, -1]]
        outward = np.array([-1.0, 1.0])
        base = min(GRADE_BASE, ends[1] - ends[0])
        inside = np.interp(ends - outward * base, self.distance, middle)
        rise = (middle[[0, -1]] - inside) * length / base

        def extended(values: Floats, steps: Floats) -> Floats:
            return np.concatenate([[values[0] + steps[0]], values, [values[-1] + steps[1]]])

        return Profile(*map(extended, self, (outward * length, rise, rise)))


def read_profile(path: Path) -> tuple[Profile, str]:
    """Return the profile in metres, and the file's SHA-256."""
    content = read_bytes(path, MAX_BYTES)
    table = read_table(as_text(content, path), path)
    tracks = {role: table.values[:, column] * factor for role, (column, factor) in _roles(table)}
    left = tracks.get("left", tracks.get("right", tracks.get("height")))
    assert left is not None
    profile = Profile(tracks["distance"], left, tracks.get("right", left))
    _check(profile, table)
    return profile, hashlib.sha256(content).hexdigest()


def _roles(table: Table) -> list[tuple[str, tuple[int, float]]]:
    """Say which column is which, and how many metres its unit is."""
    width, place = table.values.shape[1], f"{table.path}:{table.header_line or table.lines[0]}"
    named = [_read_header(header) for header in table.headers]
    found = [(role, (column, factor)) for column, (role, factor) in enumerate(named) if role]
    roles = sorted(role for role, _ in found)
    if len(named) == width:
        if roles == ["distance", "left", "right"]:
            return found
        if width == len(roles) == 2 and roles[0] == "distance" != roles[1]:
            return found
    elif not any(role or factor != 1 for role, factor in named) and width <= 3:  # a title at most
        order = ("distance", "left", "right")[:width]
        return [(role, (column, 1.0)) for column, role in enumerate(order)]
    raise InputError(
        f"{place}: cannot tell which of the {width} columns is which; "
        f"put a header such as {_EXAMPLE} directly above them"
    )


def _read_header(header: str) -> tuple[str | None, float]:
    words = re.findall(r"[^\W\d_]+|\ufffd\w*", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", header))
    words = [word.lower() for word in words]
    role = next((role for role, names in _ROLES.items() if names & set(words[:3])), None)
    if role == "distance" and {"left", "right"} & set(words):
        role = "left" if "left" in words else "right"
    known = _FILLER.union(*_ROLES.values())
    rest = [word for word in words if word not in known]
    if len(rest) > 1 and rest[-2] == "in":  # "height in mm"
        del rest[-2]
    if role == "distance" and words[-1] == "s" and len(words) > 1:
        return None, 1.0  # seconds
    if not rest:
        return role, 1.0
    try:
        return role, scale(rest[-1], "m")
    except ValueError:
        if role is None or not re.search(rf"[_\s(\[/]{re.escape(rest[-1])}[)\]]?$", header.lower()):
            return role, 1.0
        return None, 1.0


def _check(profile: Profile, table: Table) -> None:
    if len(profile.distance) < 2:
        raise table.error(0, "a profile needs at least two rows")
    if (far := np.flatnonzero(np.abs(profile).max(axis=0) > MAX_COORDINATE)).size:
        raise table.error(far[0], f"a value is beyond {MAX_COORDINATE:g} m; check it and its unit")
    steps = np.diff(profile.distance)
    if (back := np.flatnonzero(steps <= 0)).size:
        before, after = profile.distance[back[0] : back[0] + 2]
        raise table.error(
            back[0] + 1,
            f"distance goes from {before:g} m to {after:g} m but must increase; "
            "sort the rows and remove repeats",
        )
    slope = max(np.median(np.abs(np.diff(track)) / steps) for track in profile[1:])
    if slope > STEEPEST:
        raise table.error(
            0,
            f"most of this road is steeper than {STEEPEST:.0%}, so the units look wrong; "
            "name them in the header, such as distance_m,left_mm,right_mm",
        )
