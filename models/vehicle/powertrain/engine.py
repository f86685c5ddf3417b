"""A combustion engine: a torque map, with governors for idle and for top speed."""

from itertools import pairwise
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from jounce.core.constants import TICK
from jounce.core.curve import Curve, Table, evaluate, fill_curve
from jounce.core.filters import Section, filtered, low_pass
from jounce.core.kernel import inline
from jounce.core.lanes import LANES, clamp, lane, maximum, minimum
from jounce.core.records import Array, Record, Wide
from jounce.core.schema import (
    AngularSpeed,
    KeyProblem,
    Number,
    Positive,
    Rows,
    Spec,
    Torque,
    quantity,
)

RESPONSE = 3.0  # Hz: torque follows the pedal through this critically damped filter
DROOP = 0.1  # the share of its idle speed that it loses before the governor gives full throttle
OVERRUN = 0.5  # the share above idle at which the governor has shut off the fuel
CUT_OFF = 0.02  # the share beyond the table's last speed at which the limiter has
FASTEST_IDLE = 300.0  # rad/s: no engine idles this fast, and none as slowly as 300 rpm
FASTEST = 2200.0  # rad/s, or 21 000 rpm

Inertia = Annotated[float, quantity("kg*m^2")]
TorqueTable = Rows[tuple[AngularSpeed, Torque]]


def _constant_table(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [(0.0, value), (1.0, value)]


class PartThrottle(Spec):
    throttle: Annotated[Number, Field(gt=0, lt=1)]
    torque: TorqueTable


class EngineSpec(Spec):
    torque: TorqueTable  # at the flywheel, at full throttle
    losses: Annotated[TorqueTable, BeforeValidator(_constant_table)]  # with the throttle shut
    part_throttle: Annotated[tuple[PartThrottle, ...], Field(max_length=LANES - 2)] = ()
    inertia: Positive[Inertia]
    idle: Annotated[AngularSpeed, Field(ge=1)]

    @model_validator(mode="after")
    def _runs(self) -> Self:
        if self.idle > FASTEST_IDLE:
            message = f"is over {FASTEST_IDLE:g} rad/s; if engine speeds are in rpm, add rpm"
            raise KeyProblem(message, "idle")
        if not self.idle < self.top_speed <= FASTEST:
            message = f"must end between idle and {FASTEST:g} rad/s; if speeds are in rpm, add rpm"
            raise KeyProblem(message, "torque")
        if self.idle_torque <= 0:
            raise KeyProblem("must be above zero at idle, or the engine cannot run", "torque")
        if any(torque < 0 for _, torque in self.losses):
            raise KeyProblem("give the braking torque as a positive number", "losses")
        for row, (before, after) in enumerate(pairwise(self.part_throttle), start=1):
            if after.throttle <= before.throttle:
                raise KeyProblem("must increase down the list", "part_throttle", row, "throttle")
        return self

    @property
    def top_speed(self) -> float:
        return self.torque[-1][0]

    @property
    def peak(self) -> float:
        return max(torque for _, torque in self.torque)

    @property
    def idle_torque(self) -> float:
        return float(np.interp(self.idle, *np.transpose(self.torque)))


def steepest(table: Table) -> float:
    x, y = np.transpose(table)
    return float(np.abs(np.diff(y) / np.diff(x)).max())


class Engine(Record):
    rows: Curve  # a lane for each throttle opening, from shut to full
    first_speeds: Wide[float]  # beyond these a row is level
    last_speeds: Wide[float]
    openings: Annotated[Array[float], LANES]
    full_row: int
    idle: float
    governor: float  # N m per rad/s below idle
    overrun_rate: float  # these two are per rad/s
    cut_off_rate: float
    cut_off: float
    inertia: float
    response: Section
    # State.
    speed: float
    drag: float  # the torque with no fuel
    shut: float  # with the pedal released
    full: float  # and with it pressed


def make_engine(spec: EngineSpec, speed: float, load_slope: float) -> Engine:
    """`load_slope` is the most that its load changes with its speed, in N m per rad/s."""
    drag = [(at, -torque) for at, torque in spec.losses]
    rows = [drag, *(part.torque for part in spec.part_throttle), spec.torque]
    lanes = rows + [spec.torque] * (LANES - len(rows))
    governor, worst_drag = spec.idle_torque / (DROOP * spec.idle), max(t for _, t in spec.losses)
    limiter = (max(0.0, spec.torque[-1][1]) + worst_drag) / (CUT_OFF * spec.top_speed)
    slope = max(map(steepest, rows)) + max(governor, limiter, worst_drag / (OVERRUN * spec.idle))
    engine = Engine(
        first_speeds=[row[0][0] for row in lanes],
        last_speeds=[row[-1][0] for row in lanes],
        openings=[0.0, *(part.throttle for part in spec.part_throttle), 1.0],
        full_row=len(rows) - 1,
        idle=spec.idle,
        governor=governor,
        overrun_rate=1 / (OVERRUN * spec.idle),
        cut_off_rate=1 / (CUT_OFF * spec.top_speed),
        cut_off=(1 + CUT_OFF) * spec.top_speed,
        inertia=max(spec.inertia, (slope + load_slope) * TICK),  # any less would overshoot
        response=low_pass(RESPONSE, 1.0),
        speed=max(speed, spec.idle),
    )
    fill_curve(engine.rows, lanes)
    return engine


@inline
def engine_torque(engine: Engine, pedal: float, limit: float) -> float:
    """The pedal's travel spans the torques up to `limit`, so that none of it is dead."""
    speed = engine.speed
    rows = evaluate(engine.rows, clamp(speed, engine.first_speeds, engine.last_speeds))[0]
    drag, full = lane(rows, 0), lane(rows, engine.full_row)
    shut = drag * minimum(1.0, (speed - engine.idle) * engine.overrun_rate)
    if speed < engine.idle:
        shut = minimum(maximum(0.0, full), (engine.idle - speed) * engine.governor)

    reach = clamp((engine.cut_off - speed) * engine.cut_off_rate, 0.0, 1.0)
    if full > limit and full > shut:
        reach = minimum(reach, maximum(0.0, limit - shut) / (full - shut))
    engine.drag, engine.shut, engine.full = drag, shut, shut + reach * maximum(0.0, full - shut)

    opening = clamp(filtered(engine.response, pedal), 0.0, 1.0) * reach
    torque = drag + opening * (full - drag)
    if engine.full_row > 1:
        torque = _between_rows(engine, rows, opening)
    return clamp(torque + (1.0 - opening) * (shut - drag), shut, engine.full)


@inline
def _between_rows(engine: Engine, rows: float, opening: float) -> float:
    row = 1
    while row < engine.full_row and opening > engine.openings[row]:
        row += 1
    share = (opening - engine.openings[row - 1]) / (engine.openings[row] - engine.openings[row - 1])
    return lane(rows, row - 1) + share * (lane(rows, row) - lane(rows, row - 1))
