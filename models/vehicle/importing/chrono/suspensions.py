"""Chrono's suspension templates, as Jounce's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

from jounce.core.vectors import IDENTITY, Z_AXIS, Vec
from jounce.models.multibody.description import Mass
from jounce.models.vehicle.importing.chrono.bodies import arm_axes, body, link_axes, mass_of
from jounce.models.vehicle.importing.chrono.files import Node
from jounce.models.vehicle.importing.chrono.struts import damper, mounts, spring
from jounce.models.vehicle.importing.notes import Keys, Notes


@dataclass(frozen=True)
class Corner:
    file: Node
    is_steered: bool
    notes: Notes

    def convert(self, rim_and_tyre: list[Mass]) -> Keys:
        keys = TEMPLATES[self.file.template(TEMPLATES)](self)
        return keys | {"wheel": keys.get("wheel", {}) | self._wheel(rim_and_tyre)}

    def _wheel(self, rim_and_tyre: list[Mass]) -> Keys:
        spindle = mass_of(self.file["Spindle"])
        parts = [each._replace(centre=spindle.centre) for each in rim_and_tyre]
        keys = body(reduce(Mass.joined, parts, spindle), self.file["Spindle"], self.notes)
        for key, name in (("camber", "Camber Angle (deg)"), ("toe_in", "Toe Angle (deg)")):
            if angle := self.file.optional(name):
                keys[key] = f"{angle:.10g} deg"
        return keys

    def part(self, name: str) -> Keys:
        return body(mass_of(self.file[name]), self.file[name], self.notes)

    def arm_points(self, name: str) -> list[Vec]:
        places = ("Chassis Front", "Chassis Back", "Upright")
        return [self.file[name][f"Location {place}"].vector() for place in places]

    def arm_body(self, name: str) -> Keys:
        node, is_square = self.file[name], self.file.flag("Vehicle-Frame Inertia")
        axes = IDENTITY if is_square else arm_axes(node, *self.arm_points(name))
        return body(mass_of(node, axes=axes), node, self.notes)

    def arm(self, name: str) -> Keys:
        points = zip(("front_pivot", "rear_pivot", "ball"), self.arm_points(name), strict=True)
        return dict(points) | self.arm_body(name)

    def link_body(self, name: str, third: Vec) -> Keys:
        node = self.file[name]
        ends = mounts(node)
        axes = link_axes(node, ends["inner"], ends["outer"], third)
        return body(mass_of(node, axes=axes), node, self.notes)

    def struts(self, spring_from: str = "Spring") -> Keys:
        return {
            "spring": spring(self.file[spring_from], self.notes),
            "damper": damper(self.file["Shock"], self.notes),
        }

    def independent(self) -> Keys:
        return {"upright": self.part("Upright"), "tie_rod": mounts(self.file["Tierod"])}


def _double_wishbone(corner: Corner) -> Keys:
    arms = {f"{end.lower()}_arm": corner.arm(f"{end} Control Arm") for end in ("Lower", "Upper")}
    return arms | corner.independent() | corner.struts()


def _reduced_wishbone(corner: Corner) -> Keys:
    links = {}
    for end in ("Lower", "Upper"):
        front, rear, ball = corner.arm_points(f"{end} Control Arm")
        links[f"{end.lower()}_front"] = {"inner": front, "outer": ball}
        links[f"{end.lower()}_rear"] = {"inner": rear, "outer": ball}
    return {"type": "multi-link", "links": links} | corner.independent() | corner.struts("Shock")


def _macpherson(corner: Corner) -> Keys:
    strut = mounts(corner.file["Spring"]) | {"mass": corner.file["Strut"]["Mass"].positive()}
    keys = {"type": "macpherson", "lower_arm": corner.arm("Control Arm"), "strut": strut}
    return keys | corner.independent() | corner.struts()


def _multi_link(corner: Corner) -> Keys:
    """Written out, to keep the upper arm's mass and the axes of the universal joints."""
    file, (front, rear, ball) = corner.file, corner.arm_points("Upper Arm")
    hinge = {"type": "revolute", "at": front, "axis": front - rear}
    socket = {"type": "spherical", "parent": "upper_arm", "at": ball}
    bodies = {
        "upper_arm": corner.arm_body("Upper Arm") | {"joint": hinge},
        "upright": corner.part("Upright") | {"joint": socket},
    }
    rod = {"type": "distance", "between": ["chassis", "upright"], "steered": True}
    links = {"tie_rod": rod | mounts(file["Tierod"])}
    for name, key, third in (
        ("lateral", "Lateral", "Trailing Link"),
        ("trailing_link", "Trailing Link", "Spring"),
    ):
        ends = mounts(file[key])
        joint = {
            "type": "universal",
            "at": ends["inner"],
            "axis": file[key]["Universal Joint Axis Chassis"].vector(),
            "second_axis": file[key]["Universal Joint Axis Link"].vector(),
        }
        bodies[name] = corner.link_body(key, mounts(file[third])["outer"]) | {"joint": joint}
        cut = {"type": "cut-spherical", "between": [name, "upright"], "at": ends["outer"]}
        links[f"{name}_ball"] = cut
    for kind, strut in corner.struts().items():
        links[kind] = {"type": kind, "between": ["chassis", "trailing_link"]} | strut
    return {"type": "mechanism", "bodies": bodies, "links": links, "wheel": {"on": "upright"}}


def _leaf_spring_axle(corner: Corner) -> Keys:
    beam = corner.part("Axle Tube")
    return {"type": "solid-axle", "beam": beam, "roll_centre": beam["centre"]} | corner.struts()


def _solid_axle(corner: Corner) -> Keys:
    file, links = corner.file, {}
    for name in ("Upper Link", "Lower Link"):
        ends = mounts(file[name])
        links[name.split()[0].lower()] = ends | {
            "body": corner.link_body(name, ends["outer"] + Z_AXIS)
        }
    keys = {"type": "solid-axle", "links": links} | corner.struts()
    if corner.is_steered:
        return keys | {"beam": corner.part("Axle Tube"), "knuckle": _knuckle(corner)}
    left = mass_of(file["Knuckle"])
    right = left._replace(centre=left.centre._replace(y=-left.centre.y))
    beam = mass_of(file["Axle Tube"]).joined(left).joined(right)
    corner.notes.assume(f"{file.path.name}: where it does not steer, the knuckles join the beam")
    return keys | {"beam": body(beam, file["Axle Tube"], corner.notes)}


def _knuckle(corner: Corner) -> Keys:
    file = corner.file
    end = file["Tierod"]["Location Knuckle"].vector()
    corner.notes.assume(
        f"{file.path.name}: a drag link across the vehicle stands for the bell crank, "
        "so bump steer differs"
    )
    return corner.part("Knuckle") | {
        "kingpin": [file["Knuckle"][f"Location {at}"].vector() for at in ("Lower", "Upper")],
        "track_rod": end,
        "drag_link": {"inner": end._replace(y=-end.y / 2), "outer": end},
    }


TEMPLATES: dict[str, Callable[[Corner], Keys]] = {
    "DoubleWishbone": _double_wishbone,
    "DoubleWishboneReduced": _reduced_wishbone,
    "MacPhersonStrut": _macpherson,
    "MultiLink": _multi_link,
    "SolidAxle": _solid_axle,
    "LeafspringAxle": _leaf_spring_axle,
}
