"""Our bytes, read by programs that we did not write."""

import asyncio
import ctypes
import math
import os
import shutil
import struct
import subprocess
import threading
from contextlib import contextmanager

import can
import canopen
import cantools
import pytest
from rehearsals import on_the_road
from scenarios import rig_preset

from jounce.drivers import evdev
from jounce.drivers.interface import CanFrame, Phase, Power, Role
from jounce.drivers.links import CanLink, EvdevLink
from jounce.drivers.transports import open_link
from jounce.rt.service.emulator import LiveRig
from jounce.rt.states import Command
from jounce.rt.wiring import load_wired_rig


def program(name, *arguments):
    if not shutil.which(name):
        (pytest.fail if os.getenv("CI") else pytest.skip)(f"{name} is not installed")
    return subprocess.run(
        [name, *map(str, arguments)], capture_output=True, text=True, check=True
    ).stdout


def traffic(name, bus, then=lambda rig: None):
    """From the first frame until a little after arming."""
    rig = on_the_road(rig=name)
    rig.wires[bus].log = []
    rig.get_ready()
    rig.command(Command.ARM)
    rig.run(0.8)
    then(rig)
    rig.run(0.05)
    return [(is_command, message) for _, is_command, message in rig.wires[bus].log]


def dissect(folder, link_type, packets, fields, *options):
    records = b"".join(struct.pack("<4I", n, 0, len(p), len(p)) + p for n, p in enumerate(packets))
    header = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, link_type)
    (folder / "a.pcap").write_bytes(header + records)
    wanted = [word for field in ("_ws.malformed", *fields) for word in ("-e", field)]
    text = program("tshark", "-n", "-r", folder / "a.pcap", *options, "-T", "fields", *wanted)
    rows = [line.split("\t") for line in text.splitlines()]
    assert len(rows) == len(packets)
    assert not any(row[0] for row in rows)
    return [tuple(row[1:]) for row in rows]


def socketcan(frames):
    return [struct.pack(">IB3x8s", id, len(data), data)[: 8 + len(data)] for id, data in frames]


def test_tshark_reads_our_canopen(tmp_path):
    frames = [
        m for _, m in traffic("emulated", "base", lambda rig: rig.devices[Role.BASE].break_down())
    ]
    fields = ["canopen.node_id", "canopen.nmt_ctrl.cd", "canopen.sdo.main_idx"]
    fields += ["canopen.sdo.data.bytes", "canopen.em.err_code", "canopen.nmt_guard.state"]
    rows = dissect(tmp_path, 227, socketcan(frames), fields, "-d", "can.subdissector,canopen")
    numbers = [tuple(int(cell, 16) if cell else None for cell in row) for row in rows]
    assert {row[1] for row in numbers} == {None, 0x82, 0x01}
    assert (1, None, 0x1016, 0x04017F00, None, None) in numbers  # watch node 127, for 260 ms
    assert (4, None, None, None, 0x2310, None) in numbers
    assert (127, None, None, None, None, 5) in numbers


def test_tshark_reads_our_j1939(tmp_path):
    frames = [message for _, message in traffic("emulated-servo", "truck")]
    rows = dissect(tmp_path, 227, socketcan(frames), ["j1939.pgn"], "-d", "can.subdissector,j1939")
    assert set(rows) == {("61443",), ("61441",), ("61445",)}


def test_tshark_reads_our_modbus_tcp(tmp_path):
    packets, counts = [], {True: 1, False: 1}
    for is_command, data in traffic("emulated", "plc"):
        ports = (40000, 502) if is_command else (502, 40000)
        tcp = struct.pack(
            ">HHIIBBHHH", *ports, counts[is_command], counts[not is_command], 0x50, 0x18, 9999, 0, 0
        )
        ip = struct.pack(">BBHIBBH4s4s", 0x45, 0, 40 + len(data), 0, 64, 6, 0, *[b"\x7f\0\0\1"] * 2)
        packets.append(ip + tcp + data)
        counts[is_command] += len(data)
    fields = ["modbus.func_code", "modbus.regnum16", "modbus.regval_uint16"]
    write, _, _, read = dissect(tmp_path, 101, packets, fields)[-4:]
    beat = int(write[2].split(",")[0])
    assert write == ("16", "0,1", f"{beat},1")
    assert read == ("3", "16,17", f"{beat - 1},31")


def test_tshark_reads_our_modbus_rtu(tmp_path):
    packets = [data for is_command, data in traffic("emulated-serial", "table") if is_command]
    options = ["-o", 'uat:user_dlts:"User 0 (DLT=147)","mbrtu","0","","0",""']
    options += ["-o", "mbrtu.crc_verification:TRUE"]
    rows = dissect(tmp_path, 147, packets, ["mbrtu.crc16.status", "modbus.func_code"], *options)
    assert set(rows) == {("1", "16"), ("1", "3")}
    assert (
        packets[-1 if packets[-1][1] == 16 else -2][:11].hex(" ")
        == "01 10 20 00 00 03 06 00 12 01 f4"
    )


@contextmanager
def live(name):
    """The emulated rig on its loopback wires, in a thread."""
    rig, loops, is_up = LiveRig(load_wired_rig(name)), [], threading.Event()

    def attach(loop: asyncio.AbstractEventLoop):
        loops.append(loop)
        is_up.set()

    thread = threading.Thread(target=rig.run, args=(attach,), daemon=True)
    thread.start()
    assert is_up.wait(60)
    try:
        yield rig
    finally:
        loops[0].call_soon_threadsafe(loops[0].stop)
        thread.join()


def test_mbpoll_drives_our_table_over_tcp_and_reads_our_plc_over_rtu():
    with live("emulated-moog") as rig:
        table, tcp = (
            rig.emulated.devices[Role.TABLE],
            ["-0", "-1", "-o", 9, "-p", rig.links["table"].port],
        )
        table.servos[1].position = 0.0125
        assert "[103]: \t12.5" in program(
            "mbpoll", *tcp, "-t", "4:float", "-B", "-r", 101, "-c", 3, "127.0.0.1"
        )
        program("mbpoll", *tcp, "-t", "4:int", "-r", 1, "127.0.0.1", "--", 70000, -20000, 3)
        assert rig.rig.table.device.targets.decode(table.written, 3) == [0.07, -0.02, 3e-6]

        rtu = ["-m", "rtu", "-P", "none", "-b", 115200, "-0", "-1", "-o", 9]
        program("mbpoll", *rtu, "-r", 0, rig.links["plc"].port, 1234, 0)
        rig.obey("open gate")
        text = program("mbpoll", *rtu, "-t", 3, "-r", 16, "-c", 2, rig.links["plc"].port)
    assert "[16]: \t1234" in text
    assert "[17]: \t29" in text


@pytest.mark.parametrize("file", ["cia402_slave.eds", "e35.eds"])
def test_canopens_own_node_accepts_our_commissioning_and_reads_our_pdos(shared, file):
    rig_file, eds = rig_preset(), str(shared / "devices" / file)
    rig_file["base"]["device"]["eds"] = eds
    rig = load_wired_rig(rig_file)
    driver = rig.base.device.make_driver(rig.wiring(Role.BASE))
    transport = open_link(CanLink(interface="virtual", channel=file))
    with can.Bus(file, "virtual") as bus:
        network = canopen.Network(bus)
        nodes = [network.create_node(number, eds) for number in range(1, 7)]
        for node in nodes:
            node.sdo[0x6061].raw = 8
            driver.receive(CanFrame(0x700 + node.id, b"\0"), 0)
        for cycle in range(200):
            transport.send(driver.cycle(Power.OFF, [0.0] * 6, cycle * 0.005))
            while message := bus.recv(0):
                network.notify(message.arbitration_id, message.data, 0)
            for frame in transport.receive(0):
                driver.receive(frame, cycle * 0.005)
    transport.close()
    assert not driver.fault
    node = nodes[2]
    assert node.nmt.state == "OPERATIONAL"
    assert (node.sdo[0x6085].raw, node.sdo[0x60C2][1].raw, node.sdo[0x60C2][2].raw) == (7e6, 5, -3)

    node.rpdo[1].read()
    node.tpdo[1].read()
    node.tpdo[1][0x6041].raw, node.tpdo[1][0x6064].raw = 0x40, -123_456
    driver.receive(CanFrame(node.tpdo[1].cob_id, bytes(node.tpdo[1].data)), 1)
    assert driver.feedback[2] == -0.123456
    (frame,) = [f for f in driver.cycle(Power.OFF, [0.0] * 6, 1) if f.id == node.rpdo[1].cob_id]
    node.rpdo[1].data = bytearray(frame.data)
    assert (node.rpdo[1][0x6040].raw, node.rpdo[1][0x607A].raw) == (0x02, -123_456)


def test_cantools_reads_our_odrive_frames_with_the_makers_dbc(shared):
    database = cantools.database.load_file(shared / "devices" / "odrive-cansimple.dbc")
    rig = load_wired_rig("emulated-servo")  # node 3, geared by -4
    driver = rig.wheel.device.make_driver(rig.wiring(Role.WHEEL))

    def hear(name, **signals):
        message = database.get_message_by_name(f"Axis3_{name}")
        values = {signal.name: 0 for signal in message.signals} | signals
        driver.receive(CanFrame(message.frame_id, message.encode(values)), 0)

    def say(power, torque=0.0):
        frames = driver.cycle(power, [torque], 0)
        return [database.decode_message(*f, decode_choices=False) for f in frames]

    assert say(Power.OFF)[1] == {}  # clear errors
    hear("Get_Encoder_Estimates", Pos_Estimate=-1, Vel_Estimate=4)
    hear("Heartbeat", Axis_State=1)
    assert (driver.phase, driver.feedback) == (Phase.READY, [math.pi / 2, -math.tau])
    assert say(Power.ON) == [
        {"Input_Torque": 0},
        {"Control_Mode": 1, "Input_Mode": 1},
        {"Axis_Requested_State": 8},
    ]
    hear("Heartbeat", Axis_State=8)
    assert say(Power.ON, -6.0) == [{"Input_Torque": 1.5}]


KERNEL = """
#include <linux/input.h>
#include <stdio.h>
int describe(unsigned long request, void *argument, char *text) {
    struct ff_effect *effect = argument;
    struct input_event *event = argument;
    struct input_absinfo *axis = argument;
    if (request == EVIOCSFF && effect->type == FF_CONSTANT) {
        effect->id = effect->id < 0 ? 7 : effect->id;
        return sprintf(text, "effect %d: %d towards %#x for %d ms", effect->id,
                       effect->u.constant.level, effect->direction, effect->replay.length);
    }
    if (request == EVIOCGABS(ABS_X)) {
        *axis = (struct input_absinfo){.value = 100, .minimum = -200, .maximum = 200};
        return sprintf(text, "axis");
    }
    if (request || event->type != EV_FF) return sprintf(text, "unknown");
    if (event->code == FF_GAIN) return sprintf(text, "gain %d", event->value);
    if (event->code == FF_AUTOCENTER) return sprintf(text, "autocentre %d", event->value);
    return sprintf(text, "play %d: %d", event->code, event->value);
}
"""


def test_the_kernels_own_header_reads_our_evdev_calls(tmp_path, monkeypatch):
    (tmp_path / "k.c").write_text(KERNEL)
    program("gcc", "-shared", "-fPIC", "-o", tmp_path / "k.so", tmp_path / "k.c")
    describe, calls = ctypes.CDLL(tmp_path / "k.so").describe, []

    def ioctl(descriptor, request, argument):
        assert len(argument) == (request >> 16 & 0x3FFF or 24)
        memory, text = ctypes.create_string_buffer(argument), ctypes.create_string_buffer(99)
        describe(ctypes.c_ulong(request), memory, text)
        calls.append(text.value.decode())
        return memory.raw[: len(argument)]

    rig = load_wired_rig("emulated-moog")
    driver = rig.wheel.device.make_driver(rig.wiring(Role.WHEEL))
    transport = open_link(EvdevLink(path=os.devnull))
    with monkeypatch.context() as patch:
        patch.setattr("fcntl.ioctl", ioctl)
        patch.setattr("os.write", lambda descriptor, data: ioctl(descriptor, evdev.WRITE, data))
        for power, torque in (Power.OFF, 0.0), (Power.ON, -2.0), (Power.OFF, 0.0):
            transport.send(driver.cycle(power, [torque], 0))
            for result in transport.receive(0):
                driver.receive(result, 0)
    transport.close()
    assert driver.feedback[0] == pytest.approx(-math.radians(225))
    assert [call for call in calls if call != "axis"] == [
        *("effect 7: 0 towards 0x4000 for 254 ms", "gain 65535", "autocentre 0"),
        *("effect 7: -8192 towards 0x4000 for 254 ms", "play 7: 1"),
        *("effect 7: 0 towards 0x4000 for 254 ms", "play 7: 0"),
    ]
