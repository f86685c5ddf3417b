"""The built-in tyre: an elastic carcass whose tread sticks, relaxes as it rolls, and slides.

The horizontal force is always the carcass's stiffness times its deflection. Slip winds the
deflection up, rolling lets it out, and friction caps it. Nothing divides by speed, so at rest the
tyre is a spring that holds, and there is no change of model on the way there.
"""

from jounce.core.constants import TICK
from jounce.core.kernel import inline, kernel
from jounce.core.lanes import clamp, maximum, minimum, sqrt
from jounce.core.records import Record
from jounce.core.vectors import Vec
from jounce.models.vehicle.contact import Contact
from jounce.models.vehicle.tyres.carcass import (
    CREEPING,
    LEAST_GRIP,
    Carcass,
    contact_length,
    damping_ticks,
    lift_off,
    push_water,
    report_slip,
    rolling_moment,
    rolling_speed,
    share_on_road,
    slip_velocity,
    vertical_load,
    wind_twist,
)

SLIDING_SPEED = 6.0  # m/s at which friction is halfway from its peak to its sliding value
TRAIL = 0.18  # pneumatic trail at zero slip, per contact length
BLUNTING = 1.5  # how much of the slip curve's tip is cut, over the least that is stable


class Tyre(Record):
    nominal_load: float
    slip_stiffness: float  # force per load and per unit slip, at the nominal load
    cornering_stiffness: float  # likewise, per radian
    slip_per_camber: float  # the slip angle that gives the same side force
    friction: float
    sliding_share: float
    load_sensitivity: float  # how much of its grip per load it loses per nominal load
    rolling_resistance: float
    usage: float  # state: of the friction available, 0 to 1
    carcass: Carcass


@kernel
def tyre_forces(tyre: Tyre, contact: Contact) -> None:
    carcass = tyre.carcass
    load = vertical_load(carcass, contact)
    rolling = rolling_speed(carcass, contact)
    report_slip(contact, rolling)
    if load <= 0.0:
        tyre.usage = 0.0
        lift_off(carcass, contact)
        return

    sensitivity = tyre.load_sensitivity
    gripping_load = load / (1.0 - sensitivity + sensitivity * load / tyre.nominal_load)
    gripping_load *= share_on_road(carcass, contact)
    slip = slip_velocity(contact, rolling, tyre.slip_per_camber)
    limit = _friction(tyre, slip) * maximum(LEAST_GRIP, contact.grip) * gripping_load
    # In steady slip s this gives F = 2 u / (1 + u^2) of the limit, with u = C s / (2 limit).
    secant = gripping_load * _secant_share(tyre, abs(rolling), gripping_load)
    secants = Vec(tyre.slip_stiffness * secant, tyre.cornering_stiffness * secant, 0.0)
    fx, fy, tyre.usage = carcass_force(carcass, slip, abs(rolling), secants, limit)

    direction = clamp(rolling * (1 / CREEPING), -1.0, 1.0)
    sticking = sqrt(1.0 - tyre.usage * tyre.usage)
    trail = TRAIL * contact_length(carcass, contact) * sticking * direction
    aligning = wind_twist(carcass, contact, rolling, limit * sticking) - trail * fy
    resisting = rolling_moment(carcass, tyre.rolling_resistance * load, rolling)
    contact.force, contact.moment = Vec(fx, fy, load), Vec(0.0, resisting, aligning)
    push_water(carcass, contact)


@inline
def _friction(tyre: Tyre, slip: Vec) -> float:
    squared = slip.x * slip.x + slip.y * slip.y
    sliding = squared / (squared + SLIDING_SPEED**2)
    return tyre.friction * (1.0 - (1.0 - tyre.sliding_share) * sliding)


@inline
def carcass_force(
    carcass: Carcass, slip: Vec, rolling: float, secants: Vec, limit: float
) -> tuple[float, float, float]:
    """Along, across, and the share of `limit` in use. `secants` are the steady force per slip."""
    kx, ky = carcass.longitudinal_stiffness, carcass.lateral_stiffness
    cx, cy, _ = secants
    # Implicit, so stable at any speed. The relaxation lengths are cx / kx and cy / ky.
    fx = (carcass.fx - kx * slip.x * TICK) * cx / (cx + kx * rolling * TICK)
    fy = (carcass.fy - ky * slip.y * TICK) * cy / (cy + ky * rolling * TICK)
    size = sqrt(fx * fx + fy * fy)
    if size > limit:
        fx, fy = _slide(fx, fy, kx / ky, limit)

    lag = damping_ticks(carcass, rolling)
    damped_x, damped_y = fx + (fx - carcass.fx) * lag, fy + (fy - carcass.fy) * lag
    carcass.fx, carcass.fy = fx, fy
    share = limit / maximum(limit, sqrt(damped_x * damped_x + damped_y * damped_y))
    return damped_x * share, damped_y * share, minimum(1.0, size / limit)


@inline
def _secant_share(tyre: Tyre, rolling: float, load: float) -> float:
    """Of the stiffness at zero slip, by the last tick's usage.

    The root is infinitely steep at the peak, where that delay would make the force alternate from
    tick to tick. So its tip is cut to a slope that the share let out in one tick can bear.
    """
    unwound = tyre.carcass.longitudinal_stiffness * rolling * TICK
    let_out = unwound / (0.5 * tyre.slip_stiffness * load + unwound)
    spare = 1.0 - tyre.usage * tyre.usage
    return 0.5 + 0.5 * spare / maximum(sqrt(spare), clamp(BLUNTING * let_out, 1e-9, 1.0))


@inline
def _slide(fx: float, fy: float, stiffness_ratio: float, limit: float) -> tuple[float, float]:
    """Let the tread slide along the force until the force is on the friction circle."""
    give, x, y = 0.0, fx, fy
    for _ in range(2):  # Newton steps
        squared = x * x + y * y
        slope = stiffness_ratio * x * x / (1.0 + stiffness_ratio * give) + y * y / (1.0 + give)
        give += (sqrt(squared) / limit - 1.0) * squared / slope
        x, y = fx / (1.0 + stiffness_ratio * give), fy / (1.0 + give)
    share = limit / sqrt(x * x + y * y)
    return x * share, y * share
