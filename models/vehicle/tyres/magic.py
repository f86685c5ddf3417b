"""The Magic Formula tyre: the formula, fed with the slip that an elastic carcass lets through.

Slip winds the carcass up and rolling lets it out, as in the built-in tyre. Its deflection over the
relaxation length is the slip that the formula sees. In steady rolling that is the wheel's own slip,
and at rest the formula is a spring that holds.
"""

import math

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
    damping_ticks,
    lift_off,
    push_water,
    report_slip,
    rolling_moment,
    share_on_road,
    vertical_load,
    wind_twist,
)
from jounce.models.vehicle.tyres.coefficients import Coefficients
from jounce.models.vehicle.tyres.formula import Curves, curves_at, steady_forces

MOST_WOUND = 1.25  # the carcass's deflection in a full slide, over peak force over stiffness


class MagicTyre(Record):
    mirror: float  # -1 on the side of the vehicle that it was not measured on, else 1
    nominal_deflection: float
    # Demand is stiffness times slip, over the peak force. The curves level off at these demands.
    peak_demand_x: float
    peak_demand_y: float
    # State.
    camber: float  # lags as the side force does
    sticking: float  # the relaxation lengths, as a share of those at zero slip
    coefficients: Coefficients
    carcass: Carcass


@kernel
def magic_forces(tyre: MagicTyre, contact: Contact) -> None:
    c, carcass, mirror = tyre.coefficients, tyre.carcass, tyre.mirror
    load = vertical_load(carcass, contact)
    rolling = contact.spin * _rolling_radius(tyre, contact.deflection)
    report_slip(contact, rolling)
    if load <= 0.0:
        tyre.camber, tyre.sticking = contact.camber, 1.0
        lift_off(carcass, contact)
        return

    speed = _relaxing_speed(contact.forward_speed, rolling)
    moving = minimum(1.0, speed / c.VXLOW)
    direction = math.copysign(moving * moving * (3.0 - 2.0 * moving), contact.forward_speed)
    curves = curves_at(c, load, mirror * tyre.camber, maximum(LEAST_GRIP, contact.grip), direction)
    scale = share_on_road(carcass, contact) * load / curves.duty.load
    slip, winding = _relax(tyre, contact, curves, scale, rolling)
    steady = steady_forces(c, curves, slip.x, -mirror * slip.y)

    fx, fy = steady.fx * scale, mirror * steady.fy * scale
    damping = winding * (damping_ticks(carcass, rolling) * tyre.sticking**2)
    limit = Vec(abs(curves.x.peak) * scale, abs(curves.y.peak) * scale, 0.0)
    contact.force = _within_friction(Vec(fx, fy, load), damping, limit)
    twist = wind_twist(carcass, contact, rolling, limit.y * tyre.sticking)
    resisting = rolling_moment(carcass, load * _resistance(c, fx * direction, speed), rolling)
    contact.moment = Vec(mirror * steady.mx * scale, resisting, mirror * steady.mz * scale + twist)
    push_water(carcass, contact)


@inline
def _rolling_radius(tyre: MagicTyre, deflection: float) -> float:
    c, share = tyre.coefficients, maximum(0.0, deflection) / tyre.nominal_deflection
    shrinking = c.DREFF * math.atan(c.BREFF * share) + c.FREFF * share
    return c.UNLOADED_RADIUS - tyre.nominal_deflection * shrinking


@inline
def _relaxing_speed(forward_speed: float, rolling: float) -> float:
    """The hub's speed, as the formula's slips have it, but not where it rocks on a locked wheel."""
    speed = abs(forward_speed)
    return minimum(speed, abs(rolling) + 2.0 * maximum(0.0, speed - CREEPING))


@inline
def _relax(
    tyre: MagicTyre, contact: Contact, curves: Curves, scale: float, rolling: float
) -> tuple[Vec, Vec]:
    """Step the carcass. Return its slips, each with its force's sign, and the force wound on."""
    carcass, speed = tyre.carcass, _relaxing_speed(contact.forward_speed, rolling)
    kx, ky = carcass.longitudinal_stiffness, carcass.lateral_stiffness
    cx, cy = curves.x.stiffness * scale, -curves.y.stiffness * scale
    vx, vy, rolled = rolling - contact.forward_speed, -contact.lateral_speed, speed * TICK
    # Implicit, so stable at any speed. The relaxation lengths at zero slip are cx / kx and cy / ky.
    x = (carcass.fx + kx * vx * TICK) / (cx * tyre.sticking + kx * rolled)
    y = (carcass.fy + ky * vy * TICK) / (cy * tyre.sticking + ky * rolled)
    # Taken before the cap below. That follows the slip speed, so damping it would add a mass.
    winding = Vec(kx * (vx * TICK - x * rolled), ky * (vy * TICK - y * rolled), 0.0)
    tyre.camber += (contact.camber - tyre.camber) * ky * rolled / (cy + ky * rolled)

    # Past the peak the tread slides, and stores no more slip than the wheel has now. So a skid
    # ends on the peak, with nothing to unwind but the carcass.
    per_x, per_y = curves.x.stiffness / curves.x.peak, curves.y.stiffness / curves.y.peak
    to_peak_x, to_peak_y = per_x / tyre.peak_demand_x, per_y / tyre.peak_demand_y
    present = _size(vx * to_peak_x, vy * to_peak_y) / maximum(speed, tyre.coefficients.VXLOW)
    most = maximum(1.0, present)
    kept = most / maximum(most, _size(x * to_peak_x, y * to_peak_y))
    x, y = x * kept, y * kept

    sticking = 1.0 / _size(1.0, _size(x * per_x, y * per_y) * (1 / MOST_WOUND))
    wound = sticking if kept < 1.0 else tyre.sticking
    carcass.fx, carcass.fy, tyre.sticking = cx * wound * x, cy * wound * y, sticking
    return Vec(x, y, 0.0), winding


@inline
def _within_friction(steady: Vec, damping: Vec, limit: Vec) -> Vec:
    """Their sum. Damping may not take it past the friction ellipse."""
    total = steady + damping
    most = maximum(1.0, _size(steady.x / limit.x, steady.y / limit.y))
    share = most / maximum(most, _size(total.x / limit.x, total.y / limit.y))
    return Vec(total.x * share, total.y * share, total.z)


@inline
def _resistance(c: Coefficients, traction: float, speed: float) -> float:
    """To rolling, per load."""
    pace = speed / c.LONGVL
    share = c.QSY1 + c.QSY2 * traction / c.FNOMIN + c.QSY3 * pace + c.QSY4 * pace**4
    return clamp(share * c.LMY, 0.0, 1.0)


@inline
def _size(x: float, y: float) -> float:
    return sqrt(x * x + y * y)
