"""The vehicle file."""

import math
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from jounce.core.constants import TICK
from jounce.core.errors import suggest
from jounce.core.files import Source, load
from jounce.core.schema import (
    Angle,
    Force,
    Fraction,
    KeyProblem,
    NonNegative,
    Number,
    Positive,
    Spec,
    Version,
    Word,
    quantity,
)
from jounce.core.vectors import X_AXIS, Vec
from jounce.models.multibody.description import Description, Mass
from jounce.models.vehicle.port import MAX_WHEELS
from jounce.models.vehicle.powertrain.stage import AxleDrive, PowertrainSpec
from jounce.models.vehicle.suspension import BodySpec, DoubleAArm, Offset, Place, add_corner
from jounce.models.vehicle.tyre import TyreSpec

PRESETS = Path(__file__).parent / "presets"
FASTEST_RINGING = 0.5 / TICK  # rad/s of a wheel on its tyre that the tick can follow


class Steering(Spec):
    ratio: Annotated[Number, Field(ge=1)]
    lock: Positive[Angle]
    assist: Fraction = 0.0

    @model_validator(mode="after")
    def _within_reach(self) -> Self:
        if self.lock / self.ratio > math.radians(60):
            raise KeyProblem("turns the road wheels by over 60 deg; if in degrees, add deg", "lock")
        return self


class Axle(AxleDrive):
    position: Offset
    suspension: Word[str]
    preload: Force = 0.0
    steer: Annotated[Number, Field(ge=-1, le=1)] = 0.0


class Vehicle(Spec):
    version: Version = 1
    chassis: BodySpec
    seat: Place
    drag_area: NonNegative[Annotated[float, quantity("m^2")]] = 0.0
    steering: Steering
    powertrain: PowertrainSpec
    tyre: TyreSpec
    axles: Annotated[list[Axle], Field(min_length=2, max_length=MAX_WHEELS // 2)]
    suspensions: dict[Word[str], DoubleAArm]
    sensors: dict[str, int] = {}

    @model_validator(mode="after")
    def _drivable(self) -> Self:
        for index, axle in enumerate(self.axles):
            if axle.suspension not in self.suspensions:
                fix = suggest(axle.suspension, self.suspensions)
                raise KeyProblem(f"is not under `suspensions`; {fix}", "axles", index, "suspension")
        for index, (front, rear) in enumerate(pairwise(self.axles), start=1):
            if rear.position >= front.position:
                raise KeyProblem("list the axles from front to rear", "axles", index, "position")
        self.powertrain.check_axles(self.axles)
        if self.axles[0].steer <= 0 or self.axles[-1].steer > 0:
            raise KeyProblem("the first axle needs `steer: 1`, and the last 0 or less", "axles")
        return self

    @model_validator(mode="after")
    def _wheels_suit_tyre(self) -> Self:
        for name, corner in self.suspensions.items():
            mass = self.tyre.tread_mass(corner.wheel.mass, corner.wheel.inertia[1])
            if self.tyre.carcass_stiffness / mass > FASTEST_RINGING**2:
                message = "is too light for so stiff a tyre; include the tyre's mass and inertia"
                raise KeyProblem(message, "suspensions", name, "wheel")
        return self

    def corners(self) -> Iterator[tuple[str, Axle, DoubleAArm]]:
        """Each wheel's name, from "1l" on, with its axle and suspension."""
        for number, axle in enumerate(self.axles, start=1):
            for side in "lr":
                yield f"{number}{side}", axle, self.suspensions[axle.suspension]

    @property
    def rack_per_radian(self) -> float:
        """Metres of rack per radian of the first axle's wheels."""
        return self.suspensions[self.axles[0].suspension].rack_per_radian

    @property
    def acceleration_per_torque(self) -> float:
        """At the wheels."""
        return 1 / (self.describe().mass * self.tyre.radius)

    @property
    def full_brake(self) -> float:
        """The deceleration at full pedal if no wheel slides, m/s^2."""
        return 2 * sum(axle.brake for axle in self.axles) * self.acceleration_per_torque

    def describe(self) -> Description:
        chassis = self.chassis
        description = Description(Mass(chassis.mass, Vec(*chassis.centre), Vec(*chassis.inertia)))
        for name, axle, corner in self.corners():
            rack = axle.steer * corner.rack_per_radian / self.rack_per_radian
            add_corner(description, name, corner, X_AXIS * axle.position, axle.preload, rack)
        return description


def load_vehicle(source: Source, folder: Path = Path()) -> Vehicle:
    return load(source, Vehicle, PRESETS, folder)
