"""The clocks, straight from libc, in nanoseconds."""

import time
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from jounce.core.kernel import inline, primitive

# Sleeping gives way to spinning a little before each deadline. How long before is learnt, so that
# about one sleep in a thousand overruns: a tuned host spins briefly, and a virtual machine longer.
SHORTEST_SPIN, LONGEST_SPIN = 40_000, 250_000  # ns
SPIN_GROWTH, SPIN_DECAY = 20_000, 20
# Deadlines lie this far past multiples of the tick on the monotonic clock. The kernel's own timer
# interrupt fires on those multiples, and would make the loop late each time.
GRID_PHASE = 300_000  # ns
SECOND = 1_000_000_000
_TIMER_ABSTIME = 1
_INT, _LONG = ir.IntType(32), ir.IntType(64)
_TIMESPEC = ir.LiteralStructType([_LONG, _LONG])


def read_clock(clock: int) -> int:
    return time.clock_gettime_ns(clock)


def sleep_until(deadline: int) -> None:
    """On the monotonic clock."""
    time.sleep(max(0, deadline - time.monotonic_ns()) / SECOND)


@inline
def wake_at(deadline: int, spin: int) -> int:
    """Return the time of waking. A loop that only spun would be throttled by the kernel."""
    now = read_clock(time.CLOCK_MONOTONIC)
    while now < deadline:
        if now < deadline - spin:
            sleep_until(deadline - spin)
        now = read_clock(time.CLOCK_MONOTONIC)
    return now


@inline
def learnt_spin(spin: int, late: int) -> int:
    return (
        min(LONGEST_SPIN, spin + SPIN_GROWTH)
        if late > 1000
        else max(SHORTEST_SPIN, spin - SPIN_DECAY)
    )


def _call_libc(builder: Any, name: str, *arguments: Any) -> None:
    kind = ir.FunctionType(_INT, [argument.type for argument in arguments])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _emit_read(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    slot = cgutils.alloca_once(builder, _TIMESPEC)
    _call_libc(builder, "clock_gettime", builder.trunc(values[0], _INT), slot)
    seconds, nanoseconds = cgutils.unpack_tuple(builder, builder.load(slot), 2)
    return builder.add(builder.mul(seconds, _LONG(SECOND)), nanoseconds)


def _emit_sleep(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    parts = [builder.sdiv(values[0], _LONG(SECOND)), builder.srem(values[0], _LONG(SECOND))]
    slot = cgutils.alloca_once_value(builder, cgutils.pack_struct(builder, parts))
    clock, absolute = _INT(time.CLOCK_MONOTONIC), _INT(_TIMER_ABSTIME)
    _call_libc(builder, "clock_nanosleep", clock, absolute, slot, slot.type(None))
    return context.get_dummy_value()


primitive(read_clock, lambda clock: types.int64, _emit_read)
primitive(sleep_until, lambda deadline: types.none, _emit_sleep)
