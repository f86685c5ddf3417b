"""The recorder's process: the recording, the rider's dose, and the seconds before a fault.

It outlives a supervisor that is killed, and the supervisor replaces it if it is lost itself.
"""

import os
import time
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, NamedTuple

from jounce.core.channels import Column
from jounce.core.constants import TICK_RATE
from jounce.core.errors import InputError
from jounce.core.output import create
from jounce.rt.frame import chosen_columns
from jounce.rt.frame_reader import FrameReader
from jounce.rt.messages import Memory
from jounce.rt.provenance import describe
from jounce.rt.ring import peek
from jounce.rt.service.riders import Exposure, Ledger
from jounce.rt.service.store import Store, dated_name
from jounce.rt.states import Fault, describe_fault
from jounce.rt.world import Setup

FLUSH_PERIOD, DOSE_PERIOD = 0.2, 1.0  # s
BEFORE_A_FAULT = 10 * TICK_RATE  # frames


class Job(NamedTuple):
    """Sent at arming."""

    started: float = 0.0  # UTC
    rider: str | None = None  # whose dose to keep
    out: Path | None = None
    force: bool = False


class _Tape:
    """Frames from the ring to a file."""

    def __init__(
        self, reader: FrameReader, columns: list[Column], metadata: dict[str, Any], job: Job
    ):
        from jounce.rt.recording import Writer, make_schema

        assert job.out
        self._reader, self._file = reader, create(job.out, job.force)
        self.writer = Writer(self._file, make_schema(columns, metadata), compress=True)

    def copy(self) -> None:
        if not os.fstat(self._file.fileno()).st_nlink:
            raise OSError("its file was deleted")
        for channels in self._reader.read():
            if self._reader.lost:
                raise OSError("the disk cannot keep up")
            self.writer.write(channels)


class Recorder:
    def __init__(self, setup: Setup, memory: Memory, store: Store, after: int, job: Job) -> None:
        """`after` is the last frame before this ride."""
        self._setup, self._memory, self._store, self._after = setup, memory, store, after
        self._ring, self._job = memory.loop.read_only.frames, job
        self._columns = setup.columns(with_clock=True)
        self._doses = FrameReader(
            self._ring, [c for c in self._columns if "dose." in c.name], after
        )
        self._tapes: list[_Tape] = []
        self._cause, self._dose_due, self._supervisor = "", 0.0, os.getpid()

    def run(self, pipe: Connection, loop_sentinel: int) -> None:
        """Until the loop's process has ended. Raise rather than leave a gap."""
        # pyarrow maps a great deal of memory, which real-time processes must not inherit and lock.
        import jounce.rt.recording  # noqa: F401

        sources: list[Any] = [loop_sentinel, pipe]
        has_ended = False
        while not has_ended:
            self._memory.recorder.writable.heartbeat = time.monotonic_ns()
            ready = wait(sources, FLUSH_PERIOD)
            has_ended = loop_sentinel in ready
            if pipe in ready:
                sources.remove(pipe)
                self._take_job(pipe)
            self._look_for_fault(has_ended)
            for tape in self._tapes:
                tape.copy()
            if has_ended or time.monotonic() >= self._dose_due:
                self._note_dose()
        for tape in self._tapes:
            tape.writer.close()
        if self._cause and os.getppid() != self._supervisor:  # which would have logged it
            self._store.log("fault", cause=self._cause)
            self._store.log("state", state="fault", cause=self._cause)

    def _take_job(self, pipe: Connection) -> None:
        try:
            self._job = job = pipe.recv()
        except EOFError:  # the supervisor is gone, and the loop will soon notice
            return
        if job.out:
            columns = chosen_columns(self._columns, self._setup.scenario.record)
            self._start(columns, self._after, "run", job)
        pipe.send(True)

    def _start(self, columns: list[Column], after: int, kind: str, job: Job, **more: str) -> None:
        metadata = {**describe(self._setup, kind), **more}
        try:
            tape = _Tape(FrameReader(self._ring, columns, after), columns, metadata, job)
        except InputError as error:
            raise OSError(str(error)) from None
        self._tapes.insert(0, tape)  # a fault's goes first, in case the disk is what fails

    def _look_for_fault(self, has_ended: bool) -> None:
        if self._cause or self._ring.head == self._after:
            return
        cause = "; ".join(self._memory.faults())
        if has_ended and not (cause or peek(self._memory.loop.read_only.set_points).is_last):
            cause = describe_fault(Fault.LOOP_SILENT, 0)
        if cause:
            self._cause, path = cause, self._store.faults / dated_name()
            self._store.release_reserve()
            after = max(self._after, self._ring.head - BEFORE_A_FAULT)
            self._start(self._columns, after, "fault", Job(out=path), cause=cause)
            self._store.log("fault recording", cause=cause, file=path)

    def _note_dose(self) -> None:
        self._dose_due, job = time.monotonic() + DOSE_PERIOD, self._job
        if job.rider and (batches := list(self._doses.read())):
            ride = Exposure.of(lambda name: float(batches[-1][name][-1]))
            Ledger(self._store.doses).note(job.rider, job.started, time.time(), ride)
