"""The manoeuvre presets against closed forms, paths, and the autopilot in every vehicle."""

import math

import numpy as np
import pytest
import yaml
from networks import road, write
from processes import call
from scenarios import FLAT, scenario

import jounce
from jounce import InputError
from jounce.core.constants import GRAVITY
from jounce.core.errors import InputWarning
from jounce.models.vehicle.spec import load_vehicle
from jounce.rt.catalogue import check_file
from jounce.rt.scenario import load_scenario

approx = pytest.approx
CARS = ["truck-6x6", "hmmwv", "sedan"]
KEPT = ["vehicle.*", "road.*", "driver.*", "seat.*", "engine.gear"]


def manoeuvre(name, vehicle, **driver):
    run = jounce.simulate({"like": name, "driver": driver, "record": KEPT}, vehicle=vehicle)
    assert not run.faults
    return run


def test_braking_distance_is_that_of_the_brakes_torque(truck):
    truck["drag_area"] = 0
    spec, speed, pedal = load_vehicle(truck), 60 / 3.6, 0.4
    run = manoeuvre("braking", truck, brake={"scale": pedal}, selector="neutral")
    tyre, weight = spec.tyre, spec.mass * GRAVITY
    arm = tyre.radius - weight / (6 * tyre.vertical_stiffness)  # the hubs' height
    spinning = sum(each.wheel.inertia[1] for _, _, each in spec.corners()) / arm**2
    force = pedal * 2 * sum(axle["brake"] for axle in truck["axles"]) / arm
    force += tyre.rolling_resistance * weight
    firm = np.searchsorted(run["time"], 2.0)
    expected = run["vehicle.speed"][firm] ** 2 * (spec.mass + spinning) / (2 * force)
    assert run["vehicle.speed"][2000] == approx(speed, rel=0.01)
    assert run["vehicle.x"][-1] - run["vehicle.x"][firm] == approx(expected, rel=0.02)
    assert abs(run["vehicle.speed"][-1]) < 0.01


def test_a_slide_on_snow_is_as_long_as_its_friction_says(truck):
    truck["drag_area"], truck["powertrain"]["abs"] = 0, False
    drive = {"like": "braking", "ground": {"flat": "packed-snow"}, "record": KEPT}
    run, tyre = jounce.simulate(drive, vehicle=truck), load_vehicle(truck).tyre
    expected = run["vehicle.speed"][4000] ** 2 / (
        2 * 0.3 * tyre.friction * tyre.sliding_share * 9.81
    )
    assert run["vehicle.x"][-1] - run["vehicle.x"][4000] == approx(expected, rel=0.08)


def test_acceleration_ends_where_the_motors_run_out():
    run = manoeuvre("acceleration", "robot")
    assert abs(run["vehicle.x"][2000]) < 1e-3
    assert run["vehicle.speed"][-1] == approx(460 / 20 * 0.127, rel=0.03)
    assert run["time"][-1] == approx(31, abs=1e-3)


def understeer_gradient(run):
    """The slope of the road wheels' angle over sideways acceleration, where that is linear."""
    sideways = run["vehicle.speed"] * run["vehicle.yaw_rate"]
    linear = (sideways > 0.8) & (sideways < 2.5) & (run["time"] > 20)
    return np.polyfit(sideways[linear], run["driver.steering"][linear] / 16, 1)


def test_the_circles_understeer_gradient_predicts_the_step_steers_yaw_rate():
    """By the single-track model, steer = L / R + K ay, and so yaw rate = v steer / (L + K v^2)."""
    front, rear = load_vehicle("sedan").axles
    wheelbase = front.position - rear.position
    gradient, slow = understeer_gradient(manoeuvre("constant-radius", "sedan"))
    assert slow == approx(wheelbase / 40, rel=0.03)
    assert 1 < math.degrees(gradient * GRAVITY) < 4  # deg/g: an ordinary car's
    step, speed = manoeuvre("step-steer", "sedan", steering={"scale": "20 deg"}), 60 / 3.6
    expected = speed * math.radians(20 / 16) / (wheelbase + gradient * speed**2)
    assert step["vehicle.yaw_rate"][-1] == approx(expected, rel=0.04)
    assert abs(step["vehicle.yaw_rate"][:2000]).max() < 1e-4


@pytest.mark.parametrize("vehicle", CARS)
def test_the_circle_is_held_as_the_speed_rises(vehicle):
    run = manoeuvre("constant-radius", vehicle)
    on_it = run["time"] > 10
    radius = np.hypot(run["vehicle.x"] - 10, run["vehicle.y"] - 40)[on_it]
    assert abs(radius - 40).max() < 0.5
    wanted = np.interp(run["time"], [15, 85], [12.5 / 4, 12.5])
    error = abs(run["vehicle.speed"] - wanted)
    for shift in np.flatnonzero(np.diff(run["engine.gear"])):
        error[shift - 2000 : shift + 14_000] = 0  # the engine's inertia pushes the vehicle on
    assert error.max() < 0.15
    assert run["vehicle.yaw_rate"][-1] == approx(12.5 / 40, rel=0.01)


@pytest.mark.parametrize(
    ("vehicle", "speed"), [*((car, 50) for car in CARS), ("sedan", 80), ("robot", 9)]
)
def test_the_double_lane_change_stays_within_the_cones_room(vehicle, speed):
    run = manoeuvre("double-lane-change", vehicle, speed=f"{speed} km/h")
    x, y = run["vehicle.x"], run["vehicle.y"]
    for start, end, centre, spare in [(50, 65, 0, 0.1), (95, 120, 3.5, 0.2), (145, 160, 0, 0.3)]:
        lane = (x > start) & (x < end)
        assert abs(y[lane] - centre).max() < (spare * 2.0 + 0.25) / 2  # for a width of 2 m
        assert run["vehicle.speed"][lane] * 3.6 == approx(speed, abs=1)
    assert abs(run["road.lane_offset"]).max() < 0.1
    assert abs(run["vehicle.speed"][-1]) < 0.05


@pytest.mark.parametrize(
    ("name", "vehicle"),
    [("bumps", "sedan"), ("bumps-trapezoid", "truck-6x6"), ("bumps-depression", "hmmwv")],
)
def test_each_bump_is_met_at_its_speed(name, vehicle):
    run = manoeuvre(name, vehicle)
    x, jolt = run["vehicle.x"], abs(run["seat.az"] - GRAVITY)
    for number, at in enumerate(range(20, 501, 120), start=1):
        before = np.searchsorted(x, at - 4)
        assert run["vehicle.speed"][before] * 3.6 == approx(10 * number, abs=0.4)
        assert jolt[abs(x - at) < 6].max() > 10 * jolt[before]


@pytest.mark.parametrize(
    "name", ["braking", "step-steer", "constant-radius", "double-lane-change", "bumps"]
)
def test_the_robot_is_refused_the_speeds_of_a_car(name):
    with pytest.raises(InputError, match=rf"{name}: driver.speed: it cannot hold .* km/h"):
        check_file(name, "robot")


@pytest.mark.parametrize(("vehicle", "side", "speed"), [("robot", 5, 1.5), ("sedan", 80, 15)])
def test_waypoints_are_driven_round_to_a_stop(vehicle, side, speed):
    square = [[0, 0], [0, side], [side, side], [side, 0], [0, 0]]
    drive = {"speed": speed, "path": {"kind": "waypoints", "through": square}}
    run = jounce.simulate({"vehicle": vehicle, "ground": FLAT, "driver": drive, "record": KEPT})
    x, y = run["vehicle.x"], run["vehicle.y"]
    assert not run.faults
    assert (x.max(), y.max(), y[-1]) == approx((side, side, 0), abs=0.02 * side)
    assert x[-1] == approx(load_vehicle(vehicle).axles[0].position, abs=0.3)
    assert abs(run["seat.ay"]).max() < 2.5


def test_a_right_hand_circle_with_no_duration_is_one_lap():
    path = {"kind": "circle", "radius": 3, "turn": "right"}
    run = jounce.simulate({**scenario(vehicle="robot"), "driver": {"speed": 1.5, "path": path}})
    assert run["vehicle.y"].min() == approx(-6, abs=0.05)
    assert np.unwrap(run["vehicle.yaw"])[-1] == approx(-math.tau, abs=0.05)


@pytest.mark.parametrize(
    ("path", "more", "message"),
    [
        ({"kind": "circle", "radius": 5}, {}, "tighter than this vehicle's turning radius of 9"),
        ({"kind": "waypoints", "through": [[0, 0], [50, 0], [0, 0]]}, {}, "near x = .* tighter"),
        ({"kind": "waypoints", "through": [[0, 0], [0, 0]]}, {}, "through.2: is where the one"),
        ({"kind": "circle", "radius": 50}, {"duration": "6 d"}, "driver.path: is over 200 km"),
        ({"kind": "circle", "radius": 50}, {"ground": "shake-ruts"}, "needs `flat` ground"),
        ({"kind": "circel"}, {}, "did you mean 'circle'"),
    ],
)
def test_paths_that_cannot_be_driven_are_refused(path, more, message):
    with pytest.raises(InputError, match=message):
        jounce.Simulation({**scenario(), "driver": {"speed": 3, "path": path}, **more})


@pytest.mark.parametrize("speed", ["130 km/h", "180 km/h"])
def test_the_sedan_returns_to_its_lane_without_weaving(speed):
    ground = {**FLAT, "roughness": {"class": "a"}}
    sim = jounce.Simulation(scenario(ground, speed, "sedan", record=KEPT), record=True)
    sim.step(1000, steering=0.1)
    sim.step(30_000)
    y = sim.recording()["vehicle.y"]
    assert 0.3 < y.max() < 1
    assert y.min() > -0.2 * y.max()
    assert abs(y[20_000:]).max() < 0.05


def test_the_autopilot_brakes_against_the_push_of_an_upshift():
    run = jounce.simulate(scenario(FLAT, [[0, 4], [20, 6]], "hmmwv", record=KEPT))
    assert set(run["engine.gear"]) == {1, 2}
    assert np.abs(run["vehicle.speed"] - (4 + 0.1 * run["time"])).max() < 0.6


def test_a_light_tyre_passes_its_peak_without_chatter():
    driver = {"speed": 2.5, "steering": [[0, 0], [1, 1.5], [2, 2]]}
    fx = jounce.simulate({"ground": FLAT, "driver": driver}, vehicle="robot")["wheel.1l.fx"]
    alternation = np.abs(np.diff(fx, 4)) / 16  # its amplitude
    assert alternation.max() < 0.02


def test_a_tmeasy_wheel_locks_at_low_speed_with_no_step_in_force():
    driver = {"throttle": [[0, 1], [6, 1], [6.001, 0]], "brake": [[6, 0], [6.001, 1], [9, 1]]}
    fx = jounce.simulate({"ground": FLAT, "driver": driver}, vehicle="hmmwv")["wheel.1l.fx"]
    assert np.abs(np.diff(fx, 2)).max() < 200


def test_like_changes_only_what_it_gives(tmp_path):
    (tmp_path / "a.yaml").write_text("like: bumps\nground: {flat: gravel}\nvehicle: sedan")
    (tmp_path / "b.yaml").write_text("Like: a.yaml\nvehicle: {steering: {ratio: 20}}")
    changed = load_scenario(tmp_path / "b.yaml")
    assert (changed.ground.flat, len(changed.ground.features)) == ("gravel", 1)
    assert (changed.vehicle.steering.ratio, len(changed.vehicle.axles)) == (20, 2)
    assert "valid scenario" in check_file(str(tmp_path / "b.yaml"))
    assert not load_scenario({"like": "bumps", "ground": {"iso8608": {"iri": 2}}}).ground.features
    table = {"steering": {"table": [[1, "5 deg"]]}}
    assert load_scenario({"like": "step-steer", "driver": table}).driver.steering.scale is None
    path = {"path": {"kind": "lane-change"}}
    assert load_scenario({"like": "constant-radius", "driver": path}).driver.path.offset == 3.5
    (tmp_path / "a.yaml").write_text("like: b.yaml")
    with pytest.raises(InputError, match="leads round in a circle"):
        check_file(str(tmp_path / "b.yaml"))


def test_the_commands_take_another_vehicle(tmp_path):
    (tmp_path / "v.yaml").write_text(yaml.safe_dump({"like": "robot"}))
    out = tmp_path / "a.arrow"
    call(f"simulate acceleration --vehicle {tmp_path}/v.yaml --duration 0.1 --out {out}")
    assert jounce.Recording.open(out).metadata["scenario"]["vehicle"]["chassis"]["mass"] == 22
    assert "30 kg" in call("check acceleration --vehicle robot").stdout
    assert "valid vehicle" in check_file(str(tmp_path / "v.yaml"))


def test_a_start_that_only_the_ground_spoils_is_blamed_on_it():
    wall = {**FLAT, "features": [{"kind": "step", "at": 30, "height": 1.5}]}
    with pytest.raises(InputError, match=r"ground: the vehicle cannot stand .* s = 28\.8 m"):
        jounce.Simulation(scenario(wall, 5, start=31))
    with pytest.raises(InputError, match=r"ground: the braked vehicle slides at s = 0\.0 m"):
        jounce.Simulation(scenario({**FLAT, "grade": 1}, 0))
    with pytest.raises(InputError, match=r"on the ground at s = 0\.0 m, though it does on level"):
        jounce.Simulation(scenario({**FLAT, "grade": 1}, 5))


def test_a_bad_start_on_a_network_names_the_road(tmp_path):
    wall = [{"kind": "step", "at": 30, "height": 1.5}]
    ground = {"opendrive": str(write(tmp_path, road("7"))), "features": wall}
    with pytest.raises(InputError, match=r"cannot stand at road 7, s = 28\.8 m"):
        jounce.Simulation(scenario(ground, 5, start=31))


def test_a_start_that_leaves_an_axle_off_a_network_is_moved_with_a_warning(tmp_path):
    with pytest.warns(InputWarning, match=r"start: is taken as 6\.4 m"):
        jounce.Simulation(scenario({"opendrive": str(write(tmp_path, road()))}, 5, start=1))


def test_check_describes_a_tyre_file(shared):
    assert "Magic Formula tyre" in check_file(
        str(shared / "vehicles/335_65R22_5_G275MSA_60psi.tir")
    )
