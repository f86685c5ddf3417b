"""The report writer, and the ride report's figures against closed forms."""

import json
import subprocess
import sys
from base64 import b64decode
from datetime import UTC, datetime

import numpy as np
import pytest
from lxml import etree, html
from recordings import clock, in_memory, sine, write
from scenarios import scenario, synthetic
from scipy import signal

import jounce
from jounce import InputError
from jounce.analysis.reader import Reader
from jounce.analysis.report_writer import Report, rounded
from jounce.analysis.ride.digest import Digest
from jounce.analysis.ride.envelope import Envelope, thinned
from jounce.analysis.ride.vibration import comfort

G = 9.80665


@pytest.fixture
def digest(tmp_path):
    def of(time, channels, **options):
        return Digest(
            Reader(write(tmp_path / "r.arrow", time, channels, **options)), lambda _: None
        )

    return of


def headings(path):
    return html.parse(path).xpath("//h2/text()")


def test_the_page_stands_alone_and_shows_text_as_text():
    text = '<script>"$x_{" & 車</script>'
    report = Report(text, text)
    report.section(text)
    report.text(text)
    report.facts({text: text})
    report.table([text, "n"], [[text, 1234.567], [None, float("nan")]], text)
    report.verdict(text, True, text)
    report.verdict("other", False)
    with report.plot(text) as (axes,):
        axes.loglog([1, 100], [1, 1000], label=text)
    report.section("Empty")
    page = html.fromstring(report.html())
    assert not page.xpath("//script") and not report.passed
    assert page.xpath("//h1/text() | //h2/text() | //dd/text()") == [text] * 3
    assert page.xpath("//td/text()") == [text, "1235", "\N{EN DASH}", "\N{EN DASH}"]
    assert "1 of 2 checks passed" in page.text_content()
    assert all(link.startswith(("#", "data:")) for link in page.xpath("//@src | //@href"))
    image = etree.fromstring(b64decode(page.xpath("//img/@src")[0].partition(",")[2]))
    assert {text, "100"} <= set(image.itertext())


def test_rounding():
    values = (0.0, -0.012345678, 29796.4, 3.2e-7)
    assert list(map(rounded, values)) == ["0", "-0.01235", "29796", "3.200e-07"]


def test_ride_values_of_sines(digest):
    """The weightings are the standard's table: Wd at 1 and 4 Hz, and Wk at 5 Hz."""
    time = clock(200)
    onset = np.minimum(time / 0.5, 1)  # a sudden start would ring, and raise the peak
    forces = {"seat.ax": sine(time, 1, 0.5), "seat.ay": sine(time, 4), "seat.az": sine(time, 5)}
    forces = {name: values * onset**2 * (3 - 2 * onset) for name, values in forces.items()}
    seat = digest(time, forces | {"seat.az": forces["seat.az"] + G}).summary()["ride"]["seat"]
    expected = {"x": 0.5 * 1.011, "y": 0.512, "z": 1.039}
    for axis, rms in expected.items():
        assert seat[axis]["rms"] == pytest.approx(rms, rel=0.004)
        assert seat[axis]["vdv"] == pytest.approx(rms * (1.5 * 200) ** 0.25, rel=0.004)
    assert seat["z"]["crest_factor"] == pytest.approx(np.sqrt(2), rel=0.01)
    assert seat["total"] == pytest.approx(np.linalg.norm(list(expected.values())), rel=0.004)
    assert seat["comfort"] == "uncomfortable to very uncomfortable"


def test_sickness_dose_of_one_axis(digest):
    time = clock(600)
    seat = digest(time, {"seat.az": G + sine(time, 0.16)}).summary()["ride"]["seat"]
    assert seat["msdv"] == pytest.approx(1.006 * np.sqrt(600), rel=0.01)
    assert seat["total"] is None and "x" not in seat


def test_the_peak_of_a_shock(digest):
    """Against the analogue Wd, solved by scipy."""
    time, (w1, w2, w4) = clock(60), 2 * np.pi * np.array([0.4, 100, 2])
    shock = 5 * np.exp(-(((time - 3) / 0.05) ** 2))
    poles = np.polymul([1, 2**0.5 * w1, w1**2], [1, 2**0.5 * w2, w2**2])
    wd = np.array([w4, w4**2, 0, 0]) * w2**2, np.polymul(poles, [1, w4 / 0.63, w4**2])
    weighted = signal.lsim(wd, shock[:20000], time[:20000])[1]
    found = digest(time, {"seat.ay": shock}).summary()["ride"]["seat"]["y"]
    assert found["peak"] == pytest.approx(np.abs(weighted).max(), rel=1e-3)
    assert found["vdv"] == pytest.approx((np.sum(weighted**4) / 2000) ** 0.25, rel=1e-3)


def test_comfort_bands():
    assert [comfort(total) for total in (0.1, 0.4, 0.6, 0.9, 1.1, 2.2, 3)] == [
        "not uncomfortable",
        "a little uncomfortable",
        "a little to fairly uncomfortable",
        "fairly uncomfortable to uncomfortable",
        "uncomfortable",
        "very to extremely uncomfortable",
        "extremely uncomfortable",
    ]


def test_only_the_drive_counts(digest):
    time = clock(60)
    state = np.select([time < 10, time < 50], [1, 2], 3)
    channels = {"state": state, "seat.az": G + sine(time, 5) * np.where(state == 2, 1, 9)}
    found = digest(time, channels | {"vehicle.speed": -2.0, "base.passed": 1 - (time > 45) / 2})
    summary = found.summary()
    assert summary["ride"]["seat"]["z"]["rms"] == pytest.approx(1.039, rel=0.004)
    assert (summary["driven"], summary["distance"]) == pytest.approx((40, 80))
    assert summary["limited"]["base"] == pytest.approx(5, abs=1e-3)
    assert found.idle_spans() == [(0, 10), (50, pytest.approx(59.9995))]


def test_spectra_and_moments_match_scipy_and_numpy(digest):
    time = clock(20)
    load = 1e4 + 4000 * np.random.default_rng(1).normal(size=len(time))
    found = digest(time, {"wheel.1l.load": load}, batch=377)
    frequency, density = signal.welch(load, 2000, nperseg=8192)
    count = len(found.spectra.frequency)
    assert found.spectra.frequency == pytest.approx(frequency[:count])
    assert found.spectra.density("wheel.1l.load")[1:] == pytest.approx(density[1:count])
    moments = found.summary()["statistics"]["wheel.1l.load"]
    assert list(moments.values()) == pytest.approx([load.mean(), load.std(), min(load), max(load)])
    assert found.summary()["airborne"]["1l"] == pytest.approx(np.sum(load <= 0) / 2000)


def test_cue_fidelity_of_a_scaled_late_and_noisy_copy(digest):
    time = clock(300)
    vehicle, noise = np.random.default_rng(2).normal(size=(2, len(time)))
    channels = {"seat.ax": vehicle, "cab.ax": 0.5 * np.roll(vehicle, 4) + 0.25 * noise}
    for band in digest(time, channels).summary()["cueing"]["x"]["bands"][2:]:
        assert band["gain"] == pytest.approx(0.5, rel=0.03)
        assert band["coherence"] == pytest.approx(0.8, abs=0.03)
        assert band["phase"] == pytest.approx(-np.pi * (band["low"] + band["high"]) / 500, abs=0.03)


def test_false_and_missing_cues(digest):
    time = clock(10)
    vehicle = np.select([time < 5], [1.0], 0) + sine(time, 12)
    cab = np.select([time < 2, time < 4, time < 5, time < 5.5], [0.4, 0.1, -0.3, 0.3], 0)
    cues = digest(time, {"seat.az": G + vehicle, "cab.az": G + cab}).summary()["cueing"]["z"]
    assert (cues["due"], cues["missing"], cues["false"]) == (5, 2, 1.5)


@pytest.mark.parametrize("ticks", [1, 5, 900, 901, 3_000_001])
def test_thinning_keeps_each_peak(ticks):
    time, values = np.arange(ticks) / 2000, np.zeros(ticks)
    values[ticks // 3], values[-1] = -7, 9
    envelope = Envelope(["a"], ticks)
    for first in range(0, ticks, 1111):
        envelope.add({"time": time[first : first + 1111], "a": values[first : first + 1111]})
    for times, line in (envelope.line("a"), thinned(time, values)):
        assert len(line) <= 1800 and (line.min(), line.max()) == (values.min(), 9)
        assert times[line.argmin()] == pytest.approx(time[ticks // 3], abs=time[-1] / 800)


def test_events_marks_and_timing(digest, tmp_path, monkeypatch):
    time = clock(10)
    marks = [(1e9 + 3.1, 3.0, "unwell"), (1e9 + 503, 3.0, "another ride")]
    lines = [
        {"time": datetime.fromtimestamp(utc, UTC).isoformat(), "event": "mark"}
        | {"text": text, "ride_time": at, "by": "op"}
        for utc, at, text in marks
    ]
    (tmp_path / "events.jsonl").write_text("\n".join([*map(json.dumps, lines), '{"mark"']))
    monkeypatch.setenv("JOUNCE_DATA", str(tmp_path))
    channels = {
        "state": np.where(time < 8, 2, 3),
        "fault": np.where(time < 8, 0, 103),
        "fault.device": 0,
        "engine.gear": np.where(time < 4.25, 1, 2),  # where one block ends and the next begins
        "tick.missed": np.where(time < 6, 0, 3),
        "tick.late": np.where(time == 6, 0.0016, 1e-6),
        "clock.utc": 1e9 + time,
    }
    summary = digest(time, channels).summary()
    assert [tuple(event.values()) for event in summary["events"]] == [
        (0, "state", "running"),
        (3, "mark", "unwell (op)"),
        (4.25, "gear", "1 to 2"),
        (6, "stall", "deadlines missed: 3"),
        (8, "state", "parking"),
        (8, "fault", "the vehicle rolled over"),
    ]
    assert (summary["faults"], summary["missed_ticks"]) == (["the vehicle rolled over"], 3)
    assert summary["timing"]["late"]["p99"] == pytest.approx(1e-6, rel=0.01)
    assert summary["timing"]["late"]["max"] == 0.0016


def test_endless_events_are_counted(digest):
    found = digest(clock(10), {"engine.gear": np.arange(20000) % 2}).events
    assert (len(found.listed()), found.counts["gear"]) == (200, 19999)


def test_a_simulated_ride(tmp_path):
    run = jounce.simulate(scenario(synthetic("c")), duration=12)
    summary = jounce.report(run, tmp_path / "r.html")
    assert headings(tmp_path / "r.html") == [
        *("What was run", "Path and speeds", "Wheel forces", "Ride", "Cue fidelity", "Events")
    ]
    assert summary["distance"] == pytest.approx(np.ptp(run["vehicle.x"]), rel=1e-3)
    assert summary["ride"]["cab"]["z"]["vdv"] == pytest.approx(run["dose.vdv.z"][-1], rel=1e-3)
    band = next(band for band in summary["cueing"]["z"]["bands"] if band["low"] == 8)
    assert band["gain"] == pytest.approx(run.metadata["rig"]["cueing"]["force_gain"][2], rel=0.05)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("seconds", "changes", "warning"),
    [
        (0.0005, {}, "shorter than 10 s"),
        (1, {"state": 4}, "never driven"),
        (1, {"seat.az": np.r_[np.ones(1997), 1e200, np.inf, np.nan]}, "3 ticks hold"),
        (1, dict.fromkeys(("vehicle.x", "seat.az"), np.nan), "2000 ticks hold"),
    ],
)
def test_awkward_recordings(tmp_path, seconds, changes, warning):
    names = ("vehicle.x", "vehicle.y", "seat.az", "cab.az", "sensor.hub.az", "tick.late")
    channels = dict.fromkeys(names, 0.0) | {"seat.az": G} | changes
    path = write(tmp_path / "r.arrow", clock(seconds, 77), channels, kind="fault", cause="a <b>")
    summary = jounce.report(path)
    json.dumps(summary, allow_nan=False)
    text = html.parse(tmp_path / "r.html").getroot().text_content()
    assert warning in text and "fault: a <b>." in text
    assert {"Sensors", "Tick timing"} <= set(headings(tmp_path / "r.html"))


def test_refusals(tmp_path):
    path = write(tmp_path / "r.arrow", clock(0.1), {"state": 2})
    empty = write(tmp_path / "empty.arrow", clock(0), {})
    for arguments, options, message in [
        ((empty,), {}, "holds no ticks"),
        ((tmp_path,), {}, "not a readable Jounce recording"),
        ((path, tmp_path / "r.pdf"), {}, r"end the name in \.html"),
        ((in_memory(path),), {}, "name the report"),
        ((path,), {"shift": 1}, "--measured"),
    ]:
        with pytest.raises(InputError, match=message):
            jounce.report(*arguments, **options)
    assert set(tmp_path.iterdir()) == {path, empty}


def test_the_commands(tmp_path):
    def command(*words):
        words = [sys.executable, "-m", "jounce", *words]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)

    time = clock(3)
    path = write(tmp_path / "r.arrow", time, {"vehicle.speed": sine(time**2, 0.3), "state": 2})
    path.write_bytes(path.read_bytes()[:-100])
    done = command("export", "r.arrow", "r.csv", "--rate", "100", "--start", "1", "--json")
    assert json.loads(done.stdout)["rows"] == 175 and "cut short" in done.stderr
    done = command("report", "r.arrow", "--measured", "r.csv", "--map", "state=", "--json")
    measured = json.loads(done.stdout)["measured"]
    assert (list(measured["channels"]), round(measured["shift"], 3)) == (["vehicle.speed"], 0)
    assert "Against measurement" in headings(tmp_path / "r.html") and "cut short" in done.stderr
    done = command("report", "r.arrow")
    assert done.returncode == 2 and "r.html: exists already" in done.stderr
