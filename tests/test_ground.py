"""Profiles as people save them, the ground query, and synthetic roads."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, special

import jounce
from jounce.terrain.ground import Ground
from jounce.terrain.ground_spec import GroundSpec
from jounce.terrain.profile import read_profile
from jounce.terrain.roughness import SPACING, synthesise

CLEAN = "distance_m,left_m,right_m\n0,0.001,-0.002\n0.5,0.0125,0.004\n1.5,-0.003,0.006\n"
EXPECTED = [[0, 0.5, 1.5], [0.001, 0.0125, -0.003], [-0.002, 0.004, 0.006]]
BODY = CLEAN.partition("\n")[2]
MILLIMETRES = "0,1,-2\n0.5,12.5,4\n1.5,-3,6\n"


def read(tmp_path, text):
    path = tmp_path / "road.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_profile(path)[0]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        BODY,
        CLEAN.upper(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n,,\n\n"),
        "Route 66, eastbound, 2026\n2026-03-04\n\n" + CLEAN,
        CLEAN.replace("\n", ",a note\n"),
        "Survey of the ring road\n" + BODY,
        "Stra\xdfe\n".encode("latin-1") + CLEAN.encode(),
        "# " + CLEAN + "# the end\n",
        '"distance_m","left_m","right_m"\n'
        '"0","0,001","-0,002"\n'
        '"0,5","0,0125","0,004"\n"1,5","-0,003","0,006"',
        "Station (m),Left [mm],Right [MM]\n" + MILLIMETRES,
        "distance,left,right\nm,mm,mm\n" + MILLIMETRES,
        "x in m,Left track height in mm,RightElevation_mm\n" + MILLIMETRES,
        "distance (m) left (mm) right (mm)\n" + MILLIMETRES.replace(",", " "),
        '"'
        + CLEAN.replace(",", '";"').replace("\n", '"\n"').replace(".", ",").replace(";", ",")[:-1],
        "speed,distance_m,left_m,right_m\n" + "".join(f"9,{row}\n" for row in BODY.split()),
        '"distance" "left" "right"\n'
        + "".join(f'"{n}" {row}\n' for n, row in enumerate(BODY.replace(",", " ").splitlines())),
        "distance right left\n0,-0.002,0.001\n0.5,0.004,0.0125\n1.5,0.006,-0.003\n",
        "# distance_m left_mm right_mm\n" + MILLIMETRES,
        "# distance, left, right\n# sampled at 100 Hz, unfiltered, raw\n" + BODY,
        "Surveyed in May at 80 km/h, from km 12\ndistance,left,right\n" + BODY,
        "Left lane of the road from the station\n" + BODY,
        "X,Z_L,Z_R\n" + BODY,
        "# Ring road survey\n" + BODY,
        "distance,left,right,depth\n" + BODY.replace("\n", ",3\n"),
        "dist_m,z_mm_left,z_mm_right\n" + MILLIMETRES,
        "Distance (m),Elevation (mm) Left,Elevation (mm) Right\n" + MILLIMETRES,
        "Distance [m],Height [mm] (left),Height [mm] (right)\n" + MILLIMETRES,
        "Dist (m),Left Elev (mm),Right Elev (mm),Center Elev (mm)\n"
        + MILLIMETRES.replace("\n", ",7\n"),
        "distance,left,right\n(metres),(millimetres),(millimetres)\n" + MILLIMETRES,
    ],
)
def test_a_profile_reads_the_same_however_it_was_saved(tmp_path, text):
    np.testing.assert_allclose(read(tmp_path, text), EXPECTED, atol=1e-15)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("distance_m,left_m,right_m\n", "no rows"),
        ("distance_m,left_m,right_m\n0,0,0\n", ":2: a profile needs at least two rows"),
        (CLEAN + "2,abc,0\n", ":5: column 2 holds 'abc'"),
        (CLEAN + "2,nan,0\n", ":5: column 2 holds 'nan'"),
        (CLEAN + "2,,0\n", ":5: column 2 is empty"),
        (CLEAN + "2,0\n", ":5: column 3 is empty"),
        (CLEAN + "2,0,0,0\n", ":5: has more than"),
        (CLEAN.replace("\n", ",\n") + "2,0,0,0\n", ":5: has more than"),
        (CLEAN + "1.5,0,0\n", ":5: distance goes from 1.5 m to 1.5 m"),
        (CLEAN.replace("0,0.001", "0,oops"), ":2: column 2 holds 'oops'"),
        (CLEAN.replace("0,0.001,-0.002", "0,,"), ":2: column 2 is empty"),
        (CLEAN.replace("0,0.001", "#N/A,0.001"), ":2: column 1 holds '#N/A'"),
        ("distance_m,left_m,right_m\n0,0,\n1,0,\n", ":2: column 3 is empty"),
        ("distance_m,left_m,rihgt_m\n" + BODY, ":1: cannot tell which"),
        (MILLIMETRES, "units look wrong"),
        ("a,b,c\n" + BODY, ":1: cannot tell which"),
        ("time_s,left_m,right_m\n" + BODY, ":1: cannot tell which"),
        ("distance_m,left_kg,right_m\n" + BODY, ":1: .*'kg'"),
        ("distance_m,left_mm,right\n" + BODY, ":1: .*unit"),
        ("Heights in mm\ndistance,left,right\n" + BODY, ":1: .*unit"),
        ("distance_m;left_m;right_m\n999,5;0,1;0,1\n1.000,0;0,1;0,1\n", ":3: "),
        ("distance_m;left_m;right_m\n1;0,1;0,1\n1.250;0,1;0,1\n", ":3: '1.250' is ambiguous"),
        ("distance,height\n" + BODY, ":1: has 2 names but 3 columns"),
        ("distance,height,\n" + BODY, ":1: has 2 names but 3 columns"),
        ("Weg,Hoehe\n" + BODY, ":1: has 2 names but 3 columns"),
        ("distance m right m left m\n" + BODY, ":1: has 6 names but 3 columns"),
        ("Weg,Links,Rechts\n" + BODY, ":1: .*not recognised: 'Weg', 'Links', 'Rechts'"),
        ("Weg Rechts Links\n" + BODY, ":1: .*not recognised: 'Weg', 'Rechts', 'Links'"),
        ("distance_m,depth_m\n0,0\n1,0.01\n", ":2: cannot tell whether a greater depth is up"),
        ("distance_mm,depth_mm\n0,NaN\n0.5,NaN\n", ":2: column 2 holds 'NaN'"),
        ("x,y,z\n" + BODY, ":1: .*not recognised: 'y'"),
        ("distance_m,left_in,right\n" + BODY, ":1: only some columns have a unit"),
        ("distance_km,left,right\n" + BODY, ":1: only some columns have a unit"),
        ("Units: in\ndistance,left,right\n" + BODY, ":1: mentions 'in'"),
        ("Distances in km\n" + BODY, ":1: mentions 'km'"),
        ("x (m),Left (0.1 mm),Right (0.1 mm)\n" + BODY, ":1: the unit '0.1 mm'"),
        ("x (m),Left (1e-3 m),Right (1e-3 m)\n" + BODY, ":1: the unit '1e-3 m'"),
        ("x_m,left_0.1mm,right_0.1mm\n" + BODY, ":1: the unit '0.1 mm'"),
        ("x_m,left_mm,right_mm\nm,cm,cm\n" + BODY, ":1: the unit 'mm cm'"),
        ('x_m,left_mm,right_mm\n0,980,990\n1,995,999\n2,"1,010","1,005"', ":4: '1,010' is ambig"),
        ('x_m,z_mm\n0.5,995.5\n2,"1,010"', ":3: '1,010' is ambiguous"),
        ("x_m\tz_m\n0\t995\n100\t1,010", ":3: '1,010' is ambiguous"),
        ("x_m;z_mm\n0;1.020\n1;1.010\n2;995", ":3: '1.010' is ambiguous"),
        ("x_m\tz_mm\n0\t1,200\n1\t1,210", ":2: '1,200' is ambiguous"),
        (CLEAN + "2,-9999,0\n3,0,0\n4,0,0\n", ":5: -9999 marks missing data"),
        ("x_m,z_mm\n0,-999\n1,2\n2,1\n3,1\n", ":2: -999 marks missing data"),
        ("x_m,left_mm,right_mm\n0,1,-999\n1,2,-999\n", ":2: -999 marks missing data"),
        (CLEAN + "2,-88,-88\n3,0,0\n4,0,0\n", ":5: the height jumps by 88"),
        ("500000,4100000,100\n500001,4100000.1,100.01\n", ":1: the left and right .* apart"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_bad_profile_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises(jounce.InputError, match=f"road.csv.*{message}"):
        read(tmp_path, text)


@pytest.mark.parametrize(
    "header",
    ["dist_m,z_in_left,z_in_right", 'x (m),Left ("),Right (")', "x in m,left in in,right in in"],
)
def test_inches_are_read_however_they_are_written(tmp_path, header):
    profile = read(tmp_path, f"{header}\n{BODY}")
    np.testing.assert_allclose(profile[1:], np.multiply(EXPECTED[1:], 0.0254))


@pytest.mark.parametrize(
    "text",
    [
        "distance_m,height_m,speed\n0,0.001,15\n0.25,0.002,15\n",
        ",distance_m,height_m\n0,0,0.001\n1,0.25,0.002\n",
        '"distance" "height"\n"1" 0 0.001\n"2" 0.25 0.002\n',
    ],
)
def test_a_single_track_is_found_among_other_columns(tmp_path, text):
    np.testing.assert_allclose(read(tmp_path, text), [[0, 0.25], [0.001, 0.002], [0.001, 0.002]])


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", "."), (";", ","), ("\t", ",")])
@pytest.mark.parametrize(
    ("unit", "distances", "heights"),
    [
        ("m", "0 0.125 0.250 1 1.125", "2.115 2.109 2 2.097 2.100"),
        ("m", "0 1 1.001 2 3", "1.200 1.210 1.205 1.190 1.200"),
        ("mm", "0 0.5 1 1.5 2", "1.125 40.000 1.250 3.500 2.000"),
        ("mm", "0 1 2 3 4", "0.125 1.125 40 3.500 2"),
    ],
)
def test_three_decimals_are_not_thousands(tmp_path, separator, mark, unit, distances, heights):
    rows = [("x_m", f"z_{unit}"), *zip(distances.split(), heights.split(), strict=True)]
    profile = read(tmp_path, "\n".join(map(separator.join, rows)).replace(".", mark))
    written = np.array(rows[1:], float).T
    np.testing.assert_allclose(profile[:2], written * [[1], [1 if unit == "m" else 0.001]])


@pytest.mark.parametrize(
    ("header", "metres"),
    [
        ("Station [ft.],Elevation [in.]", [0.3048, 0.0254]),
        ("Station,Elevation\nft.,mils", [0.3048, 0.0000254]),
        ("Station (US survey ft),Elevation (mil)", [1200 / 3937, 0.0000254]),
    ],
)
def test_american_units(tmp_path, header, metres):
    profile = read(tmp_path, f"{header}\n0,0\n1,1\n")
    assert [profile.distance[1], profile.left[1]] == pytest.approx(metres, rel=1e-9)


def test_a_texture_traces_dropouts_are_bridged(tmp_path):
    profile = read(tmp_path, "distance_mm,depth_mm\n0,1\n0.5,NaN\n1,\n1.5,4\n")
    np.testing.assert_allclose(profile.left, [0.001, 0.002, 0.003, 0.004])


def test_an_error_far_down_a_long_file_names_its_line(tmp_path):
    rows = "".join(f"{row}.000000,0.0000000\r\n" for row in range(60_000))
    with pytest.raises(jounce.InputError, match=":60001: distance goes from 59999"):
        read(tmp_path, rows + "5,0")


def test_a_road_may_pass_through_a_no_data_value(tmp_path):
    assert read(tmp_path, "x_m,z_mm\n0,-990\n1,-999\n2,-1004\n").left[1] == pytest.approx(-0.999)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("a.crg", "OpenCRG.*`opencrg:`"),
        ("a.xodr", "network.*`opendrive:`"),
        ("a.XLSX", "spreadsheet.*CSV"),
        ("a.tif", "map.*CSV"),
        ("a.ppf", "ProVAL.*ERD"),
        ("a.rsp", "binary.*CSV"),
        ("a.bin", "binary.*erd header"),
    ],
)
def test_another_format_is_named_and_not_blamed_on_its_encoding(tmp_path, name, kind):
    (tmp_path / name).write_bytes(b"\0\1\2")
    with pytest.raises(jounce.InputError, match=f"{name}: is .*{kind}"):
        read_profile(tmp_path / name)


@given(st.text(alphabet='0123456789.,;\t \n"-e#xlm(', max_size=60), st.sampled_from(["", CLEAN]))
def test_no_text_crashes_the_reader(tmp_path_factory, text, start):
    try:
        profile = read(tmp_path_factory.getbasetemp(), start + text)
    except jounce.InputError:
        return
    assert np.isfinite(profile).all()
    assert (np.diff(profile.distance) > 0).all()


@pytest.mark.parametrize(
    "name", ["belgian_block_two_track.csv", "sorel_profile_1.txt", "sorel_profile_2.txt"]
)
def test_measured_profiles_are_answered_exactly(shared, name):
    path = shared / "profiles" / name
    is_csv = path.suffix == ".csv"
    distance, *tracks = np.loadtxt(path, delimiter="," if is_csv else None, skiprows=int(is_csv)).T
    ground = jounce.Ground.open(path)
    x = np.append(distance, np.random.default_rng(1).uniform(distance[0], distance[-1], 5000))
    for y, track in [(0.75, tracks[0]), (-0.75, tracks[-1]), (0, np.mean(tracks, axis=0))]:
        np.testing.assert_allclose(
            ground.height(x, y), np.interp(x, distance, track), rtol=0, atol=1e-11
        )
    assert np.isnan(ground.height([distance[0] - 0.01, distance[-1] + 0.01, np.nan], 0)).all()


def test_heights_broadcast(tmp_path):
    read(tmp_path, CLEAN)
    ground = jounce.Ground.open(tmp_path / "road.csv")
    assert ground.height([[0], [0.5]], [1, -1], near_z=0).tolist() == [
        [0.001, -0.002],
        [0.0125, 0.004],
    ]
    assert ground.height(0.5, 1) == 0.0125


@pytest.mark.parametrize(("road_class", "level"), [("a", 16e-6), ("d", 1024e-6)])
def test_a_synthetic_road_has_its_classs_spectrum(road_class, level):
    for track in synthesise(road_class, 20_000, 2.0, seed=3)[1:]:
        wavenumber, density = signal.welch(track, 1 / SPACING, nperseg=16384)
        for low, high in [(0.03, 0.1), (0.1, 0.5), (0.5, 2.7)]:
            band = (wavenumber > low) & (wavenumber < high)
            assert np.mean(density[band] * (wavenumber[band] / 0.1) ** 2) == pytest.approx(
                level, rel=0.05
            )


def test_the_tracks_cohere_as_on_an_isotropic_surface():
    _, left, right = synthesise("c", 100_000, 1.6, seed=3)
    wavenumber, coherence = signal.coherence(left, right, 1 / SPACING, nperseg=16384)
    band = (wavenumber > 0.02) & (wavenumber < 2)
    apart = 2 * np.pi * wavenumber[band] * 1.6
    np.testing.assert_allclose(coherence[band], (apart * special.kv(1, apart)) ** 2, atol=0.08)


def test_a_seed_names_one_road():
    def heights(seed):
        return Ground.from_spec(GroundSpec(iso8608={"class": "B", "seed": seed})).height(
            np.arange(100), 1
        )

    assert (heights(1) == heights(1)).all()
    assert (heights(1) != heights(2)).all()


@pytest.mark.parametrize(
    ("rows", "grade"),
    [
        ("0,0\n1,0\n1.001,0.15\n2,0.15", 0),
        ("0,0\n1,0\n3,0.5", 0),
        ("0,0\n15,0\n15.001,0.15\n30,0.15", 0),
        ("0,0\n15,1.5\n15.001,1.65\n30,3.1499", 0.1),
    ],
)
def test_aprons_continue_the_grade_and_not_an_obstacle(tmp_path, rows, grade):
    read(tmp_path, rows)
    ground = Ground.from_spec(GroundSpec(profile=tmp_path / "road.csv"))
    for x in (-500, 500):
        assert ground.height(x + 1, 0) - ground.height(x, 0) == pytest.approx(grade, abs=1e-6)
