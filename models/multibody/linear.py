"""A mechanism's small motions about its design pose, with its chassis held."""

import numpy as np

from jounce.core.curve import Table
from jounce.core.records import Floats
from jounce.core.vectors import Vec, cross, unit
from jounce.models.multibody.description import (
    CHASSIS,
    Connection,
    CutBall,
    Description,
    Point,
    Strut,
)

SINGULAR = 1e-7  # m per rad, or m per m: a lever this short holds nothing


class Linearised:
    """Every matrix has a column for each joint coordinate."""

    def __init__(self, description: Description) -> None:
        self._parts = description.tree()
        self.size = sum(len(part.joint.freedoms) for part in self._parts)
        self._twists, self.first_column, column = {CHASSIS: np.zeros((6, self.size))}, {}, 0
        for name, _, joint in self._parts:
            twists = self._twists[name] = self._twists[joint.parent].copy()
            self.first_column[name] = column
            for turn, slide in joint.freedoms:
                twists[:, column] = [*turn, *(cross(joint.at, turn) + slide)]
                column += 1
        self.cuts = [link for link in description.connections if not isinstance(link, Strut)]
        self.struts = [link for link in description.connections if isinstance(link, Strut)]

    def spin(self, body: str) -> Floats:
        return self._twists[body][:3]

    def velocity(self, point: Point) -> Floats:
        twists = self._twists[point.body]
        return twists[3:] + np.cross(twists[:3], point.at, axis=0)

    def parting(self, *links: Connection) -> Floats:
        """A row for each way in which each of these could open."""
        rows = [np.empty((0, self.size))]
        for link in links:
            apart = self.velocity(link.first) - self.velocity(link.second)
            rows.append(apart if isinstance(link, CutBall) else np.array([direction(link)]) @ apart)
        return np.vstack(rows)

    def redundant(self) -> Connection | None:
        """The first cut joint that holds something that is held already."""
        basis = np.empty((0, self.size))
        for cut in self.cuts:
            for row in self.parting(cut):
                row = row - row @ basis.T @ basis
                if np.linalg.norm(row) < SINGULAR:
                    return cut
                basis = np.vstack([basis, row / np.linalg.norm(row)])
        return None

    def motions(self, *held: Floats) -> Floats:
        """As columns: the motions that the cut joints, and these further rows, allow."""
        _, sizes, axes = np.linalg.svd(np.vstack([self.parting(*self.cuts), *held]))
        free: Floats = axes[(sizes > SINGULAR).sum() :].T
        return free

    def sprung(self) -> tuple[Floats, Floats]:
        """A row for each spring, and its steepest stiffness."""
        joints = [(part.name, part.joint.spring) for part in self._parts if part.joint.spring]
        struts = [strut for strut in self.struts if strut.spring]
        rows = np.eye(self.size)[[self.first_column[name] for name, _ in joints]]
        tables = [table for _, table in joints] + [strut.spring for strut in struts]
        return np.vstack([rows, self.parting(*struts)]), np.array([*map(_steepest, tables)])

    def spring_names(self) -> list[str]:
        joints = [f"the joint of {part.name}" for part in self._parts if part.joint.spring]
        return joints + [strut.name for strut in self.struts if strut.spring]

    def mobility(self) -> Floats:
        """The inverse of the mass matrix, with the cut joints shut."""
        mass, motions = np.zeros((self.size, self.size)), self.motions()
        for name, body, _ in self._parts:
            moving, turning = self.velocity(Point(name, body.centre)), self.spin(name)
            mass += body.mass * moving.T @ moving + turning.T @ np.array(body.tensor) @ turning
        mobility: Floats = motions @ np.linalg.pinv(motions.T @ mass @ motions) @ motions.T
        return mobility


def direction(link: Connection) -> Vec:
    return unit(link.first.at - link.second.at)


def _steepest(table: Table) -> float:
    x, y = np.transpose(table)
    return float((np.diff(y) / np.diff(x)).max())
