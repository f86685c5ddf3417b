"""Make a set of Magic Formula coefficients whole, measure it, and scale it."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from jounce.models.vehicle.tyres.coefficients import SCALING_FACTORS, Coefficients
from jounce.models.vehicle.tyres.formula import Characteristic, curves_at, hump, pure_force

Fit = Mapping[str, float]  # by the names of `Coefficients`

NEEDED = ("UNLOADED_RADIUS", "FNOMIN", "PCX1", "PDX1", "PKX1", "PCY1", "PDY1", "PKY1", "PKY2")
POSITIVE = ("UNLOADED_RADIUS", "FNOMIN", "LFZO", "LCX", "LCY", "LMUX", "LMUY", "LKX", "LKY")
COMBINING = ("RBX1", "RCX1", "RBY1", "RCY1")
RANGES = {("KPUMIN", "KPUMAX"): 1.5, ("ALPMIN", "ALPMAX"): 1.5, ("CAMMIN", "CAMMAX"): 0.25}
ONE_SIDED = (  # what makes a left turn differ from a right one
    *("PEY3", "PHY1", "PHY2", "PVY1", "PVY2", "RHX1", "RBY3", "RVY1", "RVY2", "QSX1"),
    *("QBZ4", "QDZ3", "QDZ6", "QDZ7", "QEZ4", "QHZ1", "QHZ2", "SSZ1"),
)
TYPICAL_RESISTANCE, TYPICAL_TEST_SPEED = 0.01, 16.7
LEVEL = 0.99  # of a curve's highest force, where it counts as having levelled off


class FitProblem(ValueError):  # noqa: N818
    def __init__(self, name: str, message: str) -> None:
        super().__init__(f"{name}: {message}")
        self.name = name


class Figures(NamedTuple):
    """Under the vehicle file's keys, at the nominal load."""

    radius: float
    nominal_load: float
    slip_stiffness: float
    cornering_stiffness: float
    friction: float  # the lower of the two peaks
    sliding_share: float
    rolling_resistance: float


def completed(given: Fit) -> tuple[dict[str, float], list[str]]:
    """The fit with its gaps filled, and a note for each guess. Doing it twice changes nothing."""
    fit = dict.fromkeys(SCALING_FACTORS, 1.0) | {"TYRESIDE": 1.0} | dict(given)
    for name in NEEDED:
        if not fit.get(name):
            raise FitProblem(name, "is missing or zero, and the Magic Formula needs it; add it")
    for name in POSITIVE:
        if fit[name] <= 0:
            raise FitProblem(name, "must be above zero")
    for name, factor in (("PCX1", "LCX"), ("PCY1", "LCY")):
        if not 0.1 <= fit[name] * fit[factor] <= 3:
            raise FitProblem(name, f"times {factor} must be 0.1 to 3; check the fit")
    if fit["TYRESIDE"] == 0:
        fit |= dict.fromkeys(ONE_SIDED, 0.0)
    notes = [*_fill_gaps(fit), *_fill_ranges(fit), *_narrow_ranges(fit)]
    return fit, notes


def _fill_gaps(fit: dict[str, float]) -> list[str]:
    notes = []
    fit["LONGVL"] = abs(fit.get("LONGVL", 0)) or TYPICAL_TEST_SPEED
    fit["VXLOW"] = min(5.0, max(0.5, fit.get("VXLOW") or 1.0))
    if not (fit.get("FE_METHOD") or all(map(fit.get, COMBINING))):
        fit["FE_METHOD"] = 1.0
        notes.append("combined-slip terms are missing, so a friction ellipse stands in")
    if not (fit.get("DREFF") or fit.get("FREFF")):
        fit["FREFF"] = 1 / 3
    if not any(fit.get(f"QSY{index}") for index in range(1, 5)):
        # MF-Tyre 5.0 keeps it in the force at zero slip.
        shifted = -fit.get("PVX1", 0) - fit["PKX1"] * fit.get("PHX1", 0)
        fit["QSY1"] = shifted if shifted > 0 else TYPICAL_RESISTANCE
        origin = "from the force at zero slip" if shifted > 0 else "a typical value"
        notes.append(f"QSY1 is zero, so rolling resistance is {origin}")
    if not fit.get("QDZ1"):
        notes.append("QDZ1 is zero, so there is no pneumatic trail to feel in the steering")
    return notes


def _fill_ranges(fit: dict[str, float]) -> list[str]:
    notes = []
    for (low, high), usual in RANGES.items():
        if fit.get(low, 0) > 0 or fit.get(high, 0) < 0:
            raise FitProblem(low, f"the range up to {high} must include zero")
        if bool(fit.get(low)) != bool(fit.get(high)):
            notes.append(f"{low} to {high} is one-sided, so it is mirrored")
        fit[low] = fit.get(low) or -fit.get(high, 0) or -usual
        fit[high] = fit.get(high) or -fit[low]
    for low, high in (("ALPMIN", "ALPMAX"), ("CAMMIN", "CAMMAX")):
        fit[low], fit[high] = max(fit[low], -math.pi / 2), min(fit[high], math.pi / 2)
    nominal = fit["FNOMIN"] * fit["LFZO"]
    fit["FZMIN"] = min(nominal, max(fit.get("FZMIN", 0), 0.01 * nominal))
    fit["FZMAX"] = min(10 * nominal, max(nominal, fit.get("FZMAX") or 3 * nominal))
    return notes


def _narrow_ranges(fit: dict[str, float]) -> list[str]:
    """Files often claim more than was measured, up to where friction or stiffness changes sign."""
    for name in ("PKX2", "PKX3"):
        if abs(fit.get(name, 0)) > (50 if name == "PKX3" else 1000):
            raise FitProblem(name, "is far too large; check the fit")
    c, nominal = Coefficients(**fit), fit["FNOMIN"] * fit["LFZO"]
    x, y, _ = curves_at(c, nominal)
    if x.stiffness <= 0:
        raise FitProblem("PKX1", "must be above zero")
    if y.stiffness >= 0:
        raise FitProblem("PKY1", "must be negative, as in ISO axes; export the fit in those")
    usual = np.array([x.stiffness, y.stiffness, x.peak, y.peak]) / nominal

    def is_sound(load: float, camber: float) -> bool:
        x, y, _ = curves_at(c, load, camber)
        return bool(min(np.array([x.stiffness, y.stiffness, x.peak, y.peak]) / load / usual) > 0.05)

    notes = []
    for name, middle in (("FZMIN", nominal), ("FZMAX", nominal), ("CAMMIN", 0), ("CAMMAX", 0)):
        claimed = fit[name]
        while not (is_sound(fit[name], 0) if middle else is_sound(nominal, fit[name])):
            fit[name] = middle + 0.9 * (fit[name] - middle)
        if fit[name] != claimed:
            notes.append(f"the fit loses its grip before {name}, which is now {fit[name]:.3g}")
    return notes


def figures_of(fit: Fit) -> Figures:
    c, load = Coefficients(**fit), fit["FNOMIN"] * fit["LFZO"]
    x, y, _ = curves_at(c, load)
    peak = min(abs(x.peak), abs(y.peak))
    locked, sideways = pure_force(x, max(-1, c.KPUMIN)), pure_force(y, c.ALPMAX)
    return Figures(
        radius=c.UNLOADED_RADIUS,
        nominal_load=load,
        slip_stiffness=float(x.stiffness / load),
        cornering_stiffness=float(-y.stiffness / load),
        friction=float(peak / load),
        sliding_share=float(np.clip(min(-locked, -sideways) / peak, 0.1, 1)),
        rolling_resistance=max(0.0, c.QSY1 * c.LMY),
    )


def relaxation_lengths(fit: Fit) -> tuple[float, float]:
    """At the nominal load, along and across; zero where the fit has none."""
    c = Coefficients(**fit)
    across = c.PTY1 * hump(1 / c.PTY2) * c.LSGAL if c.PTY2 else 0.0
    scale = c.UNLOADED_RADIUS * c.LFZO
    return max(0.0, c.PTX1 * c.LSGKP * scale), max(0.0, across * scale)


def scaled(fit: Fit, **factors: float) -> dict[str, float]:
    return {name: value * factors.get(name, 1.0) for name, value in fit.items()}


def peak_demand(curve: Characteristic) -> float:
    """Stiffness times slip over the peak force, where the curve levels off."""
    unit = curve._replace(stiffness=1.0, peak=1.0, asymmetry=0.0, slip_shift=0.0, force_shift=0.0)
    demands = np.geomspace(0.5, 10, 60)
    forces = np.array([pure_force(unit, demand) for demand in demands])
    return float(demands[np.argmax(forces >= LEVEL * forces.max())])
