"""The vehicle file."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, reduce
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, ValidationInfo, model_validator

from jounce.core.constants import TICK
from jounce.core.errors import suggest
from jounce.core.files import Source, load
from jounce.core.likeness import resolve_like
from jounce.core.schema import (
    Angle,
    Force,
    Fraction,
    KeyProblem,
    NonNegative,
    Number,
    Positive,
    Spec,
    Stiffness,
    Version,
    Word,
    quantity,
)
from jounce.core.vectors import ZERO, Vec
from jounce.models.multibody.description import CHASSIS, Description, Mass
from jounce.models.vehicle.port import MAX_SENSORS, MAX_WHEELS
from jounce.models.vehicle.powertrain.stage import AxleDrive, PowertrainSpec
from jounce.models.vehicle.suspensions.diagnosis import (
    FASTEST_EXPLICIT,
    AxleFacts,
    check_mechanism,
    examine_axle,
)
from jounce.models.vehicle.suspensions.mechanism import Linkage
from jounce.models.vehicle.suspensions.parts import (
    BodySpec,
    Kilograms,
    Moment,
    Name,
    Offset,
    Place,
    Reference,
)
from jounce.models.vehicle.suspensions.side import Side
from jounce.models.vehicle.suspensions.templates import AnySuspension, Suspension
from jounce.models.vehicle.tyre import TyreSpec
from jounce.models.vehicle.tyres.resolve import derived_keys

PRESETS = Path(__file__).parent / "presets"
LEAST_STEER = 0.1  # rad at the wheels per metre of rack
MOST_STEER = math.radians(60)  # at the road wheels
RIVALS = ({"force", "stiffness", "damping"}, {"converter", "clutch"})  # a part has one of each set


class Steering(Spec):
    ratio: Annotated[Number, Field(ge=1)]
    lock: Positive[Angle]
    assist: Fraction = 0.0

    @model_validator(mode="after")
    def _within_reach(self) -> Self:
        if self.lock / self.ratio > MOST_STEER:
            raise KeyProblem("turns the road wheels by over 60 deg; if in degrees, add deg", "lock")
        return self


class Axle(AxleDrive):
    position: Offset
    height: Offset = 0.0
    suspension: Word[str]
    on: Reference = CHASSIS
    preload: Force = 0.0
    steer: Annotated[Number, Field(ge=-1, le=1)] = 0.0
    anti_roll: NonNegative[Stiffness] = 0.0

    @property
    def origin(self) -> Vec:
        return Vec(self.position, 0.0, self.height)


class Payload(Spec):
    mass: Kilograms
    centre: Place
    inertia: tuple[Moment, Moment, Moment] | None = None

    def as_mass(self) -> Mass:
        return Mass(self.mass, Vec(*self.centre), Vec(*self.inertia) if self.inertia else ZERO)


class Sensor(Spec):
    on: Reference = CHASSIS
    at: Place


class Vehicle(Linkage):
    version: Version = 1
    chassis: BodySpec
    payload: Annotated[list[Payload], Field(max_length=100)] = Field(default_factory=list)
    seat: Place
    drag_area: NonNegative[Annotated[float, quantity("m^2")]] = 0.0
    drag_centre: Place | None = None
    steering: Steering
    powertrain: PowertrainSpec
    tyre: TyreSpec
    axles: Annotated[list[Axle], Field(min_length=2, max_length=MAX_WHEELS // 2)]
    suspensions: Annotated[dict[Word[str], AnySuspension], Field(max_length=MAX_WHEELS)]
    sensors: Annotated[dict[Name, Sensor], Field(max_length=MAX_SENSORS)] = Field(
        default_factory=dict
    )

    @model_validator(mode="before")
    @classmethod
    def _like_another(cls, data: Any, info: ValidationInfo) -> Any:
        return resolve_like(data, cls, PRESETS, info, outdated_keys)

    @model_validator(mode="after")
    def _drivable(self) -> Self:
        for index, axle in enumerate(self.axles):
            for key, known in (("suspension", self.suspensions), ("on", [CHASSIS, *self.bodies])):
                if (name := getattr(axle, key)) not in known:
                    where = "suspensions" if key == "suspension" else "bodies"
                    raise KeyProblem(
                        f"is not under `{where}`; {suggest(name, known)}", "axles", index, key
                    )
        for index, (front, rear) in enumerate(pairwise(self.axles), start=1):
            if rear.position >= front.position:
                raise KeyProblem("list the axles from front to rear", "axles", index, "position")
        self.powertrain.check_axles(self.axles)
        if self.powertrain.skid_steers:
            if any(axle.steer for axle in self.axles):
                raise KeyProblem("no axle of a skid-steered vehicle takes `steer`", "axles")
        elif self.axles[0].steer <= 0 or self.axles[-1].steer > 0:
            raise KeyProblem("the first axle needs `steer: 1`, and the last 0 or less", "axles")
        return self

    @model_validator(mode="after")
    def _sound(self) -> Self:
        for index, axle in enumerate(self.axles):
            if axle.steer and abs(self.facts[axle.suspension].steer_per_rack) < LEAST_STEER:
                message = "its suspension cannot steer; it needs a tie rod across the vehicle"
                raise KeyProblem(message, "axles", index, "steer")
            self._check_stiffness(index, axle)
        description = self.describe()
        if self.bodies or self.links:
            with _below("bodies"):
                check_mechanism(description)
        names = [CHASSIS, *(part.name for part in description.parts)]
        for name, sensor in self.sensors.items():
            if sensor.on not in names:
                raise KeyProblem(f"is no body; {suggest(sensor.on, names)}", "sensors", name, "on")
        return self

    def _check_stiffness(self, index: int, axle: Axle) -> None:
        wheel, tyre = self.suspensions[axle.suspension].wheel, self.tyre
        # With no suspension a tyre bears on the chassis, which is lighter at its corners.
        rigid = 3 * 2 * len(self.axles) / self.chassis.mass
        mobility = self.facts[axle.suspension].hub_mobility or rigid
        rates = (
            tyre.carcass_stiffness / tyre.tread_mass(wheel.mass, wheel.inertia[1]),
            tyre.vertical_stiffness * mobility,
        )
        if max(rates) > FASTEST_EXPLICIT**2 or tyre.vertical_damping * mobility * TICK > 1:
            message = "is too light for so stiff a tyre; include the tyre's mass and inertia"
            raise KeyProblem(message, "suspensions", axle.suspension, "wheel")
        if (tyre.vertical_stiffness + 2 * axle.anti_roll) * mobility > FASTEST_EXPLICIT**2:
            raise KeyProblem("is too stiff for the step; soften it", "axles", index, "anti_roll")

    @cached_property
    def facts(self) -> dict[str, AxleFacts]:
        """By suspension."""
        facts = {}
        for name, suspension in self.suspensions.items():
            with _below("suspensions", name):
                alone = Description(self.chassis.as_mass())
                add_axle(suspension, Side(alone, "1", rack=1.0))
                facts[name] = examine_axle(alone, ("1l", "1r"))
        return facts

    def corners(self) -> Iterator[tuple[str, Axle, Suspension]]:
        """Each wheel's name, from "1l" on, with its axle and suspension."""
        for number, axle in enumerate(self.axles, start=1):
            for side in "lr":
                yield f"{number}{side}", axle, self.suspensions[axle.suspension]

    @property
    def rack_per_radian(self) -> float:
        """Metres of rack per radian of the first axle's wheels."""
        first = self.axles[0]
        return 1 / self.facts[first.suspension].steer_per_rack if first.steer else 0.0

    @cached_property
    def mass(self) -> float:
        return self.describe().mass

    @property
    def acceleration_per_torque(self) -> float:
        """At the wheels."""
        return 1 / (self.mass * self.tyre.radius)

    @property
    def full_brake(self) -> float:
        """The deceleration at full pedal if no wheel slides, m/s^2."""
        return 2 * sum(axle.brake for axle in self.axles) * self.acceleration_per_torque

    def describe(self) -> Description:
        masses = [each.as_mass() for each in self.payload]
        description = Description(reduce(Mass.joined, masses, self.chassis.as_mass()))
        self.add_bodies(Side(description))
        for number, axle in enumerate(self.axles, start=1):
            steer = axle.steer and axle.steer / self.facts[axle.suspension].steer_per_rack
            left = Side(description, str(number), origin=axle.origin, carrier=axle.on)
            left.preload, left.rack = axle.preload, steer and steer / self.rack_per_radian
            add_axle(self.suspensions[axle.suspension], left)
        self.add_links(Side(description))
        return description


def add_axle(suspension: Suspension, left: Side) -> None:
    left.shared = suspension.shared
    sides = (left, replace(left, is_right=True))
    for add in (suspension.add_bodies, suspension.add_links):
        for side in sides:
            add(side)


@contextmanager
def _below(*path: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise KeyProblem(str(error), *path, *getattr(error, "path", ())) from None


def outdated_keys(base: dict[str, Any], changes: dict[str, Any]) -> set[str]:
    """Under `like`. A part with a type or a file of its own takes nothing from the old one."""
    if changes.keys() & {"tir", "type"} or (changes.keys() - base.keys()) & {"engine", "motors"}:
        return set(base)
    rivals = {key for keys in RIVALS if keys & changes.keys() for key in keys - changes.keys()}
    if "load_curve" in changes:
        rivals.add("vertical_stiffness")
    if "coefficients" in changes and "coefficients" in base:
        rivals |= derived_keys(base)
    return rivals


def load_vehicle(source: Source, folder: Path = Path()) -> Vehicle:
    return load(source, Vehicle, PRESETS, folder)
