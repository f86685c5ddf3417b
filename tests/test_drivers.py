"""The drivers' bytes, against the protocols' own examples and other people's decoders."""

import math

import cantools
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jounce.drivers.emulators.cia402 import Cia402Emulator
from jounce.drivers.interface import CanFrame, Phase
from jounce.rt.rig import load_rig

RIG = load_rig("emulated")


def driver_of(part):
    return part.device.make_driver(RIG.timing(part.device.bus))


def converse(driver, emulator, cycles, enable=False):
    sent = []
    for cycle in range(cycles):
        for frame in driver.cycle(enable, [0.1] * 6, cycle * 0.005):
            sent.append(frame)
            for reply in emulator.receive(frame, cycle * 0.005):
                driver.receive(reply, cycle * 0.005)
    return sent


def test_cia402_start_up_is_byte_for_byte_that_of_the_canopen_library():
    driver, emulator = (
        driver_of(RIG.base),
        Cia402Emulator(RIG.base.device, RIG.timing("base"), [0.1] * 6),
    )
    requests = [
        frame.data.hex(" ") for frame in converse(driver, emulator, 40) if frame.id == 0x601
    ]
    assert driver.phase == Phase.READY
    assert requests[0] == "23 16 10 01 fa 00 7f 00"  # watch node 127, for 250 ms
    assert requests[5:14] == [
        "2f c2 60 01 05 00 00 00",
        "2f c2 60 02 fd 00 00 00",
        "23 00 14 01 01 02 00 c0",
        "2f 00 14 02 01 00 00 00",
        "2f 00 16 00 00 00 00 00",
        "23 00 16 01 10 00 40 60",
        "23 00 16 02 20 00 7a 60",
        "2f 00 16 00 02 00 00 00",
        "23 00 14 01 01 02 00 40",
    ]
    enabling = [
        frame.data.hex() for frame in converse(driver, emulator, 3, True) if frame.id == 0x201
    ]
    assert enabling == ["0600a0860100", "0700a0860100", "0f00a0860100"]


def test_a_drive_without_a_heartbeat_consumer_is_refused():
    driver = driver_of(RIG.base)
    driver.receive(CanFrame(0x701, b"\0"), 0)
    driver.receive(CanFrame(0x581, bytes.fromhex("8016100100000206")), 0)
    assert driver.fault == "drive 1 refused object 0x1016:1 (0x06020000)"


def test_odrive_frames_agree_with_the_makers_dbc(shared):
    database = cantools.database.load_file(shared / "devices" / "odrive-cansimple.dbc")
    driver = driver_of(RIG.wheel)

    def hear(name, **signals):
        message = database.get_message_by_name(f"Axis0_{name}")
        values = {signal.name: 0 for signal in message.signals} | signals
        driver.receive(CanFrame(message.frame_id, message.encode(values)), 0)

    def say(enable):
        frames = driver.cycle(enable, [1.5], 0)
        return [
            database.decode_message(*frame, allow_truncated=True, decode_choices=False)
            for frame in frames
        ]

    say(False)
    hear("Get_Encoder_Estimates", Pos_Estimate=0.25, Vel_Estimate=-1)
    hear("Heartbeat", Axis_State=1)
    assert (driver.phase, driver.feedback) == (Phase.READY, [math.pi / 2, -math.tau])
    assert say(True) == [
        {"Input_Torque": 0},
        {"Control_Mode": 1, "Input_Mode": 1},
        {"Axis_Requested_State": 8},
    ]
    hear("Heartbeat", Axis_State=8)
    assert say(True) == [{"Input_Torque": 1.5}]


def test_amc_frames():
    (frame,) = driver_of(RIG.table).cycle(True, [0.05, -0.05, 0, 0.025], 0)
    assert frame.hex(" ", 2) == "ffff fffe 0000 7fff bfff 7fff 7fff 7fff 7fff 0a0d"


def test_a_plc_whose_heartbeat_sticks_is_a_fault():
    driver = driver_of(RIG.plc)
    for cycle in range(30):
        driver.receive([min(cycle, 5), 0b1111], cycle * 0.02)
        driver.cycle(cycle > 3, [], cycle * 0.02)
        assert bool(driver.fault) == (cycle > 17)


@given(
    st.lists(
        st.tuples(st.sampled_from([1, 9, 110, 0x81, 0x181, 0x581, 0x701]), st.binary(max_size=8))
    )
)
@pytest.mark.parametrize("part", [RIG.base, RIG.wheel, RIG.pedals])
def test_no_frame_crashes_a_driver_or_poisons_its_feedback(part, frames):
    driver = driver_of(part)
    for frame in frames:
        driver.receive(CanFrame(*frame), 0)
        driver.cycle(False, [0.0] * 6, 0)
    assert all(map(math.isfinite, driver.feedback))
