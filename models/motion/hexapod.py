"""Hexapod kinematics, both ways. Poses are as in `crossover`."""

from collections.abc import Sequence
from typing import Annotated

from jounce.core.kernel import inline
from jounce.core.records import Array, Record
from jounce.core.spatial import NULL, Spatial, force_at, invert, square
from jounce.core.vectors import (
    Mat,
    Vec,
    compose,
    euler_angles,
    from_euler,
    norm,
    rotation_matrix,
    small_turn,
    unit,
)

LEGS = 6
COLD_STEPS = 10  # of Newton's method


class Leg(Record):
    """At the neutral pose, from the seat."""

    foot: Vec
    head: Vec
    length: float


class Hexapod(Record):
    legs: Annotated[Array[Leg], LEGS]


def make_hexapod(feet: Sequence[Vec], heads: Sequence[Vec]) -> Hexapod:
    pairs = zip(feet, heads, strict=True)
    return Hexapod(
        legs=[Leg(foot=foot, head=head, length=norm(head - foot)) for foot, head in pairs]
    )


@inline
def _span(leg: Leg, axes: Mat, shift: Vec) -> Vec:
    return shift + axes @ leg.head - leg.foot


@inline
def extensions_at(hexapod: Hexapod, pose: Spatial, extensions: Array[float]) -> None:
    """Inverse kinematics: how far each leg is from mid-stroke."""
    axes = rotation_matrix(from_euler(pose.angular))
    for index in range(LEGS):
        leg = hexapod.legs[index]
        extensions[index] = norm(_span(leg, axes, pose.linear)) - leg.length


@inline
def _line(leg: Leg, axes: Mat, shift: Vec) -> Spatial:
    """The leg's extension per unit of each freedom."""
    return force_at(axes @ leg.head, unit(_span(leg, axes, shift)))


@inline
def motion_per_leg(hexapod: Hexapod, pose: Spatial, motions: Array[Spatial]) -> None:
    """How the seat turns and moves as each leg alone extends: the inverse of the Jacobian."""
    axes, normal_matrix = rotation_matrix(from_euler(pose.angular)), square(NULL, 0.0)
    for index in range(LEGS):
        motions[index] = _line(hexapod.legs[index], axes, pose.linear)
        normal_matrix += square(motions[index], 1.0)
    inverse = invert(normal_matrix)
    for index in range(LEGS):
        motions[index] = inverse @ motions[index]


@inline
def pose_at(hexapod: Hexapod, extensions: Array[float]) -> Spatial:
    """Forward kinematics with no guess."""
    pose = NULL
    for _ in range(COLD_STEPS):
        pose = closer_pose(hexapod, extensions, pose)
    return pose


@inline
def closer_pose(hexapod: Hexapod, extensions: Array[float], guess: Spatial) -> Spatial:
    """Forward kinematics: one Newton step. From the previous sample's pose, one is enough."""
    attitude = from_euler(guess.angular)
    axes = rotation_matrix(attitude)
    normal_matrix, error = square(NULL, 0.0), NULL
    for index in range(LEGS):
        leg = hexapod.legs[index]
        length, gradient = norm(_span(leg, axes, guess.linear)), _line(leg, axes, guess.linear)
        normal_matrix += square(gradient, 1.0)
        error += gradient * (leg.length + extensions[index] - length)
    step = invert(normal_matrix) @ error
    turned = rotation_matrix(compose(small_turn(step.angular), attitude))
    return Spatial(euler_angles(turned), guess.linear + step.linear)
