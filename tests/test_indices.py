"""IRI, mean profile depth and rut depth, against other programs and closed forms."""

import csv

import numpy as np
import pytest
from scipy import linalg

from jounce.terrain.iri import iri, iri_between
from jounce.terrain.profile import read_profile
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
