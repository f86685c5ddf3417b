"""The `jounce` command, with real processes and sockets. Nothing here asserts on timing."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import yaml
from processes import assert_stopped_within_limits, call, events, riding, write_patient_rig
from scenarios import RIGS, rig_preset, scenario

import jounce
from jounce.rt.service import host
from jounce.rt.states import State

EXAMPLES = Path(__file__).parents[1] / "examples"

pytestmark = [pytest.mark.usefixtures("folder"), pytest.mark.xdist_group("real time")]


@pytest.mark.parametrize(
    "command",
    [
        *("", "demo", "run", "simulate", "replay", "new", "check", "presets", "vehicle info"),
        *("serve", "emulate", "faults", "ctl"),
        *(
            f"ctl {order}"
            for order in ("status", "arm", "stop", "reset", "recover", "load", "mark")
        ),
    ],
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


def test_a_killed_supervisor_leaves_a_parked_rig_and_no_processes():
    with riding() as ride:
        ride.wait_for("running")
        ride.process.kill()
        _, errors = ride.process.communicate(timeout=60)  # returns when the last child lets go
    run = jounce.Recording.open("a.arrow")
    assert (run.faults, "Traceback" in errors) == (["the supervisor stopped"], False)
    assert run["base.leg1.position"][-1] == pytest.approx(-0.2, abs=1e-3)
    assert events("state")[-1]["state"] == "fault"
    (kept,) = events("fault recording")
    assert jounce.Recording.open(kept["file"]).faults == ["the supervisor stopped"]


def test_without_privileges_it_says_so_once_and_runs(monkeypatch):
    monkeypatch.setenv("JOUNCE_DATA", "s.yaml/no folder")
    drop = ["setpriv", "--bounding-set=-sys_nice,-ipc_lock"] if os.geteuid() == 0 else []
    with riding(
        "--duration", "0.5", prefix=["prlimit", "--rtprio=0", "--memlock=0", *drop]
    ) as ride:
        ride.wait_for("running")
        assert ride.finish(0)["faults"] == []
    assert ride.said.count("Running without locked memory or real-time priority") == 1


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


@pytest.mark.parametrize("name", RIGS[1:])
def test_every_driver_rides_over_real_wires(name):
    write_patient_rig(rig_preset(name))
    with riding("--duration", "0.5") as ride:
        ride.wait_for("running")
        summary = ride.finish(0)
    assert all(summary["emulator"][part]["set_points"] > 100 for part in ("base", "table", "wheel"))
    assert not any(device.get("powered") for device in summary["emulator"].values())
    assert "bit for bit" in call("replay a.arrow").stdout
