"""IRI, mean profile depth and rut depth, against other programs and closed forms."""

import csv

import numpy as np
import pytest
from scipy import linalg

from jounce.analysis.condition import assess
from jounce.analysis.ruts import rut_depths
from jounce.analysis.texture import texture
from jounce.terrain.iri import iri, iri_between
from jounce.terrain.profile import read_profile
from jounce.terrain.survey import Survey, read_survey
from jounce.terrain.synthetic import SyntheticRoad


def sayers(height, step):
    """The textbook recursion, with the state transition matrix."""
    a = np.array([[0, 1, 0, 0], [-63.3, -6, 63.3, 6], [0, 0, 0, 1], [63.3, 6, -716.3, -6]])
    a[3] /= 0.15
    transition = linalg.expm(a * step / (80 / 3.6))
    gain = np.linalg.solve(a, (transition - np.eye(4)) @ [0, 0, 0, 653 / 0.15])
    rows = max(1, int(0.25 / step + 0.5))
    start = (np.interp(11 / step, np.arange(len(height)), height) - height[0]) / 11
    state, rates = np.array([start, 0, start, 0]), []
    for slope in (height[rows:] - height[:-rows]) / (rows * step):
        state = transition @ state + gain * slope
        rates.append(abs(state[0] - state[2]))
    return 1000 * np.mean(rates)


@pytest.mark.parametrize("name", ["sorel_profile_1", "sorel_profile_2"])
@pytest.mark.parametrize("segment", [20, 100])
def test_iri_matches_sorels_program(shared, name, segment):
    with (shared / "oracles" / "iri_sorel.csv").open() as file:
        expected = [
            float(row["iri_m_per_km"])
            for row in csv.DictReader(file)
            if (row["profile"], row["method"]) == (name, "exact")
            and float(row["end_m"]) - float(row["start_m"]) == segment
        ]
    distance, height, _ = read_profile(shared / "profiles" / f"{name}.txt")[0]
    edges = 478.0 + segment * np.arange(len(expected) + 1)
    np.testing.assert_allclose(iri_between(distance, height, edges), expected, rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "expected"), [("sorel_profile_1.txt", 3.3355), ("triangular_pulse.csv", 4.3599)]
)
def test_iri_of_a_whole_track_matches_its_reference(shared, name, expected):
    assert iri(*read_profile(shared / "profiles" / name)[0][:2]) == pytest.approx(expected, 1e-4)


@pytest.mark.parametrize("step", [0.01, 0.0254, 0.1, 0.125, 0.1524, 0.2, 0.3048, 0.5])
def test_iri_is_sayers_at_any_even_spacing(step):
    height = 300 + np.cumsum(np.random.default_rng(1).normal(0.02 * step, 1e-3, 3000))
    assert iri(1e4 + step * np.arange(3000), height) == pytest.approx(sayers(height, step), 1e-6)


@pytest.mark.parametrize(
    ("target", "expected"), [(1.1, 1.1), ("3.5 mm/m", 3.5), ("190.08 in/mi", 3)]
)
@pytest.mark.parametrize("length", [11, 37.3, 300])
def test_a_synthetic_road_hits_its_iri_on_each_track(target, expected, length):
    for track in SyntheticRoad(iri=target, length=length, seed=5).profile()[1:]:
        assert sayers(track, 0.025) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("wavelength", "gain"), [(30, 0.455), (15, 1.527), (6, 1.149), (2.3, 1.676), (1.2, 0.430)]
)
def test_iri_of_a_sine_on_close_uneven_rows_follows_the_cars_gain(wavelength, gain):
    distance = np.cumsum(np.random.default_rng(1).uniform(0.005, 0.04, 150_000))
    height = 0.002 * np.sin(2 * np.pi * distance / wavelength)
    mean_slope = 4 * 0.002 / wavelength
    expected = 1000 * mean_slope * gain * np.sinc(0.25 / wavelength)
    assert iri(distance, height) == pytest.approx(expected, rel=0.01)


def test_a_hump_drawn_with_a_few_rows_has_the_iri_of_its_straight_lines():
    distance, height = np.array([0, 20, 22, 24, 100.0]), np.array([0, 0, 0.05, 0, 0])
    expected = sayers(np.interp(np.arange(401) / 4, distance, height), 0.25)
    condition = assess(Survey(distance, {"height": height}), 100)
    assert condition.tracks[0].iri == pytest.approx(expected, rel=1e-9)
    assert "76 m apart" in condition.notes[0]


def test_mpd_matches_captifs_program_in_every_segment(shared):
    distance, tracks = read_survey(shared / "profiles" / "captif_texture_station_0.dat")[0]
    oracle = shared / "oracles" / "mpd_captif_station_0.csv"
    _, depths, is_valid = np.loadtxt(oracle, delimiter=",", skiprows=1).T
    found = texture(distance, tracks["depth"])
    np.testing.assert_allclose(1000 * found.depths, depths, rtol=1e-4)
    assert found.is_valid.tolist() == is_valid.astype(bool).tolist()
    assert found.mpd == pytest.approx(3.1689e-3, rel=1e-4)


@pytest.mark.parametrize("step", [0.0001, 0.0005, 0.0008, 0.001])
def test_mpd_of_a_sine_on_a_slope_is_its_amplitude(step):
    distance = np.arange(0, 1.001, step)
    height = 0.001 * np.cos(2 * np.pi * distance / 0.025) + 0.1 * distance
    assert texture(distance, height).mpd == pytest.approx(0.001, rel=0.015)


def test_a_trace_that_is_mostly_dropouts_has_no_mpd():
    distance = np.arange(2001) * 0.0005
    height = np.where((distance < 0.6) & (np.arange(2001) % 5 == 0), np.nan, 0.0)
    found = texture(distance, height)
    assert (found.is_valid.sum(), found.mpd) == (4, None)


@pytest.mark.parametrize("crossfall", [0, 0.025, -0.07])
def test_the_wire_finds_each_ruts_depth_on_any_crossfall(crossfall):
    across = np.linspace(-1.6, 1.6, 65)
    ruts = np.interp(across, [-1.2, -0.8, -0.4, 0.4, 0.75, 1.1], [0, -0.008, 0, 0, -0.02, 0])
    crown = -0.01 * across**2
    ridge = np.interp(across, [-0.4, 0, 0.4], [0, 0.02, 0])  # the wire slopes from it to each edge
    left, right = rut_depths(across, np.array([ruts, crown, ridge]) + crossfall * across)
    np.testing.assert_allclose([left, right], [[0.02, 0, 0.015], [0.008, 0, 0.015]], atol=1e-12)
