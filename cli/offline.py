"""Commands that compute without devices."""

from pathlib import Path
from typing import Annotated

import typer

from jounce.cli import options
from jounce.cli.terminal import finish_run, print_json, status_line
from jounce.core.output import check_new


def simulate(
    scenario: options.Scenario,
    out: Annotated[Path, typer.Option(help="Record every tick to this file.")],
    vehicle: options.Vehicle = None,
    rig: options.Rig = "emulated",
    duration: options.Duration = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Run a scenario as fast as it goes, with no devices.

    Example: jounce simulate demo --duration 20 --out demo.arrow
    """
    check_new(out, force)
    with status_line() as line:
        from jounce.rt.simulation import OfflineRun
        from jounce.rt.tally import Tally
        from jounce.rt.world import Setup

        setup = Setup.load(scenario, rig, options.seconds(duration), vehicle)
        tally = Tally(setup.rig)
        for channels in OfflineRun(setup).write(out, force):
            tally.add(channels)
            line.show(f"Simulated {tally.now('time'):.0f} s")
    finish_run(tally.summary(), out, json)


def replay(
    recording: Annotated[Path, typer.Argument(help="A file from run or simulate.")],
    json: options.Json = False,
) -> None:
    """Compute a recording again from its inputs, and compare every bit.

    Example: jounce replay demo.arrow
    """
    with status_line() as line:
        from jounce.rt import replay as replaying

        ticks, changed, difference = replaying.replay(
            recording, lambda done: line.show(f"Replayed {done:.0%}")
        )
        if changed:
            line.tell(
                f"Recorded on another build ({', '.join(changed)}): comparing within a tolerance."
            )
    if json:
        first = difference and difference._asdict()
        print_json(
            {"ticks": ticks, "matches": not difference, "exact": not changed, "difference": first}
        )
    elif difference:
        tick, channel, recorded, replayed = difference
        print(f"Tick {tick} differs: {channel} was {recorded!r} and is now {replayed!r}.")
    else:
        print(f"All {ticks} ticks match {'within the tolerance' if changed else 'bit for bit'}.")
    if difference:
        raise typer.Exit(1)
