"""The whole tick of every preset beside MuJoCo's step, and its growth with the number of axles."""

import sys
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import yaml
from compute import ROUNDS, time_ticks
from peers import mujoco_step
from report import row, table

from jounce.core.constants import TICK
from jounce.core.files import presets_in
from jounce.models.vehicle.importing.stance import design_preloads
from jounce.models.vehicle.spec import PRESETS, load_vehicle
from jounce.rt.messages import FrameRing
from jounce.rt.world import Setup, build_world

TICKS = 20_000
SPEED, SLOWER = 15.0, {"robot": 1.4}  # m/s
TIR = Path(__file__).resolve().parents[2] / "shared/data/vehicles/335_65R22_5_G275MSA_60psi.tir"
AXLES = (2, 3, 4, 5)


def setup_of(vehicle: Any, speed: float = SPEED) -> Setup:
    road = {"class": "c", "length": speed * TICKS * TICK + 200, "seed": 7}
    return Setup.load({"vehicle": vehicle, "ground": {"iso8608": road}, "driver": {"speed": speed}})


def tick_costs(setups: list[Setup]) -> tuple[list[float], float]:
    """Theirs and MuJoCo's. They take turns, so that a busy spell slows all alike."""
    ring, (seconds, gaps) = FrameRing(), np.empty((2, TICKS))
    ours, theirs = np.empty((ROUNDS + 1, len(setups))), []
    for costs in ours:  # the first round only warms up
        for index, setup in enumerate(setups):
            world = build_world(setup, is_raised=True)
            time_ticks(world, ring, seconds, gaps)
            if world.sequencer.fault:
                sys.exit(f"Vehicle {index + 1} of this table faulted, so its time means nothing")
            costs[index] = seconds.mean()
        theirs.append(mujoco_step(contact=True))
    return np.median(ours[1:], axis=0).tolist(), median(theirs)


def truck_with(count: int) -> dict[str, Any]:
    """Evenly spaced and all driven, each with a third of the 6x6's chassis."""
    truck = yaml.safe_load((PRESETS / "truck-6x6.yaml").read_text())
    front, rear, _ = truck["axles"]
    truck["chassis"]["mass"] *= count / 3
    truck["axles"] = [
        (rear if index else front) | {"position": position}
        for index, position in enumerate(np.linspace(3, -3, count).tolist())
    ]
    for index, preload in design_preloads(load_vehicle(truck)).items():
        truck["axles"][index]["preload"] = preload
    return truck


def presets() -> None:
    setups = {f"`{name}`": setup_of(name, SLOWER.get(name, SPEED)) for name in presets_in(PRESETS)}
    on_tir = {"like": "truck-6x6", "tyre": {"tir": str(TIR)}}
    setups["`truck-6x6` on Magic Formula tyres"] = setup_of(on_tir)
    costs, theirs = tick_costs(list(setups.values()))
    table("Whole tick, class C road", "MuJoCo's 6x6")
    for name, cost in zip(setups, costs, strict=True):
        row(name, cost, theirs, target=1.0 if "truck" in name else None)


def axles() -> None:
    costs, _ = tick_costs([setup_of(truck_with(count)) for count in AXLES])
    table("Whole tick, by axles", "In proportion to the 4x4")
    for count, cost in zip(AXLES, costs, strict=True):
        linear = costs[0] * count / AXLES[0]
        row(f"{2 * count}x{2 * count}", cost, linear, target=1.0 if count > AXLES[0] else None)


if __name__ == "__main__":
    presets()
    axles()
