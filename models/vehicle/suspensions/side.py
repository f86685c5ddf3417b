"""Add one side of an axle to a description. Files give the left side, and the right mirrors it."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field

from jounce.core.curve import Table
from jounce.core.errors import suggest
from jounce.core.schema import KeyProblem
from jounce.core.vectors import (
    Y_AXIS,
    ZERO,
    Vec,
    from_euler,
    product,
    rotation_matrix,
    transpose,
)
from jounce.models.multibody.description import (
    CHASSIS,
    CutBall,
    Description,
    Freedom,
    Joint,
    Mass,
    Part,
    Point,
    Rod,
    Signal,
    Strut,
    revolute,
)
from jounce.models.vehicle.suspensions.parts import Place, RodSpec, Spring, Telescope, WheelSpec

WHEEL = "wheel"
RIGHT = "right."  # before a name: that body on the other side
ROD_LAG = 0.002  # s: a compliant rod's damping over its stiffness, as for rubber bushes


@dataclass
class Side:
    """Its methods take names and points as the file has them. `key` is where the file has them."""

    description: Description
    axle: str = ""  # its number; empty for the vehicle's own bodies
    is_right: bool = False
    origin: Vec = ZERO
    carrier: str = CHASSIS
    preload: float = 0.0
    rack: float = 0.0  # its travel per metre of the first axle's
    shared: Collection[str] = field(default_factory=tuple)  # bodies that span both sides

    def name(self, body: str) -> str:
        side = "r" if self.is_right or body.startswith(RIGHT) else "l"
        body = body.removeprefix(RIGHT)
        if body == CHASSIS or not self.axle:
            return self.carrier if body == CHASSIS else body
        if body in self.shared:
            return f"{self.axle}.{body}"
        return self.axle + side + f".{body}" * (body != WHEEL)

    def _known(self, body: str, *key: str) -> str:
        names = [CHASSIS, *(part.name for part in self.description.parts)]
        if self.name(body) not in names:
            prefixes = (f"{self.axle}l.", f"{self.axle}.") if self.axle else ("",)
            own = [n.removeprefix(p) for n in names[1:] for p in prefixes if n.startswith(p)]
            advice = suggest(body, [CHASSIS, *own])[:200]
            raise KeyProblem(f"there is no body {body!r} before this; {advice}", *key)
        return self.name(body)

    def _polar(self, vector: Place) -> Vec:
        return Vec(vector[0], -vector[1] if self.is_right else vector[1], vector[2])

    def _axial(self, vector: Vec) -> Vec:
        return -self._polar(vector) if self.is_right else vector

    def _point(self, body: str, at: Place, *key: str) -> Point:
        return Point(self._known(body, *key), self.origin + self._polar(at))

    def _mirrored(self, freedoms: tuple[Freedom, ...]) -> tuple[Freedom, ...]:
        return tuple(Freedom(self._axial(turn), self._polar(slide)) for turn, slide in freedoms)

    def body(self, name: str, mass: Mass, joint: Joint, *key: str) -> None:
        if self.is_right and name in self.shared:
            return
        parent, at = self._point(joint.parent, joint.at, *key)
        freedoms, carried = self._mirrored(joint.freedoms), self._mirrored(joint.carried)
        joint = joint._replace(parent=parent, at=at, freedoms=freedoms, carried=carried)
        centre = self.origin + self._polar(mass.centre)
        mass = mass._replace(centre=centre, products=self._axial(mass.products))
        self.description.parts.append(Part(self.name(name), mass, joint))

    def wheel(self, wheel: WheelSpec, upright: str) -> None:
        axes = rotation_matrix(from_euler(Vec(-wheel.camber, 0.0, -wheel.toe_in)))
        square = wheel.as_mass()
        tensor = product(product(axes, square.tensor), transpose(axes))
        mass = Mass.with_tensor(square.mass, square.centre, tensor)
        self.body(WHEEL, mass, revolute(upright, square.centre, axes @ Y_AXIS), WHEEL, "on")

    def _ends(
        self, first: tuple[str, Place], second: tuple[str, Place], *key: str
    ) -> tuple[Point, Point]:
        ends = self._point(*first, *key), self._point(*second, *key)
        if ends[0].body == ends[1].body:
            raise KeyProblem("has both ends on one body; put one on another", *key)
        return ends

    def ball(self, name: str, first: str, second: str, at: Place, *key: str) -> None:
        ends = self._ends((first, at), (second, at), *key)
        self.description.connections.append(CutBall(*ends, self._label(name)))

    def rod(self, name: str, rod: RodSpec, bodies: tuple[str, str], steer: Vec, *key: str) -> None:
        """The rack moves its inner end along `steer`, on both sides alike."""
        ends = self._ends((bodies[0], rod.inner), (bodies[1], rod.outer), *key)
        extra, common = (rod.length or rod.span) - rod.span, (*ends, self._label(name))
        if rod.stiffness:
            spring = [(-extra, 0.0), (1 - extra, rod.stiffness)]
            damper = [(0.0, 0.0), (1.0, rod.stiffness * ROD_LAG)]
            self.description.connections.append(Strut(*common, steer * self.rack, spring, damper))
        else:
            self.description.connections.append(Rod(*common, steer * self.rack, extra))

    def strut(self, name: str, strut: Telescope, bodies: tuple[str, str], *key: str) -> None:
        """`bodies` ends with the one that it stands on, unless it says otherwise."""
        ends = self._ends((bodies[0], strut.inner), (strut.on or bodies[1], strut.outer), *key)
        spring = strut.elastic(self.preload * isinstance(strut, Spring))
        link = Strut(*ends, self._label(name), spring=spring, damper=strut.viscous())
        if actuator := strut.actuator:
            link = link._replace(actuator=_held(actuator.force), signal=Signal[actuator.by.upper()])
        self.description.connections.append(link)

    def _label(self, link: str) -> str:
        return f"the {self.name(link)} link"


def _held(table: Table) -> Table:
    """Level past its ends."""
    (start, first), (end, last) = table[0], table[-1]
    reach = math.fabs(end - start)
    return [(start - reach, first), *table, (end + reach, last)]
