"""The rig file's settings for a set of drives."""

from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field, model_validator

from jounce.core.constants import CREEP
from jounce.core.schema import (
    Acceleration,
    Duration,
    FilePath,
    Integer,
    KeyProblem,
    Length,
    Number,
    Positive,
    Spec,
    Speed,
)
from jounce.drivers.cia402 import words
from jounce.drivers.cia402.eds import Sheet, read_sheet
from jounce.drivers.cia402.words import PDO, Service
from jounce.drivers.interface import DeviceSpec, Driver, Lack, Role, Wiring, can_bits

if TYPE_CHECKING:
    from jounce.drivers.emulators.device import Emulator

CONTROLLER_NODE = 127


class Homing(Spec):
    """The drive moves by itself for this, so it may only creep."""

    method: Annotated[Integer, Field(ge=-128, le=37)]
    speed: Annotated[Speed, Field(gt=0, le=CREEP)] = 0.01
    timeout: Annotated[Duration, Field(ge=1, le=600)] = 90.0


class Cia402Spec(DeviceSpec):
    roles, links = (Role.BASE, Role.TABLE), ("can",)
    nodes: list[Annotated[Integer, Field(ge=1, lt=CONTROLLER_NODE)]]
    counts_per_metre: Annotated[Number, Field(ge=-1e8, le=1e8)]
    zero: Annotated[Length, Field(ge=-2, le=2)] = 0.0  # the extension at which a drive reads 0
    speed_unit: Positive[Speed] | None = None  # what 1 means, if not a count per second
    acceleration_unit: Positive[Acceleration] | None = None
    quick_stop: Annotated[Acceleration, Field(gt=0, le=40)]
    homing: Homing | None = None
    eds: FilePath | None = None
    settings: dict[str, Integer] = Field(default_factory=dict)  # more objects to write

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if len(set(self.nodes)) < len(self.nodes):
            raise KeyProblem("each drive needs a node number of its own", "nodes")
        if abs(self.counts_per_metre) < 1e4:
            message = "is too coarse for smooth motion; is it per millimetre?"
            raise KeyProblem(message, "counts_per_metre")
        if self.settings and not self.eds:
            raise KeyProblem("needs the drive's `eds`, which gives each object's type", "settings")
        return self

    def check(self, wiring: Wiring) -> None:
        from jounce.drivers.cia402.commissioning import check_settings

        if len(self.nodes) != wiring.axes:
            raise KeyProblem(f"list {wiring.axes} nodes, one per actuator", "nodes")
        if self.quick_stop < wiring.acceleration:
            message = "must be at least the acceleration limit, which stopping distances assume"
            raise KeyProblem(message, "quick_stop")
        check_settings(self, wiring)

    def slowed(self, share: float) -> Self:
        return self.model_copy(update={"quick_stop": self.quick_stop * share})

    @property
    def units(self) -> tuple[float, float, float]:
        """What 1 means to a drive as a length, a speed and an acceleration."""
        count = 1 / abs(self.counts_per_metre)
        return count, self.speed_unit or count, self.acceleration_unit or count

    @property
    def sheet(self) -> Sheet | None:
        return read_sheet(self.eds) if self.eds else None

    @property
    def lacks(self) -> tuple[Lack, ...]:
        sheet = self.sheet
        return ("watchdog",) if sheet and not sheet.get(words.HEARTBEAT_CONSUMER) else ()

    @property
    def can_ids(self) -> set[int]:
        nodes = (0, *self.nodes, CONTROLLER_NODE)
        return {service + node for service in Service for node in nodes}

    @property
    def homes(self) -> bool:
        return self.homing is not None

    @property
    def enable_time(self) -> float:
        return super().enable_time + (self.homing.timeout if self.homing else 0.0)

    def traffic(self, wiring: Wiring) -> float:
        sync_and_heartbeat = can_bits(0) + can_bits(1)
        return (2 * len(self.nodes) * can_bits(PDO.size) + sync_and_heartbeat) / wiring.period

    def make_driver(self, wiring: Wiring) -> Driver:
        from jounce.drivers.cia402.driver import Cia402

        return Cia402(self, wiring)

    def make_emulator(self, wiring: Wiring) -> "Emulator":
        from jounce.drivers.emulators.cia402 import Cia402Emulator

        return Cia402Emulator(self, wiring)
