"""Six-dimensional motions, forces and inertias, in Featherstone's spatial algebra."""

from __future__ import annotations

from typing import NamedTuple

from jounce.core.kernel import inline, value_type
from jounce.core.vectors import ZERO, Mat, Vec, cross, dot, inverse, outer, product, transpose


@value_type
class Spatial(NamedTuple):
    """A twist (spin, velocity at the origin) or a wrench (moment about the origin, force)."""

    angular: Vec
    linear: Vec

    def __add__(self, other: Spatial) -> Spatial:  # type: ignore[override]
        return Spatial(self.angular + other.angular, self.linear + other.linear)

    def __sub__(self, other: Spatial) -> Spatial:
        return Spatial(self.angular - other.angular, self.linear - other.linear)

    def __mul__(self, scale: float) -> Spatial:  # type: ignore[override]
        return Spatial(self.angular * scale, self.linear * scale)


@value_type
class Inertia(NamedTuple):
    """A rigid body's inertia about the origin. Multiply by a twist to get momentum."""

    mass: float
    moment: Vec  # mass times the centre of mass
    tensor: Mat

    def __add__(self, other: Inertia) -> Inertia:  # type: ignore[override]
        return Inertia(
            self.mass + other.mass, self.moment + other.moment, self.tensor + other.tensor
        )

    def __matmul__(self, twist: Spatial) -> Spatial:
        return Spatial(
            self.tensor @ twist.angular + cross(self.moment, twist.linear),
            twist.linear * self.mass - cross(self.moment, twist.angular),
        )


@value_type
class Symmetric6(NamedTuple):
    """The symmetric 6x6 matrix [[angular, mixed], [transpose(mixed), linear]]."""

    angular: Mat
    mixed: Mat
    linear: Mat

    def __add__(self, other: Symmetric6) -> Symmetric6:  # type: ignore[override]
        return Symmetric6(
            self.angular + other.angular, self.mixed + other.mixed, self.linear + other.linear
        )

    def __mul__(self, scale: float) -> Symmetric6:  # type: ignore[override]
        return Symmetric6(self.angular * scale, self.mixed * scale, self.linear * scale)

    def __matmul__(self, vector: Spatial) -> Spatial:
        return Spatial(
            self.angular @ vector.angular + self.mixed @ vector.linear,
            transpose(self.mixed) @ vector.angular + self.linear @ vector.linear,
        )


NULL = Spatial(ZERO, ZERO)


@inline
def power(twist: Spatial, wrench: Spatial) -> float:
    return dot(twist.angular, wrench.angular) + dot(twist.linear, wrench.linear)


@inline
def force_at(point: Vec, force: Vec) -> Spatial:
    return Spatial(cross(point, force), force)


@inline
def velocity_at(twist: Spatial, point: Vec) -> Vec:
    return twist.linear + cross(twist.angular, point)


@inline
def carried_twist(carrier: Spatial, twist: Spatial) -> Spatial:
    """How fast a twist changes when it is fixed in a body that moves with `carrier`."""
    return Spatial(
        cross(carrier.angular, twist.angular),
        cross(carrier.angular, twist.linear) + cross(carrier.linear, twist.angular),
    )


@inline
def carried_wrench(carrier: Spatial, wrench: Spatial) -> Spatial:
    """How fast a wrench or momentum changes when it is carried along likewise."""
    return Spatial(
        cross(carrier.angular, wrench.angular) + cross(carrier.linear, wrench.linear),
        cross(carrier.angular, wrench.linear),
    )


@inline
def rigid_inertia(mass: float, centre: Vec, central: Mat) -> Inertia:
    """Move an inertia tensor from the centre of mass to the origin."""
    moment = centre * mass
    xx, yy, zz = moment.x * centre.x, moment.y * centre.y, moment.z * centre.z
    xy = central.x.y - moment.x * centre.y
    xz = central.x.z - moment.x * centre.z
    yz = central.y.z - moment.y * centre.z
    tensor = Mat(
        Vec(central.x.x + yy + zz, xy, xz),
        Vec(xy, central.y.y + xx + zz, yz),
        Vec(xz, yz, central.z.z + xx + yy),
    )
    return Inertia(mass, moment, tensor)


@inline
def as_matrix(inertia: Inertia) -> Symmetric6:
    mass, (x, y, z) = inertia.mass, inertia.moment
    zero = 0.0 * mass  # of the same type, float or lanes
    skew = Mat(Vec(zero, z, -y), Vec(-z, zero, x), Vec(y, -x, zero))
    masses = Mat(Vec(mass, zero, zero), Vec(zero, mass, zero), Vec(zero, zero, mass))
    return Symmetric6(inertia.tensor, skew, masses)


@inline
def square(vector: Spatial, weight: float) -> Symmetric6:
    """The weighted outer product of a vector with itself."""
    angular, linear = vector * weight
    return Symmetric6(
        outer(angular, vector.angular), outer(angular, vector.linear), outer(linear, vector.linear)
    )


@inline
def invert(matrix: Symmetric6) -> Symmetric6:
    """Invert a positive definite matrix by its 3x3 blocks."""
    linear = inverse(matrix.linear)
    lever = product(matrix.mixed, linear)
    angular = inverse(matrix.angular - product(lever, transpose(matrix.mixed)))
    mixed = product(angular, lever)
    return Symmetric6(angular, mixed * -1.0, linear + product(transpose(lever), mixed))
