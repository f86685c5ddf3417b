"""What the processes say to each other, and the regions of shared memory that carry it."""

from typing import Annotated, NamedTuple, Self

from jounce.core.records import Array, Record, words
from jounce.core.spatial import Spatial
from jounce.rt.frame import Frame, Stamp
from jounce.rt.limiter import Axes
from jounce.rt.ring import Shared
from jounce.rt.states import Role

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
    slots: Annotated[Array[Frame], 16384]  # eight seconds, for a disk that pauses


class Station(Record):
    """A device's ring, with a few words on what it is waiting for or why it failed."""

    head: int
    slots: Annotated[Array[Report], 8]
    note: Annotated[Array[int], 32]  # UTF-8, padded with zeros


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


class Memory(NamedTuple):
    loop: Shared[FromLoop]
    buses: Shared[FromBuses]
    supervisor: Shared[FromSupervisor]

    @classmethod
    def create(cls) -> Self:
        return cls(Shared(FromLoop), Shared(FromBuses), Shared(FromSupervisor))


def write_note(station: Station, text: str) -> None:
    space = words(station.note).data.cast("B")
    space[:] = text.encode()[: len(space)].ljust(len(space), b"\0")


def read_note(station: Station) -> str:
    return words(station.note).tobytes().rstrip(b"\0").decode(errors="replace")
