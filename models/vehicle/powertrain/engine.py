"""An engine, a slipping launch clutch, an automatic gearbox and open differentials."""

from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field, model_validator

from jounce.core.constants import TICK, Selector
from jounce.core.curve import Curve, evaluate, fill_curve
from jounce.core.filters import Section, filtered, low_pass
from jounce.core.kernel import inline
from jounce.core.lanes import LANES, clamp, lane, maximum
from jounce.core.records import Array, Record
from jounce.core.schema import (
    LARGEST,
    AngularSpeed,
    Fraction,
    KeyProblem,
    NonNegative,
    Number,
    Positive,
    Rows,
    Spec,
    Torque,
)
from jounce.models.vehicle.port import Controls

MAX_GEARS = 18
RESPONSE = 2.0  # Hz: torque follows the pedal and the gear through this critically damped filter
SHIFT_DWELL = 1.0  # s between shifts
SHIFT_MARGIN = 0.9  # a downshift must land below this share of the upshift speed, or it hunts


class PowertrainSpec(Spec):
    torque: Rows[tuple[AngularSpeed, Torque]]
    drag: NonNegative[Torque]
    idle: Positive[AngularSpeed]
    launch: Positive[AngularSpeed]
    upshift: Positive[AngularSpeed]
    downshift: Positive[AngularSpeed]
    gears: Annotated[list[Positive[Number]], Field(min_length=1, max_length=MAX_GEARS)]
    final_drive: Positive[Number]
    efficiency: Positive[Fraction] = 0.88
    torque_limit: Positive[Torque] = LARGEST

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if any(higher >= lower for lower, higher in pairwise(self.gears)):
            raise KeyProblem("list the reductions from the largest to the smallest", "gears")
        if not self.idle <= self.downshift < self.upshift:
            raise KeyProblem("must lie between idle and upshift", "downshift")
        return self


class Powertrain(Record):
    full_torque: Curve
    drag: float
    idle: float
    launch: float  # the speed at which the clutch holds the engine at full throttle
    upshift: float
    downshift: float
    efficiency: float
    torque_limit: float  # at all the wheels together, to protect the driveline in low gears
    gear_count: int
    reductions: Annotated[Array[float], MAX_GEARS]  # engine to wheels
    response: Section
    # State.
    gear: int
    since_shift: float
    engine_speed: float
    most: float  # torque at all the wheels together, at full throttle
    least: float  # and with the throttle shut


def make_powertrain(spec: PowertrainSpec, wheel_spin: float) -> Powertrain:
    """Start in the lowest gear that can hold the wheels' spin."""
    reductions = [gear * spec.final_drive for gear in spec.gears]
    too_low = sum(wheel_spin * reduction > spec.upshift for reduction in reductions[:-1])
    powertrain = Powertrain(
        **spec.model_dump(exclude={"torque", "gears", "final_drive"}),
        gear_count=len(reductions),
        reductions=reductions,
        response=low_pass(RESPONSE, 1.0),
        gear=too_low,
    )
    fill_curve(powertrain.full_torque, [spec.torque] * LANES)
    return powertrain


@inline
def drive_torque(train: Powertrain, controls: Controls, wheel_spin: float) -> float:
    """The torque at all driven wheels together, given their mean spin. Reverse is first gear."""
    throttle, is_reverse = controls.throttle, controls.selector == Selector.REVERSE
    direction = -1.0 if is_reverse else 1.0 if controls.selector == Selector.DRIVE else 0.0
    _shift(train, 0.0 if is_reverse else wheel_spin)
    reduction = train.reductions[train.gear]
    shaft = wheel_spin * direction * reduction
    train.engine_speed = maximum(shaft, train.idle + throttle * (train.launch - train.idle))
    full = lane(evaluate(train.full_torque, maximum(shaft, train.launch))[0], 0)
    engaged = clamp(shaft / train.idle - 1.0, 0.0, 1.0)
    train.least = -train.drag * engaged * reduction
    train.most = clamp(full * reduction * train.efficiency, train.least, train.torque_limit)
    return filtered(
        train.response, (train.least + throttle * (train.most - train.least)) * direction
    )


@inline
def _shift(train: Powertrain, wheel_spin: float) -> None:
    train.since_shift += TICK
    if train.since_shift < SHIFT_DWELL:
        return
    shaft = wheel_spin * train.reductions[train.gear]
    lower_shaft = wheel_spin * train.reductions[max(0, train.gear - 1)]
    if shaft > train.upshift and train.gear + 1 < train.gear_count:
        train.gear += 1
        train.since_shift = 0.0
    elif shaft < train.downshift and lower_shaft < SHIFT_MARGIN * train.upshift and train.gear > 0:
        train.gear -= 1
        train.since_shift = 0.0
