"""Washout, the split between base and table, and the hexapod."""

import math

import numpy as np
import pytest
from scenarios import scenario, synthetic
from scipy.spatial.transform import Rotation

import jounce
from jounce.core.constants import GRAVITY, TICK
from jounce.core.spatial import NULL, Spatial
from jounce.core.vectors import Z_AXIS, Vec
from jounce.models.motion.hexapod import closer_pose, extensions_at
from jounce.models.motion.washout import CuePort, WashoutSpec, make_washout, wash_out
from jounce.rt.limiter import Lead
from jounce.rt.outputs import make_outputs
from jounce.rt.rig import FREEDOMS, load_rig

RIG = load_rig("emulated")


def step_response(force, seconds, spin=(0, 0, 0), **settings):
    washout, port = make_washout(WashoutSpec(**settings)), CuePort(force=Z_AXIS * GRAVITY)
    wash_out(washout, port)
    port.force, port.spin, poses = port.force + Vec(*force), spin, []
    for _ in range(round(seconds / TICK)):
        wash_out(washout, port)
        poses.append(np.ravel(port.pose))
    return dict(zip(FREEDOMS, np.transpose(poses), strict=True))


@pytest.mark.parametrize(("omega", "peak"), [(2.5, 0.121), (4, 0.051)])
def test_travel_after_a_step_is_that_of_the_classical_filter(omega, peak):
    corners = {"translation_corner": [omega / math.tau] * 3, "return_corner": 0.2 / math.tau}
    heave = step_response((0, 0, 1), 30, force_gain=(1, 1, 1), **corners)["heave"]
    assert heave.max() == pytest.approx(peak, abs=5e-4)
    assert abs(heave[-1]) < peak / 100


def test_a_sustained_force_becomes_tilt_no_faster_than_can_be_felt():
    pose = step_response((2, 1, 0), 25)
    assert pose["pitch"][-1] == pytest.approx(-math.asin(0.4 * 2 / GRAVITY), rel=1e-3)
    assert pose["roll"][-1] == pytest.approx(math.asin(0.4 * 1 / GRAVITY), rel=1e-3)
    assert np.abs(np.diff(pose["pitch"])).max() / TICK <= math.radians(3) * (1 + 1e-6)
    assert pose["surge"].max() > 0.01 > 20 * abs(pose["surge"][-1])


def test_a_steady_turn_washes_out():
    yaw = step_response((0, 0, 0), 15, spin=(0, 0, 0.2))["yaw"]
    assert yaw.max() == pytest.approx(0.4 * 0.2 / (math.e * math.tau * 0.16), rel=1e-3)
    assert abs(yaw[-1]) < 1e-5


def legs_by_scipy(pose):
    seat, base = np.array(RIG.seat), RIG.base
    axes = Rotation.from_euler("ZYX", np.array(pose[:3])[::-1])
    heads = seat + pose[3:] + axes.apply(np.array(base.heads) - seat) + [0, 0, base.height]
    return np.linalg.norm(heads - base.feet, axis=1)


def test_hexapod_kinematics_both_ways():
    assert legs_by_scipy(np.zeros(6)) == pytest.approx(1.210, abs=1e-3)
    hexapod, extensions = make_outputs(RIG).limiters.hexapod, Lead().wanted
    for pose in np.random.default_rng(1).uniform(-0.15, 0.15, (20, 6)):
        extensions_at(hexapod, Spatial(Vec(*pose[:3]), Vec(*pose[3:])), extensions)
        expected = legs_by_scipy(pose) - legs_by_scipy(np.zeros(6))
        assert list(extensions)[:6] == pytest.approx(expected, abs=1e-12)
        found = NULL
        for _ in range(6):
            found = closer_pose(hexapod, extensions, found)
        assert np.ravel(found) == pytest.approx(pose, abs=1e-10)


def table_pose_at_seat(run, rig):
    """From the actuators' commands, by least squares."""
    table = rig.table
    lines = np.array([[*np.cross(a.position, a.direction), *a.direction] for a in table.axes])
    commands = np.array([run[f"table.axis{n + 1}.command"] for n in range(len(lines))])
    pose = (np.linalg.pinv(lines) @ commands).T
    pose[:, 3:] += np.cross(pose[:, :3], np.subtract(rig.seat, table.centre))
    return pose


@pytest.mark.parametrize("table_axes", [5, 3])
def test_base_and_table_together_play_the_cue(rig_file, table_axes):
    if table_axes == 3:
        rig_file["table"].update(
            axes=rig_file["table"]["axes"][:3], carries=["heave", "roll", "pitch"]
        )
    run = jounce.simulate(scenario(synthetic("b"), duration=10), rig=rig_file)
    cue = np.transpose([run[f"cue.{name}"] for name in FREEDOMS])[:-10:10]
    base = np.transpose([run[f"base.{name}"] for name in FREEDOMS])[10::10]  # measured a period on
    table = table_pose_at_seat(run, load_rig(rig_file))[:-10:10]

    def acceleration(pose):
        return np.diff(pose, 2, axis=0) * 200**2

    assert run["base.passed"].min() == run["table.passed"].min() == 1
    assert np.abs(base + table - cue).max() < 1e-5
    assert (
        acceleration(base + table - cue).std(axis=0) < 0.04 * acceleration(cue).std(axis=0)
    ).all()
    spectra = [np.abs(np.fft.rfft(np.hanning(len(pose)) * pose[:, 5])) for pose in (base, table)]
    frequency = np.fft.rfftfreq(len(cue), 0.005)
    assert spectra[0][frequency > 15].sum() < 0.15 * spectra[1][frequency > 15].sum()
    assert spectra[1][frequency < 0.5].sum() < 0.15 * spectra[0][frequency < 0.5].sum()


def test_the_roll_centre_stays_still_under_roll_vibration(rig_file):
    rig_file["cueing"]["roll_centre"] = -1.2
    sim = jounce.Simulation(scenario(speed=0), rig=rig_file, record=True)
    sim.step(8000, cue=[0] * 6)
    for count in range(2000):
        sim.step(cue=[0, 0, 0, 1e-4 * math.sin(math.tau * 20 * count * TICK), 0, 0])
    run = sim.recording()
    roll, sway = run["cue.roll"][-1000:], run["cue.sway"][-1000:]
    assert roll.std() > 5e-5
    assert (sway + 1.2 * roll).std() < 0.08 * 1.2 * roll.std()


def test_changing_the_cue_source_fades_and_then_follows():
    sim = jounce.Simulation(scenario(speed=0), record=True)
    state = sim.step(10_000, cue=[0.05, 0, 0.1, 0, 0, 0.1])
    assert [state[f"base.{name}"] for name in FREEDOMS] == pytest.approx(
        [0, 0, 0.1, 0.05, 0, 0.1], abs=1e-5
    )
    assert sim.recording()["base.passed"].min() == 1
