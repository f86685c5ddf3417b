"""The cycle: one target for each drive and then SYNC, with each drive's state machine."""

import math
from collections import deque
from collections.abc import Sequence

from jounce.drivers.cia402 import words
from jounce.drivers.cia402.drive import Drive
from jounce.drivers.cia402.errands import DriveError, Errand
from jounce.drivers.cia402.spec import CONTROLLER_NODE, Cia402Spec
from jounce.drivers.cia402.words import PDO, SDO, Control, DriveState, Service
from jounce.drivers.interface import CanFrame, Driver, Phase, Power, Wiring

SEND_QUEUE = 10  # frames: SocketCAN's default, which a cycle's burst must fit
ENABLE_TIME = 2.5  # s

_SYNC = CanFrame(Service.SYNC)
_HEARTBEAT = CanFrame(Service.HEARTBEAT + CONTROLLER_NODE, words.OPERATIONAL)
_TOWARDS_ENABLED = {
    DriveState.DISABLED: Control.SHUT_DOWN,
    DriveState.READY: Control.SWITCH_ON,
    DriveState.SWITCHED_ON: Control.ENABLE,
    DriveState.ENABLED: Control.ENABLE,
}


class Cia402(Driver):
    def __init__(self, spec: Cia402Spec, wiring: Wiring) -> None:
        super().__init__(wiring, len(spec.nodes))
        self._spec = spec
        self._drives = [Drive(node, spec, wiring) for node in spec.nodes]
        self._turns, self._is_odd, self._enabled_by = deque(self._drives), False, math.inf
        # Each cycle that a drive misses makes the step longer that it is given afterwards.
        self._patience = max(wiring.timeout / 2, 2.5 * wiring.period)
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
            if drive.was_enabled and not is_following:
                pass  # it waits for the others. A target that followed it would let it sag away.
            elif not drive.is_homed or self.phase == Phase.STARTING:
                drive.target = drive.counts
            else:
                drive.target = max(-(2**31), min(2**31 - 1, round((position - zero) * scale)))
            pdo = PDO.pack(drive.control, drive.target)
            frames.append(CanFrame(Service.RPDO + drive.node.number, pdo))
        self._update_phase(power)
        self._expect_enabled(power, now)
        frames.append(_SYNC)
        self._is_odd = not self._is_odd  # with eight drives, the heartbeat must share its place
        room = max(self._is_odd, SEND_QUEUE - len(frames) - 1)
        return [*frames, *self._run_errands(power, room), _HEARTBEAT][:SEND_QUEUE]

    def _expect_enabled(self, power: Power, now: float) -> None:
        late = [drive for drive in self._drives if not drive.was_enabled]
        if power != Power.ON or not late:
            self._enabled_by = now + ENABLE_TIME
        elif now > self._enabled_by:
            self.fail(f"{late[0].name} does not enable; check its supply and safety inputs")

    def _drop(self, drive: Drive, what: str) -> None:
        drive.dropped_out = True
        self.fail(f"{drive.name} {what}")

    def _supervise(self, drive: Drive, power: Power, now: float) -> None:
        is_enabled = drive.state == DriveState.ENABLED
        if self.phase == Phase.STARTING:
            return
        if now - drive.heard > self._patience:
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
            if len(frames) == room:
                break
            drive = self._turns[0]
            self._turns.rotate(-1)
            if drive.is_started and not drive.is_homed:  # together, or not at all
                if are_enabled and power == Power.ON:
                    drive.errand = drive.errand or drive.home(self._drives)
                else:
                    drive.abandon_homing()
            if drive.errand and (frame := self._advance(drive, drive.errand)):
                frames.append(frame)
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
