"""What the suite and the campaign share: how a trial ends, and running each in a fork."""

import multiprocessing
import os
import traceback
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple

from jounce.drivers.interface import Role
from jounce.rt.proving import judge
from jounce.rt.proving.rehearsal import Rehearsal
from jounce.rt.states import Command

STOP_TIME = 3.0  # s from a fault until all is at rest, besides the rig's longest timeout
PARK_TIME = 30.0
AFTERWARDS = 0.15  # s in which nothing may start again


class Result(NamedTuple):
    name: str
    outcome: str
    problems: list[str]


def conclude(rehearsal: Rehearsal, upset: set[Role], armed_at: int, patience: float) -> list[str]:
    """Wait for the stop that must come. Then mend everything, tempt it to restart, and judge."""
    problems = []
    if not rehearsal.run_until(lambda: rehearsal.is_idle and judge.is_safe(rehearsal), patience):
        problems.append(f"it had not stopped after {patience:.1f} s")
    rehearsal.frozen.clear()
    for wire in rehearsal.wires.values():
        wire.mend()
    rehearsal.emulated.plc.close_all()
    if rehearsal.faults:
        rehearsal.command(Command.ARM)
    rehearsal.run(AFTERWARDS)
    if not problems and not judge.is_safe(rehearsal):
        problems.append("it started again once the trouble had passed")
    return [
        *problems,
        *judge.broken_limits(rehearsal, upset),
        *judge.unbidden_motion(rehearsal, armed_at),
        *judge.restarts(rehearsal),
    ]


def in_forks(trials: Iterable[tuple[str, Callable[[], Result]]]) -> Iterator[Result]:
    """Run each on a copy of this process as it then is, on every core, and keep their order."""
    context, running = multiprocessing.get_context("fork"), list[tuple[str, Any, Connection]]()
    for name, trial in trials:
        while len(busy := [pipe for _, _, pipe in running if not pipe.poll()]) >= _cores():
            wait(busy)
        while running and running[0][2].poll():
            yield _collect(*running.pop(0))
        near, far = context.Pipe(duplex=False)
        process = context.Process(target=_run, args=(name, trial, far), daemon=True)
        process.start()
        far.close()
        running.append((name, process, near))
    for entry in running:
        yield _collect(*entry)


def _cores() -> int:
    return len(os.sched_getaffinity(0))


def _run(name: str, trial: Callable[[], Result], pipe: Connection) -> None:
    try:
        pipe.send(trial())
    except KeyboardInterrupt:
        pass
    except Exception:  # from a driver or an emulator, which fails its trial
        pipe.send(Result(name, "", [traceback.format_exc(limit=-3)]))


def _collect(name: str, process: Any, pipe: Connection) -> Result:
    with pipe:
        try:
            result: Result = pipe.recv()
        except EOFError:
            result = Result(name, "", ["its process died"])
    process.join()
    return result
