"""The cost of the multibody step, the whole tick, and each way of calling it, beside MuJoCo."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from peers import mujoco_step
from report import row, table

import jounce
from jounce.core.kernel import kernel
from jounce.core.records import Floats
from jounce.models.multibody.state import Mechanism
from jounce.models.multibody.step import advance
from jounce.rt.clock import read_clock
from jounce.rt.messages import FrameRing
from jounce.rt.replay import replay
from jounce.rt.ring import publish
from jounce.rt.tick import World, tick
from jounce.rt.world import Setup, build_world

ROUNDS = 5
TICKS = 40_000


def scenario(road_class: str, seconds: float = TICKS / 2000) -> dict[str, Any]:
    road = {"class": road_class, "length": 15 * seconds + 200, "seed": 7}
    return {
        "vehicle": "truck-6x6",
        "ground": {"iso8608": road},
        "driver": {"speed": 15},
        "duration": seconds,
    }


@kernel
def time_ticks(world: World, ring: FrameRing, seconds: Floats, gaps: Floats) -> None:
    """From the tyres to the frame in the recorder's ring. One clock reading is included."""
    for index in range(len(seconds)):
        began = read_clock(time.CLOCK_MONOTONIC)
        tick(world)
        publish(ring, world.frame, began)
        seconds[index] = (read_clock(time.CLOCK_MONOTONIC) - began) * 1e-9
        gaps[index] = world.frame.vehicle.loop_error


@kernel
def time_steps(world: World, vehicle: Any, twin: Mechanism, seconds: Floats) -> None:
    """Step a twin from the driven truck's state, tick by tick.

    The twin lacks that one tick's tyre loads, which the cost of a step does not depend on.
    """
    for index in range(len(seconds)):
        tick(world)
        twin.groups[0], twin.chassis = vehicle.mechanism.groups[0], vehicle.mechanism.chassis
        twin.rack = vehicle.mechanism.rack
        began = read_clock(time.CLOCK_MONOTONIC)
        advance(twin)
        seconds[index] = (read_clock(time.CLOCK_MONOTONIC) - began) * 1e-9


def kernels(road_class: str) -> None:
    setup, ring = Setup.load(scenario(road_class)), FrameRing()
    ticks, steps, gaps = np.empty((3, ROUNDS, TICKS))
    bare, with_contacts = [], []
    time_ticks(build_world(setup, is_raised=True), ring, ticks[0], gaps[0])  # touches the ring
    for index in range(ROUNDS):
        time_ticks(build_world(setup, is_raised=True), ring, ticks[index], gaps[index])
        with_contacts.append(mujoco_step(contact=True))
        world, spare = (build_world(setup, is_raised=True) for _ in range(2))
        time_steps(world, world.vehicle.model, spare.vehicle.model.mechanism, steps[index])
        bare.append(mujoco_step(contact=False))

    name = f"class {road_class.upper()} road"
    row(f"Multibody step, {name}", median(steps.mean(axis=1)), median(bare), target=0.5)
    row(f"Whole tick, {name}", median(ticks.mean(axis=1)), median(with_contacts), target=1.0)
    p50, p999, worst = np.percentile(ticks, [50, 99.9, 100]) * 1e6
    print(
        f"| … p50 {p50:.2f} µs, p99.9 {p999:.2f} µs, max {worst:.0f} µs; "
        f"slowest tick after the first, at its best of {ROUNDS} runs, "
        f"{ticks[:, 1:].min(axis=0).max() * 1e6:.2f} µs; widest gap {gaps.max():.1e} m | | | | |"
    )


def interface(name: str, ticks: int, call: Callable[[], object]) -> None:
    ours, theirs = [], []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        call()
        ours.append((time.perf_counter() - began) / ticks)
        theirs.append(mujoco_step(contact=True))
    row(name, median(ours), median(theirs))


def interfaces(folder: Path) -> None:
    out, sim = folder / "run.arrow", jounce.Simulation(scenario("c", 600))

    def stepped(stride: int) -> None:
        for _ in range(TICKS // stride):
            sim.step(stride, throttle=0.2)["seat.az"]

    interface("`simulate`, 2 s, set-up included", 4000, lambda: jounce.simulate(scenario("c", 2)))
    interface("`simulate`, 2 min, in memory", 240_000, lambda: jounce.simulate(scenario("c", 120)))
    interface(
        "`simulate`, 2 min, to a file",
        240_000,
        lambda: jounce.simulate(scenario("c", 120), out=out, force=True),
    )
    interface("`replay`, 2 min", 240_000, lambda: replay(out))
    interface("`Simulation.step(20)`", TICKS, lambda: stepped(20))
    interface("`Simulation.step(1)`", TICKS, lambda: stepped(1))


def main() -> None:
    table("Per tick", "MuJoCo")
    for road_class in "be":
        kernels(road_class)
    with tempfile.TemporaryDirectory() as folder:
        interfaces(Path(folder))


if __name__ == "__main__":
    main()
