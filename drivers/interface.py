"""What every driver looks like to its bus."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, ClassVar, Literal, NamedTuple

from jounce.core.schema import Spec, Word


class CanFrame(NamedTuple):
    """With an 11-bit identifier."""

    id: int
    data: bytes = b""


class Exchange(NamedTuple):
    """Write some Modbus holding registers, then read others. The reply is a list of values."""

    write_address: int
    values: list[int]
    read_address: int
    read_count: int


class Timing(NamedTuple):
    """Of a bus, in seconds."""

    period: float
    timeout: float


class Phase(IntEnum):
    STARTING = 0
    READY = 1  # talking and healthy, but unpowered
    ENABLED = 2


class Driver(ABC):
    """A protocol as a state machine. It does no I/O and reads no clock."""

    def __init__(self, timing: Timing, feedback_count: int) -> None:
        self.timing = timing
        self.phase = Phase.STARTING
        self.feedback = [0.0] * feedback_count  # SI units
        self.waiting_for = "a first reply"  # why it is still starting
        self.fault = ""  # the first thing that went wrong; latched

    @abstractmethod
    def receive(self, message: Any, now: float) -> None:
        """Take a message from the bus, which may be meant for another device."""

    @abstractmethod
    def cycle(self, enable: bool, command: Sequence[float], now: float) -> list[Any]:
        """Return the messages to send in this period. The command has passed the limiter."""

    def fail(self, reason: str) -> None:
        self.fault = self.fault or reason

    def expect_news(self, heard: float, now: float, what: str) -> None:
        if self.phase != Phase.STARTING and now - heard > self.timing.timeout:
            self.fail(f"no {what} for {self.timing.timeout * 1000:.0f} ms; check cable and power")


class DeviceSpec(Spec, ABC):
    """A device's settings in the rig file."""

    link: ClassVar[Literal["can", "serial", "modbus"]]
    bus: Word[str]

    @property
    def lacks(self) -> tuple[str, ...]:
        """Which of "feedback", "checksum" and "watchdog" the PLC must stand in for."""
        return ()

    @property
    def can_ids(self) -> set[int]:
        return set()

    def coast_time(self, timing: Timing) -> float:
        """How long the device may keep moving once commands stop coming."""
        return timing.timeout

    @abstractmethod
    def make_driver(self, timing: Timing) -> Driver: ...
