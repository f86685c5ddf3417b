"""What suspensions are made of: bodies, mounts, springs, dampers and wheels."""

import math
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from jounce.core.curve import MAX_POINTS, Table
from jounce.core.schema import (
    Angle,
    Damping,
    Force,
    KeyProblem,
    Length,
    NonNegative,
    Number,
    Positive,
    Rows,
    Spec,
    Speed,
    Stiffness,
    Word,
    quantity,
)
from jounce.core.vectors import Vec, cross, norm, unit
from jounce.models.multibody.description import Mass

CLEARANCE = 1e-3  # m: points closer than this are taken to coincide
FLATTEST = 0.6  # the largest moment of inertia over their sum: 0.5, and room for rounding
FARTHEST = 30.0  # m from its origin that a point of a vehicle can be


def _on_vehicle(metres: float) -> float:
    if abs(metres) > FARTHEST:
        raise ValueError(f"{metres:g} m is beyond {FARTHEST:g} m; if in millimetres, add mm")
    return metres


def _not_zero(axis: tuple[float, float, float]) -> tuple[float, float, float]:
    if not math.hypot(*axis) > 1e-9:
        raise ValueError("is no direction; give one, such as [0, 1, 0]")
    return axis


def _slight(angle: float) -> float:
    if abs(angle) > math.radians(20):
        raise ValueError("is over 20 deg; a bare angle is in radians, so add deg")
    return angle


Offset = Annotated[Length, AfterValidator(_on_vehicle)]
Place = tuple[Offset, Offset, Offset]
Axis = Annotated[tuple[Number, Number, Number], AfterValidator(_not_zero)]
Product = Annotated[float, quantity("kg*m^2")]
Moment = Positive[Product]
Kilograms = Positive[Annotated[float, quantity("kg")]]
Name = Word[Annotated[str, Field(pattern=r"^[\w-]{1,40}$")]]
Reference = Word[Annotated[str, Field(max_length=60)]]


class BodySpec(Spec):
    mass: Kilograms
    centre: Place
    inertia: tuple[Moment, Moment, Moment]
    products: tuple[Product, Product, Product] = (0.0, 0.0, 0.0)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        moments = np.linalg.eigvalsh(self.as_mass().tensor)
        if moments[0] <= 0:
            raise KeyProblem("are too large for these moments of inertia; check them", "products")
        if moments[-1] > FLATTEST * sum(moments):
            raise KeyProblem("no moment can exceed the other two together; check them", "inertia")
        return self

    def as_mass(self) -> Mass:
        return Mass(self.mass, Vec(*self.centre), Vec(*self.inertia), Vec(*self.products))


class WheelSpec(BodySpec):
    """With its tyre and hub. Its inertia is along its own axes, whatever its alignment."""

    camber: Annotated[Angle, AfterValidator(_slight)] = 0.0  # positive with its top outwards
    toe_in: Annotated[Angle, AfterValidator(_slight)] = 0.0

    @model_validator(mode="after")
    def _balanced(self) -> Self:
        if any(self.products):
            raise KeyProblem("would put the wheel out of balance; remove them", "products")
        return self


class Arm(BodySpec):
    front_pivot: Place
    rear_pivot: Place
    ball: Place

    @model_validator(mode="after")
    def _triangular(self) -> Self:
        if distance_to_line(self.ball, self.front_pivot, self.rear_pivot) < CLEARANCE:
            raise KeyProblem("the two pivots and the ball must form a triangle", "ball")
        return self


class Mounts(Spec):
    inner: Place
    outer: Place

    @model_validator(mode="after")
    def _apart(self) -> Self:
        if self.span < CLEARANCE:
            raise KeyProblem("the two ends are at the same point; move one", "outer")
        return self

    @property
    def span(self) -> float:
        return math.dist(self.inner, self.outer)


class RodSpec(Mounts):
    length: Positive[Offset] | None = None
    stiffness: Annotated[Stiffness, Field(ge=1e3)] | None = None


class Stop(Spec):
    length: Positive[Offset]  # of its strut, where it comes into contact
    force: Rows[tuple[Offset, NonNegative[Force]]]  # by overlap

    @model_validator(mode="after")
    def _from_nothing(self) -> Self:
        if self.force[0] != (0, 0):
            raise KeyProblem("must start at [0, 0], where it comes into contact", "force", 0)
        return self


class Actuator(Spec):
    by: Word[Literal["time", "steering", "throttle", "brake", "speed"]]
    force: Rows[tuple[Number, Force]]


class Telescope(Mounts):
    on: Reference | None = None  # the body at its outer end
    bump_stop: Stop | None = None
    rebound_stop: Stop | None = None
    actuator: Actuator | None = None

    @model_validator(mode="after")
    def _fits(self) -> Self:
        bump, rebound = self.bump_stop, self.rebound_stop
        if bump and rebound and bump.length >= rebound.length:
            raise KeyProblem("must be shorter than the rebound stop's", "bump_stop", "length")
        if len(self.elastic()) > MAX_POINTS:
            raise KeyProblem(f"has over {MAX_POINTS} rows with its stops; use fewer", "force")
        return self

    def _spring(self) -> list[Table]:
        return []

    def viscous(self) -> Table:
        return ()

    def elastic(self, preload: float = 0.0) -> Table:
        """Force by compression from the design length, stops included."""
        tables = self._spring()
        for stop, sign in ((self.bump_stop, 1), (self.rebound_stop, -1)):
            if stop:
                rows = [(-1.0, 0.0), *stop.force][::sign]
                tables.append([(self.span - stop.length + sign * x, sign * f) for x, f in rows])
        return summed(tables, preload)


class Spring(Telescope):
    force: Rows[tuple[Offset, Force]] | None = None
    stiffness: Positive[Stiffness] | None = None
    free_length: Positive[Offset] | None = None

    @model_validator(mode="after")
    def _one_law(self) -> Self:
        if (self.force is None) == (self.stiffness is None):
            raise ValueError("give either a table of `force`, or its `stiffness`")
        return self

    def _spring(self) -> list[Table]:
        compressed = (self.free_length or self.span) - self.span
        rows = self.force or [(0.0, 0.0), (1.0, self.stiffness or 0.0)]
        return [[(compression - compressed, force) for compression, force in rows]]


class Damper(Telescope):
    force: Rows[tuple[Speed, Force]] | None = None
    damping: Positive[Damping] | None = None

    @model_validator(mode="after")
    def _one_law(self) -> Self:
        if (self.force is None) == (self.damping is None):
            raise ValueError("give either a table of `force`, or its `damping`")
        return self

    @model_validator(mode="after")
    def _resists(self) -> Self:
        for row, (speed, force) in enumerate(self.force or ()):
            if speed * force < 0:
                raise KeyProblem("the force must have the sign of the speed", "force", row)
        return self

    def viscous(self) -> Table:
        return self.force or [(0.0, 0.0), (1.0, self.damping or 0.0)]


def summed(tables: list[Table], constant: float) -> Table:
    """Each table goes on straight past its ends."""
    if not tables:
        return ()
    knots = np.unique(np.round([x for table in tables for x, _ in table], 12))
    total = np.full_like(knots, constant)
    for x, y in map(np.transpose, tables):
        row = np.clip(x.searchsorted(knots), 1, len(x) - 1)
        total += y[row] + (knots - x[row]) * (y[row] - y[row - 1]) / (x[row] - x[row - 1])
    return list(zip(knots.tolist(), total.tolist(), strict=True))


def distance_to_line(point: Place, start: Place, end: Place) -> float:
    line = Vec(*end) - Vec(*start)
    if norm(line) < CLEARANCE:
        return 0.0
    return norm(cross(unit(line), Vec(*point) - Vec(*start)))
