"""The loader's process: it keeps the ground loaded around the vehicle, for one ride."""

import time
from multiprocessing.connection import wait

from jounce.core.vectors import Vec
from jounce.rt.messages import Memory
from jounce.rt.ring import peek
from jounce.terrain.tiles import Pager

PERIOD = 0.05  # s


def run_loader(pager: Pager | None, memory: Memory, start: Vec, after: int, loop: int) -> None:
    """Until the `loop`'s sentinel is ready. Frames up to `after` are an earlier ride's."""
    frames = memory.loop.read_only.frames
    while True:
        if pager:
            position = peek(frames).vehicle.position if frames.head > after else start
            pager.load_around(position.x, position.y)
        memory.loader.writable.heartbeat = time.monotonic_ns()
        if wait([loop], PERIOD):
            return
