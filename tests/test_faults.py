"""The fault suite and a short campaign, on rigs that between them have every driver."""

import json
import os
import re
from pathlib import Path

import pytest
import yaml
from processes import call
from scenarios import RIGS, rig_preset

from jounce.drivers.registry import BUILT_IN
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
