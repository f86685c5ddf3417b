"""Each kind of joint, under both integrators, against MuJoCo or a closed form."""

import math

import mujoco
import numpy as np
import pytest

from jounce.core.constants import GRAVITY, TICK
from jounce.core.lanes import lane
from jounce.core.spatial import Spatial
from jounce.core.vectors import Z_AXIS, ZERO, Vec
from jounce.models.multibody import access
from jounce.models.multibody import description as kinds
from jounce.models.multibody.assembly import assemble
from jounce.models.multibody.description import CHASSIS, Description, Mass, Part, Point
from jounce.models.multibody.step import refresh
from jounce.models.vehicle.build import INTEGRATORS

pytestmark = pytest.mark.parametrize("integrator", INTEGRATORS)
PLANET = Mass(1e13, ZERO, Vec(1e13, 1e13, 1e13))
AT, AXIS, ACROSS = Vec(0.5, 0.1, 0), Vec(1, 2, 0.4), Vec(0, -0.2, 1)
ARM = Part(
    "arm", Mass(8, Vec(0.3, 0, 0), Vec(1, 1, 1)), kinds.revolute(CHASSIS, ZERO, Vec(0, 1, 1))
)
LUMP = Mass(3, Vec(0.7, 0.3, -0.1), Vec(0.2, 0.3, 0.4), Vec(0.03, -0.05, 0.02))


def released(parts, integrator, seconds, links=()):
    """From rest, under gravity, on a chassis that is held up."""
    mechanism, handles = assemble(Description(PLANET, parts, list(links)))
    step, memory, _ = INTEGRATORS[integrator]
    memory, support = memory(), Spatial(ZERO, Z_AXIS * (PLANET.mass * GRAVITY))
    for count in range(round(seconds / TICK)):
        mechanism.chassis.load = support
        mechanism.signals[0] = count * TICK
        step(memory, mechanism)
        if count == 0 and integrator == "leapfrog":  # whose first kick must be half a step's
            first = mechanism.groups[0]
            again, handles = assemble(Description(PLANET, parts, list(links)))
            for ours, theirs in zip(again.groups[0].coordinates, first.coordinates, strict=True):
                ours.rate, ours.change = -theirs.change / 2, theirs.change
            mechanism, again.chassis.load = again, support
            refresh(mechanism)
            step(memory, mechanism)
    return mechanism, handles


def in_mujoco(joints, seconds):
    def text(vector):
        return " ".join(map(str, vector))

    model = mujoco.MjModel.from_xml_string(f"""
        <mujoco><option timestep="1e-4" integrator="RK4" gravity="0 0 {-GRAVITY}"/><worldbody>
        <body><joint axis="0 1 1"/><inertial pos="0.3 0 0" mass="8" diaginertia="1 1 1"/>
          <body name="lump" pos="{text(AT)}">{joints.format(a=text(AXIS), b=text(ACROSS))}
            <inertial pos="{text(LUMP.centre - AT)}" mass="3"
                      fullinertia="{text(LUMP.inertia)} {text(LUMP.products)}"/>
            <site name="s" pos="0.1 0.2 0.3"/>
        </body></body></worldbody>
        <sensor><gyro site="s"/><accelerometer site="s"/></sensor></mujoco>""")
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, nstep=round(seconds / 1e-4))
    mujoco.mj_forward(model, data)
    return data


SLIDES = "".join(f'<joint type="slide" axis="{axis}"/>' for axis in ("1 0 0", "0 1 0", "0 0 1"))
JOINTS = {
    "revolute": (kinds.revolute("arm", AT, AXIS), '<joint axis="{a}"/>'),
    "prismatic": (kinds.prismatic("arm", AT, AXIS), '<joint type="slide" axis="{a}"/>'),
    "cylindrical": (
        kinds.cylindrical("arm", AT, AXIS),
        '<joint type="slide" axis="{a}"/><joint axis="{a}"/>',
    ),
    "universal": (
        kinds.universal("arm", AT, AXIS, ACROSS),
        '<joint axis="{a}"/><joint axis="{b}"/>',
    ),
    "spherical": (kinds.spherical("arm", AT), '<joint type="ball"/>'),
    "free": (kinds.free("arm", AT), SLIDES + '<joint type="ball"/>'),
    "sprung": (
        kinds.revolute("arm", AT, AXIS)._replace(
            spring=[(0, 0), (1, 9)], damper=[(0, 0), (1, 0.2)]
        ),
        '<joint axis="{a}" stiffness="9" damping="0.2"/>',
    ),
}


@pytest.mark.parametrize("name", JOINTS)
def test_a_body_on_a_swinging_arm_moves_and_feels_as_in_mujoco(name, integrator):
    joint, theirs = JOINTS[name]
    mechanism, handles = released([ARM, Part("lump", LUMP, joint)], integrator, 1.0)
    data, body = in_mujoco(theirs, 1.0), mechanism.groups[0].bodies[handles["lump"].body]
    assert lane(body.position, 0) == pytest.approx(data.body("lump").xpos, abs=1e-4)
    assert np.transpose(lane(body.axes, 0)).ravel() == pytest.approx(
        data.body("lump").xmat, abs=2e-4
    )
    spin, force = access.sense(mechanism, handles["lump"], Vec(0.1, 0.2, 0.3))
    assert spin == pytest.approx(data.sensordata[:3], abs=2e-3)
    age = 2 if integrator == "rk2" else 1  # ticks since it took the accelerations
    assert force == pytest.approx(data.sensordata[3:], abs=0.1 * age)


def test_a_nut_runs_down_its_screw(integrator):
    nut = Part(
        "nut", Mass(2, ZERO, Vec(0.01, 0.01, 0.015)), kinds.screw(CHASSIS, ZERO, Z_AXIS, 0.3)
    )
    mechanism, handles = released([nut], integrator, 1.0)
    fall = GRAVITY / (1 + 0.015 / 2 * (math.tau / 0.3) ** 2)
    assert access.position_of(mechanism, handles["nut"]).z == pytest.approx(-fall / 2)
    assert access.joint_rate(mechanism, handles["nut"]) == pytest.approx(-fall * math.tau / 0.3)


@pytest.mark.parametrize("cut", ["distance", "cut spherical"])
def test_a_cut_joint_makes_a_pendulum_of_a_free_body(cut, integrator):
    place = Vec(math.sin(0.05), 0, -math.cos(0.05))
    bob = Part("bob", Mass(2, place, Vec(0.5, 0.5, 0.5)), kinds.free(CHASSIS, place))
    link, inertia = kinds.Rod(Point(CHASSIS, ZERO), Point("bob", place)), 2
    if cut != "distance":
        link, inertia = kinds.CutBall(Point(CHASSIS, ZERO), Point("bob", ZERO)), 2.5
    mechanism, handles = released([bob], integrator, 1.5, [link])
    omega = math.sqrt(2 * GRAVITY / inertia) * (1 - 0.05**2 / 16)
    expected = math.sin(0.05 * math.cos(1.5 * omega))
    assert access.position_of(mechanism, handles["bob"]).x == pytest.approx(expected, abs=5e-6)
    assert mechanism.loop_error < 1e-9


def test_an_actuator_follows_its_table(integrator):
    slider = Part("slider", Mass(4, AT, Vec(1, 1, 1)), kinds.prismatic(CHASSIS, AT, Vec(1, 0, 0)))
    ends = Point(CHASSIS, AT - Vec(1, 0, 0)), Point("slider", AT)
    mechanism, handles = released(
        [slider], integrator, 1.0, [kinds.Strut(*ends, actuator=[(0, 0), (1, 12)])]
    )
    assert access.position_of(mechanism, handles["slider"]).x - AT.x == pytest.approx(0.5, abs=1e-5)
