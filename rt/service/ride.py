"""One ride: the loop, recorder and loader, from standby until the rig is parked or faulted."""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from jounce.core.kernel import prepare
from jounce.drivers.transports import open_link
from jounce.rt.bus import Bus
from jounce.rt.clock import SECOND
from jounce.rt.frame_reader import FrameReader
from jounce.rt.loop import make_loop, run_loop
from jounce.rt.messages import FromWorker, Memory, Order
from jounce.rt.rig import Rig
from jounce.rt.ring import peek
from jounce.rt.service import host
from jounce.rt.service.crew import Crew, publish_order
from jounce.rt.service.loader import run_loader
from jounce.rt.service.processes import Child, sleep_for
from jounce.rt.service.recorder import Job, Recorder
from jounce.rt.service.store import Store
from jounce.rt.states import Command, Fault, State, describe_fault
from jounce.rt.tally import Tally
from jounce.rt.tick import World
from jounce.rt.world import Setup

SILENCE = 3 * SECOND  # after which a process counts as lost, even in standby
START_UP = 15.0  # s for a process to say that it is there


def _loop_arguments(rig: Rig, world: World, memory: Memory, order_number: int) -> tuple[Any, ...]:
    regions = (memory.loop.writable, memory.buses.read_only, memory.supervisor.read_only)
    return make_loop(rig, order_number), world, *regions


def load_kernels(rig: Rig, world: World) -> None:
    """Before any fork, so that every child starts at once."""
    memory = Memory.create(is_private=True)
    prepare(run_loop, *_loop_arguments(rig, world, memory, 0))
    prepare(publish_order, memory.supervisor.writable.orders, Order(), 0)
    FrameReader(memory.loop.read_only.frames, [])
    for name, bus in rig.buses.items():
        Bus(name, rig, memory, partial(open_link, bus.link))


def _is_lost(worker: Child, signs: FromWorker, spawned: int) -> bool:
    if not worker.is_alive:
        return bool(worker.process.exitcode)
    patience = SILENCE if signs.heartbeat > spawned else START_UP * SECOND
    return time.monotonic_ns() - max(signs.heartbeat, spawned) > patience


class Ride:
    """The loop is forked with a copy of the world, so every ride starts from the same one."""

    def __init__(self, crew: Crew, store: Store, setup: Setup, world: World) -> None:
        self.crew, self.job, self.tally = crew, Job(), Tally(setup.rig)
        self._store, self._setup, self._loop_memory = store, setup, crew.memory.loop.read_only
        self._after = self._loop_memory.frames.head
        columns = setup.columns(with_clock=True)
        self._frames = FrameReader(self._loop_memory.frames, columns, self._after)
        self._recorder_trouble = self._last_words = ""
        self.loop = crew.spawn("loop", partial(self._run_loop, world))
        self.missing: list[str] = self._await_loop()  # what the host would not grant
        self.recorder = self._spawn_recorder()
        self._began = self._spawned
        start, sentinel = world.vehicle_port.state.position, self.loop.process.sentinel
        loader = (setup.ground.source.pager, crew.memory, start, self._after, sentinel)
        self.loader = crew.spawn("loader", lambda pipe: run_loader(*loader))

    def _await_loop(self) -> list[str]:
        """Locking its memory can take seconds, and it must not start to a stale heartbeat."""
        deadline, answer = time.monotonic() + START_UP, None
        while answer is None and self.loop.is_alive and time.monotonic() < deadline:
            self.crew.send(Command.NONE)
            answer = self.loop.hear(0.05)
        return answer or []

    def _run_loop(self, world: World, pipe: Connection) -> None:
        crew = self.crew
        arguments = _loop_arguments(crew.rig, world, crew.memory, crew.order.number)
        pipe.send(host.promote(crew.cores.loop, host.LOOP_PRIORITY))
        run_loop(*arguments)

    def _spawn_recorder(self) -> Child:
        self._spawned = time.monotonic_ns()
        recorder = Recorder(self._setup, self.crew.memory, self._store, self._after, self.job)
        sentinel = self.loop.process.sentinel
        return self.crew.spawn("recorder", lambda pipe: recorder.run(pipe, sentinel))

    @property
    def is_up(self) -> bool:
        memory, loop = self.crew.memory, peek(self._loop_memory.set_points)
        heartbeats = (memory.recorder.read_only.heartbeat, memory.loader.read_only.heartbeat)
        return bool(min(*heartbeats, loop.stamp.time) > self._spawned)

    def start_recording(self, job: Job) -> str:
        """Return what went wrong, if anything did."""
        self.job = job
        with suppress(OSError):
            self.recorder.pipe.send(job)
        answer = self.recorder.hear(2.0)
        self._last_words = "" if answer is True else answer or "it does not answer"
        return self._last_words and f"the recorder: {self._last_words}"

    def new_states(self) -> Iterator[State]:
        """Read the frames. A state comes again with each batch."""
        for channels in self._frames.read():
            self.tally.add(channels)
            states = channels["state"]
            yield from map(State, states[np.flatnonzero(np.diff(states, prepend=-1))])

    @property
    def is_loop_lost(self) -> bool:
        if not self.loop.is_alive:
            return bool(self.loop.process.exitcode)
        heard = max(self._spawned, peek(self._loop_memory.set_points).stamp.time)
        return bool(time.monotonic_ns() - heard > SILENCE)

    def faults(self) -> list[str]:
        """What the loop and the buses have found, or else which process is lost."""
        self._replace_lost_recorder()
        if _is_lost(self.loader, self.crew.memory.loader.read_only, self._began):
            self.crew.order.fault = self.crew.order.fault or Fault.LOADER_LOST
        lost = describe_fault(Fault.LOOP_SILENT, 0) if self.is_loop_lost else self.crew.lost_bus()
        found = self.crew.memory.faults() or [lost]  # a bus that has faulted leaves on purpose
        brief = describe_fault(Fault.RECORDER_LOST, 0)
        return [cause + self._recorder_trouble * (cause == brief) for cause in found if cause]

    def _replace_lost_recorder(self) -> None:
        """Once: have the rig parked, and start another to keep the fault and the dose."""
        recorder, signs = self.recorder, self.crew.memory.recorder.read_only
        if not self._recorder_trouble and _is_lost(recorder, signs, self._spawned):
            words = self._last_words or recorder.hear(0)
            guess = "it froze" if recorder.is_alive else "it was killed"
            self._recorder_trouble = f": {words or guess}"
            self.crew.order.fault = Fault.RECORDER_LOST
            recorder.end(0)
            self.recorder = self._spawn_recorder()

    def end(self) -> None:
        """The loop has left or is lost. The recorder finishes once it has gone."""
        self.loop.end(0)
        self.loader.end(1.0)

        def has_finished() -> bool:
            self._replace_lost_recorder()
            return not self.recorder.is_alive

        sleep_for(has_finished)
        self.recorder.end(0)
