"""A mechanism as an engineer describes it: bodies, joints, cut joints and springs.

Every point and axis is given in chassis axes at the design pose, where all cut joints are closed.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from jounce.core.curve import Table
from jounce.core.vectors import X_AXIS, Y_AXIS, Z_AXIS, ZERO, Vec, unit

CHASSIS = "chassis"


class Freedom(NamedTuple):
    """What one joint coordinate does to the child, in its parent's axes."""

    turn: Vec  # rad per unit of the coordinate
    slide: Vec = ZERO  # m per unit


class Joint(NamedTuple):
    parent: str
    at: Vec
    freedoms: tuple[Freedom, ...]


def revolute(parent: str, at: Vec, axis: Vec) -> Joint:
    return Joint(parent, at, (Freedom(unit(axis)),))


def prismatic(parent: str, at: Vec, axis: Vec) -> Joint:
    return Joint(parent, at, (Freedom(ZERO, unit(axis)),))


def spherical(parent: str, at: Vec) -> Joint:
    return Joint(parent, at, (Freedom(X_AXIS), Freedom(Y_AXIS), Freedom(Z_AXIS)))


class Mass(NamedTuple):
    mass: float
    centre: Vec
    inertia: Vec  # principal moments about the centre, along the chassis axes


class Part(NamedTuple):
    """A body and the joint that carries it."""

    name: str
    mass: Mass
    joint: Joint


class Point(NamedTuple):
    body: str
    at: Vec


class CutBall(NamedTuple):
    """A ball joint that closes a loop: three equations."""

    first: Point
    second: Point


class Rod(NamedTuple):
    """A massless link of fixed length: one equation."""

    first: Point
    second: Point
    rack: Vec = ZERO  # how far the first point moves per metre of steering rack


class Strut(NamedTuple):
    """A spring, a damper or both. Positive force pushes the ends apart."""

    first: Point
    second: Point
    spring: Table = ()  # force by compression from the design length
    damper: Table = ()  # force by speed of compression


Connection = CutBall | Rod | Strut


@dataclass
class Description:
    chassis: Mass
    parts: list[Part] = field(default_factory=list)  # parents before their children
    connections: list[Connection] = field(default_factory=list)

    @property
    def body_count(self) -> int:
        return 1 + len(self.parts)

    @property
    def equation_count(self) -> int:
        """The size of the augmented mass matrix: coordinates plus constraints."""
        coordinates = 6 + sum(len(part.joint.freedoms) for part in self.parts)
        return coordinates + sum(map(constraint_count, self.connections))

    @property
    def mass(self) -> float:
        return self.chassis.mass + sum(part.mass.mass for part in self.parts)

    def __str__(self) -> str:
        return f"{self.body_count} bodies, {self.equation_count} equations, {self.mass:g} kg"


def constraint_count(connection: Connection) -> int:
    return {CutBall: 3, Rod: 1, Strut: 0}[type(connection)]
