"""Talk to a running controller. Nothing slow is imported, so that a stop is instant."""

from pathlib import Path
from typing import Annotated, Any

import typer

from jounce.cli import options
from jounce.cli.terminal import describe_dose, print_json
from jounce.core.errors import InputError, RefusedError
from jounce.core.places import socket_path
from jounce.rt.service.control import ask

QUICK, SLOW = 15.0, 600.0  # s to wait for an answer


def status(json: options.Json = False) -> None:
    """Show the state, and why the rig would not arm.

    Example: jounce ctl status --json
    """
    _send("status", json)


def arm(
    rider: options.Rider = None, unoccupied: options.Unoccupied = False, json: options.Json = False
) -> None:
    """Power up, raise the cab, and drive the scenario. The ride is recorded.

    Example: jounce ctl arm --rider P07
    """
    _send("arm", json, rider=rider, unoccupied=unoccupied)


def stop(json: options.Json = False) -> None:
    """Fade the motion out and park. During a recovery, halt.

    Example: jounce ctl stop
    """
    _send("stop", json)


def reset(json: options.Json = False) -> None:
    """Clear a fault, if every device is healthy. Nothing moves.

    Example: jounce ctl reset
    """
    _send("reset", json, SLOW)


def recover(json: options.Json = False) -> None:
    """Lower a faulted cab at creep speed, while the PLC's enable button is held.

    Example: jounce ctl recover
    """
    _send("recover", json, SLOW)


def load(scenario: options.Scenario, json: options.Json = False) -> None:
    """Change the scenario for the next ride.

    Example: jounce ctl load lab/scenario.yaml
    """
    path = Path(scenario)
    _send(
        "load",
        json,
        SLOW,
        scenario=str(path.absolute()) if path.suffix or "/" in scenario else scenario,
    )


def mark(
    text: Annotated[str, typer.Argument(help="What happened.")], json: options.Json = False
) -> None:
    """Put a note in the event log, with the ride's time.

    Example: jounce ctl mark "the rider feels unwell"
    """
    _send("mark", json, text=text)


def _send(command: str, as_json: bool, timeout: float = QUICK, **arguments: Any) -> None:
    try:
        status = ask(socket_path(), {"command": command, **arguments}, timeout)
    except (InputError, RefusedError) as error:
        if as_json:
            print_json({"error": str(error)})
        raise
    if as_json:
        print_json(status)
        return
    print(f"State: {status['state']}")
    for title, key in ("Fault", "faults"), ("Waiting for", "waiting_for"), ("Warning", "warnings"):
        for line in status[key]:
            print(f"{title}: {line}")
    if command in ("status", "arm", "load"):
        print(f"Scenario: {status['scenario']}")
        if status["commissioning"]:
            print("Limits: commissioning")
        if status["recording"]:
            print(f"Recording: {status['recording']}")
    if command == "status" and (dose := status["dose"]):
        print(f"Driven: {status['time']:.1f} s, now at {status['speed'] * 3.6:z.0f} km/h")
        print(f"Dose of {status['rider'] or 'this ride'}: {describe_dose(dose)}")
