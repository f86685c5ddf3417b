"""From a pedal to the base's set-point, and from the wheel's angle to its torque, with CPU per bus.

The emulated rig runs here, off the controller's time grid, and numbers each sample in its value.
The recording then shows the first tick that used a sample, and the first frame after that tick to
arrive here is the answer to it. The emulated wires take no time, so CAN's is added.

Unlike hardware, the emulator must wait its turn on a core, so every figure is an upper bound. It is
tried on the buses' core, where the wheel's frames queue behind the base's, and on the loop's, where
the base's wait out the loop's spin.
"""

import asyncio
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import jounce
from jounce.core.constants import TICK
from jounce.core.places import emulator_socket_path
from jounce.drivers.cia402.words import PDO, Service
from jounce.drivers.emulators.device import STEP
from jounce.drivers.interface import Role, can_bits
from jounce.drivers.odrive import TORQUE, Command
from jounce.rt.bus import LAG, grid_phase
from jounce.rt.service import host
from jounce.rt.service.control import Desk
from jounce.rt.service.emulator import LiveRig
from jounce.rt.states import State
from jounce.rt.wiring import load_wired_rig

SECONDS = 30
DRIFT = 1.0007  # so that the samples pass through every phase of the grid, twenty times
PEDAL_STEP, ANGLE_STEP = 1 / 50_000, 1e-5  # from one sample to the next
BIT = 1e-6  # s
TARGETS = 6 * can_bits(PDO.size) * BIT
WIRE = {  # at the most stuffing; a sample may also wait for the other sensor's frame
    "pedal": (2 * can_bits(8) + can_bits(0)) * BIT + TARGETS,
    "wheel": 3 * can_bits(8) * BIT,
}


class Probe:
    def __init__(self) -> None:
        self.rig = load_wired_rig("emulated")
        self.live = LiveRig(self.rig)
        self.live.step_period = STEP * DRIFT
        self.sampled: list[float] = []
        self.syncs: list[float] = []
        self.torques: list[tuple[float, float]] = []
        self._burst_began = 0.0
        self.cpu: dict[str, list[float]] = {}
        devices, wires = self.live.emulated.devices, self.live.wires
        self._wheel, self._pedals = devices[Role.WHEEL], devices[Role.PEDALS]
        self._wheel.inertia = 1e9  # so that its torque does not disturb the numbers
        self._tap(self.live.emulated, "advance", self._set_sample)
        self._tap(wires["cab"], "broadcast", lambda _: self.sampled.append(time.monotonic()))
        self._tap(wires["cab"], "deliver", self._note_frame)
        self._tap(wires["base"], "deliver", self._note_frame)

    @staticmethod
    def _tap(owner: Any, name: str, first: Any) -> None:
        method = getattr(owner, name)
        setattr(owner, name, lambda argument: first(argument) or method(argument))

    def _set_sample(self, now: float) -> None:
        if not self.cpu:  # the pedals must be at rest until it is armed
            self.sampled.clear()
        number = len(self.sampled)
        self._pedals.values |= {"throttle": min(1, number * PEDAL_STEP), "brake": 1.0}
        self._wheel.angle, self._wheel.speed = number * ANGLE_STEP, 0.0

    def _note_frame(self, frame: Any) -> None:
        if frame.id == Service.RPDO + 1:
            self._burst_began = time.monotonic()
        elif frame.id == Service.SYNC:
            # The wire carries the first targets while the rest are being queued. This is when the
            # burst would have had to start, for its SYNC to be on time.
            self.syncs.append(max(self._burst_began, time.monotonic() - TARGETS))
        elif frame.id == Command.SET_TORQUE:
            self.torques.append((time.monotonic(), *TORQUE.unpack(frame.data)))

    def ride(self, folder: Path, cores: set[int]) -> jounce.Recording:
        scenario = {"vehicle": "truck-6x6", "ground": {"flat": "asphalt"}, "driver": "cab"}
        (folder / "s.yaml").write_text(json.dumps({**scenario, "duration": SECONDS}))
        command = [sys.executable, "-m", "jounce", "run", folder / "s.yaml", "--out", folder / "a"]
        with closing(Desk(emulator_socket_path())) as desk:
            desk.open()
            ride = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

            def attach(loop: asyncio.AbstractEventLoop) -> None:
                loop.add_reader(desk, desk.serve, self.live.answer, 0)
                loop.add_reader(os.pidfd_open(ride.pid), loop.stop)
                loop.call_soon(self._measure_cpu, loop, ride)

            host.promote(cores, host.EMULATOR_PRIORITY, lock=False)
            self.live.run(attach)
        assert ride.wait() == 0, "the ride faulted"
        return jounce.Recording.open(folder / "a")

    def _measure_cpu(self, loop: asyncio.AbstractEventLoop, ride: psutil.Popen) -> None:
        """Twice, SECONDS apart, from when the rig is armed."""
        if self._wheel.is_enabled:
            for child in ride.children():
                self.cpu.setdefault(child.name(), []).append(sum(child.cpu_times()[:2]))
        if not self.cpu or len(self.cpu["jounce:loop"]) < 2:
            loop.call_later(SECONDS if self.cpu else 0.2, self._measure_cpu, loop, ride)


def carried_ticks(run: jounce.Recording, probe: Probe, bus: str, arrivals: Any) -> Any:
    """For each frame, the newest tick that was due in its cycle and ready when the bus woke."""
    period, phase = probe.rig.buses[bus].period, grid_phase(probe.rig, bus) / 1e9
    cycles = arrivals - (arrivals - phase) % period
    ready = run["clock.monotonic"] + run["tick.compute"]
    return np.searchsorted(ready, cycles + min(LAG / 1e9, TICK)) - 1


def delays(probe: Probe, run: jounce.Recording, numbers: Any, arrivals: Any, ticks: Any) -> Any:
    driving = np.flatnonzero(run["state"] == State.RUNNING)
    first, last = numbers[driving[[0, -1]]]
    samples = np.arange(first + 1, last)
    used_in = np.searchsorted(numbers[: driving[-1]], samples)
    return arrivals[np.searchsorted(ticks, used_in)] - np.array(probe.sampled)[samples]


def measure(place: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"JOUNCE_DATA": folder, "JOUNCE_SOCKET": f"{folder}/socket"}
        probe = Probe()
        run = probe.ride(Path(folder), getattr(host.cores_for(probe.rig), place))
    syncs, (arrivals, torques) = np.array(probe.syncs), np.transpose(probe.torques)
    ticks = carried_ticks(run, probe, "cab", arrivals)
    is_driving = run["state"][ticks] == State.RUNNING
    agreement = np.mean((run["steering.torque"][ticks].astype("f4") == torques)[is_driving])

    pedal = np.round(run["pedal.throttle"] / PEDAL_STEP).astype(int)
    angle = np.round(run["steering.angle"] / ANGLE_STEP).astype(int)
    from_pedal = delays(probe, run, pedal, syncs, carried_ticks(run, probe, "base", syncs))
    from_angle = delays(probe, run, angle, arrivals, ticks)
    print(
        "\n| Delay, ms | p50 | p99 | p99.9 | Of which wire | Target at p99 |\n" + "|---" * 6 + "|"
    )
    for name, found, wire, target in [
        ("Pedal to set-point", from_pedal, WIRE["pedal"], probe.rig.buses["base"].period + 0.0015),
        ("Wheel angle to torque", from_angle, WIRE["wheel"], 0.002),
    ]:
        figures = np.percentile(found + wire, [50, 99, 99.9])
        cells = " | ".join(f"{value * 1000:.2f}" for value in (*figures, wire))
        verdict = "met" if figures[1] <= target else "MISSED"
        print(f"| {name} | {cells} | {target * 1000:g}, {verdict} |")
    print(f"\n{agreement:.2%} of the torque frames held the very torque of the tick counted.")
    shares = [
        f"{name[7:]} {(end - start) / SECONDS:.1%}" for name, (start, end) in probe.cpu.items()
    ]
    print(f"Share of one core: {', '.join(shares)}.")


if __name__ == "__main__":
    for place in ("buses", "loop"):  # in forks, since a ride would inherit the last one's priority
        process = multiprocessing.get_context("fork").Process(target=measure, args=(place,))
        process.start()
        process.join()
        if process.exitcode:
            sys.exit(1)
