"""TMeasy's steady forces below their peak, as Chrono combines them, as a tyre stage.

With it, a difference from Chrono's runs can only come from the rest of the vehicle.
"""

import math

from jounce.core.kernel import inline, kernel
from jounce.core.records import Record
from jounce.core.stage import Stage
from jounce.core.vectors import ZERO, Vec
from jounce.models.vehicle.contact import Contact


class Tmeasy(Record):
    radius: float
    width: float
    stiffness: float
    damping: float
    nominal_load: float
    rolling_resistance: float


def tmeasy_stage(tyre, *wheel):
    model = Tmeasy(
        radius=tyre.radius,
        width=tyre.width,
        stiffness=tyre.vertical_stiffness,
        damping=tyre.vertical_damping,
        nominal_load=tyre.nominal_load,
        rolling_resistance=tyre.rolling_resistance,
    )
    return Stage(tmeasy_forces, model, Contact)


@inline
def _blend(along, across, extra, cos, sin):
    """Each pair is at the nominal load and at twice that. `extra` is in nominal loads."""
    x, y = along[0] + (along[1] - along[0]) * extra, across[0] + (across[1] - across[0]) * extra
    return math.hypot(x * cos, y * sin)


@kernel
def tmeasy_forces(tyre: Tmeasy, contact: Contact) -> None:
    load = tyre.stiffness * contact.deflection + tyre.damping * contact.deflection_rate
    contact.force = contact.moment = ZERO
    if contact.deflection <= 0.0 or load <= 0.0:
        return
    rolling = contact.spin * (tyre.radius - contact.deflection / 3)
    along = (rolling - contact.forward_speed) / (abs(rolling) + 0.01)
    across = -contact.lateral_speed / (abs(rolling) + 0.01)
    slip = math.hypot(along, across) + 1e-15
    extra, cos, sin = load / tyre.nominal_load - 1, along / slip + 1e-15, across / slip
    slope = _blend((17.7764, 14.5301), (7.4013, 6.8505), extra, cos, sin)
    peak = _blend((0.89965, 0.77751), (0.75876, 0.72628), extra, cos, sin)
    at_peak = _blend((0.10811, 0.12389), (0.33167, 0.33216), extra, cos, sin)
    share = slip / at_peak
    force = load * slope * slip / (1 + share * (share + slope * at_peak / peak - 2))
    trail = 0.178 * 2 * math.sqrt(tyre.radius * contact.deflection) * (1 - abs(across) / 0.365)
    contact.force = Vec(force * cos, force * sin, load)
    contact.moment = Vec(
        -tyre.stiffness * tyre.width**2 / 12 * contact.camber,
        -tyre.rolling_resistance * load * tyre.radius,
        -trail * force * sin,
    )
