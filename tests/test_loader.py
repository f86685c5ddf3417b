"""Paged ground: the same bits whenever its tiles arrive, and a controlled stop when they do not."""

import os
import signal
from pathlib import Path

import numpy as np
import psutil
import pytest
import yaml
from networks import fast_truck, motorway, write
from processes import await_state, await_status, call, ctl, serving
from scenarios import scenario

import jounce
from jounce.core.records import words
from jounce.rt.proving import judge
from jounce.rt.proving.rehearsal import Rehearsal
from jounce.rt.rows import BATCH, Batch
from jounce.rt.simulation import OfflineRun, advance, run_batch
from jounce.rt.states import Command, State
from jounce.rt.world import Setup, build_world


def on_motorway(folder, length, **more):
    ground = {"opendrive": str(write(folder, motorway(length)))}
    return scenario(ground, "130 km/h", fast_truck(), **more)


def test_fifty_kilometres_at_130_in_flat_memory(tmp_path):
    sizes = []
    for channels in OfflineRun(Setup.load(on_motorway(tmp_path, 51_000))):
        assert not channels["fault"].any()
        if 1000 < channels["road.s"][0] < 50_000:
            assert channels["vehicle.speed"] == pytest.approx(130 / 3.6, abs=0.3)
            assert np.abs(channels["road.lane_offset"]).max() < 0.5
            sizes.append(psutil.Process().memory_info().rss)
    assert channels["road.s"][-1] > 50_990
    assert sizes[-1] - sizes[len(sizes) // 5] < 3e6


@pytest.mark.parametrize("lag", [1, 40, 3000], ids=lambda ticks: f"every {ticks} ticks")
def test_the_bits_do_not_depend_on_when_tiles_arrive(tmp_path, lag):
    drive, ticks = on_motorway(tmp_path, 3000), 3000 if lag == 1 else 60_000
    on_demand, paged = Setup.load(drive), Setup.load(drive)
    paged.ground.source.pager.share()
    first, second = (build_world(setup, is_raised=True) for setup in (on_demand, paged))
    for _ in range(ticks // BATCH):
        advance(first, on_demand.ground, Batch(), BATCH)
    batch = Batch()
    while second.ticks < first.ticks:
        if second.ticks % lag == 0:
            paged.ground.source.pager.load_around(*second.frame.vehicle.position[:2])
        step, batch.count = min(lag - second.ticks % lag, first.ticks - second.ticks, BATCH), 0
        assert run_batch(second, batch, step) == step
    assert words(first.frame).tobytes() == words(second.frame).tobytes()


def test_heights_do_not_depend_on_the_order_of_asking(tmp_path):
    path, s = write(tmp_path, motorway(20_000)), np.r_[0:20_000:7.0]
    ground, order = jounce.Ground.open(path), np.random.default_rng(1).permutation(len(s))
    x, y, z = ground.road(1).position(s, -2)
    heights = ground.height(x, y)
    assert heights == pytest.approx(z, abs=1e-6)
    assert (ground.height(x[order], y[order]) == heights[order]).all()


def test_a_starved_loader_parks_the_rig(tmp_path):
    setup = Setup.load(on_motorway(tmp_path, 3000))
    setup.ground.source.pager.share()
    rehearsal = Rehearsal(setup)
    setup.ground.source.pager.load_around(*rehearsal.frame.vehicle.position[:2])
    assert rehearsal.get_ready()
    rehearsal.command(Command.ARM)
    assert rehearsal.run_until(lambda: rehearsal.state == State.PARKING, 30)
    assert rehearsal.run_until(lambda: rehearsal.state == State.FAULT and rehearsal.is_idle, 30)
    assert rehearsal.faults == ["the loader did not bring the ground ahead in time"]
    assert 128 - 24 < rehearsal.frame.vehicle.position.x < 192
    assert not list(judge.broken_limits(rehearsal, set()))


@pytest.mark.xdist_group("real time")
def test_the_loader_pages_in_real_time_and_its_loss_is_replayed(folder):
    Path("s.yaml").write_text(yaml.safe_dump(on_motorway(Path(), 3000)))
    with serving():
        ctl("arm")
        status = await_status(lambda status: status["time"] > 8 or status["faults"])
        assert not status["faults"]
        os.kill(status["processes"]["loader"], signal.SIGSTOP)
        assert "the loader" in await_state("fault")["faults"][0]
        assert ctl("reset")["state"] == "standby"
    assert jounce.Recording.open(status["recording"])["road.s"][-1] > 280
    assert "bit for bit" in call(f"replay {status['recording']}").stdout
