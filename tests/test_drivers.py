"""Each driver's own behaviour, its rig-file checks, and its parser under fuzzing."""

import errno
import math
import os
import socket
import struct
from collections import Counter

import can
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rehearsals import legs, let_go_at, on_the_road, sent
from scenarios import RIGS, rig_preset

from jounce.core.constants import Selector
from jounce.core.errors import InputError
from jounce.drivers import moog
from jounce.drivers.cia402.words import describe_emergency
from jounce.drivers.interface import EXTENDED, CanFrame, Phase, Power, Role, can_bits
from jounce.drivers.links import CanLink, SerialLink, TcpLink
from jounce.drivers.modbus.registers import Register
from jounce.drivers.transports import LinkError, open_link
from jounce.rt.messages import read_note
from jounce.rt.proving.rehearsal import rehearse
from jounce.rt.proving.wire import Trouble
from jounce.rt.states import Command, State
from jounce.rt.wiring import load_wired_rig


def driver_of(rig, role):
    rig = load_wired_rig(rig)
    return dict(rig.devices())[role].make_driver(rig.wiring(role))


def changed(name, path, value):
    rig = place = rig_preset(name)
    *keys, last = path.split(".")
    for key in keys:
        place = place.setdefault(key, {})
    place[last] = value
    return rig


def with_eds(shared, file, **more):
    rig = rig_preset()
    rig["base"]["device"] |= {"eds": str(shared / "devices" / file), **more}
    return rig


def base_note(rig):
    return read_note(rig.memory.buses.read_only.stations[Role.BASE])


# CiA 402


@pytest.mark.parametrize("file", ["cia402_slave.eds", "e35.eds"])
def test_drives_are_commissioned_from_their_eds_and_ride(shared, file):
    settings = {
        "0x607D:1": -260_000,
        "max software position limit" if "slave" in file else "0x607D:2": 260_000,
    }
    rig = on_the_road(rig=with_eds(shared, file, settings=settings)).start()
    assert rig.state == State.RUNNING
    values = rig.devices[Role.BASE].drives[5].dictionary.values
    assert (values[0x607D, 1], values[0x607D, 2]) == (2**32 - 260_000, 260_000)


def test_a_drive_with_no_heartbeat_consumer_needs_the_plc_to_stand_in(shared):
    assert load_wired_rig(with_eds(shared, "e35.eds")).base.device.lacks == ("watchdog",)
    assert load_wired_rig(with_eds(shared, "cia402_slave.eds")).base.device.lacks == ()
    rig = on_the_road()  # with no EDS to say so, the drive itself does
    rig.devices[Role.BASE].drives[0].dictionary._sheet = load_wired_rig(
        with_eds(shared, "e35.eds")
    ).base.device.sheet
    assert not rig.get_ready(2)
    assert "drive 1 refuses object 0x1016:1" in base_note(rig)


@pytest.mark.parametrize(
    ("place", "value", "words"),
    [
        ((0x6085, 0), 1000, "holds 1000 in object 0x6085:0, where 7000000 was written"),
        ((0x1018, 1), 0x99, "is not the drive of the EDS"),
        ((0x1000, 0), 401, "is not a CiA 402 drive"),
        ((0x6502, 0), 0x01, "lacks cyclic synchronous position"),
    ],
)
def test_a_drive_that_reads_back_wrong_is_never_ready(shared, place, value, words):
    rig = on_the_road(rig=with_eds(shared, "cia402_slave.eds"))
    values = rig.devices[Role.BASE].drives[1].dictionary.values
    rig.run(1.2, lambda: values.update({place: value}))
    assert not rig.frame.inputs.is_ready
    assert f"drive 2 {words}" in base_note(rig)


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"settings": {"Quick stop decel": 1}}, "did you mean 'quick stop deceleration'"),
        ({"settings": {"0x6085": 1}}, "Jounce's to set"),
        ({"settings": {"0x6064": 1}}, "read-only"),
        ({"settings": {"0x6066": 70000}}, "must be from 0 to 65535"),
        ({"eds": __file__}, "is not a readable EDS"),
        ({"eds": "none.eds"}, "none.eds: does not exist"),
    ],
)
def test_an_eds_that_does_not_fit_is_refused(shared, more, words):
    with pytest.raises(InputError, match=words):
        load_wired_rig(with_eds(shared, "e35.eds", **more))


def unhomed(**device):
    """Ready to arm, on legs that have brakes and so are not lying on their switches."""
    rig_file = changed("emulated-servo", "base.unpowered", "holds")
    rig_file["base"]["device"] |= device
    rig = on_the_road(rig=rig_file)
    rig.get_ready()
    return rig


def test_homing_happens_once_after_arming_at_its_own_speed():
    rig = unhomed()
    for servo, position in zip(rig.devices[Role.BASE].servos, range(6), strict=True):
        servo.position = -0.225 - position * 0.004
    rig.run(0.1)
    rig.track.clear()
    rig.command(Command.ARM)
    rig.run_until(lambda: rig.frame.inputs.is_enabled, 5)
    assert legs(rig)[-1] == pytest.approx(-0.2475, abs=2e-4)
    assert abs(legs(rig)[1:] - legs(rig)[:-1]).max() * 1000 == pytest.approx(0.02)
    rig.run(2)
    assert list(rig.frame.inputs.legs) == pytest.approx(legs(rig)[-10], abs=0.001)

    rig.frozen.add("loop")
    rig.run(1.5)
    rig.restart()
    rig.track.clear()
    assert rig.start().state == State.RUNNING
    assert legs(rig).min() > -0.15


def test_if_one_drive_has_lost_its_home_all_go_down_together():
    rig = unhomed().start()
    rig.devices[Role.BASE].reboot()
    rig.run(1.5)
    rig.restart(is_recovery=True)
    rig.track.clear()
    rig.get_ready()
    rig.command(Command.RECOVER)
    assert rig.run_until(lambda: rig.loop.set_point.is_last, 20)
    spread = legs(rig).max(axis=1) - legs(rig).min(axis=1)
    assert spread.max() < spread[0] + 0.001
    assert (let_go_at(rig), rig.faults) == (pytest.approx(-0.225, abs=1e-4), [])


def test_homing_is_stopped_if_a_drive_takes_its_speed_in_another_unit():
    for told, ends in ({}, "homes far too fast"), ({"speed_unit": 5e-6}, ""):
        rig = unhomed(**told)
        for drive in rig.devices[Role.BASE].drives:
            drive.units, drive.servo.position = (1e-6, 5e-6, 1e-6), -0.2
        rig.command(Command.ARM)
        rig.run(1)
        assert ends in " ".join(rig.faults)
        assert (bool(rig.faults), legs(rig)[-1].min() > -0.225) == (bool(ends), True)


def test_homing_is_stopped_if_a_leg_stays_behind():
    rig = unhomed()
    for servo in rig.devices[Role.BASE].servos:
        servo.position = 0.0
    servo.is_jammed = True
    rig.command(Command.ARM)
    rig.run(3)
    assert "drive 6 has stalled" in rig.faults[0]
    assert legs(rig)[-1].min() > -0.025


def test_drives_that_wait_for_another_do_not_sag_away():
    rig = unhomed()
    base = rig.devices[Role.BASE]
    base.will_enable = False
    rig.command(Command.ARM)

    def sag():
        for drive in base.drives:
            drive.servo.position -= 1e-5 * drive.is_following

    rig.run(3, sag)
    assert "drive 4 does not enable" in rig.faults[0]
    assert legs(rig).min() > -0.226


def test_eight_drives_home_within_the_send_queue():
    rig_file = changed("emulated-servo", "buses.table.rate", 200)
    table = rig_file["table"]
    table["axes"] = (table["axes"] * 3)[:8]
    table["device"] |= {
        "nodes": [*range(1, 9)],
        "homing": {"method": 17, "speed": 0.03},
        "zero": -0.0495,
    }
    rig = on_the_road(rig=rig_file)
    rig.wires["table"].log = []
    assert rig.start().state == State.RUNNING
    assert (
        max(Counter(time for time, is_sent, _ in rig.wires["table"].log if is_sent).values()) == 10
    )


def test_a_table_that_sinks_is_raised_from_its_rests_and_lowered_onto_them():
    rig = on_the_road(rig=changed("emulated-servo", "table.unpowered", "sinks")).start()
    assert abs(rig.track.positions(Role.TABLE)[-1]).max() < 0.01
    rig.command(Command.STOP)
    rig.run_until(lambda: not rig.devices[Role.TABLE].is_enabled, 9)
    assert rig.track.positions(Role.TABLE)[-10] == pytest.approx(-0.045, abs=5e-4)


def test_a_stop_ends_homing_at_once():
    rig = unhomed()
    rig.command(Command.ARM)
    rig.run(0.5)
    rig.command(Command.STOP)
    rig.run(0.6)
    assert legs(rig)[-1] == pytest.approx(-0.234, abs=0.002)
    assert not rig.track.enabled[Role.BASE][-500]


def test_emergencies_are_put_into_words():
    assert describe_emergency(0x8611) == "a following error (0x8611)"
    assert describe_emergency(0x3221) == "DC link under-voltage (0x3221)"
    assert describe_emergency(0x4210) == "overheating (0x4210)"
    assert "its manual" in describe_emergency(0xFF07)


# The other drivers, against the examples in their protocols' descriptions.


def test_amc_frames():
    driver = driver_of("emulated", Role.TABLE)
    assert driver.cycle(Power.OFF, [0] * 5, 0) == []
    (frame,) = driver.cycle(Power.ON, [0.05, -0.05, 0, 0.025], 9)
    assert frame.hex(" ", 2) == "ffff fffe 0000 7fff bfff 7fff 7fff 7fff 7fff 0a0d"


def test_a_moog_engages_from_home_and_is_sent_mid_heave_in_its_own_axes():
    rig = on_the_road(
        {"vehicle": "truck-6x6", "ground": {"flat": "asphalt"}, "driver": {"speed": 0}},
        "emulated-moog",
    )
    rig.wires["base"].log = []
    frames = sent(rig.start().wires["base"])
    assert list(dict.fromkeys(frame[3] for frame in frames)) == [170, 180, 130]
    assert {frame[4:] for frame in frames if frame[3] == 180} == {bytes(28)}
    assert frames[-1][:4] + frames[-1][12:15] == bytes.fromhex("00000082 BE6A16")
    # Nose down, to the left and up, in ISO 8855.
    wire = rig.rig.base.device.to_wire([0.01, 0.02, 0.03, 0.04, 0.05, 0.06])
    assert wire == pytest.approx((0.01, -0.02, -0.2886, 0.04, -0.03, -0.05))


def test_a_moogs_faults_are_put_into_words():
    driver = driver_of("emulated-moog", Role.BASE)
    driver.receive(moog.REPLY.pack(0x8008, 0, 9, *moog.HOME), 0)
    driver.cycle(Power.ON, [0] * 6, 0)
    assert driver.fault == "the base reports: communication, emergency stop"


@pytest.mark.parametrize(
    ("firmware", "words"), [("0.5", "0x800 (watchdog)"), ("0.6", "0x800 (see")]
)
def test_an_odrives_error_bits_depend_on_its_firmware(firmware, words):
    driver = driver_of(changed("emulated", "wheel.device.firmware", firmware), Role.WHEEL)
    driver.receive(CanFrame(1, struct.pack("<IB3x", 0x800, 1)), 0)
    assert words in driver.waiting_for


def test_an_openffboard_is_silenced_before_it_is_given_an_effect():
    rig = on_the_road(rig="emulated-serial")
    rig.wires["wheel"].log = []
    rig.get_ready()
    assert b"".join(sent(rig.wires["wheel"])).replace(b";", b" ").split()[:7] == [
        *(b"fxm.0.ffbstate=0", b"fxm.0.reset?", b"axis.0.degrees?", b"fxm.0.new=1"),
        *(b"fxm.0.mag=0?2", b"fxm.0.state=1?2", b"fxm.0.mag=0?2"),
    ]


def test_a_table_too_slow_for_its_bus_is_never_ready():
    rig = rehearse(load_wired_rig("emulated-moog"))
    rig.wires["table"].disturb(Trouble.LATE, math.inf, 1.0, (0, 0.003))
    assert not rig.get_ready(2)
    assert "too slowly" in read_note(rig.memory.buses.read_only.stations[Role.TABLE])


def test_word_order():
    for order, registers in ("high-first", {7: 0x3FC0, 8: 0}), ("low-first", {7: 0, 8: 0x3FC0}):
        register = Register(address=7, type="float32", word_order=order)
        assert (register.encode([1.5]), register.decode(registers)) == (registers, [1.5])


# Pedals


def j1939(pgn, place, value, source=0x21, priority=3):
    data = bytearray(b"\xff" * 8)
    data[place] = value
    return CanFrame(EXTENDED | priority << 26 | pgn << 8 | source, bytes(data))


def test_j1939_pedals_and_gears_are_read_from_any_sender_at_any_priority():
    driver = driver_of("emulated-servo", Role.PEDALS)
    driver.receive(j1939(61443, 1, 250), 0)
    driver.receive(j1939(61441, 1, 50, source=11, priority=7), 0)
    for raw, selector in (126, "DRIVE"), (125, "NEUTRAL"), (124, "REVERSE"), (0xFB, "PARK"):
        driver.receive(j1939(61445, 0, raw), 0)
        assert driver.feedback == [1, pytest.approx(0.2), Selector[selector]]
    assert not driver.fault


def test_the_rig_waits_for_the_throttle_to_be_released():
    driver = driver_of("emulated", Role.PEDALS)
    driver.receive(CanFrame(110, b"\xff" * 8), 0)  # which in this layout is half way
    driver.cycle(Power.OFF, [], 0)
    assert (driver.phase, driver.waiting_for) == (Phase.STARTING, "the throttle to be released")


def test_a_chosen_sender_is_the_only_one_heard():
    driver = driver_of(changed("emulated-servo", "pedals.device.source", "0x21"), Role.PEDALS)
    driver.receive(j1939(61443, 1, 125), 0)
    driver.receive(j1939(61443, 1, 0xFF, source=0), 0)
    assert (driver.feedback[0], driver.fault) == (0.5, "")


@pytest.mark.parametrize("raw", range(251, 256))
def test_not_available_is_a_fault_and_never_full_throttle(raw):
    driver = driver_of("emulated-servo", Role.PEDALS)
    driver.receive(j1939(61443, 1, 200), 0)
    driver.receive(j1939(61443, 1, raw), 0)
    assert (driver.feedback[0], "throttle signal is not available" in driver.fault) == (0, True)


CAR = """BO_ 513 Pedals: 4 ECU
 SG_ Page M : 31|2@0+ (1,0) [0|0] "" X
 SG_ Gas m1 : 7|10@0+ (0.1,0) [0|0] "%" X
 SG_ Stop : 23|8@0+ (0.4,0) [0|0] "%" X
 SG_ Lever : 27|4@0+ (1,0) [0|0] "" X
VAL_ 513 Gas 1001 "Signal not available" 0 "Default";
"""


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("7d 00 32 42", [0.5, 0.2, Selector.REVERSE]),
        ("00 00 32 88", None),  # another page
        ("fa 40 00 48", "throttle"),  # named as not available
        ("00 00 ff 48", "brake"),  # the top code, though the file says nothing
        ("00 00 00 4f", "gear"),
    ],
)
def test_a_cars_own_layout(tmp_path, data, expected):
    (tmp_path / "car.dbc").write_text(CAR)
    pedal = {"released": 0, "pressed": 100}
    device = {"driver": "dbc-pedals", "bus": "cab", "dbc": str(tmp_path / "car.dbc")}
    device |= {"throttle": {"signal": "gas", **pedal}, "brake": {"signal": "Pedals.Stop", **pedal}}
    device["gear"] = {"signal": "Lever", "positions": {"park": 1, "reverse": 2, "drive": 8}}
    driver = driver_of(changed("emulated", "pedals.device", device), Role.PEDALS)
    driver.receive(CanFrame(513, bytes.fromhex(data)), 0)
    driver.cycle(Power.ON, [], 0)
    if isinstance(expected, str):
        assert f"the {expected} signal is not available" in driver.fault
    elif expected:
        assert (driver.feedback, driver.phase) == (pytest.approx(expected), Phase.ENABLED)
    else:
        assert driver.phase == Phase.STARTING


def test_an_accelerometer_reaches_the_recording_and_the_dose():
    rig = on_the_road(rig="emulated-moog").start()
    values = rig.devices[Role.ACCELEROMETER].values
    before = rig.frame.dose.vdv.y
    rig.run(2, lambda: values.update(y=6 * math.sin(math.tau * rig.time), z=9.0))
    assert rig.frame.inputs.measured_force.z == pytest.approx(9, abs=0.01)
    assert before < 2
    assert rig.frame.dose.vdv.y == pytest.approx(1.4 * 1.011 * 6 * (2 * 3 / 8) ** 0.25, rel=0.15)


# The rig file


def test_frame_lengths_match_the_published_worst_cases():
    assert [can_bits(0), can_bits(6), can_bits(8), can_bits(8, is_extended=True)] == [
        55,
        115,
        135,
        160,
    ]


@pytest.mark.parametrize(
    ("name", "path", "value", "words"),
    [
        ("emulated", "buses.base.rate", 1000, "base.can.bitrate: its traffic needs 150%"),
        ("emulated", "buses.cab.can.bitrate", 250_000, "cab.can.bitrate: its traffic needs 163%"),
        ("emulated", "buses.table.serial.baud", 38400, "serial.baud: its traffic needs 104%"),
        ("emulated-moog", "buses.plc.serial.baud", 19200, "plc.serial.baud: its traffic needs"),
        ("emulated-serial", "buses.wheel.rate", 1000, "wheel.serial.baud: its traffic needs"),
        ("emulated-moog", "buses.table", {"rate": 200, "serial": {"baud": 115200}}, "needs a tcp"),
        ("emulated-moog", "buses.base.rate", 200, "60 Hz"),
        ("emulated-moog", "base.limits.stroke", 0.2, "poses that this base refuses"),
        ("emulated-moog", "table.device.targets.address", 2, "no gap"),
        ("emulated-moog", "table.device.targets", {"address": 1, "type": "int32"}, "word_order"),
        ("emulated-serial", "table.device.amplitude.scale", 1e8, "uint16 cannot hold"),
        ("emulated-serial", "base.park", -0.1, "parks itself"),
        ("emulated-servo", "base.device.homing.speed", 0.2, "homing.speed: must be less"),
        ("emulated", "wheel.device.driver", "odrve", "did you mean 'odrive'"),
        ("emulated", "wheel.device", rig_preset()["plc"]["device"], "is for the plc"),
        ("emulated", "base.unpowered", "sinks", "legs that sink are let go here"),
        ("emulated", "buses.base.rate", 30, "cannot hold the bus's period"),
        ("emulated", "pedals.device.brake.pressed", 32767, "uses_top_codes"),
        ("emulated", "wheel.damping", 5, "buzz"),
        ("emulated", "wheel.device.node", 3, "identifiers overlap"),
        ("emulated-servo", "table.device.bus", "wheel", "no device is on this bus"),
        ("emulated", "wheel.device.bus", "base", "give it one of its own"),
        ("emulated", "pedals.device.brake.signal", "Imput2", "did you mean 'input2'"),
        ("emulated", "pedals.device.brake.signal", "input1", "another input has this signal"),
        ("emulated-servo", "pedals.device.brake.pressed", 102, "brake.pressed: is not a value"),
        ("emulated", "pedals.device.dbc", __file__, "not a readable DBC"),
        ("emulated", "plc.device.read_address", 1, "hear itself"),
        ("emulated", "dose.vdv_limit", 50, "vdv_limit: must be less"),
        ("emulated", "emulated", False, "return_time"),
    ],
)
def test_a_rig_that_cannot_work_is_refused(name, path, value, words):
    with pytest.raises(InputError, match=words):
        load_wired_rig(changed(name, path, value))


# Transports


def test_bus_off_and_a_full_queue_are_link_errors(monkeypatch):
    transport = open_link(CanLink(interface="virtual", channel="errors"))
    with can.Bus("errors", "virtual") as other:
        other.send(can.Message(arbitration_id=0x20, is_error_frame=True))  # no acknowledgement
        other.send(can.Message(arbitration_id=5, data=b"a"))
        assert transport.receive(0) == [CanFrame(EXTENDED | 5, b"a")]
        other.send(can.Message(arbitration_id=0x40, is_error_frame=True))
    with pytest.raises(LinkError, match="bus-off"):
        transport.receive(0)

    def refuse(message, timeout):
        raise can.CanOperationError("No buffer space available", errno.ENOBUFS)

    monkeypatch.setattr(transport._bus, "send", refuse)
    with pytest.raises(LinkError, match="No buffer space"):
        transport.send([CanFrame(1)])
    transport.close()


def test_a_serial_port_that_fills_or_goes_is_a_link_error():
    far, near = os.openpty()
    transport = open_link(SerialLink(port=os.ttyname(near), baud=115200))
    with pytest.raises(LinkError, match="send queue is full"):
        transport.send([bytes(20)] * 100_000)
    os.close(far)
    with pytest.raises(LinkError):
        transport.receive(1)
    transport.close()
    os.close(near)


def test_a_connection_that_is_closed_is_a_link_error():
    with socket.create_server(("127.0.0.1", 0)) as server:
        transport = open_link(TcpLink(host="127.0.0.1", port=server.getsockname()[1]))
        server.accept()[0].close()
    with pytest.raises(LinkError, match="closed at the other end"):
        transport.receive(10)
    transport.close()


# Fuzzing


@pytest.fixture(scope="module", params=RIGS)
def conversations(request):
    """For each device of a rig: its settings, its wiring, and a sample of its real replies."""
    rig = on_the_road(rig=request.param)
    for wire in rig.wires.values():
        wire.log = []
    rig.get_ready()
    rig.command(Command.ARM)
    rig.run(0.7)
    return [
        (
            spec,
            rig.rig.wiring(role),
            [m for _, is_sent, m in rig.wires[spec.bus].log if not is_sent],
        )
        for role, spec in rig.rig.devices()
    ]


def mutated(message, chance):
    data = bytearray(message.data if isinstance(message, CanFrame) else message)
    start = chance.randrange(len(data) + 1)
    filler = chance.choice(
        [chance.randbytes(chance.randrange(9)), b"\xff" * 4, b"\0" * 4, b"9" * 12]
    )
    data[start : start + chance.choice([len(filler), 0, 99])] = filler
    return message._replace(data=bytes(data[:8])) if isinstance(message, CanFrame) else bytes(data)


@settings(max_examples=40)
@given(st.randoms(use_true_random=True), st.sampled_from([0.02, 0.3, 1.0]))
def test_no_reply_crashes_a_driver_or_poisons_its_feedback(conversations, chance, share):
    for spec, wiring, replies in conversations:
        driver, device = spec.make_driver(wiring), spec.make_emulator(wiring)
        command = [0.0] * (2 if spec.takes == "tone" else wiring.axes or 1)
        calm, inbox = chance.randrange(150), []  # so that the fuzz meets every stage of start-up
        for cycle in range(calm + 40):
            now, outbox = cycle * wiring.period, []
            if cycle >= calm and replies:
                inbox = [mutated(m, chance) if chance.random() < share else m for m in inbox]
                inbox.append(mutated(chance.choice(replies), chance))
            for message in inbox:
                outbox += driver.receive(message, now)
            outbox += driver.cycle(Power.ON if driver.phase else Power.OFF, command, now)
            inbox = [reply for message in outbox for reply in device.receive(message, now)]
            inbox += device.advance(now)
            assert all(map(math.isfinite, driver.feedback))
