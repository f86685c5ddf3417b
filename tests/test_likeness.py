"""Changing a vehicle by `like`, as its file is really written."""

import pytest
from scenarios import FLAT
from tir_files import tir_text

from jounce.models.vehicle.spec import load_vehicle
from jounce.rt.scenario import load_scenario


@pytest.fixture
def like(tmp_path):
    def load(base, changes, name="changed.yaml"):
        (tmp_path / name).write_text(f"like: {base}\n{changes}")
        return load_vehicle(tmp_path / name)

    return load


def test_null_removes_a_key(like):
    assert like("sedan", "powertrain: {converter: null}").powertrain.converter is None
    like("sedan", "sensors: {a: {at: [0, 0, 0]}, b: {at: [1, 0, 0]}}", "two.yaml")
    assert list(like("two.yaml", "sensors: {a: null}").sensors) == ["b"]


def test_null_reaches_the_vehicle_that_it_is_written_under():
    vehicle = {"like": "sedan", "drag_area": None}
    assert load_scenario({"like": "braking", "vehicle": vehicle}).vehicle.drag_area == 0


def test_a_key_takes_the_place_of_its_alternative(like):
    struts = "{spring: {stiffness: 200 N/mm}, damper: {damping: 9000}}"
    front = like("hmmwv", f"suspensions: {{front: {struts}}}").suspensions["front"]
    assert (front.spring.stiffness, front.damper.damping) == (2e5, 9000)
    assert front.spring.bump_stop
    assert like("sedan", "powertrain: {clutch: {launch: 200}}").powertrain.converter is None
    assert like("sedan", "powertrain: {motors: {torque: [[0, 900], [99, 0]]}}").powertrain.motors
    tyre = like("sedan", "tyre: {load_curve: [[0, 0], [0.05, 5000]]}").tyre
    assert tyre.vertical_stiffness == pytest.approx(1e5)


def test_coefficients_change_what_no_key_has_fixed(like, tmp_path):
    (tmp_path / "t.tir").write_text(tir_text())
    base = like("sedan", "tyre: {tir: t.tir, friction: 0.9}", "base.yaml").tyre
    changed = like("base.yaml", "tyre: {coefficients: {LKY: 0.5, LMUY: 0.5}}").tyre
    assert changed.cornering_stiffness == pytest.approx(base.cornering_stiffness / 2)
    assert changed.friction == 0.9


def test_a_scenario_that_is_given_a_vehicle_needs_none_of_its_own():
    assert load_scenario({"ground": FLAT, "driver": "cab"}, vehicle="robot").vehicle.mass == 30


@pytest.mark.parametrize("preset", ["truck-6x6", "hmmwv", "sedan", "robot"])
def test_pressure_softens_a_presets_tyre(like, preset):
    tyre = load_vehicle(preset).tyre
    half = like(preset, f"tyre: {{pressure: {tyre.nominal_pressure / 2}}}").tyre
    assert half.vertical_stiffness == pytest.approx(0.65 * tyre.vertical_stiffness)
