"""Features against their closed forms, and the truck on them."""

import hashlib
import math
from pathlib import Path

import numpy as np
import pytest
import yaml
from crg_files import write_crg
from matplotlib.path import Path as Polygon
from scenarios import FLAT, scenario
from surfaces import LANE, NAMES, Dressed, answers

import jounce
from jounce.core.errors import InputError
from jounce.terrain.dressing import Outline
from jounce.terrain.ground_spec import GroundSpec
from jounce.terrain.iri import iri
from jounce.terrain.materials import PRESETS
from jounce.terrain.query import Paving

CENTRE = -LANE / 2  # t of lane -1
EVERY_KIND = [
    {"kind": "patch", "at": 2, "width": 2, "offset": 1.2, "height": 0.01},
    {"kind": "cracks", "length": 8, "track": "both"},
    {"kind": "ruts", "length": 9, "variation": 0.5, "water": 0.005, "lane": 1},
    {"kind": "puddle", "at": 1, "offset": -1.5},
    {"kind": "edge-deformation", "length": 9},
    {"kind": "pothole", "at": 3, "length": 2, "width": 1, "track": "left"},
    {"kind": "half-round", "at": 3, "height": 0.1, "length": 2, "width": 5},
    {"kind": "trapezoid", "at": 3, "height": 0.1, "length": 3, "lane": -1},
    {"kind": "step", "at": 3, "height": -0.1, "length": 5},
    {"kind": "depression", "at": 3, "depth": 0.1, "length": 4, "ramp": 1},
    {"kind": "profile", "at": 1, "lane": 1, "iso8608": {"class": "d", "length": 8}},
]
NOTCHED = Outline(1, np.array([1.0, 9, 9, 5, 1]), np.array([-3.0, -3, 3, -1, 2]), Paving(3, 0.4))


def assert_slopes_match_heights(road):
    random, step = np.random.default_rng(1), 1e-7
    x, y, _ = road.source.place(1, random.uniform(0, 10, 20_000), random.uniform(-3.5, 3.5, 20_000))
    here = answers(road.stage, x, y)
    assert np.ptp(here.height) > 0.003
    for slope, dx, dy in [(here.slope_x, step, 0), (here.slope_y, 0, step)]:
        rise = answers(road.stage, x + dx, y + dy).height - here.height
        assert np.sum(np.abs(rise / step - slope) > 1e-3) <= 2  # a point may straddle a crease


@pytest.mark.parametrize("feature", EVERY_KIND, ids=lambda feature: feature["kind"])
def test_slopes_are_those_of_the_heights_and_there_is_no_step(feature):
    road = Dressed(feature)
    assert_slopes_match_heights(road)
    across = road(np.c_[[2.5, 4.0, 5.5]], np.arange(-3.59, 3.59, 1e-4)).height
    along = road(np.arange(0, 11, 1e-4), np.c_[[-2.7, -0.9, 2.7]]).height
    assert np.abs(np.diff(across)).max() < 4e-4
    assert np.abs(np.diff(along)).max() < (0.006 if feature["kind"] == "step" else 4e-4)


def test_slopes_hold_with_all_layers_at_once():
    more = {"left": "grass", "roughness": {"class": "c"}, "setting": {"outlines": [NOTCHED]}}
    assert_slopes_match_heights(Dressed(*EVERY_KIND, **more))


def test_obstacles_have_their_sections_across_the_whole_road():
    s = np.arange(9.0005, 15, 0.001)

    def heights(**feature):
        return Dressed({"at": 10, **feature})(s, np.c_[[-3.5, 0.0, 2.0]]).height

    circle = np.sqrt(np.maximum(0, 0.2**2 - (s - 10.2) ** 2))
    assert np.abs(heights(kind="Half Round", height="20 cm") - circle).max() < 1e-9
    trapezoid = np.interp(s, [10, 10.5, 12.5, 13], [0, 0.1, 0.1, 0])
    assert (
        np.abs(heights(kind="trapezoid", height=0.1, length=3, ramp=0.5) - trapezoid).max() < 1e-9
    )
    cosine = -0.1 * np.sin(np.pi * np.clip((s - 10) / 4, 0, 1)) ** 2
    assert np.abs(heights(kind="depression", depth=0.1, length=4) - cosine).max() < 0.0011
    assert np.all(heights(kind="step", height=0.1)[:, s > 10.002] == 0.1)


@pytest.mark.parametrize(
    ("lane", "keeps_left", "direction"), [(-1, (), 1), (1, (), -1), (1, {1}, 1), (-1, {1}, -1)]
)
def test_left_and_ahead_are_the_drivers(lane, keeps_left, direction):
    def road(**feature):
        return Dressed({"lane": lane, "at": 10, **feature}, setting={"keeps_left": keeps_left})

    t = lane * LANE / 2 + direction * np.array([0.9, -0.9, -1.65])
    assert list(road(kind="pothole", track="left")(10.3, t).height) == [-0.05, 0, 0]
    sunk = road(kind="edge-deformation", variation=0)(50, t).height
    assert (sunk[0], sunk[2]) == pytest.approx((0, -0.03))
    near, far = road(kind="step", height=0.1)(30 - direction * np.array([19.9, -19.9]), t[0]).height
    assert (near, far) == pytest.approx((0.1, 0.0005))


def test_a_feature_stays_on_its_road_and_lane():
    road = Dressed({"kind": "step", "at": 5, "height": 0.1, "road": 7}, {"kind": "ruts"})
    assert list(road(10, [0.9, 2.7, -0.9, -2.7]).height) == pytest.approx([0, 0, -0.015, -0.015])


def test_water_lies_level_in_a_rut_less_what_the_texture_holds():
    t = CENTRE + np.arange(0, 1.7, 0.001)
    rut = Dressed({"kind": "ruts", "depth": 0.02, "water": 0.008, "width": 1, "gauge": 2})(50, t)
    is_wet = rut.water > 0
    assert t[rut.height.argmin()] == pytest.approx(CENTRE + 1)
    assert np.ptp(t[rut.height < 0]) == pytest.approx(1, abs=0.003)
    np.testing.assert_allclose((rut.height + rut.water)[is_wet], -0.012 - 0.0008)
    np.testing.assert_allclose(rut.grip[is_wet], 0.7)
    np.testing.assert_allclose(rut.grip[rut.height > -0.012], 1)


def test_an_obstacle_stands_out_of_a_ford():
    ford = {"kind": "depression", "at": 10, "length": 20, "ramp": 5, "depth": 0.3, "water": 0.2}
    rock = {"kind": "half-round", "at": 19.75, "height": 0.25}
    water = Dressed(ford, rock)([10.5, 17, 20], 0).water
    assert list(water) == pytest.approx([0, 0.2 - 0.0008, 0])


def test_a_concave_outline_has_its_material_and_a_feature_lies_on_top():
    s, t = np.random.default_rng(2).uniform([0, -3.5], [10, 3.5], (20_000, 2)).T
    ice = {"kind": "patch", "at": 2, "length": 1, "lane": "all", "material": "ice"}
    points = Dressed(ice, setting={"outlines": [NOTCHED]})(s, t)
    is_inside = Polygon(np.c_[NOTCHED.s, NOTCHED.t]).contains_points(np.c_[s, t])
    expected = np.where(abs(s - 2.5) < 0.5, 0.12, np.where(is_inside, 0.4, 1))
    np.testing.assert_array_equal(points.grip, expected)
    assert set(points.material) == {0, NAMES.index("gravel"), NAMES.index("ice")}
    assert not points.height[~is_inside].any()


def starts_of(road, t, deeper_than=0.0):
    s = np.arange(0.0005, 200, 0.001)
    return s[1:][np.diff((road(s, t).height < -deeper_than).astype(int)) == 1]


def test_repetition_is_regular_or_seeded():
    def holes(**more):
        feature = {"kind": "pothole", "at": 10, "every": 20, "until": 90, **more}
        return starts_of(Dressed(feature), CENTRE)

    np.testing.assert_allclose(holes(), [10, 30, 50, 70, 90], atol=0.001)
    np.testing.assert_array_equal(holes(scatter=1), holes(scatter=1))
    assert list((holes(scatter=1) - 10) // 20) == [0, 1, 2, 3, 4]
    assert np.abs(holes(scatter=1) - holes(scatter=1, seed=2)).max() > 1


def test_cracks_have_their_spacing_and_their_track():
    across = Dressed({"kind": "cracks", "length": 200, "spacing": 8})
    assert len(starts_of(across, CENTRE + 1.5, deeper_than=0.015)) == 25
    tracked = Dressed({"kind": "cracks", "length": 100, "track": "right"})
    assert len(starts_of(tracked, CENTRE - 0.9, deeper_than=0.014)) == 100
    assert [NAMES[m] for m in tracked(50, CENTRE + np.array([0.9, -0.9])).material] == [
        "asphalt",
        "cracked-asphalt",
    ]


@pytest.mark.parametrize("lane", [-1, 1])
def test_a_laid_profile_keeps_its_unevenness_and_loses_its_hills(road, lane):
    distance = np.arange(0, 900.01, 0.25)
    hills = 312 + 0.04 * distance + 2 * np.sin(distance / 100)
    left, right = 0.005 * np.sin(distance), 0.002 * np.sin(2 * distance)
    file = road(distance + 5000, hills + left, hills + right)["profile"]
    laid = Dressed({"kind": "profile", "file": file, "at": 50, "lane": lane})
    s, inner = 500 - lane * (distance - 450), slice(200, -200)
    for track, offset in [(left, 0.9), (right, -0.9)]:
        heights = laid(s, lane * (LANE / 2 - offset)).height
        assert np.abs(heights - track)[inner].max() < 0.003
        assert np.corrcoef(np.diff(heights), np.diff(track))[0, 1] > 0.98
        assert iri(distance, heights) == pytest.approx(iri(distance, track), rel=0.02)
    assert not laid(s, -lane * 0.01).height.any()

    assert laid.hashes == {file: hashlib.sha256(Path(file).read_bytes()).hexdigest()}


def test_a_short_profile_of_a_few_corners_keeps_its_shape(road):
    distance, bump = [0, 2, 2.05, 2.9, 3, 6], [0, 0, 0.08, 0.08, 0, 0]
    laid = Dressed({"kind": "profile", "file": road(distance, bump, bump)["profile"], "at": 10})
    s = np.arange(9, 17, 0.01)
    assert np.abs(laid(s, CENTRE).height - np.interp(s - 10, distance, bump)).max() < 0.003


@pytest.mark.parametrize(
    ("feature", "message"),
    [
        ({"kind": "pothol"}, "kind: unknown kind 'pothol'; did you mean 'pothole'"),
        ({"at": 3}, "kind: is missing; choose from patch"),
        ({"kind": "pothole"}, "at: is missing"),
        ({"kind": "pothole", "at": 1200}, "at: is off the road, whose s runs from 0 to 1000"),
        ({"kind": "ruts", "depth": 15}, "depth: must be less"),
        ({"kind": "ruts", "height": 1}, "height: unknown key"),
        ({"kind": "ruts", "water": 0.1}, "water: is deeper than the hollow"),
        ({"kind": "ruts", "lane": 3}, "lane: the road has no lane 3; choose from -1, 1"),
        ({"kind": "ruts", "lane": "left"}, "lane: must be a lane's id"),
        ({"kind": "ruts", "road": 9}, "road: there is no road 9"),
        ({"kind": "ruts", "at": 900, "length": 200}, " is 200 m long, but only 100 m"),
        ({"kind": "ruts", "every": 50}, "length: is missing"),
        ({"kind": "ruts", "until": 50}, "until: ends a repetition"),
        ({"kind": "patch", "at": 1, "offset": 1}, "offset: .* add a `width`"),
        ({"kind": "pothole", "at": 1, "offset": 2.1}, " lies outside its lane or road"),
        ({"kind": "pothole", "at": 1, "offset": 5, "lane": "all"}, " lies outside its lane"),
        ({"kind": "patch", "at": 1, "material": "tar"}, "material: unknown material"),
        ({"kind": "patch", "at": 1, "every": 0.01, "until": 9}, " over 200 shapes overlap"),
        ({"kind": "cracks", "length": 500, "every": 0.01}, " takes the features past 1,000,000"),
        ({"kind": "trapezoid", "at": 1, "height": 1, "length": 1, "ramp": 1}, "ramp: must be half"),
        ({"kind": "profile", "file": "/no/road.csv"}, "file: /no/road.csv: does not exist"),
    ],
)
def test_an_error_names_the_feature(feature, message):
    with pytest.raises(InputError, match=rf"features\.2[.:]{message}"):
        Dressed({"kind": "ruts"}, feature)


def test_a_lane_that_opens_later_takes_only_features_that_reach_it(tmp_path):
    lane = '<lane id="{}" type="driving"><width sOffset="0" a="3.5" b="0" c="0" d="0"/></lane>'
    sections = "".join(
        f'<laneSection s="{s}"><right>{"".join(map(lane.format, ids))}</right></laneSection>'
        for s, ids in [(0, [-1]), (480, [-1, -2])]
    )
    (path := tmp_path / "a.xodr").write_text(
        '<OpenDRIVE><header/><road id="1" length="500" junction="-1"><planView>'
        '<geometry s="0" x="0" y="0" hdg="0" length="500"><line/></geometry></planView>'
        f"<lanes>{sections}</lanes></road></OpenDRIVE>"
    )

    def ground(**feature):
        features = [{"lane": -2, **feature}]
        return jounce.Ground.from_spec(GroundSpec(opendrive=path, features=features))

    assert ground(kind="ruts").height(490, -5.25 + 0.9) == pytest.approx(-0.015)
    with pytest.raises(InputError, match=r"features\.1: lies outside its lane"):
        ground(kind="pothole", at=100)


def test_on_a_crg_the_lanes_centre_is_the_route(tmp_path):
    path = write_crg(tmp_path / "a.crg", np.zeros((21, 5)), 1.0, np.linspace(0, 4, 5))
    features = [{"kind": "pothole", "at": 5, "track": "left"}]
    ground = jounce.Ground.from_spec(GroundSpec(opencrg=path, features=features))
    assert ground.height(5.3, ground.route.y[0] + 0.9) == pytest.approx(-0.05)


def drive(*features, speed=15, duration=3):
    return jounce.simulate(scenario({**FLAT, "features": features}, speed, duration=duration))


def coast(feature, brake):
    """With the wheel held straight."""
    simulation = jounce.Simulation(scenario({**FLAT, "features": [feature]}, 20), record=True)
    simulation.step(3000, throttle=0.0, brake=brake, steering=0.0)
    return simulation.recording()


def test_water_under_one_side_slows_the_truck_and_turns_it_that_way():
    strip = {"kind": "patch", "at": 5, "length": 99, "track": "left", "width": 1.7}
    dry, wet = (coast({**strip, "material": "asphalt", "water": w}, 0.0) for w in (0, 0.0208))
    assert wet["wheel.2l.water"][-1] == pytest.approx(0.02)
    assert not wet["wheel.2r.water"].any()
    assert wet["vehicle.yaw"][-1] > 0.002 + abs(dry["vehicle.yaw"][-1])
    drag = 0.5 * 1000 * 0.75 * 0.41 * wet["vehicle.speed"] ** 2
    impulse = sum(np.sum(drag * wet[f"wheel.{axle}l.water"]) for axle in "123") * 0.0005
    mass = 12_578 + 6 * 46 / 0.66**2  # with the wheels' inertia
    lost = dry["vehicle.speed"][-1] - wet["vehicle.speed"][-1]
    assert lost == pytest.approx(impulse / mass, rel=0.1)


def test_braking_on_split_friction_turns_the_truck_towards_the_grip():
    run = coast({"kind": "patch", "at": -9, "length": 99, "track": "left", "material": "ice"}, 0.4)
    assert NAMES[run["wheel.1l.material"][1000]] == "ice"
    assert NAMES[run["wheel.1r.material"][1000]] == "asphalt"
    assert -run["wheel.1l.fx"][1000] < 0.12 * 0.85 * run["wheel.1l.load"][1000]
    assert run["wheel.1r.fx"][1000] < 2 * run["wheel.1l.fx"][1000] < 0
    assert run["vehicle.yaw"][1500] < -0.005


def test_a_crack_is_a_tick_and_a_pothole_a_blow():
    def jolt(**feature):
        return np.ptp(drive({"at": 10, **feature})["wheel.1l.load"])

    bare, dipped = (jolt(kind="cracks", length=5, dip=dip) for dip in (0, 0.003))
    assert bare < 0.001 * 750_000  # the tyre bridges it, and sinks by under a millimetre
    assert bare < dipped < jolt(kind="pothole", track="left", offset=0.13) / 5


def test_a_groove_along_the_wheels_path_does_not_kick_it_sideways():
    groove = {"kind": "trapezoid", "at": 5, "length": 9, "height": -0.02, "width": 0.03}
    run = drive({**groove, "offset": 1.0375})
    assert np.abs(run["wheel.1l.fy"]).max() < 0.05 * run["wheel.1l.load"][0]
    assert np.abs(run["seat.ay"]).max() < 0.8


@pytest.mark.parametrize("speed", [0, 10, 25])
@pytest.mark.parametrize(
    "ground",
    [
        {"flat": "gravel"},
        {**FLAT, "roughness": {"class": "b"}},
        {**FLAT, "features": [{"kind": "half-round", "at": 2.1, "height": 0.1}]},
        {**FLAT, "features": [{"kind": kind, "at": -50} for kind in ("ruts", "edge-deformation")]},
    ],
)
def test_the_truck_starts_in_equilibrium_on_uneven_ground(ground, speed):
    run = jounce.simulate(scenario(ground, speed, duration=0.001))
    force = [run[f"seat.a{axis}"][0] for axis in "xyz"]
    assert math.hypot(*force) == pytest.approx(9.80665, abs=0.01)


def test_the_papers_roads_rank_as_their_names_say():
    ride = {}
    for file in (PRESETS.parent / "roads").glob("shake-*.yaml"):
        run = jounce.simulate(scenario(yaml.safe_load(file.read_text()), 20, duration=15))
        assert not run.faults
        ride[file.stem.removeprefix("shake-")] = run["seat.az"].std()
    assert len(ride) == 12
    for order in (
        "smooth rough very-rough",
        "reference cracks cracks-edge uneven-heavy",
        "reference rough-red patched uneven-medium uneven-heavy",
        "reference ruts uneven-medium",
    ):
        assert sorted(order.split(), key=ride.get) == order.split()
