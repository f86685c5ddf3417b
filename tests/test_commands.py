"""The `jounce` command, with real processes and sockets. Nothing here asserts on timing."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
import yaml
from scenarios import scenario, synthetic

import jounce
from jounce.rt import host
from jounce.rt.rig import load_rig
from jounce.rt.states import State

JOUNCE = [sys.executable, "-m", "jounce"]
EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, rig_file):
    """Holds a scenario, and a rig that is patient enough for a busy test machine."""
    monkeypatch.chdir(tmp_path)
    for bus in rig_file["buses"].values():
        bus["timeout"] = 1
    Path("rig.yaml").write_text(yaml.safe_dump(rig_file))
    Path("s.yaml").write_text(yaml.safe_dump(scenario(synthetic("d"))))


def call(line, status=0):
    result = subprocess.run([*JOUNCE, *line.split()], capture_output=True, text=True, timeout=400)
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    return result


@pytest.mark.parametrize(
    "command", ["", "demo", "run", "simulate", "replay", "new", "check", "presets", "vehicle info"]
)
def test_help_has_an_example(command):
    assert "Example: jounce" in call(f"{command} --help").stdout


def test_help_does_not_wait_for_numba():
    code = (
        "import sys, jounce.cli.main; assert not {'numba', 'numpy', 'pydantic'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_new_check_simulate_replay():
    call("new lab")
    assert "exists already" in call("new lab", 2).stderr
    assert (
        call("check lab/scenario.yaml lab/rig.yaml lab/vehicle.yaml").stdout.count("a valid") == 3
    )
    assert json.loads(call("vehicle info lab/vehicle.yaml --json").stdout) == {
        "bodies": 25,
        "equations": 66,
        "mass": 12578,
    }
    assert "truck-6x6" in json.loads(call("presets --json").stdout)["vehicles"]
    summary = json.loads(
        call("simulate lab/scenario.yaml --duration 3 --out a.arrow --json").stdout
    )
    assert (summary["ticks"], summary["missed_ticks"], summary["faults"]) == (6000, 0, [])
    assert summary["limits"].items() >= {"stroke": 0.25, "speed": 0.6, "acceleration": 7}.items()
    assert "--force" in call("simulate demo --out a.arrow", 2).stderr
    assert "bit for bit" in call("replay a.arrow").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run bad.yaml --out a.arrow --json", "road.csv:3: column 2 holds 'x'"),
        ("run s.yaml --rig s.yaml --json", "s.yaml:1: driver: unknown key"),
        ("run nothing.yaml", "nothing.yaml: does not exist"),
        ("run s.yaml --duration -1", "duration: must be greater"),
        ("run s.yaml --out no/a.arrow", "the folder no does not exist"),
        ("replay s.yaml", "not a readable Jounce recording"),
    ],
)
def test_bad_input_exits_with_2_before_anything_starts(line, message):
    Path("road.csv").write_text("distance_m,left_m,right_m\n0,0,0\n1,x,0\n")
    Path("bad.yaml").write_text(yaml.safe_dump(scenario({"profile": "road.csv"})))
    result = call(line, 2)
    assert message in result.stderr
    assert not result.stdout
    assert not Path("a.arrow").exists()


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_examples_run(example):
    assert subprocess.run([sys.executable, example], capture_output=True, check=True).stdout


class Ride:
    def __init__(self, process):
        self.process, self.said, self.children = process, "", {}

    def wait_for(self, words):
        for line in self.process.stderr:
            self.said += line
            if words in line:
                self.children = {
                    child.name(): child for child in psutil.Process(self.process.pid).children()
                }
                return
        pytest.fail(f"it never said {words!r}:\n{self.said}")

    def finish(self, status):
        out, errors = self.process.communicate(timeout=90)
        assert self.process.returncode == status, self.said + errors
        assert "Traceback" not in self.said + errors
        assert not [name for name, child in self.children.items() if child.is_running()]
        return json.loads(out)


@contextmanager
def riding(*options, prefix=()):
    command = [
        *prefix,
        *JOUNCE,
        "run",
        "s.yaml",
        "--rig",
        "rig.yaml",
        "--out",
        "a.arrow",
        "--json",
        *options,
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as process:
        try:
            yield Ride(process)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def assert_stopped_within_limits(devices):
    base, table, wheel = devices["base"], devices["table"], devices["wheel"]
    assert not base["powered"]
    assert not wheel["powered"]
    assert max(base["speed"], table["speed"], abs(wheel["torque"])) < 1e-6
    for device, limits in [(base, (0.25, 0.6, 7)), (table, (0.05, 0.35, 15))]:
        assert all(
            0 < peak <= limit for peak, limit in zip(device["peak"].values(), limits, strict=True)
        )


def test_a_run_matches_simulate_and_replays():
    with riding("--duration", "2") as ride:
        ride.wait_for("running")
        loop, base = ride.children["jounce:loop"], ride.children["jounce:base"]
        assert len(loop.cpu_affinity()) == 1
        if len(os.sched_getaffinity(0)) > 1:
            assert not set(loop.cpu_affinity()) & set(base.cpu_affinity())
        assert os.sched_getscheduler(loop.pid) == os.SCHED_FIFO or host.REAL_TIME in ride.said
        summary = ride.finish(0)
    run = jounce.Recording.open("a.arrow")
    assert (summary["faults"], summary["ticks"]) == ([], run.ticks)
    assert_stopped_within_limits(summary["emulator"])
    np.testing.assert_allclose(np.diff(run["time"]), 0.0005, rtol=1e-6)
    assert run["clock.utc"][-1] == pytest.approx(time.time(), abs=600)

    driving = run["seat.az"][np.argmax(run["state"] == State.RUNNING) :][:4000]
    assert (driving == jounce.simulate("s.yaml", duration=2)["seat.az"]).all()
    assert np.median(np.abs(run["base.leg2.position"] - run["base.leg2.command"])) < 0.002
    assert "bit for bit" in call("replay a.arrow").stdout


def test_ctrl_c_parks_and_leaves_nothing_behind():
    shared_before = set(Path("/dev/shm").iterdir())
    with riding() as ride:
        ride.wait_for("running")
        for _ in range(3):  # an impatient operator
            os.killpg(ride.process.pid, signal.SIGINT)
            time.sleep(0.3)
        summary = ride.finish(0)
    assert summary["emulator"]["base"]["positions"] == pytest.approx([-0.2] * 6, abs=1e-4)
    assert_stopped_within_limits(summary["emulator"])
    assert set(Path("/dev/shm").iterdir()) <= shared_before


@pytest.mark.parametrize(
    ("victim", "number", "cause"),
    [
        ("loop", signal.SIGKILL, "the loop stopped"),
        ("loop", signal.SIGSTOP, "the loop stopped"),
        ("base", signal.SIGKILL, "the base's bus stopped"),
        ("recorder", signal.SIGKILL, "the recorder stopped"),
    ],
)
def test_losing_a_process_stops_every_device_within_its_limits(victim, number, cause):
    with riding() as ride:
        ride.wait_for("running")
        time.sleep(1.5)
        ride.children[f"jounce:{victim}"].send_signal(number)
        summary = ride.finish(1)
    assert cause in summary["faults"][0]
    assert_stopped_within_limits(summary["emulator"])
    assert "bit for bit" in call("replay a.arrow").stdout


def test_a_killed_supervisor_leaves_a_parked_rig_and_no_processes():
    with riding() as ride:
        ride.wait_for("running")
        ride.process.kill()
        _, errors = ride.process.communicate(timeout=60)  # returns when the last child lets go
    run = jounce.Recording.open("a.arrow")
    assert (run.faults, "Traceback" in errors) == (["the supervisor stopped"], False)
    assert run["base.leg1.position"][-1] == pytest.approx(-0.2, abs=1e-3)


def test_without_privileges_it_says_so_once_and_runs():
    drop = ["setpriv", "--bounding-set=-sys_nice,-ipc_lock"] if os.geteuid() == 0 else []
    with riding(
        "--duration", "0.5", prefix=["prlimit", "--rtprio=0", "--memlock=0", *drop]
    ) as ride:
        ride.wait_for("running")
        assert ride.finish(0)["faults"] == []
    assert ride.said.count("Running without locked memory or real-time priority") == 1


def test_a_real_rig_is_the_same_but_for_its_file_and_waits_to_be_armed(rig_file):
    from jounce.rt.emulation import run_emulator

    near, far = multiprocessing.Pipe()
    devices = multiprocessing.get_context("spawn").Process(
        target=run_emulator, args=(load_rig("rig.yaml"), far)
    )
    devices.start()
    try:
        for name, link in near.recv().items():
            kind = next(
                key for key in ("can", "serial", "modbus") if key in rig_file["buses"][name]
            )
            rig_file["buses"][name][kind] = link.model_dump(exclude_none=True)
        rig_file["emulated"], rig_file["wheel"]["device"]["watchdog"] = False, True
        rig_file["plc"]["stands_in_for"] = ["table.feedback", "table.checksum", "table.watchdog"]
        Path("rig.yaml").write_text(yaml.safe_dump(rig_file))
        if subprocess.run(["chrt", "-f", "80", "true"], capture_output=True).returncode:
            assert "needs real-time priority" in call("run s.yaml --rig rig.yaml", 2).stderr
            return
        with riding("--duration", "0.5") as ride:
            print("arm", file=ride.process.stdin, flush=True)  # typed ahead, so it does not count
            ride.wait_for("type arm")
            time.sleep(1.5)
            assert jounce.Recording.open("a.arrow").ticks == 0
            print("arm", file=ride.process.stdin, flush=True)
            assert ride.finish(0)["faults"] == []
        near.send("report")
        assert_stopped_within_limits(near.recv())
    finally:
        devices.kill()


@pytest.mark.parametrize(
    ("allowed", "isolated", "chosen", "expected"),
    [
        ("0-3", "", None, ({3}, {0, 1, 2}, {0, 1, 2})),
        ("0-1", "2-3,6\n", None, ({6}, {3}, {0, 1})),
        ("0-3", "3", 1, ({1}, {3}, {0, 2})),
        ("0", "", None, ({0}, {0}, {0})),
    ],
)
def test_the_loop_gets_an_isolated_core_where_there_is_one(allowed, isolated, chosen, expected):
    assert (
        host.plan_cores(host.parse_cores(allowed), host.parse_cores(isolated), chosen) == expected
    )
