"""A whole vehicle from Chrono's files."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jounce.core.constants import GRAVITY
from jounce.core.vectors import ZERO, cross, norm
from jounce.models.multibody.description import Mass
from jounce.models.vehicle.importing.chrono.bodies import (
    body,
    chassis_mass,
    direction,
    mass_of,
)
from jounce.models.vehicle.importing.chrono.files import Library, Node
from jounce.models.vehicle.importing.chrono.parts import Parts, gather
from jounce.models.vehicle.importing.chrono.powertrain import add_driveline, powertrain
from jounce.models.vehicle.importing.chrono.suspensions import Corner
from jounce.models.vehicle.importing.chrono.tyres import tyre, tyre_mass
from jounce.models.vehicle.importing.notes import Keys, Notes
from jounce.models.vehicle.port import MAX_WHEELS

STEERING_GEARS = ("RackPinion", "PitmanArm")
TYPICAL_RATIO, TYPICAL_ASSIST, TYPICAL_LOCK = 16, 0.85, 25.0  # the last in deg at the road wheels
MOST_LISTED = 30  # keys of one file that were not carried over


class Converted(NamedTuple):
    vehicle: Keys
    rack: float  # its travel each way, m; zero where only the wheels' angle is known


class _Axle(NamedTuple):
    keys: Keys
    suspension: Keys
    half_shafts: float  # their inertia


def convert(paths: Sequence[Path], notes: Notes) -> Converted:
    library = Library()
    parts = gather(paths, library, notes)
    chassis = library.follow(parts.vehicle["Chassis"]["Input File"], "Chassis")
    axles = [
        _axle(node, parts, library, notes)
        for node in parts.vehicle["Axles"].items(2, MAX_WHEELS // 2)
    ]
    rack, gear = _steering_gear(parts, notes)
    mass = chassis_mass(chassis).joined(gear)
    load = GRAVITY * (mass.mass / 2 / len(axles) + axles[0].suspension["wheel"]["mass"])
    vehicle = {
        "version": 1,
        "chassis": body(mass, chassis, notes),
        "seat": chassis["Driver Position"]["Location"].vector(),
        "steering": _steering(parts.vehicle, notes),
        "powertrain": _drive(parts, axles, notes),
        "tyre": tyre(parts.tyre, load, notes),
        "axles": [axle.keys for axle in axles],
        "suspensions": _named(axles),
    }
    _share_steering(axles, notes)
    notes.assume("drag_area and parking_brake: none, as Chrono's files have none")
    _list_files(library, notes)
    has_tie_rods = axles[0].suspension.get("type") != "solid-axle"
    return Converted(vehicle, rack * has_tie_rods)


def _axle(node: Node, parts: Parts, library: Library, notes: Notes) -> _Axle:
    def both(kind: str) -> Node | None:
        key = f"Left {kind} Input File"
        other = key.replace("Left", "Right")
        if key in node and other in node and node[key].text() != node[other].text():
            notes.drop(f"{node[other].place}: the right side mirrors the left")
        return library.follow(node[key], kind) if key in node else None

    rim = both("Wheel") or library.follow(node["Left Inside Wheel Input File"], "Wheel")
    brake, at = both("Brake"), node["Suspension Location"].vector()
    if at.y:
        notes.drop(f"{node['Suspension Location'].place}: y; every axle is on the centre line")
    keys: Keys = {"position": at.x, "height": at.z, "suspension": ""}
    keys["brake"] = brake["Maximum Torque"].number() if brake else 0
    if is_steered := node.optional("Steering Index", -1) >= 0:
        keys["steer"] = 1
    file = library.follow(node["Suspension Input File"], "Suspension")
    suspension = Corner(file, is_steered, notes).convert(
        [mass_of(rim, ZERO), tyre_mass(parts.tyre)]
    )
    return _Axle(keys, suspension, 2 * file["Axle"]["Inertia"].number())


def _named(axles: list[_Axle]) -> Keys:
    names = ["front", "rear"] if len(axles) == 2 else [f"axle{n + 1}" for n in range(len(axles))]
    for axle, name in zip(axles, names, strict=True):
        axle.keys["suspension"] = name
    return {axle.keys["suspension"]: axle.suspension for axle in axles}


def _share_steering(axles: list[_Axle], notes: Notes) -> None:
    """So that all the axles turn about one centre."""
    positions = [axle.keys["position"] for axle in axles]
    fixed = [axle.keys["position"] for axle in axles if "steer" not in axle.keys] or positions
    pivot = sum(fixed) / len(fixed)
    for number, (keys, *_) in enumerate(axles[1:], start=2):
        if "steer" in keys and pivot != positions[0]:
            keys["steer"] = round((keys["position"] - pivot) / (positions[0] - pivot), 3)
            notes.assume(f"axles.{number}.steer: {keys['steer']:g}, to turn about one centre")


def _drive(parts: Parts, axles: list[_Axle], notes: Notes) -> Keys:
    listed = parts.vehicle["Driveline"]["Suspension Indexes"]
    indices = {each.number() for each in listed.items()}
    if not indices <= set(range(len(axles))):
        raise listed.error(f"the axles are numbered from 0 to {len(axles) - 1}")
    driven = [axle for index, axle in enumerate(axles) if index in indices]
    keys = powertrain(parts.engine, parts.transmission, notes)
    half_shafts = sum(axle.half_shafts for axle in driven)
    add_driveline(keys, parts.driveline, [axle.keys for axle in driven], half_shafts)
    if len(driven) < len(axles):
        notes.drop("the shaft inertia of an axle that is not driven")
    return keys


def _steering_gear(parts: Parts, notes: Notes) -> tuple[float, Mass]:
    """The travel of the tie rods' inner ends each way, and the gear's mass."""
    file, mount = parts.steering, parts.vehicle["Steering Subsystems"].items()[0]
    if file.template(STEERING_GEARS) == "RackPinion":
        pinion, links = file["Pinion"], [file["Steering Link"]]
        travel = pinion["Radius"].positive() * _angle(pinion)
    else:
        hinge, links = file["Revolute Joint"], [file["Steering Link"], file["Pitman Arm"]]
        arm = file["Universal Joint"]["Location"].vector() - hinge["Location"].vector()
        reach = norm(cross(arm, direction(hinge["Direction"].vector(), hinge)))
        travel = reach * math.sin(min(_angle(hinge), math.pi / 2))
        notes.assume(
            f"steering: a rack of {travel * 1000:.1f} mm each way stands for the Pitman arm, "
            "so the tie rods' inner ends move straight, and not on its arc"
        )
    notes.assume("chassis: includes the steering gear's mass, at its mounting point")
    mass = sum(link["Mass"].positive() for link in links)
    return travel, Mass(mass, mount["Location"].vector(), ZERO)


def _angle(node: Node) -> float:
    if "Maximum Angle" in node:  # older files, in radians
        return node["Maximum Angle"].positive()
    return math.radians(node["Maximum Angle (deg)"].positive())


def _steering(vehicle: Node, notes: Notes) -> Keys:
    notes.assume(
        f"steering.ratio and assist: a typical {TYPICAL_RATIO} and {TYPICAL_ASSIST}; "
        "Chrono has no steering wheel"
    )
    angle = math.radians(vehicle.optional("Maximum Steering Angle (deg)") or TYPICAL_LOCK)
    return {"ratio": TYPICAL_RATIO, "lock": angle * TYPICAL_RATIO, "assist": TYPICAL_ASSIST}


def _list_files(library: Library, notes: Notes) -> None:
    for file in library.files.values():
        notes.sources.append(file.path.name)
        if unread := [node.place[:80] for node in file.unread()]:
            more = f"; and {len(unread) - MOST_LISTED} more" * (len(unread) > MOST_LISTED)
            notes.drop(f"{file.path.name}: {'; '.join(unread[:MOST_LISTED])}{more}")
