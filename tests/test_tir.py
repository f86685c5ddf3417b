"""Reading tyre property files."""

import math

import pytest
from tir_files import CAR, tir_text, tyre_of

from jounce.core.errors import InputError
from jounce.models.vehicle.tyres.describe import describe_tir
from jounce.models.vehicle.tyres.spring import spring_table


@pytest.fixture
def read(tmp_path):
    def read(text=None, **keys):
        (tmp_path / "t.tir").write_bytes((text or tir_text()).encode())
        return tyre_of({"tir": tmp_path / "t.tir", **keys})

    return read


def test_units_come_from_the_file(read):
    inch, pound, degree = 0.0254, 4.4482216152605, math.pi / 180
    sizes = {
        **dict.fromkeys(["UNLOADED_RADIUS", "WIDTH"], inch),
        **dict.fromkeys(["FNOMIN", "FZMIN", "FZMAX"], pound),
        **dict.fromkeys(["ALPMIN", "ALPMAX", "CAMMIN", "CAMMAX"], degree),
        **dict.fromkeys(["LONGVL", "VXLOW"], inch / 1e-3),
        "VERTICAL_STIFFNESS": pound / inch,
        "VERTICAL_DAMPING": pound * 1e-3 / inch,
        "IP_NOM": pound / inch**2,
    }
    units = {"LENGTH": "inch", "FORCE": "pound_force", "ANGLE": "Degrees", "TIME": "millisecond"}
    entries = CAR | {"IP_NOM": 2e5}
    converted = {name: value / sizes.get(name, 1) for name, value in entries.items()}
    found, si = (
        read(text).model_dump() for text in (tir_text(converted, units), tir_text(entries))
    )
    assert found.pop("coefficients") == pytest.approx(si.pop("coefficients"))
    assert found == pytest.approx(si)


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        str.lower,
        lambda text: text.replace(" ", "\t").replace("$", "!"),
        lambda text: text.replace("4000.0", "4.0D+003").replace("0.32", "0,32"),
        lambda text: text + "MFSAFE3 =\n[SHAPE]\n{radial width}\n1.0 0.0\n(COMMENTS)\n'a = b'",
    ],
)
def test_other_spellings_read_alike(read, respell):
    assert read(respell(tir_text())) == read()


@pytest.mark.parametrize(
    ("entries", "tail", "message"),
    [
        ({"FITTYP": 61}, "", r"t.tir:\d+: FITTYP: marks MF-Tyre 6 .* export"),
        ({"PKY4": 1.7}, "", "PKY4: marks MF-Tyre 6"),
        ({"PROPERTY_FILE_FORMAT": "PAC89"}, "", "'PAC89' is another model"),
        ({"PKY1": 19}, "", r"t.tir:\d+: PKY1: must be negative"),
        ({"PCX1": 0}, "", "PCX1: is missing or zero"),
        ({"LMUY": 0}, "", "LMUY: must be above zero"),
        ({"PDX1": "nan"}, "", r"t.tir:\d+: PDX1: 'NAN' is not a number"),
        ({"TYRESIDE": "inner"}, "", "TYRESIDE: must be one of LEFT"),
        ({"UNLOADED_RADIUS": 320}, "", "radius"),
        ({"VERTICAL_STIFFNESS": 0}, "", "stiffness: is missing"),
        ({}, "FNOMIN = 5000", "FNOMIN: is also at line"),
        ({}, "?LMUX = 0.5", "expected `NAME = value`"),
        ({}, "LMUX 0.5", "expected `LMUX = value`"),
        ({}, "[UNITS]\nFORCE = 'kg'", "FORCE: the unit 'kg' does not fit"),
        ({}, "[DEFLECTION_LOAD_CURVE]\n0.02 100\n0.01 200", "must rise"),
        ({}, "[BOTTOMING_CURVE]\n0.02", "expected a deflection and a load"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(read, tmp_path, entries, tail, message):
    with pytest.raises(InputError, match=message):
        read(tir_text(CAR | entries, tail=tail))
    with pytest.raises(InputError, match=message):
        describe_tir(tmp_path / "t.tir")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"tir": "absent.tir"}, "tir: absent.tir: does not exist"),
        ({"pressure": "2 bar"}, "pressure: .* nominal_pressure"),
        ({"pressure": "30 bar", "nominal_pressure": "30 psi"}, "check both units"),
        ({"sliding_share": 0.5}, "follows from the Magic Formula"),
        ({"coefficients": {"lmuu": 1}}, "did you mean 'lmu"),
        ({"coefficients": {"lky": -1}}, "coefficients: LKY: must be above zero"),
        ({"fricton": 1}, "did you mean 'friction'"),
    ],
)
def test_bad_keys_beside_it_are_refused(read, keys, message):
    with pytest.raises(InputError, match=message):
        read(**keys)


def test_any_coefficient_may_be_wild_without_a_traceback(read):
    for name in CAR:
        for value in (0, -1e9, 1e9):
            try:
                tyre = read(tir_text(CAR | {name: value}))
            except InputError:
                continue
            assert tyre.cornering_stiffness > 0


def test_the_resolved_tyre_reads_back_as_itself(read):
    tyre = read(coefficients={"lmuy": "80 %"}, nominal_pressure="2 bar", pressure="2.5 bar")
    assert tyre.friction == pytest.approx(0.8)
    assert tyre_of(tyre.model_dump(mode="json", exclude_none=True)) == tyre
    assert tyre_of(tyre.model_dump()) == tyre


def test_a_range_that_the_fit_cannot_keep_is_narrowed(read):
    fit = read(tir_text(CAR | {"FZMAX": 39_000, "CAMMAX": 1, "PDY3": 4})).coefficients
    assert 20_000 < fit["FZMAX"] < 4000 * (1 + 1 / 0.15)
    assert 0.4 < fit["CAMMAX"] < 0.5


def test_the_load_curve_sets_the_stiffness_and_the_rim_adds_to_it(read):
    tyre = read(tir_text(tail="[DEFLECTION_LOAD_CURVE]\n{pen fz}\n0 0\n.01 1000\n.03 7000"))
    assert tyre.vertical_stiffness == pytest.approx(4000 / 0.02)
    table = spring_table(4000, 400_000, tyre.load_curve, [(0, 0), (0.1, 0), (0.2, 1e6)])
    assert [row[0] for row in table] == pytest.approx([0, 0.005, 0.015, 0.1, 0.2])
    assert [row[1] for row in table] == pytest.approx([0, 1000, 7000, 58_000, 1_118_000])


def test_the_description_says_what_was_guessed(shared):
    text = describe_tir(shared / "vehicles" / "335_65R22_5_G275MSA_40psi.tir")
    for part in ("16929 N", "2.7 bar", "friction 0.71", "ellipse", "mirrored", "no relaxation"):
        assert part in text
