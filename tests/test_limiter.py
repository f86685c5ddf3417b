"""Whatever goes in, what comes out is bounded and continuous."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jounce.core.constants import TICK
from jounce.core.kernel import kernel
from jounce.rt.limiter import (
    CREEP,
    Lead,
    MotionLimits,
    TorqueLimiter,
    follow,
    limit,
    limit_torque,
    make_limiter,
    seed,
)

LIMITS = MotionLimits(stroke=0.25, speed=0.6, acceleration=7, jerk=400)
COAST = 0.05


@kernel
def play(limiter, lead, wanted, positions, is_raw):
    for tick in range(len(wanted)):
        for axis in range(limiter.count):
            lead.wanted[axis] = wanted[tick, axis]
        if is_raw:
            limit(limiter, lead.wanted)
        else:
            follow(limiter, lead)
        for axis in range(limiter.count):
            positions[tick, axis] = limiter.position[axis]


def limited(wanted, limits=LIMITS, start=0.0, is_raw=False):
    wanted = np.ascontiguousarray(wanted, dtype=float)
    limiter = make_limiter(limits, wanted.shape[1], COAST)
    seed(limiter, [start] * 8)
    positions = np.empty_like(wanted)
    play(limiter, Lead(), wanted, positions, is_raw)
    return np.vstack([np.full((3, wanted.shape[1]), start), positions])


hostile = st.one_of(st.floats(), st.floats(-0.5, 0.5))
holds = st.lists(
    st.tuples(st.tuples(hostile, hostile, hostile), st.integers(1, 900)), min_size=1, max_size=25
)
any_limits = st.builds(
    MotionLimits,
    stroke=st.floats(0.02, 1),
    speed=st.floats(0.05, 2),
    acceleration=st.floats(1, 40),
    jerk=st.floats(20, 5000),
)


@settings(max_examples=400)
@given(holds, any_limits, st.booleans())
def test_no_input_breaks_a_limit(holds, limits, is_raw):
    position = limited(
        np.vstack([[values] * ticks for values, ticks in holds]), limits, is_raw=is_raw
    )
    bounds = (limits.stroke, limits.speed, limits.acceleration, limits.jerk)
    for order, bound in enumerate(bounds):
        assert np.abs(np.diff(position, order, axis=0)).max() / TICK**order <= bound * (1 + 1e-6)
    # From every set-point, a device that coasts and then brakes stays within its stroke.
    speed = np.diff(position, axis=0) / TICK
    stop = position[1:] + speed * COAST + speed * np.abs(speed) / (2 * limits.acceleration)
    assert np.abs(stop).max() <= limits.stroke


def test_the_limits_can_nearly_be_reached():
    square_wave = np.where(np.arange(8000) // 900 % 2, 1.0, -1.0)[:, None]
    position = limited(square_wave, is_raw=True)
    for order, bound in [(1, LIMITS.speed), (2, LIMITS.acceleration)]:
        assert np.abs(np.diff(position, order, axis=0)).max() / TICK**order > 0.9 * bound


@pytest.mark.parametrize(("frequency", "amplitude"), [(0.2, 0.15), (1, 0.06), (5, 0.002)])
def test_motion_within_the_limits_passes_with_less_than_a_tick_of_delay(frequency, amplitude):
    time = np.arange(20_000)[:, None] * TICK
    wanted = amplitude * np.sin(math.tau * frequency * time)
    error = (limited(wanted)[3:] - wanted)[4000:]
    assert np.abs(error).max() < amplitude * math.tau * frequency * TICK


def test_a_limited_motion_keeps_its_direction():
    direction = np.array([1.0, -0.5, 0.2])
    position = limited(np.outer(2 * np.sin(np.arange(9000) * 0.002), direction))
    assert np.abs(position).max() > 0.2
    np.testing.assert_allclose(position, np.outer(position[:, 0], direction), atol=1e-12)


def test_outside_the_soft_limit_it_only_creeps_inward():
    assert np.ptp(limited(np.ones((2000, 1)), start=0.26, is_raw=True)) == 0
    position = limited(np.zeros((4000, 1)), start=0.26, is_raw=True)[:, 0]
    speed = np.diff(position) / TICK
    assert speed.max() <= 0
    assert speed[position[1:] > 0.25].min() >= -CREEP
    assert position[-1] == pytest.approx(0, abs=1e-4)


@given(st.lists(st.tuples(st.floats(), st.floats()), max_size=200))
def test_no_input_breaks_a_torque_limit(inputs):
    limiter = TorqueLimiter(max_torque=2, slew=200, max_speed=10)
    for wanted, speed in inputs:
        before = limiter.torque
        limit_torque(limiter, wanted, speed)
        assert abs(limiter.torque) <= 2
        assert abs(limiter.torque - before) <= 200 * TICK + 1e-12


def test_torque_never_speeds_a_fast_wheel_up_but_may_slow_it():
    for wanted, expected in [(2, 0), (-2, -2)]:
        limiter = TorqueLimiter(max_torque=2, slew=1e6, max_speed=10)
        limit_torque(limiter, wanted, 10)
        assert limiter.torque == expected
