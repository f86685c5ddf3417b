"""A mechanism as an engineer describes it: bodies, joints, cut joints and springs.

Every point and axis is given in chassis axes at the design pose, where all cut joints are closed.
"""

import math
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from jounce.core.curve import Table
from jounce.core.spatial import rigid_inertia
from jounce.core.vectors import IDENTITY, ZERO, Mat, Vec, unit

CHASSIS = "chassis"


class Freedom(NamedTuple):
    """What one joint coordinate does to the child, in its parent's axes."""

    turn: Vec  # rad per unit of the coordinate
    slide: Vec = ZERO  # m per unit


class Joint(NamedTuple):
    parent: str
    at: Vec
    freedoms: tuple[Freedom, ...]
    carried: tuple[Freedom, ...] = ()  # further ones, whose axes move with the first
    spring: Table = ()  # effort against its first coordinate, by that coordinate
    damper: Table = ()  # likewise, by its rate


def revolute(parent: str, at: Vec, axis: Vec) -> Joint:
    return Joint(parent, at, (Freedom(unit(axis)),))


def prismatic(parent: str, at: Vec, axis: Vec) -> Joint:
    return Joint(parent, at, (Freedom(ZERO, unit(axis)),))


def cylindrical(parent: str, at: Vec, axis: Vec) -> Joint:
    return Joint(parent, at, (Freedom(ZERO, unit(axis)), Freedom(unit(axis))))


def universal(parent: str, at: Vec, on_parent: Vec, on_child: Vec) -> Joint:
    return Joint(parent, at, (Freedom(unit(on_parent)),), (Freedom(unit(on_child)),))


def screw(parent: str, at: Vec, axis: Vec, lead: float) -> Joint:
    """`lead` is the advance in one turn, positive for a right-hand thread."""
    return Joint(parent, at, (Freedom(unit(axis), unit(axis) * (lead / math.tau)),))


def spherical(parent: str, at: Vec) -> Joint:
    return Joint(parent, at, tuple(map(Freedom, IDENTITY)))


def free(parent: str, at: Vec) -> Joint:
    slides = tuple(Freedom(ZERO, axis) for axis in IDENTITY)
    return Joint(parent, at, slides, spherical(parent, at).freedoms)


class Mass(NamedTuple):
    mass: float
    centre: Vec
    inertia: Vec  # the tensor's diagonal, about the centre and along the chassis axes
    products: Vec = ZERO  # its entries xy, xz and yz

    @property
    def tensor(self) -> Mat:
        (xx, yy, zz), (xy, xz, yz) = self.inertia, self.products
        return Mat(Vec(xx, xy, xz), Vec(xy, yy, yz), Vec(xz, yz, zz))

    @classmethod
    def with_tensor(cls, mass: float, centre: Vec, tensor: Mat) -> "Mass":
        x, y, z = tensor
        return cls(mass, centre, Vec(x.x, y.y, z.z), Vec(x.y, x.z, y.z))

    def joined(self, other: "Mass") -> "Mass":
        mass = self.mass + other.mass
        centre = (self.centre * self.mass + other.centre * other.mass) * (1 / mass)
        first, second = (rigid_inertia(m.mass, m.centre - centre, m.tensor) for m in (self, other))
        return Mass.with_tensor(mass, centre, (first + second).tensor)


class Part(NamedTuple):
    """A body and the joint that carries it."""

    name: str
    mass: Mass
    joint: Joint


class Point(NamedTuple):
    body: str
    at: Vec


class Signal(IntEnum):
    """What an actuator may follow."""

    TIME = 0
    STEERING = 1
    THROTTLE = 2
    BRAKE = 3
    SPEED = 4


class CutBall(NamedTuple):
    """A ball joint that closes a loop: three equations."""

    first: Point
    second: Point
    name: str = ""


class Rod(NamedTuple):
    """A massless link of fixed length: one equation."""

    first: Point
    second: Point
    name: str = ""
    rack: Vec = ZERO  # how far the first point moves per metre of steering rack
    lengthened: float = 0.0  # beyond the distance between its points, m


class Strut(NamedTuple):
    """A spring, a damper and an actuator, or some of them. Positive force pushes the ends apart."""

    first: Point
    second: Point
    name: str = ""
    rack: Vec = ZERO
    spring: Table = ()  # force by compression from the design length
    damper: Table = ()  # force by speed of compression
    actuator: Table = ()  # force by the signal
    signal: Signal = Signal.TIME


Connection = CutBall | Rod | Strut


@dataclass
class Description:
    chassis: Mass
    parts: list[Part] = field(default_factory=list)  # parents before their children
    connections: list[Connection] = field(default_factory=list)

    def tree(self) -> list[Part]:
        """The parts, with a massless one inside each joint whose first axes carry others."""
        parts = []
        for name, mass, joint in self.parts:
            if joint.carried:
                inner = f"{name} (its joint)"
                parts.append(Part(inner, Mass(0.0, joint.at, ZERO), joint._replace(carried=())))
                joint = Joint(inner, joint.at, joint.carried)
            parts.append(Part(name, mass, joint))
        return parts

    @property
    def body_count(self) -> int:
        return 1 + len(self.parts)

    @property
    def equation_count(self) -> int:
        """The size of the augmented mass matrix: coordinates plus constraints."""
        coordinates = 6 + sum(len(part.joint.freedoms) for part in self.tree())
        return coordinates + sum(map(constraint_count, self.connections))

    @property
    def mass(self) -> float:
        return self.chassis.mass + sum(part.mass.mass for part in self.parts)

    def __str__(self) -> str:
        return f"{self.body_count} bodies, {self.equation_count} equations, {self.mass:g} kg"


def constraint_count(connection: Connection) -> int:
    return {CutBall: 3, Rod: 1, Strut: 0}[type(connection)]
