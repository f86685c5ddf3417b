"""The end of the tick: from a cue and a steering torque to limited set-points."""

from typing import Annotated

from jounce.core.constants import TICK
from jounce.core.kernel import inline
from jounce.core.records import Array, Record
from jounce.core.spatial import NULL, Spatial, power
from jounce.core.vectors import Z_AXIS, Vec
from jounce.models.motion.crossover import Crossover, split, tune
from jounce.models.motion.hexapod import LEGS, Hexapod, closer_pose, extensions_at, make_hexapod
from jounce.rt.frame import Frame
from jounce.rt.limiter import (
    MAX_AXES,
    Axes,
    Lead,
    Limiter,
    TorqueLimiter,
    follow,
    is_at_rest,
    limit,
    limit_torque,
    make_limiter,
    seed,
)
from jounce.rt.rig import FREEDOMS, Base, Rig, Table
from jounce.rt.sequencer import Sequencer, level
from jounce.rt.states import State

COLD_NEWTON_STEPS = 10  # to find a pose with no guess


class Limiters(Record):
    base: Limiter
    table: Limiter
    wheel: TorqueLimiter


class Outputs(Record):
    base_ticks: int  # between updates of the device
    table_ticks: int
    park: float
    wheel_damping: float
    hexapod: Hexapod
    table_lines: Annotated[Array[Spatial], MAX_AXES]
    crossover: Crossover
    lowered: Axes  # the legs' extensions with the lift at zero
    base_lead: Lead
    table_lead: Lead
    limiters: Limiters


def make_limiters(rig: Rig) -> Limiters:
    def motion(part: Base | Table, count: int) -> Limiter:
        return make_limiter(part.limits, count, part.device.coast_time(rig.timing(part.device.bus)))

    limiters = Limiters(base=motion(rig.base, LEGS))
    limiters.table = motion(rig.table, len(rig.table.axes)) if rig.table else motion(rig.base, 0)
    if rig.wheel:
        limits = rig.wheel.limits
        limiters.wheel = TorqueLimiter(
            max_torque=limits.torque, slew=limits.slew, max_speed=limits.speed
        )
    return limiters


def make_outputs(rig: Rig) -> Outputs:
    seat, base, table = Vec(*rig.seat), rig.base, rig.table
    feet = [Vec(*foot) - Z_AXIS * base.height - seat for foot in base.feet]
    outputs = Outputs(
        base_ticks=round(rig.timing(base.device.bus).period / TICK),
        table_ticks=round(rig.timing((table or base).device.bus).period / TICK),
        park=base.park,
        wheel_damping=rig.wheel.damping if rig.wheel else 0.0,
        hexapod=make_hexapod(feet, [Vec(*head) - seat for head in base.heads]),
        table_lines=[axis.line for axis in table.axes] if table else [],
        limiters=make_limiters(rig),
    )
    tune(outputs.crossover, rig.cueing.crossover, rig.cueing.bandwidth)
    outputs.crossover.roll_centre = rig.cueing.roll_centre
    if table:
        carried = [float(name in table.carries) for name in FREEDOMS]
        outputs.crossover.carried = Spatial(Vec(*carried[:3]), Vec(*carried[3:]))
        outputs.crossover.seat_over_table = seat - Vec(*table.centre)
    return outputs


@inline
def start_from_measured(outputs: Outputs, frame: Frame) -> None:
    measured = frame.inputs.legs
    seed(outputs.limiters.base, measured)
    for leg in range(LEGS):
        outputs.lowered[leg] = outputs.base_lead.previous[leg] = frame.legs[leg] = measured[leg]
        outputs.base_lead.speed[leg] = 0.0
    frame.base_pose = NULL
    for _ in range(COLD_NEWTON_STEPS):
        frame.base_pose = closer_pose(outputs.hexapod, measured, frame.base_pose)


@inline
def move(outputs: Outputs, sequencer: Sequencer, pose: Spatial) -> None:
    limiters, crossover = outputs.limiters, outputs.crossover
    if not (sequencer.is_powered and sequencer.has_enabled):
        limit(limiters.base, limiters.base.rest)
        limit(limiters.table, limiters.table.rest)
        return
    split(crossover, pose * level(sequencer.fade))
    legs = outputs.base_lead.wanted
    extensions_at(outputs.hexapod, crossover.base, legs)
    for leg in range(LEGS):
        if sequencer.state == State.RUNNING:  # wherever it rose from, it returns to park
            outputs.lowered[leg] = outputs.park
        legs[leg] += outputs.lowered[leg] * (1.0 - level(sequencer.lift))
    for axis in range(limiters.table.count):
        outputs.table_lead.wanted[axis] = power(crossover.table, outputs.table_lines[axis])
    follow(limiters.base, outputs.base_lead)
    follow(limiters.table, outputs.table_lead)


@inline
def feed_back_steering(outputs: Outputs, sequencer: Sequencer, frame: Frame) -> None:
    """Under the autopilot the wheel is left limp: it must never turn by itself."""
    inputs, wanted = frame.inputs, 0.0
    if inputs.cab_steering and sequencer.is_powered:
        feel = frame.vehicle.steering_feel - outputs.wheel_damping * inputs.steering_speed
        wanted = feel * level(sequencer.fade)
    limit_torque(outputs.limiters.wheel, wanted, inputs.steering_speed)


@inline
def are_at_rest(limiters: Limiters) -> bool:
    return is_at_rest(limiters.base) and is_at_rest(limiters.table) and limiters.wheel.torque == 0.0


@inline
def note_outputs(outputs: Outputs, frame: Frame, tick: int) -> None:
    limiters = outputs.limiters
    frame.cue, frame.torque = outputs.crossover.cue, limiters.wheel.torque
    frame.base_share, frame.table_share = limiters.base.share, limiters.table.share
    if tick % outputs.base_ticks == 0:
        for leg in range(LEGS):
            frame.legs[leg] = limiters.base.position[leg]
        frame.base_pose = closer_pose(outputs.hexapod, frame.inputs.legs, frame.base_pose)
    if tick % outputs.table_ticks == 0:
        frame.axes = limiters.table.position
