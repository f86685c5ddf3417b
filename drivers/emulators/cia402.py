"""CiA 402 drives on one bus. They do nothing until they have been configured, like real ones."""

import struct
from collections.abc import Sequence
from typing import Any

from jounce.drivers import canopen
from jounce.drivers.canopen import PDO, SDO, Control, DriveState, Object, Service
from jounce.drivers.cia402 import Cia402Spec
from jounce.drivers.emulators.device import Emulator, Servo, Witness
from jounce.drivers.interface import CanFrame, Timing

MAX_ACCELERATION = 20.0  # m/s^2
HEARTBEAT_LOST = 0x8130

_TRANSITIONS: dict[tuple[DriveState, int], DriveState] = {
    (DriveState.DISABLED, Control.SHUT_DOWN): DriveState.READY,
    (DriveState.READY, Control.SWITCH_ON): DriveState.SWITCHED_ON,
    (DriveState.READY, Control.DISABLE_VOLTAGE): DriveState.DISABLED,
    (DriveState.READY, Control.QUICK_STOP): DriveState.DISABLED,
    (DriveState.SWITCHED_ON, Control.ENABLE): DriveState.ENABLED,
    (DriveState.SWITCHED_ON, Control.SHUT_DOWN): DriveState.READY,
    (DriveState.SWITCHED_ON, Control.DISABLE_VOLTAGE): DriveState.DISABLED,
    (DriveState.SWITCHED_ON, Control.QUICK_STOP): DriveState.DISABLED,
    (DriveState.ENABLED, Control.SWITCH_ON): DriveState.SWITCHED_ON,
    (DriveState.ENABLED, Control.SHUT_DOWN): DriveState.READY,
    (DriveState.ENABLED, Control.DISABLE_VOLTAGE): DriveState.DISABLED,
    (DriveState.ENABLED, Control.QUICK_STOP): DriveState.QUICK_STOPPING,
    (DriveState.QUICK_STOPPING, Control.DISABLE_VOLTAGE): DriveState.DISABLED,
    (DriveState.FAULT, Control.RESET_FAULT): DriveState.DISABLED,
}


class Drive:
    def __init__(self, node: int, position: float, counts_per_metre: float) -> None:
        self.node = node
        self.servo = Servo(position, MAX_ACCELERATION)
        self.state = DriveState.DISABLED
        self.target = position
        self.dictionary: dict[tuple[int, int], int] = {}
        self._counts_per_metre = counts_per_metre
        self._is_operational = False
        self._pending: bytes | None = None  # the RPDO, which acts at the next SYNC
        self._watched_at: float | None = None  # the consumer arms at the first heartbeat
        self._period = self._deceleration = 0.0

    def on_network_command(self, command: int) -> list[CanFrame]:
        if command == canopen.NMT_RESET_COMMUNICATION:
            self.dictionary.clear()
            self._is_operational, self._watched_at = False, None
            return [CanFrame(Service.HEARTBEAT + self.node, canopen.BOOT_UP)]
        if command == canopen.NMT_START and self._is_configured():
            exponent = int.from_bytes([self._read(canopen.PERIOD_EXPONENT)], signed=True)
            self._period = self._read(canopen.PERIOD_VALUE) * 10.0**exponent
            self._deceleration = self._read(canopen.QUICK_STOP_DECELERATION) / abs(
                self._counts_per_metre
            )
            self._is_operational = True
        return []

    def on_request(self, service: int, data: bytes) -> list[CanFrame]:
        if service == Service.RPDO and len(data) == PDO.size:
            self._pending = data
        elif service == Service.SDO_REQUEST and len(data) == SDO.size:
            kind, address, sub_index, value = SDO.unpack(data)
            reply = SDO.pack(canopen.SDO_ABORT, address, sub_index, canopen.NO_SUCH_OBJECT)
            if kind in canopen.SDO_WRITE.values():
                self.dictionary[address, sub_index] = value
                reply = SDO.pack(canopen.SDO_WRITTEN, address, sub_index, 0)
            return [CanFrame(Service.SDO_REPLY + self.node, reply)]
        return []

    def on_heartbeat(self, node: int, now: float) -> None:
        if self._read(canopen.HEARTBEAT_CONSUMER) >> 16 == node:
            self._watched_at = now

    def on_sync(self, has_power: bool) -> list[CanFrame]:
        if not self._is_operational:
            return []
        if self._pending:
            control, counts = PDO.unpack(self._pending)
            state = _TRANSITIONS.get((self.state, control), self.state)
            stays_powered = self._read(canopen.QUICK_STOP_OPTION) > 4
            if (self.state, control) == (
                DriveState.QUICK_STOPPING,
                Control.ENABLE,
            ) and stays_powered:
                state = DriveState.ENABLED  # the trap in the profile
            self.state = state if has_power or state != DriveState.ENABLED else self.state
            self.target, self._pending = counts / self._counts_per_metre, None
            self.servo.aim(self.target, self._period)
        status = PDO.pack(self.state.value[1], round(self.servo.position * self._counts_per_metre))
        return [CanFrame(Service.TPDO + self.node, status)]

    def advance(self, has_power: bool, now: float) -> list[CanFrame]:
        if self.state != DriveState.ENABLED:
            self.servo.brake(self._deceleration)
            if self.servo.is_still and self.state == DriveState.QUICK_STOPPING:
                self.state = DriveState.DISABLED
            elif self.servo.is_still and self.state == DriveState.REACTING_TO_FAULT:
                self.state = DriveState.FAULT
            return []
        self.servo.follow()
        timeout = (self._read(canopen.HEARTBEAT_CONSUMER) & 0xFFFF) / 1000
        if self._watched_at is not None and now - self._watched_at > timeout:
            self.state = DriveState.REACTING_TO_FAULT
            return [
                CanFrame(Service.EMERGENCY + self.node, struct.pack("<HB5x", HEARTBEAT_LOST, 0x11))
            ]
        if not has_power:
            self.state = DriveState.QUICK_STOPPING
        return []

    def _read(self, entry: Object) -> int:
        return self.dictionary.get((entry.address, entry.sub_index), 0)

    def _is_configured(self) -> bool:
        def mapped(settings: int) -> list[int]:
            table = settings + canopen.MAPPING_OFFSET
            return [
                self._read(Object(table, n + 1, 4)) for n in range(self._read(Object(table, 0, 1)))
            ]

        return (
            self._read(canopen.MODE) == canopen.CYCLIC_POSITION
            and mapped(canopen.RPDO_SETTINGS)
            == [canopen.CONTROL_WORD.mapping, canopen.TARGET.mapping]
            and mapped(canopen.TPDO_SETTINGS)
            == [canopen.STATUS_WORD.mapping, canopen.POSITION.mapping]
        )


class Cia402Emulator(Emulator):
    def __init__(self, spec: Cia402Spec, timing: Timing, positions: Sequence[float]) -> None:
        pairs = zip(spec.nodes, positions, strict=True)
        self.drives = [Drive(node, position, spec.counts_per_metre) for node, position in pairs]
        self.witness = Witness(timing.period, ("stroke", "speed", "acceleration"))
        self._by_node = {drive.node: drive for drive in self.drives}

    def receive(self, message: CanFrame, now: float) -> list[CanFrame]:
        service, node = message.id & 0x780, message.id & 0x7F
        if message.id == Service.SYNC:
            replies = [frame for drive in self.drives for frame in drive.on_sync(self.has_power)]
            if all(drive.state == DriveState.ENABLED for drive in self.drives):
                self.witness.see([drive.target for drive in self.drives], now)
            return replies
        if message.id == Service.NMT and len(message.data) == 2:
            command, node = message.data
            addressed = (drive for drive in self.drives if node in (0, drive.node))
            return [frame for drive in addressed for frame in drive.on_network_command(command)]
        if service == Service.HEARTBEAT:
            for drive in self.drives:
                drive.on_heartbeat(node, now)
        return (
            self._by_node[node].on_request(service, message.data) if node in self._by_node else []
        )

    def advance(self, now: float) -> list[CanFrame]:
        return [frame for drive in self.drives for frame in drive.advance(self.has_power, now)]

    def report(self) -> dict[str, Any]:
        return {
            **self.witness.report(),
            "powered": any(drive.state == DriveState.ENABLED for drive in self.drives),
            "speed": max(abs(drive.servo.speed) for drive in self.drives),
            "positions": [drive.servo.position for drive in self.drives],
        }
