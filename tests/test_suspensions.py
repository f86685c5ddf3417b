"""Templates and written-out mechanisms: on the rig, on the road, and when they are wrong."""

import copy
import json
import math

import numpy as np
import pytest
import yaml
from mechanisms import (
    BEAM,
    CORNER,
    FIVE_RODS,
    LEAF_SPRUNG,
    MACPHERSON,
    STEERED_BEAM,
    TRAILING_ARM,
    body,
    ends,
    truck_on,
    without,
)
from processes import call
from scenarios import FLAT, scenario, synthetic
from scipy.optimize import fsolve
from scipy.spatial.transform import Rotation

import jounce
from jounce import InputError
from jounce.core.constants import GRAVITY
from jounce.models.vehicle.spec import load_vehicle
from jounce.models.vehicle.suspensions.bench import Bench, check_travel
from jounce.rt.replay import replay

approx = pytest.approx
WHEELS = [f"wheel.{axle}{side}" for axle in "123" for side in "lr"]


def bench(front, corner="1l", **options):
    return Bench(load_vehicle(truck_on(front)), corner, **options)


def on_rear(rear, corner="2l", **options):
    return Bench(load_vehicle(truck_on(rear=rear)), corner, **options)


def tie_rod(**more):
    return {**CORNER, "tie_rod": {**CORNER["tie_rod"], **more}}


def test_five_rods_move_as_the_double_a_arm_that_they_copy():
    for travel, rack in ((-0.1, 0), (0.15, 0.05)):
        rods, arms = (bench(each).at(travel, rack) for each in (FIVE_RODS, CORNER))
        assert rods[:5] == approx(arms[:5], abs=1e-8)


def test_a_macpherson_strut_matches_its_own_geometry():
    hub, ball = np.array([0, 1.03, 0]), np.array(CORNER["lower_arm"]["ball"])
    top, foot = (np.array(MACPHERSON["strut"][end]) for end in ("inner", "outer"))
    rods = [(CORNER["lower_arm"][f"{end}_pivot"], ball) for end in ("front", "rear")]
    rods.append((CORNER["tie_rod"]["inner"], np.array(CORNER["tie_rod"]["outer"])))

    def gaps(pose):
        turn, centre = Rotation.from_rotvec(pose[:3]), hub + [*pose[3:], 0.1]  # noqa: RUF005
        lengths = [math.dist(a, centre + turn.apply(b - hub)) - math.dist(a, b) for a, b in rods]
        return [*lengths, *np.cross(turn.inv().apply(top - centre) + hub - foot, top - foot)[:2]]

    pose = fsolve(gaps, np.zeros(5), xtol=1e-12)
    axle = Rotation.from_rotvec(pose[:3]).apply([0, 1, 0])
    expected = (0.1, *pose[3:], -math.asin(axle[2]), math.atan2(axle[0], axle[1]))
    assert bench(MACPHERSON).at(0.1)[:5] == approx(expected, abs=1e-7)


def test_a_beam_cambers_only_in_roll_and_a_trailing_arm_never():
    assert on_rear(LEAF_SPRUNG).at(0.08)[1:6] == approx((0, 0, 0, 0, 13.6e3 + 0.08 * 2e5), abs=1e-4)
    rolled = on_rear(LEAF_SPRUNG, is_opposite=True).at(0.08)
    assert rolled.camber == approx(-math.asin(0.08 / 1.03), abs=1e-6)
    swung, angle = on_rear(TRAILING_ARM, "3r").at(0.2), math.asin(0.2 / 0.6)
    assert swung[1:5] == approx((0.6 * (1 - math.cos(angle)), 0, 0, 0), abs=1e-6)
    assert swung.force == approx((10000 + 60000 * angle) / (0.6 * math.cos(angle)), rel=1e-4)


def test_the_right_corner_mirrors_the_left_and_keeps_its_alignment():
    aligned = {**CORNER, "wheel": {**CORNER["wheel"], "camber": "-1.5 deg", "toe_in": "0.2 deg"}}
    assert np.degrees(bench(aligned).at(0)[3:5]) == approx([-1.5, 0.2])
    left, right = (bench(aligned, corner).at(0.1) for corner in ("1l", "1r"))
    assert right == approx(left._replace(dy=-left.dy), abs=1e-7)


def test_the_papers_tie_rod_error_moves_the_toe_as_much():
    longer = math.dist(*CORNER["tie_rod"].values()) + 0.15e-3
    toe = on_rear(tie_rod(length=longer), "3l").at(0).toe_in
    assert toe == approx(0.15e-3 / 0.25, rel=0.05)  # over the steering arm
    assert 0.0002 < toe < 0.0008


def test_the_force_at_the_spindle_is_the_springs_by_virtual_work():
    rig = bench(CORNER)
    found = rig.under(45_000)
    below, above = (rig.at(found.travel + step) for step in (-1e-4, 1e-4))
    ratio = (below.spring_length - above.spring_length) / 2e-4
    assert (found.force, found.spring_force * ratio) == approx((45_000, 45_000), rel=1e-5)


def test_stops_and_a_free_length_add_to_the_spring():
    free = {**LEAF_SPRUNG, "spring": {**LEAF_SPRUNG["spring"], "free_length": 0.85}}
    forces = [on_rear(free).at(z).force - 13.6e3 for z in (-0.115, 0, 0.125, 0.15)]
    assert forces == approx([-13e3 - 110e3, 10e3, 35e3 + 10e3, 40e3 + 380e3])


@pytest.mark.parametrize(
    ("front", "rear"),
    [(MACPHERSON, FIVE_RODS), (STEERED_BEAM, LEAF_SPRUNG), (tie_rod(stiffness=2e7), TRAILING_ARM)],
    ids=["macpherson and multi-link", "solid axles", "compliant and written out"],
)
def test_each_kind_drives_jumps_steers_and_replays(front, rear, tmp_path):
    vehicle = truck_on(front, rear)
    hump = {"kind": "trapezoid", "at": 30, "length": 4, "height": 0.25, "track": "left"}
    ground = {**synthetic("c"), "features": [hump]}
    run = jounce.simulate(scenario(ground, 12, vehicle, duration=6), out=tmp_path / "a.arrow")
    assert not run.faults
    assert run["wheel.1l.load"].min() == 0
    assert run["vehicle.loop_error"].max() < 1e-9
    assert replay(tmp_path / "a.arrow").difference is None
    sim = jounce.Simulation(scenario(FLAT, 2, vehicle))
    weight = sum(sim[f"{wheel}.load"] for wheel in WHEELS)
    assert weight == approx(load_vehicle(vehicle).mass * GRAVITY, rel=1e-4)
    state = sim.step(8000, steering=2.2)  # a tenth of a radian at the wheels
    assert state["vehicle.yaw_rate"] == approx(2 * 0.1 / 4.65, rel=0.1)
    assert state["steering.feel"] < 0


def cornering(vehicle):
    return jounce.Simulation(scenario(FLAT, 15, vehicle)).step(16_000, steering=1.0)


def test_a_soft_tie_rod_steers_the_wheel_back():
    rigid, soft = (cornering(truck_on(front)) for front in (CORNER, tie_rod(stiffness=1e6)))
    # The rod yields by its force over its stiffness, which the rack's force gives for the pair.
    rack_force = abs(soft["steering.feel"]) / 0.06 * 22 * 4.02
    lost = rack_force / 2 / 1e6 * 4.02 / (1 / 22)
    assert 1 - soft["vehicle.yaw_rate"] / rigid["vehicle.yaw_rate"] == approx(lost, rel=0.2)


def test_an_anti_roll_bar_takes_its_share_of_the_roll():
    barred = truck_on()
    barred["axles"][0]["anti_roll"] = 1.5e5
    plain, stiff = cornering(truck_on()), cornering(barred)

    def transfer(state):
        return (state["wheel.1r.load"] - state["wheel.1l.load"]) / state["seat.ay"]

    assert stiff["vehicle.roll"] / stiff["seat.ay"] < 0.8 * plain["vehicle.roll"] / plain["seat.ay"]
    assert transfer(stiff) > 1.1 * transfer(plain)
    forces = [
        Bench(load_vehicle(v), "1l", is_opposite=True).at(0.02).force for v in (barred, truck_on())
    ]
    assert forces[0] - forces[1] == approx(1.5e5 * 0.04)


def test_a_payload_moves_the_loads_as_the_lever_says():
    load = {"mass": "4 t", "centre": [-2.5, 0.2, 1]}
    empty, laden = (
        jounce.Simulation(scenario(FLAT, 0, {"like": "truck-6x6", "payload": each})).state
        for each in ([], [load])
    )
    added = np.array([laden[f"{wheel}.load"] - empty[f"{wheel}.load"] for wheel in WHEELS])
    assert added.sum() == approx(4000 * GRAVITY, rel=1e-3)
    assert added @ np.repeat([2.2, -1.7, -3.2], 2) / added.sum() == approx(-2.5, abs=0.15)
    assert added @ np.tile([1.03, -1.03], 3) / added.sum() == approx(0.2, abs=0.05)


def test_sensors_read_their_own_bodies_and_a_cab_rides_on_its_springs():
    mount = {"type": "prismatic", "at": [2.3, 0, 1], "axis": [0, 0, 1]}
    mount |= {
        "spring": [[0, -500 * GRAVITY], [1, 20e3 - 500 * GRAVITY]],
        "damper": [[0, 0], [1, 1500]],
    }
    sensors = {
        "seat": {"at": [2.3, 0.55, 1.3]},
        "floor": {"at": [2.3, 0, 1]},
        "cab": {"on": "cab", "at": [2.3, 0, 1]},
        "hub": {"on": "1l.upright", "at": [2.2, 1.03, 0]},
        "rim": {"on": "1l", "at": [2.2, 1.03, 0.3]},
    }
    vehicle = truck_on(bodies={"cab": body(500, [2.3, 0, 1.5], 200, joint=mount)}, sensors=sensors)
    run = jounce.simulate(scenario(synthetic("c"), 15, vehicle, duration=20))
    assert (run["sensor.seat.az"] == run["seat.az"]).all()
    assert run["sensor.hub.az"].std() > 2 * run["seat.az"].std()
    assert run["sensor.rim.az"].mean() == approx(
        -0.3 * (run["wheel.1l.spin"] ** 2).mean(), rel=0.01
    )
    window, at = np.hanning(run.ticks), slice(58, 63)  # about 3 Hz
    cab, floor = (np.fft.rfft(run[f"sensor.{n}.az"] * window)[at] for n in ("cab", "floor"))
    spring = 20e3 + 1500j * math.tau * 3
    gain = abs(spring / (spring - 500 * (math.tau * 3) ** 2))
    assert np.linalg.norm(cab) / np.linalg.norm(floor) == approx(gain, rel=0.06)


def test_a_trailer_follows_on_its_hitch():
    hitch = {"type": "spherical", "at": [-4, 0, 0.2]}
    vehicle = truck_on(bodies={"trailer": body(2000, [-7.7, 0, 0.5], 2000, joint=hitch)})
    vehicle["suspensions"]["towed"] = LEAF_SPRUNG
    vehicle["axles"].append(
        {"position": -8, "suspension": "towed", "on": "trailer", "preload": 9e3, "brake": 3000}
    )
    vehicle["sensors"] = {"trailer": {"on": "trailer", "at": [-8, 0, 0]}}
    state = jounce.Simulation(scenario(FLAT, 4, vehicle)).step(30_000, steering=4)
    assert state["sensor.trailer.yaw_rate"] == approx(state["vehicle.yaw_rate"], rel=0.01)
    assert 0.97 < state["wheel.4l.spin"] / state["wheel.3l.spin"] < 0.995  # it cuts inside


def test_the_papers_integrator_agrees_with_the_default():
    drive = scenario(synthetic("d"), 15, duration=8)
    ours, theirs = (jounce.simulate({**drive, "integrator": name}) for name in ("leapfrog", "rk2"))
    assert theirs["vehicle.loop_error"].max() < 1e-9
    for channel in ("seat.az", "seat.ay", "wheel.1l.load", "wheel.3r.travel", "vehicle.roll"):
        error = (theirs[channel] - ours[channel]).std() / ours[channel].std()
        assert 0 < error < 0.03, channel


@pytest.mark.parametrize("vehicle", ["truck-6x6", "hmmwv", "sedan", "robot"])
def test_the_papers_integrator_stops_and_stands_as_the_default_does(vehicle):
    drive = {"vehicle": vehicle, "ground": FLAT, "driver": {"speed": 2, "brake": 1}, "duration": 4}
    ours, theirs = (jounce.simulate({**drive, "integrator": name}) for name in ("leapfrog", "rk2"))
    assert theirs["vehicle.x"][-1] == approx(ours["vehicle.x"][-1], abs=0.01)
    assert np.abs(np.diff(theirs["seat.ax"][-1000:])).max() < 0.01


def test_a_sweep_in_roll_takes_neither_wheel_beyond_its_travel():
    low, high = on_rear(LEAF_SPRUNG).travel_range()
    least = min(-low, high)
    assert on_rear(LEAF_SPRUNG, is_opposite=True).travel_range() == (-least, least)


def changed(corner, path, value):
    corner = inner = copy.deepcopy(corner)
    *keys, last = path.split(".")
    for key in keys:
        inner = inner[key]
    inner[last] = value
    return corner


STAY = ends([0, 0.2, 0.5], [0, 0.9, 0], type="distance", between=["chassis", "arm"])
LINK = {**STAY, "inner": [0.6, 0.2, 0]}


@pytest.mark.parametrize(
    ("rear", "message"),
    [
        (
            changed(TRAILING_ARM, "links.stay", LINK),
            "rear: it is over-constrained: the 1l.stay link",
        ),
        (
            changed(TRAILING_ARM, "links.stay", {**STAY, "between": ["chassis", "amr"]}),
            r"links.stay.between: there is no body 'amr'.*'arm'",
        ),
        (
            changed(TRAILING_ARM, "bodies.arm.joint", {"type": "spherical", "at": [0.6, 0.9, 0]}),
            "nothing holds the wheel",
        ),
        (changed(TRAILING_ARM, "bodies.arm.joint.type", "screw"), "lead: a screw joint needs this"),
        (changed(TRAILING_ARM, "bodies.arm.joint.axis", [0, 0, 0]), "is no direction"),
        (tie_rod(stiffness=1e11), "too stiff for the step: the 1l.tie_rod link would ring"),
        (tie_rod(length=1.5), "cannot be assembled: the 2l.tie_rod link"),
        ({**BEAM, "panhard_rod": ends([0, -1, 0], [0, 1, 0])}, "has 1 links"),
        (without("upper_arm", type="mcpherson"), "did you mean 'macpherson'"),
        (changed(CORNER, "spring.stiffness", 1e5), "either a table of `force`, or its `stiffness`"),
        (changed(CORNER, "wheel.camber", -1), "add deg"),
        (changed(CORNER, "upright.products", [9, 0, 0]), "too large for these moments"),
    ],
)
def test_a_wrong_mechanism_is_explained(rear, message):
    with pytest.raises(InputError, match=message):
        jounce.Simulation(scenario(vehicle=truck_on(rear=rear)))


def test_check_finds_a_mechanism_that_locks_within_its_travel(tmp_path):
    for sound in (truck_on(MACPHERSON), truck_on(STEERED_BEAM, LEAF_SPRUNG)):
        check_travel(load_vehicle(sound))
    short = {
        **CORNER["upper_arm"],
        "front_pivot": [0.15, 0.76, 0.26],
        "rear_pivot": [-0.15, 0.76, 0.26],
    }
    (path := tmp_path / "v.yaml").write_text(
        yaml.safe_dump(truck_on(rear={**CORNER, "upper_arm": short}))
    )
    assert "suspensions.rear: corner 2l locks between -" in call(f"check {path}", 2).stderr
    with pytest.raises(InputError, match="its suspension cannot steer"):
        load_vehicle(truck_on(LEAF_SPRUNG))


def test_a_vehicle_that_is_like_itself_is_refused(tmp_path):
    (tmp_path / "v.yaml").write_text("like: v.yaml")
    with pytest.raises(InputError, match="leads round in a circle"):
        load_vehicle(tmp_path / "v.yaml")


def test_the_rig_as_a_command(tmp_path):
    line = "vehicle kinematics truck-6x6 --corner 1L"
    found = json.loads(call(f"{line} --travel=-0.1,0,100mm --json").stdout)
    assert found["travel"] == approx([-0.1, 0, 0.1])
    assert found["camber"][2] == approx(bench(CORNER).at(0.1).camber)
    assert json.loads(call(f"{line} --load=20kN --json").stdout)["force"] == approx([20_000])
    call(f"{line} --out {tmp_path}/rig.html")
    assert (tmp_path / "rig.html").read_text().count("<img") == 2
    assert "if in millimetres" in call(f"{line} --travel=100", 2).stderr
    assert "locks between" in call(f"{line} --travel=1", 2).stderr
