"""The fault suite and a short campaign, on rigs that between them have every driver."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from processes import call
from rehearsals import legs, lively
from scenarios import RIGS, rig_preset

from jounce.core.spatial import Spatial
from jounce.core.vectors import Vec
from jounce.drivers.emulators.device import STEP, STILL_SPEED
from jounce.drivers.interface import Role
from jounce.drivers.registry import BUILT_IN
from jounce.rt.proving import judge
from jounce.rt.proving.campaign import run_campaign
from jounce.rt.proving.suite import run_suite
from jounce.rt.wiring import load_wired_rig

EXAMPLE = Path(__file__).parents[1] / "examples" / "own_driver"


def test_the_preset_rigs_have_every_driver():
    assert {spec.driver for name in RIGS for _, spec in load_wired_rig(name).devices()} == {
        *BUILT_IN
    }


@pytest.mark.parametrize("name", RIGS)
def test_every_driver_passes_the_suite(name):
    results = list(run_suite(load_wired_rig(name)))
    assert len(results) > 60
    assert [result for result in results if result.problems] == []


@pytest.mark.parametrize("name", RIGS)
def test_a_campaign_finds_nothing(name):
    results = list(run_campaign(load_wired_rig(name), range(80)))
    assert len(results) == 80
    assert [result for result in results if result.problems] == []


def test_a_fading_shaker_is_not_still_until_it_stays_still():
    rig = lively("emulated-serial")
    shaker, verdicts = rig.devices[Role.TABLE], []
    rig.frozen.add("loop")
    rig.run(2, lambda: verdicts.append(shaker.is_still))
    assert verdicts == sorted(verdicts)
    assert (verdicts[0], verdicts[-1]) == (False, True)
    speeds = np.diff(rig.track.positions(Role.TABLE)[verdicts.index(True) :, 0]) / STEP
    assert np.abs(speeds).max() < STILL_SPEED


def test_the_cab_is_judged_without_an_amcs_own_return():
    rig = lively("emulated-serial")
    rig.cue = lambda time: Spatial(Vec(-0.1, 0.0, 0.0), Vec(0.0, 0.1, 0.0))  # the worst way back
    rig.run(1)
    rig.frozen.add("loop")
    rig.run(3)
    assert np.abs(legs(rig)).max() > 0.02 > np.abs(legs(rig)[-1]).max()
    paths = {role: rig.track.positions(role) for role in (Role.BASE, Role.TABLE)}
    assert 20 < judge.cab_peak(rig.rig, paths, 2, STEP) < 22  # the figure in docs/safety.md
    assert not [*judge.broken_limits(rig, set())]


def test_the_cab_is_judged_when_an_amcs_stream_is_cut_in_motion():
    rig = lively("emulated-serial")
    rig.cue = lambda time: Spatial(Vec(0.0, 0.1, 0.0), Vec(0.1, 0.0, 0.0))
    rig.run(0.25)
    rig.frozen.add("base")
    rig.run(1)
    assert any("the cab's acceleration" in each for each in judge.broken_limits(rig, set()))


def test_a_lab_adds_a_driver_and_the_suite_finds_its_flaw(tmp_path, monkeypatch):
    """The example, installed as pip would leave it: as it is, and then without its timeout."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), os.getenv("PYTHONPATH", "")]))
    Path("lab-1.dist-info").mkdir()
    Path("lab-1.dist-info/METADATA").write_text("Name: lab\nVersion: 1\n")
    Path("lab-1.dist-info/entry_points.txt").write_text(
        "[jounce.drivers]\ntext-pedals = text_pedals:TextPedalsSpec\n"
    )
    rig = rig_preset()
    del rig["table"], rig["wheel"], rig["buses"]["table"]
    rig["buses"]["cab"] = {"rate": 200, "udp": {"port": 5005}}
    rig["pedals"] = {"device": {"driver": "text-pedals", "bus": "cab"}}
    Path("rig.yaml").write_text(yaml.safe_dump(rig))

    source = (EXAMPLE / "text_pedals.py").read_text()
    Path("text_pedals.py").write_text(source)
    assert json.loads(call("faults --rig rig.yaml --json").stdout)["passed"]
    Path("text_pedals.py").write_text(source.replace("self.expect_news(", "# "))
    assert "pedals: unplugged: FAILED" in call("faults --rig rig.yaml", 1).stdout


def test_every_test_that_the_safety_page_names_exists():
    tests = Path(__file__).parent
    source = "".join(path.read_text() for path in tests.glob("test_*.py"))
    named = re.findall(r"`(test_\w+)`", (tests.parent / "docs" / "safety.md").read_text())
    assert len(named) > 20
    assert [name for name in named if f"def {name}(" not in source] == []
