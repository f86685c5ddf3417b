"""What the processes say to each other, and the regions of shared memory that carry it."""

from typing import Annotated, NamedTuple, Self

from jounce.core.records import Array, Record, words
from jounce.core.spatial import Spatial
from jounce.drivers.interface import Role
from jounce.rt.frame import Frame, Stamp
from jounce.rt.limiter import Axes
from jounce.rt.ring import Shared, peek
from jounce.rt.states import FIRST_PARKING_FAULT, Fault, describe_fault

ROLES = len(Role)


class SetPoint(Record):
    """From the loop, every tick. Its stamp's time is when it is due."""

    stamp: Stamp
    is_powered: bool
    is_last: bool
    fault: int  # one that stops the rig where it is
    device: int
    base: Axes  # the limiter's rest points, which carry position, speed and acceleration in one
    table: Axes
    torque: float


class Report(Record):
    """From a bus about one device, every cycle."""

    stamp: Stamp
    phase: int
    fault: int
    device: int  # at fault, which may be on another bus
    has_failed: bool  # this device itself, since arming
    feedback: Axes


class Order(Record):
    """From the supervisor, as its heartbeat. A command is new when its number changes."""

    stamp: Stamp
    number: int
    command: int
    fault: int
    cue_source: int


class Cue(Record):
    """A pose to play in place of the washout's."""

    stamp: Stamp
    pose: Spatial


class SetPointRing(Record):
    head: int
    slots: Annotated[Array[SetPoint], 256]


class FrameRing(Record):
    head: int
    slots: Annotated[Array[Frame], 32768]  # 16 s, for a disk that pauses and for a fault's past


class Station(Record):
    """A device's ring, with a few words on what it is waiting for or why it failed."""

    head: int
    slots: Annotated[Array[Report], 8]
    note: Annotated[Array[int], 48]  # UTF-8, padded with zeros


class OrderRing(Record):
    head: int
    slots: Annotated[Array[Order], 8]


class CueRing(Record):
    head: int
    slots: Annotated[Array[Cue], 8]


class FromLoop(Record):
    set_points: SetPointRing
    frames: FrameRing


class FromBuses(Record):
    stations: Annotated[Array[Station], ROLES]


class FromSupervisor(Record):
    orders: OrderRing
    cues: CueRing
    is_closing: bool  # buses that are idle may leave


class FromWorker(Record):
    heartbeat: int  # monotonic, ns


class Memory(NamedTuple):
    loop: Shared[FromLoop]
    buses: Shared[FromBuses]
    supervisor: Shared[FromSupervisor]
    recorder: Shared[FromWorker]
    loader: Shared[FromWorker]

    @classmethod
    def create(cls, *, is_private: bool = False) -> Self:
        """A fork copies private memory, where it would share the usual kind."""
        return cls(
            Shared(FromLoop, is_private),
            Shared(FromBuses, is_private),
            Shared(FromSupervisor, is_private),
            Shared(FromWorker, is_private),
            Shared(FromWorker, is_private),
        )

    def faults(self) -> list[str]:
        """In words: the first that the loop or a bus latched, and then any that came with it."""
        stations, orders = self.buses.read_only.stations, self.supervisor.read_only.orders
        frame, reports = peek(self.loop.read_only.frames), [peek(each) for each in stations]
        found = [(each.fault, each.device) for each in (frame, *reports) if each.fault]
        # Where the loop parks for one fault, the buses may have stopped for another.
        found = found[: 2 if frame.fault >= FIRST_PARKING_FAULT else 1]
        found += [(Fault.DEVICE, role) for role, each in enumerate(reports) if each.has_failed]
        causes = [
            describe_fault(fault, device)
            + f": {read_note(stations[device])}" * (fault == Fault.DEVICE)
            for fault, device in [*found, (peek(orders).fault, 0)]
            if fault
        ]
        return list(dict.fromkeys(causes))


def write_note(station: Station, text: str) -> None:
    space = words(station.note).data.cast("B")
    space[:] = text.encode()[: len(space)].ljust(len(space), b"\0")


def read_note(station: Station) -> str:
    return words(station.note).tobytes().rstrip(b"\0").decode(errors="replace")
