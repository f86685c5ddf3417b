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
    Acceleration,
    Angle,
    Duration,
    Fraction,
    Frequency,
    KeyProblem,
    Length,
    NonNegative,
    Number,
    Position,
    Positive,
    Spec,
    Torque,
    Version,
    Word,
    quantity,
)
from jounce.core.spatial import Spatial, force_at
from jounce.core.vectors import Z_AXIS, Vec, norm, unit
from jounce.drivers.interface import DeviceSpec, Role, Wiring
from jounce.drivers.links import CanLink, EvdevLink, Link, SerialLink, TcpLink, UdpLink
from jounce.drivers.registry import Device
from jounce.models.motion.hexapod import LEGS, Hexapod, make_hexapod
from jounce.models.motion.washout import WashoutSpec
from jounce.rt.limiter import MAX_AXES, Jerk, MotionLimits, TorqueLimits

PRESETS = Path(__file__).parent / "presets" / "rigs"
FREEDOMS = ("roll", "pitch", "yaw", "surge", "sway", "heave")  # in the order of a Spatial
REAL_TIMEOUT, EMULATED_TIMEOUT = 0.025, 0.25  # s; the second is long enough for a laptop
MIN_TIMEOUT_PERIODS = 3
LOWEST_PARK = 0.9  # of the stroke, below the middle, for actuators that sink
WORST_CONDITION = 1e3  # of an actuator layout, beyond which it is as good as singular


class BusSpec(Spec):
    rate: Annotated[Frequency, Field(ge=10, le=1000)]
    timeout: Annotated[Duration, Field(le=1)] | None = None
    can: CanLink | None = None
    serial: SerialLink | None = None
    tcp: TcpLink | None = None
    udp: UdpLink | None = None
    evdev: EvdevLink | None = None

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if sum(isinstance(value, Link) for _, value in self) != 1:
            raise ValueError("give exactly one of can, serial, tcp, udp and evdev")
        if abs(self.period * self.rate - 1) > 0.011:
            raise KeyProblem(f"must divide {TICK_RATE} Hz, as 50, 200 and 1000 do", "rate")
        if self.timeout is not None and self.timeout * self.rate < MIN_TIMEOUT_PERIODS:
            raise KeyProblem(f"must be at least {MIN_TIMEOUT_PERIODS} periods", "timeout")
        return self

    @property
    def period(self) -> float:
        """A whole number of ticks."""
        return round(TICK_RATE / self.rate) / TICK_RATE

    @property
    def link(self) -> Link:
        return next(value for _, value in self if isinstance(value, Link))


class Part(Spec):
    device: Device


class Mover(Part):
    limits: MotionLimits
    unpowered: Word[Literal["holds", "sinks"]]
    following_error: Positive[Length] | None = None

    @property
    def would_drop(self) -> bool:
        """If it were let go anywhere but at the bottom."""
        device = self.device
        return self.unpowered == "sinks" and not (device.parks_itself or device.takes == "tone")


class Base(Mover):
    park: Length
    height: Positive[Length]
    feet: Annotated[list[Position], Field(min_length=LEGS, max_length=LEGS)]
    heads: Annotated[list[Position], Field(min_length=LEGS, max_length=LEGS)]

    @model_validator(mode="after")
    def _buildable(self) -> Self:
        if abs(self.park) > self.limits.reach:
            raise KeyProblem(f"must be within {self.limits.reach:.3f} m of mid-stroke", "park")
        if self.would_drop and self.park > (highest := -LOWEST_PARK * self.limits.stroke):
            raise KeyProblem(
                f"legs that sink are let go here; make it {highest:.3f} or less", "park"
            )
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

    def hexapod(self, about: Vec) -> Hexapod:
        """With its poses taken about a point, given from the centre of the upper joints."""
        feet = [Vec(*foot) - Z_AXIS * self.height - about for foot in self.feet]
        return make_hexapod(feet, [Vec(*head) - about for head in self.heads])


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


class Table(Mover):
    centre: Position
    carries: list[Word[Literal["roll", "pitch", "yaw", "surge", "sway", "heave"]]]
    axes: Annotated[list[Actuator], Field(min_length=1, max_length=MAX_AXES)]

    @model_validator(mode="after")
    def _buildable(self) -> Self:
        if not 0 < len(self.carries) <= len(self.axes):
            raise KeyProblem(
                "list at least one freedom, and no more than there are axes", "carries"
            )
        _require_stiff(self.lines[:, [FREEDOMS.index(key) for key in self.carries]], "axes", "axes")
        return self

    @property
    def park(self) -> float:
        return -LOWEST_PARK * self.limits.stroke if self.would_drop else 0.0

    @property
    def lines(self) -> np.ndarray:
        """A row for each axis, with zeros for the freedoms that it does not carry."""
        lines = np.reshape([axis.line for axis in self.axes], (-1, 6))
        return np.where([name in self.carries for name in FREEDOMS], lines, 0.0)


class Wheel(Part):
    limits: TorqueLimits
    inertia: Annotated[float, quantity("kg*m^2"), Field(ge=0.001, le=2)]  # of the rim and rotor
    delay: Annotated[Duration, Field(gt=0, le=0.1)] | None = None  # from angle to torque
    assist: Fraction = 0.0
    damping: NonNegative[Annotated[float, quantity("N*m*s/rad")]] = 0.3
    friction: NonNegative[Torque] = 0.1
    end_stop: Annotated[Angle, Field(ge=0.5, le=25)] | None = None


class Plc(Part):
    stands_in_for: list[Word[str]] = Field(default_factory=list)


class Cab(Spec):
    """Limits for the rider, on base and table together."""

    acceleration: Annotated[Acceleration, Field(gt=0, le=30)] = 10.0
    jerk: Positive[Jerk] = 1200.0
    table_share: Annotated[Number, Field(ge=0.05, le=0.95)] = 0.5


class DoseLimits(Spec):
    """The defaults, which are also the most allowed, are those of Directive 2002/44/EC."""

    a8_action: Annotated[Acceleration, Field(gt=0, le=0.5)] = 0.5
    a8_limit: Annotated[Acceleration, Field(gt=0, le=1.15)] = 1.15
    vdv_action: Annotated[Number, Field(gt=0, le=9.1)] = 9.1
    vdv_limit: Annotated[Number, Field(gt=0, le=21)] = 21.0
    msdv_action: Positive[Number] = 30.0  # at which about one in ten would be sick


class Cueing(WashoutSpec):
    crossover: Annotated[Frequency, Field(ge=0.5, le=20)] = 3.0
    bandwidth: Annotated[Frequency, Field(ge=1, le=400)] = 50.0
    roll_centre: Annotated[Length, Field(ge=-5, le=5)] = 0.0


class Rig(Spec):
    """All that the tick needs. `wiring.WiredRig` adds the checks that devices need."""

    version: Version = 1
    emulated: bool
    core: Annotated[int, Field(ge=0)] | None = None
    seat: Position
    buses: dict[Word[str], BusSpec]
    base: Base
    table: Table | None = None
    wheel: Wheel | None = None
    pedals: Part | None = None
    accelerometer: Part | None = None
    plc: Plc
    cab: Cab = Field(default_factory=Cab)
    dose: DoseLimits = Field(default_factory=DoseLimits)
    cueing: Cueing = Field(default_factory=Cueing)

    def devices(self, bus: str | None = None) -> Iterator[tuple[Role, DeviceSpec]]:
        for role in Role:
            if (part := getattr(self, role.key)) and bus in (None, part.device.bus):
                yield role, part.device

    def timeout(self, name: str) -> float:
        bus = self.buses[name]
        periods = 10 if bus.serial else 5  # a serial line may take turns to write and to read
        usual = EMULATED_TIMEOUT if self.emulated else REAL_TIMEOUT
        return bus.timeout or max(usual, periods * bus.period)

    def wiring(self, role: Role) -> Wiring:
        part = getattr(self, role.key)
        bus = self.buses[part.device.bus]
        timing = (bus.period, self.timeout(part.device.bus))
        wiring = Wiring(role, bus.link.kind, *timing, bus.link.bit_rate, self.emulated)
        if not isinstance(part, Base | Table):
            return wiring
        return wiring._replace(
            **part.limits.model_dump(exclude={"jerk"}),
            axes=len(part.axes) if isinstance(part, Table) else LEGS,
            park=part.park,
            sinks=part.would_drop,
        )

    @model_validator(mode="after")
    def _connected(self) -> Self:
        for role, device in self.devices():
            if role not in device.roles:
                roles = " or ".join(each.key for each in device.roles)
                raise KeyProblem(
                    f"is for the {roles}; choose another", role.key, "device", "driver"
                )
            place = (role.key, "device", "bus")
            if device.bus not in self.buses:
                raise KeyProblem(f"is not under `buses`; {suggest(device.bus, self.buses)}", *place)
            if self.buses[device.bus].link.kind not in device.links:
                raise KeyProblem(f"this driver needs a {' or '.join(device.links)} bus", *place)
        for name in self.buses:
            if not any(self.devices(name)):
                raise KeyProblem("no device is on this bus; remove it", "buses", name)
        fastest = (self.table or self.base).device
        if fastest.takes != "tone" and self.cueing.bandwidth > 0.4 * self.buses[fastest.bus].rate:
            most = 0.4 * self.buses[fastest.bus].rate
            message = f"must be at most {most:g} Hz, which is 0.4 of the rate of bus {fastest.bus}"
            raise KeyProblem(message, "cueing", "bandwidth")
        return self


def _require_stiff(lines: np.ndarray, what: str, key: str) -> None:
    if not np.linalg.cond(lines) < WORST_CONDITION:
        raise KeyProblem(
            f"these {what} cannot control every freedom; check their order and places", key
        )


def load_rig(source: Source) -> Rig:
    return load(source, Rig, PRESETS)
