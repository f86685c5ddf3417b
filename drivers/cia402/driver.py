"""The cycle: one target for each drive and then SYNC, with each drive's state machine."""

import math
from collections import deque
from collections.abc import Sequence

from jounce.drivers.cia402 import words
from jounce.drivers.cia402.errands import DriveError, Errand, Node
from jounce.drivers.cia402.spec import CONTROLLER_NODE, Cia402Spec
from jounce.drivers.cia402.words import PDO, SDO, Control, DriveState, Service
from jounce.drivers.interface import CanFrame, Driver, Phase, Power, Wiring

SEND_QUEUE = 10  # frames: SocketCAN's default, which a cycle's burst must fit
STATUS_LAG = 4  # cycles for a control word to show in the status word, with room to spare

_SYNC = CanFrame(Service.SYNC)
_HEARTBEAT = CanFrame(Service.HEARTBEAT + CONTROLLER_NODE, words.OPERATIONAL)
_TOWARDS_ENABLED = {
    DriveState.DISABLED: Control.SHUT_DOWN,
    DriveState.READY: Control.SWITCH_ON,
    DriveState.SWITCHED_ON: Control.ENABLE,
    DriveState.ENABLED: Control.ENABLE,
}


class Drive:
    def __init__(self, number: int, spec: Cia402Spec, wiring: Wiring) -> None:
        self.node = Node(number, spec, wiring)
        self.name = f"drive {number}"
        self.errand: Errand[None] | None = self._start()
        self.is_started = False
        self.is_homed = spec.homing is None
        self.is_seeking = False  # its home switch, under its own control
        self.was_enabled = self.dropped_out = False
        self.heard = -math.inf
        self.state: DriveState | None = None  # until its first status arrives
        self.status = self.counts = self.target = 0
        self.control = Control.QUICK_STOP

    def _start(self) -> Errand[None]:
        yield from self.node.commission()
        self.is_started = True

    def home(self) -> Errand[None]:
        yield from self.node.select(words.HOMING)
        yield from [None] * STATUS_LAG
        if self.status & words.HOMING_STATUS != words.HOMED:  # as it stays until it loses power
            self.is_seeking = True
            yield from [None] * STATUS_LAG
            while self.status & words.HOMING_STATUS != words.HOMED:
                if self.status & words.MODE_ERROR:
                    raise DriveError("could not find its home; check its switch and method")
                yield None
            self.is_seeking = False
            yield from [None] * STATUS_LAG  # for the target to become the new position
        yield from self.node.select(words.CYCLIC_POSITION)
        self.is_homed = True


class Cia402(Driver):
    def __init__(self, spec: Cia402Spec, wiring: Wiring) -> None:
        super().__init__(wiring, len(spec.nodes))
        self._spec = spec
        self._drives = [Drive(node, spec, wiring) for node in spec.nodes]
        self._turns = deque(self._drives)
        self._senders = {
            service + node: (axis, service)
            for axis, node in enumerate(spec.nodes)
            for service in (Service.TPDO, Service.HEARTBEAT, Service.SDO_REPLY, Service.EMERGENCY)
        }

    def receive(self, message: CanFrame, now: float) -> list[CanFrame]:
        if message.id not in self._senders:
            return []
        axis, service = self._senders[message.id]
        drive, data = self._drives[axis], message.data
        if service == Service.TPDO and len(data) == PDO.size and drive.is_started:
            drive.status, drive.counts = PDO.unpack(data)
            drive.state, drive.heard = words.drive_state(drive.status), now
            self.feedback[axis] = drive.counts / self._spec.counts_per_metre + self._spec.zero
        elif service == Service.SDO_REPLY and len(data) == SDO.size and drive.errand:
            drive.node.replies.append(data)
        elif service == Service.HEARTBEAT and data == words.BOOT_UP:
            if drive.is_started:
                self._drop(drive, "restarted")
            drive.node.has_booted = True
        elif service == Service.EMERGENCY and len(data) == words.EMERGENCY.size:
            code, _ = words.EMERGENCY.unpack(data)
            if code and self.phase != Phase.STARTING:
                self.fail(f"{drive.name} reports {words.describe_emergency(code)}")
        return []

    def cycle(self, power: Power, command: Sequence[float], now: float) -> list[CanFrame]:
        frames, scale, zero = [], self._spec.counts_per_metre, self._spec.zero
        is_following = self.phase == Phase.ENABLED and power.is_on
        for drive, position in zip(self._drives, command, strict=True):
            if drive.state is None:
                continue  # with no position there is no safe target
            self._supervise(drive, power, now)
            drive.control = self._control(drive, power)
            if not drive.is_homed or self.phase == Phase.STARTING:
                drive.target = drive.counts
            elif is_following or drive.state != DriveState.ENABLED:  # else it waits for the others
                drive.target = max(-(2**31), min(2**31 - 1, round((position - zero) * scale)))
            pdo = PDO.pack(drive.control, drive.target)
            frames.append(CanFrame(Service.RPDO + drive.node.number, pdo))
        frames += [_SYNC, _HEARTBEAT]
        self._update_phase(power)
        return frames + self._run_errands(power, max(1, SEND_QUEUE - len(frames)))

    def _drop(self, drive: Drive, what: str) -> None:
        drive.dropped_out = True
        self.fail(f"{drive.name} {what}")

    def _supervise(self, drive: Drive, power: Power, now: float) -> None:
        is_enabled = drive.state == DriveState.ENABLED
        if self.phase == Phase.STARTING:
            return
        if now - drive.heard > self.wiring.timeout:
            self._drop(drive, "has stopped answering; check cable and power")
        elif drive.state in (DriveState.FAULT, DriveState.REACTING_TO_FAULT):
            self._drop(drive, "has a fault")
        elif drive.was_enabled and power.is_on and not is_enabled:
            self._drop(drive, "left its enabled state by itself")
        elif is_enabled and drive.is_homed and drive.status & words.MODE_ERROR:
            self.fail(f"{drive.name} reports a following error")
        drive.was_enabled = power.is_on and is_enabled

    def _control(self, drive: Drive, power: Power) -> Control:
        """A quick stop is the word for doing nothing, since it never cuts a drive's braking."""
        state = drive.state
        if self.phase == Phase.STARTING:  # a fault left from before clears on the word's edge
            is_due = state == DriveState.FAULT and drive.control != Control.RESET_FAULT
            return Control.RESET_FAULT if is_due else Control.QUICK_STOP
        if drive.dropped_out:  # "enable" would restart it
            return Control.QUICK_STOP
        if drive.was_enabled and (drive.is_homed or power == Power.ON):
            return Control.HOME if drive.is_seeking else Control.ENABLE
        if power == Power.ON and state in _TOWARDS_ENABLED:
            return _TOWARDS_ENABLED[state]
        if power == Power.ON and state == DriveState.QUICK_STOPPING and self.wiring.sinks:
            return Control.ENABLE  # it has been holding the cab up
        may_let_go = state == DriveState.ENABLED and power == Power.OFF and drive.is_homed
        return Control.SWITCH_ON if may_let_go else Control.QUICK_STOP

    def _update_phase(self, power: Power) -> None:
        if self.phase != Phase.STARTING:
            enabled = [d.state == DriveState.ENABLED and d.is_homed for d in self._drives]
            is_enabled = all(enabled) or (self.phase == Phase.ENABLED and any(enabled))
            self.phase = Phase.ENABLED if is_enabled else Phase.READY
            return
        at_rest = [DriveState.DISABLED, *[DriveState.QUICK_STOPPING] * self.wiring.sinks]
        if late := [str(d.node.number) for d in self._drives if d.state not in at_rest]:
            self.waiting_for = f"drive {', '.join(late)} to answer and be free of faults"
        else:
            self.phase = Phase.READY

    def _run_errands(self, power: Power, room: int) -> list[CanFrame]:
        """The drives take turns where the send queue has no room for all of them."""
        frames: list[CanFrame] = []
        are_enabled = all(drive.was_enabled for drive in self._drives)
        for _ in self._drives:
            drive = self._turns[0]
            self._turns.rotate(-1)
            if drive.is_started and not drive.is_homed:  # together, or not at all
                if are_enabled and power == Power.ON:
                    drive.errand = drive.errand or drive.home()
                else:
                    drive.errand, drive.is_seeking = None, False
            if drive.errand and (frame := self._advance(drive, drive.errand)):
                frames.append(frame)
                if len(frames) == room:
                    break
        return frames

    def _advance(self, drive: Drive, errand: Errand[None]) -> CanFrame | None:
        try:
            return next(errand)
        except StopIteration:
            drive.errand = None
        except DriveError as error:
            drive.errand = None
            self._drop(drive, str(error))
        return None
