"""The 2 kHz loop: one compiled call that takes no lock, allocates nothing and waits for nobody."""

import math
import time
from typing import Annotated

from jounce.core.constants import TICK_NS
from jounce.core.kernel import inline, kernel
from jounce.core.records import Array, Record
from jounce.core.spatial import NULL
from jounce.core.vectors import Vec
from jounce.drivers.interface import Phase, Role
from jounce.models.motion.hexapod import LEGS
from jounce.rt.clock import GRID_PHASE, LONGEST_SPIN, SECOND, learnt_spin, read_clock, wake_at
from jounce.rt.frame import Inputs
from jounce.rt.limiters import are_at_rest
from jounce.rt.messages import Cue, FromBuses, FromLoop, FromSupervisor, Order, SetPoint
from jounce.rt.rig import Rig
from jounce.rt.ring import newest, publish, take
from jounce.rt.states import Command, CueSource, Fault, State
from jounce.rt.tick import World, has_ground, tick
from jounce.rt.watch import Watch, latest, make_watch, survey

SUPERVISOR_TIMEOUT = 3 * SECOND  # it runs at normal priority, and its loss endangers nobody
CUE_TIMEOUT = SECOND // 10


class Loop(Record):
    watch: Watch
    orders: Annotated[Array[Order], 2]
    cues: Annotated[Array[Cue], 2]
    order_number: int  # of the last command obeyed
    set_point: SetPoint


def make_loop(rig: Rig, order_number: int) -> Loop:
    """`order_number` is that of the last command before this ride, which is not for it."""
    return Loop(watch=make_watch(rig), order_number=order_number)


@kernel
def run_loop(
    loop: Loop, world: World, out: FromLoop, buses: FromBuses, supervisor: FromSupervisor
) -> None:
    """Run until the ride is over. After a stall, simulated time slips and the grid does not."""
    clock, spin = world.frame.clock, LONGEST_SPIN
    due = read_clock(time.CLOCK_MONOTONIC) // TICK_NS * TICK_NS + GRID_PHASE
    while not loop.set_point.is_last:
        due += TICK_NS
        woke = wake_at(due, spin)
        spin = learnt_spin(spin, woke - due)
        missed = (woke - due) // TICK_NS
        clock.late, clock.monotonic = (woke - due) / SECOND, woke / SECOND
        clock.utc = read_clock(time.CLOCK_REALTIME) / SECOND
        due += missed * TICK_NS
        if exchange(loop, world, out, buses, supervisor, due):
            clock.missed += missed
            clock.compute = (read_clock(time.CLOCK_MONOTONIC) - woke) / SECOND
            publish(out.frames, world.frame, due)


@kernel
def exchange(
    loop: Loop, world: World, out: FromLoop, buses: FromBuses, supervisor: FromSupervisor, due: int
) -> bool:
    """Read the inputs, tick, and send the set-point. Return whether there is a new frame."""
    inputs, sequencer, limiters = world.frame.inputs, world.sequencer, world.outputs.limiters
    survey(loop.watch, buses, due, sequencer.is_powered)
    _read_devices(loop.watch, inputs)
    _read_supervisor(loop, supervisor, inputs, due)
    inputs.is_ground_late = not has_ground(world)
    has_frame = tick(world)

    set_point = loop.set_point
    set_point.base, set_point.table = limiters.base.rest, limiters.table.rest
    set_point.torque, set_point.is_powered = limiters.wheel.torque, sequencer.is_powered
    if sequencer.state == State.FAULT:
        set_point.fault, set_point.device = sequencer.fault, sequencer.device
        set_point.is_last = are_at_rest(limiters)
    elif sequencer.state == State.STANDBY:
        set_point.is_last = world.ticks > 0 or inputs.command == Command.STOP
    publish(out.set_points, set_point, due)
    return has_frame


@inline
def _read_devices(watch: Watch, inputs: Inputs) -> None:
    inputs.is_ready = watch.lowest_phase >= Phase.READY
    inputs.is_enabled = watch.lowest_phase == Phase.ENABLED
    inputs.fault, inputs.device = watch.fault, watch.device if watch.fault else watch.slowest
    for leg in range(LEGS):
        inputs.legs[leg] = latest(watch, Role.BASE).feedback[leg]
    wheel, pedals = latest(watch, Role.WHEEL).feedback, latest(watch, Role.PEDALS).feedback
    inputs.steering_angle, inputs.steering_speed = wheel[0], wheel[1]
    inputs.throttle, inputs.brake, inputs.selector = pedals[0], pedals[1], int(pedals[2])
    inputs.gear, inputs.parking_brake = int(pedals[3]), pedals[4]
    inputs.axes, force = (
        latest(watch, Role.TABLE).feedback,
        latest(watch, Role.ACCELEROMETER).feedback,
    )
    inputs.measured_force = Vec(force[0], force[1], force[2])


@inline
def _read_supervisor(loop: Loop, supervisor: FromSupervisor, inputs: Inputs, now: int) -> None:
    order, cue = loop.orders[0], loop.cues[0]
    take(supervisor.orders, newest(supervisor.orders), loop.orders)
    inputs.command = order.command if order.number != loop.order_number else Command.NONE.value
    loop.order_number, inputs.cue_source = order.number, order.cue_source
    if inputs.fault == Fault.NONE:
        is_silent = now > order.stamp.time + SUPERVISOR_TIMEOUT
        inputs.fault = Fault.SUPERVISOR_SILENT.value if is_silent else order.fault

    take(supervisor.cues, newest(supervisor.cues), loop.cues)
    is_stale = order.cue_source == CueSource.MAILBOX and now - cue.stamp.time > CUE_TIMEOUT
    inputs.mailbox = NULL * math.nan if is_stale else cue.pose
