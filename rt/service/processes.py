"""Start and end the controller's child processes.

Children are forked, so they inherit the compiled kernels and the built world, and start at once.
"""

import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP)
WIND_DOWN = 5.0  # s

_FORK = multiprocessing.get_context("fork")


class Child:
    """A process that runs `work(pipe)`. An OSError is sent down the pipe as its last words."""

    def __init__(self, name: str, cores: set[int], work: Callable[[Connection], None]) -> None:
        self.name = name
        self.pipe, far_end = _FORK.Pipe()
        self.process = _FORK.Process(target=self._run, args=(cores, work, far_end), name=name)
        self.process.start()
        far_end.close()

    def _run(self, cores: set[int], work: Callable[[Connection], None], pipe: Connection) -> None:
        for number in STOP_SIGNALS:  # the supervisor alone takes these, and parks first
            signal.signal(number, signal.SIG_IGN)
        self.pipe.close()
        with suppress(OSError):
            Path("/proc/self/comm").write_text(f"jounce:{self.name.removeprefix('bus:')}"[:15])
            os.sched_setaffinity(0, cores)
        try:
            work(pipe)
        except OSError as error:
            with suppress(OSError):
                pipe.send(error.strerror or str(error))
            os._exit(1)

    @property
    def is_alive(self) -> bool:
        return self.process.is_alive()

    def hear(self, timeout: float) -> Any:
        """Its next message, or None if it sends none."""
        with suppress(EOFError, OSError):
            if self.pipe.poll(timeout):
                return self.pipe.recv()
        return None

    def end(self, patience: float) -> None:
        self.process.join(patience)
        self.process.kill()
        self.process.join()


def sleep_for(condition: Callable[[], object]) -> None:
    """Until something that is winding down has done so, or has had long enough."""
    deadline = time.monotonic() + WIND_DOWN
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)


@contextmanager
def catching_stop_signals(on_signal: Callable[[], None]) -> Iterator[None]:
    is_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    numbers = [number for number in STOP_SIGNALS if not (is_nohup and number == signal.SIGHUP)]
    previous = {number: signal.signal(number, lambda *_: on_signal()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
