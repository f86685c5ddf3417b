"""What joins the engine to the gearbox: a torque converter, or an automated clutch.

Either is a capacity: the most torque that it can take from the engine at these two speeds. That
falls to nothing at idle, so the engine cannot stall and the vehicle does not creep.
"""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from jounce.core.curve import Curve, Table, evaluate, fill_curve
from jounce.core.filters import slewed
from jounce.core.kernel import inline
from jounce.core.lanes import LANES, clamp, lane, maximum, minimum
from jounce.core.records import Record, Wide
from jounce.core.schema import (
    AngularSpeed,
    Fraction,
    Integer,
    KeyProblem,
    Number,
    Positive,
    Rows,
    Spec,
)
from jounce.models.vehicle.powertrain.engine import Engine, EngineSpec, steepest

FILLING = 0.2  # the share above idle at which a converter is fully engaged
LOCKING = 0.1  # the share above the lock-up speed at which its clutch is
LOCKING_RATE, CREEPING_RATE = 2.0, 1.0  # 1/s
TOUCHED = 0.02  # of a pedal's travel
MARGIN = 0.15  # the share of the engine's peak that a clutch holds beyond the torque asked for


class ClutchSpec(Spec):
    launch: Positive[AngularSpeed] | None = None  # where it holds the peak torque; twice idle


class ConverterSpec(Spec):
    """Both tables are by the turbine's speed over the pump's."""

    k_factor: Rows[tuple[Fraction, Positive[AngularSpeed]]]  # pump speed over root of pump torque
    torque_ratio: Rows[tuple[Fraction, Annotated[Number, Field(ge=0.5, le=10)]]]
    lockup: Positive[AngularSpeed] | None = None  # of the turbine
    lockup_gear: Positive[Integer] = 2  # the lowest that locks
    creep: bool = False

    @model_validator(mode="after")
    def _is_passive(self) -> Self:
        for key in ("k_factor", "torque_ratio"):
            if getattr(self, key)[-1][0] != 1:
                raise KeyProblem("must end at a speed ratio of 1; add that row", key)
        speeds = np.linspace(0, 1, 101)
        efficiency = speeds * np.interp(speeds, *np.transpose(self.torque_ratio))
        if efficiency.max() > 1.001:
            at = speeds[efficiency.argmax()]
            message = f"gives out more power than it takes at a speed ratio of {at:g}; lower it"
            raise KeyProblem(message, "torque_ratio")
        return self


class Coupling(Record):
    is_converter: bool
    tables: Curve  # the K factor and the torque ratio
    first_ratios: Wide[float]  # below these the tables are level
    peak: float  # of the engine
    engaging_rate: float  # per rad/s above idle
    lockup: float
    lockup_gear: int
    can_creep: bool
    # State.
    has_released: bool  # both pedals, at some time
    creep: float  # 0 to 1
    lock: float  # 0 to 1
    multiplication: float  # of the torque


def make_clutch(spec: ClutchSpec, engine: EngineSpec) -> tuple[Coupling, float]:
    """Also return the most that its torque changes with either speed, in N m per rad/s."""
    rate = 1 / ((spec.launch or 2 * engine.idle) - engine.idle)
    return Coupling(peak=engine.peak, engaging_rate=rate, multiplication=1.0), engine.peak * rate


def make_converter(spec: ConverterSpec, engine: EngineSpec) -> tuple[Coupling, float]:
    """Likewise."""
    lanes: list[Table] = [spec.k_factor, *[spec.torque_ratio] * (LANES - 1)]
    coupling = Coupling(
        is_converter=True,
        first_ratios=[table[0][0] for table in lanes],
        peak=engine.peak,
        engaging_rate=1 / (FILLING * engine.idle),
        lockup=spec.lockup or np.inf,
        lockup_gear=spec.lockup_gear,
        can_creep=spec.creep,
        multiplication=1.0,
    )
    fill_curve(coupling.tables, lanes)
    ratios = np.linspace(0, 1, 201)
    k_factor, gain = (np.interp(ratios, *np.transpose(table)) for table in lanes[:2])
    turbine = gain / k_factor**2  # torque per square of the pump's speed
    slope = (
        steepest(list(zip(ratios, turbine, strict=True))) + 2 * turbine.max()
    ) * engine.top_speed
    filling = max(turbine.max() * engine.idle**2, engine.peak * bool(spec.lockup))
    return coupling, slope + filling * coupling.engaging_rate


@inline
def wake_creep(coupling: Coupling, pedals: float) -> None:
    """Only a fresh press counts, since a vehicle that starts at rest is handed over braked."""
    coupling.has_released = coupling.has_released or pedals <= TOUCHED
    if coupling.creep > 0.0 or (coupling.has_released and pedals > TOUCHED):
        coupling.creep = slewed(coupling.creep, 1.0, CREEPING_RATE)


@inline
def wanted_lock(coupling: Coupling, gear: int, speed: float) -> float:
    """It closes over a band of speeds, and so has no threshold to hunt around."""
    if not coupling.is_converter or gear < coupling.lockup_gear:
        return 0.0
    return clamp((speed / coupling.lockup - 1.0) * (1 / LOCKING), 0.0, 1.0)


@inline
def capacity(coupling: Coupling, engine: Engine, gear: int, speed: float, torque: float) -> float:
    """`speed` is the gearbox's input's, and `torque` what the driver asks of the engine.

    A clutch is pressed only a little harder than that needs, so it takes up a slip gently.
    """
    faster = maximum(engine.speed, speed)
    engaged = maximum(0.0, (faster - engine.idle) * coupling.engaging_rate)
    plates = abs(torque) + MARGIN * minimum(coupling.peak, engine.full - engine.drag)
    if not coupling.is_converter:
        return minimum(plates, coupling.peak * engaged)

    ratio = maximum(minimum(engine.speed, speed) / faster, coupling.first_ratios)
    tables = evaluate(coupling.tables, ratio)[0]
    fluid = (faster / lane(tables, 0)) ** 2
    coupling.lock = slewed(coupling.lock, wanted_lock(coupling, gear, speed), LOCKING_RATE)
    locking = coupling.lock * maximum(0.0, plates - fluid)
    gain = lane(tables, 1) - 1.0 if speed < engine.speed else 0.0
    coupling.multiplication = 1.0 + gain * fluid / (fluid + locking)
    engaged = minimum(1.0, engaged)
    return fluid * maximum(coupling.creep, engaged) + locking * engaged
