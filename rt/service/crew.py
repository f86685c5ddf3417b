"""The bus processes, which serve a rig from a start until a fault, and the shared memory."""

import os
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection

from jounce.core.kernel import kernel
from jounce.drivers.interface import Phase, Role
from jounce.drivers.links import Link
from jounce.drivers.transports import open_link
from jounce.models.motion.hexapod import LEGS
from jounce.rt.bus import Bus, run_bus
from jounce.rt.clock import SECOND
from jounce.rt.device import PARKED
from jounce.rt.messages import Memory, Order, OrderRing, read_note
from jounce.rt.rig import Rig
from jounce.rt.ring import peek, publish
from jounce.rt.service import host
from jounce.rt.service.processes import Child, sleep_for
from jounce.rt.states import Command, Fault, describe_fault

BUS_SILENCE = 15 * SECOND  # in standby, where opening a link may block for ten seconds


@kernel
def publish_order(ring: OrderRing, order: Order, now: int) -> None:
    publish(ring, order, now)


class Crew:
    def __init__(self, rig: Rig, links: dict[str, Link], *, is_recovery: bool) -> None:
        self.rig, self.is_recovery = rig, is_recovery
        self.cores, self.memory, self.order = host.cores_for(rig), Memory.create(), Order()
        self._started = time.monotonic_ns()
        self.buses = {
            name: self.spawn(f"bus:{name}", partial(self._run_bus, name, links[name], os.getpid()))
            for name in rig.buses
        }

    def spawn(self, name: str, work: Callable[[Connection], None]) -> Child:
        self.send(Command.NONE)
        return Child(name, self.cores.others, work)

    def _run_bus(self, name: str, link: Link, supervisor: int, pipe: Connection) -> None:
        connect = partial(open_link, link)
        bus = Bus(name, self.rig, self.memory, connect, is_recovery=self.is_recovery)
        host.promote(self.cores.buses, max(host.BUS_PRIORITY[d.role] for d in bus.devices))
        run_bus(bus, supervisor)

    def send(self, command: Command) -> None:
        """With no command it is a heartbeat."""
        if command != Command.NONE:
            self.order.command, self.order.number = command, self.order.number + 1
        publish_order(self.memory.supervisor.writable.orders, self.order, time.monotonic_ns())

    def devices(self) -> dict[str, dict[str, str]]:
        """Each one's phase, and what it is waiting for or why it failed."""
        found, now = {}, time.monotonic_ns()
        for role, spec in self.rig.devices():
            station = self.memory.buses.read_only.stations[role]
            report, note = peek(station), read_note(station)
            phase = Phase(report.phase).name.lower()
            if now - report.stamp.time > self.rig.timeout(spec.bus) * SECOND:
                phase, note = "silent", note or "its bus is not running"
            found[role.key] = {"phase": phase, "note": note}
        return found

    def waiting_for(self) -> list[str]:
        return [
            f"{name}: {device['note'] or 'it is powering down'}"
            for name, device in self.devices().items()
            if device["phase"] != "ready"
        ]

    def lost_bus(self) -> str:
        """In standby nobody else would call it a fault."""
        if self.has_ended:
            return ""
        for role, spec in self.rig.devices():
            heard = max(self._started, peek(self.memory.buses.read_only.stations[role]).stamp.time)
            if not self.buses[spec.bus].is_alive or time.monotonic_ns() - heard > BUS_SILENCE:
                return describe_fault(Fault.BUS_SILENT, role)
        return ""

    @property
    def is_cab_raised(self) -> bool:
        """As far as a base that is at rest can tell."""
        base, report = self.rig.base, peek(self.memory.buses.read_only.stations[Role.BASE])
        can_tell = report.phase == Phase.READY and not (
            base.device.homes or base.device.parks_itself
        )
        return bool(can_tell and max(list(report.feedback)[:LEGS]) > base.park + PARKED)

    @property
    def has_ended(self) -> bool:
        return self.memory.supervisor.read_only.is_closing

    def end(self) -> None:
        """Let every device power down first."""
        sleep_for(lambda: all(device["phase"] != "enabled" for device in self.devices().values()))
        self.memory.supervisor.writable.is_closing = True
        sleep_for(lambda: not any(bus.is_alive for bus in self.buses.values()))
        for bus in self.buses.values():
            bus.end(0)
