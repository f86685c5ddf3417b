"""The whole truck, driven through the public API."""

import math

import numpy as np
import pytest
from scenarios import FLAT, scenario, synthetic

import jounce
from jounce.core.constants import GRAVITY
from jounce.rt.rows import BATCH, Batch
from jounce.rt.simulation import run_batch
from jounce.rt.world import Setup, build_world
from jounce.terrain.route import route_through

WHEELS = ["1l", "1r", "2l", "2r", "3l", "3r"]
MASS = 10400 + 6 * (45 + 18 + 80 + 220)


def total(run, name):
    return sum(run[f"wheel.{wheel}.{name}"] for wheel in WHEELS)


@pytest.mark.parametrize("speed", [0, 0.5, 4, 15, 27])
def test_it_starts_in_equilibrium(speed):
    run = jounce.simulate(scenario(speed=speed, duration=3))
    assert max(np.ptp(run[f"seat.a{axis}"]) for axis in "xyz") < 1e-4
    np.testing.assert_allclose(run["vehicle.speed"], speed, atol=1e-4)
    np.testing.assert_allclose(total(run, "load"), MASS * GRAVITY, rtol=1e-4)
    assert run["vehicle.x"][-1] == pytest.approx(3 * speed, rel=1e-3, abs=1e-5)


def test_the_tyres_push_as_hard_as_the_air_resists():
    run = jounce.simulate(scenario(speed=25, duration=0.1))
    np.testing.assert_allclose(total(run, "fx"), 0.5 * 1.2 * 5.6 * 25**2, rtol=0.01)


@pytest.mark.parametrize("grade", [0.6, -0.6])
def test_the_braked_truck_holds_on_a_steep_grade(grade):
    run = jounce.simulate(scenario({**FLAT, "grade": grade}, speed=0, duration=60))
    slope = math.atan(grade)
    assert np.ptp(run["vehicle.x"]) < 1e-5
    np.testing.assert_allclose(total(run, "fx"), MASS * GRAVITY * math.sin(slope), rtol=0.005)
    np.testing.assert_allclose(total(run, "load"), MASS * GRAVITY * math.cos(slope), rtol=0.005)


def test_it_also_holds_on_a_profile_that_climbs(road):
    distance = np.arange(0, 100.0)
    run = jounce.simulate(scenario(road(distance, 0.6 * distance, 0.6 * distance), 0, duration=5))
    assert np.ptp(run["vehicle.x"]) < 1e-5
    assert run["vehicle.pitch"][0] < -math.atan(0.6)


def test_released_it_rolls_down_a_grade():
    sim = jounce.Simulation(scenario({**FLAT, "grade": -0.1}, speed=0))
    sim.step(1000, selector="neutral")
    gained = -sim["vehicle.speed"] + sim.step(1000, selector="neutral")["vehicle.speed"]
    slope, spinning_mass = math.atan(0.1), (6 * 46 + 0.5 * 7.6**2) / 0.65**2
    expected = MASS * GRAVITY * (math.sin(slope) - 0.01) / (MASS + spinning_mass)
    assert gained / 0.5 == pytest.approx(expected, rel=0.03)


def test_only_unequal_tracks_roll_and_sway_the_seat(road):
    distance = np.arange(0, 300, 0.05)
    waves = [
        sum(0.004 * np.sin(distance * k + k * k * shift) for k in (0.5, 1.3, 2.9, 7))
        for shift in (1, 2)
    ]
    equal = jounce.simulate(scenario(road(distance, waves[0], waves[0]), duration=10))
    unequal = jounce.simulate(scenario(road(distance, *waves), duration=10))
    assert equal["seat.az"].std() > 0.2
    assert np.abs(equal["vehicle.roll"]).max() < 1e-9
    assert np.abs(equal["seat.ay"]).max() < 1e-6
    assert unequal["vehicle.roll"].std() > 1e-3
    assert unequal["seat.ay"].std() > 0.1


def test_a_bump_on_the_left_lifts_the_left(road):
    distance = np.arange(0, 100, 0.05)
    bump = 0.05 * np.exp(-((distance - 20) ** 2))
    run = jounce.simulate(scenario(road(distance, bump, 0 * bump), speed=5, duration=4.6))
    assert run["vehicle.roll"].max() > 0.005 > -run["vehicle.roll"].min()
    assert run["vehicle.x"][run["wheel.1l.travel"].argmax()] + 2.2 == pytest.approx(20, abs=0.5)


def test_cut_joints_stay_closed_through_jumps_and_stops():
    run = jounce.simulate(scenario(synthetic("f"), speed=12, duration=30))
    assert run.faults == []
    assert run["wheel.1l.load"].min() == 0
    assert np.ptp(run["wheel.1l.travel"]) > 0.3
    assert run["vehicle.loop_error"].max() < 1e-9


@pytest.mark.parametrize(("length", "speed"), [(200, 15), (120, 4), (500, 25)])
def test_the_autopilot_stops_gently_at_the_roads_end(length, speed):
    run = jounce.simulate(scenario(synthetic("a", length), speed))
    assert run.faults == []
    assert run["vehicle.x"][-1] + 2.2 == pytest.approx(length, abs=0.5)
    assert abs(run["vehicle.speed"][-1]) < 0.005
    assert -np.diff(run["vehicle.speed"][::500]).min() / 0.25 < 2.4
    assert np.abs(run["vehicle.y"]).max() < 0.05
    assert not run["steering.torque"].any()


def assert_stopped_at(run, end):
    assert run.faults == []
    assert run["vehicle.x"][-1] + 2.2 == pytest.approx(end, abs=0.5)
    assert abs(run["vehicle.speed"][-1]) < 0.01


@pytest.mark.parametrize(("grade", "speed"), [(0.08, 10), (0.3, 1), (0.6, 1), (-0.3, 5)])
def test_the_autopilot_stops_and_holds_on_a_grade(road, grade, speed):
    heights = [0, 100 * grade]
    run = jounce.simulate(scenario(road([0, 100], heights, heights), speed, start=40))
    assert_stopped_at(run, 100)
    assert run["vehicle.x"].max() - run["vehicle.x"][-1] < 0.03


@pytest.mark.parametrize(("material", "brake"), [("ice", 9000), ("asphalt", 1000)])
def test_the_autopilot_plans_for_its_grip_and_brakes(truck, material, brake):
    for axle in truck["axles"]:
        axle["brake"] = brake
    run = jounce.simulate(scenario({**synthetic("b", 400), "material": material}, 15, truck))
    assert_stopped_at(run, 400)


def test_passing_the_end_is_not_arriving():
    world, batch = build_world(Setup.load(scenario(synthetic("a"))), is_raised=True), Batch()
    world.autopilot.stop_at = 0
    while run_batch(world, batch, 100):
        batch.count = 0
        assert not world.autopilot.has_arrived or abs(world.frame.vehicle.velocity.x) < 0.06
    assert world.autopilot.has_arrived


def test_at_a_crawl_the_autopilot_still_arrives(shared):
    ground = {"profile": shared / "profiles" / "belgian_block_two_track.csv"}
    assert_stopped_at(jounce.simulate(scenario(ground, speed=0.2)), 15.7)


@pytest.mark.parametrize(
    ("material", "speed", "steering"), [("asphalt", 25, 1), ("asphalt", 15, 3), ("ice", 10, 1)]
)
def test_the_autopilot_takes_the_wheel_back_gently(material, speed, steering):
    sim = jounce.Simulation(scenario({"flat": material}, speed), record=True)
    sim.step(4000, steering=steering)
    assert abs(sim.step(80_000)["vehicle.y"]) < 0.1
    run = sim.recording()
    assert np.abs(np.diff(run["driver.steering"][3999:])).max() * 2000 < 8.001
    assert np.abs(run["seat.ay"][7000:]).max() < 3.5


def test_a_short_measured_section_is_crossed_whole_at_speed(shared):
    ground = {"profile": shared / "profiles" / "belgian_block_two_track.csv"}
    run = jounce.simulate(scenario(ground, speed="30 km/h"))
    on_it = (run["vehicle.x"] + 2.2 > 0) & (run["vehicle.x"] - 3.2 < 10)
    np.testing.assert_allclose(run["vehicle.speed"][on_it], 30 / 3.6, rtol=0.03)
    assert run["seat.az"][on_it].std() > 0.5
    assert run.faults == []
    assert abs(run["vehicle.speed"][-1]) < 0.005


def test_the_autopilot_follows_a_curved_route():
    world, batch = build_world(Setup.load(scenario(speed=10)), is_raised=True), Batch()
    angle = np.linspace(0, 6, 600)
    world.autopilot.route = route_through(80 * np.sin(angle), 80 - 80 * np.cos(angle))
    for _ in range(160):
        batch.count = 0
        run_batch(world, batch, BATCH)
        x, y, _ = world.frame.vehicle.position
        assert math.hypot(x, y - 80) == pytest.approx(80, abs=0.8)
    assert x < -40


def test_a_steady_turn_has_the_right_signs_and_sizes():
    sim = jounce.Simulation(scenario(speed=10))
    state = sim.step(16_000, steering=1.5)
    assert state["vehicle.yaw_rate"] == pytest.approx(10 * (1.5 / 22) / 4.65, rel=0.25)
    felt = 10 * state["vehicle.yaw_rate"] + GRAVITY * math.sin(state["vehicle.roll"])
    assert state["seat.ay"] == pytest.approx(felt, rel=0.02)
    assert state["vehicle.roll"] > 0
    assert state["wheel.1r.load"] > state["wheel.1l.load"]
    assert -8 < state["steering.torque"] < -1
    assert state["cue.roll"] > 0


def test_a_hard_stop_is_limited_by_friction_and_leaves_it_at_rest():
    sim = jounce.Simulation(scenario({"flat": "packed-snow"}, speed=10), record=True)
    sim.step(30_000, brake=1)
    run = sim.recording()
    distance = run["vehicle.x"][-1]
    assert (
        10**2 / (2 * 0.85 * 0.3 * GRAVITY)
        < distance
        < 10**2 / (2 * 0.75 * 0.85 * 0.3 * GRAVITY) + 1
    )
    assert run["vehicle.x"].max() - distance < 0.05
    assert np.ptp(run["vehicle.x"][-4000:]) < 1e-5


def test_full_throttle_runs_through_the_gears_to_top_speed():
    sim = jounce.Simulation({**scenario(), "driver": "cab"}, record=True)
    assert abs(sim.step(2000)["vehicle.speed"]) < 1e-3
    sim.step(160_000, throttle=1)
    run = sim.recording()
    assert list(np.unique(np.diff(run["engine.gear"]))) == [0, 1]
    assert run["engine.gear"][-1] == 7
    assert 100 < run["vehicle.speed"][-1] * 3.6 < 115
    assert np.abs(np.diff(run["seat.ax"])).max() < 0.05


def test_another_vehicle_needs_only_data(truck):
    """Ten wheels need two groups of lanes, and one axle steers the other way."""
    axle = truck["axles"][1]
    truck["axles"] = [
        {**axle, "position": position, "steer": steer, "preload": 15_000}
        for position, steer in [(3, 1), (1.5, 0.5), (0, 0), (-1.5, 0), (-3, -0.5)]
    ]
    run = jounce.simulate(scenario(synthetic("c"), vehicle=truck, duration=5))
    loads = sum(run[f"wheel.{axle}{side}.load"] for axle in "12345" for side in "lr")
    assert loads.mean() == pytest.approx((10400 + 10 * 363) * GRAVITY, rel=0.01)
    assert run["vehicle.loop_error"].max() < 1e-9


def test_leaving_the_map_is_a_fault_and_never_a_guess():
    sim = jounce.Simulation(scenario(synthetic("a", 100), speed=25))
    with pytest.raises(RuntimeError, match="left the ground"):
        sim.step(200_000, throttle=1)
    assert 1090 < sim["vehicle.x"] < 1100


def test_a_rollover_parks_the_rig_within_its_limits(road):
    distance = np.array([0, 30, 50, 200])
    run = jounce.simulate(scenario(road(distance, [0, 0, 4, 4], [0, 0, 0, 0]), duration=20))
    assert len(run.faults) == 1
    legs = run["base.leg1.command"][::10]
    assert legs[-1] == pytest.approx(-0.2, abs=1e-4)
    assert np.abs(np.diff(legs, 2)).max() * 200**2 <= 7


def test_a_hill_that_cannot_be_climbed_ends_the_run(road, truck):
    height = [0, 0, 30, 30]
    truck["powertrain"]["gears"] = [0.6]
    run = jounce.simulate(scenario(road([0, 30, 130, 200], height, height), 5, truck))
    assert "did not reach" in run.faults[0]


@pytest.mark.parametrize(("mass", "inertia"), [(60, 5), (30, 2), (20, 1)])
@pytest.mark.parametrize("speed", [0, 5])
def test_light_wheels_come_to_rest(truck, mass, inertia, speed):
    moments = [0.6 * inertia, inertia, 0.6 * inertia]
    truck["suspensions"]["corner"]["wheel"].update(mass=mass, inertia=moments)
    run = jounce.simulate(scenario(synthetic("a", 60), speed, truck, duration=35))
    assert np.ptp(run["wheel.1l.fx"][-400:]) < 50


def test_a_wheel_too_light_for_the_tick_is_refused(truck):
    truck["suspensions"]["corner"]["wheel"]["inertia"] = [0.1, 0.2, 0.1]
    with pytest.raises(jounce.InputError, match=r"corner\.wheel: is too light"):
        jounce.simulate(scenario(vehicle=truck, duration=1))


@pytest.mark.parametrize(
    ("part", "values", "message"),
    [
        (None, {"seat": [2300, 550, 1300]}, "seat.1: 2300 m .* add mm"),
        ("chassis", {"centre": [0, 0, 600]}, "chassis.centre.3: .* add mm"),
        ("tyre", {"cornering_stiffness": 160_000}, "cornering_stiffness: .* by nominal_load"),
        ("tyre", {"slip_stiffness": 390_000}, "slip_stiffness: .* by nominal_load"),
        ("tyre", {"cornering_stiffness": 0.13}, "cornering_stiffness: .* per radian"),
        ("tyre", {"vertical_stiffness": 750}, "vertical_stiffness: .* add N/mm"),
        ("powertrain", {"downshift": 1100, "upshift": 1900}, "upshift: .* add rpm"),
    ],
)
def test_a_slip_of_units_is_named(truck, part, values, message):
    (truck[part] if part else truck).update(values)
    with pytest.raises(jounce.InputError, match=message):
        jounce.simulate(scenario(vehicle=truck, duration=1))
