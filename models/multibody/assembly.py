"""Turn a description into the engine's records: find the branches and pack them into lanes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from jounce.core.constants import GRAVITY, TICK
from jounce.core.curve import fill_curve
from jounce.core.errors import InputError
from jounce.core.lanes import LANES, spread
from jounce.core.spatial import rigid_inertia
from jounce.core.vectors import IDENTITY, UNTURNED, Z_AXIS, ZERO, Vec, norm
from jounce.models.multibody import state
from jounce.models.multibody.description import (
    CHASSIS,
    Connection,
    CutBall,
    Description,
    Joint,
    Part,
    Point,
    Rod,
    Strut,
    constraint_count,
)
from jounce.models.multibody.state import Group, Handle, Mechanism
from jounce.models.multibody.statics import draw
from jounce.models.multibody.step import refresh


class Branch(NamedTuple):
    parts: list[Part]
    connections: list[Connection]

    def number(self, body: str) -> int:
        return [CHASSIS, *(part.name for part in self.parts)].index(body)

    def numbers(self) -> Iterator[tuple[str, int]]:
        yield from ((part.name, number) for number, part in enumerate(self.parts, start=1))
        for kinds in (Strut, CutBall | Rod):
            links = [link for link in self.connections if isinstance(link, kinds)]
            yield from ((link.name, number) for number, link in enumerate(links) if link.name)

    def local(self, point: Point) -> Vec:
        """A point in its body's own frame."""
        number = self.number(point.body)
        return point.at - self.parts[number - 1].joint.at if number else point.at

    def topology(self) -> tuple[Any, ...]:
        joints = [(self.number(p.joint.parent), len(p.joint.freedoms)) for p in self.parts]
        links = [
            (type(link), self.number(link.first.body), self.number(link.second.body), _signal(link))
            for link in self.connections
        ]
        return (*joints, *links)


def _signal(link: Connection) -> int:
    return link.signal if isinstance(link, Strut) and link.actuator else -1


def assemble(description: Description, step: float = TICK) -> tuple[Mechanism, dict[str, Handle]]:
    """Return the mechanism at rest in its design pose, and a handle to each part and named link.

    A link's handle has its number among the cuts, or the struts, in the place of a body's.
    """
    batches = _batches(_branches(description))
    _require(len(batches), state.MAX_GROUPS, f"groups of up to {LANES} like suspensions")
    mechanism = Mechanism(step=step, gravity=Z_AXIS * -GRAVITY, group_count=len(batches))
    chassis = description.chassis
    mechanism.chassis.inertia = rigid_inertia(chassis.mass, chassis.centre, chassis.tensor)
    mechanism.chassis.attitude = UNTURNED

    handles = {CHASSIS: Handle()}
    for index, batch in enumerate(batches):
        owners = np.array([lane if lane < len(batch) else 0 for lane in range(LANES)])
        group, lanes = mechanism.groups[index], [batch[owner] for owner in owners]
        group.weight = _wide(float(lane < len(batch)) for lane in range(LANES))
        _fill_connections(group, lanes, _fill_bodies(group, lanes))
        for lane, branch in enumerate(batch):
            for name, number in branch.numbers():
                handles[name] = Handle(group=index, body=number, lane=lane, lanes=owners == lane)
    refresh(mechanism)
    _lengthen_rods(description, mechanism, handles)
    return mechanism, handles


def _lengthen_rods(
    description: Description, mechanism: Mechanism, handles: dict[str, Handle]
) -> None:
    rods = [link for link in description.connections if isinstance(link, Rod) and link.lengthened]
    if rods and not draw(mechanism, [(handles[rod.name], rod.lengthened) for rod in rods]):
        names = " and ".join(rod.name for rod in rods[:4])
        raise InputError(f"it cannot be assembled: {names} cannot reach; check the lengths")


def _branches(description: Description) -> list[Branch]:
    """Split the parts into sets that meet only at the chassis."""
    parts = description.tree()
    label = {part.name: part.name for part in parts}
    pairs = [(part.name, part.joint.parent) for part in parts]
    pairs += [(link.first.body, link.second.body) for link in description.connections]
    for first, second in pairs:
        if CHASSIS not in (first, second):
            kept, merged = label[first], label[second]
            label = {name: kept if old == merged else old for name, old in label.items()}

    branches: dict[str, Branch] = defaultdict(lambda: Branch([], []))
    for part in parts:
        branches[label[part.name]].parts.append(part)
    for link in description.connections:
        branches[label.get(link.first.body) or label[link.second.body]].connections.append(link)
    return list(branches.values())


def _batches(branches: list[Branch]) -> list[list[Branch]]:
    alike = defaultdict(list)
    for branch in branches:
        alike[branch.topology()].append(branch)
    return [same[i : i + LANES] for same in alike.values() for i in range(0, len(same), LANES)]


def _fill_bodies(group: Group, lanes: list[Branch]) -> list[set[int]]:
    """Return, for each body, the coordinates that move it."""
    parts = lanes[0].parts
    group.body_count = 1 + len(parts)
    group.coordinate_count = sum(len(part.joint.freedoms) for part in parts)
    _require(len(parts), state.MAX_BODIES, "bodies in one suspension")
    _require(group.coordinate_count, state.MAX_COORDINATES, "coordinates in one suspension")
    group.bodies[0].attitude, group.bodies[0].axes = spread(UNTURNED), spread(IDENTITY)

    movers: list[set[int]] = [set()]
    for number, part in enumerate(parts, start=1):
        body, each = group.bodies[number], [branch.parts[number - 1] for branch in lanes]
        body.parent = lanes[0].number(part.joint.parent)
        body.first_coordinate = group.bodies[number - 1].end_coordinate
        body.end_coordinate = body.first_coordinate + len(part.joint.freedoms)
        body.mass, body.tensor = (
            _wide(p.mass.mass for p in each),
            _wide(p.mass.tensor for p in each),
        )
        body.centre = _wide(p.mass.centre - p.joint.at for p in each)
        body.offset = _wide(
            branch.local(Point(p.joint.parent, p.joint.at))
            for branch, p in zip(lanes, each, strict=True)
        )
        body.turn = spread(UNTURNED)
        if any(p.joint.spring or p.joint.damper for p in each):
            _fill_spring(group, body.first_coordinate, [p.joint for p in each])

        rows = range(body.first_coordinate, body.end_coordinate)
        movers.append(movers[body.parent] | set(rows))
        for freedom, row in enumerate(rows):
            coordinate = group.coordinates[row]
            coordinate.turn, coordinate.slide = _wide(p.joint.freedoms[freedom] for p in each)
            for column in movers[number]:
                coordinate.carried_by[column] = True
    return movers


def _fill_spring(group: Group, coordinate: int, joints: list[Joint]) -> None:
    group.spring_count += 1
    _require(group.spring_count, state.MAX_JOINT_SPRINGS, "sprung joints in one suspension")
    spring = group.springs[group.spring_count - 1]
    spring.coordinate = coordinate
    fill_curve(spring.spring, [joint.spring for joint in joints])
    fill_curve(spring.damper, [joint.damper for joint in joints])


def _fill_connections(group: Group, lanes: list[Branch], movers: list[set[int]]) -> None:
    _require(len(lanes[0].connections), state.MAX_CONNECTIONS, "links in one suspension")
    group.equation_count = group.coordinate_count
    for each in zip(*(branch.connections for branch in lanes), strict=True):
        if isinstance(each[0], Strut):
            strut = group.struts[group.strut_count]
            fill_curve(strut.spring, [link.spring for link in each])
            fill_curve(strut.damper, [link.damper for link in each])
            fill_curve(strut.actuator, [link.actuator for link in each])
            strut.signal, strut.is_steered = _signal(each[0]), any(any(link.rack) for link in each)
            connection = strut.connection
            group.strut_count += 1
        else:
            connection = group.cuts[group.cut_count]
            connection.is_ball = isinstance(each[0], CutBall)
            connection.first_equation = group.equation_count
            group.cut_count += 1
            group.equation_count += constraint_count(each[0])
        _fill_ends(connection, list(zip(lanes, each, strict=True)), movers)
    _require(group.equation_count, state.MAX_EQUATIONS, "equations in one suspension")


def _fill_ends(
    connection: state.Connection, links: list[tuple[Branch, Connection]], movers: list[set[int]]
) -> None:
    branch, link = links[0]
    first = connection.first_body = branch.number(link.first.body)
    second = connection.second_body = branch.number(link.second.body)
    for column in movers[first] ^ movers[second]:
        connection.sides[column] = 1.0 if column in movers[first] else -1.0
    connection.first_point = _wide(branch.local(link.first) for branch, link in links)
    connection.second_point = _wide(branch.local(link.second) for branch, link in links)
    connection.rack = _wide(getattr(link, "rack", ZERO) for _, link in links)
    connection.design_length = _wide(norm(link.first.at - link.second.at) for _, link in links)


def _wide(per_lane: Iterable[Any]) -> Any:
    """Turn one value per lane into one wide value of the same shape."""
    values = list(per_lane)
    if isinstance(values[0], tuple):
        return type(values[0])(*map(_wide, zip(*values, strict=True)))
    return np.array(values, dtype=float)


def _require(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"it has {count} {what}; the limit is {limit}")
