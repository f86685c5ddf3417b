"""Read a tyre property file (.tir) into the keys of a vehicle file's `tyre`."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jounce.core.curve import Table
from jounce.core.errors import InputError
from jounce.core.files import as_text, read_bytes
from jounce.core.schema import LARGEST
from jounce.core.units import NUMBER, scale, to_si
from jounce.models.vehicle.tyres.coefficients import NAMES
from jounce.models.vehicle.tyres.spring import thinned

MAX_BYTES = 1_000_000
FITS = {5: "MF-Tyre 5.0 or 5.1", 6: "MF-Tyre 5.2", 21: "MF-Tyre 5.2", 52: "MF-Tyre 5.2"}
FORMATS = ("PAC2002", "MF_05", "MF-TYRE", "MF_TYRE", "SWIFT-TYRE", "USER")
WORDS = {
    "TYRESIDE": {"LEFT": 1.0, "UNKNOWN": 1.0, "RIGHT": -1.0, "SYMMETRIC": 0.0},
    "FE_METHOD": {"YES": 1.0, "NO": 0.0},
}
KEYS = {  # of the vehicle file
    "WIDTH": "width",
    "VERTICAL_STIFFNESS": "vertical_stiffness",
    "VERTICAL_DAMPING": "vertical_damping",
    "LONGITUDINAL_STIFFNESS": "longitudinal_stiffness",
    "LATERAL_STIFFNESS": "lateral_stiffness",
    **dict.fromkeys(["IP", "INFLPRES"], "pressure"),
    **dict.fromkeys(["IP_NOM", "NOMPRES"], "nominal_pressure"),
}
TABLES = {"DEFLECTION_LOAD_CURVE": "load_curve", "BOTTOMING_CURVE": "bottoming_curve"}
USED = {*NAMES, *KEYS, "QFZ1", "QFZ2", "LCZ", "FITTYP", "USE_MODE", "PROPERTY_FILE_FORMAT"}
UNITS = {"LENGTH": "m", "FORCE": "N", "ANGLE": "rad", "TIME": "s", "PRESSURE": "Pa"}
SPELLINGS = {  # the SI ones spare the slow import of pint
    **{"meter": "m", "newton": "N", "n": "N", "radian": "rad", "radians": "rad", "second": "s"},
    **{"pascal": "Pa", "pa": "Pa", "kpa": "kPa", "kpascal": "kPa", "kn": "kN", "knewton": "kN"},
    **{"kg_force": "kgf", "kpound_force": "kip", "milli": "ms"},
}

_CODE = re.compile(r"""(?:'[^']*'|"[^"]*"|[^$!])*+""")  # a line up to its comment
_SECTION = re.compile(r"\[\s*(\w+)\s*\]")
_ENTRY = re.compile(r"(\w+)\s*(=?)(.*)")
_HEADER_PRESSURE = re.compile(rf"Infl\. pressure\s{{0,40}}\(Pa\)[ \t]{{0,40}}({NUMBER})", re.I)


class Entry(NamedTuple):
    line: int
    text: str


@dataclass
class TirFile:
    path: Path
    entries: dict[str, Entry] = field(default_factory=dict)
    units: dict[str, Entry] = field(default_factory=dict)
    tables: dict[str, list[Entry]] = field(default_factory=dict)
    test_pressure: float = 0.0  # Pa, from a place that the format does not define
    notes: list[str] = field(default_factory=list)

    def error(self, name: str, message: str) -> InputError:
        line = f":{self.entries[name].line}" if name in self.entries else ""
        return InputError(f"{self.path}{line}: {message}")

    def number(self, name: str) -> float:
        """As written, and zero if it is not."""
        entry = self.entries.get(name)
        try:
            return coefficient(name, entry.text) if entry else 0.0
        except ValueError as error:
            raise self.error(name, f"{name}: {error}") from None

    def unit(self, kind: str) -> float:
        """Its size in SI units."""
        if kind not in self.units:
            return self.unit("FORCE") / self.unit("LENGTH") ** 2 if kind == "PRESSURE" else 1.0
        line, text = self.units[kind]
        try:
            return scale(SPELLINGS.get(text.lower(), text.lower()[:40]), UNITS[kind])
        except ValueError as error:
            raise InputError(f"{self.path}:{line}: {kind}: {error}") from None

    @property
    def version(self) -> str:
        form = self.entries.get("PROPERTY_FILE_FORMAT", Entry(0, "")).text.upper()
        fit_type, fix = self.number("FITTYP"), "export the tyre as PAC2002 or MF-Tyre 5.2"
        if fit_type >= 60 or self.number("PKY4") not in (0, 2):
            name = "FITTYP" if fit_type >= 60 else "PKY4"
            raise self.error(name, f"{name}: marks MF-Tyre 6 or later, which is not read; {fix}")
        if form and form not in FORMATS:
            raise self.error("PROPERTY_FILE_FORMAT", f"{form[:40]!r} is another model; {fix}")
        if fit_type and fit_type not in FITS:
            raise self.error("FITTYP", f"FITTYP: {fit_type:g} is another model; {fix}")
        return FITS[int(fit_type)] if fit_type and form != "PAC2002" else "PAC2002"


def coefficient(name: str, value: object) -> float:
    """A number, also in Fortran's spelling, or a word that stands for one."""
    text = str(value).strip().upper()
    if name in WORDS:
        if re.fullmatch(r"-?[01](\.0)?", text):  # as a resolved vehicle stores it
            return float(text)
        if text not in WORDS[name]:
            raise ValueError(f"must be one of {', '.join(WORDS[name])}")
        return WORDS[name][text]
    number = to_si(re.sub(r"(?<=[\d.])D(?=[+-]?\d)", "E", text), "")
    if abs(number) > LARGEST:
        raise ValueError(f"{text} is too large")
    return number if abs(number) > 1 / LARGEST**2 else 0.0


def read_tir(path: Path) -> TirFile:
    file, section = TirFile(path), ""
    text = as_text(read_bytes(path, MAX_BYTES), path)
    rows: list[Entry] = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1):
        code = _CODE.findall(line)[0].strip()
        if heading := _SECTION.match(code):
            section, rows = heading[1].upper(), []
            if section in TABLES and file.tables.setdefault(section, rows) is not rows:
                file.notes.append(f"the second [{section}], at line {number}, is ignored")
        elif section in TABLES and code and code[0] not in "{(":
            rows.append(Entry(number, code))
        elif entry := _ENTRY.match(code):
            _enter(file, section, entry, number)
        elif "=" in code and code[0] not in "'\"#%":
            raise InputError(f"{path}:{number}: expected `NAME = value`; start a comment with $")
    if not USED & set(file.entries):
        raise InputError(f"{path}: is not a tyre property file; expected lines like FNOMIN = 4000")
    if header := _HEADER_PRESSURE.search(text):
        file.test_pressure = float(header[1].replace(",", "."))
    elif "[GOODYEAR]" in text.upper():
        file.test_pressure = file.number("INFLATION_PRESSURE") * 1e5  # they write it in bar
    return file


def _enter(file: TirFile, section: str, match: re.Match[str], line: int) -> None:
    name = match[1].upper().replace("LFZ0", "LFZO")
    text = match[3].strip().strip("'\"").strip()
    entries = file.units if section == "UNITS" and name in UNITS else file.entries
    matters = name in USED or entries is file.units
    if matters and not match[2]:
        raise InputError(f"{file.path}:{line}: {name}: expected `{name} = value`")
    if match[2] and text:
        first = entries.setdefault(name, Entry(line, text))
        if matters and first.text.upper() != text.upper():
            raise InputError(
                f"{file.path}:{line}: {name}: is also at line {first.line}; remove one"
            )


def in_si(file: TirFile) -> dict[str, float]:
    """Every number that is used. The formula's own coefficients have no units."""
    length, force, angle, time, pressure = map(file.unit, UNITS)
    sizes = {
        **dict.fromkeys(["UNLOADED_RADIUS", "WIDTH"], length),
        **dict.fromkeys(["FNOMIN", "FZMIN", "FZMAX"], force),
        **dict.fromkeys(["ALPMIN", "ALPMAX", "CAMMIN", "CAMMAX"], angle),
        **dict.fromkeys(["LONGVL", "VXLOW"], length / time),
        **{name: force / length for name in KEYS if name.endswith("STIFFNESS")},
        **{name: pressure for name, key in KEYS.items() if key.endswith("pressure")},
        "VERTICAL_DAMPING": force * time / length,
    }
    names = [name for name in file.entries if name in USED and name != "PROPERTY_FILE_FORMAT"]
    numbers = {name: file.number(name) * sizes.get(name, 1.0) for name in names}
    if numbers.get("USE_MODE", 0) < 0:  # asks for the mirror image
        numbers["TYRESIDE"] = -numbers.get("TYRESIDE", 1.0)
    return numbers


def stated_keys(file: TirFile, numbers: dict[str, float]) -> dict[str, Any]:
    """What the file says outside the formula."""
    keys: dict[str, Any] = {key: numbers[name] for name, key in KEYS.items() if numbers.get(name)}
    if nominal := keys.get("nominal_pressure") or keys.get("pressure") or file.test_pressure:
        keys["nominal_pressure"] = nominal
    keys |= {TABLES[name]: _table(file, name) for name, rows in file.tables.items() if rows}
    if numbers.get("QFZ1") and "load_curve" not in keys:
        radius, load = numbers["UNLOADED_RADIUS"], numbers["FNOMIN"] * numbers.get("LCZ", 1.0)
        keys["load_curve"] = [
            (radius * share, load * share * (numbers["QFZ1"] + numbers.get("QFZ2", 0) * share))
            for share in np.linspace(0, 0.25, 16).tolist()
        ]
    if "load_curve" in keys:
        keys.pop("vertical_stiffness", None)
    return keys


def _table(file: TirFile, name: str) -> Table:
    length, force, table = file.unit("LENGTH"), file.unit("FORCE"), [(0.0, 0.0)]
    for line, text in file.tables[name]:
        try:
            deflection, load = (coefficient(name, cell) for cell in re.split(r",?\s+", text))
        except ValueError:
            raise InputError(f"{file.path}:{line}: expected a deflection and a load") from None
        row = (deflection * length, load * force)
        if row != table[-1]:
            if row[0] <= table[-1][0] or row[1] < table[-1][1]:
                raise InputError(
                    f"{file.path}:{line}: [{name}] must rise from 0, 0; check this row"
                )
            table.append(row)
    return thinned(table)


def ignored_names(file: TirFile) -> list[str]:
    """Coefficients that are given, and that would do something in another program."""
    return [
        name
        for name, entry in file.entries.items()
        if name not in USED
        and re.fullmatch(r"[PQRS]_?[A-Z]{2,4}\d{1,2}", name)
        and re.match(r"[+-]?[0.]*[1-9]", entry.text)
    ]
