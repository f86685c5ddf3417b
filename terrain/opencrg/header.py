"""The text at the top of an OpenCRG file."""

import codecs
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from jounce.core.errors import InputError

MAX_HEADER_BYTES = 10_000_000

_LINE_END = re.compile(rb"\r\n|\r|\n")
_DATA_MARK = re.compile(rb"[\r\n] *\$\$\$\$[^\r\n]*(\r\n|\r|\n|\Z)")


class Allowed(NamedTuple):
    low: float
    high: float
    is_code: bool = False


def _keys(prefix: str, endings: str, allowed: Allowed) -> dict[str, Allowed]:
    return {prefix + ending: allowed for ending in endings.split()}


_PLACE, _HEIGHT, _ACROSS = Allowed(-1e8, 1e8), Allowed(-1e4, 1e4), Allowed(-1e4, 1e4)
_ANGLE, _GRADIENT, _STEP = Allowed(-1e4, 1e4), Allowed(-10, 10), Allowed(1e-6, 1e4)
_KEYS = {
    "ROAD_CRG": {
        **_keys("REFERENCE_LINE_", "START_U START_X START_Y END_U END_X END_Y", _PLACE),
        **_keys("REFERENCE_LINE_", "START_Z END_Z", _HEIGHT),
        **_keys("REFERENCE_LINE_", "START_PHI END_PHI", _ANGLE),
        **_keys("REFERENCE_LINE_", "START_S END_S START_B END_B", _GRADIENT),
        **_keys("", "REFERENCE_LINE_INCREMENT LONG_SECTION_V_INCREMENT", _STEP),
        **_keys("LONG_SECTION_V_", "RIGHT LEFT", _ACROSS),
    },
    "ROAD_CRG_OPTS": {
        **_keys("BORDER_MODE_", "U V", Allowed(0, 4, is_code=True)),
        **_keys("BORDER_OFFSET_", "U V", _HEIGHT),
        **_keys("BORDER_SMOOTH_", "UBEG UEND", Allowed(0, 1e8)),
        "REFLINE_CONTINUATION": Allowed(0, 1, is_code=True),
    },
    "ROAD_CRG_MODS": {
        **_keys("SCALE_", "Z_GRID SLOPE BANKING CURVATURE", Allowed(-1e4, 1e4)),
        **_keys("SCALE_", "LENGTH WIDTH", Allowed(1e-3, 1e3)),
        "GRID_NAN_MODE": Allowed(0, 2, is_code=True),
        **_keys("", "GRID_NAN_OFFSET REFPOINT_Z REFLINE_OFFSET_Z", _HEIGHT),
        **_keys("", "REFPOINT_PHI REFLINE_OFFSET_PHI", _ANGLE),
        **_keys("REFPOINT_", "U_FRACTION V_FRACTION", Allowed(-1e3, 1e3)),
        **_keys("REFPOINT_", "U V U_OFFSET V_OFFSET X Y", _PLACE),
        **_keys("REFLINE_", "OFFSET_X OFFSET_Y ROTCENTER_X ROTCENTER_Y", _PLACE),
    },
}
# These place the road on the globe, or steer the C library's searches and messages.
_WITHOUT_EFFECT = re.compile(
    r"REFERENCE_LINE_(OFFSET_\w+|\w+_(LON|LAT|ALT))|(REFLINE_SEARCH|WARN|LOG|CHECK)_\w+"
)

Settings = dict[str, float]


class Line(NamedTuple):
    path: Path
    number: int
    text: str  # without its comment

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.path}:{self.number}: {problem}")


@dataclass
class Header:
    settings: dict[str, Settings] = field(default_factory=dict)  # by section, of those present
    definition: list[Line] = field(default_factory=list)  # of the data's format and columns
    references: list[Line] = field(default_factory=list)  # names of other files
    warnings: list[str] = field(default_factory=list)
    data_start: int | None = None  # byte
    data_line: int = 0


def read_header(content: bytes, path: Path) -> Header:
    mark = _DATA_MARK.search(content, 0, MAX_HEADER_BYTES)
    if not mark and len(content) > MAX_HEADER_BYTES:
        raise InputError(
            f"{path}: has no line of $$$$ in its first {MAX_HEADER_BYTES // 1_000_000} MB, so it"
            " is damaged or is not OpenCRG; get a fresh copy"
        )
    lines = _LINE_END.split(content[: mark.end() if mark else None].removeprefix(codecs.BOM_UTF8))
    header = Header(data_start=mark.end() if mark else None, data_line=len(lines))
    section = ""
    for number, raw in enumerate(lines, start=1):
        line = Line(path, number, raw.decode("latin-1").partition("!")[0].strip())
        # Indented, a dollar sign may be free text or start an environment variable.
        if (raw if section in ("CT", "ROAD_CRG_FILE") else raw.lstrip()).startswith(b"$"):
            section = "".join(line.text[1:].upper().split()[:1])
            if section in _KEYS:
                header.settings.setdefault(section, {})
            elif section == "ROAD_CRG_FILE":
                header.references.append(line._replace(text=""))
        elif line.text and not line.text.startswith("*"):
            _take(header, section, line)
    return header


def _take(header: Header, section: str, line: Line) -> None:
    if section == "KD_DEFINITION":
        header.definition.append(line)
    elif section == "ROAD_CRG_FILE":  # a long name runs over several lines
        name = line.text.encode("latin-1").decode(errors="surrogateescape")
        header.references[-1] = line._replace(text=header.references[-1].text + name)
    elif section in _KEYS:
        key, _, value = (part.strip().upper() for part in line.text.partition("="))
        if key in _KEYS[section]:
            header.settings[section][key] = _setting(line, key, value, _KEYS[section][key])
        elif not _WITHOUT_EFFECT.fullmatch(key):
            warning = line.error(f"{key[:40]!r} is no key of ${section}, and is ignored")
            header.warnings.append(str(warning))


def _setting(line: Line, key: str, text: str, allowed: Allowed) -> float:
    value = to_number(text)
    if not allowed.low <= value <= allowed.high or (allowed.is_code and value % 1):
        kind = "a whole number" if allowed.is_code else "a number"
        raise line.error(
            f"{key} must be {kind} from {allowed.low:g} to {allowed.high:g} (found {text[:40]!r})"
        )
    return value


def to_number(text: str) -> float:
    """NaN for what is no number. Fortran writes 1D-3."""
    try:
        return float(text.upper().replace("D", "E"))
    except ValueError:
        return math.nan
