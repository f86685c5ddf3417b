"""`jounce road iri` and `jounce road synth`, called in this process to save their start-up."""

import json
import shlex
from pathlib import Path

import numpy as np
import pycrg
import pytest
from matplotlib.image import imread
from typer.testing import CliRunner

import jounce
from jounce.cli.main import app
from jounce.terrain.synthetic import SyntheticRoad


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def road(line):
    result = CliRunner().invoke(app, ["road", *shlex.split(line)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in line else result.stdout


@pytest.mark.parametrize("command", ["", "iri", "synth"])
def test_help_has_an_example(command):
    assert "Example: jounce road" in road(f"{command} --help")


def test_a_one_track_file_gives_one_track_of_whole_segments(shared):
    path = shared / "profiles" / "sorel_profile_1.txt"
    (track,) = road(f"iri {path} --json")["tracks"]
    assert track["iri"] == pytest.approx(3.3355, rel=1e-4)
    assert track["segments"] == pytest.approx([3.2985, 2.4421, 3.5551, 4.0855, 2.7079], rel=1e-4)
    assert "498 to 518 m 3.943" in " ".join(road(f"iri {path} --segment 20m").split())


def test_a_texture_trace_gives_mpd_and_no_iri(shared):
    path = shared / "profiles" / "captif_texture_station_0.dat"
    (track,) = road(f"iri {path} --json --plot trace.svg")["tracks"]
    assert (track["iri"], track["segments"], track["mpd_valid_segments"]) == (None, [], 10)
    assert track["mpd"] == pytest.approx(3.1689e-3, rel=1e-4)
    assert "<svg" in Path("trace.svg").read_text()


@pytest.mark.parametrize("out", ["road.csv", "road.crg"])
@pytest.mark.parametrize(("iri", "length"), [(0.01, 11), (1.1, 33.33), (3.5, 1000), (50, 100)])
def test_a_written_road_has_its_iri(out, iri, length):
    road(f"synth --iri {iri} --length {length} --out {out} --no-plot")
    tracks = road(f"iri {out} --json")["tracks"]
    assert [track["iri"] for track in tracks] == pytest.approx([iri, iri], rel=0.02)
    assert [len(track["segments"]) for track in tracks] == [length // 100] * 2


def test_pycrg_reads_the_heights_that_were_written():
    road("synth --class D --length 50.1 --seed 7 --track-width 1.6 --out road.crg --no-plot")
    spec = SyntheticRoad.model_validate(
        {"class": "d", "length": 50.1, "seed": 7, "track_width": 1.6}
    )
    distance, left, right = spec.profile()
    data = pycrg.DataSet.open("road.crg", apply_modifiers=True)
    contact = data.create_contact_point()
    for y, track in [(0.8, left), (2, left), (-0.5, right), (0, (left + right) / 2)]:
        heights = contact.xy_to_z_many(distance, np.full_like(distance, y))
        np.testing.assert_allclose(heights, track, rtol=0, atol=1e-7)


def test_a_road_comes_with_a_plot_and_neither_is_overwritten():
    made = road("synth --class b --length 300 --out road.csv --json")
    assert imread(made["plot"]).std() > 0
    for name in ("road.csv", made["plot"]):
        with pytest.raises(jounce.InputError, match=f"{name}: exists already"):
            road("synth --class b --out road.csv")
        Path(name).unlink()


def test_a_crg_gives_each_tracks_iri_and_rut_depth():
    u, v = np.linspace(0, 60, 1201)[:, None], np.linspace(-1, 5, 121)
    ruts = np.interp(v, [0.8, 1.25, 1.7, 2.3, 2.75, 3.2], [0, -0.01, 0, 0, -0.02, 0])
    kerb = 0.12 * (v < 0)
    z = ruts * u / 60 + kerb - 0.025 * v + 0.002 * np.sin(2 * np.pi * u / 6) * (v - 1.25) / 1.5
    pycrg.write("ruts.crg", z, 0.05, v, slope=0.03)
    left, right = road("iri ruts.crg --offset 2 --segment 30 --json")["tracks"]
    assert [left["rut_depth"], right["rut_depth"]] == pytest.approx([0.01, 0.005], abs=1e-6)
    assert [left["max_rut_depth"], right["max_rut_depth"]] == pytest.approx([0.02, 0.01], abs=1e-6)
    assert left["segments"][1] == pytest.approx(1.149 * 4 * 2 / 6, rel=0.01)
    assert right["iri"] < 1e-3
    with pytest.raises(jounce.InputError, match="reaches only from v = -1 to 5 m"):
        road("iri ruts.crg --offset 4.5 --track-width 2")


def test_a_fine_crg_gives_mpd():
    u = np.arange(1001)[:, None] * 0.0005
    pycrg.write("fine.crg", np.cos(2 * np.pi * u / 0.025) * [0.001, 0.002], 0.0005, [-0.05, 0.05])
    tracks = road("iri fine.crg --json")["tracks"]
    assert [track["mpd"] for track in tracks] == pytest.approx([0.002, 0.001], rel=0.01)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("synth --out a.csv", "exactly one of --iri and --class"),
        ("synth --iri 2 --class b --out a.csv", "exactly one of --iri and --class"),
        ("synth --iri 2% --out a.csv", "--iri: '2%' is not an IRI"),
        ("synth --iri 120 --out a.csv", "--iri: .*50"),
        ("synth --class z --out a.csv", "--class: "),
        ("synth --iri 2 --length 5 --out a.csv", "--length: a road needs 11 m"),
        ("synth --iri 2 --track-width 3kg --out a.csv", "--track-width: the unit 'kg'"),
        ("synth --iri 2 --out a.xodr", "a.xodr: .*csv or .crg"),
        ("synth --iri 2 --out a.csv --plot a.bmp", "a.bmp: .*png"),
        ("iri a.csv", "a.csv: does not exist"),
        ("iri a.csv --segment 0", "--segment: is 0 m"),
        ("iri a.csv --offset 1", "leave out --offset"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(line, message):
    with pytest.raises(jounce.InputError, match=message):
        road(line)
    assert not list(Path().iterdir())
