"""The programs that Jounce is timed against."""

import runpy
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

MUJOCO_TRUCK = Path(__file__).resolve().parents[2] / "shared" / "peers" / "mujoco_truck.py"


@cache
def _truck(contact: bool) -> tuple[Any, Any]:
    if not MUJOCO_TRUCK.exists():
        sys.exit(f"The benchmark needs the peer model {MUJOCO_TRUCK}")
    peer = runpy.run_path(str(MUJOCO_TRUCK))
    return peer["build"]("Euler", contact, "stiff"), peer["start"]


def mujoco_step(*, contact: bool, steps: int = 6000) -> float:
    """Processor seconds per step of the same truck: Euler, stiff loops, no tyre model."""
    model, start = _truck(contact)
    data = start(model, contact)
    began = time.process_time()
    mujoco.mj_step(model, data, nstep=steps)
    return (time.process_time() - began) / steps


def cyclictest(core: int, priority: int, cycles: int) -> dict[str, float]:
    """Wake-up lateness at a period of 500 µs, in seconds."""
    options = f"-m -p {priority} -a {core} -i 500 -l {cycles} -N -v -q"
    output = subprocess.run(
        ["cyclictest", *options.split()], capture_output=True, text=True, check=True
    )
    rows = [line.split(":") for line in output.stdout.splitlines()]
    late = np.array([int(row[2]) for row in rows if len(row) == 3 and row[0].strip() == "0"]) / 1e9
    return {**{f"p{p:g}": float(np.percentile(late, p)) for p in (50, 99, 99.9)}, "max": late.max()}
