"""Chrono's tyres: TMeasy and Fiala as the built-in tyre, and Pac02 by its property file."""

import math
from typing import NamedTuple

from jounce.core.constants import GRAVITY
from jounce.core.vectors import ZERO
from jounce.models.multibody.description import Mass
from jounce.models.vehicle.importing.chrono.bodies import mass_of
from jounce.models.vehicle.importing.chrono.files import Node, locate
from jounce.models.vehicle.importing.chrono.struts import thinned
from jounce.models.vehicle.importing.notes import Keys, Notes
from jounce.models.vehicle.tyres.tmeasy import SETS

TEMPLATES = ("TMeasyTire", "Pac02Tire", "FialaTire")  # the first is preferred
DRY_ROAD = 0.8  # the friction of Chrono's road that stands for dry asphalt
RATED_DEFLECTION = 0.16  # of the sidewall's height
CARCASS = {"longitudinal_stiffness": 1.5, "lateral_stiffness": 0.5}  # typical, over the vertical
STIFFEST_CARCASS = 2.0  # likewise
STIFFEST_SLIP = 100.0  # force over load


class SlipCurves(NamedTuple):
    """Forces over load, at the nominal load. Pairs are along x and y."""

    slopes: tuple[float, float]
    peaks: tuple[float, float]
    sliding: tuple[float, float]
    doubled_cornering: float  # the slope along y at twice that load


def tyre_mass(file: Node) -> Mass:
    return mass_of(file["Design"], ZERO) if "Design" in file else mass_of(file, ZERO)


def tyre(file: Node, wheel_load: float, notes: Notes) -> Keys:
    template = file.template(TEMPLATES)
    if template == "Pac02Tire":
        return {"tir": locate(file["TIR Specification File"])}
    keys = _tmeasy(file, notes) if template == "TMeasyTire" else _fiala(file, wheel_load, notes)
    if missing := {key: share for key, share in CARCASS.items() if key not in keys}:
        shares = ", ".join(f"{key} is {share:g}" for key, share in missing.items())
        notes.assume(f"tyre: {shares} times the vertical stiffness, which is typical")
        keys |= {key: share * keys["vertical_stiffness"] for key, share in missing.items()}
    if "load_curve" in keys:
        del keys["vertical_stiffness"]
    return {k: float(f"{v:.6g}") if isinstance(v, float) else v for k, v in keys.items()}


def _tmeasy(file: Node, notes: Notes) -> Keys:
    design = file["Design"]
    if "Parameters" in file:
        keys, curves = _given(file["Parameters"], notes)
    else:
        keys, curves = _from_rating(file, notes)
    own_road = (
        file["Coefficient of Friction"].positive() if "Coefficient of Friction" in file else 0
    )
    if "curves" not in keys:
        notes.assume(
            "tyre: the built-in model stands for TMeasy, with its initial slopes and the means of "
            f"its peak and sliding forces along x and y, on a road of friction {DRY_ROAD}"
        )
    return {
        "radius": design["Unloaded Radius [m]"].positive(),
        "width": design["Width [m]"].positive(),
        **keys,
        "slip_stiffness": curves.slopes[0],
        "cornering_stiffness": curves.slopes[1],
        "friction": sum(curves.peaks) / 2 * DRY_ROAD / (own_road or DRY_ROAD),
        "sliding_share": min(1.0, sum(curves.sliding) / sum(curves.peaks)),
        "load_sensitivity": min(0.5, max(0.0, curves.slopes[1] / curves.doubled_cornering - 1)),
        "rolling_resistance": file.optional("Rolling Resistance Coefficient", 0.015),
    }


def _from_rating(file: Node, notes: Notes) -> tuple[Keys, SlipCurves]:
    """Chrono's own rules of thumb."""
    design = file["Design"]
    if "Load Index" in file:  # 28 is 100 kg, and 80 steps make a factor of ten, to within 2 %
        rated = GRAVITY * 100 * 10 ** ((min(file["Load Index"].positive(), 279) - 28) / 80)
    else:
        rated = file["Maximum Bearing Capacity [N]"].positive()
    sidewall = design["Unloaded Radius [m]"].positive() - design["Rim Radius [m]"].positive()
    if sidewall <= 0:
        raise design["Rim Radius [m]"].error("must be less than the tyre's radius")
    pressures = [file.optional(f"Inflation Pressure {each} [Pa]") for each in ("Use", "Design")]
    inflation = pressures[0] / pressures[1] if min(pressures) > 0 else 1.0
    stiffness = rated / (RATED_DEFLECTION * sidewall)
    is_truck = file["Vehicle Type"].text().lower() == "truck"
    notes.assume(
        f"tyre: its figures follow from a rated load of {rated:.0f} N, "
        f"by Chrono's rules for a {'truck' if is_truck else 'car'} tyre"
    )
    keys = {
        "nominal_load": rated / 2 * inflation**0.8,
        "vertical_stiffness": stiffness,
        "vertical_damping": math.sqrt(stiffness * tyre_mass(file).mass),
    }
    name = "tmeasy-truck" if is_truck else "tmeasy-car"
    x, _, y, laden = SETS[name]
    curves = SlipCurves((x.slope, y.slope), (x.peak, y.peak), (x.sliding, y.sliding), laden.slope)
    return {"curves": name, **keys}, curves


def _given(parameters: Node, notes: Notes) -> tuple[Keys, SlipCurves]:
    vertical, x, y = (parameters[key] for key in ("Vertical", "Longitudinal", "Lateral"))
    load = vertical["Nominal Vertical Force [N]"].positive()

    def pair(key: str, at: int = 0) -> tuple[float, float]:
        along, across = (n[key.format(a)].items(2, 2)[at] for n, a in ((x, "x"), (y, "y")))
        return along.positive() / load / (1 + at), across.positive() / load / (1 + at)

    slopes = "Initial Slopes dF{0}/ds{0} [N]"
    forces = (pair(f"{kind} F{{0}} Load [N]") for kind in ("Maximum", "Sliding"))
    curves = SlipCurves(pair(slopes), next(forces), next(forces), pair(slopes, 1)[1])
    damping = vertical["Tire Vertical Damping [Ns/m]"].number()
    spring = _spring(vertical, "Vertical Tire Stiffness [N/m]", "Tire Spring Curve Data", notes)
    return {"nominal_load": load, **spring, "vertical_damping": damping}, curves


def _spring(node: Node, rate: str, curve: str, notes: Notes) -> Keys:
    if curve not in node:
        return {"vertical_stiffness": node[rate].positive()}
    rows = [(0.0, 0.0), *(row for row in node[curve].table() if row[0] > 0)]
    if len(rows) < 2:
        raise node[curve].error("give deflections above zero")
    deflection, load = rows[len(rows) // 2]
    return {
        "vertical_stiffness": load / deflection,
        "load_curve": thinned(rows, node[curve], notes),
    }


def _fiala(file: Node, load: float, notes: Notes) -> Keys:
    node = file["Fiala Parameters"]
    radius, peak = node["Unloaded Radius"].positive(), node["UMAX"].positive()
    keys = {"radius": radius, "width": node["Width"].positive(), "nominal_load": load}
    keys |= {"vertical_damping": node["Vertical Damping"].number()}
    keys |= _spring(node, "Vertical Stiffness", "Vertical Curve Data", notes)
    notes.assume(
        f"tyre: the built-in model stands for Fiala's. Their slip stiffnesses agree at {load:.0f} "
        "N, but Fiala's do not grow with load"
    )
    for slip, carcass, name, length in (
        ("slip_stiffness", "longitudinal_stiffness", "CSLIP", "X Relaxation Length"),
        ("cornering_stiffness", "lateral_stiffness", "CALPHA", "Y Relaxation Length"),
    ):
        stiffness = node[name].positive()
        keys[slip] = _capped(slip, stiffness / load, STIFFEST_SLIP, notes)
        if length in node:
            most = STIFFEST_CARCASS * keys["vertical_stiffness"]
            keys[carcass] = _capped(carcass, stiffness / node[length].positive(), most, notes)
    return keys | {
        "friction": peak,
        "sliding_share": min(1.0, node["UMIN"].positive() / peak),
        "rolling_resistance": node["Rolling Resistance"].number() / radius,  # Fiala's is a lever
    }


def _capped(key: str, value: float, most: float, notes: Notes) -> float:
    if value > most:
        notes.assume(f"tyre.{key}: is held to {most:.4g}; the file's would be {value:.4g}")
    return min(value, most)
