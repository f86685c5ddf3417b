"""Failures that people have reported from other motion software. Each names its public thread."""

import math

import can
import numpy as np
import pytest
from rehearsals import assert_stops, legs, lively, on_the_road, sent
from scenarios import RIGS, rig_preset

from jounce.core.spatial import NULL
from jounce.drivers.cia402.words import PDO, Control, DriveState
from jounce.drivers.interface import Role
from jounce.drivers.links import CanLink
from jounce.drivers.transports import MAX_MESSAGES, open_link
from jounce.rt.proving import judge
from jounce.rt.proving.track import MOVERS
from jounce.rt.proving.wire import Trouble
from jounce.rt.states import Command, Fault, State


def heave(height):
    return NULL._replace(linear=(0, 0, height))


@pytest.mark.parametrize("name", RIGS)
def test_a_restarted_controller_does_not_revive_the_old_torque(name):
    """Factor-Robotics/odrive_ros2_control 3"""
    rig = lively(name)
    assert abs(rig.devices[Role.WHEEL].torque) > 1
    rig.frozen.update(["loop", *rig.buses])
    rig.run(0.5)
    rig.restart()
    rig.track.clear()
    assert rig.get_ready()
    rig.command(Command.ARM)
    rig.run(1.5)
    assert rig.track.enabled[Role.WHEEL][-1]
    assert not any(rig.track.torques)


def test_after_a_fault_the_next_ride_starts_from_the_measured_pose():
    """ros-controls/ros2_control 674 and 2318, PickNikRobotics/abb_ros2 78"""
    rig = lively()
    rig.cue = lambda time: NULL._replace(angular=(0.1, 0.05, 0), linear=(0, 0, 0.1))
    rig.run(1.5)
    rig.devices[Role.BASE].break_down()
    rig.run(3)
    rig.restart()
    rig.track.clear()
    rig.get_ready()
    rig.command(Command.ARM)
    rig.run(0.3)
    assert rig.track.enabled[Role.BASE][-1] == 6
    assert np.abs(legs(rig)[0]).min() > 0.01
    assert np.ptp(legs(rig), axis=0).max() < 0.001


def test_polling_does_not_keep_a_frozen_loops_torque_alive():
    """umrover/mrover-ros 464"""
    rig = lively()
    rig.frozen.add("loop")
    rig.run(0.06)
    assert not rig.buses["cab"].is_finished
    assert (abs(rig.track.torques[0]) > 1, rig.track.torques[-1]) == (True, 0)


@pytest.mark.parametrize("value", [math.nan, math.inf, 1e9, 5.0, -0.4])
def test_a_teleport_stays_within_every_limit(value):
    """SimFeedback/SimFeedback-AC-Servo 16"""
    rig = lively()
    rig.cue = lambda time: heave(value)
    rig.run(1.5)
    assert not list(judge.broken_limits(rig, set()))


def test_an_amc_stream_begins_and_ends_at_mid_stroke_and_waits_after_a_fault():
    """SHWotever/SimHub 2196"""
    rig = on_the_road(rig="emulated-serial")
    rig.wires["base"].log = []
    rig.start().command(Command.STOP)
    assert_stops(rig, 6)
    first, *_, last = sent(rig.wires["base"])
    assert first[2:14] == b"\x7f\xff" * 6
    assert np.abs(np.frombuffer(last[2:14], ">u2").astype(int) - 0x7FFF).max() <= 3

    rig = lively("emulated-serial")
    rig.cue = lambda time: heave(0.15)
    rig.run(2)
    rig.frozen.update(["loop", *rig.buses])
    rig.restart()
    rig.get_ready()
    assert np.abs(legs(rig)[-1]).max() < 0.002


def test_two_swapped_legs_end_in_a_stop():
    """SHWotever/SimHub 2164. Only a swap of feedback can be seen without an outside measure."""
    rig = lively()
    driver = rig.buses["base"].devices[0].driver
    driver._senders[0x181], driver._senders[0x184] = driver._senders[0x184], driver._senders[0x181]
    rig.cue = lambda time: NULL._replace(angular=(0.15, 0, 0))
    assert_stops(rig)
    assert "from its command" in rig.faults[0]


def test_a_slow_sweep_of_several_axes_has_no_step():
    """SHWotever/SimHub 2207"""
    rig = lively()
    rig.cue = lambda time: NULL._replace(angular=(0.1 * math.sin(time), 0.1 * math.cos(time), 0))
    rig.run(2)
    rig.track.clear()
    rig.run(7)
    assert np.abs(np.diff(legs(rig)[::5], 2, axis=0)).max() < 1e-5


def test_a_source_that_pauses_is_faded_out_and_never_read_as_zero():
    """motorsportgames/kartkraft-telemetry 9"""
    rig = lively()
    rig.cue = lambda time: heave(0.1)
    rig.run(2)
    rig.cue = None
    rig.track.clear()
    assert_stops(rig, 6.5)
    assert rig.frame.fault == Fault.BAD_CUE
    assert np.abs(np.diff(legs(rig)[::20], 2, axis=0)).max() / 0.02**2 < 0.4
    assert legs(rig)[-1] == pytest.approx(-0.2, abs=1e-4)


def test_a_wheel_let_go_under_full_torque_does_not_snap_back():
    """nlp80/irFFB 50"""
    rig_file, speeds = rig_preset(), []
    rig_file["wheel"] |= {"end_stop": 0.5, "damping": 0.05}
    rig = lively(rig_file)
    wheel, rig.hands_at = rig.devices[Role.WHEEL], 2.0
    rig.run(1)
    assert wheel.torque < -5
    rig.hands_at, wheel.hands = None, 0.0
    rig.run(2, lambda: speeds.append(abs(wheel.speed)))
    assert 5 < max(speeds) <= 10
    assert not list(judge.broken_limits(rig, set()))


def test_a_wheel_wired_backwards_is_stopped():
    """o-devices/bldc-ffb-wheel 10"""
    rig = lively()
    wheel, rig.hands_at = rig.devices[Role.WHEEL], None
    wheel.polarity = -1
    assert_stops(rig, upset=[Role.WHEEL])
    assert "check its direction" in rig.faults[0]


def test_an_odrive_that_is_already_in_closed_loop_is_idled_first():
    """Ultrawipf/OpenFFBoard 147. The fault suite has the other order, and a reboot in mid-ride."""
    rig = on_the_road(rig="emulated-servo")
    rig.devices[Role.WHEEL].state = 8
    assert rig.get_ready()
    assert rig.devices[Role.WHEEL].state == 1


def test_no_burst_outgrows_socketcans_queue():
    """hardbyte/python-can 2004. The fault suite has the queue filling all the same."""
    rig = on_the_road(rig="emulated-servo")
    rig.wires["base"].log = []
    rig.start()
    times = [time for time, is_command, _ in rig.wires["base"].log if is_command]
    assert np.unique(times, return_counts=True)[1].max() <= 10


def test_a_flood_is_drained_a_bounded_piece_at_a_time():
    """hardbyte/python-can 1135 and 2027"""
    transport = open_link(CanLink(interface="virtual", channel="flood"))
    with can.Bus("flood", "virtual") as other:
        for _ in range(1000):
            other.send(can.Message(arbitration_id=1, is_extended_id=False))
    assert len(transport.receive(0)) == MAX_MESSAGES
    transport.close()


def test_drives_that_enable_at_different_times_wait_for_each_other():
    """canopen-python/canopen 269"""
    rig = on_the_road()
    rig.get_ready()
    drives = rig.devices[Role.BASE].drives
    for drive in drives:
        drive.will_enable = False
    rig.command(Command.ARM)
    for drive in drives:
        rig.run(0.3)
        assert np.ptp(legs(rig)) < 1e-6
        drive.will_enable = True
    assert rig.run_until(lambda: rig.state == State.RUNNING, 5)


def test_each_leg_gets_one_fresh_target_per_sync():
    """roboticslab-uc3m/yarp-devices 254"""
    rig = lively()
    rig.wires["base"].log = []
    rig.run(0.15)
    frames = sent(rig.wires["base"])
    assert [frame.id for frame in frames] == [*range(0x201, 0x207), 0x80, 0x77F] * 30
    assert len({frame.data for frame in frames if frame.id == 0x201}) == 30


def test_a_source_that_is_alive_does_not_speak_for_one_that_is_not():
    """CANopenNode/CANopenNode 618"""
    rig = lively("emulated-servo")
    rig.devices[Role.PEDALS]._periods["brake"] = math.inf
    assert_stops(rig)
    assert "no brake signal" in rig.faults[0]


@pytest.mark.parametrize("name", ["emulated", "emulated-moog"], ids=["TCP", "RTU"])
def test_late_modbus_replies_never_pass_for_the_plcs_present_state(name):
    """pymodbus-dev/pymodbus 538 and 2636. Here they keep coming at the usual rate."""
    rig = lively(name)
    timeout = rig.rig.timeout("plc")
    for step in range(1, 60):  # the lag grows too slowly to leave a gap
        rig.wires["plc"].disturb(Trouble.LATE, 9, 1.0, (0, timeout * step / 40))
        rig.run(0.04)
    assert_stops(rig, upset=MOVERS)
    assert "does not echo" in " ".join(rig.faults)


@pytest.mark.parametrize("unpowered", ["holds", "sinks"])
def test_a_drive_that_quick_stops_is_not_restarted(unpowered):
    """The profile's own trap: "enable" takes a drive out of a quick stop."""
    rig_file = rig_preset()
    rig_file["base"] |= {"unpowered": unpowered, "park": -0.23}
    rig = lively(rig_file)
    drive = rig.devices[Role.BASE].drives[2]
    drive.state, drive.will_enable = DriveState.QUICK_STOPPING, False
    rig.run(0.012)
    drive.will_enable, rig.wires["base"].log = True, []
    assert_stops(rig, upset=MOVERS)
    assert "drive 3 left its enabled state" in rig.faults[0]
    words = {PDO.unpack(frame.data)[0] for frame in sent(rig.wires["base"]) if frame.id == 0x203}
    assert words == {Control.QUICK_STOP}
