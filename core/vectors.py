"""Vectors, matrices and rotations as values. Their numbers may be floats or lanes."""

from __future__ import annotations

import math
from typing import NamedTuple

from jounce.core.kernel import inline, value_type
from jounce.core.lanes import clamp, sqrt


@value_type
class Vec(NamedTuple):
    x: float
    y: float
    z: float

    def __add__(self, other: Vec) -> Vec:  # type: ignore[override]
        return Vec(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Vec) -> Vec:
        return Vec(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, scale: float) -> Vec:  # type: ignore[override]
        return Vec(self.x * scale, self.y * scale, self.z * scale)

    def __neg__(self) -> Vec:
        return Vec(-self.x, -self.y, -self.z)


@value_type
class Mat(NamedTuple):
    """Three columns. For a rotation they are the turned frame's axes."""

    x: Vec
    y: Vec
    z: Vec

    def __add__(self, other: Mat) -> Mat:  # type: ignore[override]
        return Mat(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Mat) -> Mat:
        return Mat(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, scale: float) -> Mat:  # type: ignore[override]
        return Mat(self.x * scale, self.y * scale, self.z * scale)

    def __matmul__(self, vector: Vec) -> Vec:
        return self.x * vector.x + self.y * vector.y + self.z * vector.z


class Quat(NamedTuple):
    """A unit quaternion."""

    w: float
    v: Vec


ZERO = Vec(0.0, 0.0, 0.0)
X_AXIS, Y_AXIS, Z_AXIS = Vec(1.0, 0.0, 0.0), Vec(0.0, 1.0, 0.0), Vec(0.0, 0.0, 1.0)
IDENTITY = Mat(X_AXIS, Y_AXIS, Z_AXIS)
UNTURNED = Quat(1.0, ZERO)


@inline
def dot(a: Vec, b: Vec) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z


@inline
def cross(a: Vec, b: Vec) -> Vec:
    return Vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@inline
def norm(vector: Vec) -> float:
    return sqrt(dot(vector, vector))


@inline
def unit(vector: Vec) -> Vec:
    return vector * (1.0 / norm(vector))


@inline
def outer(a: Vec, b: Vec) -> Mat:
    return Mat(a * b.x, a * b.y, a * b.z)


@inline
def transpose(m: Mat) -> Mat:
    return Mat(Vec(m.x.x, m.y.x, m.z.x), Vec(m.x.y, m.y.y, m.z.y), Vec(m.x.z, m.y.z, m.z.z))


@inline
def product(a: Mat, b: Mat) -> Mat:
    return Mat(a @ b.x, a @ b.y, a @ b.z)


@inline
def inverse(m: Mat) -> Mat:
    rows = Mat(cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y))
    return transpose(rows) * (1.0 / dot(m.x, rows.x))


@inline
def compose(a: Quat, b: Quat) -> Quat:
    """The rotation `b` followed by `a`."""
    return Quat(a.w * b.w - dot(a.v, b.v), b.v * a.w + a.v * b.w + cross(a.v, b.v))


@inline
def small_turn(angle: Vec) -> Quat:
    """A rotation vector as a quaternion, by a series that is within 1e-10 up to 0.1 rad."""
    squared = dot(angle, angle)
    cosine = 1.0 + squared * (squared * (1 / 384) - 1 / 8)
    return Quat(cosine, angle * (0.5 + squared * (squared * (1 / 3840) - 1 / 48)))


@inline
def renormalised(q: Quat) -> Quat:
    """Remove the rounding that repeated products leave in a quaternion's length."""
    scale = 1.5 - 0.5 * (q.w * q.w + dot(q.v, q.v))
    return Quat(q.w * scale, q.v * scale)


@inline
def rotation_matrix(q: Quat) -> Mat:
    w, (x, y, z) = q.w, q.v
    x2, y2, z2 = x + x, y + y, z + z
    return Mat(
        Vec(1.0 - y * y2 - z * z2, x * y2 + w * z2, x * z2 - w * y2),
        Vec(x * y2 - w * z2, 1.0 - x * x2 - z * z2, y * z2 + w * x2),
        Vec(x * z2 + w * y2, y * z2 - w * x2, 1.0 - x * x2 - y * y2),
    )


@inline
def from_euler(angles: Vec) -> Quat:
    """Roll, pitch and yaw as in ISO 8855: yaw first, then pitch, then roll."""
    half = angles * 0.5
    roll = Quat(math.cos(half.x), X_AXIS * math.sin(half.x))
    pitch = Quat(math.cos(half.y), Y_AXIS * math.sin(half.y))
    yaw = Quat(math.cos(half.z), Z_AXIS * math.sin(half.z))
    return compose(yaw, compose(pitch, roll))


@inline
def euler_angles(m: Mat) -> Vec:
    pitch = -math.asin(clamp(m.x.z, -1.0, 1.0))
    return Vec(math.atan2(m.y.z, m.z.z), pitch, math.atan2(m.x.y, m.x.x))
