"""Quantities as users write them: a number in SI units, or a number and its unit."""

import math
import re
from functools import cache
from typing import Any

NUMBER = r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?"
_QUANTITY = re.compile(rf"({NUMBER})\s*(.*)")
# Names with small powers only: pint would evaluate any arithmetic that it was given.
_UNIT = re.compile(r"/?(?:(?:[^\W\d]|[%°²³])+(?:(?:\^|\*\*)-?\d|\d)?[\s*/·]*){1,6}+")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_SPELLINGS = {"Nm": "N*m", "Nms": "N*m*s", "Ns": "N*s", "kNm": "kN*m", "kNs": "kN*s"}
_MAX_LENGTH = 64


def to_si(value: object, unit: str) -> float:
    """Read a quantity as a number of `unit`. Raise ValueError with a fix if it is not one."""
    text = str(value).strip().replace("\N{MINUS SIGN}", "-")
    match = _QUANTITY.fullmatch(text) if len(text) <= _MAX_LENGTH else None
    if not match:
        example = f"1.5 {unit}".strip()
        raise ValueError(f"{text[:_MAX_LENGTH]!r} is not a number; write one, such as {example}")
    number, written = match.groups()
    if _THOUSANDS.fullmatch(number):
        plain, decimal = number.replace(",", ""), number.replace(",", ".")
        raise ValueError(f"{number!r} could be {plain} or {decimal}; write one of those")
    result = float(number.replace(",", ".")) * (scale(written, unit) if written else 1.0)
    if not math.isfinite(result):
        raise ValueError(f"{text!r} is too large")
    return result


@cache
def scale(written: str, unit: str) -> float:
    """How many `unit` make one `written`."""
    if written == unit:
        return 1.0
    # Letter case matters to a prefix (mm, Mm), but nobody means megametres or milli-newton-metres.
    for spelling in (written.lower() if unit in ("m", "m/s", "s") else written, written.lower()):
        found, wanted = _root(_respelt(spelling, unit)), _root(unit)
        if found and wanted and found.units == wanted.units:
            return float(found.magnitude / wanted.magnitude)
    wanted_text = f"a unit that converts to {unit}" if unit else "a plain number or a percentage"
    raise ValueError(f"the unit {written!r} does not fit here; use {wanted_text}")


def _respelt(written: str, unit: str) -> str:
    if not _UNIT.fullmatch(written):
        return "?unknown"
    if written == "g" and unit.startswith("m/s"):
        return "standard_gravity"
    written = re.sub(r"(?<=[a-z])(\d)", r"^\1", re.sub("^/", "1/", written))
    return re.sub(r"[A-Za-z]+", lambda word: _SPELLINGS.get(word[0], word[0]), written)


def _root(unit: str) -> Any:
    """Root units keep the radian, so hertz is never taken for radians per second."""
    try:
        return _registry().Quantity(1.0, unit).to_root_units()
    except Exception:  # pint raises many unrelated types for text that it cannot parse
        return None


@cache
def _registry() -> Any:
    import pint  # slow to import, and files in SI units never need it

    return pint.UnitRegistry()
