"""The double A-arm template: from hardpoints to bodies and joints."""

from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from jounce.core.schema import (
    Force,
    KeyProblem,
    Length,
    Positive,
    Rows,
    Spec,
    Speed,
    quantity,
)
from jounce.core.vectors import Y_AXIS, Vec, cross, dot, norm, unit
from jounce.models.multibody.description import (
    CHASSIS,
    CutBall,
    Description,
    Mass,
    Part,
    Point,
    Rod,
    Strut,
    revolute,
    spherical,
)

CLEARANCE = 1e-3  # m: points closer than this are taken to coincide
FARTHEST = 30.0  # m from its origin that a point of a vehicle can be


def _on_vehicle(metres: float) -> float:
    if abs(metres) > FARTHEST:
        raise ValueError(f"{metres:g} m is beyond {FARTHEST:g} m; if in millimetres, add mm")
    return metres


Offset = Annotated[Length, AfterValidator(_on_vehicle)]
Place = tuple[Offset, Offset, Offset]
Moment = Positive[Annotated[float, quantity("kg*m^2")]]


class BodySpec(Spec):
    mass: Positive[Annotated[float, quantity("kg")]]
    centre: Place
    inertia: tuple[Moment, Moment, Moment]

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if max(self.inertia) > 0.6 * sum(self.inertia):  # 0.5 is a flat body; allow for rounding
            raise KeyProblem("no moment can exceed the other two together; check them", "inertia")
        return self


class Arm(BodySpec):
    front_pivot: Place
    rear_pivot: Place
    ball: Place

    @model_validator(mode="after")
    def _triangular(self) -> Self:
        if _distance_to_line(self.ball, self.front_pivot, self.rear_pivot) < CLEARANCE:
            raise KeyProblem("the two pivots and the ball must form a triangle", "ball")
        return self


class Mounts(Spec):
    """Its inner end is on the chassis."""

    inner: Place
    outer: Place

    @model_validator(mode="after")
    def _apart(self) -> Self:
        if norm(Vec(*self.inner) - Vec(*self.outer)) < CLEARANCE:
            raise KeyProblem("the two ends are at the same point; move one", "outer")
        return self


class Spring(Mounts):
    force: Rows[tuple[Offset, Force]]


class Damper(Mounts):
    force: Rows[tuple[Speed, Force]]

    @model_validator(mode="after")
    def _resists(self) -> Self:
        for row, (speed, force) in enumerate(self.force):
            if speed * force < 0:
                raise KeyProblem("the force must have the sign of the speed", "force", row)
        return self


class DoubleAArm(Spec):
    """The left corner, from its axle's origin. Springs and dampers stand on the lower arm."""

    lower_arm: Arm
    upper_arm: Arm
    upright: BodySpec
    wheel: BodySpec
    tie_rod: Mounts
    spring: Spring
    damper: Damper

    @model_validator(mode="after")
    def _steerable(self) -> Self:
        if (
            _distance_to_line(self.tie_rod.outer, self.lower_arm.ball, self.upper_arm.ball)
            < CLEARANCE
        ):
            message = "it must be clear of the line through the two ball joints, to hold the wheel"
            raise KeyProblem(message, "tie_rod", "outer")
        if abs(self.rack_per_radian) < CLEARANCE or abs(self.rack_per_radian) > 10:
            raise KeyProblem("it must run across the vehicle, to hold the wheel", "tie_rod")
        return self

    @property
    def rack_per_radian(self) -> float:
        """How far to the left the rack moves to turn the wheel left, m."""
        lower, outer = Vec(*self.lower_arm.ball), Vec(*self.tie_rod.outer)
        kingpin, rod = unit(Vec(*self.upper_arm.ball) - lower), outer - Vec(*self.tie_rod.inner)
        return dot(cross(kingpin, outer - lower), rod) / ((rod.y * kingpin.z) or 1e-9)


def add_corner(
    vehicle: Description, name: str, corner: DoubleAArm, origin: Vec, preload: float, rack: float
) -> None:
    """Add four bodies and ten equations. A name that ends in "r" makes the right-hand corner."""
    side = -1.0 if name.endswith("r") else 1.0
    lower, upper, upright = (f"{name}.{part}" for part in ("lower_arm", "upper_arm", "upright"))

    def at(point: Place) -> Vec:
        return origin + Vec(point[0], side * point[1], point[2])

    def mass(body: BodySpec) -> Mass:
        return Mass(body.mass, at(body.centre), Vec(*body.inertia))

    def hinged(name: str, arm: Arm) -> Part:
        pivot = at(arm.front_pivot)
        return Part(name, mass(arm), revolute(CHASSIS, pivot, pivot - at(arm.rear_pivot)))

    def ends(mounts: Mounts, body: str) -> tuple[Point, Point]:
        return Point(CHASSIS, at(mounts.inner)), Point(body, at(mounts.outer))

    vehicle.parts += [
        hinged(lower, corner.lower_arm),
        hinged(upper, corner.upper_arm),
        Part(upright, mass(corner.upright), spherical(lower, at(corner.lower_arm.ball))),
        Part(name, mass(corner.wheel), revolute(upright, at(corner.wheel.centre), Y_AXIS)),
    ]
    ball = at(corner.upper_arm.ball)
    spring = [(compression, force + preload) for compression, force in corner.spring.force]
    vehicle.connections += [
        CutBall(Point(upright, ball), Point(upper, ball)),
        Rod(*ends(corner.tie_rod, upright), rack=Y_AXIS * rack),
        Strut(*ends(corner.spring, lower), spring=spring),
        Strut(*ends(corner.damper, lower), damper=corner.damper.force),
    ]


def _distance_to_line(point: Place, start: Place, end: Place) -> float:
    line = Vec(*end) - Vec(*start)
    if norm(line) < CLEARANCE:
        return 0.0
    return norm(cross(unit(line), Vec(*point) - Vec(*start)))
