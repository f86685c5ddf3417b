"""Measured tables against recordings whose shift and errors are known."""

import numpy as np
import pytest
from recordings import clock, sine, write

from jounce import InputError
from jounce.analysis.reader import Reader
from jounce.analysis.ride.comparison import Comparison

pytestmark = pytest.mark.filterwarnings("error")


def wander(time):
    return sum(sine(time + 40, hertz) for hertz in (0.0731, 0.31, 0.877, 2.13))


@pytest.fixture
def compare(tmp_path):
    def of(time, channels, columns, mapping=None, shift=None):
        table = np.transpose(np.broadcast_arrays(*columns.values()))
        np.savetxt(tmp_path / "m.csv", table, "%.8f", ",", header=",".join(columns), comments="")
        reader = Reader(write(tmp_path / "r.arrow", time, channels))
        return Comparison(reader, tmp_path / "m.csv", mapping or {}, shift)

    return of


@pytest.mark.parametrize(
    ("seconds", "first", "last", "rate", "shift"),
    [
        (20, 3, 12, 100, 1.2345),  # within the recording
        (8, -20, 30, 50, -17.5),  # around it
        (20, 8, 26, 20, -1.7e9),  # past its end, on the Unix clock
        (10, 1, 6, 5000, 0.0),
        (400, 100, 300, 100, 55.5555),
    ],
)
def test_the_shift_is_found(compare, seconds, first, last, rate, shift):
    time, rows = clock(seconds), np.arange(first, last, 1 / rate)
    rows += np.random.default_rng(1).uniform(0, 0.3 / rate, len(rows))
    noise = np.random.default_rng(2).normal(0, 0.01, len(rows))
    columns = {"t": rows - shift, "Speed (km/h)": 3.6 * (1.2 * wander(rows) + 5 + noise)}
    found = compare(time, {"vehicle.speed": wander(time)}, columns)
    assert found.shift == pytest.approx(shift, abs=5e-4, rel=0)
    assert found.summary()["channels"]["vehicle.speed"]["correlation"] > 0.9999
    assert not found.warnings


def test_sparse_rows_of_a_fast_signal_are_placed_within_a_tick(compare):
    def rough(time):
        return wander(time) + sine(time, 7.3) + sine(time, 13.1)

    time, rows = clock(20), np.arange(5, 11, 0.05)
    found = compare(time, {"seat.ax": rough(time)}, {"t": rows - 3, "seat_ax": rough(rows)})
    assert found.shift == pytest.approx(3, abs=5e-5)


def test_errors_in_closed_form(compare):
    time, rows = clock(20), np.arange(0, 1000) / 100
    measured = sine(rows + 2, 1) - 0.3 + sine(rows, 5, 0.4)
    columns = {"time": rows, "ACC": -measured, "other": 1.0}
    found = compare(time, {"seat.ax": sine(time, 1)}, columns, {"acc": "-Seat.AX"}, 2.0).summary()
    expected = {"rms": 0.5, "peak": 0.3 + 0.4 * 2**0.5, "bias": 0.3, "deviation": 0.4}
    expected |= {"correlation": 1.16**-0.5, "rows": 1000, "column": "ACC", "unit": "m/s^2"}
    assert found["channels"] == {"seat.ax": pytest.approx(expected, abs=1e-6)}
    assert (found["unmatched"], found["shift_fitted"]) == (["other"], False)


def test_headings_that_wrap_at_different_places(compare):
    def heading(time):
        return time + 0.3 * wander(time)

    time, rows = clock(30), np.arange(12, 28, 0.02)
    columns = {"t": rows - 4, "yaw_deg": np.degrees(heading(rows)) % 360}
    found = compare(time, {"vehicle.yaw": np.angle(np.exp(1j * heading(time)))}, columns)
    assert found.shift == pytest.approx(4, abs=1e-3)
    assert found.summary()["channels"]["vehicle.yaw"]["peak"] < 0.01


def test_what_cannot_be_aligned_says_so(compare):
    time, rows = clock(10), np.arange(0, 3, 0.01)
    ramp = compare(time, {"vehicle.x": 15 * time}, {"t": rows, "x_m": 15 * rows})
    assert ramp.shift == 0 and "was not shifted" in ramp.warnings[0]
    tone = compare(time, {"seat.az": sine(time, 2)}, {"t": rows, "seat_az": sine(rows, 2)})
    assert "fits about as well" in tone.warnings[0]


def test_likely_mistakes_are_named(compare):
    time, rows = clock(10), np.arange(0, 9, 0.01)
    channels = {"seat.az": 9.81 + wander(time), "seat.ay": wander(time)}
    columns = {"t": rows, "seat.az": wander(rows), "seat.ay": -wander(rows)}
    gravity, sign = compare(time, channels, columns, shift=0.0).warnings
    assert "leave out gravity" in gravity and "'seat.ay' runs against" in sign


@pytest.mark.parametrize(
    ("headers", "mapping", "shift", "message"),
    [
        (["v"], {}, None, "m.csv:1: no column is named like .* --map"),
        (["v"], {"w": "vehicle.speed"}, None, "has no column 'w'"),
        (["v"], {"v": "vehicle.sped"}, None, "did you mean 'vehicle.speed'"),
        (["vx", "speed"], {}, None, "both stand for vehicle.speed"),
        (["speed_deg"], {}, None, "does not fit"),
        (["speed"], {}, 50.0, "give a --shift that makes them overlap"),
    ],
)
def test_refusals(compare, headers, mapping, shift, message):
    columns = {"t": np.arange(5.0), **dict.fromkeys(headers, 1.0)}
    with pytest.raises(InputError, match=message):
        compare(clock(1), {"vehicle.speed": 1.0}, columns, mapping, shift)


def test_a_step_steer_is_found_in_a_longer_and_smaller_one(shared, tmp_path):
    """The two reference runs both turn at 30 s. Eight seconds of one stand for a recording."""
    large = np.genfromtxt(shared / "vehicles/hmmwv_step_steer_large.csv", delimiter=",", names=True)
    names = {
        "vehicle.speed": "vx_mps",
        "vehicle.yaw_rate": "yaw_rate_radps",
        "wheel.1l.load": "fz_fl_N",
    }
    time = clock(8)
    channels = {name: np.interp(time + 28, large["t_s"], large[key]) for name, key in names.items()}
    reader = Reader(write(tmp_path / "r.arrow", time, channels))
    found = Comparison(reader, shared / "vehicles/hmmwv_step_steer_small.csv", {}, None).summary()
    assert {name: each["column"] for name, each in found["channels"].items()} == names
    assert found["shift"] == pytest.approx(-28, abs=0.05)
