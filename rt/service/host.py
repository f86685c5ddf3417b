"""What real time needs from Linux: a core, a priority, and memory that stays put."""

import ctypes
import gc
import os
import resource
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jounce.core.errors import InputError
from jounce.drivers.interface import Role
from jounce.rt.rig import Rig

LOOP_PRIORITY = 80
BUS_PRIORITY = {
    Role.WHEEL: 75,
    Role.PEDALS: 70,
    Role.BASE: 70,
    Role.TABLE: 65,
    Role.PLC: 60,
    Role.ACCELEROMETER: 60,
}
EMULATOR_PRIORITY = 55

REAL_TIME, LOCKED_MEMORY = "real-time priority", "locked memory"
_ISOLATED = Path("/sys/devices/system/cpu/isolated")
_ALLOWED = os.sched_getaffinity(0)  # before the supervisor has made way for the loop
_MCL_CURRENT, _MCL_FUTURE = 1, 2


class Cores(NamedTuple):
    loop: set[int]
    buses: set[int]
    others: set[int]


def isolated_cores() -> set[int]:
    return parse_cores(_ISOLATED.read_text()) if _ISOLATED.exists() else set()


def parse_cores(text: str) -> set[int]:
    """Read a list such as "2-3,6"."""
    spans = [[int(end) for end in span.split("-")] for span in text.strip().split(",") if span]
    return {core for span in spans for core in range(span[0], span[-1] + 1)}


def plan_cores(allowed: set[int], isolated: set[int], chosen: int | None) -> Cores:
    """The loop has a core to itself. The buses get the next isolated one, if there is one."""
    if chosen is not None and chosen not in allowed | isolated:
        raise InputError(f"rig: core: this computer offers only {sorted(allowed | isolated)}")
    loop = {max(isolated or allowed) if chosen is None else chosen}
    others = allowed - isolated - loop or allowed - loop or loop
    spare = isolated - loop
    return Cores(loop, {max(spare)} if spare else others, others)


def cores_for(rig: Rig) -> Cores:
    return plan_cores(_ALLOWED, isolated_cores(), rig.core)


def promote(cores: set[int], priority: int, *, lock: bool = True) -> list[str]:
    """Make this process real-time, with any threads that it starts. Return what was refused."""
    missing = []
    gc.freeze()  # so that no collection ever walks the heap that was inherited
    try:
        os.sched_setaffinity(0, cores)
    except OSError:
        missing.append(f"core {min(cores)}")
    if lock and not _lock_memory():
        missing.append(LOCKED_MEMORY)
    try:
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(priority))
    except OSError:
        missing.append(REAL_TIME)
        with suppress(OSError):
            Path("/proc/self/timerslack_ns").write_text("1")
    return missing


def _lock_memory() -> bool:
    # Under a finite limit, locking future pages would make a later allocation fail.
    is_unlimited = resource.getrlimit(resource.RLIMIT_MEMLOCK)[0] == resource.RLIM_INFINITY
    flags = _MCL_CURRENT | (_MCL_FUTURE if is_unlimited or os.geteuid() == 0 else 0)
    return bool(ctypes.CDLL(None).mlockall(flags) == 0)


def advice(missing: list[str]) -> str:
    return (
        f"Running without {' or '.join(missing)}, so timing will be rougher; "
        "grant rtprio 80 and unlimited memlock to fix it."
    )
