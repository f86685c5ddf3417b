"""What is known of one drive, and how it homes."""

import math
from collections.abc import Sequence

from jounce.drivers.cia402 import words
from jounce.drivers.cia402.errands import DriveError, Errand, Node
from jounce.drivers.cia402.spec import Cia402Spec
from jounce.drivers.cia402.words import Control, DriveState
from jounce.drivers.interface import Wiring

STATUS_LAG = [None] * 4  # cycles for a control word to show in the status word, with room to spare
FASTEST, SLOWEST = 2.0, 0.05  # times the homing speed
SPEED_WINDOW, STALL_TIME = 0.05, 1.0  # s


class Drive:
    def __init__(self, number: int, spec: Cia402Spec, wiring: Wiring) -> None:
        self.node = Node(number, spec, wiring)
        self.name = f"drive {number}"
        self.errand: Errand[None] | None = self._start()
        self.is_started = False
        self.is_homed = spec.homing is None
        self.knows_home: bool | None = None  # by its own word, once it has been asked
        self.is_seeking = False  # its home switch, under its own control
        self.was_enabled = self.dropped_out = False
        self.heard = -math.inf
        self.state: DriveState | None = None  # until its first status arrives
        self.status = self.counts = self.target = 0
        self.control = Control.QUICK_STOP
        self._homing_speed = abs(spec.counts_per_metre) * (spec.homing.speed if spec.homing else 0)

    def _start(self) -> Errand[None]:
        yield from self.node.commission()
        self.is_started = True

    def home(self, drives: Sequence["Drive"]) -> Errand[None]:
        """If one must seek, all do: a leg that went down alone would tip the cab."""
        yield from self.node.select(words.HOMING)
        yield from STATUS_LAG
        self.knows_home = self._says_homed  # as it does until it loses power
        while any(drive.knows_home is None for drive in drives):
            yield None
        if not all(drive.knows_home for drive in drives):
            self.is_seeking = True
            yield from STATUS_LAG
            yield from self._watch_seeking()
            self.is_seeking = False
            yield from STATUS_LAG
            self.target = self.counts
            yield from STATUS_LAG
        yield from self.node.select(words.CYCLIC_POSITION)
        self.is_homed = True

    def abandon_homing(self) -> None:
        self.errand, self.knows_home, self.is_seeking = None, None, False

    @property
    def _says_homed(self) -> bool:
        return self.status & words.HOMING_STATUS == words.HOMED

    def _watch_seeking(self) -> Errand[None]:
        """The limiter has no say in this motion, so its speed is measured."""
        counts, since, moved_at = self.counts, self.heard, self.heard
        while not self._says_homed:
            if self.status & words.MODE_ERROR:
                raise DriveError("could not find its home; check its switch and method")
            elapsed = self.heard - since
            if elapsed >= SPEED_WINDOW and not self.status & words.HOME_FOUND:  # then it jumps
                pace = abs(self.counts - counts) / elapsed / self._homing_speed
                counts, since = self.counts, self.heard
                moved_at = self.heard if pace > SLOWEST else moved_at
                if pace > FASTEST:
                    raise DriveError("homes far too fast; check its `speed_unit`")
                if self.heard - moved_at > STALL_TIME:
                    raise DriveError("has stalled while homing; check it and its `speed_unit`")
            yield None
