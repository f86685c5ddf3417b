"""The rig file: geometry, limits, devices and the buses that they are on."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from jounce.core.constants import TICK_RATE
from jounce.core.errors import suggest
from jounce.core.files import Source, load
from jounce.core.schema import (
    Duration,
    Frequency,
    KeyProblem,
    Length,
    NonNegative,
    Number,
    Position,
    Positive,
    Spec,
    Version,
    Word,
    quantity,
)
from jounce.core.spatial import Spatial, force_at
from jounce.core.vectors import Z_AXIS, Vec, norm, unit
from jounce.drivers.amc import AmcSpec
from jounce.drivers.cia402 import Cia402Spec
from jounce.drivers.interface import DeviceSpec, Timing
from jounce.drivers.odrive import OdriveSpec
from jounce.drivers.pedals import PedalsSpec
from jounce.drivers.plc import PlcSpec
from jounce.drivers.transports import CanLink, Link, ModbusLink, SerialLink
from jounce.models.motion.hexapod import LEGS
from jounce.models.motion.washout import WashoutSpec
from jounce.rt.limiter import MAX_AXES, MotionLimits, TorqueLimits
from jounce.rt.states import Role

PRESETS = Path(__file__).parent / "presets" / "rigs"
FREEDOMS = ("roll", "pitch", "yaw", "surge", "sway", "heave")  # in the order of a Spatial
EMULATED_TIMEOUT = 0.25  # s: long enough for a laptop
MIN_TIMEOUT_PERIODS = 3
WORST_CONDITION = 1e3  # of an actuator layout, beyond which it is as good as singular

Unpowered = Word[Literal["holds", "sinks"]]


class BusSpec(Spec):
    rate: Annotated[Frequency, Field(ge=10, le=1000)]
    timeout: Annotated[Duration, Field(le=1)] | None = None
    can: CanLink | None = None
    serial: SerialLink | None = None
    modbus: ModbusLink | None = None

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if sum(link is not None for link in (self.can, self.serial, self.modbus)) != 1:
            raise ValueError("give exactly one of can, serial and modbus")
        if TICK_RATE % self.rate:
            raise KeyProblem(f"must divide {TICK_RATE} Hz, as 50, 200 and 1000 do", "rate")
        if self.timeout is not None and self.timeout * self.rate < MIN_TIMEOUT_PERIODS:
            raise KeyProblem(f"must be at least {MIN_TIMEOUT_PERIODS} periods", "timeout")
        return self

    @property
    def kind(self) -> str:
        return "can" if self.can else "serial" if self.serial else "modbus"

    @property
    def link(self) -> Link:
        link: Link = getattr(self, self.kind)
        return link


class Base(Spec):
    device: Cia402Spec
    limits: MotionLimits
    unpowered: Unpowered
    park: Length
    height: Positive[Length]
    feet: Annotated[list[Position], Field(min_length=LEGS, max_length=LEGS)]
    heads: Annotated[list[Position], Field(min_length=LEGS, max_length=LEGS)]

    @model_validator(mode="after")
    def _buildable(self) -> Self:
        if len(self.device.nodes) != LEGS:
            raise KeyProblem(f"list {LEGS} nodes, one per leg", "device", "nodes")
        if abs(self.park) > self.limits.reach:
            raise KeyProblem(f"must be within {self.limits.reach:.3f} m of mid-stroke", "park")
        if self.device.quick_stop < self.limits.acceleration:
            message = "must be at least the acceleration limit, which stopping distances assume"
            raise KeyProblem(message, "device", "quick_stop")
        spans = [
            Vec(*h) + Z_AXIS * self.height - Vec(*f)
            for f, h in zip(self.feet, self.heads, strict=True)
        ]
        if any(norm(span) - self.limits.stroke <= math.hypot(span.x, span.y) for span in spans):
            raise KeyProblem("a leg would lie flat before it retracts this far", "limits", "stroke")
        lines = [
            force_at(Vec(*head), unit(span)) for head, span in zip(self.heads, spans, strict=True)
        ]
        _require_stiff(np.reshape(lines, (LEGS, 6)), "legs", "heads")
        return self


class Actuator(Spec):
    position: Position
    direction: tuple[Number, Number, Number]

    @model_validator(mode="after")
    def _directed(self) -> Self:
        if norm(Vec(*self.direction)) < 1e-6:
            raise KeyProblem("must not be zero; upward is [0, 0, 1]", "direction")
        return self

    @property
    def line(self) -> Spatial:
        """Its extension per unit of each freedom of the table."""
        return force_at(Vec(*self.position), unit(Vec(*self.direction)))


class Table(Spec):
    device: AmcSpec
    limits: MotionLimits
    unpowered: Unpowered
    centre: Position
    carries: list[Word[Literal["roll", "pitch", "yaw", "surge", "sway", "heave"]]]
    axes: Annotated[list[Actuator], Field(min_length=1, max_length=MAX_AXES)]

    @model_validator(mode="after")
    def _buildable(self) -> Self:
        if self.limits.stroke > self.device.full_scale:
            raise KeyProblem("must not exceed the device's full_scale", "limits", "stroke")
        lines = np.reshape([axis.line for axis in self.axes], (-1, 6))
        if not 0 < len(self.carries) <= len(self.axes):
            raise KeyProblem(
                "list at least one freedom, and no more than there are axes", "carries"
            )
        _require_stiff(lines[:, [FREEDOMS.index(name) for name in self.carries]], "axes", "axes")
        return self


class Wheel(Spec):
    device: OdriveSpec
    limits: TorqueLimits
    damping: NonNegative[Annotated[float, quantity("N*m*s/rad")]] = 0.3


class Pedals(Spec):
    device: PedalsSpec


class Plc(Spec):
    device: PlcSpec
    stands_in_for: list[Word[str]] = Field(default_factory=list)


class Cueing(WashoutSpec):
    crossover: Annotated[Frequency, Field(ge=0.5, le=20)] = 3.0
    bandwidth: Annotated[Frequency, Field(ge=1)] = 50.0
    roll_centre: Annotated[Length, Field(ge=-5, le=5)] = 0.0


class Rig(Spec):
    version: Version = 1
    emulated: bool
    core: Annotated[int, Field(ge=0)] | None = None
    seat: Position
    buses: dict[Word[str], BusSpec]
    base: Base
    table: Table | None = None
    wheel: Wheel | None = None
    pedals: Pedals | None = None
    plc: Plc
    cueing: Cueing = Field(default_factory=Cueing)

    def devices(self, bus: str | None = None) -> Iterator[tuple[Role, DeviceSpec]]:
        for role in Role:
            part = getattr(self, role.name.lower())
            if part and bus in (None, part.device.bus):
                yield role, part.device

    def timing(self, bus: str) -> Timing:
        spec = self.buses[bus]
        usual = max(EMULATED_TIMEOUT if self.emulated else 0.025, 5 / spec.rate)
        return Timing(1 / spec.rate, spec.timeout or usual)

    @model_validator(mode="after")
    def _wired(self) -> Self:
        for role, device in self.devices():
            place = (role.name.lower(), "device", "bus")
            if device.bus not in self.buses:
                raise KeyProblem(f"is not under `buses`; {suggest(device.bus, self.buses)}", *place)
            if self.buses[device.bus].kind != device.link:
                raise KeyProblem(f"this driver needs a {device.link} bus", *place)
            for other_role, other in self.devices(device.bus):
                if other_role < role and other.can_ids & device.can_ids:
                    message = f"its CAN identifiers overlap the {other_role.name.lower()}'s"
                    raise KeyProblem(f"{message}; renumber it, or use another bus", *place)
        for name in self.buses:
            if not any(self.devices(name)):
                raise KeyProblem("no device is on this bus; remove it", "buses", name)
        fastest = self.table or self.base
        if self.cueing.bandwidth > 0.4 * self.buses[fastest.device.bus].rate:
            message = f"must be at most 0.4 of the rate of bus {fastest.device.bus}"
            raise KeyProblem(message, "cueing", "bandwidth")
        return self

    @model_validator(mode="after")
    def _fit_for_hardware(self) -> Self:
        if self.emulated:
            return self
        for name, bus in self.buses.items():
            key, address = bus.link.address
            if not address:
                raise KeyProblem("a real rig needs this; add it", "buses", name, bus.kind, key)
        lacking = [f"{role.name.lower()}.{what}" for role, d in self.devices() for what in d.lacks]
        if missing := [name for name in lacking if name not in self.plc.stands_in_for]:
            message = f"the drivers lack {', '.join(missing)}; cover each in the PLC, then list it"
            raise KeyProblem(message, "plc", "stands_in_for")
        return self


def _require_stiff(lines: np.ndarray, what: str, key: str) -> None:
    if not np.linalg.cond(lines) < WORST_CONDITION:
        raise KeyProblem(
            f"these {what} cannot control every freedom; check their order and places", key
        )


def load_rig(source: Source) -> Rig:
    return load(source, Rig, PRESETS)
