"""What every tyre model shares: springs, damping, rolling resistance, twist at rest, and water."""

import math

from jounce.core.constants import TICK
from jounce.core.curve import Curve, evaluate
from jounce.core.kernel import inline
from jounce.core.lanes import clamp, lane, maximum, minimum, sqrt
from jounce.core.records import Record
from jounce.core.vectors import ZERO, Vec
from jounce.models.vehicle.contact import Contact
from jounce.models.vehicle.tyres.water import Wading, displacement_drag, lifted_share

ROLLING_LAG, RESTING_LAG = 0.001, 0.02  # s: the carcass's damping over its stiffness
RESTING_SPEED = 1.0  # m/s around which one gives way to the other
TWIST_ARM = 0.35  # the mean lever of friction against turning on the spot, per contact length
CREEPING = 0.1  # m/s below which slip and rolling resistance fade to zero
LEAST_GRIP = 1e-3  # a road file may give a friction of zero, and the friction circle needs a radius


class Carcass(Record):
    radius: float
    vertical_damping: float
    touchdown: float  # m of deflection over which damping comes in, so that landing is no step
    longitudinal_stiffness: float  # N/m
    lateral_stiffness: float
    most_damping: float  # N s/m at the tread that the wheel's inertia can take
    longest_lag: float  # s: the same, over the carcass's stiffness
    wading: Wading
    # State.
    fx: float  # stiffness times deflection
    fy: float
    twist: float  # the elastic moment from turning on the spot
    spring: Curve  # load by deflection


@inline
def vertical_load(carcass: Carcass, contact: Contact) -> float:
    """Zero or less off the ground."""
    if contact.deflection <= 0.0:
        return 0.0
    damping = carcass.vertical_damping * minimum(1.0, contact.deflection / carcass.touchdown)
    elastic = lane(evaluate(carcass.spring, contact.deflection)[0], 0)
    return elastic + damping * contact.deflection_rate


@inline
def rolling_speed(carcass: Carcass, contact: Contact) -> float:
    """At the effective radius, which loses a third of the deflection."""
    return contact.spin * (carcass.radius - maximum(0.0, contact.deflection) * (1 / 3))


@inline
def slip_velocity(contact: Contact, rolling: float, slip_per_camber: float) -> Vec:
    """Of the tread over the road in m/s, with camber counted as side slip."""
    leaning = slip_per_camber * contact.camber * abs(rolling)
    return Vec(contact.forward_speed - rolling, contact.lateral_speed + leaning, 0.0)


@inline
def report_slip(contact: Contact, rolling: float) -> None:
    speed = maximum(CREEPING, abs(contact.forward_speed))
    contact.slip = (rolling - contact.forward_speed) / maximum(speed, abs(rolling))
    contact.slip_angle = math.atan(contact.lateral_speed / speed)


@inline
def lift_off(carcass: Carcass, contact: Contact) -> None:
    carcass.fx = carcass.fy = carcass.twist = 0.0
    contact.force = contact.moment = ZERO


@inline
def contact_length(carcass: Carcass, contact: Contact) -> float:
    return 2.0 * sqrt(carcass.radius * contact.deflection)


@inline
def damping_ticks(carcass: Carcass, rolling: float) -> float:
    """The damping force, over the change of the elastic force in a tick."""
    resting = RESTING_SPEED**2 / (RESTING_SPEED**2 + rolling * rolling)
    return minimum(ROLLING_LAG + RESTING_LAG * resting, carcass.longest_lag) * (1 / TICK)


@inline
def rolling_moment(carcass: Carcass, resistance: float, rolling: float) -> float:
    """Where `resistance`, in N, fades to zero it is a damper, and a stiff one for a light wheel."""
    damping = minimum(resistance * (1 / CREEPING), carcass.most_damping)
    return -clamp(rolling * damping, -resistance, resistance) * carcass.radius


@inline
def wind_twist(carcass: Carcass, contact: Contact, rolling: float, limit: float) -> float:
    """The moment against turning on the spot, from a patch that has `limit` N of friction left."""
    arm = TWIST_ARM * contact_length(carcass, contact)
    wound = carcass.twist - carcass.longitudinal_stiffness * arm * arm * contact.turn_rate * TICK
    carcass.twist = clamp(wound * arm / (arm + abs(rolling) * TICK), -limit * arm, limit * arm)
    return carcass.twist


@inline
def share_on_road(carcass: Carcass, contact: Contact) -> float:
    """Of the load. Water bears the rest."""
    if contact.water > 0.0:
        return 1.0 - lifted_share(carcass.wading, contact.water, contact.forward_speed)
    return 1.0


@inline
def push_water(carcass: Carcass, contact: Contact) -> None:
    """Pressure on a round tyre acts through its hub, so the drag does not turn the wheel."""
    if contact.water > 0.0:
        drag = displacement_drag(carcass.wading, contact.water, contact.forward_speed)
        contact.force -= Vec(drag, 0.0, 0.0)
        contact.moment -= Vec(0.0, drag * (carcass.radius - contact.deflection), 0.0)
