"""Commands that run in real time."""

from __future__ import annotations

import os
import select
import sys
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from jounce.cli import options
from jounce.cli.terminal import StatusLine, finish_run, microseconds, status_line
from jounce.core.errors import InputError, RefusedError
from jounce.core.output import check_new
from jounce.core.places import socket_path
from jounce.rt.service.control import Desk

if TYPE_CHECKING:
    from jounce.rt.tally import Tally


def demo(
    duration: options.Duration = None,
    out: options.Out = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Drive a built-in scenario in real time on the emulated rig.

    Example: jounce demo --duration 10 --out demo.arrow
    """
    run("demo", "emulated", duration, out, force=force, json=json)


def run(
    scenario: options.Scenario,
    rig: options.Rig = "emulated",
    duration: options.Duration = None,
    out: options.Out = None,
    vehicle: options.Vehicle = None,
    rider: options.Rider = None,
    unoccupied: options.Unoccupied = False,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Raise the rig, drive a scenario in real time, and park.

    Ctrl-C parks early. An emulated rig arms itself; a real one waits for you to type `arm`.

    Example: jounce run lab/scenario.yaml --rig lab/rig.yaml --out ride.arrow
    """
    if out:
        check_new(out, force)
    with status_line() as line, ExitStack() as stack:
        from jounce.rt.service.commands import ride_once
        from jounce.rt.service.controller import Controller
        from jounce.rt.service.recorder import Job
        from jounce.rt.wiring import load_wired_rig
        from jounce.rt.world import Setup

        setup = Setup.load(scenario, load_wired_rig(rig), options.seconds(duration), vehicle)
        controller, desk = Controller(setup, line.tell, keeps_records=bool(rider)), None
        try:
            desk = stack.enter_context(closing(Desk(socket_path())))
        except (RefusedError, InputError) as error:
            if not setup.rig.emulated:  # `ctl stop` would go to the other, and seem to work
                raise
            line.tell(f"`jounce ctl` cannot reach this ride. {error}")
        job = Job(rider=rider, out=out, force=force)
        summary = ride_once(controller, desk, TerminalOperator(line), job, not unoccupied)
    finish_run(summary, controller.ride.job.out, json)


class TerminalOperator:
    def __init__(self, line: StatusLine) -> None:
        self._line = line
        self._headline = ""
        self._is_asking = False

    def show(self, tally: Tally, waiting_for: list[str]) -> None:
        from jounce.rt.states import State

        headline = text = State(tally.now("state")).name.lower()
        if waiting_for:
            self._is_asking = False
            headline = text = f"standby  waiting for {'; '.join(waiting_for)}"
        elif tally.now("state"):
            text = (
                f"{headline:7} {tally.now('scenario.time'):5.1f} s "
                f"{tally.now('vehicle.speed') * 3.6:z3.0f} km/h  "
                f"stroke {tally.stroke_in_use:3.0%}  "
                f"tick {microseconds(tally.compute.percentile(50))}  "
                f"p99 late {microseconds(tally.late.percentile(99))}  "
                f"missed {tally.now('tick.missed')}"
            )
        elif self._is_asking or tally.ticks:
            return  # leave the prompt alone
        self._line.show(text, is_news=headline != self._headline and bool(tally.ticks))
        self._headline = headline

    def wants_to_arm(self) -> bool:
        typed = _typed()
        if self._is_asking:
            self._is_asking = not typed
            return typed.strip().lower() == b"arm"
        # Whatever was typed before the rig was ready does not count.
        self._is_asking = not typed
        if self._is_asking:
            self._line.tell(
                "The rig is ready. Check that it is clear, then type arm and press Enter."
            )
        return False


def _typed() -> bytes:
    if sys.stdin and select.select([sys.stdin], [], [], 0)[0]:
        return os.read(sys.stdin.fileno(), 65536)
    return b""
