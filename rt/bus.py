"""One bus: its devices, its guard, and the cycle that joins them to a transport."""

import os
import time
from collections.abc import Callable
from typing import Any

from jounce.core.constants import TICK, TICK_NS
from jounce.core.kernel import prepare
from jounce.drivers.interface import Phase, Power, Role
from jounce.drivers.transports import LinkError, Transport
from jounce.rt.clock import GRID_PHASE, SECOND, sleep_until
from jounce.rt.device import Device, MovingDevice
from jounce.rt.guard import guard_cycle, make_guard
from jounce.rt.messages import Memory
from jounce.rt.rig import Rig

LAG = 40_000  # ns after a tick's deadline at which a bus wakes, for the tick to have been computed
READ_AHEAD = 1_000_000  # ns
RECONNECT = SECOND  # between tries to open a link
FAREWELL_PERIODS = 10  # for "off" to get through, once everything is at rest
POWER_DOWN = SECOND  # the longest to wait for devices to confirm it


def grid_phase(rig: Rig, bus: str) -> int:
    """In ns. Buses take turns, so that none waits for another on a core that they share."""
    first, _ = next(rig.devices(bus))
    return GRID_PHASE + (1 + 2 * first) * TICK_NS * (rig.buses[bus].period > 2 * TICK)


class Bus:
    """It reads no clock, so that it can be stepped on a simulated one."""

    def __init__(
        self,
        name: str,
        rig: Rig,
        memory: Memory,
        connect: Callable[[], Transport],
        *,
        is_recovery: bool = False,
    ) -> None:
        self.period = round(rig.buses[name].period * SECOND)
        self.guard = make_guard(rig, name)
        self.devices = [
            (MovingDevice if role in (Role.BASE, Role.TABLE) else Device)(
                role, rig, memory.buses.writable.stations[role], self.guard, is_recovery
            )
            for role, _ in rig.devices(name)
        ]
        self.is_urgent = any(device.spec.is_urgent for device in self.devices)
        # Positions count once a cycle, however they arrive.
        self._urgent = [d for d in self.devices if d.spec.is_urgent and type(d) is Device]
        self.phase = grid_phase(rig, name)
        self.is_dismissed = self.is_finished = False
        self._connect, self._connect_at = connect, 0
        self._transport: Transport | None = None
        self._link_trouble = "its link is not open yet"
        self._regions = (memory.loop.read_only, memory.buses.read_only)
        self._supervisor, self._done_at = memory.supervisor.read_only, 0
        prepare(guard_cycle, self.guard, *self._regions, 0)

    def next_due(self, now: int) -> int:
        """The grid is the monotonic clock's own, so every process agrees on it."""
        return now + self.period - (now - self.phase) % self.period

    def listen(self, wait: float, clock: Callable[[], int]) -> bool:
        """Before each cycle, take in what arrives within `wait` seconds. Return whether any did."""
        if not (messages := self._receive(wait)):
            return False
        now = clock()
        self._deliver(messages, now)
        for device in self._urgent:
            device.tell(now)
        return True

    def cycle(self, due: int) -> None:
        guard = self.guard
        guard_cycle(guard, *self._regions, due)
        power, outgoing = Power(guard.power), list[Any]()
        for device in self.devices:
            outgoing += device.cycle(power, due / SECOND)
        self._send(outgoing)
        for device in self.devices:
            if self._link_trouble:
                device.driver.fail(self._link_trouble)
            device.tell(due)

        if power.is_on:
            return
        if guard.watch.fault or self.is_dismissed or self._supervisor.is_closing:
            self._wind_down(due)
        elif self._link_trouble and due >= self._connect_at:
            self._reconnect(due)

    def close(self) -> None:
        if self._transport:
            self._transport.close()
        self._transport = None

    def _receive(self, wait: float) -> list[Any]:
        try:
            return self._transport.receive(wait) if self._transport else []
        except LinkError as error:
            self._fail(error)
            return []

    def _deliver(self, messages: list[Any], now: int) -> None:
        replies = []
        for message in messages:
            for device in self.devices:
                replies += device.driver.receive(message, now / SECOND)
        self._send(replies)

    def _send(self, messages: list[Any]) -> None:
        """A link that has failed is still tried, so that the stop ramp gets through if it can."""
        try:
            if self._transport and messages:
                self._transport.send(messages)
        except LinkError as error:
            self._fail(error)

    def _fail(self, error: LinkError) -> None:
        self._link_trouble = f"its link is down: {error}"

    def _reconnect(self, now: int) -> None:
        """Only while unpowered, since this may block."""
        self.close()
        self._connect_at = now + RECONNECT
        try:
            self._transport = self._connect()
        except LinkError as error:
            self._fail(error)
        else:
            self._link_trouble = ""
        for device in self.devices:
            device.restart()

    def _wind_down(self, now: int) -> None:
        self._done_at = self._done_at or now
        is_off = all(device.driver.phase != Phase.ENABLED for device in self.devices)
        waited = now - self._done_at
        self.is_finished = waited > (FAREWELL_PERIODS * self.period if is_off else POWER_DOWN)


def _listen_until(bus: Bus, wake: int) -> None:
    """Reading is done ahead of the cycle, so that it does not delay sending."""
    clock = time.monotonic_ns
    if not bus.is_urgent:
        sleep_until(wake - min(READ_AHEAD, bus.period // 4))
    has_news = bus.listen(max(0, wake - clock()) / SECOND * bus.is_urgent, clock)
    while has_news and bus.is_urgent and (wait := wake - clock()) > 0:
        has_news = bus.listen(wait / SECOND, clock)
    if clock() < wake:
        sleep_until(wake)
    elif clock() > wake + bus.period:  # after a stall, what is waiting shows who is still there
        bus.listen(0.0, clock)


def run_bus(bus: Bus, supervisor: int) -> None:
    """Until it has stopped after a fault, is dismissed, or is idle with its supervisor gone."""
    try:
        while not bus.is_finished:
            bus.is_dismissed = os.getppid() != supervisor
            _listen_until(bus, bus.next_due(time.monotonic_ns() - LAG) + LAG)
            bus.cycle(bus.next_due(time.monotonic_ns() - LAG) - bus.period)
    finally:
        bus.close()
