"""`serve`, `emulate` and `ctl`, with real processes. Nothing here asserts on timing."""

import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import time
from pathlib import Path

import pytest
import yaml
from processes import (
    assert_stopped_within_limits,
    await_state,
    await_status,
    call,
    ctl,
    emulating,
    events,
    riding,
    serving,
    write_patient_rig,
)
from scenarios import scenario, synthetic

import jounce
from jounce.core.errors import RefusedError
from jounce.core.places import data_folder, emulator_socket_path, socket_path
from jounce.rt.service.control import ask
from jounce.rt.states import State

pytestmark = [pytest.mark.usefixtures("folder"), pytest.mark.xdist_group("real time")]


def emulated():
    return ask(emulator_socket_path(), {}, 30)


def await_still():
    deadline = time.monotonic() + 30
    while not (state := emulated())["is_still"]:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return state["devices"]


def test_a_day_in_the_service():
    Path("short.yaml").write_text(yaml.safe_dump(scenario(duration=0.5, record=["seat.*"])))
    Path("bad.yaml").write_text("vehicle: lorry\n")
    assert "no controller" in call("ctl status", 1).stderr
    with serving() as service:
        status = json.loads(call("ctl status --json").stdout)
        assert (status["state"], status["faults"]) == ("standby", [])
        assert {"loop", "recorder", "bus:base", "bus:plc"} <= set(status["processes"])
        assert stat.S_IMODE(socket_path().stat().st_mode) == 0o660
        assert "another Jounce owns this" in call("serve", 1).stderr
        assert "bad.yaml:1" in call("ctl load bad.yaml", 2).stderr
        Path("odd.yaml").write_text(yaml.safe_dump(scenario({"profile": "~nobody-at-all/a.csv"})))
        assert "does not exist" in json.loads(call("ctl load odd.yaml --json", 2).stdout)["error"]
        assert "neither a file nor a preset" in call(f"ctl load {'x' * 300}", 2).stderr
        assert not list((data_folder() / "emulated" / "recordings").iterdir())

        first = json.loads(call("ctl arm --json").stdout)["recording"]
        assert "the state is" in call("ctl load short.yaml", 1).stderr
        call("ctl mark sneeze")
        call("ctl stop")
        await_state("standby")
        shutil.rmtree(data_folder() / "emulated" / "faults")  # which is made again
        call("ctl load short.yaml")
        second = ctl("arm")
        assert second["processes"]["bus:base"] == status["processes"]["bus:base"]
        await_state("parking")
        await_state("standby")
        service.process.terminate()
        service.finish(0)

    assert not socket_path().exists()
    chosen = jounce.Recording.open(second["recording"])
    assert ("seat.az" in chosen, "vehicle.x" in chosen) == (True, False)
    assert Path(first).stat().st_size < jounce.Recording.open(first).table.nbytes * 0.6
    assert "bit for bit" in call(f"replay {second['recording']}").stdout
    states = [(event["state"], event["cause"].split(" by ")[0]) for event in events("state")]
    assert states[-4:] == [
        ("arming", "armed"),
        ("running", "the cab has risen"),
        ("parking", "the ride has run its course"),
        ("standby", "the ride is over"),
    ]
    assert ("parking", "stopped") in states
    assert events("mark")[0]["text"] == "sneeze"


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=lambda each: each.name)
def test_losing_each_process_in_turn_is_a_controlled_stop_that_names_it(number):
    causes = {
        "loop": "the loop stopped",
        "bus:base": "the base's bus stopped",
        "bus:table": "the table's bus stopped",
        "bus:cab": "the wheel's bus stopped",
        "bus:plc": "the plc's bus stopped",
        "recorder": "the recorder stopped",
        "loader": "the loader stopped",
    }
    with emulating(), serving():
        for victim, cause in causes.items():
            ctl("arm")
            await_state("running" if victim == "loop" else "arming")
            time.sleep(1.2)
            status, struck = ctl("status"), time.monotonic()
            os.kill(status["processes"][victim], number)
            assert cause in await_state("fault")["faults"][0]
            await_status(lambda status: len(status["processes"]) == 1)
            assert_stopped_within_limits(await_still())
            with pytest.raises(RefusedError, match="reset it first"):
                ctl("arm")

            recording = jounce.Recording.open(status["recording"])
            assert recording["clock.monotonic"][-1] > struck - 1
            kept = jounce.Recording.open(events("fault recording")[-1]["file"])
            assert kept["clock.monotonic"][0] < struck - 1
            assert cause in kept.faults[0]
            resting = emulated()["devices"]["base"]["positions"]
            assert ctl("reset")["state"] == "standby"
            assert emulated()["devices"]["base"]["positions"] == resting


def test_a_frozen_supervisor_leaves_a_parked_rig_and_says_so_when_it_wakes():
    with emulating(), serving() as service:
        ctl("arm")
        await_state("running")
        service.process.send_signal(signal.SIGSTOP)
        with pytest.raises(RefusedError, match="did not answer"):
            ask(socket_path(), {"command": "reset"}, 0.5)  # which must not act later
        assert await_still()["base"]["positions"] == pytest.approx([-0.2] * 6, abs=1e-3)
        service.process.send_signal(signal.SIGCONT)
        assert await_state("fault")["faults"] == ["the supervisor stopped"]
        assert not events("refusal")


def test_an_emergency_stop_is_latched_until_released_and_the_cab_can_be_lowered():
    with emulating() as emulator, serving():
        emulator.type("open gate")
        await_status(lambda status: status["waiting_for"] == ["plc: the gate is open"])
        assert "the gate is open" in call("ctl arm", 1).stderr
        emulator.type("close gate")
        await_status(lambda status: not status["waiting_for"])
        ctl("arm")
        await_status(lambda status: status["stroke"] < 0.7)
        emulator.type("open estop")
        await_status(lambda status: "the emergency stop is pressed" in " ".join(status["faults"]))
        assert "the emergency stop is pressed" in call("ctl reset", 1).stderr
        assert emulated()["devices"]["base"]["positions"][0] > -0.18

        emulator.type("close estop\nunplug cab\nopen belt")
        assert ctl("status")["state"] == "fault"
        assert ctl("recover")["faults"]
        await_state("recovering")
        await_state("fault")
        assert await_still()["base"]["positions"] == pytest.approx([-0.2] * 6, abs=1e-4)
        emulator.type("plug cab\nclose belt")
        assert ctl("reset")["faults"] == []


def test_a_cab_left_up_by_a_dead_controller_is_lowered_from_standby():
    with emulating() as emulator:
        with serving():
            ctl("arm")
            await_status(lambda status: status["stroke"] < 0.7)
        assert await_still()["base"]["positions"][0] > -0.18
        emulator.type("unplug cab")
        with serving():
            status = ctl("status")
            assert (status["state"], "not parked" in status["warnings"][0]) == ("standby", True)
            ctl("recover")
            await_state("recovering")
            assert await_state("standby")["warnings"] == []
            assert emulated()["devices"]["base"]["positions"] == pytest.approx([-0.2] * 6, abs=1e-4)
            emulator.type("plug cab")
            await_status(lambda status: not status["waiting_for"])


def test_a_process_lost_in_standby_is_a_fault_that_a_reset_mends():
    with serving():
        for victim in ("loop", "bus:cab", "recorder", "emulator"):
            os.kill(ctl("status")["processes"][victim], signal.SIGKILL)
            assert "stopped" in await_state("fault")["faults"][0]
            assert victim in ctl("reset")["processes"]


def test_a_riders_dose_adds_up_across_restarts_warns_and_parks(rig_file):
    rig_file["dose"] = {"vdv_action": 0.1, "vdv_limit": 0.7}
    write_patient_rig(rig_file)
    with riding("--rider", "Rider 7", "--duration", "0.3") as ride:
        first = ride.finish(0)["dose"]["vdv"]
    assert 0.1 < first < 0.7
    assert "Warning: VDV is" in ride.said
    with serving():
        assert ctl("arm", rider=" rider  7")["dose"]["vdv"] >= first
        assert "dose reached its limit" in await_state("fault")["faults"][0]
        ctl("reset")
        with pytest.raises(RefusedError, match="rider 7 has had a day's dose"):
            ctl("arm", rider="RIDER 7")
        assert ctl("arm", rider="rider 8")["dose"]["vdv"] == 0


def test_a_full_disk_parks_the_ride_keeps_the_fault_and_refuses_the_next(monkeypatch):
    Path("disk").mkdir()
    Path("s.yaml").write_text(
        yaml.safe_dump(scenario(synthetic("d"), duration=20, record=["seat.*"]))
    )
    monkeypatch.setenv("JOUNCE_DATA", str(Path("disk").absolute()))
    mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=130m none disk; exec "$@"', "-"]
    with serving(prefix=mount) as service:
        inside = Path(f"/proc/{service.process.pid}/root")
        recording = inside / ctl("arm")["recording"].lstrip("/")
        await_state("running")
        with pytest.raises(OSError, match="No space"):
            (recording.parent / "filler").write_bytes(bytes(130_000_000))
        struck = time.monotonic()
        assert await_state("fault")["faults"] == ["the recorder stopped: No space left on device"]
        assert ctl("reset")["state"] == "standby"
        assert jounce.Recording.open(recording).ticks > 6000
        (kept,) = (recording.parents[1] / "faults").iterdir()
        kept = jounce.Recording.open(kept)
        assert kept["clock.monotonic"][0] < struck - 2
        assert kept["base.leg1.position"][-1] == pytest.approx(-0.2, abs=1e-3)
        assert "No space left" in (recording.parents[1] / "events.jsonl").read_text()
        assert "MB of disk" in call("ctl arm", 1).stderr


def test_it_does_not_arm_without_its_log_or_ride_on_without_its_recording():
    log = data_folder() / "emulated" / "events.jsonl"
    with serving():
        log.unlink()
        log.mkdir()
        assert "events.jsonl: cannot be written" in call("ctl arm", 1).stderr
        assert "events.jsonl: cannot be written" in call("ctl mark lost", 1).stderr
        log.rmdir()
        Path(ctl("arm")["recording"]).unlink()
        assert await_state("fault")["faults"] == ["the recorder stopped: its file was deleted"]


def test_no_client_can_upset_the_service():
    with serving(), socket.socket(socket.AF_UNIX) as idle:
        idle.connect(str(socket_path()))
        for text in (b"\xff\n", b"[]\n", b'{"command": ["arm"]}\n', b"[" * 65536):
            with socket.socket(socket.AF_UNIX) as client:
                client.connect(str(socket_path()))
                client.sendall(text)
                assert json.loads(client.makefile().readline())["is_bad_input"]
        assert ctl("status")["state"] == "standby"


def test_a_real_rig_waits_to_be_armed_has_low_limits_and_only_one_owner(rig_file, monkeypatch):
    rig_file["table"]["device"]["return_time"] = 2
    write_patient_rig(rig_file)
    with emulating():
        for name, link in emulated()["links"].items():
            rig_file["buses"][name] |= link
        rig_file["emulated"] = False
        rig_file["plc"]["stands_in_for"] = ["table.feedback", "table.checksum", "wheel.watchdog"]
        write_patient_rig(rig_file)
        if subprocess.run(["chrt", "-f", "80", "true"], capture_output=True).returncode:
            assert "needs real-time priority" in call("run s.yaml --rig rig.yaml", 2).stderr
            return
        with riding("--duration", "0.5") as ride:
            ride.type("arm")  # typed ahead, so it does not count
            ride.wait_for("type arm")
            with monkeypatch.context() as elsewhere:
                elsewhere.setenv("JOUNCE_SOCKET", "other")
                assert "another Jounce owns this" in call("serve --rig rig.yaml", 1).stderr
            assert emulated()["devices"]["base"]["set_points"] == 0
            ride.type("arm")
            ride.wait_for("arming")
            time.sleep(2)
            call("ctl stop")
            summary = ride.finish(0)
        assert summary["limits"] == {
            "stroke": 0.25,
            "speed": 0.15,
            "acceleration": 1.75,
            "jerk": 100,
        }
        assert_stopped_within_limits(await_still())
    assert State.ARMING in jounce.Recording.open("a.arrow")["state"]
    assert "bit for bit" in call("replay a.arrow").stdout
    assert (data_folder() / "doses.sqlite").exists()
