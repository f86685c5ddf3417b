"""The engine against conservation laws, closed forms and MuJoCo."""

import math

import mujoco
import numpy as np
import pytest
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation
from scipy.special import ellipk

from jounce.core.constants import GRAVITY
from jounce.core.lanes import lane
from jounce.core.vectors import X_AXIS, Y_AXIS, Z_AXIS, ZERO, Vec, dot
from jounce.models.multibody import access
from jounce.models.multibody.assembly import assemble
from jounce.models.multibody.description import (
    CHASSIS,
    CutBall,
    Description,
    Mass,
    Part,
    Point,
    Rod,
    Strut,
    prismatic,
    revolute,
)
from jounce.models.multibody.step import advance, refresh
from jounce.models.vehicle.spec import load_vehicle


def undamped(description):
    description.connections = [
        link._replace(damper=()) if isinstance(link, Strut) else link
        for link in description.connections
    ]
    return description


def truck_with_a_pendulum():
    """Two groups of different topology, and no symmetry."""
    description = load_vehicle("truck-6x6").describe()
    slider = Mass(300, Vec(1, 0.4, 1), Vec(5, 6, 7))
    description.parts += [
        Part("slider", slider, prismatic(CHASSIS, slider.centre, Vec(1, 2, 0.5))),
        Part(
            "bob",
            Mass(200, Vec(1.2, 0.4, 2), Vec(3, 4, 5)),
            revolute("slider", Vec(1, 0.4, 1.2), Vec(1, 1, 0)),
        ),
    ]
    ends = Point(CHASSIS, Vec(0, -1, 0.8)), Point("slider", slider.centre)
    description.connections.append(Strut(*ends, spring=[(0, 0), (1, 2e4)]))
    return description


def tumbling(description, step=5e-4):
    """In free fall, with the springs released and every wheel spinning at its own rate."""
    mechanism, handles = assemble(description, step)
    mechanism.gravity = ZERO
    mechanism.chassis.spin, mechanism.chassis.velocity = Vec(0.8, -0.4, 0.6), Vec(15, 1, -2)
    for number, name in enumerate(["1l", "1r", "2l", "2r", "3l", "3r"]):
        access.joint_of(mechanism, handles[name]).rate += handles[name].lanes * (10 + 5 * number)
    refresh(mechanism)
    return mechanism, handles


class Observer:
    """Energy and momentum from the bodies' poses alone, by central differences."""

    def __init__(self, description, mechanism, handles):
        self.description, self.mechanism, self.handles = description, mechanism, handles
        self.origins = {CHASSIS: ZERO} | {part.name: part.joint.at for part in description.parts}

    def poses(self):
        chassis = self.mechanism.chassis
        position, axes = np.array(chassis.position), np.transpose(chassis.axes)
        poses = {CHASSIS: (position, axes)}
        for name, handle in self.handles.items():
            body = self.mechanism.groups[handle.group].bodies[handle.body]
            relative = np.transpose(lane(body.axes, handle.lane))
            poses[name] = (
                position + axes @ np.array(lane(body.position, handle.lane)),
                axes @ relative,
            )
        return poses

    def place(self, poses, point):
        position, axes = poses[point.body]
        return position + axes @ np.array(point.at - self.origins[point.body])

    def spring_energy(self, poses, strut):
        design = math.dist(strut.first.at, strut.second.at)
        compression = design - math.dist(
            self.place(poses, strut.first), self.place(poses, strut.second)
        )
        path = np.linspace(0, compression, 2001)
        return np.trapezoid(table_force(strut.spring, path), path)

    def measure(self):
        samples = []
        for _ in range(3):
            advance(self.mechanism)
            samples.append(self.poses())
        before, now, after = samples
        struts = [link for link in self.description.connections if isinstance(link, Strut)]
        energy = sum(self.spring_energy(now, strut) for strut in struts)
        linear, angular, moment = np.zeros((3, 3))
        masses = {CHASSIS: self.description.chassis} | {
            p.name: p.mass for p in self.description.parts
        }
        for name, (mass, centre, inertia, _) in masses.items():
            first, position, last = (self.place(poses, Point(name, centre)) for poses in samples)
            velocity = (last - first) / (2 * self.mechanism.step)
            turn = Rotation.from_matrix(after[name][1] @ before[name][1].T).as_rotvec()
            spin, axes = turn / (2 * self.mechanism.step), now[name][1]
            own = axes @ (np.array(inertia) * (axes.T @ spin))
            energy += (mass * velocity @ velocity + spin @ own) / 2
            linear += mass * velocity
            angular += own + mass * np.cross(position, velocity)
            moment += mass * position
        mass = (
            self.description.mass
        )  # leave out the motion of the centre of mass, which would swamp the rest
        return (
            energy - linear @ linear / (2 * mass),
            linear,
            angular - np.cross(moment / mass, linear),
        )


def table_force(table, x):
    if not table:
        return 0 * x
    return make_interp_spline(*np.transpose(table), k=1)(x)


def test_the_truck_has_the_size_of_the_papers():
    description = load_vehicle("truck-6x6").describe()
    assert (description.body_count, description.equation_count) == (25, 66)


def test_energy_and_momentum_are_conserved_with_the_dampers_off():
    description = undamped(truck_with_a_pendulum())
    mechanism, handles = tumbling(description)
    observer = Observer(description, mechanism, handles)
    energy, linear, angular = observer.measure()
    for _ in range(10):
        for _ in range(1000):
            advance(mechanism)
            assert mechanism.loop_error < 1e-9
        now = observer.measure()
        assert now[0] == pytest.approx(energy, rel=5e-5)
        assert np.linalg.norm(now[1] - linear) < 5e-5 * np.linalg.norm(linear)
        assert np.linalg.norm(now[2] - angular) < 2e-4 * np.linalg.norm(angular)


def test_halving_the_step_quarters_the_error(truck):
    for axle in truck["axles"]:
        axle["preload"] = 0
    corner = truck["suspensions"]["corner"]  # a table's corners would blur the order
    corner["spring"]["force"], corner["damper"]["force"] = [[0, 0], [1, 4e5]], [[0, 0], [1, 3e4]]
    description = load_vehicle(truck).describe()

    def end_state(step):
        mechanism, handles = assemble(description, step)
        mechanism.gravity = ZERO
        refresh(mechanism)
        for count in range(round(0.3 / step)):
            # Loads that start from nothing, so that the start itself makes no error.
            share = math.sin(count * step * 10) ** 2
            access.apply_load(
                mechanism, handles["1l"], Vec(4e3, 9e3, 2e4) * share, Y_AXIS * 2e3 * share
            )
            advance(mechanism)
        return np.array(access.motion_of(mechanism, handles["1l"]).position)

    ends = [end_state(step) for step in (2e-3, 1e-3, 5e-4, 2.5e-4)]
    errors = np.linalg.norm(np.diff(ends, axis=0), axis=1)
    assert errors[2] < 1e-6
    assert errors[0] / errors[1] > 3 < errors[1] / errors[2]


def test_a_wide_pendulum_keeps_its_elliptic_period():
    planet = Mass(1e12, ZERO, Vec(1e12, 1e12, 1e12))
    bob = Part("bob", Mass(2.0, X_AXIS * 0.5, Vec(0.1, 0.1, 0.1)), revolute(CHASSIS, ZERO, Y_AXIS))
    mechanism, handles = assemble(Description(planet, [bob]))
    mechanism.gravity = ZERO
    refresh(mechanism)
    rates = []
    for _ in range(3000):
        body = mechanism.groups[0].bodies[1]
        weight = Z_AXIS * (-2.0 * GRAVITY)
        arm = lane(body.axes, 0).x * 0.5
        access.apply_load(mechanism, handles["bob"], weight, Vec(*np.cross(arm, weight)))
        advance(mechanism)
        rates.append(access.joint_rate(mechanism, handles["bob"]))
    half_period = 2 * ellipk(0.5) * math.sqrt((0.1 + 2.0 * 0.25) / (2.0 * GRAVITY * 0.5))
    # Staggered velocities put the release half a step before the first.
    assert (np.argmax(np.array(rates) < 0) + 1) * 5e-4 == pytest.approx(half_period, abs=2.6e-4)


class MujocoTwin:
    """MuJoCo's tree dynamics, with the loops closed by one dense solve."""

    def __init__(self, description):
        self.description, spec = description, mujoco.MjSpec()
        self.origins = {CHASSIS: ZERO} | {part.name: part.joint.at for part in description.parts}
        spec.option.gravity = [0, 0, -GRAVITY]
        self._add(spec.worldbody, CHASSIS, description.chassis, ZERO).add_freejoint()
        for name, mass, (parent, at, freedoms, *_) in description.parts:
            body = self._add(spec.body(parent), name, mass, at - self.origins[parent])
            (turn, slide), kinds = freedoms[0], mujoco.mjtJoint
            kind = (
                kinds.mjJNT_BALL
                if len(freedoms) == 3
                else kinds.mjJNT_SLIDE
                if any(slide)
                else kinds.mjJNT_HINGE
            )
            body.add_joint(name=name, type=kind, axis=turn + slide)
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)

    def _add(self, parent, name, mass, offset):
        centre = mass.centre - self.origins[name]
        return parent.add_body(
            name=name,
            pos=offset,
            mass=mass.mass,
            ipos=centre,
            inertia=mass.inertia,
            explicitinertial=True,
        )

    def copy_pose(self, mechanism, handles):
        chassis = mechanism.chassis
        self.data.qpos[:7] = [*chassis.position, chassis.attitude.w, *chassis.attitude.v]
        for name, _, joint in self.description.parts:
            handle, (turn, slide) = handles[name], joint.freedoms[0]
            body = mechanism.groups[handle.group].bodies[handle.body]
            w, v = lane(body.turn, handle.lane)
            slid = dot(
                lane(body.offset, handle.lane) - joint.at + self.origins[joint.parent], slide
            )
            self.data.joint(name).qpos = (
                [w, *v] if len(joint.freedoms) == 3 else 2 * math.atan2(dot(v, turn), w) + slid
            )
        return self.data.qpos.copy()

    def _span(self, link):
        spans = []
        for point in link[:2]:
            body, jacobian = self.data.body(point.body), np.zeros((3, self.model.nv))
            position = body.xpos + body.xmat.reshape(3, 3) @ np.array(
                point.at - self.origins[point.body]
            )
            mujoco.mj_jac(self.model, self.data, jacobian, None, position, body.id)
            spans.append((position, jacobian))
        return spans[0][0] - spans[1][0], spans[0][1] - spans[1][1]

    def _constraint_rows(self, pose, shift):
        self.data.qpos = pose
        mujoco.mj_integratePos(self.model, self.data.qpos, self.data.qvel, shift)
        mujoco.mj_forward(self.model, self.data)
        spans = [(link, *self._span(link)) for link in self.description.connections]
        balls = [jacobian for link, _, jacobian in spans if isinstance(link, CutBall)]
        rods = [
            span @ jacobian / np.linalg.norm(span)
            for link, span, jacobian in spans
            if isinstance(link, Rod)
        ]
        return np.vstack(balls + rods)

    def solve(self, pose, velocity):
        """Return the accelerations, and each rod's tension."""
        self.data.qvel, count = velocity, self.model.nv
        ahead, behind, rows = (self._constraint_rows(pose, shift) for shift in (1e-6, -1e-6, 0))
        force = -self.data.qfrc_bias
        for strut in (link for link in self.description.connections if isinstance(link, Strut)):
            span, jacobian = self._span(strut)
            length = np.linalg.norm(span)
            row, design = span @ jacobian / length, math.dist(strut.first.at, strut.second.at)
            force += row * (
                table_force(strut.spring, design - length)
                + table_force(strut.damper, -row @ velocity)
            )
        mass = np.zeros((count, count))
        for unit, column in zip(np.eye(count), mass, strict=True):
            mujoco.mj_mulM(self.model, self.data, column, unit)
        system = np.block([[mass, rows.T], [rows, np.zeros((len(rows), len(rows)))]])
        solution = np.linalg.solve(system, np.append(force, (behind - ahead) @ velocity / 2e-6))
        return solution[:count], solution[-6:]


@pytest.mark.parametrize("steps", [150, 600, 3000])
def test_accelerations_and_tie_rod_forces_match_mujoco(steps):
    description, step = truck_with_a_pendulum(), 1e-4
    mechanism, handles = tumbling(description, step)
    mechanism.gravity = Z_AXIS * -GRAVITY
    refresh(mechanism)
    twin, poses = MujocoTwin(description), []
    for count in range(steps + 3):
        advance(mechanism)
        if count >= steps:
            poses.append(twin.copy_pose(mechanism, handles))
    earlier, later = np.zeros((2, twin.model.nv))
    mujoco.mj_differentiatePos(twin.model, earlier, step, poses[0], poses[1])
    mujoco.mj_differentiatePos(twin.model, later, step, poses[1], poses[2])

    expected, tensions = twin.solve(poses[1], (earlier + later) / 2)
    np.testing.assert_allclose(
        (later - earlier) / step, expected, atol=1e-3 * np.abs(expected).max()
    )
    ours = mechanism.groups[0].equations[9].tension[:6]
    np.testing.assert_allclose(ours, tensions, atol=2e-3 * np.abs(tensions).max())
