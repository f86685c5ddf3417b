"""Say what a .tir file holds."""

from pathlib import Path

from jounce.core.errors import InputError
from jounce.core.files import load
from jounce.models.vehicle.tyre import TyreSpec
from jounce.models.vehicle.tyres.resolve import resolve

SIDES = {1: "a left tyre", -1: "a right tyre", 0: "made symmetric"}


def describe_tir(path: Path) -> str:
    """Its main figures, and what had to be guessed or left out. Raises InputError if it is bad."""
    keys, version, notes = resolve(path, {})
    try:
        tyre = load(keys, TyreSpec, presets=path.parent)
    except InputError as error:
        problems = str(error).replace("tyrespec:", f"{path}:")
        raise InputError(f"{problems}\nCheck [UNITS], or set that key beside `tir`") from None
    fit, nominal = tyre.formula(), tyre.nominal_load
    along = tyre.slip_stiffness * nominal / tyre.longitudinal_stiffness
    across = tyre.cornering_stiffness * nominal / tyre.lateral_stiffness
    pressure = f"{tyre.nominal_pressure / 1e5:.3g} bar" if tyre.nominal_pressure else "not stated"
    lines = [
        f"Magic Formula tyre ({version}), {SIDES[round(fit['TYRESIDE'])]}",
        f"radius {tyre.radius:.4g} m, nominal load {nominal:.0f} N, nominal pressure {pressure}",
        f"vertical stiffness {tyre.vertical_stiffness:.0f} N/m, "
        f"friction {tyre.friction:.3g}, rolling resistance {tyre.rolling_resistance:.3g}",
        f"slip stiffness {tyre.slip_stiffness:.3g} and cornering stiffness "
        f"{tyre.cornering_stiffness:.3g} per load, relaxing over {along:.2f} and {across:.2f} m",
        f"valid for {fit['FZMIN']:.0f} to {fit['FZMAX']:.0f} N, "
        f"slip {fit['KPUMIN']:.3g} to {fit['KPUMAX']:.3g}, "
        f"slip angle {fit['ALPMIN']:.3g} to {fit['ALPMAX']:.3g} rad",
        f"combined slip by {'a friction ellipse' if fit.get('FE_METHOD') else 'its own terms'}",
        *(f"note: {note}" for note in notes),
    ]
    return "\n  ".join(lines)
