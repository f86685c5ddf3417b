"""The second safety layer: each bus passes the loop's set-points through a limiter of its own.

The guard steps that limiter once per tick of the fixed time grid, towards the set-point that was
due then. While the loop keeps time, the result is exactly the loop's. Where set-points are missing
the rest points stay put, which is the stop ramp, and when they resume there is nothing to jump.
"""

from typing import Annotated

from jounce.core.constants import TICK, TICK_NS
from jounce.core.kernel import inline, kernel
from jounce.core.records import Array, Record
from jounce.rt.clock import SECOND
from jounce.rt.limiter import limit, limit_torque, seed
from jounce.rt.messages import FromBuses, FromLoop, SetPoint, SetPointRing
from jounce.rt.outputs import Limiters, are_at_rest, make_limiters
from jounce.rt.rig import Rig
from jounce.rt.ring import fetch, newest
from jounce.rt.states import Fault, Role
from jounce.rt.watch import START_UP, Watch, latch, latest, make_watch, survey

TORQUE_LIFE = 10 * TICK_NS  # after which a torque that has not been renewed is let go


class Guard(Record):
    ticks: int  # per cycle of the bus
    timeout: int  # ns
    deadline: int  # for the next set-point
    inbox: Annotated[Array[SetPoint], 2]
    watch: Watch
    # The results.
    limiters: Limiters
    enable: bool
    is_done: bool  # the ride is over or has faulted, and everything is at rest


def make_guard(rig: Rig, bus: str, now: int) -> Guard:
    timing = rig.timing(bus)
    return Guard(
        ticks=round(timing.period / TICK),
        timeout=round(timing.timeout * SECOND),
        deadline=now + START_UP,
        watch=make_watch(rig, now),
        limiters=make_limiters(rig),
    )


@kernel
def guard_cycle(guard: Guard, loop: FromLoop, buses: FromBuses, due: int) -> None:
    """Work out what to send for the grid time `due`.

    Every bus limits every device, so that all of them know when the last has come to rest.
    """
    watch, limiters, set_point = guard.watch, guard.limiters, guard.inbox[0]
    if not set_point.is_last:  # after which the other buses leave
        survey(watch, buses, due)
    if not guard.enable:
        seed(limiters.base, latest(watch, Role.BASE).feedback)
    wheel_speed = latest(watch, Role.WHEEL).feedback[1]

    # However late this cycle is, it moves by one period, so frame follows frame smoothly.
    for slot in range(due - (guard.ticks - 1) * TICK_NS, due + 1, TICK_NS):
        _read_until(guard, loop.set_points, slot)
        latch(watch, set_point.fault, set_point.device)
        obeys = guard.enable and set_point.is_powered and watch.fault == Fault.NONE
        limit(limiters.base, set_point.base if obeys else limiters.base.rest)
        limit(limiters.table, set_point.table if obeys else limiters.table.rest)
        is_fresh = obeys and slot - set_point.stamp.time < TORQUE_LIFE
        limit_torque(limiters.wheel, set_point.torque if is_fresh else 0.0, wheel_speed)

    if due > guard.deadline and not set_point.is_last:
        latch(watch, Fault.LOOP_SILENT, 0)
    is_sound = watch.fault == Fault.NONE
    guard.enable = (set_point.is_powered and is_sound) or not are_at_rest(limiters)
    guard.is_done = not guard.enable and (set_point.is_last or not is_sound)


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
            guard.deadline = guard.inbox[0].stamp.time + guard.timeout
