"""What small motions say of a mechanism: is it sound, and how does it steer?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jounce.core.constants import TICK
from jounce.core.records import Floats
from jounce.core.vectors import dot
from jounce.models.multibody.description import Connection, Description, Point, Rod, Strut
from jounce.models.multibody.linear import Linearised, direction

FASTEST_SPRING = 2 / TICK  # rad/s: beyond this an implicit spring rings at a false frequency
FASTEST_EXPLICIT = 0.5 / TICK  # rad/s, for what is applied as a force: tyres and anti-roll bars
LOOSE = 1e-4  # m or rad at a wheel, per unit of a motion


class AxleFacts(NamedTuple):
    steer_per_rack: float  # rad to the left, of the two wheels' mean, per metre
    hub_mobility: float  # 1 / kg: how readily a wheel rises against the chassis


def check_mechanism(description: Description) -> Linearised:
    """Raises ValueError with what is wrong."""
    linear = Linearised(description)
    if cut := linear.redundant():
        raise ValueError(
            f"it is over-constrained: {cut.name} holds a motion that its joints and other links "
            "hold already; remove a link, free a joint, or give a rod a stiffness"
        )
    rows, stiffnesses = linear.sprung()
    ringing = np.sqrt(np.abs(stiffnesses * np.einsum("ij,jk,ik->i", rows, linear.mobility(), rows)))
    if ringing.max(initial=0) > FASTEST_SPRING:
        raise ValueError(
            f"it is too stiff for the step: {linear.spring_names()[ringing.argmax()]} would ring "
            f"at {ringing.max() / 2 / np.pi:.0f} Hz, and the most is "
            f"{FASTEST_SPRING / 2 / np.pi:.0f} Hz; soften it, make it rigid, or add mass"
        )
    return linear


def examine_axle(description: Description, wheels: Sequence[str]) -> AxleFacts:
    """`description` holds one axle, whose rack has a travel of 1."""
    linear = check_mechanism(description)
    centres = {part.name: part.mass.centre for part in description.parts}
    hubs = [linear.velocity(Point(wheel, centres[wheel])) for wheel in wheels]
    rises = np.array([hub[2] for hub in hubs])
    # On the ground, and not rolling.
    standing = np.vstack([rises, np.eye(linear.size)[[linear.first_column[w] for w in wheels]]])
    wander = np.vstack([*hubs, *map(linear.spin, wheels)]) @ linear.motions(
        standing, linear.sprung()[0]
    )
    if np.abs(wander).max(initial=0) > LOOSE:
        way = ("shift along x", "shift along y", "", "camber", "wind up", "steer")
        row = int(np.abs(wander).max(axis=1).argmax())
        raise ValueError(
            f"nothing holds the wheel: it is free to {way[row % 3 + 3 * (row > 5)]}; add a link"
        )
    steering = _steering(linear, standing)
    steer = np.mean([linear.spin(wheel)[2] @ steering for wheel in wheels])
    return AxleFacts(
        float(steer), float(np.linalg.eigvalsh(rises @ linear.mobility() @ rises.T)[-1])
    )


def _steering(linear: Linearised, standing: Floats) -> Floats:
    """Each coordinate's motion per metre of rack. Springs give way, the stiffest least."""
    rack = np.concatenate(
        [[], *(_rack_column(cut) for cut in linear.cuts), np.zeros(len(standing))]
    )
    motion = np.linalg.lstsq(np.vstack([linear.parting(*linear.cuts), standing]), rack)[0]
    (rows, stiffnesses), free = linear.sprung(), linear.motions(standing)
    struts = [strut for strut in linear.struts if strut.spring]
    wanted = np.concatenate([np.zeros(len(rows) - len(struts)), *map(_rack_column, struts)])
    weights = np.sqrt(np.abs(stiffnesses))
    levers = weights[:, None] * rows @ free
    yielding = np.linalg.pinv(np.where(abs(levers) > LOOSE, levers, 0.0))
    result: Floats = motion + free @ yielding @ (weights * (wanted - rows @ motion))
    return result


def _rack_column(link: Connection) -> list[float]:
    return [-dot(direction(link), link.rack)] if isinstance(link, Rod | Strut) else [0.0] * 3
