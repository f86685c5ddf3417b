"""Small OpenDRIVE files, written from their parts."""

import math
from pathlib import Path

import yaml

from jounce.models.vehicle import spec


def tag(name, inside="", **attributes):
    listed = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f"<{name}{listed}>{inside}</{name}>\n"


def cubic(name, a=0, b=0, c=0, d=0, **place):
    return tag(name, **(place or {"s": 0}), a=a, b=b, c=c, d=d)


def lane(number, inside="", width=3.5, kind="driving", **attributes):
    widths = cubic("width", width, sOffset=0) if width is not None else ""
    return number, tag("lane", widths + inside, id=number, type=kind, **attributes)


def section(*lanes, s=0, **attributes):
    left, right = ("".join(xml for n, xml in lanes if n * side > 0) for side in (1, -1))
    sides = tag("left", left) * bool(left) + tag("right", right) * bool(right)
    return tag("laneSection", sides + tag("center", tag("lane", id=0)), s=s, **attributes)


def geometry(shape="<line/>", length=100, s=0, x=0, y=0, hdg=0):
    return tag("geometry", shape, s=s, x=x, y=y, hdg=hdg, length=length)


def road(name="1", length=100, plan=None, lanes=None, more="", **parts):
    """`parts` may give elevation, lateral, links, junction and rule."""
    inside = tag("link", parts.pop("links", "")) + tag("planView", plan or geometry(length=length))
    inside += tag("elevationProfile", parts.pop("elevation", ""))
    inside += tag("lateralProfile", parts.pop("lateral", ""))
    inside += tag("lanes", lanes or section(lane(1), lane(-1))) + more
    return tag("road", inside, id=name, length=length, **{"junction": -1, **parts})


def link(end, name, kind="road"):
    return tag(end, elementType=kind, elementId=name)


def write(folder, *parts, name="roads.xodr"):
    path = Path(folder) / name
    path.write_text('<?xml version="1.0"?>\n' + tag("OpenDRIVE", "\n" + "".join(parts)), "utf-8")
    return path


def crossroads():
    """`in` runs east to (100, 0) in two lanes. Only the outer one turns right, onto `south`."""
    two, one = section(lane(-1), lane(-2)), section(lane(-1))
    ahead, bend = geometry(length=30, x=100), tag("arc", curvature=-1 / 30)
    turn, down = 15 * math.pi, geometry(x=130, y=-33.5, hdg=-math.pi / 2)
    ways = "".join(tag("connection", incomingRoad="in", connectingRoad=n) for n in ("on", "off"))
    return (
        road("in", lanes=two, links=link("successor", "J", "junction")),
        road("on", 30, ahead, two, links=link("successor", "east"), junction="J"),
        road(
            "off",
            turn,
            geometry(bend, turn, x=100, y=-3.5),
            one,
            links=link("successor", "south"),
            junction="J",
        ),
        road("east", plan=geometry(x=130), lanes=two),
        road("south", plan=down, lanes=one),
        tag("junction", ways, id="J"),
    )


def motorway(length):
    """It winds and rolls gently, in bends of 2 km radius."""
    plan, elevation, x, y, heading = "", "", 0.0, 0.0, -0.25
    for index, s in enumerate(range(0, length, 1000)):
        sign = (-1) ** index
        plan += geometry(tag("arc", curvature=sign / 2000), 1000, s, x, y, heading)
        elevation += cubic("elevation", 2 - 2 * sign, 0, sign * 12e-6, -sign * 8e-9, s=s)
        x, heading = x + 4000 * math.sin(0.25), -heading
    return road("1", length, plan, section(lane(-1), lane(-2)), elevation=elevation)


def fast_truck():
    """Geared and streamlined for 130 km/h."""
    truck = yaml.safe_load((spec.PRESETS / "truck-6x6.yaml").read_text())
    truck["powertrain"]["final_drive"], truck["drag_area"] = 5.4, 3.0
    return truck
