"""The long-lived controller, the emulated rig on its own, and the fault suite."""

import sys
from contextlib import closing
from typing import Annotated

import typer

from jounce.cli import options
from jounce.cli.terminal import print_json, status_line
from jounce.core.places import socket_path
from jounce.rt.service.control import Desk


def serve(
    rig: options.Rig = "emulated",
    scenario: Annotated[str, typer.Option(help="The scenario to start with.")] = "demo",
) -> None:
    """Own a rig and wait, unpowered, for `jounce ctl`. Ctrl-C parks and ends it.

    Example: jounce serve --rig lab/rig.yaml
    """
    with closing(Desk(socket_path())) as desk, status_line() as line:
        from jounce.rt.service import commands
        from jounce.rt.service.controller import Controller
        from jounce.rt.wiring import load_wired_rig
        from jounce.rt.world import Setup

        setup = Setup.load(scenario, load_wired_rig(rig))
        controller = Controller(setup, line.tell, keeps_records=True)
        controller.store.echo = line.tell
        ready = f"Listening at {desk.path}, with data in {controller.store.folder}"
        commands.serve(controller, desk, lambda: line.tell(ready))


def emulate(rig: options.Rig = "emulated") -> None:
    """Run a rig's emulated devices alone, for `serve` or `run` to find.

    Type "open gate", "close gate", "break base", "reboot wheel", "unplug cab" or "plug cab".

    Example: jounce emulate --rig lab/rig.yaml
    """
    with status_line() as line:
        from jounce.rt.service.emulator import emulate_alone
        from jounce.rt.wiring import load_wired_rig

        emulate_alone(load_wired_rig(rig), line.tell)


def faults(
    rig: options.Rig = "emulated",
    campaign: Annotated[
        int, typer.Option(min=0, metavar="N", help="Play N random sequences instead of the suite.")
    ] = 0,
    seed: Annotated[int, typer.Option(min=0, help="The campaign's first sequence.")] = 0,
    json: options.Json = False,
) -> None:
    """Put a rig's drivers through every fault, on emulators and a simulated clock.

    No hardware is touched, whatever the rig file says.

    Example: jounce faults --rig lab/rig.yaml
    """
    with status_line() as line:
        from jounce.rt.proving.campaign import run_campaign
        from jounce.rt.proving.suite import run_suite
        from jounce.rt.wiring import load_wired_rig

        spec, results = load_wired_rig(rig), []
        for result in (
            run_campaign(spec, range(seed, seed + campaign)) if campaign else run_suite(spec)
        ):
            results.append(result)
            line.show(f"{len(results)} done: {result.name}")
    failures = [result for result in results if result.problems]
    if json:
        tests = [{**result._asdict(), "passed": not result.problems} for result in results]
        print_json({"passed": not failures, "tests": tests})
    else:
        for result in failures if campaign else results:
            verdict = f"FAILED: {'; '.join(result.problems)}" if result.problems else result.outcome
            print(f"{result.name}: {verdict}")
        print(f"{len(results) - len(failures)} of {len(results)} passed.")
    sys.exit(bool(failures))
