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

START_UP = 20 * SECOND  # for a process to be heard from for the first time


class Watched(Record):
    timeout: int  # ns; 0 for a device that the rig does not have
    deadline: int
    inbox: Annotated[Array[Report], 2]


class Watch(Record):
    fault: int  # the first; latched
    device: int
    lowest_phase: int
    slowest: int  # the device that is in that phase
    devices: Annotated[Array[Watched], ROLES]


def make_watch(rig: Rig, now: int) -> Watch:
    watch = Watch()
    for role, device in rig.devices():
        timeout = round(rig.timing(device.bus).timeout * SECOND)
        watch.devices[role] = Watched(timeout=timeout, deadline=now + START_UP)
    return watch


@inline
def latch(watch: Watch, fault: int, device: int) -> None:
    if watch.fault == Fault.NONE and fault != Fault.NONE:
        watch.fault, watch.device = fault, device


@inline
def latest(watch: Watch, role: int) -> Report:
    return watch.devices[role].inbox[0]


@inline
def survey(watch: Watch, buses: FromBuses, now: int) -> None:
    watch.lowest_phase = Phase.ENABLED
    for role in range(ROLES):
        watched, station = watch.devices[role], buses.stations[role]
        if watched.timeout == 0:
            continue
        if take(station, newest(station), watched.inbox):
            watched.deadline = latest(watch, role).stamp.time + watched.timeout
        report = latest(watch, role)
        latch(watch, report.fault, report.device)
        if report.phase < watch.lowest_phase:
            watch.lowest_phase, watch.slowest = report.phase, role
    # Silence is judged last, since a bus that said why it was leaving has the better reason.
    for role in range(ROLES):
        if watch.devices[role].timeout and now > watch.devices[role].deadline:
            latch(watch, Fault.BUS_SILENT, role)
