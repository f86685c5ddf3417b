"""Remove one safety check at a time from a copy of the source, and require that to be noticed.

`make mutation` runs this. Each mutant names what must catch it: the fault suite or the campaign on
a preset rig, or else a test.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
CAUGHT = 1  # as pytest exits when a test fails


class Mutant(NamedTuple):
    check: str
    file: str
    old: str
    new: str
    catcher: str


# fmt: off
MUTANTS = [
    Mutant("a silent drive", "drivers/cia402/driver.py", "now - drive.heard > self._patience", "False", "campaign emulated-servo"),
    Mutant("the drives' heartbeat", "drivers/cia402/driver.py", "room), _HEARTBEAT]", "room)]", "suite emulated-servo"),
    Mutant("no enable after dropping out", "drivers/cia402/driver.py", "if drive.dropped_out:", "if False:", "campaign emulated-servo"),
    Mutant("read-back", "drivers/cia402/errands.py", "in written.values():", "in ():", "test test_a_drive_that_reads_back_wrong"),
    Mutant("holding a cab that would sink", "rt/device.py", "Power.OFF if is_parked else Power.HOLD", "Power.OFF", "test test_legs_without_brakes"),
    Mutant("missing feedback", "drivers/interface.py", "now - heard > timeout", "False", "suite emulated-serial"),
    Mutant("a Moog's faults", "drivers/moog.py", "        if self._faults:\n", "        if False:\n", "test test_a_moogs_faults"),
    Mutant("a table's restart", "drivers/modbus/table.py", "self._was_running and power.is_on and not is_running", "False", "suite emulated-serial"),
    Mutant("the PLC's echo", "drivers/modbus/plc.py", "self._beaten_at.get(echo, -math.inf))\n", "asked_at + 9)\n", "suite emulated-serial"),
    Mutant("the evdev dead-man", "drivers/evdev.py", "math.ceil(self._spec.coast_time(self.wiring) * 1000)", "0", "test test_the_kernels_own_header"),
    Mutant("an OpenFFBoard that lets go", "drivers/openffboard.py", "self._was_active and power.is_on and not self._is_active", "False", "suite emulated-serial"),
    Mutant("an ODrive that lets go", "drivers/odrive.py", "self._asked_for == CLOSED_LOOP != state", "False", "suite emulated-servo"),
    Mutant("a pedal's range", "drivers/dbc.py", "        if value is None:\n", "        if False:\n", "suite emulated-servo"),
    Mutant("a link that has gone", "rt/bus.py", "            if self._link_trouble:\n", "            if False:\n", "suite emulated-serial"),
    Mutant("following error", "rt/device.py", "if self._has_feedback:", "if False:", "suite emulated-moog"),
    Mutant("a silent loop", "rt/guard.py", "latch(watch, Fault.LOOP_SILENT, 0)", "pass", "suite emulated-serial"),
    Mutant("a silent bus", "rt/watch.py", "if is_armed and silent >= 0:", "if False:", "suite emulated-serial"),
    Mutant("one fault stops all", "rt/watch.py", "latch(watch, report.fault, report.device)", "pass", "suite emulated-serial"),
    Mutant("the stop ramp", "rt/guard.py", "Power.BRAKING if is_moving else Power.OFF", "Power.OFF", "suite emulated"),
    Mutant("starting from rest after a gap", "rt/guard.py", "seed(limiters.base, limiters.base.position)", "pass", "test test_a_late_bus"),
    Mutant("arming", "rt/sequencer.py", "inputs.command == Command.ARM or sequencer.is_recovery", "True", "campaign emulated-serial"),
    Mutant("the limiter's stroke", "rt/limiter.py", "clamp(room / limiter.approach_time, 0.0, max_speed)", "max_speed", "test test_no_input_breaks_a_limit"),
    Mutant("the cab's limit", "rt/limiter.py", "share * _cab_share(limiter, goal, share)", "share", "campaign emulated"),
    Mutant("the torque's slew", "rt/limiter.py", "slewed(limiter.torque, torque, limiter.slew)", "torque", "suite emulated-serial"),
    Mutant("the checksum in shared memory", "rt/ring.py", " and stamp.checksum == _checksum(messages[index])", "", "test test_a_torn_set_point"),
]
# fmt: on


def prove(kind: str, name: str) -> None:
    """In the copy. A driver that merely crashes has not been caught by a check."""
    from jounce.rt.proving.campaign import run_campaign
    from jounce.rt.proving.suite import run_suite
    from jounce.rt.wiring import load_wired_rig

    rig = load_wired_rig(name)
    for result in run_suite(rig) if kind == "suite" else run_campaign(rig, range(400)):
        if result.problems and "Traceback" not in result.problems[0]:
            print(f"{result.name}: {result.problems[0][:90]}")
            sys.exit(CAUGHT)


def is_caught(mutant: Mutant, copy: Path) -> bool:
    file, (kind, name) = copy / mutant.file, mutant.catcher.split()
    source = file.read_text()
    assert source.count(mutant.old) == 1, f"{mutant.check}: the source has changed"
    file.write_text(source.replace(mutant.old, mutant.new))
    command = ["-m", "pytest", "-xq", "-k", name] if kind == "test" else [__file__, kind, name]
    environment = {**os.environ, "PYTHONPATH": str(copy / "src"), "PYTHONDONTWRITEBYTECODE": "1"}
    result = subprocess.run(
        [sys.executable, *command], cwd=copy, env=environment, capture_output=True, text=True
    )
    file.write_text(source)
    caught = result.returncode == CAUGHT and bool(result.stdout)
    verdict = (
        result.stdout.strip().rpartition("\n")[2] if caught else f"SURVIVED {result.stderr[-200:]}"
    )
    print(f"{mutant.check}, by {mutant.catcher}: {verdict}", flush=True)
    return caught


def main(words: list[str]) -> None:
    chosen = [mutant for mutant in MUTANTS if not words or mutant.check in words]
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "main"
        shutil.copytree(ROOT, copy, True, shutil.ignore_patterns(".*", "*.pyc"))
        (copy.parent / "shared").symlink_to(ROOT.parent / "shared")
        caught = sum(is_caught(mutant, copy) for mutant in chosen)
    print(f"{caught} of {len(chosen)} mutants were caught.")
    sys.exit(caught < len(chosen))


if __name__ == "__main__":
    prove(*sys.argv[1:]) if sys.argv[1:2] in (["suite"], ["campaign"]) else main(sys.argv[1:])
