"""Bodies, joints and links, as a file writes them out."""

from abc import abstractmethod
from typing import Annotated, Literal, Self

from pydantic import Field, SerializeAsAny, model_validator

from jounce.core.schema import KeyProblem, Length, Number, Rows, Spec, Word, by_key
from jounce.core.vectors import Y_AXIS, ZERO, Vec, cross, norm, unit
from jounce.models.multibody import description as kinds
from jounce.models.multibody.description import CHASSIS, Joint
from jounce.models.vehicle.suspensions.parts import (
    Axis,
    BodySpec,
    Damper,
    Name,
    Place,
    Reference,
    RodSpec,
    Spring,
)
from jounce.models.vehicle.suspensions.side import RIGHT, WHEEL, Side

MOST = 64  # bodies, or links, in one list
_NEEDS = {
    "revolute": ("axis",),
    "prismatic": ("axis",),
    "cylindrical": ("axis",),
    "universal": ("axis", "second_axis"),
    "screw": ("axis", "lead"),
    "spherical": (),
    "free": (),
}


class JointSpec(Spec):
    type: Word[
        Literal["revolute", "prismatic", "cylindrical", "universal", "screw", "spherical", "free"]
    ]
    parent: Reference = CHASSIS
    at: Place
    axis: Axis | None = None
    second_axis: Axis | None = None
    lead: Length | None = None
    spring: Rows[tuple[Number, Number]] | None = None
    damper: Rows[tuple[Number, Number]] | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for key in ("axis", "second_axis", "lead"):
            if (key in _NEEDS[self.type]) != (getattr(self, key) is not None):
                fix = "needs this; add it" if key in _NEEDS[self.type] else "has none; remove it"
                raise KeyProblem(f"a {self.type} joint {fix}", key)
        if (self.spring or self.damper) and self.type in ("universal", "spherical", "free"):
            key = "spring" if self.spring else "damper"
            raise KeyProblem(f"a {self.type} joint has no one axis for this; use links", key)
        first, second = self.axis, self.second_axis
        if first and second and norm(cross(unit(Vec(*first)), unit(Vec(*second)))) < 0.1:
            raise KeyProblem("must cross the first axis", "second_axis")
        return self

    def as_joint(self) -> Joint:
        given = [getattr(self, key) for key in _NEEDS[self.type]]
        more = [Vec(*each) if isinstance(each, tuple) else each for each in given]
        joint: Joint = getattr(kinds, self.type)(self.parent, Vec(*self.at), *more)
        return joint._replace(spring=self.spring or (), damper=self.damper or ())


class JointedBody(BodySpec):
    joint: JointSpec
    shared: bool = False


class Link(Spec):
    type: str
    between: tuple[Reference, Reference]
    once: bool = False

    @abstractmethod
    def add(self, side: Side, name: str) -> None: ...


class _Ball(Link):
    at: Place

    def add(self, side: Side, name: str) -> None:
        side.ball(name, *self.between, self.at, "links", name, "between")


class _Distance(Link, RodSpec):
    steered: bool = False

    def add(self, side: Side, name: str) -> None:
        steer = unit(Vec(*self.outer) - Vec(*self.inner)) if self.once else Y_AXIS
        side.rod(
            name, self, self.between, steer if self.steered else ZERO, "links", name, "between"
        )


class _Spring(Link, Spring):
    def add(self, side: Side, name: str) -> None:
        side.strut(name, self, self.between, "links", name, "between")


class _Damper(Link, Damper):
    def add(self, side: Side, name: str) -> None:
        side.strut(name, self, self.between, "links", name, "between")


_LINKS = {"cut-spherical": _Ball, "distance": _Distance, "spring": _Spring, "damper": _Damper}
AnyLink = Annotated[SerializeAsAny[Link], by_key("type", _LINKS)]


class Linkage(Spec):
    bodies: Annotated[dict[Name, JointedBody], Field(max_length=MOST)] = Field(default_factory=dict)
    links: Annotated[dict[Name, AnyLink], Field(max_length=MOST)] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _own_names(self) -> Self:
        for name in self.bodies:
            if name in (CHASSIS, WHEEL) or name[0].isdigit():
                raise KeyProblem("is reserved, or starts with a digit; rename it", "bodies", name)
        return self

    def add_bodies(self, side: Side) -> None:
        for name, body in self.bodies.items():
            side.body(
                name, body.as_mass(), body.joint.as_joint(), "bodies", name, "joint", "parent"
            )

    def add_links(self, side: Side) -> None:
        for name, link in self.links.items():
            is_across = any(body.startswith(RIGHT) for body in link.between)
            if not (side.is_right and (link.once or is_across)):
                link.add(side, name)
