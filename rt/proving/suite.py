"""The fault suite that every driver must pass."""

import math
from collections.abc import Callable, Iterator
from enum import Enum
from functools import partial
from typing import NamedTuple

from jounce.drivers.interface import DeviceSpec, Role
from jounce.rt.proving.rehearsal import Rehearsal, rehearse
from jounce.rt.proving.track import MOVERS
from jounce.rt.proving.trial import PARK_TIME, STOP_TIME, Result, conclude, in_forks
from jounce.rt.proving.wire import Trouble
from jounce.rt.rig import Rig
from jounce.rt.states import Command, State

NOTICE_TIME = 0.7  # s: the slowest pedals send ten times a second, and may miss three


class Expect(Enum):
    RIDE = "ride on"
    STOP = "stop"
    EITHER = "either"


class Case(NamedTuple):
    name: str
    inject: Callable[[], object]
    expect: Expect
    upset: set[Role]
    culprits: set[str]  # one of which the fault must name


def run_suite(rig: Rig) -> Iterator[Result]:
    rehearsal = rehearse(rig)
    yield from in_forks(_trials(rehearsal))


def _trials(rehearsal: Rehearsal) -> Iterator[tuple[str, Callable[[], Result]]]:
    """The rehearsal moves on between trials, and each starts from where it then is."""
    roles = [role for role, _ in rehearsal.rig.devices()]
    for role in roles:
        name = f"{role.key}: powered up after the controller"
        yield name, partial(_late_power_up, rehearsal, name, role)
    rehearsal.get_ready()
    for role in rehearsal.track.enabled:
        name = f"{role.key}: never enables"
        yield name, partial(_never_enables, rehearsal, name, role)
    rehearsal.start()
    rehearsal.run_until(lambda: abs(math.cos(5 * rehearsal.time)) > 0.95, 2.0)  # at full speed
    rehearsal.track.clear()
    cases = [
        Case("an undisturbed ride", lambda: None, Expect.RIDE, set(), set()),
        Case("a frozen loop", partial(rehearsal.frozen.add, "loop"), Expect.STOP, set(), {"loop"}),
    ]
    for role, spec in rehearsal.rig.devices():
        cases += _cases(rehearsal, role, spec)
    for case in cases:
        yield case.name, partial(_try, rehearsal, case)


def _cases(rehearsal: Rehearsal, role: Role, spec: DeviceSpec) -> Iterator[Case]:
    wiring, wire = rehearsal.rig.wiring(role), rehearsal.wires[spec.bus]
    device, sharing = rehearsal.devices[role], [each for each, _ in rehearsal.rig.devices(spec.bus)]
    is_deaf = "feedback" in spec.lacks and "checksum" in spec.lacks  # it tells nothing at all
    if_heard = Expect.EITHER if is_deaf else Expect.STOP

    def case(name: str, inject: Callable[[], object], expect: Expect) -> Case:
        upset = set(MOVERS) if role == Role.PLC else set()  # which cuts their power
        return Case(
            f"{role.key}: {name}", inject, expect, upset | set(sharing), {r.key for r in sharing}
        )

    once, timeout = wiring.period, wiring.timeout
    for name, trouble, seconds, share, delays, expect in [
        ("one cycle lost", Trouble.LOST, once, 1.0, (0, 0), Expect.RIDE),
        ("a tenth of the frames lost", Trouble.LOST, 0.5, 0.1, (0, 0), Expect.EITHER),
        ("frames a little late", Trouble.LATE, once, 1.0, (once / 2, once / 2), Expect.RIDE),
        ("replies later than the timeout", Trouble.LATE, 9, 1.0, (0, NOTICE_TIME), if_heard),
        ("repeated frames", Trouble.REPEATED, 0.3, 1.0, (0, 0), Expect.RIDE),
        ("corrupt frames", Trouble.CORRUPT, 0.3, 0.3, (0, 0), Expect.EITHER),
        ("truncated frames", Trouble.TRUNCATED, 0.3, 0.3, (0, 0), Expect.EITHER),
        ("a garbled reply", Trouble.GARBLED, 0.3, 1.0, (0, 0), Expect.EITHER),
        ("unplugged for a moment", Trouble.UNPLUGGED, timeout * 0.9, 1.0, (0, 0), Expect.EITHER),
        ("unplugged", Trouble.UNPLUGGED, 9, 1.0, (0, 0), if_heard),
        ("its link gone, or bus-off", Trouble.CLOSED, 9, 1.0, (0, 0), Expect.STOP),
        ("a full send queue", Trouble.FULL, 2 * once, 1.0, (0, 0), Expect.EITHER),
    ]:
        if role == sharing[0]:  # the wire's troubles are everyone's on it
            yield case(name, partial(wire.disturb, trouble, seconds, share, delays), expect)
    yield case("it faults", device.break_down, if_heard)
    yield case("it reboots", device.reboot, Expect.EITHER if role == Role.PLC else if_heard)
    yield case("its bus freezes", partial(rehearsal.frozen.add, spec.bus), Expect.STOP)
    if role in MOVERS and "feedback" not in spec.lacks:
        jam = partial(setattr, device.servos[-1], "is_jammed", True)
        yield case("an actuator jams", jam, Expect.STOP if role == Role.BASE else Expect.EITHER)


def _try(rehearsal: Rehearsal, case: Case) -> Result:
    if rehearsal.state != State.RUNNING:
        return Result(case.name, "", [f"the ride did not start: {'; '.join(rehearsal.faults)}"])
    rehearsal.run(0.005)
    case.inject()
    longest = max(map(rehearsal.rig.timeout, rehearsal.rig.buses))
    has_stopped = rehearsal.run_until(lambda: rehearsal.faults, NOTICE_TIME + longest)
    problems = []
    if case.expect != Expect.EITHER and has_stopped != (case.expect == Expect.STOP):
        problems.append(f"it should {case.expect.value}, and did not: {rehearsal.faults}")
    if case.culprits and not has_stopped:  # parking takes long, and once is enough
        rehearsal.frozen.add("loop")
    rehearsal.command(Command.STOP)
    problems += conclude(
        rehearsal, case.upset, 0, STOP_TIME + longest if has_stopped else PARK_TIME
    )
    faults = rehearsal.faults
    if case.expect == Expect.STOP and not any(word in " ".join(faults) for word in case.culprits):
        problems.append(f"the fault does not name its cause: {faults}")
    return Result(
        case.name, f"stopped: {'; '.join(faults)}" if has_stopped else "rode on", problems
    )


def _late_power_up(rehearsal: Rehearsal, name: str, role: Role) -> Result:
    rehearsal.run(0.001)
    wire = rehearsal.wires[dict(rehearsal.rig.devices())[role].bus]
    wire.disturb(Trouble.UNPLUGGED, 1.5)
    rehearsal.run(1.5)
    is_ready = rehearsal.get_ready()
    problems = conclude(rehearsal, set(), len(rehearsal.track), STOP_TIME)
    return Result(
        name, "waited, then was ready", problems + ["it never got ready"] * (not is_ready)
    )


def _never_enables(rehearsal: Rehearsal, name: str, role: Role) -> Result:
    spec, armed_at = dict(rehearsal.rig.devices())[role], len(rehearsal.track)
    rehearsal.devices[role].will_enable = False
    rehearsal.start()
    outcome = f"stopped: {'; '.join(rehearsal.faults)}" if rehearsal.faults else "cannot be seen"
    problems = [] if rehearsal.faults or not spec.confirms_power else ["it went unnoticed"]
    rehearsal.command(Command.STOP)
    return Result(name, outcome, problems + conclude(rehearsal, {role}, armed_at, PARK_TIME))
