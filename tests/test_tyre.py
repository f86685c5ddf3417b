"""The tyre and its envelope against closed forms."""

import math

import numpy as np
import pytest

from jounce.core.constants import GRAVITY, TICK
from jounce.core.kernel import kernel
from jounce.core.records import Record
from jounce.core.stage import Stage
from jounce.core.vectors import X_AXIS, Y_AXIS, Z_AXIS, ZERO, Vec
from jounce.models.multibody import access
from jounce.models.multibody.assembly import assemble
from jounce.models.multibody.description import (
    CHASSIS,
    Description,
    Mass,
    Part,
    Point,
    Strut,
    prismatic,
    revolute,
)
from jounce.models.multibody.state import Handle, Mechanism
from jounce.models.multibody.step import advance, refresh
from jounce.models.vehicle.contact import Contact, touch
from jounce.models.vehicle.envelope import Strip, effective_road, follow, make_strip
from jounce.models.vehicle.spec import load_vehicle
from jounce.models.vehicle.tyre import TyreSpec
from jounce.models.vehicle.tyres.built_in import Tyre, tyre_forces
from jounce.terrain.query import GroundPoint, Paving, Probe
from jounce.terrain.surfaces import TwoTracks, query_tracks

SPEC = load_vehicle("truck-6x6").tyre.model_copy(update={"sliding_share": 1.0})
LOAD = SPEC.nominal_load
DEFLECTION = LOAD / SPEC.vertical_stiffness
LIMIT = SPEC.friction * LOAD


def new_tyre():
    return SPEC.stage(wheel_mass=220, wheel_inertia=46, side=1).model


def roll(speed, slip=0.0, lateral=0.0, ticks=3000, tyre=None, **surface):
    """`slip` and `lateral` are the tread's speeds over the ground, m/s."""
    tyre = tyre or new_tyre()
    spin = speed / (SPEC.radius - DEFLECTION / 3)
    contact = Contact(
        deflection=DEFLECTION, forward_speed=speed + slip, lateral_speed=lateral, spin=spin, grip=1
    )
    for name, value in surface.items():
        setattr(contact, name, value)
    for _ in range(ticks):
        tyre_forces(tyre, contact)
    return contact


@pytest.mark.parametrize("slip", [0.001, 0.02, 0.08, 0.15, 0.6])
def test_steady_force_follows_the_slip_curve(slip):
    def curve(stiffness):
        u = min(1, stiffness * LOAD * slip / (2 * LIMIT))
        return LIMIT * 2 * u / (1 + u * u)

    assert roll(20, slip=-20 * slip).force.x == pytest.approx(curve(SPEC.slip_stiffness), rel=1e-3)
    assert roll(20, lateral=-20 * slip).force.y == pytest.approx(
        curve(SPEC.cornering_stiffness), rel=1e-3
    )


@pytest.mark.parametrize("speed", [4, 10])
def test_side_force_builds_over_the_relaxation_length(speed):
    length = SPEC.cornering_stiffness * LOAD / SPEC.lateral_stiffness
    reached = roll(speed, lateral=0.001 * speed, ticks=round(length / speed / TICK)).force.y
    assert reached / roll(speed, lateral=0.001 * speed).force.y == pytest.approx(
        1 - 1 / math.e, abs=0.01
    )


def test_a_locked_wheel_slides_against_its_motion_at_the_friction_limit():
    force = roll(0, slip=4, lateral=3).force
    assert (force.x, force.y) == pytest.approx((-0.8 * LIMIT, -0.6 * LIMIT), rel=5e-3)


def test_braking_takes_side_force_away():
    side = [-roll(20, slip, lateral=1).force.y for slip in (0, 1, 2, 6)]
    assert side == sorted(side, reverse=True)
    assert side[-1] < side[0] / 2


def test_the_aligning_moment_opposes_slip_and_vanishes_in_a_slide():
    gentle = roll(20, lateral=0.02)
    assert gentle.moment.z / -gentle.force.y == pytest.approx(0.18 * SPEC.contact_length, rel=1e-3)
    assert roll(20, lateral=10).moment.z == pytest.approx(0, abs=1e-6)


def test_at_rest_it_is_a_spring_that_never_creeps():
    tyre = new_tyre()
    roll(0, lateral=0.01, ticks=2000, tyre=tyre)
    held = roll(0, ticks=20_000, tyre=tyre).force.y
    assert held == pytest.approx(-0.01 * SPEC.lateral_stiffness, rel=1e-9)


@pytest.mark.parametrize(("deflection", "rate"), [(-0.01, 5), (0.002, -5)])
def test_it_never_pulls_on_the_ground(deflection, rate):
    contact = Contact(deflection=deflection, deflection_rate=rate, lateral_speed=1, grip=1)
    tyre = new_tyre()
    tyre.carcass.fy = 5000
    tyre_forces(tyre, contact)
    assert contact.force == contact.moment == ZERO


HORNE_SPEED = 10.35 * math.sqrt(SPEC.pressure / 6894.757) * 0.44704  # from psi and mph


@pytest.mark.parametrize(("speed", "depth"), [(5, 0.002), (20, 0.01), (-10, 0.1), (50, 0.02)])
def test_water_drags_through_the_hub(speed, depth):
    wet, dry = roll(speed, water=depth), roll(speed)
    drag = 0.5 * 1000 * 0.75 * SPEC.width * depth * min(abs(speed), HORNE_SPEED) ** 2
    assert wet.force.x == pytest.approx(-math.copysign(drag, speed), rel=1e-3)
    about_hub = wet.moment.y - wet.force.x * (SPEC.radius - DEFLECTION)
    assert about_hub == pytest.approx(dry.moment.y)


@pytest.mark.parametrize(
    ("of_horne", "of_tread", "left"),
    [(0.1, 1, 0.99), (0.5, 1, 0.75), (0.5, 3, 0.75), (1, 0.5, 0.5), (1, 1, 0.05), (2, 1, 0.05)],
)
def test_grip_is_lost_with_depth_and_is_gone_at_hornes_speed(of_horne, of_tread, left):
    wet = roll(of_horne * HORNE_SPEED, lateral=-30, water=of_tread * SPEC.tread_depth)
    assert wet.force.y == pytest.approx(left * LIMIT, rel=2e-3)


def test_a_car_tyre_that_gives_no_pressure_planes_at_a_typical_speed():
    car = {"radius": 0.32, "nominal_load": 4000, "nominal_vertical": 230_000}
    unknown = dict.fromkeys(["width", "tread_depth", "pressure", "nominal_pressure"])
    assert 85 < SPEC.model_copy(update=car | unknown).wading().planing_speed * 3.6 < 105


def test_a_ground_without_friction_gives_next_to_no_force():
    assert abs(roll(20, lateral=1, grip=0).force.y) < 0.002 * LIMIT


def test_camber_thrust_is_an_option_and_points_the_way_the_wheel_leans():
    assert roll(20, camber=0.01).force.y == 0
    tyre = SPEC.model_copy(update={"camber_stiffness": 0.8}).stage(220, 46, 1).model
    assert roll(20, camber=0.01, tyre=tyre).force.y == pytest.approx(-0.008 * LOAD, rel=1e-3)


def test_camber_is_the_lean_from_the_roads_normal():
    contact, axle = Contact(), Vec(0.0, math.cos(0.1), math.sin(0.1))
    wheel = access.Motion(position=Z_AXIS * 0.6, velocity=ZERO, spin=ZERO, axis=axle)
    flat = probe_of(np.array([-9.0, 9.0]), np.zeros(2))
    kernel(touch)(contact, make_strip(SPEC.radius, SPEC.contact_length), flat, wheel)
    assert contact.camber == pytest.approx(0.1)


def test_half_the_pressure_follows_the_documented_laws():
    soft = SPEC.model_copy(
        update={"nominal_pressure": SPEC.pressure, "pressure": SPEC.pressure / 2}
    )
    assert soft.contact_length == pytest.approx(SPEC.contact_length / math.sqrt(0.65))
    assert soft.wading().planing_speed == pytest.approx(HORNE_SPEED / math.sqrt(2), rel=1e-3)
    tyre, deflection = soft.stage(220, 46, 1).model, DEFLECTION / 0.65
    spin = 20 / (SPEC.radius - deflection / 3)
    contact = roll(20, lateral=0.002, tyre=tyre, deflection=deflection, spin=spin)
    assert contact.force.z == pytest.approx(LOAD)
    assert contact.force.y == pytest.approx(roll(20, lateral=0.002).force.y / math.sqrt(0.65))
    assert contact.moment.y == pytest.approx(roll(20).moment.y * 2**0.4)


@kernel
def push_robot(tyre, contact, torques, speeds):
    """A quarter of a 30 kg robot, on a wheel of 0.01 kg m^2."""
    for index in range(len(torques)):
        tyre_forces(tyre, contact)
        turning = contact.moment.y - contact.force.x * (0.13 - contact.deflection)
        contact.spin += (torques[index] + turning) / 0.01 * TICK
        contact.forward_speed += contact.force.x / 7.5 * TICK
        contact.deflection_rate += (GRAVITY - contact.force.z / 7.5) * TICK
        contact.deflection += contact.deflection_rate * TICK
        speeds[index] = contact.forward_speed


def test_a_robots_light_wheel_drives_coasts_and_stops_without_chatter():
    carcass = {"longitudinal_stiffness": 60e3, "lateral_stiffness": 25e3, "nominal_load": 74}
    grip = {"slip_stiffness": 12, "cornering_stiffness": 8, "friction": 0.9}
    vertical = {"radius": 0.13, "vertical_stiffness": 40e3, "vertical_damping": 60}
    tyre = TyreSpec(**carcass, **grip, **vertical, rolling_resistance=0.05).stage(1, 0.01, 1).model
    contact, speeds = Contact(grip=1), np.empty(16_000)
    push_robot(tyre, contact, np.repeat([0.0, 2.0, *[0.0] * 6], 2000), speeds)
    mass, resistance = 7.5 + 0.01 / 0.13**2, 0.05 * 7.5 * GRAVITY
    assert speeds[3999] == pytest.approx((2 / 0.128 - resistance) / mass, rel=0.03)
    assert speeds[6000] - speeds[8000] == pytest.approx(resistance / mass, rel=0.03)
    assert (np.diff(speeds[4400:]) <= 0).all()
    assert 0 <= speeds[-1] < 1e-5
    assert contact.force.z == pytest.approx(7.5 * GRAVITY)


def probe_of(distance, height):
    tracks = TwoTracks(distance=distance, left=height, right=height, paving=Paving(0, 1))
    return Probe(ground=Stage(query_tracks, tracks, GroundPoint))


@kernel
def feel(strip, probe, x):
    follow(strip, probe, Vec(x, 0.0, 1.0), X_AXIS)
    return effective_road(strip)


def felt(distance, height, path):
    strip, probe = make_strip(SPEC.radius, SPEC.contact_length), probe_of(distance, height)
    return np.transpose([feel(strip, probe, x) for x in path])


def test_a_slope_is_felt_exactly_in_both_directions_and_at_any_speed():
    path = np.cumsum(np.random.default_rng(1).choice([0.003, 0.04, -0.02, 2.5, -2.5], 300))
    height, slope = felt(np.array([-500.0, 500.0]), np.array([-300.0, 300.0]), path)
    np.testing.assert_allclose(height, 0.6 * path, atol=1e-9)
    np.testing.assert_allclose(slope, 0.6, atol=1e-9)


def test_a_crack_is_bridged_and_a_kerb_is_climbed_early():
    distance, path = np.arange(-3, 3, 0.002), np.arange(-1.5, 1.5, 0.005)
    crack, _ = felt(distance, np.where(abs(distance) < 0.02, -0.05, 0.0), path)
    assert crack.min() > -0.001
    kerb, _ = felt(distance, np.where(distance > 0, 0.05, 0.0), path)
    first_touch = math.sqrt(2 * SPEC.radius * 0.05) + 0.4 * SPEC.contact_length
    assert path[np.argmax(kerb > 1e-6)] == pytest.approx(-first_touch, abs=0.03)
    assert np.abs(np.diff(kerb)).max() / 0.005 < 0.5
    assert kerb[-1] == pytest.approx(0.05)


class QuarterCar(Record):
    wheel: Handle
    probe: Probe
    strip: Strip
    contact: Contact
    tyre: Tyre
    mechanism: Mechanism


@kernel
def ride(car, heights):
    for index in range(len(heights)):
        touch(car.contact, car.strip, car.probe, access.motion_of(car.mechanism, car.wheel))
        tyre_forces(car.tyre, car.contact)
        access.apply_load(car.mechanism, car.wheel, Z_AXIS * car.contact.force.z, ZERO)
        advance(car.mechanism)
        heights[index] = car.mechanism.chassis.position.z


@pytest.mark.parametrize("frequency", [0.5, 1.3, 3, 8, 15])
def test_a_quarter_car_matches_its_transfer_function(frequency):
    sprung, unsprung, k, c, speed, amplitude = 2000, 250, 2e5, 1.2e4, 120, 0.003
    ends, weight = (Point(CHASSIS, Z_AXIS), Point("slider", ZERO)), sprung * GRAVITY
    description = Description(
        Mass(sprung, ZERO, Vec(1e9, 1e9, 1e9)),
        [
            Part(
                "slider", Mass(unsprung / 2, ZERO, Vec(1, 1, 1)), prismatic(CHASSIS, ZERO, Z_AXIS)
            ),
            Part("wheel", Mass(unsprung / 2, ZERO, Vec(1, 1, 1)), revolute("slider", ZERO, Y_AXIS)),
        ],
        [Strut(*ends, spring=[(0, weight), (1, weight + k)], damper=[(0, 0), (1, c)])],
    )
    mechanism, handles = assemble(description)
    mechanism.chassis.position = Z_AXIS * (SPEC.radius - DEFLECTION)
    mechanism.chassis.velocity = X_AXIS * speed
    refresh(mechanism)
    distance, omega = np.arange(-5, 2500, 0.05), math.tau * frequency
    car = QuarterCar(
        wheel=handles["wheel"],
        probe=probe_of(distance, amplitude * np.sin(omega * distance / speed)),
        strip=make_strip(SPEC.radius, SPEC.contact_length),
        tyre=new_tyre(),
        mechanism=mechanism,
    )
    heights = np.empty(40_000)
    ride(car, heights)

    time = (np.arange(20_000, 40_000) + 1) * TICK
    response = 2j * np.mean(heights[20_000:] * np.exp(-1j * omega * time)) / amplitude
    s = 1j * omega
    strut, tyre = k + c * s, SPEC.vertical_stiffness + SPEC.vertical_damping * s
    expected = (
        strut * tyre / ((sprung * s**2 + strut) * (unsprung * s**2 + strut + tyre) - strut**2)
    )
    assert response == pytest.approx(expected, rel=0.01)
