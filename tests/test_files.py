"""Scenario, vehicle and rig files: forgiving where that is safe, and clear where it is not."""

import math
import re

import pytest
import yaml
from scenarios import FLAT, scenario, synthetic

import jounce
from jounce.core.units import to_si
from jounce.rt.catalogue import check_file
from jounce.rt.scenario import load_scenario

SCENARIO = (
    "vehicle: truck-6x6\nground:\n  flat: asphalt\ndriver:\n  speed: 54 km/h\nduration: 30 s\n"
)


@pytest.mark.parametrize(
    ("text", "unit", "value"),
    [
        ("54 km/h", "m/s", 15),
        ("54KM/H", "m/s", 15),
        ("30 mph", "m/s", 13.4112),
        ("1,5 min", "s", 90),
        ("1e3", "m", 1000),
        ("010", "m", 10),
        ("12 MM", "m", 0.012),
        ("12 Mm", "m", 0.012),
        ("60 %", "", 0.6),
        ("90°", "rad", math.pi / 2),
        ("600 rpm", "rad/s", 20 * math.pi),
        ("0.5 g", "m/s^2", 4.903325),
        ("2 m/s2", "m/s^2", 2),
        ("2 m/s²", "m/s^2", 2),
        ("8 Nm", "N*m", 8),
        ("750 N/mm", "N/m", 750e3),
        ("3 kN s/m", "N*s/m", 3e3),
        ("10.4 t", "kg", 10400),
    ],
)
def test_quantities(text, unit, value):
    assert to_si(text, unit) == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("5 Hz", "rad/s"),
        ("5 rad/s", "Hz"),
        ("3 kg", "m"),
        ("1,500", "m"),
        ("1 500", "m"),
        ("nan", "m"),
        ("1e999", "m"),
        ("9**9**9 m", "m"),
        ("1 m**9**9**9", "m"),
        (True, "m"),
        ("1:30", "s"),
    ],
)
def test_doubtful_quantities_are_refused(text, unit):
    with pytest.raises(ValueError, match=r"write|use|too large"):
        to_si(text, unit)


def test_letter_case_and_line_ends_do_not_matter(tmp_path):
    (tmp_path / "a.yaml").write_text(SCENARIO)
    (tmp_path / "b.yaml").write_bytes(("\ufeff" + SCENARIO.upper().replace("\n", "\r\n")).encode())
    assert load_scenario(tmp_path / "a.yaml") == load_scenario(tmp_path / "b.yaml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("speed", "sped", ":5: driver.sped: unknown key; did you mean 'speed'?"),
        ("54 km/h", "54 kg", ":5: driver.speed: the unit 'kg' does not fit"),
        ("54 km/h", "-3", ":5: driver.speed: must be 0 to 150"),
        ("54 km/h", "54", "driver.speed: it cannot hold 54.0 m/s"),
        ("30 s", "0", ":6: duration: must be greater"),
        (
            "asphalt",
            "asfalt",
            ":3: ground.flat: unknown material 'asfalt'; did you mean 'asphalt'?",
        ),
        ("flat: asphalt", "flat: ice\n  grade: 40 %", "cannot hold"),
        ("flat: asphalt", "flat: ice\n  profile: a.csv", ":2: ground: give exactly one"),
        ("truck-6x6", "truck", ":1: vehicle: 'truck' is neither a file nor a preset"),
        ("vehicle: truck-6x6\n", "", "vehicle: is missing"),
        ("duration: 30 s", "duration: 30 s\nduration: 3 s", ":7: duration: is given twice"),
        ("  speed", "\tspeed", ":5: is not valid YAML"),
        ("duration: 30 s", "duration: &a [*a]", "nested more than"),
        ("duration: 30 s", "version: 2", ":6: version: must be 1"),
    ],
)
def test_a_bad_scenario_names_the_place(tmp_path, old, new, message):
    path = tmp_path / "s.yaml"
    path.write_text(SCENARIO.replace(old, new))
    with pytest.raises(jounce.InputError, match=f"s.yaml.*{re.escape(message)}"):
        check_file(str(path))


def test_an_alias_bomb_is_refused(tmp_path):
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    (tmp_path / "s.yaml").write_text("\n".join(["a0: &a0 x", *levels]))
    with pytest.raises(jounce.InputError, match="more than 100000 values"):
        load_scenario(tmp_path / "s.yaml")


def assert_refused(tmp_path, contents, keys, value, message):
    *parents, last = (int(key) if key.isdigit() else key for key in keys.split("."))
    target = contents
    for key in parents:
        target = target[key]
    target[last] = value
    path = tmp_path / "file.yaml"
    path.write_text(yaml.safe_dump(contents, sort_keys=False))
    with pytest.raises(jounce.InputError, match=f"file.yaml.*{re.escape(message)}"):
        check_file(str(path))


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [
        ("base.limits.speed", -1, "base.limits.speed: must be greater than 0"),
        ("base.limits.stroke", 250, "base.limits.stroke: a leg would lie flat"),
        ("base.park", -0.25, "base.park: must be within"),
        ("base.device.nodes", [1, 2, 3, 4, 5, 5], "node number of its own"),
        ("base.device.bus", "table", "needs a can bus"),
        ("base.heads", [[0, 0, 0]] * 6, "base.heads: these legs cannot control"),
        ("table.limits.stroke", 0.06, "full_scale: must be at least the stroke"),
        ("table.carries", ["yaw"], "cannot control every freedom"),
        ("buses.base.rate", 300, "must divide 2000 Hz"),
    ],
)
def test_a_bad_rig_names_the_place(tmp_path, rig_file, keys, value, message):
    assert_refused(tmp_path, rig_file, keys, value, message)


def test_a_real_rig_must_cover_what_its_drivers_lack(tmp_path, rig_file):
    buses, rig_file["table"]["device"]["return_time"] = rig_file["buses"], 10
    assert_refused(tmp_path, rig_file, "emulated", False, "base.can.channel: a real rig needs this")
    buses["base"]["can"]["channel"], buses["cab"]["can"]["channel"] = "vcan8", "vcan9"
    buses["table"]["serial"]["port"], buses["plc"]["tcp"]["host"] = "/dev/null", "127.0.0.1"
    message = "lack table.feedback, table.checksum, wheel.watchdog"
    assert_refused(tmp_path, rig_file, "emulated", False, message)


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [
        ("chassis.mass", 0, "chassis.mass: must be greater than 0"),
        ("chassis.inertia", [1, 1, 100], "no moment can exceed"),
        ("chassis.centre", [6, 0, 0.6], "it cannot stand here"),
        ("steering.lock", 600, "add deg"),
        ("axles.1.suspension", "rear", "axles.2.suspension: is not under"),
        (
            "suspensions.corner.spring.force.2",
            [-0.2, 0],
            "spring.force.3: the first column must increase",
        ),
        ("suspensions.corner.tie_rod.outer", [0.012, 0.9, -0.17], "clear of the line"),
    ],
)
def test_a_bad_vehicle_names_the_place(tmp_path, truck, keys, value, message):
    assert_refused(tmp_path, truck, keys, value, message)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (scenario(), "never ends"),
        (scenario(duration="5 days"), "may not fit in memory"),
        (scenario(synthetic("a", 100), start=200), "start: must be from"),
        (scenario({**FLAT, "flat": "ice", "grade": 0.3}, 0, duration=1), "slides"),
    ],
)
def test_what_cannot_be_simulated_is_refused(source, message):
    with pytest.raises(jounce.InputError, match=message):
        jounce.simulate(source)
