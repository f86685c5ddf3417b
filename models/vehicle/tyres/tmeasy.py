"""Rill's TMeasy slip curves, on the same elastic carcass as the other tyres.

The two sets of curves are those of Project Chrono 10, for a road of friction 0.8.
"""

import math
from typing import NamedTuple

from jounce.core.kernel import inline, kernel
from jounce.core.lanes import clamp, maximum, minimum, sqrt
from jounce.core.records import Record
from jounce.core.vectors import Vec
from jounce.models.vehicle.contact import Contact
from jounce.models.vehicle.tyres.built_in import SLIDING_SPEED, TRAIL, carcass_force
from jounce.models.vehicle.tyres.carcass import (
    CREEPING,
    LEAST_GRIP,
    Carcass,
    contact_length,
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

HEAVIEST = 3.5  # nominal loads, beyond which the curves keep their shape


class Curve(NamedTuple):
    """Force over load, by slip."""

    slope: float
    peak_slip: float
    peak: float
    sliding_slip: float
    sliding: float


class Curves(NamedTuple):
    """At the nominal load, and at twice that."""

    along: Curve
    along_laden: Curve
    across: Curve
    across_laden: Curve

    def scaled(
        self, slip_stiffness: float, cornering_stiffness: float, friction: float
    ) -> "Curves":
        """`friction` is the mean of the two peaks. Each curve keeps its shape."""
        grip = 2 * friction / (self.along.peak + self.across.peak)
        factors = [slip_stiffness / self.along.slope] * 2 + [
            cornering_stiffness / self.across.slope
        ] * 2
        return Curves(
            *(
                _stretched(curve, grip, grip / factor)
                for curve, factor in zip(self, factors, strict=True)
            )
        )


SETS = {
    "tmeasy-truck": Curves(
        Curve(17.7764, 0.10811, 0.89965, 0.66667, 0.46183),
        Curve(14.5301, 0.12389, 0.77751, 0.66667, 0.42349),
        Curve(7.4013, 0.33167, 0.75876, 1.0296, 0.68276),
        Curve(6.8505, 0.33216, 0.72628, 1.0296, 0.65319),
    ),
    "tmeasy-car": Curves(
        Curve(18.3741, 0.13913, 1.1292, 0.66667, 0.80149),
        Curve(19.4669, 0.13913, 1.0896, 0.66667, 0.76917),
        Curve(15.9826, 0.14852, 1.0009, 0.96524, 0.8336),
        Curve(12.8509, 0.18504, 0.91367, 1.0714, 0.77336),
    ),
}


class Tmeasy(Record):
    curves: Curves
    nominal_load: float
    slip_per_camber: float
    tilt_stiffness: float  # N m against camber, from the tread's width
    rolling_resistance: float
    carcass: Carcass


@kernel
def tmeasy_forces(tyre: Tmeasy, contact: Contact) -> None:
    carcass = tyre.carcass
    load = vertical_load(carcass, contact)
    rolling = rolling_speed(carcass, contact)
    report_slip(contact, rolling)
    if load <= 0.0:
        lift_off(carcass, contact)
        return

    sliding = slip_velocity(contact, rolling, tyre.slip_per_camber)
    extra, speed = minimum(HEAVIEST, load / tyre.nominal_load) - 1.0, _size(sliding.x, sliding.y)
    grip, gripping_load = maximum(LEAST_GRIP, contact.grip), load * share_on_road(carcass, contact)
    curve = _stretched(_towards(tyre.curves, extra, sliding.x, sliding.y), grip, grip)
    slip = speed / maximum(CREEPING, abs(rolling))
    # Past the peak, a slow wheel's force falls with its sliding speed, or it would jump on locking.
    skid = speed / maximum(SLIDING_SPEED, abs(rolling))
    secant = gripping_load * _force(curve, minimum(slip, maximum(curve.peak_slip, skid))) / slip
    # At rest slip has no direction, but the force that the tread holds has one.
    held = _stretched(_towards(tyre.curves, extra, carcass.fx, carcass.fy), grip, grip)
    limit = gripping_load * _force(held, maximum(held.peak_slip, skid))
    fx, fy, usage = carcass_force(carcass, sliding, abs(rolling), Vec(secant, secant, 0.0), limit)

    direction = clamp(rolling * (1 / CREEPING), -1.0, 1.0)
    sideways = (
        abs(sliding.y) / maximum(CREEPING, abs(rolling)) / (tyre.curves.across.peak_slip * grip)
    )
    trail = TRAIL * contact_length(carcass, contact) * maximum(0.0, 1.0 - sideways) * direction
    aligning = wind_twist(carcass, contact, rolling, limit * sqrt(1.0 - usage**2)) - trail * fy
    resisting = rolling_moment(carcass, tyre.rolling_resistance * load, rolling)
    tilting = (
        -tyre.tilt_stiffness * contact.camber * minimum(1.0, contact.deflection / carcass.touchdown)
    )
    contact.force, contact.moment = Vec(fx, fy, load), Vec(tilting, resisting, aligning)
    push_water(carcass, contact)


@inline
def _size(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y + 1e-24)


@inline
def _stretched(curve: Curve, force: float, slip: float) -> Curve:
    slope, peak_slip, peak, sliding_slip, sliding = curve
    return Curve(
        slope * force / slip, peak_slip * slip, peak * force, sliding_slip * slip, sliding * force
    )


@inline
def _towards(curves: Curves, extra: float, x: float, y: float) -> Curve:
    """The curve in a direction, at `extra` nominal loads over the nominal."""
    sin = y / _size(x, y)
    a = _at_load(curves.along, curves.along_laden, extra, math.sqrt(maximum(0.0, 1.0 - sin * sin)))
    b = _at_load(curves.across, curves.across_laden, extra, sin)
    return Curve(
        _size(a.slope, b.slope),
        _size(a.peak_slip, b.peak_slip),
        _size(a.peak, b.peak),
        _size(a.sliding_slip, b.sliding_slip),
        _size(a.sliding, b.sliding),
    )


@inline
def _at_load(light: Curve, laden: Curve, extra: float, share: float) -> Curve:
    first, second = share * (1.0 - extra), share * extra
    return Curve(
        light.slope * first + laden.slope * second,
        light.peak_slip * first + laden.peak_slip * second,
        light.peak * first + laden.peak * second,
        light.sliding_slip * first + laden.sliding_slip * second,
        light.sliding * first + laden.sliding * second,
    )


@inline
def _force(curve: Curve, slip: float) -> float:
    if slip <= curve.peak_slip:
        share, steepness = slip / curve.peak_slip, curve.slope * curve.peak_slip / curve.peak
        return curve.slope * slip / (1.0 + share * (share + steepness - 2.0))
    share = minimum(1.0, (slip - curve.peak_slip) / (curve.sliding_slip - curve.peak_slip))
    return curve.peak + (curve.sliding - curve.peak) * share * share * (3.0 - 2.0 * share)
