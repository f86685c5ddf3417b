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
)

LEGS = 6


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
def closer_pose(hexapod: Hexapod, extensions: Array[float], guess: Spatial) -> Spatial:
    """Forward kinematics: one Newton step. From the previous sample's pose, one is enough."""
    attitude = from_euler(guess.angular)
    axes = rotation_matrix(attitude)
    normal_matrix, error = square(NULL, 0.0), NULL
    for index in range(LEGS):
        leg = hexapod.legs[index]
        span = _span(leg, axes, guess.linear)
        length = norm(span)
        gradient = force_at(axes @ leg.head, span * (1.0 / length))
        normal_matrix += square(gradient, 1.0)
        error += gradient * (leg.length + extensions[index] - length)
    step = invert(normal_matrix) @ error
    turned = rotation_matrix(compose(small_turn(step.angular), attitude))
    return Spatial(euler_angles(turned), guess.linear + step.linear)
