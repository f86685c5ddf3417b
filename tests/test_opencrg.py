"""OpenCRG against the C library (through pycrg) and closed forms, and its damaged files."""

import hashlib
import os

import numpy as np
import pycrg
import pytest
from crg_files import section, write_crg

from jounce.core.errors import InputError
from jounce.terrain.opencrg import file as crg_file
from jounce.terrain.opencrg.source import CrgSurface
from jounce.terrain.query import Paving, Probe, fill_heights

TOLERANCE = 1e-5  # m
EVEN, UNEVEN = np.linspace(-2, 2, 9), np.array([-2, -1.7, -0.5, 0.1, 0.3, 1, 1.2, 1.9, 2.5])
U = np.arange(81) * 0.25
FORMATS = ["LRFI", "LDFI", "KRBI", "KDBI"]


def load(path, apron=0.0):
    return CrgSurface(path, Paving(3, 0.8), apron)


def heights(source, x, y, near_z=np.nan):
    x, y, near_z = (np.array(a, float, ndmin=1) for a in np.broadcast_arrays(x, y, near_z))
    answer = np.empty_like(x)
    fill_heights(Probe(ground=source.stage), x, y, near_z, answer)
    return answer


def point_at(source, x, y):
    probe = Probe(ground=source.stage)
    fill_heights(probe, np.array([x]), np.array([y]), np.array([np.nan]), np.empty(1))
    return probe.point


def rough_road(path, v=EVEN, shape="curved", **more):
    """20 m long, away from the origin, with gaps at both edges and inside."""
    z = np.random.default_rng(1).normal(0.4, 0.03, (len(U), len(v)))
    z[10:14, :2] = z[12:17, -2:] = z[30, 3] = z[30, 6] = z[31, 5] = np.nan
    road = {"start_u": 100, "start_x": 30, "start_y": -12}
    channels = {"phi": 0.7 + 0.25 * np.sin(U / 15)}
    if shape == "straight":
        road, channels = road | {"start_phi": 0.7, "end_phi": 0.7, "start_z": 5, "end_z": 5}, {}
    elif shape == "tilted":
        road |= {"start_z": 2, "start_s": 0.04, "start_b": -0.03}
    elif shape == "surveyed":  # with an end that the sums miss by millimetres
        channels |= {"banking": 0.05 * np.cos(U / 3), "slope": 0.1 * np.sin(U / 4)}
        end = 30 - 12j + 0.25 * np.exp(1j * channels["phi"][1:]).sum() + 0.004 - 0.003j
        road |= {"end_x": end.real, "end_y": end.imag, "start_z": 2, "end_z": 2.3}
    return write_crg(path, z, 0.25, v, road=road, **channels, **more)


def assert_like_c_library(path, beyond=30.0, beside=7.0):
    source, rng = load(path), np.random.default_rng(2)
    with pycrg.RoadSurface.open(path) as oracle:
        (first, last), (right, left) = oracle.u_range(), oracle.v_range()
        assert source.extent(0) == pytest.approx((first, last))
        margins = np.repeat([0.0, 1.0], 400)
        u = rng.uniform(first - beyond * margins, last + beyond * margins)
        v = rng.uniform(right - beside * margins, left + beside * margins)
        expected = *oracle.uv_to_xy_many(u, v), oracle.uv_to_z_many(u, v)
    assert np.isfinite(expected[2]).sum() > 300
    np.testing.assert_allclose(source.place(0, u, v), expected, rtol=0, atol=TOLERANCE)
    np.testing.assert_allclose(heights(source, *expected[:2]), expected[2], rtol=0, atol=TOLERANCE)


def test_public_files_match_the_c_library(shared):
    files = sorted((shared / "opencrg").rglob("*.crg"))
    assert len(files) >= 13
    for path in files:
        rows = np.genfromtxt(shared / f"oracles/crg_{path.stem}.csv", delimiter=",", names=True)
        source = load(path)
        placed = source.place(0, rows["u"].copy(), rows["v"].copy())
        found = heights(source, rows["x"], rows["y"])
        expected = [rows[name] for name in "xyzz"]
        np.testing.assert_allclose([*placed, found], expected, 0, TOLERANCE, err_msg=path.name)
        assert not source.warnings


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("v", [EVEN, UNEVEN], ids=["even", "uneven"])
@pytest.mark.parametrize("shape", ["straight", "curved", "tilted", "surveyed"])
def test_formats_and_reference_lines(tmp_path, form, v, shape):
    assert_like_c_library(rough_road(tmp_path / "a.crg", v, shape, form=form))


OPTIONS = [
    *({f"border_mode_{axis}": mode} for axis in "uv" for mode in range(5)),
    {"border_offset_u": 0.2},
    {"border_offset_v": -0.1},
    {"border_smooth_ubeg": 4},
    {"border_smooth_uend": 17},
    {"refline_continuation": 1},
]
MODIFIERS = [
    {},
    *({f"scale_{name}": 1.3} for name in ("z_grid", "slope", "banking", "length", "width")),
    {"scale_curvature": -0.6},
    *({"grid_nan_mode": mode} for mode in range(3)),
    *({"grid_nan_mode": mode, "grid_nan_offset": -0.2} for mode in (1, 2)),
]
OFFSETS = [
    *({f"refline_offset_{name}": 1.7} for name in ("x", "y", "z", "phi")),
    {"refline_offset_phi": -1, "refline_rotcenter_x": 4, "refline_rotcenter_y": 9},
]
REFERENCE_POINTS = [
    *({f"refpoint_{name}": 1.1} for name in ("x", "y", "z", "phi", "v", "u_offset")),
    *({"refpoint_u": u} for u in (90, 100.3, 111.1, 119.9)),
    {"refpoint_u_fraction": 0.6, "refpoint_u_offset": 1.1},
    {"refpoint_v_fraction": 0.3, "refpoint_v_offset": 0.2},
]


def test_each_option_and_modifier(tmp_path):
    cases = [{"options": options} for options in OPTIONS]
    cases += [{"mods": mods} for mods in MODIFIERS + OFFSETS + REFERENCE_POINTS]
    for case in cases:
        for shape in ("straight", "curved", "tilted", "surveyed"):
            print(case, shape)
            assert_like_c_library(rough_road(tmp_path / "a.crg", shape=shape, **case))


def test_options_and_modifiers_together(tmp_path):
    rng = np.random.default_rng(3)

    def draw(pool, count):
        return {key: value for each in rng.choice(pool, count) for key, value in each.items()}

    for _ in range(300):
        # pycrg refuses to place a road in two ways at once.
        placing = [OFFSETS, REFERENCE_POINTS[:-2], REFERENCE_POINTS[:4] + REFERENCE_POINTS[-2:]]
        options, mods = draw(OPTIONS, 7), draw(MODIFIERS, 4) | draw(placing[rng.integers(3)], 3)
        if mods.get("grid_nan_mode") == 0:  # and to offset gaps that it keeps
            mods.pop("grid_nan_offset", None)
        v, shape = (EVEN, UNEVEN)[rng.integers(2)], rng.choice(["straight", "curved", "surveyed"])
        print(options, mods, v, shape)
        path = rough_road(tmp_path / "a.crg", v, shape, options=options, mods=mods)
        assert_like_c_library(path)


@pytest.mark.parametrize("shape", ["straight", "surveyed"])
@pytest.mark.parametrize("mode", range(1, 5))
def test_the_whole_answer(tmp_path, shape, mode):
    options = {"border_mode_u": mode, "border_mode_v": mode, "border_smooth_uend": 5}
    source = load(rough_road(tmp_path / "a.crg", UNEVEN, shape, options=options))
    u, v = np.random.default_rng(4).uniform([95, -4], [125, 4], (200, 2)).T.copy()
    x, y, _ = source.place(0, u, v)
    points = [point_at(source, *place) for place in zip(x, y, strict=True)]
    ahead = np.subtract(source.place(0, u + 1e-6, 0 * v), source.place(0, u, 0 * v))[:2]
    expected = {
        "s": u,
        "t": v,
        "slope_x": (heights(source, x + 1e-7, y) - heights(source, x - 1e-7, y)) / 2e-7,
        "slope_y": (heights(source, x, y + 1e-7) - heights(source, x, y - 1e-7)) / 2e-7,
        "along_x": ahead[0] / np.hypot(*ahead),
        "along_y": ahead[1] / np.hypot(*ahead),
        "material": 3,
        "grip": 0.8,
    }
    for name, values in expected.items():
        found = [getattr(point, name) for point in points]
        np.testing.assert_allclose(found, values, rtol=0, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("shape", ["straight", "curved"])
@pytest.mark.parametrize(("apron", "mode", "reach"), [(0, 2, 50), (1000, 2, 1000), (0, 3, 1e6)])
def test_the_ground_ends(tmp_path, shape, apron, mode, reach):
    path = rough_road(tmp_path / "a.crg", shape=shape, options={"border_mode_u": mode})
    source = load(path, apron)
    u, v = np.array([100 - reach, 120 + reach, 110, 110]), np.array([0, 0, -22, 22])
    du, dv = np.array([-0.1, 0.1, 0, 0]), np.array([0, 0, -0.1, 0.1])
    x, y, z = source.place(0, u - du, v - dv)
    assert heights(source, x, y) == pytest.approx(z, abs=1e-6)
    is_off = np.isnan(heights(source, *source.place(0, u + du, v + dv)[:2]))
    assert is_off.tolist() == [mode == 2, mode == 2, True, True]
    assert np.isnan(heights(source, [np.nan, np.inf, 0, -1e300], [0, 0, np.nan, 1e300])).all()
    assert np.isnan(source.place(0, np.array([np.nan, np.inf]), np.zeros(2))[2]).all()


def test_a_header_without_an_end_heading_leaves_ground_straight_ahead(tmp_path):
    road = {"start_phi": 2.0}
    source = load(write_crg(tmp_path / "a.crg", np.ones((9, 2)), 1, [-2, 2], road=road, mods={}))
    ahead = np.arange(50) * np.exp(2j)
    assert heights(source, ahead.real, ahead.imag) == pytest.approx(np.ones(50))


def bend(path, radius, length, step=0.1, v=EVEN, slope=0.0, **more):
    u = np.arange(round(length / step) + 1) * step
    z = np.random.default_rng(5).normal(0, 0.01, (len(u), len(v)))
    return write_crg(path, z, step, v, phi=u / radius, slope=np.full(len(u), slope), **more)


def test_crowded_long_sections_are_all_used(tmp_path):
    """The C library passes over some of these, so the answer is numpy's."""
    v, across = np.array([-2, 0.101, 0.104, 0.107, 0.11, 2]), np.linspace(0.09, 0.12, 301)
    z = np.array([0, 1, -1, 1, -1, 0]) / 1024
    source = load(write_crg(tmp_path / "a.crg", np.tile(z, (3, 1)), 1.0, v, mods={}))
    np.testing.assert_allclose(heights(source, 1.0, across), np.interp(across, v, z), atol=1e-12)


def test_a_closed_track_goes_round(tmp_path):
    path = bend(tmp_path / "a.crg", 30, 186, options={"refline_continuation": 1})
    source, u = load(path), np.linspace(-400, 400, 4001)
    v = 1.9 * np.sin(u)
    with pycrg.RoadSurface.open(path) as oracle:
        expected = *oracle.uv_to_xy_many(u, v), oracle.uv_to_z_many(u, v)
    np.testing.assert_allclose(source.place(0, u, v), expected, rtol=0, atol=TOLERANCE)
    np.testing.assert_allclose(heights(source, *expected[:2]), expected[2], rtol=0, atol=TOLERANCE)
    around = 30j + 35 * np.exp(1j * np.linspace(0, 7, 50_000))
    assert source.route(400).distance[-1] == pytest.approx(400, abs=0.1)
    assert np.isfinite(heights(source, around.real, around.imag)).all()


@pytest.mark.parametrize("radius", [2.5, 6, 40])
def test_near_z_picks_the_deck_of_a_helix(tmp_path, radius):
    lap = 2 * np.pi * radius
    source = load(bend(tmp_path / "a.crg", radius, 3 * lap, slope=4 / lap))
    u, v = np.random.default_rng(6).uniform([1, -2], [3 * lap - 1, 2], (20_000, 2)).T.copy()
    x, y, z = source.place(0, u, v)
    np.testing.assert_allclose(heights(source, x, y, z + 0.6), z, rtol=0, atol=1e-9)
    route = source.route()
    assert route.z == pytest.approx(route.distance * 4 / lap, abs=0.1)
    is_clear = np.abs(u % lap - lap / 2) < lap / 2 - 0.2  # of where the top deck ends
    highest = z + 4 * (2 - u // lap)
    np.testing.assert_allclose(heights(source, x, y)[is_clear], highest[is_clear], atol=0.1)


def test_a_vehicle_beside_its_road_stays_under_a_bridge(tmp_path):
    u = np.arange(1801) * 0.1
    phi = np.clip((u - 40) / 20, 0, 1.5 * np.pi)  # a loop that crosses its own start, at x = 20
    slope = np.where((u > 40) & (u < 130), 6 / 90, 0)
    source = load(
        write_crg(tmp_path / "a.crg", np.zeros((1801, 9)), 0.1, EVEN, phi=phi, slope=slope)
    )
    y = [0.0, -3.0]
    assert heights(source, 20, y, near_z=0.5) == pytest.approx([0, 0])
    assert heights(source, 20, y, near_z=6.5) == pytest.approx([6, 6], abs=0.02)
    assert heights(source, 20, y) == pytest.approx([6, 6], abs=0.02)


@pytest.mark.parametrize("jitter", [0, 3e-3])
def test_hairpins_are_found_in_any_order(tmp_path, jitter):
    rng, u = np.random.default_rng(7), np.arange(20_001) * 0.05
    phi = 1.5 * np.sin(u / 5) + rng.uniform(-jitter, jitter, len(u))
    z = rng.normal(0, 0.01, (len(u), 9))
    source = load(write_crg(tmp_path / "a.crg", z, 0.05, EVEN, phi=phi))
    x, y, z = source.place(0, np.linspace(0, 1000, 50_000), rng.uniform(-2, 2, 50_000))
    np.testing.assert_allclose(heights(source, x, y), z, rtol=0, atol=1e-9)
    y += rng.uniform(-15, 15, len(y))
    order, in_turn = rng.permutation(len(x)), heights(source, x, y)
    assert np.isfinite(in_turn).all()
    assert np.array_equal(heights(source, x[order], y[order]), in_turn[order])


def test_no_shape_leaves_a_hole_in_the_ground(tmp_path):
    rng = np.random.default_rng(8)
    for _ in range(60):
        step, rows = rng.choice([0.02, 0.3, 2.0]), rng.integers(3, 400)
        u, right = np.arange(rows) * step, rng.uniform(-6, 2)
        phi = rng.uniform(0, 7) + rng.uniform(0, 0.7) * np.sin(u / rng.uniform(8, 30))
        z = rng.normal(0, 0.01, (rows, 2))
        source = load(write_crg(tmp_path / "a.crg", z, step, [right, right + 4], phi=phi))
        u, v = rng.uniform([0, right], [u[-1], right + 4], (20_000, 2)).T.copy()
        x, y, z = source.place(0, u, v)
        np.testing.assert_allclose(heights(source, x, y), z, rtol=0, atol=1e-9)
        aside = rng.uniform(0, 15, len(u)) * np.exp(7j * rng.random(len(u)))
        assert np.isfinite(heights(source, x + aside.real, y + aside.imag)).all()


@pytest.mark.parametrize(("v", "offset"), [([-3, 1.5], 0), ([0, 4], 2), ([-0.5, 2.5], 1)])
def test_the_route_stays_on_the_data(tmp_path, v, offset):
    source = load(bend(tmp_path / "a.crg", 50, 100, v=v, road={"start_u": 730}))
    route = source.route()
    points = [point_at(source, *place) for place in zip(route.x, route.y, strict=True)]
    assert [point.t for point in points] == pytest.approx([offset] * len(points), abs=1e-6)
    assert (points[0].s, points[-1].s) == pytest.approx((730, 830))
    assert route.distance[[0, -1]] == pytest.approx([0, 100 * (1 - offset / 50)], abs=0.01)


def test_cross_sections_have_the_modifiers(tmp_path):
    z, mods = np.arange(27).reshape(3, 9), {"scale_z_grid": 2, "scale_width": 3, "scale_length": 4}
    step, v, found = load(write_crg(tmp_path / "a.crg", z, 0.5, UNEVEN, mods=mods)).cross_sections()
    assert (step, v.tolist(), found.tolist()) == (2, (3 * UNEVEN).tolist(), (2 * z).tolist())


def refer(path, name, options=None, mods=None):
    text = f"$ROAD_CRG_FILE\n {name}\n$\n"
    path.write_text(section("ROAD_CRG_OPTS", options) + section("ROAD_CRG_MODS", mods) + text)
    return path


def test_the_outermost_options_and_modifiers_hold(tmp_path):
    data = rough_road(tmp_path / "c.crg", options={"border_mode_u": 3}, mods={"scale_width": 2})
    middle = refer(tmp_path / "b.crg", data, options={"border_mode_v": 4}, mods={"refpoint_x": 3})
    outer = refer(tmp_path / "a.crg", middle, mods={"scale_z_grid": 2})
    assert_like_c_library(outer)
    digests = {str(p): hashlib.sha256(p.read_bytes()).hexdigest() for p in (data, middle, outer)}
    assert load(outer).hashes == digests


@pytest.mark.parametrize(
    "name",
    ["in/my à.crg", "in\\my à.crg", "C:\\lab\\b.crg", "in/\n my à.crg ! split", "$ROADS/my à.crg"],
)
def test_references_are_found_from_their_file(tmp_path, monkeypatch, name):
    (tmp_path / "in").mkdir()
    monkeypatch.setenv("ROADS", str(tmp_path / "in"))
    data = rough_road(tmp_path / ("b.crg" if "lab" in name else "in/my à.crg"))
    assert str(data) in load(refer(tmp_path / "a.crg", name)).hashes


def test_references_are_only_to_local_files_and_come_to_an_end(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name in ("pipe", "https://roads.invalid/b.crg", "gone.crg", ".", "x" * 5000, "a\0b"):
        with pytest.raises(InputError, match=r"a\.crg:2: .* is not a local file"):
            load(refer(tmp_path / "a.crg", name))
    refer(tmp_path / "b.crg", "a.crg")
    with pytest.raises(InputError, match=r"b\.crg:2: .* leads back"):
        load(refer(tmp_path / "a.crg", "b.crg"))
    for number in range(20):
        refer(tmp_path / f"{number}.crg", f"{number + 1}.crg")
    with pytest.raises(InputError, match="more than 16 files"):
        load(tmp_path / "0.crg")


def swap(old, new):
    return lambda content: content.replace(old, new, 1)


@pytest.mark.parametrize(
    ("form", "change"),
    [
        ("LRFI", lambda content: content.replace(b"\n", b"\r\n")),
        ("LRFI", lambda content: b"\xef\xbb\xbf" + content.replace(b"\n", b"  \r")),
        ("LDFI", lambda content: content.rstrip()),
        ("LDFI", lambda content: content.upper() + b"\n\n"),
        ("KRBI", swap(b"$\n$KD_DEFINITION\n#:KRBI", b"* comment\n$kd_definition ! K\xf6ln")),
        ("KRBI", swap(b"increment = 0.25", b"increment\t=2.5D-001")),
        ("KRBI", swap(b"reference_line_end_u", b"* no end")),
        ("KRBI", lambda content: content[:-40]),  # no padding
    ],
)
def test_other_spellings_read_alike(tmp_path, form, change):
    path = rough_road(tmp_path / "a.crg", form=form)
    expected = load(path).place(0, U + 100, np.sin(U))
    path.write_bytes(change(path.read_bytes()))
    assert np.array_equal(load(path).place(0, U + 100, np.sin(U)), expected)


@pytest.mark.parametrize(
    ("form", "damage", "message"),
    [
        ("KRBI", lambda content: content[:-5], "bytes of binary data"),
        ("KRBI", lambda content: content[:-80], "bytes of binary data"),
        ("KDBI", lambda content: content + b"\0" * 160, "bytes of binary data"),
        ("KRBI", lambda content: content[:-999] + b"\r" + content[-999:], "bytes of binary data"),
        ("KRBI", lambda content: content[:-999] + content[-998:] + b"\0", "damaged"),
        (
            "KRBI",
            lambda content: content[:-400] + b"\x7f\0\0\0" + content[-396:],
            "row 73 has a phi",
        ),
        ("KRBI", swap(b"end_u = 120.0", b"end_u = 119.75"), "data after the 80 rows"),
        ("KRBI", swap(b"end_u = 120.0", b"end_u = 99999999"), "bytes of binary data"),
        ("KRBI", swap(b"end_u = 120.0", b"end_u = 20"), "past the start"),
        ("KRBI", lambda content: content[:300], "neither data"),
        ("KRBI", lambda content: b"", "neither data"),
        ("LRFI", lambda content: content[:-3], r"a\.crg:\d+: has 18 characters"),
        ("LRFI", lambda content: content[:-21], "middle of a row"),
        ("LRFI", lambda content: content[:-102], "has 80 rows .* make 81"),
        ("LRFI", lambda content: content[:-22] + content[-21:], "has 100 characters"),
        ("LRFI", swap(b"  0.700000", b"  0,700000"), r"a\.crg:\d+: '0,700000' is not a number"),
        ("LRFI", swap(b"  0.704166", b" *missing*"), "row 2 has a phi of nan"),
        ("LRFI", swap(b"  0.708332", b"  3.708332"), "doubles back at row 3"),
        ("LRFI", swap(b"increment = 0.25", b"increment = 0"), r"a\.crg:5: .*INCREMENT must be"),
        ("LRFI", swap(b"start_x = 30", b"start_x = nan"), "START_X must be a number"),
        ("LRFI", swap(b"v_left = 2.0", b"v_left = 3"), "end at v = 2, but"),
        ("LRFI", swap(b"section 4", b"section 3"), "number the long sections"),
        ("LRFI", swap(b"section 4", b"section at v = 0"), "use one way"),
        ("LRFI", swap(b"phi,rad", b"phi,deg"), "must be rad"),
        ("LRFI", swap(b"#:LRFI", b"#:XYZ"), "format must be"),
        ("LRFI", lambda content: b"$ROAD_CRG_OPTS\nborder_mode_u=2.5\n" + content, "whole number"),
    ],
)
def test_damage_is_refused(tmp_path, form, damage, message):
    path = rough_road(tmp_path / "a.crg", form=form)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        load(path)


def test_the_belgian_block_without_its_cr_lf_pairs_is_refused(shared, tmp_path):
    """A published copy has this damage, and the C library reads heights of 3e9 m from it."""
    content = (shared / "opencrg/belgian_block.crg").read_bytes()
    (tmp_path / "a.crg").write_bytes(content.replace(b"\r\n", b"\n"))
    with pytest.raises(InputError, match=r"bytes of binary data .* take 1369440"):
        load(tmp_path / "a.crg")


def test_a_huge_file_is_refused_unread(tmp_path):
    os.truncate(path := rough_road(tmp_path / "a.crg"), crg_file.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 2000 MB"):
        load(path)


def test_a_mistyped_key_is_reported(tmp_path):
    (warning,) = load(rough_road(tmp_path / "a.crg", mods={"scale_z": 2})).warnings
    assert "'SCALE_Z' is no key of $ROAD_CRG_MODS" in warning
