"""The second safety layer: each bus passes the loop's set-points through a limiter of its own.

The guard steps that limiter once per tick of the fixed time grid, towards the set-point that was
due then. While the loop keeps time, the result is exactly the loop's. Where set-points are missing
the rest points stay put, which is the stop ramp, and when they resume there is nothing to jump.
"""

from typing import Annotated

from jounce.core.constants import TICK, TICK_NS
from jounce.core.kernel import inline, kernel
from jounce.core.records import Array, Record
from jounce.drivers.interface import Phase, Power, Role
from jounce.rt.clock import SECOND
from jounce.rt.limiter import limit, limit_torque, seed
from jounce.rt.limiters import (
    GUARD_SLACK,
    Limiters,
    are_at_rest,
    follow_geometry,
    make_limiters,
    seed_base,
)
from jounce.rt.messages import FromBuses, FromLoop, SetPoint, SetPointRing
from jounce.rt.rig import Rig
from jounce.rt.ring import fetch, newest
from jounce.rt.states import Fault
from jounce.rt.tone import Tone, make_tone, play
from jounce.rt.watch import Watch, latch, latest, make_watch, survey

TORQUE_LIFE = 10 * TICK_NS  # after which a torque that has not been renewed is let go
HALT_PERIODS, HALT_TIME = 3, 15_000_000  # ns. A device left for longer than both has stopped.


class Guard(Record):
    role: int  # of the bus's first device
    ticks: int  # per cycle of the bus
    timeout: int  # ns
    last_cycle: int
    inbox: Annotated[Array[SetPoint], 2]
    watch: Watch
    has_base: bool  # it has been enabled in this ride, and so is where it is sent
    has_table: bool
    is_live: bool  # so has everything else
    # The results.
    limiters: Limiters
    tone: Tone
    power: int


def make_guard(rig: Rig, bus: str) -> Guard:
    return Guard(
        role=next(rig.devices(bus))[0],
        ticks=round(rig.buses[bus].period / TICK),
        timeout=round(rig.timeout(bus) * SECOND),
        watch=make_watch(rig),
        limiters=make_limiters(rig, GUARD_SLACK),
        tone=make_tone(rig.table.device.tone_range if rig.table else (0.0, 0.0)),
    )


@kernel
def guard_cycle(guard: Guard, loop: FromLoop, buses: FromBuses, due: int) -> None:
    """Work out what to send for the grid time `due`.

    Every bus limits every device, so that all of them know when the last has come to rest.
    """
    watch, limiters, set_point = guard.watch, guard.limiters, guard.inbox[0]
    _allow_for_gap(guard, due)
    survey(watch, buses, due, set_point.is_powered)
    _start_from_measured(guard)
    wheel_speed = latest(watch, Role.WHEEL).feedback[1]

    # However late this cycle is, it moves by one period, so frame follows frame smoothly.
    for slot in range(due - (guard.ticks - 1) * TICK_NS, due + 1, TICK_NS):
        _read_until(guard, loop.set_points, slot)
        latch(watch, set_point.fault, set_point.device)
        obeys = guard.is_live and set_point.is_powered and watch.fault == Fault.NONE
        limit(limiters.base, set_point.base if obeys else limiters.base.rest)
        limit(limiters.table, set_point.table if obeys else limiters.table.rest)
        is_fresh = obeys and slot - set_point.stamp.time < TORQUE_LIFE
        limit_torque(limiters.wheel, set_point.torque if is_fresh else 0.0, wheel_speed)
        play(guard.tone, limiters.table, is_fresh)
    follow_geometry(limiters)

    if set_point.is_powered and due > set_point.stamp.time + guard.timeout:
        latch(watch, Fault.LOOP_SILENT, 0)
    is_moving = not are_at_rest(limiters) or guard.tone.level > 0.0
    if watch.fault != Fault.NONE:
        guard.power = Power.BRAKING if is_moving else Power.OFF
    else:
        guard.power = Power.ON if is_moving or set_point.is_powered else Power.OFF


@inline
def _allow_for_gap(guard: Guard, due: int) -> None:
    """Devices that heard nothing for a while have stopped, so they must start again from rest."""
    gap, limiters = due - guard.last_cycle, guard.limiters
    guard.last_cycle = due
    if guard.power != Power.OFF and gap > guard.timeout:  # their watchdogs have let go, too
        latch(guard.watch, Fault.BUS_SILENT, guard.role)
        limiters.wheel.torque = guard.tone.level = 0.0
    if gap > min(guard.timeout, max(HALT_TIME, HALT_PERIODS * guard.ticks * TICK_NS)):
        seed(limiters.base, limiters.base.position)
        seed(limiters.table, limiters.table.position)


@inline
def _start_from_measured(guard: Guard) -> None:
    base, table = latest(guard.watch, Role.BASE), latest(guard.watch, Role.TABLE)
    is_on = guard.power != Power.OFF
    if not (is_on and guard.has_base):
        seed_base(guard.limiters, base.feedback)
    if not (is_on and guard.has_table):
        seed(guard.limiters.table, table.feedback)
    guard.has_base = is_on and (guard.has_base or base.phase == Phase.ENABLED)
    guard.has_table = is_on and (guard.has_table or table.phase == Phase.ENABLED)
    guard.is_live = is_on and (guard.is_live or guard.watch.lowest_phase == Phase.ENABLED)


@inline
def _read_until(guard: Guard, ring: SetPointRing, slot: int) -> None:
    """Take the newest whole set-point that is due by `slot`."""
    head = newest(ring)
    first = max(guard.inbox[0].stamp.sequence + 1, head - len(ring.slots) // 2)
    for sequence in range(first, head + 1):
        if fetch(ring, sequence, guard.inbox, 1):
            if guard.inbox[1].stamp.time > slot:
                return
            guard.inbox[0] = guard.inbox[1]
