"""The Magic Formula tyre on a test rig, and under the truck."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenarios import FLAT, scenario, synthetic
from tir_files import CAR, SCALING, textbook, tir_text, tyre_of

import jounce
from jounce.core.constants import GRAVITY, TICK
from jounce.core.kernel import kernel
from jounce.core.records import Record
from jounce.core.stage import Stage, run_stage
from jounce.core.vectors import ZERO
from jounce.models.vehicle.contact import Contact
from jounce.models.vehicle.tyres.spring import secant_stiffness
from jounce.rt.replay import replay

WHEELS = ["1l", "1r", "2l", "2r", "3l", "3r"]


class Rig(Record):
    tyre: Stage[Contact]
    contact: Contact


@kernel
def hold(rig, ticks):
    for _ in range(ticks):
        run_stage(rig.tyre, rig.contact)


def mounted(tyre, load=None, side=1, **contact):
    load = load or tyre.nominal_load
    stiffness = tyre.vertical_stiffness
    if tyre.load_curve:
        stiffness *= secant_stiffness(tyre.load_curve, load) / secant_stiffness(
            tyre.load_curve, tyre.nominal_load
        )
    return Rig(
        tyre=tyre.stage(50, 3, side),
        contact=Contact(**{"deflection": load / stiffness, "grip": 1, **contact}),
    )


def drive(rig, tyre, speed, kappa=0.0, alpha=0.0):
    c, nominal = tyre.coefficients, tyre.nominal_load / tyre.vertical_stiffness
    share = rig.contact.deflection / nominal
    radius = tyre.radius - nominal * (
        c["DREFF"] * math.atan(c["BREFF"] * share) + c["FREFF"] * share
    )
    rig.contact.forward_speed, rig.contact.spin = speed, speed * (1 + kappa) / radius
    rig.contact.lateral_speed = abs(speed) * math.tan(alpha)


def steady(tyre, load=None, kappa=0.0, alpha=0.0, speed=20, **more):
    """Fx, Fy, Mx, My and Mz."""
    rig = mounted(tyre, load, **more)
    drive(rig, tyre, speed, kappa, alpha)
    hold(rig, 8000)
    return np.array([*rig.contact.force[:2], *rig.contact.moment])


@pytest.fixture(scope="module")
def car_with(tmp_path_factory):
    def make(entries=(), **keys):
        path = tmp_path_factory.mktemp("tyre") / "car.tir"
        path.write_text(tir_text(CAR | dict(entries)))
        return tyre_of({"tir": path, **keys})

    return make


@pytest.fixture(scope="module")
def car(car_with):
    return car_with()


@pytest.fixture
def goodyear(shared):
    return lambda psi: str(shared / "vehicles" / f"335_65R22_5_G275MSA_{psi}psi.tir")


@pytest.mark.parametrize("scaling", [{}, SCALING])
def test_in_steady_rolling_it_is_the_textbook_formula(car_with, scaling):
    tyre = car_with(scaling)
    low, high = np.array([600, -1, -0.7, -0.14, 3]), np.array([8900, 1, 0.7, 0.14, 70])
    points = np.random.default_rng(0).uniform(low, high, (60, 5))
    points[::2, 1:3] *= 0.1
    for load, kappa, alpha, camber, speed in points:
        found = steady(tyre, load, kappa, alpha, speed, camber=camber)
        expected = textbook(CAR | scaling, load, kappa, alpha, camber, speed)
        assert found == pytest.approx(expected, rel=1e-6, abs=1e-3)


# Fx, Fy and Mz from the equations of ChPac02Tire.cpp in Project Chrono (commit 07ecad7), compiled
# alone. It gives PDY3 the other sign, so that is zero here or there is no camber.
@pytest.mark.parametrize(
    ("load", "kappa", "alpha", "camber", "chrono"),
    [
        (4000, 0.05, 0.01, 0, [3238.93, -559.96, 36.88]),
        (2500, -0.06, 0.05, 0.04, [-1878.59, -1918.83, -19.47]),
        (6000, -0.02, -0.08, -0.05, [-1845.06, 4827.41, -142.16]),
        (5000, 0.09, -0.03, 0.06, [4986.18, 1480.75, 66.64]),
    ],
)
def test_it_agrees_with_chrono(car_with, load, kappa, alpha, camber, chrono):
    found = steady(car_with({"PDY3": 0}), load, kappa, alpha, camber=camber)
    assert found[[0, 1, 4]] == pytest.approx(chrono, rel=1e-4, abs=0.01)


@pytest.mark.parametrize(
    ("load", "kappa", "alpha", "chrono", "within"),
    [
        (17000, 0, 0.05, [0, -8310.8, 196.4], 1e-3),
        (10000, 0, -0.1, [0, 7331.3, -61.1], 1e-3),
        (22000, -0.1, 0.02, [-18955.5, -3475.2, 138.2], 0.03),  # its ellipse is centred otherwise
        (17000, -0.15, 0.12, [-11032.0, -8800.9, 11.4], 0.03),
    ],
)
def test_it_agrees_with_chrono_on_a_measured_tyre(goodyear, load, kappa, alpha, chrono, within):
    found = steady(tyre_of({"tir": goodyear(40)}), load, kappa, alpha)
    assert found[[0, 1, 4]] == pytest.approx(chrono, rel=within, abs=0.01)


def test_the_other_side_is_the_mirror_image(car, car_with):
    left = steady(car, kappa=0.03, alpha=0.04, camber=0.05)
    mirrored = {"kappa": 0.03, "alpha": -0.04, "camber": -0.05}
    for tyre, side in (
        (car, -1),
        (car_with({"TYRESIDE": "Right"}), 1),
        (car_with({"USE_MODE": -14}), 1),
    ):
        assert steady(tyre, side=side, **mirrored) == pytest.approx(left * [1, -1, -1, 1, -1])
    symmetric = car_with({"TYRESIDE": "SYMMETRIC"})
    assert steady(symmetric, **mirrored) == pytest.approx(steady(symmetric, side=-1, **mirrored))


def test_in_reverse_the_trail_and_the_rolling_resistance_turn_round(car_with):
    tyre = car_with({"TYRESIDE": "SYMMETRIC", "RHY1": 0, "RHY2": 0, "SSZ2": 0})
    ahead, back = (steady(tyre, kappa=0.05, alpha=0.03, speed=speed) for speed in (5, -5))
    assert back == pytest.approx(ahead * [-1, 1, 1, -1, -1])


def test_beyond_its_ranges_the_fit_is_not_extrapolated(car, car_with):
    narrow = car_with({"KPUMIN": -0.3, "KPUMAX": 0, "RHX1": 0, "ALPMAX": 0.2, "RHY1": 0})
    assert steady(narrow, kappa=0.9)[0] == pytest.approx(steady(narrow, kappa=0.3)[0])
    assert steady(narrow, kappa=0.3)[0] > 3500
    assert steady(narrow, alpha=0.6)[1] == pytest.approx(steady(narrow, alpha=0.2)[1])
    assert steady(car, camber=0.6) == pytest.approx(steady(car, camber=0.15))
    for load, edge in ((50, 500), (18000, 9000)):
        beyond, within = (steady(car, fz, 0.05, 0.05) / fz for fz in (load, edge))
        assert beyond[:2] == pytest.approx(within[:2])


def test_on_an_ellipse_a_locked_wheel_slides_against_its_motion(goodyear):
    fx, fy, *_ = steady(tyre_of({"tir": goodyear(60)}), kappa=-1, alpha=0.6)
    assert math.atan2(-fy, -fx) == pytest.approx(0.6, abs=0.1)


def test_grip_scales_the_friction_and_water_all_the_force(car):
    icy = CAR | {"LMUX": 0.2, "LMUY": 0.2}
    assert steady(car, 4000, -0.1, 0.1, grip=0.2) == pytest.approx(
        textbook(icy, 4000, -0.1, 0.1, 0, 20)
    )
    half_planing = {"alpha": 0.05, "speed": car.wading().planing_speed / 2}
    wet, dry = steady(car, water=0.01, **half_planing), steady(car, **half_planing)
    assert wet[1] == pytest.approx(0.75 * dry[1])
    assert wet[0] < dry[0] - 100


def test_side_force_builds_over_the_files_relaxation_length(car_with):
    tyre = car_with({"TYRESIDE": "SYMMETRIC", "PHX1": 0, "PVX1": 0})
    length = CAR["PTY1"] * math.sin(2 * math.atan(1 / CAR["PTY2"])) * CAR["UNLOADED_RADIUS"]
    rig = mounted(tyre)
    drive(rig, tyre, 5, alpha=0.001)
    hold(rig, round(length / 5 / TICK))
    reached = rig.contact.force.y / steady(tyre, alpha=0.001, speed=5)[1]
    assert reached == pytest.approx(1 - 1 / math.e, abs=0.01)


def test_rocked_on_a_locked_wheel_it_is_a_spring_that_never_creeps(car):
    rig = mounted(car, camber=0.05)

    def moved(speed, ticks):
        rig.contact.forward_speed = rig.contact.lateral_speed = speed
        hold(rig, ticks)
        rig.contact.forward_speed = rig.contact.lateral_speed = 0
        hold(rig, 200)
        return rig.contact.force

    assert moved(0, 1)[:2] == (0, 0)
    held = moved(0.01, 1000)
    assert held.y == pytest.approx(-0.005 * car.lateral_stiffness, rel=0.1)
    for _ in range(50):
        moved(0.05, 200)
        after = moved(-0.05, 200)
    assert after == pytest.approx(held, rel=1e-9)


@given(
    st.lists(
        st.tuples(
            st.floats(-0.01, 0.1), *[st.floats(-80, 80)] * 3, st.floats(-1.5, 1.5), st.floats(0, 1)
        ),
        max_size=8,
    )
)
def test_whatever_happens_the_force_is_finite_and_within_friction(car, steps):
    rig = mounted(car)
    contact = rig.contact
    for step in steps:
        contact.deflection, contact.forward_speed, contact.lateral_speed = step[:3]
        contact.spin, contact.camber, contact.grip = step[3:]
        hold(rig, 3)
        assert math.isfinite(sum(contact.moment))
        assert math.hypot(*contact.force[:2]) <= 2 * contact.force.z
        assert contact.deflection > 0 or contact.force == contact.moment == ZERO


def test_keys_beside_the_file_override_it(car_with):
    plain = {"TYRESIDE": "SYMMETRIC", "PHX1": 0, "PVX1": 0, "QSY3": 0, "QSY4": 0, "RHY1": 0}
    tyre = car_with(
        plain,
        radius="400 mm",
        nominal_load=8000,
        friction=0.6,
        cornering_stiffness=10,
        slip_stiffness=12,
        rolling_resistance=0.02,
    )
    assert steady(tyre, alpha=1e-4)[1] == pytest.approx(-10 * 8000e-4, rel=1e-3)
    assert steady(tyre, kappa=1e-4)[0] == pytest.approx(12 * 8000e-4, rel=1e-3)
    assert steady(tyre)[3] == pytest.approx(-0.02 * 8000 * 0.4)
    peak = max(-steady(tyre, alpha=alpha)[1] for alpha in np.arange(0.05, 0.3, 0.02))
    assert peak == pytest.approx(0.6 * 8000, rel=1e-3)


def test_the_pressure_laws_predict_the_fit_at_60_psi_from_that_at_40(goodyear):
    def measured(tyre):
        rest, slipping, turning = (
            steady(tyre, 17000, *slips) for slips in ((0, -0.01), (0.005, -0.01), (0, 0))
        )
        side = turning - rest
        deflection = mounted(tyre, 17000).contact.deflection
        return np.array([1 / deflection, slipping[0], side[1], side[4] / side[1]])

    pumped = tyre_of({"tir": goodyear(40), "pressure": "60 psi"})
    errors = measured(pumped) / measured(tyre_of({"tir": goodyear(60)})) - 1
    assert (abs(errors) < [0.05, 0.08, 0.03, 0.03]).all(), errors


def test_a_files_own_pressure_terms_come_before_the_typical_laws(car_with):
    own = {"IP": 3e5, "IP_NOM": 2e5, "PPY1": -0.6, "PPY2": 0.2, "QPFZ1": 0.9, "PPX1": -0.3}
    tyre = car_with(own)
    assert tyre.vertical_stiffness == pytest.approx(220_000 * 1.45)
    assert tyre.cornering_stiffness == pytest.approx(19 * 0.7 * math.sin(2 * math.atan(1 / 1.98)))
    assert tyre.formula()["LKX"] == pytest.approx(0.85)


@pytest.fixture
def on_goodyears(truck, goodyear):
    return truck | {"tyre": {"tir": goodyear(60)}}


@pytest.mark.parametrize("speed", [0, 0.5, 20])
def test_the_truck_starts_in_equilibrium_and_runs_straight(on_goodyears, speed):
    run = jounce.simulate(scenario(speed=speed, vehicle=on_goodyears, duration=3))
    assert max(np.ptp(run[f"seat.a{axis}"]) for axis in "xyz") < 1e-4
    assert np.abs(run["vehicle.y"]).max() < 1e-6
    assert speed == 0 or run["wheel.1r.fy"][-1] > 200  # ply steer and conicity, which cancel


@pytest.mark.parametrize("grade", [0.6, -0.6])
def test_the_truck_holds_on_a_steep_grade(on_goodyears, grade):
    run = jounce.simulate(scenario({**FLAT, "grade": grade}, 0, on_goodyears, duration=30))
    assert np.ptp(run["vehicle.x"]) < 1e-5


def logged(sim, steps, names, **controls):
    states = (sim.step(2, **controls) for _ in range(steps))
    return np.transpose([[state[name] for name in names] for state in states])


def test_a_skid_ends_at_rest_with_no_spike(on_goodyears):
    sim = jounce.Simulation(scenario(speed=10, vehicle=on_goodyears))
    names = ["vehicle.speed", "wheel.3l.slip", "wheel.1l.fx"]
    speed, slip, fx = logged(sim, 8000, names, throttle=0, brake=1)
    assert slip.min() < -0.99
    assert 0.6 * GRAVITY < (speed[400] - speed[900]) / 0.5 < 0.94 * GRAVITY
    assert np.abs(np.diff(fx)).max() < 0.1 * np.abs(fx).max()
    assert abs(speed[-500:]).max() < 0.002


def test_it_rolls_through_zero_speed_and_backwards_smoothly(on_goodyears):
    sim = jounce.Simulation(scenario({**FLAT, "grade": 0.1}, 3, on_goodyears))
    speed, *forces = logged(
        sim, 7000, ["vehicle.speed", "wheel.1l.fx", "wheel.1l.fy"], throttle=0, brake=0
    )
    assert speed[1000] > 1 > -1 > speed[-1]
    assert np.abs(np.diff(forces)[:, 1000:]).max() < 30


def test_in_a_bend_each_wheel_is_on_its_curve(on_goodyears, goodyear):
    sim = jounce.Simulation(scenario(speed=15, vehicle=on_goodyears))
    sim.step(12_000, steering=1.0)
    assert sim["seat.ay"] > 1.5
    tyre = tyre_of({"tir": goodyear(60)})
    for wheel, side in (("1l", 1), ("1r", -1)):
        load, alpha, fy = (sim[f"wheel.{wheel}.{name}"] for name in ("load", "slip_angle", "fy"))
        assert fy == pytest.approx(steady(tyre, load, alpha=alpha, side=side)[1], rel=0.1)


def test_a_rough_ride_replays_without_the_file(truck, tmp_path):
    file, out = tmp_path / "gone.tir", tmp_path / "run.arrow"
    file.write_text(tir_text(CAR | {"TYRESIDE": "RIGHT", "IP_NOM": 4e5}))
    scaled = {"radius": 0.67, "nominal_load": 22000, "vertical_stiffness": 750_000}
    carcass = {"longitudinal_stiffness": 900_000, "lateral_stiffness": 320_000}
    truck["tyre"] = {"tir": str(file), "pressure": "3 bar", **scaled, **carcass}
    run = jounce.simulate(scenario(synthetic("f"), 12, truck, duration=10), out=out)
    assert run.faults == []
    assert min(run[f"wheel.{wheel}.load"].min() for wheel in WHEELS) == 0
    file.unlink()
    assert replay(out).difference is None
