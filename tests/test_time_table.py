import numpy as np
import pytest

from jounce import InputError
from jounce.core.time_table import TimeTable


@pytest.fixture
def table(tmp_path):
    def read(text):
        (tmp_path / "m.csv").write_text(text, encoding="utf-8")
        return TimeTable(tmp_path / "m.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "time,speed\n0.5,10\n1,20\n",
        "t_s,speed_kmh\n0.5,36\n1,72\n",
        "t_ms,SPEED_KM_H\n500,36\n1000,72\n",
        "Speed [km/h],Time [s]\n36,0.5\n72,1\n",
        "Time / s,Speed in km/h\n0.5,36\n1,72\n",
        '\ufeffTest 4\r\nTime;12:30\r\n\r\n"Time (s)";"Speed (kph)"\r\n0,5;36\r\n1;72\r\n',
        "Time\tSpeed\tNote\nms\tkm/h\t\n500\t36\tgo\n1000\t72\tstop\n",
        "# time speed\n0.5 10\n1 20\n",
        "Time,Elapsed time (s),speed\n12:00:01,0.5,10\n12:00:02,1,20\n",
        "time,speed,other\n0.5,10,1\n0.7,,2\n0.8,NaN,3\n1,20,4\n",
    ],
)
def test_as_people_save_it(table, text):
    found = table(text)
    time, speed = found.series(found.column("Speed"), "m/s")
    assert time == pytest.approx([0.5, 1])
    assert speed == pytest.approx([10, 20])


@pytest.mark.parametrize(
    ("header", "unit", "one"),
    [
        ("a_g", "m/s^2", 9.80665),
        ("a (m/s²)", "m/s^2", 1),
        ("a_deg_s", "rad/s", np.pi / 180),
        ("a [°]", "rad", np.pi / 180),
        ("a_rpm", "rad/s", np.pi / 30),
        ("a %", "", 0.01),
        ("a [-]", "", 1),
        ("a_kN", "N", 1000),
        ("a_Nm", "N*m", 1),
        ("a_ms", "m/s", 1),
        ("a_mph", "m/s", 0.44704),
    ],
)
def test_units(table, header, unit, one):
    found = table(f"t,{header}\n0,1\n1,2\n")
    assert found.series(found.column("a"), unit).values == pytest.approx([one, 2 * one])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,speed\n0,1\n1,2\n", "m.csv:1: no column is called time"),
        ("0,1\n1,2\n", "m.csv:1: no column is called time"),
        ("t,sped\n0,1\n1,2\n", "did you mean 'sped'"),
        ("t,speed,Speed_kmh,speed\n0,1,1,1\n1,2,2,2\n", "columns 2 and 4"),
        ("t,speed_deg\n0,1\n1,2\n", "m.csv:1: 'speed_deg': the unit 'deg' does not fit"),
        ("t,speed\n0,1\n1,2\n1,3\n", "m.csv:4: time goes from 1 s to 1 s"),
        ("t,speed\n0,1\n1,2\n,3\n4,4\n", "m.csv:4: column 1 is empty"),
        ("t,speed\n0,1\n1,fast\n2,3\n", "m.csv:3: column 2 holds 'fast'"),
        ("t,speed\n0,1\n1,3.4e38\n2,3\n", "m.csv:3: .* marks a gap"),
        ("t,speed_kmh\ns,m/s\n0,1\n1,2\n", "m.csv:1: 'speed_kmh' has the unit 'm/s' below"),
        ("t,speed\n0,1\n", "two rows or more"),
        ("time,speed\n12:00:01,1\n12:00:02,2\n", "m.csv:2: .* seconds"),
        ("time,speed,b\n2020-01-01 12:00:01,1,1\n2020-01-01 12:00:02,2,1\n", "m.csv:2: .* seconds"),
    ],
)
def test_bad_tables(table, text, message):
    with pytest.raises(InputError, match=message):
        found = table(text)
        found.series(found.column("speed"), "m/s")


def test_a_reference_run(shared):
    path = shared / "vehicles" / "hmmwv_step_steer_large.csv"
    expected, found = np.genfromtxt(path, delimiter=",", names=True), TimeTable(path)
    time, engine = found.series(found.column("engine"), "rad/s")
    assert np.array_equal(time, expected["t_s"])
    assert engine == pytest.approx(expected["engine_rpm"] * np.pi / 30)
    assert (found.column("fz_fl").unit, found.column("steer_input").unit) == ("N", "")
