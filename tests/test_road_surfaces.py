"""OpenCRG on OpenDRIVE roads, junctions and objects, against closed forms."""

import os
import re

import numpy as np
import pytest
from crg_files import write_crg

import jounce
from jounce.core.errors import InputError
from jounce.terrain.opendrive import surfaces
from jounce.terrain.query import Probe, fill_heights

pytestmark = pytest.mark.filterwarnings("ignore:.*<CRG>")  # `source.warnings` is checked

HEADING, GRADE, ORIGIN = 0.5, 0.02, 100 + 40j
ALONG = np.exp(1j * HEADING)
LANE = '<lane id="{}" type="driving"><width sOffset="0" a="4" b="0" c="0" d="0"/></lane>'


def road(inside="", name=1, origin=ORIGIN, shape="<line/>", junction=-1):
    """60 m long, and rising from z = 1."""
    return f"""<road id="{name}" length="60" junction="{junction}">
      <planView><geometry s="0" x="{origin.real}" y="{origin.imag}" hdg="{HEADING}" length="60">
        {shape}</geometry></planView>
      <elevationProfile><elevation s="0" a="1" b="{GRADE}" c="0" d="0"/></elevationProfile>
      <lanes><laneSection s="0"><left>{LANE.format(1)}</left><center><lane id="0"/></center>
        <right>{LANE.format(-1)}</right></laneSection></lanes>{inside}</road>"""


def surface(*attributes):
    return f"<surface>{''.join(f'<CRG {each}/>' for each in attributes)}</surface>"


def saddle(u, v):
    """Bilinear, so that interpolation is exact, and unlike itself when mirrored."""
    return 0.5 + 0.004 * u + 0.02 * v + 0.001 * u * v


def write_saddle(path, first=-40, **more):
    u, v = np.arange(first, 41), np.arange(-6, 7)
    more["road"] = {"start_u": first} | more.get("road", {})
    return write_crg(path, saddle(u[:, None], v), 1, v, **more)


@pytest.fixture
def network(tmp_path):
    """Opens these elements, beside a.crg: a saddle with a place, a slope and a bank of its own."""
    own = {"start_x": 7, "start_y": 3, "start_phi": 0.3, "end_phi": 0.3, "start_z": 0.7}
    write_saddle(tmp_path / "a.crg", road=own | {"start_s": 0.01, "start_b": 0.03})

    def open_network(*elements):
        path = tmp_path / "a.xodr"
        path.write_text(f"<OpenDRIVE><header/>{''.join(elements)}</OpenDRIVE>")
        return jounce.Ground.open(path)

    return open_network


def whole(from_start):
    """The height of a.crg, at a place in the axes of its start."""
    along, v = from_start.real, from_start.imag
    return saddle(along - 40, v) + 0.7 + 0.01 * along + 0.03 * v


S, T = np.random.default_rng(0).uniform([0, -3.9], [60, 3.9], (500, 2)).T
PLACES, BARE = ORIGIN + ALONG * (S + 1j * T), 1 + GRADE * S
COVERED, RANGE = (S > 10) & (S < 40), 'file="a.crg" sStart="10" sEnd="40"'


def answers(ground, places, name):
    probe, found = Probe(ground=ground.stage), []
    for place in places:
        fill_heights(probe, *np.array([[place.real], [place.imag], [np.nan], [0.0]]))
        found.append(getattr(probe.point, name))
    return np.array(found)


def assert_surface(ground, expected, places=PLACES):
    def height(step):
        return ground.height((places + step).real, (places + step).imag)

    np.testing.assert_allclose(height(0), expected, rtol=0, atol=1e-6)
    for name, step in (("slope_x", 1e-6), ("slope_y", 1e-6j)):
        slopes = (height(step) - height(-step)) / 2e-6
        np.testing.assert_allclose(answers(ground, places, name), slopes, rtol=0, atol=1e-5)


@pytest.mark.parametrize("mode", ["attached", "attached0"])
@pytest.mark.parametrize(("orientation", "sign"), [("same", 1), ("opposite", -1)])
def test_attached_drops_the_files_own_line(network, mode, orientation, sign):
    offsets = 'sOffset="12" tOffset="-1" zOffset="0.1" zScale="-2"'
    ground = network(road(surface(f'{RANGE} mode="{mode}" orientation="{orientation}" {offsets}')))
    laid = -2 * saddle(sign * (S - 12), sign * (T + 1)) + 0.1 + (mode == "attached") * BARE
    assert_surface(ground, np.where(COVERED, laid, BARE))


def test_attached_follows_a_bend(network):
    ground = network(road(surface(f'{RANGE} mode="attached"'), shape='<arc curvature="0.02"/>'))
    places = ORIGIN + ALONG * 1j * (50 - (50 - T) * np.exp(0.02j * S))
    expected = BARE + COVERED * saddle(S, T)
    np.testing.assert_allclose(ground.height(places.real, places.imag), expected, atol=1e-5)


def test_genuine_starts_on_the_road_and_keeps_its_heights(network):
    offsets = 'sOffset="8" tOffset="1" hOffset="-0.05" zOffset="0.2"'
    ground = network(road(surface(f'{RANGE} mode="genuine" {offsets}')))
    laid = whole((S - 8 + 1j * (T - 1)) * np.exp(0.05j)) + 0.2
    assert_surface(ground, np.where(COVERED, laid, BARE))


def test_genuine_keeps_its_curve(network, tmp_path):
    u, v = np.arange(801) * 0.05, np.array([-12, 12])
    write_crg(tmp_path / "a.crg", saddle(u[:, None], v), 0.05, v, phi=1 + (u - 0.025) / 150)
    ground = network(road(surface(f'{RANGE} mode="genuine" sOffset="5"')))
    from_centre = (S - 5 + 1j * T) * np.exp(0.025j / 150) - 150j
    laid = saddle(150 * np.angle(from_centre * 1j), 150 - np.abs(from_centre))
    found = ground.height(PLACES.real, PLACES.imag)
    np.testing.assert_allclose(found, np.where(COVERED, laid, BARE), rtol=0, atol=1e-6)


def test_global_stays_where_its_file_and_offsets_say(network):
    shift = ORIGIN - (7 + 3j) * np.exp(0.2j)
    offsets = f'xOffset="{shift.real}" yOffset="{shift.imag}" hOffset="0.2"'
    ground = network(road(surface(f'{RANGE} mode="global" {offsets}')))
    assert_surface(ground, np.where(COVERED, whole(S + 1j * T), BARE))


def test_a_files_own_modifiers_count(network, tmp_path):
    mods = {"scale_z_grid": 2, "refpoint_x": 100, "refpoint_y": 40, "refpoint_phi": HEADING}
    write_saddle(tmp_path / "a.crg", first=0, mods=mods)
    laid = 2 * (saddle(S, T) - saddle(0, 0))
    assert_surface(network(road(surface(f'{RANGE} mode="global"'))), np.where(COVERED, laid, BARE))


def test_a_junctions_surface_covers_all_its_roads(network, tmp_path):
    start = {"start_x": 100, "start_y": 40, "start_phi": HEADING, "end_phi": HEADING}
    write_saddle(tmp_path / "a.crg", first=0, road=start)
    roads = road(junction=9), road(name=2, origin=ORIGIN + 9j * ALONG, junction=9)
    crg = surface('file="a.crg" mode="global"')
    ground = network(*roads, f'<junction id="9">{crg}</junction>')
    s, t = S * 0.6, T + 9 * (S > 30)
    assert_surface(ground, saddle(s, np.minimum(t, 6)), ORIGIN + ALONG * (s + 1j * t))


def test_a_junctions_own_reference_line(network):
    end = ORIGIN + 60 * ALONG
    line = f'<geometry s="0" x="{end.real}" y="{end.imag}" hdg="{HEADING + np.pi}" length="60"/>'
    crg = surface('file="a.crg" mode="attached" sStart="20" sEnd="50" sOffset="25"')
    ground = network(
        road(junction=9), f'<junction id="9"><planView>{line}</planView>{crg}</junction>'
    )
    assert_surface(ground, BARE + COVERED * saddle(35 - S, -T))
    with pytest.raises(InputError, match=r"a\.xodr:\d+: <CRG> is in a junction with no <planView>"):
        network(road(junction=9), f'<junction id="9">{crg}</junction>')


def test_friction_replaces_the_lanes_and_leaves_heights(network):
    friction = f'{RANGE} mode="attached0" purpose="friction" zScale="3" zOffset="1"'
    ground = network(road(surface(friction, f'{RANGE} mode="attached"')))
    assert_surface(ground, BARE + COVERED * saddle(S, T))
    assert answers(ground, PLACES, "grip") == pytest.approx(np.where(COVERED, saddle(S, T), 1))


def test_the_road_shows_where_a_grid_has_nothing(network, tmp_path):
    write_saddle(tmp_path / "a.crg", first=20, options={"border_mode_u": 0})
    ground = network(road(surface(f'{RANGE} mode="attached0"')))
    assert_surface(ground, np.where(COVERED & (S > 20), saddle(S, T), BARE))


@pytest.mark.parametrize("hiding", ["", 'hideRoadSurfaceCRG="false"'])
@pytest.mark.parametrize("size", ['length="10" width="4"', 'radius="3"'])
def test_an_object_adds_inside_its_outline(network, tmp_path, hiding, size):
    u, v = np.arange(-8, 9), np.arange(-6, 7)
    write_crg(
        tmp_path / "b.crg",
        np.where(v > 1, np.nan, saddle(u[:, None], v)),
        1,
        v,
        road={"start_u": -8},
    )
    crg = surface(f'file="b.crg" zScale="-0.5" {hiding}')
    thing = f'<objects><object id="1" s="25" t="-1" hdg="0.4" {size}>{crg}</object></objects>'
    ground = network(road(thing + surface(f'{RANGE} mode="attached"')))
    local = (S - 25 + 1j * (T + 1)) * np.exp(-0.4j)
    is_inside = (
        abs(local) < 3 if "radius" in size else (abs(local.real) < 5) & (abs(local.imag) < 2)
    )
    is_there = is_inside & (local.imag < 1)
    assert 10 < is_there.sum() < is_inside.sum()
    texture = (COVERED if hiding else COVERED & ~is_there) * saddle(S, T)
    assert_surface(ground, BARE + texture - 0.5 * is_there * saddle(local.real, local.imag))


def test_a_file_is_read_once_and_hashed(network, tmp_path, monkeypatch):
    read, read_crg = [], surfaces.read_crg
    monkeypatch.setattr(surfaces, "read_crg", lambda path: read.append(path) or read_crg(path))
    first = road(surface(f'{RANGE} mode="attached"'))
    ground = network(first, road(surface('file=".\\a.crg" mode="genuine"'), name=2, origin=0j))
    assert read == [tmp_path / "a.crg"]
    assert str(tmp_path / "a.crg") in ground.hashes


@pytest.mark.parametrize("name", ["gone.crg", "https://roads.invalid/b.crg", "pipe", ""])
def test_what_is_no_local_file_is_left_out(network, tmp_path, name):
    os.mkfifo(tmp_path / "pipe")
    ground = network(road(surface(*[f'file="{name}" mode="attached"'] * 2)))
    (warning,) = ground.source.warnings
    assert re.search(rf"a\.xodr:6: <CRG> '{name}' is not a local file", warning)
    assert_surface(ground, BARE)


def test_a_grid_that_misses_its_range_is_reported(network):
    (warning,) = network(road(surface(f'{RANGE} mode="attached" sOffset="730"'))).source.warnings
    assert "from s = 690 to 770" in warning


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ('file="cut.crg" mode="attached"', r"cut\.crg: .* damaged"),
        ('mode="attached"', r"a\.xodr:6: <CRG> has no file"),
        ('file="a.crg" mode="atached"', "did you mean 'attached'"),
        ('file="a.crg" sStart="9" sEnd="1"', "sEnd before its sStart"),
        ('file="a.crg" zScale="1e30"', "zScale beyond"),
    ],
)
def test_bad_input_is_refused(network, tmp_path, attributes, message):
    (tmp_path / "cut.crg").write_bytes((tmp_path / "a.crg").read_bytes()[:-7])
    with pytest.raises(InputError, match=message):
        network(road(surface(attributes)))


def test_public_networks_load_without_their_grids(shared):
    for name, absent in (("crg_modes", 2), ("roadSurface_patch_crg", 1)):
        warnings = jounce.Ground.open(shared / f"opendrive/{name}.xodr").source.warnings
        assert sum("is not a local file" in line for line in warnings) == absent
