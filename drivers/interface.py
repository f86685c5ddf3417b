"""What every driver looks like to its bus. docs/drivers/own.md shows how to add one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

from jounce.core.schema import Spec, Word

if TYPE_CHECKING:
    from jounce.drivers.emulators.device import Emulator

EXTENDED = 1 << 31  # marks a 29-bit CAN identifier

LinkKind = Literal["can", "serial", "tcp", "udp", "evdev"]
Lack = Literal["feedback", "checksum", "watchdog"]


class CanFrame(NamedTuple):
    """The message of a CAN link. Every other link carries bytes."""

    id: int
    data: bytes = b""


def can_bits(length: int, *, is_extended: bool = False) -> int:
    """A frame's time on the wire, with the gap after it and the most stuff bits it can need."""
    stuffable = 8 * length + (54 if is_extended else 34)
    return stuffable + 13 + (stuffable - 1) // 4


class Role(IntEnum):
    """Recordings hold these numbers: only append."""

    BASE = 0  # command and feedback: each leg's extension
    TABLE = 1  # likewise, of each axis
    WHEEL = 2  # command: torque. Feedback: angle and speed. Left is positive.
    PEDALS = 3  # feedback: throttle, brake, a Selector, a manual gear and the parking brake
    PLC = 4
    ACCELEROMETER = 5  # feedback: specific force at the seat

    @property
    def key(self) -> str:
        """As the rig file and messages spell it."""
        return self.name.lower()


class Phase(IntEnum):
    STARTING = 0
    READY = 1  # talking and healthy, but not following commands
    ENABLED = 2


class Power(IntEnum):
    OFF = 0
    HOLD = 1  # off, but it would sink: keep it where it is if the device can do that by itself
    ON = 2
    BRAKING = 3  # on, for the stop ramp after a fault

    @property
    def is_on(self) -> bool:
        return self >= Power.ON


class Wiring(NamedTuple):
    """What the rest of the rig file means for one device. SI units."""

    role: Role
    link: LinkKind
    period: float
    timeout: float
    bit_rate: float = 0.0  # of CAN or a serial line
    is_emulated: bool = False
    is_recovery: bool = False  # this is the slow way down after a fault
    # Of a base or a table.
    axes: int = 0
    stroke: float = 0.0
    speed: float = 0.0
    acceleration: float = 0.0
    park: float = 0.0
    sinks: bool = False  # without power


class Driver(ABC):
    """A protocol as a state machine. It does no I/O and reads no clock.

    A driver that fails before the rig is armed is replaced by a new one a little later, so it
    needs no retry of its own. After arming, its failure stops the rig.
    """

    def __init__(self, wiring: Wiring, feedback_count: int) -> None:
        self.wiring = wiring
        self.phase = Phase.STARTING
        self.feedback = [0.0] * feedback_count  # SI units
        self.waiting_for = "a first reply"  # why it is still starting
        self.fault = ""  # the first thing that went wrong; latched

    @abstractmethod
    def receive(self, message: Any, now: float) -> list[Any]:
        """Take a message, which may be meant for another device. Return what to send at once."""

    @abstractmethod
    def cycle(self, power: Power, command: Sequence[float], now: float) -> list[Any]:
        """Return the messages to send in this period. The command has passed the limiter."""

    def fail(self, reason: str) -> None:
        self.fault = self.fault or reason

    def expect_news(self, heard: float, now: float, what: str, timeout: float = 0.0) -> None:
        timeout = max(timeout, self.wiring.timeout)
        if self.phase != Phase.STARTING and now - heard > timeout:
            self.fail(f"no {what} for {timeout * 1000:.0f} ms; check cable and power")


class DeviceSpec(Spec, ABC):
    """A device's settings in the rig file, and what its driver declares about it."""

    roles: ClassVar[tuple[Role, ...]]
    links: ClassVar[tuple[LinkKind, ...]]
    # "pose": roll, pitch, yaw, surge, sway and heave of the upper joints' centre, both ways.
    # "tone": an amplitude and a frequency.
    takes: ClassVar[Literal["actuators", "pose", "tone"]] = "actuators"
    parks_itself: ClassVar[bool] = False  # it goes slowly to its own rest when it is let go
    confirms_power: ClassVar[bool] = True  # it says whether it is enabled
    is_urgent: ClassVar[bool] = False  # its messages are read as they come, not once a cycle

    driver: Word[str]
    bus: Word[str]

    @abstractmethod
    def make_driver(self, wiring: Wiring) -> Driver: ...

    @abstractmethod
    def make_emulator(self, wiring: Wiring) -> "Emulator": ...

    @abstractmethod
    def traffic(self, wiring: Wiring) -> float:
        """Bits a second on CAN. On a serial line, characters a second in the busier direction."""

    def check(self, wiring: Wiring) -> None:
        """Raise KeyProblem if these settings do not suit the rest of the rig."""

    def slowed(self, share: float) -> Self:
        """For limits that have been lowered to this share."""
        return self

    def admits(self, command: Sequence[float]) -> bool:
        """Whether the device would accept this pose."""
        return True

    @property
    def lacks(self) -> tuple[Lack, ...]:
        """What the PLC must stand in for."""
        return ()

    @property
    def can_ids(self) -> set[int]:
        return set()

    @property
    def homes(self) -> bool:
        """Whether it learns its position only while it powers up."""
        return False

    @property
    def enable_time(self) -> float:
        """The longest that it may take to power up, s."""
        return 3.0

    @property
    def tone_range(self) -> tuple[float, float]:
        """The frequencies that it can play, Hz."""
        return 0.0, 0.0

    def settling_time(self, wiring: Wiring) -> float:
        """How long it may need, after it was let go in mid-ride, to be ready again."""
        return 0.0

    def coast_time(self, wiring: Wiring) -> float:
        """How long the device may keep moving once commands stop coming."""
        return wiring.timeout + 2 * wiring.period
