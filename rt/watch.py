"""Keep an eye on every device. The loop and each bus do this for themselves."""

from typing import Annotated

from jounce.core.kernel import inline
from jounce.core.records import Array, Record
from jounce.drivers.interface import Phase
from jounce.rt.clock import SECOND
from jounce.rt.messages import ROLES, FromBuses, Report
from jounce.rt.rig import Rig
from jounce.rt.ring import newest, take
from jounce.rt.states import Fault


class Watched(Record):
    timeout: int  # ns; 0 for a device that the rig does not have
    inbox: Annotated[Array[Report], 2]


class Watch(Record):
    fault: int  # the first; latched
    device: int
    lowest_phase: int
    slowest: int  # the device that is in that phase
    devices: Annotated[Array[Watched], ROLES]


def make_watch(rig: Rig) -> Watch:
    watch = Watch()
    for role, device in rig.devices():
        watch.devices[role].timeout = round(rig.timeout(device.bus) * SECOND)
    return watch


@inline
def latch(watch: Watch, fault: int, device: int) -> None:
    if watch.fault == Fault.NONE and fault != Fault.NONE:
        watch.fault, watch.device = fault, device


@inline
def latest(watch: Watch, role: int) -> Report:
    return watch.devices[role].inbox[0]


@inline
def survey(watch: Watch, buses: FromBuses, now: int, is_armed: bool) -> None:
    """A silent bus is a fault once the rig is armed, and before that a reason to wait."""
    watch.lowest_phase, silent = Phase.ENABLED, -1
    for role in range(ROLES):
        watched, station = watch.devices[role], buses.stations[role]
        if watched.timeout == 0:
            continue
        take(station, newest(station), watched.inbox)
        report = latest(watch, role)
        latch(watch, report.fault, report.device)
        is_silent = now > report.stamp.time + watched.timeout
        silent = role if is_silent and silent < 0 else silent
        phase = Phase.STARTING.value if is_silent else report.phase
        if phase < watch.lowest_phase:
            watch.lowest_phase, watch.slowest = phase, role
    # Silence is judged last, since a bus that said why it was leaving has the better reason.
    if is_armed and silent >= 0:
        latch(watch, Fault.BUS_SILENT, silent)
