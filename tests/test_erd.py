"""ERD files in each of their layouts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import jounce
from jounce.terrain.profile import read_profile

COUNTS = np.array([[10, -20], [125, 40], [-30, 60]])
EXPECTED = [[0, 0.5, 1], [0.001, 0.0125, -0.003], [-0.002, 0.004, 0.006]]
HEAD = """ERDFILEV2.00
2, 3, -1, 1, 5, 0.5, -1,
SHORTNAMLElev.  RElev.
UNITSNAMmm      mm
XUNITS  m
"""
BODY = "END\n1 -2\n12.5 4\n-3 6\n"
CLEAN = HEAD + BODY


def write(tmp_path, text, data=None):
    path = tmp_path / "road.erd"
    path.write_bytes(text.encode())
    if data is not None:
        path.with_suffix(".bin").write_bytes(data)
    return path


def binary_head(keynum, counts="3, 1, 24"):
    return HEAD.replace("3, -1, 1, 5", f"{counts}, {keynum}") + "GAIN    0.1, 0.1\nEND\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n") + "\x1a",
        CLEAN.lower(),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("2, 3,", "2, -1,"),
        CLEAN.replace("LElev.  RElev.", " left right").replace("mm      mm", "\tmm\tmm"),
        CLEAN.replace("LElev.  RElev.", "Track 1 Track 2"),
        CLEAN.replace("SHORTNAMLElev.  RElev.", "TITLE   From the END of the bridge"),
        CLEAN.replace("SHORTNAMLElev.  RElev.", f"LONGNAME{'Left Elevation':32}Right Elevation"),
        CLEAN.replace("LElev.  RElev.", "LElev.\n&16     RElev."),
        CLEAN.replace("0.5, -1", "50, -1").replace("XUNITS  m", "XUNITS  cm"),
        HEAD.replace("LElev.  RElev.", "RElev.  LElev.") + "END\n-2 1\n4 12.5\n6 -3\n",
        HEAD + "END\n1,-2,\n12.5,4,\n-3,6,\n",
        HEAD + "END\n1 -2 12.5 4\n-3 6\n",
        HEAD + "END\n0.1D+01 -0.2D+01\n0.125D+02 4\n-3 6\n",
        HEAD + "FORMAT  (2F5.2)\nEND\n 1.00-2.00\n12.50 4.00\n-3.00 6.00\n",
        HEAD + "GAIN    0.5 2\nOFFSET  1, -2\nEND\n0 0\n23 3\n-8 4\n",
        HEAD.replace("1, 5,", "1, 15,") + "END\n1 12.5 -3\n-2 4 6\n",
        "ERDFILEV2.00\n2,3,-1,1,5,0.5,-1\nEND\n.001 -.002\n.0125 .004\n-.003 .006",
        "ERDFILEV2.00\n3,3,-1,1,5,0.5,-1,\nUNITSNAMmm      mm      mm\nXUNITS  m\n"
        "END\n1 -2 9\n12.5 4 9\n-3 6 9\n",
        "ERDFILEV2.00\n3,3,-1,1,5,0.5,-1,\nSHORTNAMSpeed   LElev.  RElev.\n"
        "UNITSNAMkm/h    mm      cm\nXUNITS  m\nEND\n80 1 -.2\n80 12.5 .4\n80 -3 .6\n",
    ],
)
def test_text_reads_the_same_however_it_is_laid_out(tmp_path, text):
    np.testing.assert_allclose(read_profile(write(tmp_path, text))[0], EXPECTED, atol=1e-15)


@pytest.mark.parametrize("counts", ["3, 1, 24", "-1, -1, 8"])
@pytest.mark.parametrize(
    ("keynum", "kind", "order"),
    [(0, "<i2", "C"), (1, "<f4", "C"), (10, "<i2", "F"), (11, "<f4", "F")],
)
def test_binary_data_is_read_from_beside_the_header(tmp_path, counts, keynum, kind, order):
    path = write(tmp_path, binary_head(keynum, counts), COUNTS.astype(kind).tobytes(order))
    np.testing.assert_allclose(read_profile(path)[0], EXPECTED, atol=1e-15)


@pytest.mark.parametrize(
    ("names", "tracks"), [("L_ELE   R_ELE", [1, 2]), ("R_ELE", [2, 2]), ("Track", [1, 1])]
)
def test_a_channel_of_distances_stands_in_for_xunits(tmp_path, names, tracks):
    """The layout of TruckSim's profiles: six numbers, and one sample in each record."""
    columns = np.transpose(EXPECTED)[:, [0, *set(tracks)]] * 1000
    count = columns.shape[1]
    text = f"ERDFILEV2.00\n{count},3,3,{4 * count},1,0.05\nSHORTNAMDIST    {names}\n"
    text += f"UNITSNAM{'mm      ' * count}\nEND\n"
    profile, _ = read_profile(write(tmp_path, text, columns.astype("<f4").tobytes()))
    np.testing.assert_allclose(profile, np.take(EXPECTED, [0, *tracks], axis=0))


def test_names_continue_past_column_1000(tmp_path):
    text = (
        "ERDFILEV2.00\n126,3,-1,1,5,0.5\nSHORTNAM"
        + "Speed   " * 123
        + "Ax\n&1000   LElev.  RElev.\n"
    )
    rows = "".join(f"{'0 ' * 124}{left} {right}\n" for _, left, right in np.transpose(EXPECTED))
    np.testing.assert_allclose(read_profile(write(tmp_path, f"{text}END\n{rows}"))[0], EXPECTED)


def test_the_last_record_may_be_filled_up(tmp_path):
    path = write(tmp_path, binary_head(0, "3, 2, 8"), COUNTS.astype("<i2").tobytes() + bytes(4))
    np.testing.assert_allclose(read_profile(path)[0], EXPECTED, atol=1e-15)


def test_the_digest_covers_the_binary_data(tmp_path):
    digests = {
        read_profile(write(tmp_path, binary_head(0), (COUNTS + shift).astype("<i2").tobytes()))[1]
        for shift in (0, 1)
    }
    assert len(digests) == 2


def test_one_track_in_feet_and_inches_is_a_ground(tmp_path):
    text = "ERDFILEV2.00\n1,3,3,1,5,1.0,-1\nUNITSNAMin\nXUNITS  ft\nXSTART  100\nEND\n0\n1\n3\n"
    ground = jounce.Ground.open(write(tmp_path, text))
    np.testing.assert_allclose(ground.height(101.5 * 0.3048, [-1, 1]), 2 * 0.0254)


@pytest.mark.parametrize(
    ("text", "data", "message"),
    [
        ("0,0\n1,0\n", None, "erd:1: an ERD file starts with"),
        (HEAD, None, "erd: has no line END"),
        (HEAD + "END\n", None, "erd:6: no numbers follow"),
        (CLEAN.replace("2, 3, -1, 1, 5", "2, 3"), None, "erd:2: expected channels"),
        (CLEAN.replace("2, 3,", "0, 3,"), None, "erd:2: has 0 channels"),
        (CLEAN.replace("1, 5,", "1, 7,"), None, "erd:2: KEYNUM is 7"),
        (CLEAN.replace("0.5, -1", "0, -1"), None, "erd:2: the step is 0"),
        (CLEAN.replace("-3 6\n", ""), None, "erd: holds 4 numbers, but .* need 6"),
        (CLEAN.replace("12.5", "12,5"), None, "erd: holds 7 numbers"),
        (CLEAN.replace("12.5", "****"), None, "erd:8: .* is not all numbers"),
        (CLEAN.replace("12.5", "NaN"), None, "erd: sample 2: channel 1 is not a number"),
        (CLEAN.replace("12.5", "-9999"), None, "erd: sample 2: -9999 marks missing data"),
        (CLEAN.replace("mm      mm", "mm      kg"), None, "erd:4: UNITSNAM: the unit 'kg'"),
        (CLEAN.replace("mm      mm", "m       m"), None, "units look wrong; check UNITSNAM"),
        (CLEAN.replace("XUNITS  m", "XUNITS  sec"), None, "erd:5: XUNITS: the unit 'sec'"),
        (CLEAN.replace("XUNITS  m\n", ""), None, "erd:4: a unit is missing"),
        (CLEAN.replace("RElev.", "Rihgt"), None, "erd:3: cannot tell which"),
        (CLEAN.replace("LElev.  RElev.", "Rechts  Links"), None, "erd:3: cannot tell which"),
        (HEAD + "GAIN    2\n" + BODY, None, "erd:6: GAIN holds '2'"),
        (binary_head(1), None, "erd:2: .*there is no road.bin"),
        (binary_head(1), bytes(20), "bin: holds 5 numbers"),
        (binary_head(1), bytes(23), "bin: ends within a number"),
        (binary_head(0), bytes(24), "bin: holds 12 numbers"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(tmp_path, text, data, message):
    with pytest.raises(jounce.InputError, match=message):
        read_profile(write(tmp_path, text, data))


@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.text("019.,-e &\n\xa0END", max_size=6))
def test_no_damage_crashes_the_reader(tmp_path_factory, start, cut, text):
    path = write(tmp_path_factory.getbasetemp(), CLEAN[:start] + text + CLEAN[start + cut :])
    try:
        profile = read_profile(path)[0]
    except jounce.InputError:
        return
    assert np.isfinite(profile).all()
    assert (np.diff(profile.distance) > 0).all()
