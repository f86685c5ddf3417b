"""The preset vehicles: against Project Chrono, under the autopilot, and through zero speed."""

import numpy as np
import pytest
from chrono_runs import CORNERS, kinematic_errors, static_loads, step_steer, straight_line
from processes import call
from scenarios import scenario, synthetic

import jounce
from jounce.core.constants import GRAVITY
from jounce.models.vehicle.contact import Contact
from jounce.models.vehicle.importing.stance import design_preloads
from jounce.models.vehicle.spec import load_vehicle

approx = pytest.approx
SPEEDS = {"hmmwv": 15, "sedan": 130 / 3.6, "robot": 1.4}


@pytest.mark.parametrize("table", CORNERS)
def test_kinematics_match_chronos(shared, table):
    metres, degrees = kinematic_errors(shared, table, load_vehicle(CORNERS[table][0]))
    assert metres < 1e-6
    assert degrees < 1e-4


def test_static_loads_match_chronos(shared):
    ours, theirs = static_loads(shared)
    assert ours == approx(theirs, rel=0.01)


def test_acceleration_and_braking_match_chronos(shared):
    ours, theirs = straight_line(shared)
    assert ours == approx(theirs, rel=0.1)
    assert ours[1] == approx(theirs[1], rel=0.005)  # the top speed


@pytest.mark.parametrize("size", ["small", "large"])
def test_step_steers_match_chronos(shared, size):
    ours, theirs = step_steer(shared, size)
    assert ours == approx(theirs, rel=0.05)


def test_chronos_step_steer_is_not_that_of_open_differentials(shared):
    (yaw_rate, _), (chronos, _) = step_steer(shared, "small", "open")
    assert yaw_rate > 1.5 * chronos


@pytest.mark.parametrize(("slip", "force"), [(0.1, None), (0.33167, 0.75876), (1.5, 0.68276)])
def test_tmeasys_side_force_passes_through_its_own_points(slip, force):
    tyre = load_vehicle("hmmwv").tyre
    stage, deflection = tyre.stage(70, 7, 1), tyre.nominal_load / tyre.vertical_stiffness
    contact = Contact(deflection=deflection, forward_speed=10, lateral_speed=-10 * slip, grip=1)
    contact.spin = 10 / (tyre.radius - deflection / 3)
    for _ in range(2000):
        stage.function(stage.model, contact)
    share = slip / 0.33167
    rising = 7.4013 * slip / (1 + share * (share + 7.4013 * 0.33167 / 0.75876 - 2))
    assert contact.force.y / contact.force.z == approx(rising if slip < 0.3 else force, rel=1e-3)


def test_the_hmmwv_holds_on_a_steep_grade():
    run = jounce.simulate(scenario({"flat": "asphalt", "grade": 0.6}, 0, "hmmwv", duration=20))
    assert np.ptp(run["vehicle.x"]) < 1e-5


def test_they_pass_the_check():
    assert call(f"check {' '.join(SPEEDS)}").stdout.count("a valid vehicle") == 3


@pytest.mark.parametrize("name", SPEEDS)
@pytest.mark.parametrize("share", [0, 1])
def test_it_starts_in_equilibrium(name, share):
    run = jounce.simulate(scenario(speed=share * SPEEDS[name], vehicle=name, duration=1))
    assert max(np.ptp(run[f"seat.a{axis}"]) for axis in "xyz") < 1e-3
    loads = sum(run[f"wheel.{wheel}.load"][-1] for wheel in ("1l", "1r", "2l", "2r"))
    assert loads == approx(load_vehicle(name).mass * GRAVITY, rel=1e-3)


@pytest.mark.parametrize("name", SPEEDS)
def test_it_holds_its_speed_on_a_rough_road_and_stops_at_the_end(name):
    length = 60 if name == "robot" else 600
    run = jounce.simulate(scenario(synthetic("c", length), SPEEDS[name], name))
    assert not run["fault"].any()
    assert run["vehicle.speed"][:10_000] == approx(SPEEDS[name], rel=0.05)
    assert np.abs(run["vehicle.y"]).max() < 0.2
    front = load_vehicle(name).axles[0].position
    assert run["vehicle.x"][-1] + front == approx(length, abs=0.3)
    assert abs(run["vehicle.speed"][-1]) < 1e-3


@pytest.mark.parametrize("name", SPEEDS)
def test_it_follows_a_winding_road(shared, name):
    ground = {"opendrive": str(shared / "opendrive" / "curves_elevation.xodr")}
    run = jounce.simulate(scenario(ground, SPEEDS[name], name, duration=60, record=["road.*"]))
    assert not run["fault"].any()
    assert np.abs(run["road.lane_offset"]).max() < 0.5


@pytest.mark.parametrize("name", SPEEDS)
def test_it_reverses_passes_through_zero_and_stands(name):
    sim = jounce.Simulation(scenario(speed=0, vehicle=name), record=True)
    sim.step(6000, throttle=0.2, selector="reverse")
    assert sim["vehicle.speed"] < -0.5
    sim.step(16_000, throttle=0.2, selector="drive")
    assert sim["vehicle.speed"] > 0.5
    crossing = sim.recording()["vehicle.speed"][6000:]
    assert np.count_nonzero(np.diff(np.sign(crossing))) == 1
    sim.step(30_000, brake=0.1)
    run = sim.recording()
    assert np.abs(np.diff(run["seat.ax"])).max() < 0.2  # m/s^2 in a tick
    assert run["vehicle.x"][22_000:].max() - run["vehicle.x"][-1] < 0.01  # it only unwinds
    assert np.ptp(run["vehicle.x"][-4000:]) < 1e-5


def test_the_sedan_understeers_mildly_and_holds_200_km_per_hour():
    spec, speed = load_vehicle("sedan"), 200 / 3.6
    sim, wheelbase = jounce.Simulation(scenario(speed=speed, vehicle="sedan")), 2.84
    angle = 0.01
    curvature = sim.step(12_000, steering=angle * spec.steering.ratio)["vehicle.yaw_rate"] / speed
    per_g = np.degrees(angle - wheelbase * curvature) / (curvature * speed**2 / GRAVITY)
    assert 1 < per_g < 3
    assert sim["vehicle.speed"] == approx(speed, rel=0.01)


def test_the_sedan_stands_at_its_design_pose():
    spec, sim = load_vehicle("sedan"), jounce.Simulation(scenario(speed=0, vehicle="sedan"))
    assert [sim["wheel.1l.travel"], sim["wheel.2l.travel"]] == approx([0, 0], abs=5e-4)
    assert list(design_preloads(spec).values()) == approx([a.preload for a in spec.axles], rel=3e-3)
