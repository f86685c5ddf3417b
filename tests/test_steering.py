"""Steering feel, and its stability with nobody's hands on the wheel."""

import numpy as np
import pytest
from rehearsals import on_the_road
from scenarios import RIGS, rig_preset, scenario

from jounce.drivers.interface import Role
from jounce.rt.proving.wire import Trouble


def steered(speed=8, name="emulated", lag=0.0, **settings):
    rig_file = rig_preset(name)
    rig_file["wheel"] |= settings
    rig = on_the_road({**scenario(), "driver": {"speed": speed, "steering": "cab"}}, rig_file)
    wheel = rig.devices[Role.WHEEL]
    wheel.inertia = rig.rig.wheel.inertia
    rig.start().wires[rig.rig.wheel.device.bus].disturb(Trouble.LATE, 99, 1.0, (0, lag))
    return rig, wheel


def assert_settles(rig, wheel):
    rig.hands_at, wheel.hands, angles = None, 0.0, []
    rig.run(5, lambda: angles.append(wheel.angle))
    assert np.ptp(angles[-1000:]) < 0.02
    assert np.ptp(rig.track.torques[-1000:]) < 0.4
    assert not rig.faults


@pytest.mark.parametrize(("name", "speed"), [*zip(RIGS, (25, 8, 0, 15), strict=True), (RIGS[0], 0)])
def test_a_released_wheel_returns_and_settles(name, speed):
    rig, wheel = steered(speed, name)
    wheel.hands = 2.5
    rig.run(0.7)
    turned = wheel.angle
    assert_settles(rig, wheel)
    assert turned > 0.1
    assert abs(wheel.angle) < turned / 2


@pytest.mark.parametrize("inertia", [0.015, 0.06, 0.2])
@pytest.mark.parametrize(("lag", "delay"), [(0.002, 0.002), (0.01, 0.012)])
def test_a_wheel_thrown_at_its_end_stop_settles_despite_delay(inertia, lag, delay):
    """The first pair has twice the delay that the rig file admits to."""
    rig, wheel = steered(0, lag=lag, inertia=inertia, delay=delay, end_stop=0.6, friction=0.5)
    wheel.speed = 9.0
    assert_settles(rig, wheel)


def test_a_wheel_that_leans_on_its_end_stop_is_held_there_quietly():
    rig, wheel = steered(end_stop=0.5, assist=1)
    wheel.hands = 4.0
    rig.run(3)
    assert 0.5 < wheel.angle < 0.75
    assert np.ptp(rig.track.torques[-500:]) < 0.05


def test_assist_damping_and_friction_each_do_what_they_say():
    rig, wheel = steered(assist=0.75)
    rig.hands_at = 1.0
    rig.run(5)
    assert wheel.torque == pytest.approx(rig.frame.vehicle.steering_feel / 4, abs=0.01)
    assert wheel.torque < -0.3

    rig, wheel = steered(assist=1, damping=0.4, friction=0.5)
    wheel.hands = 1.4
    rig.run(1.5)
    assert wheel.speed == pytest.approx((1.4 - 0.5 - 0.1) / 0.4, rel=0.02)  # 0.1 is the bearing's
