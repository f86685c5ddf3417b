"""OpenDRIVE's surface, against other programs' answers and closed forms."""

import csv
import math
import sqlite3
from contextlib import closing
from itertools import product

import numpy as np
import pytest
from lxml import etree
from networks import crossroads, cubic, geometry, lane, road, section, tag, write
from processes import call
from scipy.integrate import quad

from jounce import Ground, InputError
from jounce.core.errors import InputWarning
from jounce.core.places import cache_folder
from jounce.terrain.ground_spec import GroundSpec
from jounce.terrain.opendrive import storing

pytestmark = pytest.mark.filterwarnings("ignore::jounce.core.errors.InputWarning")
approx = pytest.approx


@pytest.fixture
def opened(tmp_path):
    return lambda *parts: Ground.open(write(tmp_path, *parts))


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def positions(ground, rows):
    return np.array([ground.road(r["road"]).position(float(r["s"]), float(r["t"])) for r in rows])


def column(rows, *names):
    return np.array([[float(row[name]) for name in names] for row in rows])


def assert_both_ways(ground, s, t, expected, name="1"):
    """From road coordinates, and back through the query."""
    x, y, z = np.broadcast_arrays(*expected)
    assert np.array(ground.road(name).position(s, t)) == approx(np.array([x, y, z]), abs=1e-4)
    assert ground.height(x, y, z + 0.3) == approx(z, abs=1e-4)


def test_every_public_file_matches_the_oracles_both_ways(shared):
    compared = 0
    for path in sorted((shared / "opendrive").glob("*.xodr")):
        oracle = shared / "oracles" / f"xodr_{path.stem}.csv"
        if "Nan" in path.name or not (ground := Ground.open(path)) or not oracle.exists():
            continue
        rows = [row for row in rows_of(oracle) if row["geometry"] != "poly3"]
        expected = column(rows, "lod_surf_x", "lod_surf_y", "lod_surf_z")
        if path.stem in ("slope_up_leaning_right", "offset_bridge_issue119"):
            expected = column(rows, "es_x", "es_y", "es_z") - ground.georeference.offset
        assert np.linalg.norm(positions(ground, rows) - expected, axis=1).max() < 2e-3, path.name
        if path.stem == "poly3_Issue189":  # its road 15 has no lanes, and so no surface
            expected = expected[[row["road"] != "15" for row in rows]]
        assert np.abs(ground.height(*expected.T) - expected[:, 2]).max() < 2e-3, path.name
        compared += 1
    assert compared == 21


def test_poly3_matches_quadrature(shared):
    rows = rows_of(shared / "oracles" / "poly3_Issue189_quadrature.csv")
    found = positions(Ground.open(shared / "opendrive" / "poly3_Issue189.xodr"), rows)
    # The oracle is in plan, where a kerb on a grade leans by up to a millimetre.
    assert found[:, :2] == approx(column(rows, "x", "y"), abs=1e-3)


@pytest.mark.parametrize("name", ["Town04", "cloverleaf"])
def test_the_query_finds_carlas_lane_centres(shared, name):
    ground = Ground.open(shared / "opendrive" / f"{name}.xodr")
    rows = rows_of(shared / "oracles" / f"lanecentre_{name}.csv")
    rows = [r for r in rows if 0.1 < float(r["s"]) < ground.road(r["road"]).extent[1] - 0.1]
    numbers = [ground.road(row["road"]).number for row in rows]
    found = ground.query(*column(rows, "x", "y", "z").T, favourite=numbers)
    assert len(rows) > 150
    assert found["road"].tolist() == numbers
    assert found["lane"].tolist() == [int(row["lane"]) for row in rows]
    assert found["s"] == approx(column(rows, "s")[:, 0], abs=2e-3)
    assert found["offset"] == approx(0, abs=2e-3)
    assert 2 * found["half_width"] == approx(column(rows, "lane_width")[:, 0], abs=2e-3)


def test_nan_coefficients_are_refused_by_line(shared):
    with pytest.raises(InputError, match=r'NanValues.xodr:71: <elevation> a="nan" is not a finite'):
        Ground.open(shared / "opendrive" / "SingleRoadNanValues.xodr")


@pytest.mark.parametrize(
    ("first", "last"), [*product((0, 0.05, -0.05), repeat=2), (0.16628, 0.01715)]
)
def test_spirals_of_every_sign(opened, first, last):
    spiral = geometry(tag("spiral", curvStart=first, curvEnd=last), 30, x=5, y=-7, hdg=2)

    def heading(s):
        return 2 + first * s + (last - first) * s * s / 60

    x, y = (quad(lambda s, f=f: f(heading(s)), 0, 29)[0] for f in (math.cos, math.sin))
    expected = (5 + x - math.sin(heading(29)), -7 + y + math.cos(heading(29)), 0)
    assert_both_ways(opened(road(length=30, plan=spiral)), 29, 1, expected)


@pytest.mark.parametrize("kind", ["poly3", "normalized", "arcLength", None])
def test_a_parabola_is_walked_by_arc_length_in_every_form(opened, kind):
    def length_to(u):  # of v = u² / 100
        return u / 2 * math.hypot(1, u / 50) + 25 * math.asinh(u / 50)

    length = length_to(60)
    unit = 60 / length if kind == "arcLength" else 60
    shape = tag("paramPoly3", bU=unit, cV=unit**2 / 100, **{"pRange": kind} if kind else {})
    shape = tag("poly3", c=0.01) if kind == "poly3" else shape
    ground = opened(road(length=length, plan=geometry(shape, length)))
    assert_both_ways(ground, length_to(40), 0, (40, 16, 0))


def test_steep_banking_with_a_lane_offset(opened):
    lanes = cubic("laneOffset", 2) + section(lane(1), lane(-1))
    ground = opened(road(lateral=cubic("superelevation", math.pi / 4), lanes=lanes))
    t = np.array([-1.0, 3.0, 5.4])
    assert_both_ways(ground, 50, t, (50, t / math.sqrt(2), t / math.sqrt(2)))
    found = ground.query(50, t / math.sqrt(2))
    assert found["t"] == approx(t)
    assert found["lane"].tolist() == [-1, 1, 1]
    assert found["offset"] == approx([-1.25, -0.75, 1.65])


def test_shapes(shared):
    ground, s, t = Ground.open(shared / "opendrive" / "lateral_shapes.xodr"), 20, np.r_[-6.5:7]
    assert_both_ways(ground, s, t, (s, t, -0.025 * abs(t)), "0")
    assert_both_ways(ground, s, t, (s, 30 + t, -0.175 * (t / 7) ** 2 * (1 - s / 50)), "1")
    turned = (t - 0.025j * abs(t)) * np.exp(0.05j)
    assert_both_ways(ground, s, t, (s, 60 + turned.real, turned.imag), "2")


def test_crossfall_by_side(opened):
    falls = cubic("crossfall", 0.03, s=0, side="both") + cubic("crossfall", 0.06, s=50, side="left")
    s, t = np.array([20, 20, 70, 70]), np.array([2, -2, 2, -2])
    assert_both_ways(
        opened(road(lateral=falls)), s, t, (s, t, -2 * np.tan([0.03, 0.03, 0.06, 0.03]))
    )


def test_cross_section_strips(opened):
    def term(name, *values):
        return tag(name, cubic("coefficients", *values))

    strips = tag("strip", term("linear", -0.02) + term("width", 2), id=1)
    strips += tag("strip", term("quadratic", 0.01), id=2, mode="relative")
    strips += tag("strip", term("linear", 0, 0.001) + term("width", 1), id=-1)
    strips += tag("strip", term("constant", 0.2) + term("linear", 0.1), id=-2, mode="independent")
    surface = tag("crossSectionSurface", term("tOffset", 0.5) + tag("surfaceStrips", strips))
    t, z = np.array([1.5, 3.4, 0, -2.5]), [-0.02, -0.04 + 0.0081, -0.02, 0]
    assert_both_ways(opened(road(lateral=surface)), 40, t, (40, t, z))


def test_a_level_lane_is_level_from_its_inner_edge(opened, shared):
    lanes = section(lane(-1), lane(-2, level="true"), lane(-3, level="true"))
    ground = opened(road(lateral=cubic("superelevation", 0.3), lanes=lanes))
    x, y, z = ground.road(1).position(50, [-4, -7.5, -9])
    assert z == approx(-3.5 * math.sin(0.3))
    assert ground.height(x, y) == approx(z)
    public = Ground.open(shared / "opendrive" / "cross_section_surface.xodr").road(1)
    assert public.position(9, [4.5, 2, -2, -5])[2] == approx([-0.4, -0.2, -0.3, -0.45])


def test_a_kerb_is_a_vertical_face_and_heights_run_between_records(opened):
    heights = tag("height", sOffset=0, inner=0.1, outer=0.2) + tag("height", sOffset=50)
    ground = opened(road(lanes=section(lane(-1), lane(-2, heights, 2, "sidewalk"))))
    assert ground.height(0, [-3.499, -3.501, -4.5]) == approx([0, 0.1, 0.15], abs=1e-4)
    assert ground.height([25, 75], -4.5) == approx([0.075, 0])


def test_borders_and_one_sided_sections(opened):
    outer = lane(-2, cubic("border", -5, -0.02, sOffset=0), None)
    lanes = section(lane(1), lane(-1), outer) + section(lane(1, width=5), s=50, singleSide="true")
    found = opened(road(lanes=lanes)).query([25, 75, 75], [-4, -4, 4])
    assert found["lane"].tolist() == [-2, -2, 1]
    assert 2 * found["half_width"] == approx([2, 3, 5])


def test_slopes_are_the_surfaces_own(opened):
    plan = geometry(tag("spiral", curvStart=0, curvEnd=0.03))
    lateral = cubic("superelevation", 0.05, 0.001) + cubic("crossfall", 0.02, 0.0003)
    ground = opened(road(plan=plan, elevation=cubic("elevation", 3, 0.05, -4e-4), lateral=lateral))
    x, y, _ = ground.road(1).position(np.r_[3:97:7.3], np.resize([2.5, -1.5], 13))
    found = ground.query(x, y)
    for name, dx, dy in (("slope_x", 1e-3, 0), ("slope_y", 0, 1e-3)):
        rise = ground.height(x + dx, y + dy) - ground.height(x - dx, y - dy)
        assert found[name] == approx(rise / 2e-3, abs=2e-4)


def test_decks_of_an_overpass_and_a_helix(opened, shared):
    above = road("2", plan=geometry(x=50, y=-50, hdg=math.pi / 2), elevation=cubic("elevation", 6))
    ground = opened(road(), above)
    assert ground.height(50, 1, [-5, 2.9, 3.1, math.nan]) == approx([0, 0, 6, 6])
    ramp = Ground.open(shared / "opendrive" / "ParkingGarageRamp.xodr")
    assert ramp.height(0, 20, [1, 5]) == approx([2, 6], abs=1e-4)


def test_off_the_roads_is_nan_but_a_scenario_has_a_verge(tmp_path):
    path = write(tmp_path, road(elevation=cubic("elevation", 1, 0.1)))
    wild = [math.nan, math.inf, -1e300, 3e9, 101, 50]
    assert np.isnan(Ground.open(path).height(wild, [0, 0, 0, 0, 0, 4])).all()
    driven = Ground.from_spec(GroundSpec(opendrive=path))
    found = driven.query([50, 103, 50], [7, 0, 8])
    assert found["height"] == approx([6, 11.3, math.nan], nan_ok=True)
    assert [driven.materials[number] for number in found["material"][:2]] == ["grass", "asphalt"]


@pytest.mark.parametrize("route", [None, "1"])
def test_a_junction_is_blended_for_a_drive_but_not_as_a_file(tmp_path, route):
    across, raised = geometry(x=50, y=-50, hdg=math.pi / 2), cubic("elevation", 0.2)
    path = write(tmp_path, road(junction=9), road("2", plan=across, elevation=raised, junction=9))
    assert Ground.open(path).height(50, 0.5, [-0.03, 0.15]) == approx([0, 0.2])
    ground, line = Ground.from_spec(GroundSpec(opendrive=path, route=route)), np.r_[-12:12:0.01]
    if route:
        assert ground.route
        assert ground.height(50 + line, 3, 0) == approx(0, abs=1e-12)
    for x, y, name in ((50 + line, 0.5, "slope_x"), (50.5, line, "slope_y"), (53, line, "slope_y")):
        found = ground.query(x, y, 0)
        assert np.abs(found[name]).max() < 0.08
        assert found[name] == approx(np.gradient(found["height"], 0.01), abs=2e-3)


def test_a_stray_elevation_record_is_dropped_only_in_a_junction(opened):
    plank = cubic("elevation") + cubic("elevation", 0.05, s=10) + cubic("elevation", s=10.6)
    assert opened(road(elevation=plank)).height(10.3, 1) == approx(0.05)
    assert opened(road(elevation=plank, junction=4)).height(10.3, 1) == approx(0)


def test_map_sized_coordinates_and_the_georeference(opened):
    header = tag("geoReference", "<![CDATA[ +proj=utm +zone=32 ]]>") + tag("offset", x=7, hdg=1)
    far = road(plan=geometry(tag("arc", curvature=0.01), x=6e5, y=-5.4e6))
    ground = opened(tag("header", header), far)
    assert_both_ways(
        ground, 50, 1, (6e5 + 99 * math.sin(0.5), -5.4e6 + 100 - 99 * math.cos(0.5), 0)
    )
    assert ground.georeference == ("+proj=utm +zone=32", (7, 0, 0), 1)


def test_lane_materials_and_patches(tmp_path):
    surfaces = tag("material", sOffset=20, surface="Concrete_2", friction=0)
    surfaces += tag("material", sOffset=40, surface="x17", friction=0.4)
    ice = tag("material", surface="ice")
    corners = "".join(tag("cornerRoad", s=s, t=t) for s, t in ((70, 0), (80, 0), (70, 3)))
    objects = tag("object", ice, type="patch", s=10, t=2, length=4, width=1, hdg=math.pi / 2)
    objects += tag("object", ice + tag("outline", corners), type="roadSurface", s=75, t=1)
    objects += tag("object", ice + tag("repeat", s=30, length=20, distance=10), s=0, t=2, radius=1)
    objects += tag("object", ice, type="building", s=90, t=2, length=4, width=2, height=9)
    path = write(
        tmp_path, road(lanes=section(lane(1), lane(-1, surfaces)), more=tag("objects", objects))
    )
    ground = Ground.open(path)
    found = ground.query([10, 30, 60], -1)
    assert [ground.materials[n] for n in found["material"]] == ["asphalt", "concrete", "asphalt"]
    assert found["grip"] == approx([1, 1, 0.4])
    icy = ground.query([10, 11, 71, 79, 40, 45, 50, 90], [3.4, 2, 2, 2, 2, 2, 2, 2])["grip"] < 0.2
    assert icy.tolist() == [True, False, True, False, True, False, True, False]
    snowed = Ground.from_spec(GroundSpec(opendrive=path, material="packed-snow"))
    assert snowed.query([10, 30, 60], -1)["grip"] == approx(0.3)


def test_a_missing_surface_is_a_warning(shared):
    with pytest.warns(InputWarning, match="Rd_Damage_Patch_22_Center.crg"):
        Ground.open(shared / "opendrive" / "roadSurface_patch_crg.xodr")


def test_ids_are_text_and_files_read_as_people_save_them(tmp_path):
    name = "Große Straße; DROP TABLE roads --"
    text = write(tmp_path, road(name, elevation=cubic("elevation", " 2.5 "))).read_text("utf-8")
    spaced = text.replace("<OpenDRIVE>", '<OpenDRIVE xmlns="urn:x"><!-- a note -->')
    latin = text.replace("?>", ' encoding="ISO-8859-1"?>').encode("latin-1")
    for content in (spaced.encode(), text.replace("\n", "\r\n").encode("utf-8-sig"), latin):
        (tmp_path / "A.XODR").write_bytes(content)
        assert Ground.open(tmp_path / "A.XODR").road(name).position(1, 1) == approx((1, 1, 2.5))
    with pytest.raises(InputError, match="has no road 'Grosse'"):
        Ground.open(tmp_path / "A.XODR").road("Grosse")


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([], "has no <road>"),
        ([road(), road()], 'id="1" is used twice'),
        ([road(length="1,5")], r':3: <road> length="1,5" is not a finite number'),
        ([road(length=500, plan=geometry())], "beyond its geometry's 100 m"),
        ([road(length=2e7)], "past 10,000 km"),
        ([road(plan=geometry("<clothoid/>"))], "<geometry> has no shape"),
        ([road(plan=geometry("<arc/>"))], "<arc> has no curvature"),
        ([road(plan=geometry(tag("arc", curvature=1e5)))], "turns by more than"),
        ([road(plan=geometry(tag("paramPoly3", bU=1e6)))], "far longer than its length"),
        ([road(plan=geometry(tag("paramPoly3", pRange="all")))], 'pRange="all" is not known'),
        ([road(elevation=cubic("elevation", d=1e305))], "runs beyond"),
        ([road(lateral=cubic("superelevation", 6))], "in radians"),
        ([road(lanes=section(lane(1, width=3500)))], "<lane> reaches over 500 m"),
        ([road(lanes=section(lane(1), lane(1)))], "an id of its own"),
        ([road(lanes=" ")], "has no <laneSection>"),
        ([road(more=tag("include", file="http://localhost/x"))], "is not followed"),
        ([road(more="<a>" * 300 + "</a>" * 300)], "not readable as XML: Excessive depth"),
        (["<road>"], r":3: is not readable as XML"),
    ],
)
def test_bad_files_are_refused_by_place(opened, parts, message):
    with pytest.raises(InputError, match=message):
        opened(*parts)


def test_entities_are_never_expanded(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for entities in (f'<!ENTITY e9 SYSTEM "{secret.as_uri()}">', f'<!ENTITY e0 "ha">{laughs}'):
        path = write(tmp_path, tag("header", "&e9;"), road())
        path.write_text(path.read_text().replace("?>", f"?><!DOCTYPE OpenDRIVE [{entities}]>"))
        with pytest.raises(InputError, match=r"(?i)entit"):
            Ground.open(path)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "big.xodr").open("wb") as file:
        file.truncate(400_000_000)
    with pytest.raises(InputError, match="limit of 300 MB"):
        Ground.open(tmp_path / "big.xodr")


def test_the_store_round_trips_to_the_same_xml(shared, tmp_path):
    for name in ("Town04", "offset_bridge_issue119", "lateral_shapes"):
        source, store, back = (
            shared / "opendrive" / f"{name}.xodr",
            *(tmp_path / f"{name}.{s}" for s in ("roads", "xodr")),
        )
        call(f"road store {source} --out {store}")
        call(f"road store {store} --out {back}")
        assert etree.canonicalize(from_file=back, with_comments=True) == etree.canonicalize(
            from_file=source, with_comments=True
        )
    assert "exists already" in call(f"road store {source} --out {store}", 2).stderr


def test_a_store_is_ground_with_a_spatial_index_and_a_version(tmp_path):
    store = tmp_path / "town.roads"
    store.write_bytes(storing.open_store(write(tmp_path, *crossroads()))[0].content())
    assert Ground.open(store).road("south").position(10, 0) == approx((130, -43.5, 0))
    with closing(sqlite3.connect(store)) as database, database:
        near = """SELECT DISTINCT roads.id FROM bounds JOIN stretches USING (number)
            JOIN roads ON roads.number = road WHERE south < -100"""
        assert database.execute(near).fetchall() == [("south",)]
        database.execute("DROP TABLE stretches")  # which another build may lay out otherwise
    assert Ground.open(store).roads == ["in", "on", "off", "east", "south"]
    with closing(sqlite3.connect(store)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="version 99; upgrade Jounce"):
        Ground.open(store)
    store.write_bytes(store.read_bytes()[:5000])
    with pytest.raises(InputError, match="damaged road store"):
        Ground.open(store)


def test_the_cache_is_used_renewed_and_not_needed(tmp_path, monkeypatch):
    path = write(tmp_path, road(elevation=cubic("elevation", 1)))
    Ground.open(path)
    with monkeypatch.context() as patch:
        patch.setattr(storing, "bake", None)
        assert Ground.open(path).height(5, 1) == 1
    (cached,) = (cache_folder() / "roads").iterdir()
    with cached.open("r+b") as file:
        file.seek(-8192, 2)
        file.write(bytes(8192))
    assert Ground.open(path).height(5, 1) == 1
    cached.write_bytes(cached.read_bytes()[:9000])
    assert Ground.open(path).height(5, 1) == 1
    monkeypatch.setenv("JOUNCE_DATA", str(path / "no folder"))
    assert Ground.open(write(tmp_path, road(elevation=cubic("elevation", 2)))).height(5, 1) == 2
