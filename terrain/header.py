"""Which column of a profile is which, and in what unit."""

import re
from typing import NamedTuple

from jounce.core.table import SPACES, Row, Table, Title
from jounce.core.units import scale

EXAMPLE = "distance_m,left_m,right_m"
DEPTH = "depth"

_ROLES = {
    "distance": {"distance", "dist", "station", "chainage", "position", "x", "s", "u"},
    "left": {"left", "l", "lwp", "lwt", "zl", "lelev"},
    "right": {"right", "r", "rwp", "rwt", "zr", "relev"},
    "height": {"height", "elevation", "elev", "profile", "z", "h"},
}
_NAMES = set().union(
    *_ROLES.values(), {DEPTH, "track", "wheel", "path", "wheelpath", "road", "side"}
)
_ACROSS = {"y", "northing"}  # beside one of these, x is a map coordinate and not a distance
SIDES = ("left", "right")
_USUAL_ORDER = ("distance", *SIDES)
_LAYOUTS = [list(_USUAL_ORDER), *(sorted(["distance", one]) for one in (*SIDES, "height", DEPTH))]

_MARKS = {'"': "in", "'": "ft"}
_SURVEYORS_UNITS = {"mil": "thou", "mils": "thou", "us survey ft": "survey_foot"}  # for pint
_NOT_METRES = r"[mcµμ]m|(?:milli|centi|kilo)met(?:re|er)s?|ft|feet|foot|inch(?:es)?|mils?|yd|yards?"
_BRACKETED = re.compile(r"[(\[]\s*([^)\]]*?)\s*[)\]]")
_WORD = re.compile(r"""(?:[^\W\d_]|\?)+|\d[\d.,e/-]*\d|["']$""")
_is_length = re.compile(rf"""{_NOT_METRES}|k?m|met(?:re|er)s?|in|mi|miles?|["']""").fullmatch
# In prose, "in" before a word is no unit, and "km" by a number is a place, a length or a speed.
_find_other_unit = re.compile(
    rf"(?<![a-z])(?:{_NOT_METRES}|in(?![\s_-]+\w)|(?<!\d)(?<!\d )(?:km|mi|miles)(?!.?h\b|.?\d))"
    r"(?![a-z])",
    re.IGNORECASE,
).search


class Column(NamedTuple):
    number: int  # from 0
    metres: float  # per unit of the file


def find_columns(table: Table) -> tuple[dict[str, Column], int]:
    """The columns to read, by role, and how many columns the table has."""
    header = _find_header(table)
    row = header.row if header else table.first_row
    names = _names(table, header) if header else _usual_names(table)
    roles = _roles(names)
    _check_roles(table, row, names, roles)
    used = {role: number for number, role in enumerate(roles) if role}
    units = [_unit(names[number]) for number in used.values()]
    try:
        scales = [metres_per(unit) for unit in units]
    except ValueError as error:
        raise table.error_at(row, f"{error}, in a header such as {EXAMPLE}") from None
    if not all(units):
        _refuse_half_named_units(table, row, scales)
    return dict(zip(used, map(Column, used.values(), scales), strict=True)), len(names)


def metres_per(unit: str) -> float:
    """No unit is metres. Raises ValueError for one that is not a length."""
    unit = unit.rstrip(".") or "m"
    return scale(_SURVEYORS_UNITS.get(unit, unit), "m")


def _find_header(table: Table) -> Title | None:
    """The title that names most roles, whether it fits the rows or not; else the last like one."""
    titles = table.split_titles()[::-1]
    best = max(titles, key=_roles_named, default=None)
    if best and _roles_named(best) > 1:
        return best
    return next((title for title in titles if table.could_head(title)), None)


def _roles_named(title: Title) -> int:
    roles = [role for role in map(role_of, title.cells) if role]
    is_prose = title.separator == SPACES and 2 * len(roles) < len(title.cells)
    return 0 if is_prose else len(set(roles))


def _names(table: Table, header: Title) -> list[str]:
    """One for each column. A row of units joins the names above it."""
    names, below = header.cells, table.cells_below(header)
    units = [cell.strip("()[] ") for cell in below]
    if len(units) >= len(names) and any(_is_length(unit.lower().rstrip(".")) for unit in units):
        is_prose = any(" " in cell and not _BRACKETED.fullmatch(cell) for cell in below)
        if not is_prose and (len(units) == len(names) or header.separator != SPACES):
            names = [f"{name} ({unit})" for name, unit in zip(names, units, strict=False)]
    return table.fitted(header._replace(cells=names))


def _usual_names(table: Table) -> list[str]:
    if len(table.numeric_columns) > len(_USUAL_ORDER):
        fix = f"put a header such as {EXAMPLE} directly above the numbers"
        raise table.error_at(table.first_row, f"cannot tell which column is which; {fix}")
    order = _USUAL_ORDER if len(table.numeric_columns) > 2 else ("distance", "height")
    names = dict(zip(table.numeric_columns, order, strict=True))
    return [names.get(number, "") for number in range(table.numeric_columns[-1] + 1)]


def _roles(names: list[str]) -> list[str]:
    """Texture scanners call their heights depths. Beside a track, a depth is something else."""
    roles = [role_of(name) for name in names]
    if set(roles) >= set(SIDES):  # a third height is the centre's, or a satellite receiver's
        return ["" if role == "height" else role for role in roles]
    if set(roles) - {"", "distance"}:
        return roles
    return [DEPTH if _words(name)[:1] == [DEPTH] else role_of(name) for name in names]


def _check_roles(table: Table, row: Row, names: list[str], by_column: list[str]) -> None:
    roles = sorted(filter(None, by_column))
    others = [names[number] for number in table.numeric_columns if not by_column[number]]
    # One side among other numbers may really be two, one of them not recognised.
    is_doubtful = len(roles) == 2 and any(
        name and (set(SIDES) & set(roles) or _ACROSS & set(_words(name))) for name in others
    )
    if roles not in _LAYOUTS or is_doubtful:
        unknown = ", ".join(repr(name[:40]) for name in names[:20] if name and not role_of(name))
        raise table.error_at(
            row,
            f"cannot tell which column is which (found: {', '.join(roles[:20]) or 'none'}; "
            f"not recognised: {unknown or 'none'}); name them {EXAMPLE} or distance_m,height_m",
        )


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name.replace("\ufffd", "?"))
    return _WORD.findall(spaced.lower())


def role_of(name: str) -> str:
    """Empty for a column that is not used. A last word alone is no role: `speed_x`, `time_s`."""
    words = [word for word in _words(name) if not word[0].isdigit()]
    role = next((role for role, names in _ROLES.items() if names & {*words[:1], *words[:-1]}), "")
    for side in SIDES:
        if side in words or (role == "height" and _ROLES[side] & set(words)):
            return side
    return role


def _unit(name: str) -> str:
    """Empty if there is none. Units that disagree, or a factor, stay in it, to be refused."""
    words = _words(_BRACKETED.sub(" ", name))
    stated = [word for word in words if word not in _NAMES]
    if len(words) > 1 and words[-1] in ("s", "h"):  # as a last word, these are times
        stated.append(words[-1])
    stated += [text for text in _BRACKETED.findall(name.lower()) if text and text not in _NAMES]
    earlier = [word for word in stated[:-1] if _is_length(word) or word[0].isdigit()]
    parts = [word for word in earlier if word != "in"] + stated[-1:]  # "left in mm"
    return " ".join(dict.fromkeys(_MARKS.get(part, part) for part in parts))


def _refuse_half_named_units(table: Table, header: Row, scales: list[float]) -> None:
    """A column with no unit is in metres, unless anything else in the file suggests otherwise."""
    fix = "give every column its unit, as in distance_m,left_mm,right_mm"
    if any(metres != 1 for metres in scales):
        raise table.error_at(header, f"only some columns have a unit; {fix}")
    for row in table.titles:
        if found := _find_other_unit(row.text):
            raise table.error_at(row, f"mentions {found[0]!r}; {fix}")
