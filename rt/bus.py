"""One bus: its drivers, its guard, and the cycle that joins them to a transport."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from jounce.core.constants import TICK_NS
from jounce.core.kernel import kernel, prepare
from jounce.core.records import words
from jounce.drivers.interface import Phase
from jounce.drivers.transports import Link, LinkError, Transport
from jounce.rt.clock import GRID_PHASE, SECOND, sleep_until
from jounce.rt.guard import guard_cycle, make_guard
from jounce.rt.limiter import seed
from jounce.rt.messages import Memory, Report, Station, write_note
from jounce.rt.rig import Rig
from jounce.rt.ring import publish
from jounce.rt.states import Fault, Role
from jounce.rt.watch import latch

LAG = 40_000  # ns after a tick's deadline at which a bus wakes, for the tick to have been computed
POWER_DOWN = SECOND // 2  # the longest to wait for devices to confirm that they are off


@kernel
def _publish_report(station: Station, report: Report, now: int) -> None:
    publish(station, report, now)


class _Device:
    """A driver, and its end of shared memory."""

    def __init__(self, bus: "Bus", role: Role, rig: Rig, memory: Memory) -> None:
        spec = dict(rig.devices())[role]
        self.role, self.driver = role, spec.make_driver(rig.timing(spec.bus))
        self.station, self.report = memory.buses.writable.stations[role], Report()
        self._feedback = words(self.report.feedback).view(np.float64)[: len(self.driver.feedback)]
        self._limiters, self._watch, self._note = bus.guard.limiters, bus.guard.watch, ""

    def command(self) -> Sequence[float]:
        if self.role == Role.WHEEL:
            return [self._limiters.wheel.torque]
        if self.role in (Role.BASE, Role.TABLE):
            limiter = self._limiters.base if self.role == Role.BASE else self._limiters.table
            positions: list[float] = (
                words(limiter.position).view(np.float64)[: limiter.count].tolist()
            )
            return positions
        return []

    def tell(self, now: int) -> None:
        driver, report, watch = self.driver, self.report, self._watch
        note = driver.fault or (driver.waiting_for if driver.phase == Phase.STARTING else "")
        if note != self._note:
            self._note = note
            write_note(self.station, note)
        if driver.fault:
            latch(watch, Fault.DEVICE, self.role)
        report.phase, report.fault, report.device = driver.phase, watch.fault, watch.device
        self._feedback[:] = driver.feedback
        _publish_report(self.station, report, now)


class Bus:
    """It reads no clock, so tests can step it on a simulated one."""

    def __init__(self, name: str, rig: Rig, memory: Memory, now: int) -> None:
        self.timing = rig.timing(name)
        self.period = round(self.timing.period * SECOND)
        self.guard = make_guard(rig, name, now)
        self.devices = [_Device(self, role, rig, memory) for role, _ in rig.devices(name)]
        # Buses take turns, so that none waits for another on a core that they share.
        turn = 1 + 2 * self.devices[0].role if self.period > 2 * TICK_NS else 0
        self.phase = GRID_PHASE + turn * TICK_NS
        self.is_finished = False
        self._regions = (memory.loop.read_only, memory.buses.read_only)
        self._last_cycle = self._done_at = 0
        prepare(guard_cycle, self.guard, *self._regions, 0)
        prepare(_publish_report, self.devices[0].station, self.devices[0].report, 0)

    def next_due(self, now: int) -> int:
        """The grid is the monotonic clock's own, so every process agrees on it."""
        return now + self.period - (now - self.phase) % self.period

    def cycle(self, transport: Transport, due: int) -> None:
        guard, seconds = self.guard, due / SECOND
        if self._last_cycle and due - self._last_cycle > guard.timeout:
            self._wake_from_freeze()
        self._last_cycle = due
        try:
            for message in transport.receive():
                for device in self.devices:
                    device.driver.receive(message, seconds)
        except LinkError as error:
            self.fail(error, due)
        guard_cycle(guard, *self._regions, due)

        enable, outgoing = guard.enable, list[Any]()
        for device in self.devices:
            outgoing += device.driver.cycle(enable, device.command(), seconds)
        try:
            transport.send(outgoing)
        except LinkError as error:
            self.fail(error, due)
        for device in self.devices:
            device.tell(due)

        if guard.is_done:
            self._done_at = self._done_at or due
            is_off = all(device.driver.phase != Phase.ENABLED for device in self.devices)
            self.is_finished = is_off or due - self._done_at > POWER_DOWN

    def fail(self, error: LinkError, now: int) -> None:
        for device in self.devices:
            device.driver.fail(f"its link is down: {error}")
            device.tell(now)

    def _wake_from_freeze(self) -> None:
        """The devices have stopped by themselves. A stop ramp now would set them off again."""
        latch(self.guard.watch, Fault.BUS_SILENT, self.devices[0].role)
        limiters = self.guard.limiters
        seed(limiters.base, limiters.base.position)
        seed(limiters.table, limiters.table.position)
        limiters.wheel.torque = 0.0


def run_bus(bus: Bus, link: Link) -> None:
    try:
        transport = link.open(bus.timing)
    except LinkError as error:
        bus.fail(error, time.monotonic_ns())
        return
    try:
        while not bus.is_finished:
            sleep_until(bus.next_due(time.monotonic_ns() - LAG) + LAG)
            bus.cycle(transport, bus.next_due(time.monotonic_ns() - LAG) - bus.period)
    finally:
        transport.close()
