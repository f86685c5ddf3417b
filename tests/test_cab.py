"""The cab's limits, judged by exact kinematics on what base and table were sent together."""

import numpy as np
import pytest
from hypothesis import given, settings, target
from hypothesis import strategies as st
from scenarios import rig_preset, scenario, synthetic

import jounce
from jounce.core.constants import TICK
from jounce.core.kernel import kernel
from jounce.drivers.interface import Role
from jounce.rt.limiter import Lead, limit
from jounce.rt.limiters import GUARD_SLACK, follow_geometry, make_limiters
from jounce.rt.proving.judge import cab_peak
from jounce.rt.rig import load_rig
from jounce.rt.states import Fault, State


@kernel
def chase(limiters, scratch, goals, positions):
    for tick in range(len(goals)):
        for first, limiter in ((0, limiters.base), (6, limiters.table)):
            for axis in range(limiter.count):
                scratch.goal[axis] = goals[tick, first + axis]
            limit(limiter, scratch.goal)
            for axis in range(limiter.count):
                positions[tick, first + axis] = limiter.position[axis]
        if tick % 10 == 0:
            follow_geometry(limiters)


def rig_with(cab, legs=None, seat=0.8):
    rig = rig_preset()
    rig["cab"], rig["seat"] = cab, [0, 0, seat]
    rig["base"]["limits"] |= legs or {}
    return load_rig(rig)


RIGS = [
    rig_with({}),
    rig_with({"acceleration": 2, "jerk": 5000}),
    rig_with({"acceleration": 25, "jerk": 300, "table_share": 0.2}, seat=1.3),
    rig_with({"acceleration": 4, "table_share": 0.05}, {"speed": 1.2, "acceleration": 4}),
]
corners = st.lists(st.sampled_from([-1.0, 0.0, 1.0]), min_size=11, max_size=11)
moves = st.lists(st.tuples(corners, st.sampled_from([20, 60, 250, 900])), min_size=2, max_size=7)


def peaks(rig, moves):
    goals = np.vstack(
        [[np.array(goal) * ([0.23] * 6 + [0.045] * 5)] * ticks for goal, ticks in moves]
    )
    positions = np.empty_like(goals)
    chase(make_limiters(rig, GUARD_SLACK), Lead(), goals, positions)
    samples = {Role.BASE: positions[::2, :6], Role.TABLE: positions[::2, 6:]}
    return [cab_peak(rig, samples, order, 2 * TICK) for order in (2, 3)]


@pytest.mark.parametrize("rig", RIGS, ids=range(len(RIGS)))
@settings(max_examples=120)
@given(moves)
def test_no_motion_exceeds_the_cabs_acceleration_or_jerk(rig, moves):
    acceleration, jerk = peaks(rig, moves)
    target(max(acceleration / rig.cab.acceleration, jerk / rig.cab.jerk))
    assert acceleration <= rig.cab.acceleration
    assert jerk <= rig.cab.jerk


def test_base_and_table_together_can_come_near_the_limit():
    up, down = [1.0] * 9 + [0.0] * 2, [-1.0] * 9 + [0.0] * 2
    late = [(up, 600), (down[:6] + up[6:], 90), (down, 300)]  # so that both peak at once
    assert 0.75 * 10 < peaks(RIGS[0], late)[0] <= 10


def test_the_recorded_cab_force_is_that_of_the_commands():
    run = jounce.simulate(scenario(synthetic("c"), duration=6))
    from_cue = np.gradient(np.gradient(run["cue.heave"], TICK), TICK)[2000:-2]
    assert run["base.passed"][2000:].min() == run["table.passed"][2000:].min() == 1
    assert np.std(run["cab.az"][2000:-2] - 9.80665 - from_cue) < 0.1 * from_cue.std()


def test_a_crash_fades_out_gently(road):
    wall = road([0, 30, 30.01, 400], [0, 0, 0.55, 0.55], [0, 0, 0.55, 0.55])
    run = jounce.simulate(scenario(wall, speed=22, duration=8))
    assert (run["fault"][-1], run["state"][-1]) == (Fault.CRASHED, State.FAULT)
    shaking = np.hypot(run["cab.ax"], np.hypot(run["cab.ay"], run["cab.az"] - 9.80665))
    crash = np.argmax(run["fault"] > 0)
    assert shaking.max() < 10
    assert shaking[crash + 2000 :].max() < 1
    assert run["base.leg1.command"][-1] == pytest.approx(-0.2, abs=1e-4)
