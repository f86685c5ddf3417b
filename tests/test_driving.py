"""Routes, and the truck on networks and measured surfaces."""

import json
import math

import numpy as np
import pytest
from networks import crossroads, cubic, geometry, lane, link, road, section, tag, write
from processes import call
from scenarios import scenario

import jounce
from jounce import InputError
from jounce.core.errors import InputWarning
from jounce.rt.catalogue import route_of
from jounce.rt.replay import replay
from jounce.rt.rig import load_rig
from jounce.rt.world import Setup

approx = pytest.approx
WHEELS = [f"wheel.{axle}{side}" for axle in "123" for side in "lr"]


def network(path, **more):
    return {"opendrive": str(path), **more}


def legs(ground, **more):
    ground = Setup.load(scenario(ground, **more)).ground
    return [(leg.road, leg.lane) for leg in ground.network.legs(ground.moves)]


def visited(values):
    return values[np.flatnonzero(np.diff(values, prepend=np.inf))].tolist()


@pytest.mark.parametrize(
    ("name", "route"),
    [
        ("Town04", None),
        ("cloverleaf", None),
        ("cloverleaf", [25, 14, 6, 820, 38]),
        ("Town04", [4, 16, 24, 27]),
    ],
)
def test_public_networks_are_driven_with_no_force_spike(shared, name, route):
    drive = scenario(network(shared / "opendrive" / f"{name}.xodr", route=route), 25)
    run = jounce.simulate({**drive, "record": ["wheel.*.load", "road.*", "seat.*", "vehicle.*"]})
    assert not run.faults
    assert len(set(run["road.id"])) > 10
    assert route or np.ptp(run["vehicle.z"]) > 9  # over and under the interchange
    assert abs(run["vehicle.speed"][-1]) < 0.05
    loads = np.array([run[f"{wheel}.load"] for wheel in WHEELS])
    assert np.abs(np.diff(loads)).max() < 100  # N in a tick: a step of 0.15 mm
    assert loads.min() > 3000
    assert np.abs(run["seat.ay"][4000:]).max() < 3
    assert np.percentile(np.abs(run["road.lane_offset"]), 90) < 0.5


def test_a_given_route_changes_lane_slows_and_turns(tmp_path):
    ground = network(write(tmp_path, *crossroads()), route=["in", "south"], lane=-1)
    run = jounce.simulate(scenario(ground, 14), out=tmp_path / "a.arrow")
    names = run.metadata["roads"]
    assert [names[number - 1] for number in visited(run["road.id"])] == ["in", "off", "south"]
    assert visited(run["road.lane"]) == [-1, -2, -1]
    in_bend = (run["road.id"] == names.index("off") + 1) & (abs(run["road.s"] - 23) < 8)
    assert run["vehicle.speed"][in_bend] ** 2 / 28.25 == approx(1.75, abs=0.2)
    assert np.abs(run["road.lane_offset"][in_bend]).max() < 0.3
    assert (run["vehicle.x"][-1], run["vehicle.yaw"][-1]) == approx(
        (128.25, -math.pi / 2), abs=0.05
    )
    assert run["road.s"][-1] == approx(-33.5 - run["vehicle.y"][-1])
    assert 95 < run["road.s"][-1] < 100
    (tmp_path / "moved").mkdir()
    for name in ("a.arrow", "roads.xodr"):
        (tmp_path / name).rename(tmp_path / "moved" / name)
    assert replay(tmp_path / "moved" / "a.arrow").difference is None


def test_the_default_route_keeps_straight_on_and_can_be_listed(tmp_path):
    path = write(tmp_path, *crossroads())
    assert legs(network(path)) == [("in", -1), ("on", -1), ("east", -1)]
    listed = json.loads(call(f"road route {path} --json").stdout)["legs"]
    assert [leg["start"] for leg in listed] == approx([0, 100, 130], abs=0.02)
    with pytest.raises(InputError, match="has no road network"):
        route_of("demo")


def test_left_hand_traffic_and_links_that_lead_nowhere(tmp_path):
    lost = link("successor", "99", "junction") + link("predecessor", "98")
    assert legs(network(write(tmp_path, road(rule="LHT", links=lost)))) == [("1", 1)]
    ground = network(write(tmp_path, road(links=lost)), lane=1)
    assert jounce.Simulation(scenario(ground, 5))["vehicle.yaw"] ** 2 == approx(
        math.pi**2, abs=0.01
    )


def test_direct_junctions_lead_both_ways(shared):
    ground = network(shared / "opendrive" / "soderleden.xodr")
    assert [road for road, _ in legs({**ground, "route": [5, 0]})][-1] == "0"
    ground = network(shared / "opendrive" / "Ex_Entry_Exit.xodr", route=[300, 308])
    assert legs(ground)[-1][0] == "308"


def test_a_circuit_is_lapped_for_as_long_as_the_scenario_lasts(tmp_path):
    length = 120 * math.pi
    ring = geometry(tag("arc", curvature=1 / 60), length)
    path = write(tmp_path, road("7", length, ring, links=link("successor", "7")))
    run = jounce.simulate(scenario(network(path), 9, duration=100))
    assert run["vehicle.speed"][-1] == approx(9, abs=0.05)
    assert (np.diff(run["road.s"]) < -300).sum() == 2
    assert set(run["road.id"]) == {7}
    assert np.abs(run["road.lane_offset"][10_000:]).max() < 0.3


def test_the_truck_keeps_to_its_deck_of_a_helix(shared):
    run = jounce.simulate(scenario(network(shared / "opendrive" / "ParkingGarageRamp.xodr"), 3))
    assert not run.faults
    assert run["road.s"][-1] > 115
    assert np.ptp(run["vehicle.z"] - run["road.s"] * 0.2 / math.pi) < 0.1


def test_each_wheel_has_its_lanes_material_and_the_pace_suits_the_grip(tmp_path):
    icy = lane(-1, tag("material", sOffset=0, surface="ice"), 2)
    lanes = cubic("laneOffset", 1) + section(lane(1, width=1), icy, lane(-2, kind="shoulder"))
    setup = Setup.load(scenario(network(write(tmp_path, road(lanes=lanes))), 5))
    assert setup.deceleration < 0.7
    halves = section(lane(-1), lane(-2, tag("material", surface="concrete")))
    sim = jounce.Simulation(scenario(network(write(tmp_path, road(lanes=halves))), 10))
    names, seen = setup.ground.materials, set()
    for _ in range(60):
        state = sim.step(100, steering=-0.4)
        seen.add(tuple(names[state[f"wheel.1{side}.material"]] for side in "lr"))
    assert {("asphalt", "asphalt"), ("asphalt", "concrete")} <= seen


def test_driving_off_the_verge_is_a_fault(tmp_path):
    sim = jounce.Simulation(scenario(network(write(tmp_path, road())), 10))
    with pytest.raises(RuntimeError, match="left the ground that is known"):
        sim.step(20_000, steering=-1.0)
    assert -7.5 < sim["vehicle.y"] < -4


@pytest.mark.parametrize(
    ("ground", "message"),
    [
        (
            {"route": ["south", "in"]},
            "scenario: ground.route: no driving lane leads from road south",
        ),
        ({"route": ["in", "sooth"]}, "has no road 'sooth'; did you mean 'south'"),
        ({"route": "in", "lane": 1}, "does not start with such a driving lane; it has -1, -2"),
        ({"lane": 5}, "has no road that starts with a driving lane 5"),
    ],
)
def test_routes_that_cannot_be_driven_are_refused(tmp_path, ground, message):
    with pytest.raises(InputError, match=message):
        Setup.load(scenario(network(write(tmp_path, *crossroads()), **ground)))


def in_line(tmp_path, *middle, height=0):
    first = road("a", links=link("successor", "stub" if middle else "b"))
    last = road("b", plan=geometry(x=100), elevation=cubic("elevation", height))
    return network(write(tmp_path, first, *middle, last))


def test_a_step_in_the_file_is_found_before_anyone_rides(tmp_path):
    assert legs(in_line(tmp_path, height=0.3)) == [("a", -1)]
    with pytest.raises(InputError, match=r"steps by 0.30 m at road b, s = 0.0 m"):
        legs({**in_line(tmp_path, height=0.3), "route": ["a", "b"]})
    with pytest.warns(InputWarning, match="steps by 50 mm at road b"):
        legs(in_line(tmp_path, height=0.05))
    apart = geometry(length=50) + geometry(length=50, s=50, x=50, y=9)
    with pytest.raises(InputError, match=r"jumps by 9.0 m at road 1, s = 50.0 m"):
        legs(network(write(tmp_path, road(plan=apart))))
    with pytest.warns(InputWarning, match="cross slope is 55%"):
        legs(network(write(tmp_path, road(lateral=cubic("superelevation", 0.5)))))


def test_a_road_of_no_length_is_stepped_over(tmp_path):
    stub = road("stub", 0, geometry(length=0, x=100), links=link("successor", "b"))
    assert legs(in_line(tmp_path, stub)) == [("a", -1), ("b", -1)]


def test_a_lane_is_left_before_it_closes(tmp_path):
    closing = lane(-2, cubic("width", 3.5, -0.07, sOffset=100) + cubic("width", sOffset=150))
    ground = network(write(tmp_path, road(length=300, lanes=section(lane(-1), closing))), lane=-2)
    run = jounce.simulate(scenario(ground, 15))
    assert visited(run["road.lane"]) == [-2, -1]
    assert run["vehicle.y"][run["road.s"] > 150] == approx(-1.75, abs=0.2)


def test_a_profile_is_felt_along_a_lane(tmp_path):
    s = np.r_[0:60:0.05]
    table = np.c_[s, 500 + 0.01 * np.sin(2 * s)]
    np.savetxt(tmp_path / "p.csv", table, delimiter=",", header="distance_m,height_m", comments="")
    laid = {"kind": "profile", "file": str(tmp_path / "p.csv"), "road": "east", "lane": -1}
    run = jounce.simulate(scenario(network(write(tmp_path, *crossroads()), features=[laid]), 8))
    x, load = run["vehicle.x"], run["wheel.1l.load"]
    assert load[(x > 145) & (x < 175)].std() > 100 * load[(x > 50) & (x < 120)].std()


def test_the_belgian_block_is_crossed_at_speed(shared):
    run = jounce.simulate(scenario({"opencrg": str(shared / "opencrg" / "belgian_block.crg")}, 12))
    on_it = (run["road.s"] > 731) & (run["road.s"] < 739)
    assert not run.faults
    assert run["vehicle.speed"][on_it] == approx(12, abs=0.5)
    assert np.abs(run["road.lane_offset"][on_it]).max() < 0.6
    assert run["seat.az"][on_it].std() > 1


@pytest.mark.parametrize("speed", [2, 5])
def test_horstwalde_is_crossed_and_its_drop_is_a_gentle_cue(shared, speed):
    run = jounce.simulate(scenario({"opencrg": str(shared / "opencrg" / "Horstwalde.crg")}, speed))
    assert not run["fault"][run["vehicle.x"] < 148].any()
    drop = (run["vehicle.x"] > 146) & (run["vehicle.x"] < 160)
    assert np.abs(run["seat.az"][drop] - 9.81).max() > 8
    rig = load_rig("emulated")
    legs = np.array([run[f"base.leg{n}.command"][::10] for n in range(1, 7)])
    for order, name in enumerate(("stroke", "speed", "acceleration", "jerk")):
        assert np.abs(np.diff(legs, order)).max() * 200**order <= getattr(rig.base.limits, name)
    felt = np.array([run["cab.ax"], run["cab.ay"], run["cab.az"] - 9.81])
    assert np.linalg.norm(felt, axis=0).max() < rig.cab.acceleration


@pytest.mark.parametrize("ground", ["shake-wet-ruts", "roads.xodr"])
def test_ground_may_be_a_preset_or_just_a_file(tmp_path, monkeypatch, ground):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, road())
    run = jounce.simulate(scenario(ground, 10, duration=1), out="a.arrow")
    assert (run["wheel.1l.water"].max() > 0) == ground.startswith("shake")
    assert replay(tmp_path / "a.arrow").difference is None


def test_a_closed_crg_is_lapped(shared):
    ring = {"opencrg": str(shared / "opencrg" / "circle_50m_left.crg")}
    run = jounce.simulate(scenario(ring, 8, duration=90))
    assert run["vehicle.speed"][-1] == approx(8, abs=0.01)
    assert (np.diff(run["road.s"]) < -300).sum() == 3  # it starts just before the line
    assert np.abs(run["road.lane_offset"]).max() < 0.5
