"""Engines, gears, differentials, motors and brakes: on a sliding mass, and in the whole truck."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from rehearsals import on_the_road
from scenarios import FLAT, rig_preset, scenario
from straight_line import StraightLine

import jounce
from jounce.core.constants import GRAVITY, TICK, Selector
from jounce.drivers.interface import Role
from jounce.rt.replay import replay
from jounce.rt.rows import BATCH, Batch
from jounce.rt.simulation import run_batch
from jounce.rt.world import Setup, build_world
from jounce.terrain.route import route_through

RPM = math.tau / 60
DRIVEN = {"driven": True, "brake": 4000}
CAR = {"mass": 2000, "radius": 0.4, "inertia": 3}
ENGINE = {"torque": [[80, 300], [500, 300]], "losses": 30, "inertia": 0.25, "idle": 80}
ONE_GEAR = {"engine": ENGINE, "gears": [2], "final_drive": 4, "efficiency": 1}
CONVERTER = {"k_factor": [[0, 14], [0.8, 16], [1, 90]], "torque_ratio": [[0, 2], [0.9, 1], [1, 1]]}
ROBOT = {"mass": 30, "radius": 0.125, "inertia": 0.01}
ROBOT_AXLES = [{"driven": True, "brake": 8}] * 2
MOTORS = {"torque": [[0, 0.5], [200, 0.5], [400, 0]], "reduction": 20}


def with_clutch(truck):
    del truck["powertrain"]["converter"]
    return truck


def cab(vehicle="truck-6x6", ground=FLAT):
    return jounce.Simulation({**scenario(ground, vehicle=vehicle), "driver": "cab"}, record=True)


# Against another simulator, and against closed forms


def chronos_hmmwv():
    """Chrono adds its losses to its map, and gives ratios as output over input.

    Where it joins two subsystems, one shaft is given the other's speed and its inertia is idle. The
    recorded engine spins up as 0.5 kg m^2, which is the gearbox's "motorshaft", and not as 1.6.
    """
    rpm = [*range(800, 2501, 100), 2700]
    gross = [382, 490, 579, 650, 706, 746, 774, 789, 793, 788, 774, 754, 728, 697, 664, 628, 593]
    losses = np.array([[50, 30], [1000, 50], [2000, 70], [3000, 90]])
    net = [*gross, 558, -400] - np.interp(rpm, *losses.T)
    return {
        "engine": {
            "torque": np.transpose([np.multiply(rpm, RPM), net]).tolist(),
            "losses": (losses * [RPM, 1]).tolist(),
            "inertia": 0.5,
            "idle": 700 * RPM,
        },
        "converter": {
            "k_factor": [[0.5, 15], [0.75, 16], [0.9, 18], [1, 35]],
            "torque_ratio": [[0, 2], [0.25, 1.8], [0.5, 1.5], [0.75, 1.15], [1, 1]],
        },
        "gears": [5, 2.5, 1.25],
        "upshift": 2500 * RPM,
        "downshift": 1200 * RPM,
        "shift_time": 0.1,  # Chrono's takes none
        "input_inertia": 0.3,
        "shaft_inertia": 3 * 0.5 + 0.6 + (2 * 0.6 + 4 * 0.4) / 5**2,
        "final_drive": 5,
        "efficiency": 1,
    }


def test_a_hmmwv_accelerates_as_in_chrono(shared):
    chrono = np.genfromtxt(
        shared / "vehicles" / "hmmwv_straight_line.csv", delimiter=",", names=True
    )
    body = {"mass": 2576.9, "radius": 0.4699 - 6320 / 411_121 / 3, "inertia": 7.39}
    line = StraightLine(chronos_hmmwv(), [DRIVEN] * 2, body | {"resistance": 0.015})
    speed = line.run(20, throttle=1).speed
    for mark in (5, 10, 15, 18):
        expected = chrono["t_s"][np.argmax(chrono["vx_mps"] > mark)] - 2
        assert np.argmax(speed > mark) * TICK == pytest.approx(expected, rel=0.1)
    assert speed[-1] == pytest.approx(chrono["vx_mps"].max(), rel=0.02)


@pytest.mark.parametrize(("selector", "ratio"), [("drive", 2), ("reverse", -3)])
def test_every_inertia_is_reflected_to_the_road(selector, ratio):
    more = {"reverse": 3, "input_inertia": 0.1, "shaft_inertia": 0.5, "efficiency": 0.9}
    train = ONE_GEAR | more | {"transfer_case": {"ratio": 1.5}}
    rows = StraightLine(train, [DRIVEN] * 2, CAR | {"mass": 8000}).run(8, 1, selector=selector)
    overall = ratio * 1.5 * 4
    spinning = (0.9 * 0.25 + 0.1) * overall**2 + 0.5 * 4**2 + 4 * 3
    expected = 300 * overall * 0.9 / 0.4 / (8000 + spinning / 0.4**2)
    assert (rows.speed[-1] - rows.speed[-1001]) / 0.5 == pytest.approx(expected, rel=0.002)
    assert rows.state.engine_speed[-1] == pytest.approx(rows.spin[-1, 0] * overall, rel=1e-4)


def test_a_stalled_converter_turns_at_its_k_factor_and_multiplies():
    line = StraightLine(ONE_GEAR | {"converter": CONVERTER}, [DRIVEN] * 2, CAR)
    state = line.run(4, throttle=1, brake=1).state[-1]
    assert state["engine_speed"] == pytest.approx(14 * math.sqrt(300))
    assert state["drive_torque"] == pytest.approx(300 * 2 * 8)


@pytest.mark.parametrize(("lock", "is_locked"), [({}, False), ({"lockup_gear": 1}, True)])
def test_only_a_lockup_clutch_ends_a_converters_slip(lock, is_locked):
    train = ONE_GEAR | {"converter": CONVERTER | {"lockup": 150} | lock}
    last = StraightLine(train, [DRIVEN] * 2, CAR | {"resistance": 0.1}, 12).run(4, 0.4)[-1]
    slip = last["state"]["engine_speed"] - 8 * last["spin"][0]
    assert abs(slip) < 0.01 if is_locked else slip > 20


@pytest.mark.parametrize(("throttle", "torque"), [(0, -30), (0.15, 85), (0.3, 200), (0.65, 250)])
def test_part_throttle_rows_shape_the_map(throttle, torque):
    engine = ENGINE | {"part_throttle": [{"throttle": 0.3, "torque": [[0, 200], [500, 200]]}]}
    rows = StraightLine(ONE_GEAR | {"engine": engine}, [DRIVEN] * 2, CAR, 12).run(1.5, throttle)
    assert rows.state.engine_torque[-1] == pytest.approx(torque)


def test_in_neutral_the_engine_revs_to_its_limiter_and_falls_back_to_idle():
    line = StraightLine(ONE_GEAR, [DRIVEN] * 2, CAR)
    line.run(1, selector="neutral")
    rows = line.run(3, throttle=1, selector="neutral")
    assert 500 < rows.state.engine_speed[-1] < 510
    assert not rows.speed.any()
    assert line.run(8, selector="neutral").state.engine_speed[-1] == pytest.approx(80, abs=0.1)


def test_the_engines_work_is_all_found_again():
    """As kinetic energy, and as heat in the clutch and the tyres."""
    train = ONE_GEAR | {"shaft_inertia": 0.5}
    rows = StraightLine(train, [DRIVEN] * 2, CAR).run(5, throttle=0.8)
    state, spin = rows.state, rows.spin[:, :4]
    clutch = state.engine_torque - 0.25 * np.diff(state.engine_speed, prepend=80) / TICK
    heat = clutch @ (state.engine_speed - 8 * spin.mean(axis=1))
    heat += np.sum(rows.force[:, :4] * (0.4 * spin - rows.speed[:, None]))
    kinetic = 2000 * rows.speed[-1] ** 2 + (4 * 3 + 0.5 * 4**2) * spin[-1, 0] ** 2
    kinetic += 0.25 * (state.engine_speed[-1] ** 2 - 80**2)
    assert heat * TICK > 0.1 * kinetic
    assert kinetic / 2 + heat * TICK == pytest.approx(state.power.sum() * TICK, rel=0.001)


def test_shifting_under_load_makes_no_energy():
    gears = {"gears": [4, 2, 1], "upshift": 400, "downshift": 150, "input_inertia": 0.1}
    line = StraightLine(
        ONE_GEAR | gears | {"converter": CONVERTER | {"lockup": 120}}, [DRIVEN] * 2, CAR
    )
    rows = np.concatenate([line.run(12, 1), line.run(2, gear=3), line.run(12, brake=0.1)])
    state = rows["state"]
    given_out = state["drive_torque"] * rows["spin"][:, :4].mean(axis=1)
    stored = (0.25 * state["engine_speed"] ** 2 + 0.1 * state["input_speed"] ** 2) / 2
    lost = np.cumsum(state["power"] - given_out) * TICK - stored
    assert (state["gear"].max(), state["gear"][-1]) == (3, 1)
    assert np.diff(lost[::200]).min() > -5  # J, of a million


# Differentials, with too little grip under some wheels. The mass is huge, so that it stays put.

ICE, HELD = 100.0, 1e4  # N m that a wheel's tyre can take


def pull(axles, limits, case=None):
    """Each wheel's torque when the engine has spun up whatever it can."""
    body = CAR | {"mass": 1e9}
    grip = np.array(limits) / (0.4 * 1e9 * GRAVITY / len(limits))
    line = StraightLine(ONE_GEAR | {"transfer_case": case or {}}, axles, body, grip=grip)
    return line.run(25, throttle=1).force[-1, : len(limits)] * 0.4


@pytest.mark.parametrize(
    ("differential", "gripping"),
    [
        ("open", ICE),
        ("Limited slip", 2.5 * ICE),
        ({"bias": 4}, 4 * ICE),
        ({"bias": 1, "preload": 450}, ICE + 450),
        ("locked", 300 * 8 - ICE),
    ],
)
@pytest.mark.parametrize("side", [1, -1])
def test_an_axle_on_split_friction(differential, gripping, side):
    axles = [{"brake": 1}, DRIVEN | {"differential": differential}]
    torques = pull(axles, [HELD, HELD, *[ICE, HELD][::side]])
    np.testing.assert_allclose(torques[2:][::side], [ICE, gripping], rtol=1e-3)


@pytest.mark.parametrize(
    ("case", "limits", "expected"),
    [
        ({"split": [1, 3]}, [ICE, HELD], [ICE, 3 * ICE]),
        ({"split": [1, 3], "differential": {"bias": 2}}, [ICE, HELD], [ICE, 6 * ICE]),
        ({"split": [1, 3], "differential": {"bias": 2}}, [HELD, ICE], [2 * ICE / 3, ICE]),
        ({}, [HELD, HELD, HELD, ICE, HELD, HELD], [ICE] * 6),
        ({"differential": "locked"}, [ICE] * 5 + [HELD], [ICE] * 5 + [1200 - 5 * ICE]),
        ({"differential": ["open", "locked"]}, [HELD, ICE, HELD], [400, ICE, 800 - ICE]),
    ],
)
def test_axles_on_different_grips(case, limits, expected):
    torques = pull([DRIVEN] * len(limits), np.repeat(limits, 2), case)
    np.testing.assert_allclose(torques, np.repeat(expected, 2), rtol=1e-3)


def test_locked_wheels_turn_alike_in_a_bend_and_resist_it(truck):
    free = jounce.Simulation(scenario(speed=3)).step(12_000, steering=5)
    truck["powertrain"]["transfer_case"] = {"differential": "locked"}
    for axle in truck["axles"]:
        axle["differential"] = "locked"
    locked = jounce.Simulation(scenario(speed=3, vehicle=truck)).step(12_000, steering=5)
    spins = [f"wheel.{axle}{side}.spin" for axle in "123" for side in "lr"]
    assert np.ptp([free[name] for name in spins]) > 0.3
    assert np.ptp([locked[name] for name in spins]) < 1e-3
    assert 0 < locked["vehicle.yaw_rate"] < 0.9 * free["vehicle.yaw_rate"]


def magnitudes(low, high):
    return st.floats(math.log(low), math.log(high)).map(math.exp)


@settings(max_examples=60)
@given(
    wheel=magnitudes(0.003, 300),
    flywheel=magnitudes(1e-6, 10),
    reduction=magnitudes(0.3, 50),
    split=st.lists(magnitudes(0.01, 1), min_size=2, max_size=6),
    kind=st.sampled_from(["open", "limited-slip", "locked"]),
    converter=st.sampled_from([None, CONVERTER, CONVERTER | {"lockup": 100, "lockup_gear": 1}]),
)
def test_any_driveline_is_stable(wheel, flywheel, reduction, split, kind, converter):
    train = ONE_GEAR | {"engine": ENGINE | {"inertia": flywheel}, "final_drive": reduction}
    train |= {"converter": converter, "transfer_case": {"split": split, "differential": kind}}
    axles = [{"driven": True, "brake": 1e5, "differential": kind}] * len(split)
    grip = np.linspace(0.2, 1, 2 * len(split))
    line = StraightLine(train, axles, CAR | {"inertia": wheel, "mass": 600 * wheel}, grip=grip)
    for rows in line.run(3, throttle=1), line.run(12, brake=1, selector="neutral"):
        chatter = np.abs(np.diff(rows.state.drive_torque[-400:], 2)).mean()
        assert chatter < 1e-4 * 300 * 2 * reduction
        assert 70 < rows.state.engine_speed.min() <= rows.state.engine_speed.max() < 515
    assert np.abs(rows.spin[-1]).max() < 1e-3


# Hub motors


def test_hub_motors_follow_their_curve():
    train = {"motors": MOTORS | {"inertia": 5e-5}}
    rows = StraightLine(train, ROBOT_AXLES, ROBOT | {"mass": 300, "resistance": 0.02}).run(15, 1)
    resistance, mass = 0.02 * 300 * GRAVITY, 300 + 4 * (0.01 + 5e-5 * 20**2) / 0.125**2
    gained = rows.speed[2000] - rows.speed[1000]
    assert gained / 0.5 == pytest.approx((4 * 10 / 0.125 - resistance) / mass, rel=0.002)
    torque = resistance * 0.125 / (4 * 20)
    assert rows.state.engine_speed[-1] == pytest.approx(400 - 200 * torque / 0.5, rel=1e-4)


@pytest.mark.parametrize("skids", [False, True])
def test_regeneration_returns_the_kinetic_energy_and_does_not_reverse(skids):
    train = {"motors": MOTORS | {"regeneration": 0.1, "inertia": 5e-5}, "skid_steering": skids}
    rows = StraightLine(train, ROBOT_AXLES, ROBOT, speed=2).run(5)
    kinetic = (30 + 4 * (0.01 + 5e-5 * 20**2) / 0.125**2) * 2**2 / 2
    assert -rows.state.power.sum() * TICK == pytest.approx(kinetic, rel=0.01)
    assert -1e-4 < rows.speed.min() <= rows.speed[-1] < 1e-6


@settings(max_examples=30)
@given(wheel=magnitudes(1e-3, 100), torque=magnitudes(0.1, 1e3), edge=magnitudes(1e-3, 100))
def test_any_hub_motor_is_stable(wheel, torque, edge):
    motors = {"torque": [[0, torque], [10, torque], [10 + edge, 0]], "regeneration": 1}
    train = {"motors": motors, "skid_steering": True}
    body = {"mass": 3000 * wheel, "radius": 0.125, "inertia": wheel}
    rows = StraightLine(train, ROBOT_AXLES, body, grip=[0, 1, 0.3, 1]).run(4, 1, selector="reverse")
    assert np.abs(np.diff(rows.state.drive_torque[-400:], 2)).mean() < 1e-3 * torque
    assert rows.speed[-1] < 0
    assert np.abs(rows.spin).max() < 1.2 * (10 + edge)


def robot():
    """30 kg on four rigid wheels."""
    wheel = {"mass": 1.25, "centre": [0, 0.25, 0], "inertia": [0.006, 0.01, 0.006]}
    stiffness = {"vertical": 30_000, "longitudinal": 40_000, "lateral": 20_000}
    return {
        "chassis": {"mass": 25, "centre": [0, 0, 0.05], "inertia": [0.5, 0.9, 1.1]},
        "seat": [0, 0, 0.1],
        "steering": {"ratio": 1, "lock": 1},
        "powertrain": {"motors": MOTORS | {"regeneration": 0.1}, "skid_steering": True},
        "tyre": {f"{key}_stiffness": value for key, value in stiffness.items()}
        | {"radius": 0.125, "vertical_damping": 150, "nominal_load": 75, "friction": 0.8}
        | {"slip_stiffness": 10, "cornering_stiffness": 8},
        "axles": [ROBOT_AXLES[0] | {"position": x, "suspension": "hub"} for x in (0.25, -0.25)],
        "suspensions": {"hub": {"type": "rigid", "wheel": wheel}},
    }


@pytest.mark.parametrize(("speed", "steering"), [(0.3, 1), (1, -0.5), (2, 0.02)])
def test_a_skid_steered_robot_turns_as_asked(speed, steering):
    state = jounce.Simulation(scenario(FLAT, speed, robot())).step(24_000, steering=steering)
    assert state["vehicle.speed"] == pytest.approx(speed, rel=0.01)
    assert state["vehicle.yaw_rate"] == pytest.approx(speed * steering / 0.5, rel=0.01)
    parted = (state["wheel.1r.spin"] - state["wheel.1l.spin"]) * 0.125 / 0.5
    assert parted / state["vehicle.yaw_rate"] > 1.5  # the wheels must skid


@pytest.mark.parametrize(("speed", "radius"), [(0.5, 1.5), (1.5, 4)])
def test_the_autopilot_takes_a_robot_along_a_winding_route(speed, radius):
    world, batch = build_world(Setup.load(scenario(FLAT, speed, robot())), is_raised=True), Batch()
    x = np.linspace(0, 40, 2000)
    world.autopilot.route = route_through(x, radius * (1 - np.cos(x / radius)))
    points = np.array([x, radius * (1 - np.cos(x / radius))]).T
    for _ in range(100):
        batch.count = 0
        run_batch(world, batch, BATCH)
        assert np.hypot(*(points - world.frame.vehicle.position[:2]).T).min() < 0.15
    assert world.frame.vehicle.position.x > 0.7 * speed * 100 * BATCH * TICK


def test_a_robot_reverses_round_a_bend_and_then_stands_still():
    sim = cab(robot())
    state = sim.step(4000, throttle=0.3, steering=0.5, selector="reverse")
    assert state["vehicle.speed"] < -0.3
    assert state["vehicle.yaw_rate"] == pytest.approx(state["vehicle.speed"], rel=0.1)
    sim.step(20_000, steering=0.5)
    run = sim.recording()
    assert max(np.ptp(run[f"vehicle.{name}"][-4000:]) for name in ("x", "y", "yaw")) < 1e-5


# The whole truck


@pytest.mark.parametrize("kind", ["converter", "creeping", "clutch"])
def test_untouched_it_stands_still_and_idles(truck, kind):
    truck["powertrain"]["converter"]["creep"] = kind == "creeping"
    sim = cab(with_clutch(truck) if kind == "clutch" else truck)
    for selector in ("drive", "reverse", "neutral", "drive"):
        sim.step(3000, selector=selector)
    run = sim.recording()
    assert np.ptp(run["vehicle.x"]) < 1e-4
    np.testing.assert_allclose(run["engine.speed"], 63)
    assert np.abs(run["driveline.torque"]).max() < 20

    sim.step(2000, brake=0.5)
    assert (sim.step(10_000)["vehicle.speed"] > 0.5) == (kind == "creeping")


@pytest.mark.parametrize("has_clutch", [False, True])
@pytest.mark.parametrize("throttle", [0.3, 1])
def test_no_gear_change_is_a_step_in_force(truck, has_clutch, throttle):
    sim = cab(with_clutch(truck) if has_clutch else truck)
    sim.step(60_000, throttle=throttle)
    sim.step(50_000, brake=0.08)
    run = sim.recording()
    changes = np.diff(run["engine.gear"])
    assert min((changes > 0).sum(), (changes < 0).sum()) >= 3
    assert np.abs(np.diff(run["seat.ax"])).max() < 0.03
    assert run["engine.speed"].min() > 62.9


@pytest.mark.parametrize("has_clutch", [False, True])
def test_it_goes_smoothly_through_zero_and_stops_dead_in_reverse(truck, has_clutch):
    sim = cab(with_clutch(truck) if has_clutch else truck)
    assert sim.step(3000, throttle=0.2)["vehicle.speed"] > 0.5
    assert sim.step(12_000, throttle=0.2, selector="reverse")["vehicle.speed"] < -1
    assert np.abs(np.diff(sim.recording()["seat.ax"])).max() < 0.02
    sim.step(20_000, brake=0.1, selector="reverse")
    run = sim.recording()
    assert run["vehicle.x"][-1] - run["vehicle.x"][15_000:].min() < 0.015  # the body rocks back
    assert np.ptp(run["vehicle.x"][-4000:]) < 1e-5
    assert run["engine.gear"][-1] == -1


@pytest.mark.parametrize("has_clutch", [False, True])
def test_it_pulls_away_up_a_60_percent_grade(truck, has_clutch):
    sim = cab(with_clutch(truck) if has_clutch else truck, {**FLAT, "grade": 0.6})
    sim.step(2000, throttle=1, brake=1)
    assert sim.step(10_000, throttle=1)["vehicle.speed"] > 1


@pytest.mark.parametrize(("speed", "gear"), [(1, 1), (4, 2), (10, 4), (20, 6), (105 / 3.6, 7)])
def test_a_start_at_speed_is_in_the_right_gear(speed, gear):
    run = jounce.simulate(scenario(speed=speed, duration=2))
    assert set(run["engine.gear"]) == {gear}
    assert np.ptp(run["engine.speed"]) < 1e-3


def test_a_chosen_gear_is_held_unless_it_would_over_rev_and_is_replayed(tmp_path):
    sim = cab()
    assert sim.step(20_000, throttle=1, gear=3)["engine.gear"] == 3
    assert sim["engine.speed"] > 225
    assert sim.step(3000, throttle=1, gear=1)["engine.gear"] == 3
    assert sim.step(3000, selector="reverse")["engine.gear"] == 0
    assert sim.step(16_000, parking_brake=0.5, brake=0.3, gear=7)["engine.gear"] == 7
    assert sim["engine.speed"] == pytest.approx(63, abs=0.1)
    assert sim.step(3000)["engine.gear"] == 1
    sim.recording().save(tmp_path / "gears.arrow")
    assert replay(tmp_path / "gears.arrow").difference is None


def stop_on_ice(truck, has_abs, steering):
    truck["powertrain"]["abs"] = has_abs
    sim = jounce.Simulation(scenario({"flat": "ice"}, 15, truck), record=True)
    sim.step(6000, brake=1, steering=steering)
    return sim


def test_abs_shortens_a_stop_on_ice_and_then_holds(truck):
    runs = []
    for has_abs in (False, True):
        sim = stop_on_ice(truck, has_abs, 0)
        assert sim["wheel.1l.slip"] == pytest.approx(-0.125 if has_abs else -1, abs=0.01)
        assert sim["abs.wheels"] == 6 * has_abs
        sim.step(60_000, brake=1, steering=0)
        runs.append(sim.recording()["vehicle.x"])
    assert runs[1][-1] < 0.9 * runs[0][-1]
    assert np.ptp(runs[1][-4000:]) < 1e-5


def test_abs_keeps_it_steerable(truck):
    locked, rolling = (stop_on_ice(truck, has_abs, 3)["vehicle.yaw"] for has_abs in (False, True))
    assert rolling > 5 * abs(locked)


@pytest.mark.parametrize(("share", "holds"), [(1.1, True), (0.9, False)])
def test_the_parking_brake_holds_a_grade_up_to_its_torque(truck, share, holds):
    weight = (10400 + 6 * 363) * GRAVITY
    for axle in truck["axles"]:
        axle["parking_brake"] = 0
    for axle in truck["axles"][1:]:
        axle["parking_brake"] = share * weight * math.sin(math.atan(0.2)) * 0.64 / 4
    sim = cab(truck, {**FLAT, "grade": 0.2})
    for brake in np.linspace(0.5, 0, 30):
        sim.step(200, brake=brake, parking_brake=1, selector="neutral")
    sim.step(30_000, parking_brake=1, selector="neutral")
    moved = np.ptp(sim.recording()["vehicle.x"][-10_000:])
    assert moved < 1e-4 if holds else moved > 1


# What people type and wire


def test_a_cabs_levers_reach_the_gearbox_and_the_parking_brake():
    rig_file = rig_preset("emulated-servo")
    rig_file["pedals"]["device"] |= {
        "manual_gear": {"signal": "SelectedGear"},
        "parking_brake": {"signal": "ParkingBrake", "released": 0, "pressed": 1},
    }
    rig = on_the_road({**scenario(), "driver": "cab"}, rig_file).start()
    levers = rig.devices[Role.PEDALS].values
    levers |= {"manual_gear": 3, "parking_brake": 1}
    rig.run(1)
    assert (rig.frame.vehicle.powertrain.gear, rig.frame.controls.parking_brake) == (3, 1)
    levers |= {"manual_gear": 0, "gear": Selector.PARK, "parking_brake": 0}
    rig.run(1)
    assert (rig.frame.vehicle.powertrain.gear, rig.frame.controls.parking_brake) == (0, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"gear": 8}, "gear must be 1 to 7"),
        ({"gear": -1}, 'selector="reverse"'),
        ({"gear": 1.5}, "gear must be"),
        ({"selector": "sport"}, "drive, neutral, reverse, park"),
        ({"parking_brake": math.nan}, "from 0 to 1"),
    ],
)
def test_a_script_is_told_what_its_levers_take(arguments, message):
    with pytest.raises(jounce.InputError, match=message):
        cab().step(**arguments)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"engine": ENGINE | {"idle": 800}}, "engine.idle: .* add rpm"),
        ({"engine": ENGINE | {"torque": [[800, 300], [6000, 300]]}}, "engine.torque: .* add rpm"),
        ({"engine": ENGINE | {"losses": -30}}, "engine.losses: .* positive"),
        ({"engine": None}, "an `engine`, or hub `motors`"),
        ({"converter": CONVERTER | {"k_factor": [[0, 140], [1, 900]]}}, "k_factor: .* add rpm"),
        ({"converter": CONVERTER | {"torque_ratio": [[0, 3], [1, 1]]}}, "more power"),
        ({"converter": CONVERTER | {"lockup": 1200}}, "lockup: .* add rpm"),
        ({"clutch": {}}, "clutch: does not go with"),
        ({"motors": MOTORS}, "engine: does not go with"),
        ({"skid_steering": True}, "needs hub `motors`"),
        ({"gears": [0.2, 0.4]}, "largest to the smallest"),
        ({"upshift": [200, 190]}, "upshift: .* each of 7"),
        ({"final_drive": None}, "final_drive: is missing"),
        ({"transfer_case": {"split": [1, 1]}}, "split: .* each driven axle"),
        ({"transfer_case": {"differential": "torsen"}}, "limited-slip"),
    ],
)
def test_a_mistake_in_the_file_is_named(truck, change, message):
    truck["powertrain"] |= change
    with pytest.raises(jounce.InputError, match=message):
        jounce.simulate(scenario(vehicle=truck, duration=1))


def test_the_manuals_examples_drive():
    page = (Path(__file__).parents[1] / "docs" / "powertrain.md").read_text()
    geared, electric = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", page, re.DOTALL))
    assert StraightLine(geared["powertrain"], geared["axles"], CAR).run(20, 1).state.gear[-1] == 4
    assert StraightLine(electric["powertrain"], ROBOT_AXLES, ROBOT).run(2, 1).speed[-1] > 2
