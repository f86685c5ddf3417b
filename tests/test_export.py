"""Exports, read back by other programs."""

import csv
import json
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from asammdf import MDF
from pyarrow import parquet
from recordings import clock, in_memory, sine, write
from scipy.io import loadmat

import jounce
from jounce import InputError

SUFFIXES = (".csv", ".parquet", ".mf4", ".mat")


def read_back(path):
    """Values and units, by channel."""
    if path.suffix == ".csv":
        frame = pd.read_csv(path, dtype=str).map(float)
        heads = {head: head.rstrip("]").partition(" [")[::2] for head in frame}
        return {name: (frame[head].to_numpy(), unit) for head, (name, unit) in heads.items()}
    if path.suffix == ".parquet":
        table = parquet.read_table(path)
        return {
            field.name: (table[field.name].to_numpy(), field.metadata[b"unit"].decode())
            for field in table.schema
        }
    if path.suffix == ".mf4":
        with MDF(path) as mdf:
            found = {each.name: (each.samples, each.unit) for each in mdf.iter_channels()}
            return {"time": (mdf.get_master(0), mdf.get_channel_unit("time")), **found}
    mat = loadmat(path, simplify_cells=True)
    return {
        name: (np.atleast_1d(mat[variable]), "".join(mat["units"][variable]))
        for variable, name in mat["channels"].items()
    }


def exported(source, **options):
    out = source.with_suffix(".parquet")
    jounce.export(source, out, force=True, **options)
    return {name: values for name, (values, _) in read_back(out).items()}


@pytest.fixture
def ride(tmp_path):
    time = clock(20)
    channels = {
        "seat.az": 9.81 + sine(time, 2),
        "seat.ax": np.random.default_rng(1).normal(size=len(time)),
        "vehicle.x": 5e6 + 15 * time,
        "engine.gear": 1 + (time // 3.2107).astype(int),
        "driver.brake": 0.3,
    }
    return write(tmp_path / "ride.arrow", time, channels, created="2020-02-03T04:05:06+00:00")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_bit_and_unit_comes_back(ride, suffix):
    summary = jounce.export(ride, ride.with_suffix(suffix))
    run, found = jounce.Recording.open(ride), read_back(ride.with_suffix(suffix))
    assert list(found) == list(run)
    for name, (values, unit) in found.items():
        assert np.array_equal(values, run[name])
        assert unit == run.units[name]
    assert (summary["rows"], summary["start"], summary["end"]) == (40000, 0, 19.9995)
    assert sorted(path.name for path in ride.parent.iterdir()) == ["ride.arrow", f"ride{suffix}"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_one_row_of_a_recording_in_memory(ride, suffix):
    jounce.export(in_memory(ride), ride.with_suffix(suffix), start=7, end=7)
    found = read_back(ride.with_suffix(suffix))
    assert (found["time"][0].tolist(), found["engine.gear"][0].tolist()) == ([7], [3])


def test_provenance_travels(ride):
    for suffix in SUFFIXES[1:]:
        jounce.export(ride, ride.with_suffix(suffix), rate=50)
    with MDF(ride.with_suffix(".mf4")) as mdf:
        assert mdf.header.start_time.timestamp() == 1580702706
        described = mdf.header.description
    in_parquet = parquet.read_schema(ride.with_suffix(".parquet")).metadata[b"jounce"]
    for text in (described, in_parquet, loadmat(ride.with_suffix(".mat"))["metadata"][0]):
        assert json.loads(text)["rate"] == 50


def test_channels_and_times_are_chosen(ride):
    found = exported(ride, channels=["Engine.*, seat", "seat.az"], start="1500 ms", end=2.5)
    assert list(found) == ["time", "engine.gear", "seat.az", "seat.ax"]
    assert found["time"] == pytest.approx(clock(1.0005, 1.5), abs=1e-12)


@pytest.mark.parametrize("rate", [1000, 128, 100, 59.94, 3])
def test_a_lower_rate_keeps_the_band_and_stops_aliases(tmp_path, rate):
    time = clock(max(10, 80 / rate), start=12.3455)
    channels = {"low": sine(time, 0.39 * rate), "high": sine(time, 0.51 * rate), "ramp": 15 * time}
    found = exported(write(tmp_path / "r.arrow", time, channels), rate=rate)
    numbers = np.arange(np.ceil(time[0] * rate), time[-1] * rate + 1e-9)
    assert found["time"] == pytest.approx(numbers / rate, abs=1e-12)
    inside = slice(25, -25)
    assert found["low"][inside] == pytest.approx(sine(found["time"], 0.39 * rate)[inside], abs=1e-3)
    assert np.abs(found["high"][inside]).max() < np.sqrt(2) * 10 ** (-70 / 20)
    assert found["ramp"] == pytest.approx(15 * found["time"], abs=1e-5)  # to its very ends


def test_steps_are_held_and_constants_stay_exact(ride):
    found, run = exported(ride, rate=60), jounce.Recording.open(ride)
    latest = np.arange(len(found["time"])) * 2000 // 60
    assert found["engine.gear"].dtype == np.int64
    assert np.array_equal(found["engine.gear"], run["engine.gear"][latest])
    assert set(found["driver.brake"]) == {0.3}
    assert list(exported(ride, rate=60, channels="engine.gear")) == ["time", "engine.gear"]


def test_a_heading_is_filtered_through_its_wrap(tmp_path):
    time = clock(20)
    path = write(tmp_path / "r.arrow", time, {"vehicle.yaw": np.angle(np.exp(-2j * time))})
    found = exported(path, rate=20)
    assert found["vehicle.yaw"] == pytest.approx(np.angle(np.exp(-2j * found["time"])), abs=1e-9)


def test_a_part_has_the_values_of_the_whole(ride):
    whole, part = exported(ride, rate=50), exported(ride, rate=50, start=8.01, end=9)
    assert part["time"][[0, -1]].tolist() == [8.02, 9]
    assert part["seat.ax"] == pytest.approx(whole["seat.ax"][401:451], abs=1e-12)


@pytest.mark.parametrize("ticks", [1, 2, 7])
def test_a_few_ticks_are_resampled(tmp_path, ticks):
    path = write(tmp_path / "r.arrow", clock(ticks / 2000), {"seat.az": 9.81})
    assert exported(path, rate=1)["seat.az"].tolist() == [9.81]


def test_a_recording_cut_short_gives_its_whole_batches(ride):
    ride.write_bytes(ride.read_bytes()[:100_000])
    summary = jounce.export(ride, ride.with_suffix(".csv"))
    assert (summary["rows"], summary["cut_short"]) == (2000, True)


def test_names_stay_text(tmp_path):
    names = ['=cmd("a,b")', "sensor.höhe.az", "sensor.hühe.az", "units", "s" * 80]
    path = write(tmp_path / "r.arrow", clock(0.01), {name: 1.0 * i for i, name in enumerate(names)})
    jounce.export(path, tmp_path / "r.csv")
    with (tmp_path / "r.csv").open(encoding="utf-8") as file:
        assert next(csv.reader(file))[1:3] == ['\'=cmd("a,b")', "sensor.höhe.az [m/s^2]"]
    jounce.export(path, tmp_path / "r.mat")
    found = read_back(tmp_path / "r.mat")
    assert [found[name][0][0] for name in names] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_interrupted_export_leaves_what_was_there(ride, suffix):
    def interrupt(done):
        if done > 0.5:
            raise KeyboardInterrupt

    out = ride.with_suffix(suffix)
    out.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        jounce.export(ride, out, force=True, progress=interrupt)
    assert out.read_text() == "earlier"
    assert set(ride.parent.iterdir()) == {ride, out}


def test_memory_does_not_grow_with_length(tmp_path):
    peaks = []
    for seconds in (30, 300):
        path = write(tmp_path / "r.arrow", clock(seconds), dict.fromkeys("abcd", 1.0))
        tracemalloc.start()
        jounce.export(path, tmp_path / "r.csv", rate=10, force=True)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("r.xlsx", {}, "end the name in .csv, .parquet"),
        ("r.csv", {"channels": "seat.azz"}, "did you mean 'seat.az'"),
        ("r.csv", {"channels": "q*"}, "choose from time, seat, vehicle"),
        ("r.csv", {"channels": " "}, "is empty"),
        ("r.csv", {"rate": 4000}, "from 1 to 2000 Hz"),
        ("r.csv", {"rate": "nan"}, "--rate: 'nan' is not a number"),
        ("r.csv", {"start": "3 m"}, "--start: the unit 'm'"),
        ("r.csv", {"start": 30}, "runs from 0 s to 19.9995 s"),
        ("r.csv", {"start": 1e308}, "runs from 0 s to 19.9995 s"),
        ("r.csv", {"start": 3, "end": 2}, "no sample"),
        ("r.mf4", {"channels": "time"}, "besides the time"),
    ],
)
def test_bad_options(ride, name, options, message):
    with pytest.raises(InputError, match=message):
        jounce.export(ride, ride.parent / name, **options)
    assert list(ride.parent.iterdir()) == [ride]


def test_nothing_is_overwritten(ride):
    link = ride.with_suffix(".csv")
    link.symlink_to(ride)
    with pytest.raises(InputError, match="--force"):
        jounce.export(ride, link)
    with pytest.raises(InputError, match="the recording itself"):
        jounce.export(ride, link, force=True)


def test_mf4_names_its_extra(ride, monkeypatch):
    monkeypatch.setitem(sys.modules, "asammdf", None)
    with pytest.raises(InputError, match=r"\.\[mdf\]"):
        jounce.export(ride, ride.with_suffix(".mf4"))
