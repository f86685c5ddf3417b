"""The ground query beside pycrg's, and how loading grows with a network."""

import copy
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pycrg
from lxml import etree
from peers import mujoco_step
from report import row, table

import jounce
from jounce.core.records import Floats

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
ROUNDS = 9
STEP = 0.018  # m between points: a tick at 130 km/h

LOAD = """
import pathlib, re, sys, time, psutil, jounce
jounce.Ground.open(sys.argv[1]).height(0, 0)
pathlib.Path("/proc/self/clear_refs").write_text("5")  # restarts the peak
memory, began = psutil.Process().memory_info().rss, time.perf_counter()
jounce.Ground.open(sys.argv[2])
took, status = time.perf_counter() - began, pathlib.Path("/proc/self/status").read_text()
print(took, (int(re.search("VmHWM:(.*)kB", status)[1]) * 1024 - memory) / 1e6)
"""


def per_point(calls: list[Callable[[], Floats]]) -> list[float]:
    """Each one's median, taking turns."""
    times = np.empty((ROUNDS, len(calls)))
    for turn, index in np.ndindex(times.shape):
        began = time.perf_counter()
        count = len(calls[index]())
        times[turn, index] = (time.perf_counter() - began) / count
    return np.median(times, axis=0).tolist()


def on_crg(name: str) -> tuple[Callable[[], Floats], Callable[[], Floats]]:
    """Ours and pycrg's, to and fro along a wheel track."""
    path = DATA / "opencrg" / name
    ground, data = jounce.Ground.open(path), pycrg.DataSet.open(str(path), apply_modifiers=True)
    u = np.arange(*ground.road().extent, STEP)
    x, y, _ = ground.road().position(np.resize(np.r_[u, u[::-1]], 200_000), 0.75)
    contact = data.create_contact_point()
    return lambda: ground.height(x, y), lambda data=data: contact.xy_to_z_many(x, y)


def on_network(name: str) -> Callable[[], Floats]:
    ground = jounce.Ground.open(DATA / "opendrive" / name)
    route = ground.route
    along = np.arange(0, route.distance[-1], STEP)
    x, y, z = (np.interp(along, route.distance, each) for each in (route.x, route.y, route.z))
    z -= 0.03  # as a tyre asks
    return lambda: ground.height(x, y, z)


def queries() -> None:
    table("A thousand points along a path", "pycrg")
    for name in ("belgian_block.crg", "Horstwalde.crg", "circle_50m_left.crg"):
        row(name, *np.multiply(per_point([*on_crg(name)]), 1000), target=1)
    peer = on_crg("belgian_block.crg")[1]
    for name in ("e6mini.xodr", "Town04.xodr", "cloverleaf.xodr"):
        row(name, *np.multiply(per_point([on_network(name), peer]), 1000), target=3)


def ticks() -> None:
    """The default route of each, with tiles loaded as they are needed."""
    table("`Simulation.step(2000)`, per tick", "MuJoCo")
    networks = [DATA / "opendrive" / f"{name}.xodr" for name in ("Town04", "cloverleaf")]
    for ground in (*networks, DATA / "opencrg" / "circle_50m_left.crg", "shake-uneven-heavy"):
        drive = {"vehicle": "truck-6x6", "ground": ground, "driver": {"speed": 15}, "duration": 99}
        sim, seconds = jounce.Simulation(drive), []
        for _ in range(95):
            began = time.perf_counter()
            sim.step(2000)
            seconds.append((time.perf_counter() - began) / 2000)
        peer = mujoco_step(contact=True)
        row(Path(ground).name, float(np.mean(seconds)), peer)
        row("… its worst second", max(seconds), peer)


def copies_of_town(count: int, path: Path) -> None:
    tree = etree.parse(DATA / "opendrive" / "Town04.xodr")
    originals = tree.findall("road")
    for index in range(1, count):
        for road in map(copy.deepcopy, originals):
            road.set("id", f"{index}/{road.get('id')}")
            for geometry in road.iter("geometry"):
                geometry.set("x", repr(float(geometry.get("x")) + 1100 * index))
            tree.getroot().append(road)
    tree.write(path)


def loading(folder: Path) -> None:
    print("\n| Copies of Town04 | First load, s | MB | Cached, s | MB |\n|---|---|---|---|---|")
    for count in (1, 3, 10):
        copies_of_town(count, path := folder / "towns.xodr")
        command = [sys.executable, "-c", LOAD, DATA / "opendrive" / "e6mini.xodr", path]
        cold, warm = (map(float, subprocess.check_output(command).split()) for _ in range(2))
        print("| {} | {:.2f} | {:.0f} | {:.3f} | {:.0f} |".format(count, *cold, *warm))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["JOUNCE_DATA"] = folder
        queries()
        ticks()
        loading(Path(folder))


if __name__ == "__main__":
    main()
