"""The supervisor: start every process, arm, keep watch, and see that all of them end."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Protocol

from jounce.core.errors import InputError
from jounce.core.kernel import kernel, prepare
from jounce.core.output import create
from jounce.drivers.transports import Link
from jounce.rt import host
from jounce.rt.bus import Bus, run_bus
from jounce.rt.frame import frame_columns
from jounce.rt.loop import make_loop, run_loop
from jounce.rt.messages import Memory, Order, OrderRing, read_note
from jounce.rt.processes import Child, catching_stop_signals
from jounce.rt.provenance import describe
from jounce.rt.recorder import FrameReader, run_recorder
from jounce.rt.ring import publish
from jounce.rt.states import Command, Fault, State, describe_fault
from jounce.rt.tally import Tally
from jounce.rt.world import Setup, build_world

PERIOD = 0.1  # s between the supervisor's heartbeats
START_UP = 15.0  # s for the emulator and the loop to start, and for emulated devices to be ready
WIND_DOWN = 5.0  # s for the other processes to end, once the loop or every bus has


class Operator(Protocol):
    """Whoever is at the controls."""

    def tell(self, line: str) -> None: ...

    def show(self, tally: Tally, waiting_for: list[str]) -> None: ...

    def wants_to_arm(self) -> bool:
        """Asked while a real rig is ready. True only for a fresh, deliberate request."""


@kernel
def publish_order(ring: OrderRing, order: Order, now: int) -> None:
    publish(ring, order, now)


class Supervisor:
    def __init__(self, setup: Setup) -> None:
        """Check, compile and settle. Nothing is started yet."""
        self._setup, self._rig = setup, setup.rig
        _require_cab_controls(setup)
        self._cores = host.plan_cores(
            os.sched_getaffinity(0), host.isolated_cores(), setup.rig.core
        )
        self._world, self._memory = build_world(setup, is_raised=False), Memory.create()
        self._columns = frame_columns(setup.scenario.vehicle, setup.rig, with_clock=True)
        self._frames = FrameReader(self._memory.loop.read_only.frames, self._columns)
        self._order, self._tally = Order(), Tally(setup.rig)
        self._children: dict[str, Child] = {}
        self._should_stop = False
        self._troubles: list[str] = []
        prepare(run_loop, *self._loop_arguments())
        prepare(publish_order, self._memory.supervisor.writable.orders, self._order, 0)
        Bus(next(iter(setup.rig.buses)), setup.rig, self._memory, 0)  # loads its kernels
        for library in ("can", "serial", "pymodbus.client"):  # once, rather than in each child
            import_module(library)

    def run(
        self, operator: Operator, out: Path | None = None, force: bool = False
    ) -> dict[str, Any]:
        """Run the ride to its end, and return its summary."""
        affinity = os.sched_getaffinity(0)
        with catching_stop_signals(self.stop):
            try:
                self._start(operator, out, force)
                os.sched_setaffinity(0, self._cores.others)
                self._supervise(operator)
            finally:
                devices = self._finish()
                os.sched_setaffinity(0, affinity)
        summary = {**self._tally.summary(), "faults": self._faults()}
        return {**summary, "emulator": devices} if devices else summary

    def stop(self) -> None:
        """Park the rig and end the run."""
        self._should_stop = True

    def _start(self, operator: Operator, out: Path | None, force: bool) -> None:
        links = {name: bus.link for name, bus in self._rig.buses.items()}
        if self._rig.emulated:
            links = self._spawn("emulator", self._emulate).hear(START_UP)
            if not isinstance(links, dict):
                raise InputError(f"the emulated rig did not start: {links or 'it timed out'}")
        loop = self._spawn("loop", self._run_loop)
        if missing := loop.hear(START_UP):
            if host.REAL_TIME in missing and not self._rig.emulated:
                raise InputError("a real rig needs real-time priority; grant this user rtprio 80")
            operator.tell(host.advice(missing))
        if out:
            ring, metadata = self._memory.loop.read_only.frames, describe(self._setup, "run")
            with create(out, force) as file:
                sentinel = loop.process.sentinel
                self._spawn(
                    "recorder",
                    lambda _: run_recorder(ring, self._columns, metadata, file, sentinel),
                )
        for name, link in links.items():
            self._spawn(f"bus:{name}", self._bus_runner(name, link))

    def _spawn(self, name: str, work: Callable[[Connection], None]) -> Child:
        self._send(Command.NONE)
        child = self._children[name] = Child(name, self._cores.others, work)
        return child

    def _loop_arguments(self) -> tuple[Any, ...]:
        memory = self._memory
        regions = (memory.loop.writable, memory.buses.read_only, memory.supervisor.read_only)
        return make_loop(self._rig, time.monotonic_ns()), self._world, *regions

    def _run_loop(self, pipe: Connection) -> None:
        arguments = self._loop_arguments()
        pipe.send(host.promote(self._cores.loop, host.LOOP_PRIORITY))
        run_loop(*arguments)

    def _bus_runner(self, name: str, link: Link) -> Callable[[Connection], None]:
        def run(pipe: Connection) -> None:
            bus = Bus(name, self._rig, self._memory, time.monotonic_ns())
            host.promote(self._cores.buses, max(host.BUS_PRIORITY[d.role] for d in bus.devices))
            run_bus(bus, link)

        return run

    def _emulate(self, pipe: Connection) -> None:
        from jounce.rt.emulation import run_emulator

        host.promote(self._cores.others, host.EMULATOR_PRIORITY, lock=False)
        run_emulator(self._rig, pipe)

    def _supervise(self, operator: Operator) -> None:
        started, loop = time.monotonic(), self._children["loop"].process
        while loop.is_alive() and any(bus.process.is_alive() for bus in self._buses()):
            self._read_frames()
            waiting_for = self._waiting_for()
            is_waiting = self._tally.now("state") == State.STANDBY and not self._tally.ticks
            if is_waiting and self._rig.emulated and time.monotonic() - started > START_UP:
                self._troubles.append(f"the rig did not get ready: {'; '.join(waiting_for)}")
                return
            self._check_recorder()
            operator.show(self._tally, waiting_for if is_waiting else [])
            may_arm = is_waiting and not waiting_for and not self._should_stop
            if may_arm and (self._rig.emulated or operator.wants_to_arm()):
                self._send(Command.ARM)
            else:
                self._send(Command.STOP if self._should_stop else Command.NONE)
            loop.join(PERIOD)

    def _buses(self) -> list[Child]:
        return [child for name, child in self._children.items() if name.startswith("bus:")]

    def _read_frames(self) -> None:
        for channels in self._frames.read():
            self._tally.add(channels)

    def _waiting_for(self) -> list[str]:
        stations = self._memory.buses.read_only.stations
        notes = {
            role: read_note(stations[role]) if stations[role].head else "its bus to start"
            for role, _ in self._rig.devices()
        }
        return [f"{role.name.lower()}: {note}" for role, note in notes.items() if note]

    def _check_recorder(self) -> None:
        recorder = self._children.get("recorder")
        if recorder and recorder.process.exitcode and not self._order.fault:
            self._order.fault = Fault.RECORDER_LOST
            self._troubles.append(
                f"{describe_fault(Fault.RECORDER_LOST, 0)}: {recorder.hear(0) or 'it was killed'}"
            )

    def _send(self, command: Command) -> None:
        order = self._order
        if command != Command.NONE:
            order.command, order.number = command, order.number + 1
        publish_order(self._memory.supervisor.writable.orders, order, time.monotonic_ns())

    def _finish(self) -> dict[str, Any] | None:
        """Whatever went wrong here, a sound rig still parks. Return the emulator's report."""
        if loop := self._children.get("loop"):
            while loop.process.is_alive() and any(bus.process.is_alive() for bus in self._buses()):
                self._send(Command.STOP)
                loop.process.join(PERIOD)
            self._send(Command.STOP)
        deadline = time.monotonic() + WIND_DOWN
        for name, child in self._children.items():
            if name != "emulator":
                child.end(
                    WIND_DOWN * 6 if name == "recorder" else max(0, deadline - time.monotonic())
                )
        self._read_frames()
        self._check_recorder()
        if not (emulator := self._children.get("emulator")):
            return None
        with suppress(OSError):
            emulator.pipe.send("report")
        report = emulator.hear(WIND_DOWN)
        emulator.end(1.0)
        return report if isinstance(report, dict) else None

    def _faults(self) -> list[str]:
        """The loop's fault, or the buses' if the loop is what failed; then anything else."""
        stations = self._memory.buses.read_only.stations
        found = [(self._tally.now("fault"), self._tally.now("fault.device"))]
        for role, _ in self._rig.devices():
            report = stations[role].slots[stations[role].head % len(stations[role].slots)]
            found.append((report.fault, report.device))
        if self._children["loop"].process.exitcode:
            found.append((Fault.LOOP_SILENT, 0))
        fault, device = next((entry for entry in found if entry[0]), (Fault.NONE, 0))
        if fault in (Fault.NONE, Fault.RECORDER_LOST):
            return self._troubles
        detail = f": {read_note(stations[device])}" if fault == Fault.DEVICE else ""
        return [describe_fault(fault, device) + detail, *self._troubles]


def _require_cab_controls(setup: Setup) -> None:
    driver, rig = setup.scenario.driver, setup.rig
    if (driver.steering == "cab" and not rig.wheel) or (driver.speed == "cab" and not rig.pedals):
        raise InputError(
            f"{setup.name}: driver: the rig has no wheel or pedals to drive with; add them"
        )
