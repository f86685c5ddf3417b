"""What pressure does to a tyre: by typical laws, or by a PAC2002 file's own."""

from collections.abc import Mapping
from typing import NamedTuple

AIR_SHARE = 0.7  # of the vertical stiffness at the nominal pressure; the carcass gives the rest
ROLLING_EXPONENT = -0.4  # MFeval's default for QSY8


class Inflation(NamedTuple):
    """Factors on what the tyre has at its nominal pressure."""

    vertical: float
    slip: float
    cornering: float
    stiffest_load: float  # at which a Magic Formula tyre's cornering stiffness peaks
    trail: float
    rolling: float
    friction_x: float
    friction_y: float


def inflation(ratio: float, coefficients: Mapping[str, float]) -> Inflation:
    """At `ratio` times the nominal pressure. Typically, slip stiffness goes as contact length."""
    excess = ratio - 1

    def fitted(linear: str, square: str = "") -> float:
        return 1 + coefficients.get(linear, 0) * excess + coefficients.get(square, 0) * excess**2

    def has(*names: str) -> bool:
        return any(coefficients.get(name) for name in names)

    vertical = fitted("QPFZ1") if has("QPFZ1") else 1 + AIR_SHARE * excess
    length = abs(vertical or 1) ** -0.5
    return Inflation(
        vertical=vertical,
        slip=fitted("PPX1", "PPX2") if has("PPX1", "PPX2") else length,
        cornering=fitted("PPY1") if has("PPY1", "PPY2") else length,
        stiffest_load=fitted("PPY2"),
        trail=2 - fitted("QPZ1") if has("QPZ1") else length,
        rolling=ratio ** min(5, max(-5, coefficients.get("QSY8") or ROLLING_EXPONENT)),
        friction_x=fitted("PPX3", "PPX4"),
        friction_y=fitted("PPY3", "PPY4"),
    )
