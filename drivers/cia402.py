"""CiA 402 servo drives in cyclic synchronous position mode, one per axis."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from jounce.core.schema import Acceleration, KeyProblem, Length, Number, Positive, Word
from jounce.drivers import canopen
from jounce.drivers.canopen import PDO, SDO, Control, DriveState, Object, Service
from jounce.drivers.interface import CanFrame, DeviceSpec, Driver, Phase, Timing

CONTROLLER_NODE = 127
RETRY = 2.0  # s before a silent drive's set-up starts again

_TOWARDS_ENABLED = {
    DriveState.DISABLED: Control.SHUT_DOWN,
    DriveState.READY: Control.SWITCH_ON,
    DriveState.SWITCHED_ON: Control.ENABLE,
    DriveState.ENABLED: Control.ENABLE,
}


class Cia402Spec(DeviceSpec):
    link = "can"
    driver: Word[Literal["cia402"]]
    nodes: list[Annotated[int, Field(ge=1, lt=CONTROLLER_NODE)]]
    counts_per_metre: Annotated[Number, Field(ge=-1e8, le=1e8)]
    following_error: Positive[Length] = 0.03
    quick_stop: Annotated[Acceleration, Field(gt=0, le=40)]

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if len(set(self.nodes)) < len(self.nodes):
            raise KeyProblem("each drive needs a node number of its own", "nodes")
        if abs(self.counts_per_metre) < 1e4:
            message = "is too coarse for smooth motion; is it per millimetre?"
            raise KeyProblem(message, "counts_per_metre")
        return self

    @property
    def can_ids(self) -> set[int]:
        nodes = (0, *self.nodes, CONTROLLER_NODE)
        return {service + node for service in Service for node in nodes}

    def make_driver(self, timing: Timing) -> Driver:
        return Cia402(self, timing)


class Setting(NamedTuple):
    entry: Object
    value: int
    is_optional: bool = False  # the profile lets a drive leave this object out


@dataclass
class _Drive:
    node: int
    settings: deque[Setting] = field(default_factory=deque)  # still to write
    outbox: list[CanFrame] = field(default_factory=list)
    heard: float = -math.inf
    state: DriveState | None = None  # until its first status arrives
    is_started: bool = False
    was_enabled: bool = False
    dropped_out: bool = False
    control: Control = Control.DISABLE_VOLTAGE


class Cia402(Driver):
    def __init__(self, spec: Cia402Spec, timing: Timing) -> None:
        super().__init__(timing, len(spec.nodes))
        self._spec = spec
        self._drives = [_Drive(node) for node in spec.nodes]
        self._axis_of = {node: axis for axis, node in enumerate(spec.nodes)}
        self._next_heartbeat = -math.inf

    def receive(self, message: CanFrame, now: float) -> None:
        service, axis = message.id & 0x780, self._axis_of.get(message.id & 0x7F)
        if axis is None:
            return
        drive, data = self._drives[axis], message.data
        if service == Service.TPDO and len(data) == PDO.size and drive.is_started:
            status, counts = PDO.unpack(data)
            drive.state, drive.heard = canopen.drive_state(status), now
            self.feedback[axis] = counts / self._spec.counts_per_metre
        elif service == Service.HEARTBEAT and data == canopen.BOOT_UP:
            self._on_boot(drive, now)
        elif service == Service.SDO_REPLY and len(data) == SDO.size and drive.settings:
            self._on_reply(drive, data, now)
        elif service == Service.EMERGENCY and self.phase != Phase.STARTING and any(data[:2]):
            self.fail(f"drive {drive.node} reports error {int.from_bytes(data[:2], 'little'):#06x}")

    def cycle(self, enable: bool, command: Sequence[float], now: float) -> list[CanFrame]:
        frames = self._start_up(now) if self.phase == Phase.STARTING else []
        enable = enable and self.phase != Phase.STARTING
        for drive, target, position in zip(self._drives, command, self.feedback, strict=False):
            self.expect_news(drive.heard, now, f"status from drive {drive.node}")
            if drive.is_started:
                drive.control = self._control(drive, enable)
                if drive.was_enabled and abs(target - position) > self._spec.following_error:
                    self.fail(f"drive {drive.node} is {abs(target - position) * 1000:.0f} mm off")
                counts = round((target if enable else position) * self._spec.counts_per_metre)
                frames.append(CanFrame(Service.RPDO + drive.node, PDO.pack(drive.control, counts)))
        frames.append(CanFrame(Service.SYNC))
        if now >= self._next_heartbeat:
            self._next_heartbeat = now + self.timing.timeout / 4
            frames.append(CanFrame(Service.HEARTBEAT + CONTROLLER_NODE, canopen.OPERATIONAL))

        if self.phase != Phase.STARTING:
            enabled = [drive.state == DriveState.ENABLED for drive in self._drives]
            self.phase = Phase.ENABLED if (all if enable else any)(enabled) else Phase.READY
        return frames

    def _control(self, drive: _Drive, enable: bool) -> Control:
        is_enabled = drive.state == DriveState.ENABLED
        if drive.was_enabled and enable and not is_enabled:
            drive.dropped_out = True
            self.fail(f"drive {drive.node} left its enabled state by itself")
        drive.was_enabled = enable and is_enabled
        if drive.dropped_out:  # "enable" would restart it, and "disable" would cut its braking
            return Control.QUICK_STOP
        if drive.state == DriveState.FAULT:
            if self.phase != Phase.STARTING:
                self.fail(f"drive {drive.node} has a fault")
            elif drive.control != Control.RESET_FAULT:  # left over from before; acts on the edge
                return Control.RESET_FAULT
        if enable and drive.state in _TOWARDS_ENABLED:
            return _TOWARDS_ENABLED[drive.state]
        if drive.state == DriveState.QUICK_STOPPING:
            return Control.QUICK_STOP
        return Control.SWITCH_ON if is_enabled else Control.DISABLE_VOLTAGE

    def _start_up(self, now: float) -> list[CanFrame]:
        frames = []
        for drive in self._drives:
            if now - drive.heard > RETRY:
                drive.heard, drive.is_started, drive.state = now, False, None
                frames.append(_nmt(canopen.NMT_RESET_COMMUNICATION, drive))
            frames += drive.outbox
            drive.outbox.clear()
        if late := [str(d.node) for d in self._drives if d.state != DriveState.DISABLED]:
            self.waiting_for = f"drive {', '.join(late)} to answer and be free of faults"
        else:
            self.phase = Phase.READY
        return frames

    def _on_boot(self, drive: _Drive, now: float) -> None:
        if self.phase != Phase.STARTING:
            drive.dropped_out = True
            self.fail(f"drive {drive.node} restarted")
            return
        drive.heard, drive.is_started, drive.state = now, False, None
        drive.settings = deque(self._settings(drive.node))
        drive.outbox = [_write(drive)]

    def _on_reply(self, drive: _Drive, data: bytes, now: float) -> None:
        kind, address, sub_index, code = SDO.unpack(data)
        entry, _, is_optional = drive.settings[0]
        if (address, sub_index) != entry[:2]:
            return
        if kind != canopen.SDO_WRITTEN and not (is_optional and code == canopen.NO_SUCH_OBJECT):
            self.fail(f"drive {drive.node} refused object {address:#x}:{sub_index} ({code:#010x})")
            return
        drive.settings.popleft()
        drive.heard, drive.is_started = now, not drive.settings
        drive.outbox.append(_write(drive) if drive.settings else _nmt(canopen.NMT_START, drive))

    def _settings(self, node: int) -> list[Setting]:
        period, exponent = round(self.timing.period * 1e4), -4
        if period % 10 == 0:
            period, exponent = period // 10, -3
        deceleration = round(self._spec.quick_stop * abs(self._spec.counts_per_metre))
        watched = CONTROLLER_NODE << 16 | round(self.timing.timeout * 1000)
        sent, received = (
            (canopen.CONTROL_WORD, canopen.TARGET),
            (canopen.STATUS_WORD, canopen.POSITION),
        )
        return [
            Setting(canopen.HEARTBEAT_CONSUMER, watched),
            Setting(canopen.ON_LOST_CONNECTION, 3, is_optional=True),  # quick stop
            Setting(canopen.QUICK_STOP_OPTION, 2, is_optional=True),  # on its ramp, then disable
            Setting(canopen.QUICK_STOP_DECELERATION, deceleration),
            Setting(canopen.MODE, canopen.CYCLIC_POSITION),
            Setting(canopen.PERIOD_VALUE, period),
            Setting(canopen.PERIOD_EXPONENT, exponent),
            *_mapping(canopen.RPDO_SETTINGS, Service.RPDO + node, sent),
            *_mapping(canopen.TPDO_SETTINGS, Service.TPDO + node, received),
        ]


def _mapping(address: int, can_id: int, entries: Sequence[Object]) -> list[Setting]:
    """Switch a PDO off, map it, and switch it on again to act at every SYNC."""
    identifier, table = Object(address, 1, 4), address + canopen.MAPPING_OFFSET
    can_id |= canopen.NO_REMOTE_REQUESTS
    return [
        Setting(identifier, can_id | canopen.PDO_OFF),
        Setting(Object(address, 2, 1), 1),
        Setting(Object(table, 0, 1), 0),
        *(Setting(Object(table, n, 4), entry.mapping) for n, entry in enumerate(entries, start=1)),
        Setting(Object(table, 0, 1), len(entries)),
        Setting(identifier, can_id),
    ]


def _write(drive: _Drive) -> CanFrame:
    (address, sub_index, size), value, _ = drive.settings[0]
    request = SDO.pack(canopen.SDO_WRITE[size], address, sub_index, value % 256**size)
    return CanFrame(Service.SDO_REQUEST + drive.node, request)


def _nmt(command: int, drive: _Drive) -> CanFrame:
    return CanFrame(Service.NMT, bytes([command, drive.node]))
