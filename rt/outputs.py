"""The end of the tick: from a cue and a steering torque to limited set-points."""

from typing import Annotated

from jounce.core.constants import GRAVITY, TICK
from jounce.core.kernel import inline
from jounce.core.records import Array, Record
from jounce.core.spatial import Spatial, power
from jounce.core.vectors import Vec
from jounce.drivers.interface import Role
from jounce.models.motion.crossover import Crossover, split, tune
from jounce.models.motion.dose import DoseMeter, expose, make_dose_meter, read_dose
from jounce.models.motion.hexapod import LEGS, closer_pose, extensions_at
from jounce.rt.frame import Frame
from jounce.rt.limiter import (
    AT_REST,
    MAX_AXES,
    Axes,
    Lead,
    Limiter,
    follow,
    limit,
    limit_torque,
    seed,
)
from jounce.rt.limiters import (
    Limiters,
    follow_geometry,
    make_limiters,
    seat_acceleration,
    seed_base,
)
from jounce.rt.rig import FREEDOMS, Rig
from jounce.rt.sequencer import Sequencer, level, park, trip
from jounce.rt.states import Fault, State
from jounce.rt.steering import Feel, felt_torque, make_feel

LIFT_SPEED = 0.15  # m/s of the legs at most, while raising and lowering
RUNAWAY = 2.0  # times the wheel's speed limit


class Outputs(Record):
    base_ticks: int  # between updates of the device
    table_ticks: int
    ride_speed: float
    lift_speed: float
    park: Axes
    table_park: float
    feel: Feel
    table_lines: Annotated[Array[Spatial], MAX_AXES]
    crossover: Crossover
    lowered: Axes  # the legs' extensions with the lift at zero
    table_start: Axes  # and the table's
    base_lead: Lead
    table_lead: Lead
    limiters: Limiters
    meter: DoseMeter


def make_outputs(rig: Rig) -> Outputs:
    table, limiters = rig.table, make_limiters(rig)
    outputs = Outputs(
        base_ticks=round(rig.wiring(Role.BASE).period / TICK),
        table_ticks=round(rig.wiring(Role.TABLE if table else Role.BASE).period / TICK),
        ride_speed=limiters.base.max_speed,
        lift_speed=min(LIFT_SPEED, limiters.base.max_speed / 2, limiters.base.max_cab_speed / 2),
        park=[rig.base.park] * LEGS,
        table_park=table.park if table else 0.0,
        feel=make_feel(rig),
        table_lines=[axis.line for axis in table.axes] if table else [],
        limiters=limiters,
        meter=make_dose_meter(),
    )
    tune(outputs.crossover, rig.cueing.crossover, rig.cueing.bandwidth)
    outputs.crossover.roll_centre = rig.cueing.roll_centre
    if table:
        carried = [float(name in table.carries) for name in FREEDOMS]
        outputs.crossover.carried = Spatial(Vec(*carried[:3]), Vec(*carried[3:]))
        outputs.crossover.seat_over_table = Vec(*rig.seat) - Vec(*table.centre)
    return outputs


@inline
def start_from_measured(outputs: Outputs, frame: Frame) -> None:
    limiters, legs, axes = outputs.limiters, frame.inputs.legs, frame.inputs.axes
    seed_base(limiters, legs)
    seed(limiters.table, axes)
    for leg in range(LEGS):
        outputs.lowered[leg] = outputs.base_lead.previous[leg] = frame.legs[leg] = legs[leg]
    outputs.table_start = outputs.table_lead.previous = frame.axes = axes
    frame.base_pose = limiters.pose


@inline
def move(outputs: Outputs, sequencer: Sequencer, pose: Spatial) -> None:
    limiters = outputs.limiters
    if sequencer.state == State.RECOVERING:
        limit(limiters.base, outputs.park)
        if _has_reached(limiters.base, outputs.park):
            park(sequencer)
    elif sequencer.is_powered and sequencer.has_enabled and not sequencer.is_recovery:
        _play(outputs, sequencer, pose)
    else:
        limit(limiters.base, limiters.base.rest)
        limit(limiters.table, limiters.table.rest)


@inline
def _has_reached(limiter: Limiter, goal: Array[float]) -> bool:
    distance = 0.0
    for axis in range(limiter.count):
        distance += abs(goal[axis] - limiter.rest[axis])
    return distance < AT_REST


@inline
def _play(outputs: Outputs, sequencer: Sequencer, pose: Spatial) -> None:
    limiters, crossover = outputs.limiters, outputs.crossover
    legs, axes, low = (
        outputs.base_lead.wanted,
        outputs.table_lead.wanted,
        1.0 - level(sequencer.lift),
    )
    is_running = sequencer.state == State.RUNNING  # wherever it rose from, it returns to park
    split(crossover, pose * level(sequencer.fade))
    extensions_at(limiters.hexapod, crossover.base, legs)
    for leg in range(LEGS):
        outputs.lowered[leg] = outputs.park[leg] if is_running else outputs.lowered[leg]
        legs[leg] += outputs.lowered[leg] * low
    for axis in range(limiters.table.count):
        outputs.table_start[axis] = outputs.table_park if is_running else outputs.table_start[axis]
        axes[axis] = power(crossover.table, outputs.table_lines[axis])
        axes[axis] += outputs.table_start[axis] * low
    # A start from beyond the limiter's reach would otherwise begin with a dash to within it.
    limiters.base.max_speed = outputs.lift_speed if low > 0.0 else outputs.ride_speed
    follow(limiters.base, outputs.base_lead)
    follow(limiters.table, outputs.table_lead)


@inline
def feed_back_steering(outputs: Outputs, sequencer: Sequencer, frame: Frame) -> None:
    """Under the autopilot the wheel is left limp: it must never turn by itself."""
    inputs, wheel, wanted = frame.inputs, outputs.limiters.wheel, 0.0
    # A wheel whose angle and torque disagree in sign is sped up by its own damping.
    if wheel.torque != 0.0 and abs(inputs.steering_speed) > RUNAWAY * wheel.max_speed:
        trip(sequencer, Fault.WHEEL_RUNAWAY, Role.WHEEL)
    if inputs.cab_steering and sequencer.is_powered:
        wanted = felt_torque(outputs.feel, inputs, frame.vehicle.steering_feel)
    limit_torque(wheel, wanted * level(sequencer.fade), inputs.steering_speed)


@inline
def note_outputs(outputs: Outputs, frame: Frame, tick: int, has_enabled: bool) -> None:
    limiters = outputs.limiters
    frame.cue, frame.torque = outputs.crossover.cue, limiters.wheel.torque
    frame.base_share, frame.table_share = limiters.base.share, limiters.table.share
    if tick % outputs.base_ticks == 0:
        for leg in range(LEGS):
            frame.legs[leg] = limiters.base.position[leg]
        follow_geometry(limiters)
    elif tick % outputs.base_ticks == 1:  # in a tick of its own, to keep the slowest one short
        frame.base_pose = closer_pose(limiters.hexapod, frame.inputs.legs, frame.base_pose)
        read_dose(outputs.meter, frame.dose)
    if tick % outputs.table_ticks == 0:
        frame.axes = limiters.table.position

    tilt = limiters.pose.angular  # small, so its sine will do
    weight = Vec(-tilt.y, tilt.x, 1.0) * GRAVITY
    frame.cab_force = weight + seat_acceleration(limiters.base) + seat_acceleration(limiters.table)
    if has_enabled:  # before which a drive that has not homed does not know its position
        expose(outputs.meter, frame.cab_force, frame.inputs.measured_force)
