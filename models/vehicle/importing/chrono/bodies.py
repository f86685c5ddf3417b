"""Masses, turned from Chrono's frames into the vehicle's axes."""

import math
from functools import reduce

import numpy as np

from jounce.core.vectors import (
    IDENTITY,
    ZERO,
    Mat,
    Quat,
    Vec,
    cross,
    norm,
    product,
    rotation_matrix,
    transpose,
    unit,
)
from jounce.models.multibody.description import Mass
from jounce.models.vehicle.importing.chrono.files import Node
from jounce.models.vehicle.importing.notes import Keys, Notes
from jounce.models.vehicle.suspensions.parts import FLATTEST


def mass_of(node: Node, centre: Vec | None = None, axes: Mat = IDENTITY) -> Mass:
    """`axes` are those along which the file gives its inertia."""
    moments = node.first("Moments of Inertia", "Inertia", "Inertia [kg.m2]").vector()
    products = node["Products of Inertia"].vector() if "Products of Inertia" in node else ZERO
    centre = node["COM"].vector() if centre is None else centre
    own = Mass(node.first("Mass", "Mass [kg]").positive(), centre, moments, products)
    return Mass.with_tensor(own.mass, centre, product(product(axes, own.tensor), transpose(axes)))


def direction(vector: Vec, node: Node) -> Vec:
    if norm(vector) < 1e-9:
        raise node.error("its points coincide or lie in a line; move one")
    return unit(vector)


def arm_axes(node: Node, front: Vec, rear: Vec, ball: Vec) -> Mat:
    """x along the pivots, and z out of the arm's plane."""
    x, z = direction(front - rear, node), direction(cross(rear - ball, front - ball), node)
    return Mat(x, cross(z, x), z)


def link_axes(node: Node, inner: Vec, outer: Vec, third: Vec) -> Mat:
    """z along the link, and y out of its plane with a third point."""
    z, y = direction(inner - outer, node), direction(cross(outer - third, inner - third), node)
    return Mat(cross(y, z), y, z)


def orientation(node: Node) -> Mat:
    parts = node["Orientation"].numbers(4)
    if not (size := math.hypot(*parts)):
        raise node["Orientation"].error("is no rotation; [1, 0, 0, 0] is none at all")
    return rotation_matrix(Quat(parts[0] / size, Vec(*parts[1:]) * (1 / size)))


def chassis_mass(chassis: Node) -> Mass:
    solids, voids = [], []
    for part in chassis["Components"].items():
        frame = part["Centroidal Frame"]
        mass = mass_of(part, frame["Location"].vector(), orientation(frame))
        if part.flag("Void"):
            voids.append(Mass(-mass.mass, mass.centre, -mass.inertia, -mass.products))
        else:
            solids.append(mass)
    if sum(each.mass for each in solids + voids) <= 0:
        raise chassis["Components"].error("the voids weigh as much as the rest; check the masses")
    return reduce(Mass.joined, solids + voids)


def body(mass: Mass, node: Node, notes: Notes) -> Keys:
    """Chrono takes moments of inertia that no body can have."""
    moments = np.linalg.eigvalsh(mass.tensor)
    if moments[-1] > FLATTEST * sum(moments):
        lacking = float(moments[-1] - moments[0] - moments[1])
        mass = mass._replace(inertia=mass.inertia + Vec(lacking, lacking, lacking))
        notes.assume(
            f"{node.path.name}, {node.place or 'its body'}: one moment of inertia exceeds the "
            f"other two together, so {lacking:.3g} kg m^2 is added to each"
        )
    keys = {"mass": mass.mass, "centre": mass.centre, "inertia": _rounded(mass.inertia)}
    is_skew = norm(mass.products) > 1e-6 * norm(mass.inertia)
    return keys | ({"products": _rounded(mass.products)} if is_skew else {})


def _rounded(vector: Vec) -> list[float]:
    return [float(f"{each:.6g}") for each in vector]
