"""Run `jounce` as users do. Each process is started in a session of its own, and ended with it."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import yaml

from jounce.core.places import data_folder, socket_path
from jounce.rt.service.control import ask

JOUNCE = [sys.executable, "-m", "jounce"]


def write_patient_rig(rig):
    """Patient enough for a busy test machine."""
    for bus in rig["buses"].values():
        bus["timeout"] = 1
    Path("rig.yaml").write_text(yaml.safe_dump(rig))


def call(line, status=0):
    result = subprocess.run([*JOUNCE, *line.split()], capture_output=True, text=True, timeout=400)
    assert result.returncode == status, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    return result


def events(kind, folder="emulated"):
    lines = (data_folder() / folder / "events.jsonl").read_text().splitlines()
    return [event for event in map(json.loads, lines) if event["event"] == kind]


class Started:
    def __init__(self, process):
        self.process, self.said, self.children = process, "", {}

    def wait_for(self, words):
        for line in self.process.stderr:
            self.said += line
            if words in line:
                children = psutil.Process(self.process.pid).children()
                self.children = {child.name(): child for child in children}
                return line
        pytest.fail(f"it never said {words!r}:\n{self.said}")

    def type(self, line):
        print(line, file=self.process.stdin, flush=True)

    def finish(self, status):
        out, errors = self.process.communicate(timeout=90)
        self.said += errors
        assert self.process.returncode == status, self.said
        assert "Traceback" not in self.said
        assert not [name for name, child in self.children.items() if child.is_running()]
        return json.loads(out or "null")


@contextmanager
def started(*arguments, prefix=()):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [*prefix, *JOUNCE, *arguments]
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as process:
        try:
            yield Started(process)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def riding(*options, prefix=()):
    line = "run s.yaml --rig rig.yaml --out a.arrow --json"
    return started(*line.split(), *options, prefix=prefix)


@contextmanager
def serving(prefix=()):
    with started("serve", "--rig", "rig.yaml", "--scenario", "s.yaml", prefix=prefix) as service:
        service.wait_for("Listening")
        yield service


@contextmanager
def emulating():
    with started("emulate", "--rig", "rig.yaml") as emulator:
        emulator.wait_for("is ready")
        yield emulator


def ctl(command, **arguments):
    return ask(socket_path(), {"command": command, **arguments}, 90)


def await_status(condition):
    deadline = time.monotonic() + 60
    while not condition(status := ctl("status")):
        assert time.monotonic() < deadline, status
        time.sleep(0.05)
    return status


def await_state(state):
    return await_status(lambda status: status["state"] == state)


def assert_stopped_within_limits(devices):
    base, table, wheel = devices["base"], devices["table"], devices["wheel"]
    assert not base["powered"]
    assert not wheel["powered"]
    assert max(base["speed"], table["speed"], abs(wheel["torque"])) < 1e-6
    for device, limits in [(base, (0.25, 0.6, 7, 400)), (table, (0.05, 0.35, 15, 3000))]:
        assert device["set_points"] > 0
        assert all(
            peak <= limit for peak, limit in zip(device["peak"].values(), limits, strict=True)
        )
