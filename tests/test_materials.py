"""The material library, and the roughness that materials and grounds add."""

import numpy as np
import pytest
import yaml
from scenarios import FLAT, scenario
from scipy.signal import welch
from surfaces import NAMES, Dressed, answers

import jounce
from jounce.core.errors import InputError
from jounce.rt.replay import replay
from jounce.rt.scenario import load_scenario
from jounce.terrain.ground import Ground, GroundSpec
from jounce.terrain.iri import iri
from jounce.terrain.materials import Library, load_materials

RECORDED_ORDER = """asphalt concrete wet-asphalt gravel packed-snow ice worn-asphalt
rough-red-asphalt patch cracked-asphalt cobblestone brick grass dirt steel wood"""
DISTANCE = np.arange(0, 8000, 0.05)


def ground(**keys):
    return Ground.from_spec(GroundSpec(**keys))


def along(ground, degrees, distance=DISTANCE):
    heading = np.radians(degrees)
    return ground.height(5e5 + distance * np.cos(heading), -4e6 + distance * np.sin(heading))


def test_the_numbers_in_recordings_keep_their_meaning():
    assert NAMES[:16] == RECORDED_ORDER.split()
    assert [Library().paving(name).grip for name in NAMES[:6]] == [1, 1, 0.7, 0.65, 0.3, 0.12]


@pytest.mark.parametrize("name", ["asphalt", "concrete", "wet-asphalt", "ice"])
def test_a_smooth_material_leaves_the_source_alone(name):
    bare = ground(flat=name)
    assert bare.stage is bare.source.stage


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("Asphalt", "asphalt"),
        ("spec_concrete_3d", "concrete"),
        (" GRASS ", "grass"),
        ("asphalt, wet", "wet-asphalt"),
        ("OldAsphalt02", "worn-asphalt"),
        ("cobble stone", "cobblestone"),
        ("asphalt_patch", "patch"),
        ("ice on asphalt", "ice"),
        ("service", None),
        ("42", None),
        ("", None),
    ],
)
def test_a_road_files_code_is_recognised(code, name):
    assert Library().recognise(code) == (name and Library().paving(name))


def test_a_user_overrides_and_inherits():
    own = {
        "Gravel": {"friction": "50 %", "sound": {"level": 9}},
        "shale": {"like": "gravel", "appearance": {"colour": "A0522D"}, "codes": ["42"]},
    }
    library, standard = Library(load_materials({"materials": own})), Library().materials["gravel"]
    shale = library.materials["shale"]
    assert library.names == [*NAMES, "shale"]
    assert library.recognise("42") == (len(NAMES), 0.5)
    assert library.recognise("unpaved") == (NAMES.index("gravel"), 0.5)
    assert (shale.sound.level, shale.sound.cutoff) == (9, standard.sound.cutoff)
    assert (shale.appearance.colour, shale.roughness) == ("#a0522d", standard.roughness)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("like: gravl", r"lab.yaml:3: materials.shale.like: .* did you mean 'gravel'"),
        ("roughness: 3", r"lab.yaml:3: materials.shale.roughness: must be less"),
        ("appearance:\n      colour: #aabbcc", r"lab.yaml:4: .*colour: .* in quotes"),
    ],
)
def test_a_bad_library_names_its_line(tmp_path, entry, message):
    (tmp_path / "lab.yaml").write_text(f"materials:\n  shale:\n    {entry}\n")
    with pytest.raises(InputError, match=message):
        load_scenario(scenario({**FLAT, "materials": str(tmp_path / "lab.yaml")}))


def test_a_recording_replays_without_its_library_file(tmp_path):
    library, file, out = tmp_path / "lab.yaml", tmp_path / "s.yaml", tmp_path / "run.arrow"
    library.write_text("materials:\n  shale: {like: gravel, roughness: 2 mm}\n")
    features = [{"kind": "pothole", "at": 4, "track": "left", "every": 3, "scatter": 1}]
    dressed = {"flat": "shale", "materials": "lab.yaml", "roughness": {"iri": 2}}
    file.write_text(yaml.safe_dump(scenario({**dressed, "features": features}, duration=1)))
    run = jounce.simulate(file, out=out)
    library.unlink()
    assert set(run["wheel.3r.material"]) == {len(NAMES)}
    assert replay(out) == (2000, [], None)


@pytest.mark.parametrize("heading", [0, 7.6, 25.6, 45, 90, 97.6, 200])
def test_added_roughness_has_its_spectrum_and_iri_in_any_direction(heading):
    heights = along(ground(**FLAT, roughness={"class": "B"}), heading)
    wavenumber, density = welch(heights, 20, nperseg=2**13)
    ratio = density / (64e-6 * (wavenumber.clip(1e-9) / 0.1) ** -2)
    for low, high, within in [(0.011, 0.09, 0.15), (0.09, 1.4, 0.07), (1.4, 2.83, 0.2)]:
        assert ratio[(wavenumber > low) & (wavenumber < high)].mean() == pytest.approx(
            1, abs=within
        )
    heights = along(ground(**FLAT, roughness={"iri": 1.7, "seed": 5}), heading)
    assert iri(DISTANCE, heights) == pytest.approx(1.7, rel=0.03)


def test_a_seed_picks_the_surface():
    first, again, other = (
        along(ground(**FLAT, roughness={"iri": 2, "seed": seed}), 0) for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert abs(np.corrcoef(np.diff(first), np.diff(other))[0, 1]) < 0.05


def test_a_materials_roughness_is_its_rms_height_and_has_no_step_where_a_table_wraps():
    heights = along(ground(flat="gravel"), 30, np.arange(0, 4000, 0.005))
    assert heights.std() == pytest.approx(0.003, rel=0.05)
    bends = np.diff(heights, 2)
    assert np.abs(bends).max() < 6 * bends.std()


def test_a_rough_lane_meets_a_smooth_one_without_a_step():
    road, s = Dressed(left="cobblestone"), np.arange(0, 500, 0.1)
    assert not road(s, -0.01).height.any()
    assert np.abs(road(s, 0.001).height).max() < 1e-6
    assert road(s, 0.31).height.std() == pytest.approx(0.005, rel=0.1)


def test_a_point_that_is_nowhere_gets_no_height():
    rough = ground(flat="gravel", features=[{"kind": "ruts"}])
    assert np.isnan(answers(rough.stage, [np.nan, np.inf, 0], [0, 0, np.nan]).height).all()
