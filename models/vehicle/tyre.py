"""The built-in tyre: an elastic carcass whose tread sticks, relaxes as it rolls, and slides.

The horizontal force is always the carcass's stiffness times its deflection. Slip winds the
deflection up, rolling lets it out, and friction caps it. Nothing divides by speed, so at rest the
tyre is a spring that holds, and there is no change of model on the way there.
"""

import math
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from jounce.core.constants import TICK
from jounce.core.kernel import inline, kernel
from jounce.core.lanes import clamp, maximum, minimum, sqrt
from jounce.core.records import Record
from jounce.core.schema import (
    Damping,
    Force,
    Fraction,
    KeyProblem,
    Length,
    NonNegative,
    Number,
    Positive,
    Spec,
    Stiffness,
    quantity,
)
from jounce.core.stage import Stage
from jounce.core.vectors import ZERO, Vec
from jounce.models.vehicle.contact import Contact
from jounce.models.vehicle.water import Wading, displacement_drag, lifted_share, make_wading

TOUCHDOWN = 0.005  # m of deflection over which damping comes in, so that landing is no step
SLIDING_SPEED = 6.0  # m/s at which friction is halfway from its peak to its sliding value
ROLLING_LAG, RESTING_LAG = 0.001, 0.02  # s: the carcass's damping over its stiffness
RESTING_SPEED = 1.0  # m/s around which one gives way to the other
TRAIL = 0.18  # pneumatic trail at zero slip, per contact length
TWIST_ARM = 0.35  # the mean lever of friction against turning on the spot, per contact length
CREEPING = 0.1  # m/s below which slip and rolling resistance fade to zero
# The share of a wheel's speed that carcass damping, or rolling resistance, may take in a tick.
# The wheel chatters once these two and the brake's damping together take all of it.
MOST_DAMPED = 0.25
LEAST_GRIP = 1e-3  # a road file may give a friction of zero, and the friction circle needs a radius
# For a tyre that leaves them out: typical shares of the radius, and of width times contact length.
TYPICAL_WIDTH, TYPICAL_TREAD, TYPICAL_FOOTPRINT = 0.62, 0.018, 0.6


def _per_load(stiffness: float) -> float:
    if stiffness > 100:
        raise ValueError("is force over load, 100 at most; divide a force by nominal_load")
    if stiffness < 1:
        raise ValueError("must be at least 1; give it per radian or unit slip, not per deg or %")
    return stiffness


def _inflated(pressure: float) -> float:
    if not 1e4 <= pressure <= 5e6:
        raise ValueError("must be 0.1 to 50 bar; a bare number is in Pa, so add bar, kPa or psi")
    return pressure


PerLoad = Annotated[Number, AfterValidator(_per_load)]


class TyreSpec(Spec):
    radius: Annotated[Length, Field(ge=0.02, le=3)]
    vertical_stiffness: Positive[Stiffness]
    vertical_damping: NonNegative[Damping]
    longitudinal_stiffness: Positive[Stiffness]
    lateral_stiffness: Positive[Stiffness]
    nominal_load: Positive[Force]
    slip_stiffness: PerLoad
    cornering_stiffness: PerLoad
    friction: Annotated[Number, Field(gt=0, le=3)]
    sliding_share: Positive[Fraction] = 0.75
    load_sensitivity: Annotated[Number, Field(ge=0, le=0.5)] = 0.1
    rolling_resistance: Annotated[Number, Field(ge=0, le=0.5)] = 0.01
    width: Annotated[Length, Field(ge=0.01, le=2)] | None = None
    tread_depth: Annotated[Length, Field(ge=0.0001, le=0.1)] | None = None
    pressure: Annotated[float, quantity("Pa"), AfterValidator(_inflated)] | None = None

    @model_validator(mode="after")
    def _bears_its_load(self) -> Self:
        for key in ("vertical_stiffness", "longitudinal_stiffness", "lateral_stiffness"):
            if self.nominal_load / getattr(self, key) > self.radius:
                message = "nominal_load would deflect it beyond its radius; if in N/mm, add N/mm"
                raise KeyProblem(message, key)
        return self

    @property
    def contact_length(self) -> float:
        return 2 * math.sqrt(self.radius * self.nominal_load / self.vertical_stiffness)

    @property
    def carcass_stiffness(self) -> float:
        return max(self.longitudinal_stiffness, self.lateral_stiffness)

    def wading(self) -> Wading:
        width = self.width or TYPICAL_WIDTH * self.radius
        footprint = TYPICAL_FOOTPRINT * width * self.contact_length
        tread_depth = self.tread_depth or TYPICAL_TREAD * self.radius
        return make_wading(width, tread_depth, self.pressure or self.nominal_load / footprint)

    def stage(self, wheel_mass: float, wheel_inertia: float, side: int) -> Stage[Contact]:
        """`side` is 1 for a left wheel, and -1 for a right one."""
        return Stage(tyre_forces, make_tyre(self, wheel_mass, wheel_inertia), Contact)

    def tread_mass(self, wheel_mass: float, wheel_inertia: float) -> float:
        """The mass that a free wheel opposes to a force along its tread."""
        return 1 / (1 / wheel_mass + self.radius**2 / wheel_inertia)


class Tyre(Record):
    radius: float
    vertical_stiffness: float
    vertical_damping: float
    longitudinal_stiffness: float  # of the carcass, N/m
    lateral_stiffness: float
    nominal_load: float
    slip_stiffness: float  # force per load and per unit slip, at the nominal load
    cornering_stiffness: float  # likewise, per radian
    friction: float
    sliding_share: float
    load_sensitivity: float  # how much of its grip per load it loses per nominal load
    rolling_resistance: float
    most_damping: float  # N s/m at the tread that the wheel's inertia can take
    longest_lag: float  # s: the same, over the carcass's stiffness
    wading: Wading
    # State.
    fx: float  # the elastic force in the carcass
    fy: float
    usage: float  # of the friction available, 0 to 1
    twist: float  # the elastic moment from turning on the spot


def make_tyre(spec: TyreSpec, wheel_mass: float, wheel_inertia: float) -> Tyre:
    most = MOST_DAMPED * spec.tread_mass(wheel_mass, wheel_inertia) / TICK
    return Tyre(
        **spec.model_dump(exclude={"width", "tread_depth", "pressure"}),
        most_damping=most,
        longest_lag=most / spec.carcass_stiffness,
        wading=spec.wading(),
    )


@kernel
def tyre_forces(tyre: Tyre, contact: Contact) -> None:
    damping = tyre.vertical_damping * minimum(1.0, contact.deflection * (1 / TOUCHDOWN))
    load = tyre.vertical_stiffness * contact.deflection + damping * contact.deflection_rate
    rolling_radius = tyre.radius - maximum(0.0, contact.deflection) * (1 / 3)
    rolling = contact.spin * rolling_radius
    speed = maximum(CREEPING, abs(contact.forward_speed))
    contact.slip = (rolling - contact.forward_speed) / maximum(speed, abs(rolling))
    contact.slip_angle = math.atan(contact.lateral_speed / speed)
    if contact.deflection <= 0.0 or load <= 0.0:
        tyre.fx = tyre.fy = tyre.usage = tyre.twist = 0.0
        contact.force = contact.moment = ZERO
        return

    sensitivity = tyre.load_sensitivity
    gripping_load = load / (1.0 - sensitivity + sensitivity * load / tyre.nominal_load)
    if contact.water > 0.0:
        gripping_load *= 1.0 - lifted_share(tyre.wading, contact.water, contact.forward_speed)
    slip = Vec(contact.forward_speed - rolling, contact.lateral_speed, 0.0)  # m/s
    limit = _friction(tyre, slip) * maximum(LEAST_GRIP, contact.grip) * gripping_load
    fx, fy = _carcass_force(tyre, slip, abs(rolling), gripping_load, limit)

    length = 2.0 * sqrt(tyre.radius * contact.deflection)
    direction = clamp(rolling * (1 / CREEPING), -1.0, 1.0)
    sticking = sqrt(1.0 - tyre.usage * tyre.usage)
    _wind_twist(tyre, contact.turn_rate, abs(rolling), length, limit * sticking)
    aligning = tyre.twist - TRAIL * length * sticking * direction * fy
    contact.force = Vec(fx, fy, load)
    contact.moment = Vec(0.0, -_rolling_resistance(tyre, load, rolling) * tyre.radius, aligning)
    if contact.water > 0.0:
        _push_water(tyre, contact)


@inline
def _push_water(tyre: Tyre, contact: Contact) -> None:
    """Pressure on a round tyre acts through its hub, so the drag does not turn the wheel."""
    drag = displacement_drag(tyre.wading, contact.water, contact.forward_speed)
    contact.force -= Vec(drag, 0.0, 0.0)
    contact.moment -= Vec(0.0, drag * (tyre.radius - contact.deflection), 0.0)


@inline
def _rolling_resistance(tyre: Tyre, load: float, rolling: float) -> float:
    """Where it fades to zero it is a damper, and a stiff one for a light wheel."""
    full = tyre.rolling_resistance * load
    return clamp(rolling * minimum(full * (1 / CREEPING), tyre.most_damping), -full, full)


@inline
def _friction(tyre: Tyre, slip: Vec) -> float:
    squared = slip.x * slip.x + slip.y * slip.y
    sliding = squared / (squared + SLIDING_SPEED**2)
    return tyre.friction * (1.0 - (1.0 - tyre.sliding_share) * sliding)


@inline
def _carcass_force(
    tyre: Tyre, slip: Vec, rolling: float, load: float, limit: float
) -> tuple[float, float]:
    """In steady slip s this gives F = 2 u / (1 + u^2) of the limit, with u = C s / (2 limit)."""
    kx, ky = tyre.longitudinal_stiffness, tyre.lateral_stiffness
    secant = load * 0.5 * (1.0 + sqrt(1.0 - tyre.usage * tyre.usage))
    cx, cy = tyre.slip_stiffness * secant, tyre.cornering_stiffness * secant
    # Implicit, so stable at any speed. The relaxation lengths are cx / kx and cy / ky.
    fx = (tyre.fx - kx * slip.x * TICK) * cx / (cx + kx * rolling * TICK)
    fy = (tyre.fy - ky * slip.y * TICK) * cy / (cy + ky * rolling * TICK)
    size = sqrt(fx * fx + fy * fy)
    if size > limit:
        fx, fy = _slide(fx, fy, kx / ky, limit)

    resting = RESTING_SPEED**2 / (RESTING_SPEED**2 + rolling * rolling)
    lag = minimum(ROLLING_LAG + RESTING_LAG * resting, tyre.longest_lag) * (1 / TICK)
    damped_x, damped_y = fx + (fx - tyre.fx) * lag, fy + (fy - tyre.fy) * lag
    tyre.fx, tyre.fy, tyre.usage = fx, fy, minimum(1.0, size / limit)
    share = limit / maximum(limit, sqrt(damped_x * damped_x + damped_y * damped_y))
    return damped_x * share, damped_y * share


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


@inline
def _wind_twist(tyre: Tyre, turn_rate: float, rolling: float, length: float, limit: float) -> None:
    arm = TWIST_ARM * length
    wound = tyre.twist - tyre.longitudinal_stiffness * arm * arm * turn_rate * TICK
    tyre.twist = clamp(wound * arm / (arm + rolling * TICK), -limit * arm, limit * arm)
