"""The kinds of suspension. Each gives its left side, from its axle's origin."""

from typing import Annotated, Self

from pydantic import Field, SerializeAsAny, model_validator

from jounce.core.schema import KeyProblem, Spec, by_key
from jounce.core.vectors import X_AXIS, Y_AXIS, Z_AXIS, ZERO, Vec, cross, norm, unit
from jounce.models.multibody.description import (
    CHASSIS,
    Freedom,
    Joint,
    Mass,
    free,
    prismatic,
    revolute,
    spherical,
    universal,
)
from jounce.models.vehicle.suspensions.mechanism import Linkage
from jounce.models.vehicle.suspensions.parts import (
    CLEARANCE,
    Arm,
    BodySpec,
    Damper,
    Kilograms,
    Mounts,
    Name,
    Place,
    Reference,
    RodSpec,
    Spring,
    WheelSpec,
    distance_to_line,
)
from jounce.models.vehicle.suspensions.side import RIGHT, Side

UPRIGHT, LOWER_ARM, UPPER_ARM, BEAM = "upright", "lower_arm", "upper_arm", "beam"


class Suspension(Spec):
    """As it stands, a wheel that turns on the chassis itself."""

    type: str = "rigid"
    wheel: WheelSpec

    @property
    def shared(self) -> list[str]:
        """The bodies that span both sides."""
        return []

    @property
    def differential(self) -> str:
        """The body on which the drive pushes back."""
        return CHASSIS

    def add_bodies(self, side: Side) -> None:
        side.wheel(self.wheel, CHASSIS)

    def add_links(self, side: Side) -> None:
        """Once both sides have their bodies."""


class _Sprung(Suspension):
    spring: Spring
    damper: Damper

    def _add_struts(self, side: Side, body: str) -> None:
        for key, strut in (("spring", self.spring), ("damper", self.damper)):
            side.strut(key, strut, (CHASSIS, body), key, "on")


class _Independent(_Sprung):
    upright: BodySpec
    tie_rod: RodSpec

    def _add_upright(self, side: Side, joint: Joint) -> None:
        side.body(UPRIGHT, self.upright.as_mass(), joint)
        side.wheel(self.wheel, UPRIGHT)

    def _add_tie_rod(self, side: Side) -> None:
        side.rod("tie_rod", self.tie_rod, (CHASSIS, UPRIGHT), Y_AXIS)

    def _check_steering_arm(self, lower: Place, upper: Place) -> Self:
        if distance_to_line(self.tie_rod.outer, lower, upper) < CLEARANCE:
            message = "it must be clear of the line through the two ball joints, to hold the wheel"
            raise KeyProblem(message, "tie_rod", "outer")
        return self


def _add_arm(side: Side, name: str, arm: Arm) -> None:
    pivot = Vec(*arm.front_pivot)
    side.body(name, arm.as_mass(), revolute(CHASSIS, pivot, pivot - Vec(*arm.rear_pivot)))


class DoubleAArm(_Independent):
    lower_arm: Arm
    upper_arm: Arm

    @model_validator(mode="after")
    def _steerable(self) -> Self:
        return self._check_steering_arm(self.lower_arm.ball, self.upper_arm.ball)

    def add_bodies(self, side: Side) -> None:
        _add_arm(side, LOWER_ARM, self.lower_arm)
        _add_arm(side, UPPER_ARM, self.upper_arm)
        self._add_upright(side, spherical(LOWER_ARM, Vec(*self.lower_arm.ball)))

    def add_links(self, side: Side) -> None:
        side.ball("upper_ball", UPRIGHT, UPPER_ARM, self.upper_arm.ball)
        self._add_tie_rod(side)
        self._add_struts(side, LOWER_ARM)


class SlidingStrut(Mounts):
    """From the top mount to a point of the upright, along which it slides."""

    mass: Kilograms = 1.0  # of the piston rod


class MacPherson(_Independent):
    lower_arm: Arm
    strut: SlidingStrut

    @model_validator(mode="after")
    def _steerable(self) -> Self:
        return self._check_steering_arm(self.lower_arm.ball, self.strut.inner)

    def add_bodies(self, side: Side) -> None:
        _add_arm(side, LOWER_ARM, self.lower_arm)
        self._add_upright(side, spherical(LOWER_ARM, Vec(*self.lower_arm.ball)))
        top, foot, mass = Vec(*self.strut.inner), Vec(*self.strut.outer), self.strut.mass
        moment = mass * self.strut.span**2 / 100
        rod = Mass(mass, top + (foot - top) * 0.25, Vec(moment, moment, moment))
        side.body("strut", rod, prismatic(UPRIGHT, top, top - foot))

    def add_links(self, side: Side) -> None:
        side.ball("top_mount", "strut", CHASSIS, self.strut.inner)
        self._add_tie_rod(side)
        self._add_struts(side, UPRIGHT)


class Tie(RodSpec):
    """A link from the chassis. With a `body` it has mass, and can carry a spring."""

    body: BodySpec | None = None

    @model_validator(mode="after")
    def _rigid_body(self) -> Self:
        if self.body and (self.length or self.stiffness):
            raise KeyProblem("a link with a body takes no length or stiffness", "body")
        return self

    def add_body(self, side: Side, name: str) -> None:
        if self.body:
            along = unit(Vec(*self.outer) - Vec(*self.inner))
            hinge = max(cross(along, Z_AXIS), cross(along, X_AXIS) * 0.1, key=norm)
            joint = universal(CHASSIS, Vec(*self.inner), hinge, cross(along, hinge))
            side.body(name, self.body.as_mass(), joint)

    def add_link(self, side: Side, name: str, held: str) -> None:
        if self.body:
            side.ball(name, name, held, self.outer)
        else:
            side.rod(name, self, (CHASSIS, held), ZERO)


def _check_link_names(links: dict[str, Tie]) -> None:
    for name in {CHASSIS, UPRIGHT, BEAM, "wheel", "tie_rod", "spring", "damper"} & set(links):
        raise KeyProblem("is the name of another part; rename it", "links", name)


class MultiLink(_Independent):
    """Four links and the tie rod. An A-arm is two links with one outer point."""

    links: Annotated[dict[Name, Tie], Field(min_length=4, max_length=4)]

    @model_validator(mode="after")
    def _named(self) -> Self:
        _check_link_names(self.links)
        return self

    def add_bodies(self, side: Side) -> None:
        for name, link in self.links.items():
            link.add_body(side, name)
        self._add_upright(side, free(CHASSIS, Vec(*self.wheel.centre)))

    def add_links(self, side: Side) -> None:
        for name, link in self.links.items():
            link.add_link(side, name, UPRIGHT)
        self._add_tie_rod(side)
        self._add_struts(side, UPRIGHT)


class Knuckle(BodySpec):
    kingpin: tuple[Place, Place]  # lower and upper
    track_rod: Place  # its end on this knuckle
    drag_link: RodSpec  # from the steering box to the left knuckle

    @model_validator(mode="after")
    def _steerable(self) -> Self:
        if distance_to_line(self.track_rod, *self.kingpin) < CLEARANCE:
            raise KeyProblem("it must be clear of the kingpin, whose ends must differ", "track_rod")
        return self


class SolidAxle(_Sprung):
    """Located by links, or else guided to rise and to roll about a point, as by leaf springs."""

    beam: BodySpec
    roll_centre: Place | None = None
    links: Annotated[dict[Name, Tie], Field(max_length=2)] = Field(default_factory=dict)
    upper_link: RodSpec | None = None  # these two are single
    panhard_rod: RodSpec | None = None
    knuckle: Knuckle | None = None

    @model_validator(mode="after")
    def _located(self) -> Self:
        _check_link_names(self.links)
        count = 2 * len(self.links) + bool(self.upper_link) + bool(self.panhard_rod)
        if count != (0 if self.roll_centre else 4):
            raise ValueError(
                f"it has {count} links, counting both sides, and needs either four or a "
                "roll_centre: more would be over-constrained, and fewer would not hold it"
            )
        return self

    @property
    def shared(self) -> list[str]:
        return [BEAM]

    @property
    def differential(self) -> str:
        return BEAM

    def add_bodies(self, side: Side) -> None:
        joint = free(CHASSIS, Vec(*(self.roll_centre or self.beam.centre)))
        if self.roll_centre:
            joint = joint._replace(freedoms=(Freedom(ZERO, Z_AXIS),), carried=(Freedom(X_AXIS),))
        side.body(BEAM, self.beam.as_mass(), joint)
        for name, link in self.links.items():
            link.add_body(side, name)
        if self.knuckle:
            lower, upper = (Vec(*end) for end in self.knuckle.kingpin)
            side.body(UPRIGHT, self.knuckle.as_mass(), revolute(BEAM, lower, upper - lower))
        side.wheel(self.wheel, UPRIGHT if self.knuckle else BEAM)

    def add_links(self, side: Side) -> None:
        for name, link in self.links.items():
            link.add_link(side, name, BEAM)
        self._add_struts(side, BEAM)
        if side.is_right:
            return
        for name, rod in (("upper_link", self.upper_link), ("panhard_rod", self.panhard_rod)):
            if rod:
                side.rod(name, rod, (CHASSIS, BEAM), ZERO)
        if self.knuckle:
            (x, y, z), drag = self.knuckle.track_rod, self.knuckle.drag_link
            across = RodSpec.model_construct(inner=(x, y, z), outer=(x, -y, z))
            side.rod("track_rod", across, (UPRIGHT, RIGHT + UPRIGHT), ZERO)
            side.rod(
                "drag_link", drag, (CHASSIS, UPRIGHT), unit(Vec(*drag.outer) - Vec(*drag.inner))
            )


class CarriedWheel(WheelSpec):
    on: Reference


class WrittenOut(Suspension, Linkage):
    wheel: CarriedWheel
    differential_on: Reference = CHASSIS

    @model_validator(mode="after")
    def _carries_differential(self) -> Self:
        if self.differential_on not in (CHASSIS, *self.bodies):
            raise KeyProblem("must be the chassis or one of the bodies", "differential_on")
        return self

    @property
    def shared(self) -> list[str]:
        return [name for name, body in self.bodies.items() if body.shared]

    @property
    def differential(self) -> str:
        return self.differential_on

    def add_bodies(self, side: Side) -> None:
        Linkage.add_bodies(self, side)
        side.wheel(self.wheel, self.wheel.on)

    def add_links(self, side: Side) -> None:
        Linkage.add_links(self, side)


KINDS = {
    "double-a-arm": DoubleAArm,
    "macpherson": MacPherson,
    "multi-link": MultiLink,
    "solid-axle": SolidAxle,
    "rigid": Suspension,
    "mechanism": WrittenOut,
}
AnySuspension = Annotated[SerializeAsAny[Suspension], by_key("type", KINDS, "double-a-arm")]
