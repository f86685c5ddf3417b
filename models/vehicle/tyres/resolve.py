"""Fill a vehicle file's `tyre` from the .tir file that it names, so that nothing needs it later."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from jounce.core.errors import InputError, suggest
from jounce.core.schema import KeyProblem, at_home, plain_key
from jounce.models.vehicle.tyres.coefficients import NAMES
from jounce.models.vehicle.tyres.fit import (
    Fit,
    FitProblem,
    completed,
    figures_of,
    relaxation_lengths,
)
from jounce.models.vehicle.tyres.spring import secant_stiffness
from jounce.models.vehicle.tyres.tir import (
    coefficient,
    ignored_names,
    in_si,
    read_tir,
    stated_keys,
)

TYPICAL_CARCASS = {"longitudinal_stiffness": 1.5, "lateral_stiffness": 0.5}  # of the vertical one
FORMULAS_OWN = {"sliding_share": "PCX1", "load_sensitivity": "PDY2", "camber_stiffness": "LGAY"}


class Resolved(NamedTuple):
    keys: dict[str, Any]
    version: str
    notes: list[str]  # on what was guessed or left out


def with_formula(data: dict[Any, Any], folder: Path) -> dict[Any, Any]:
    """The user's keys, with `tir` replaced by what it holds and `coefficients` made whole."""
    keys = {plain_key(key): value for key, value in data.items() if value is not None}
    if not keys.keys() & {"tir", "coefficients"}:
        return data
    fit = _named_coefficients(keys.pop("coefficients", {}))
    if "tir" in keys:
        found = _beneath(keys, folder / at_home(str(keys.pop("tir"))), fit)
    else:
        try:
            fit = completed(fit)[0]
        except FitProblem as problem:
            raise KeyProblem(f"{problem}, or name a file as `tir`", "coefficients") from None
        found = figures_of(fit)._asdict() | {"coefficients": fit}
    given = {key: value for key, value in data.items() if plain_key(key) in keys}
    return {key: value for key, value in found.items() if key not in keys} | given


def derived_keys(tyre: dict[str, Any]) -> set[str]:
    """Those of a filled tyre that only repeat its coefficients, and so must change with them."""
    figures = figures_of(tyre["coefficients"])._asdict()
    return {key for key, figure in figures.items() if tyre.get(key) == figure}


def _beneath(keys: dict[str, Any], path: Path, overrides: Fit) -> dict[str, Any]:
    """What a file supplies, beneath the keys that stand beside it."""
    for key in sorted(keys.keys() & FORMULAS_OWN):
        fix = f"remove it, and set {FORMULAS_OWN[key]} or its kin under `coefficients`"
        raise KeyProblem(f"follows from the Magic Formula; {fix}", key)
    try:
        found = resolve(path, overrides).keys
    except InputError as error:
        raise KeyProblem(str(error), "tir") from None
    if "pressure" in keys and "nominal_pressure" not in found | keys:
        fix = "add the pressure that it was measured at as nominal_pressure"
        raise KeyProblem(f"the .tir file states none to compare it with; {fix}", "pressure")
    if "load_curve" in keys:
        found.pop("vertical_stiffness", None)
    return found


def resolve(path: Path, overrides: Fit) -> Resolved:
    file = read_tir(path)
    version, numbers = file.version, in_si(file) | dict(overrides)
    try:
        fit, notes = completed({name: numbers[name] for name in NAMES if name in numbers})
    except FitProblem as problem:
        if problem.name in overrides:
            raise KeyProblem(str(problem), "coefficients") from None
        raise file.error(problem.name, str(problem)) from None

    figures = figures_of(fit)
    keys = stated_keys(file, numbers) | figures._asdict()
    keys.setdefault("vertical_damping", 0.0)
    vertical = keys.get("vertical_stiffness", 0.0)
    if "load_curve" in keys:
        vertical = secant_stiffness(keys["load_curve"], figures.nominal_load)
    slopes = (figures.slip_stiffness, figures.cornering_stiffness)
    for key, slope, length in zip(TYPICAL_CARCASS, slopes, relaxation_lengths(fit), strict=True):
        if length:
            keys[key] = slope * figures.nominal_load / length
        elif key not in keys and vertical:
            keys[key] = TYPICAL_CARCASS[key] * vertical
            notes.append(f"there is no relaxation length, so {key} is a typical value")
    if ignored := ignored_names(file):
        notes.append(f"not used: {', '.join(ignored[:60])}")
    return Resolved(keys | {"coefficients": fit, "source": path.name}, version, file.notes + notes)


def _named_coefficients(given: object) -> dict[str, float]:
    """Read the mapping under `coefficients`."""
    if not isinstance(given, Mapping):
        raise KeyProblem("expected lines such as `LMUY: 0.9`, indented below it", "coefficients")
    fit = {}
    for key, value in given.items():
        name = str(key).strip().upper()
        try:
            if name not in NAMES:
                raise ValueError(f"unknown; {suggest(name, map(str.lower, NAMES))[:80]}")
            if name in fit:
                raise ValueError("this key is given twice; remove one")
            fit[name] = coefficient(name, value)
        except ValueError as error:
            raise KeyProblem(str(error), "coefficients", str(key)) from None
    return fit
