"""Driving by tables and by measured files."""

import math
import shutil

import numpy as np
import pytest
from scenarios import FLAT

import jounce
from jounce import InputError
from jounce.core.errors import InputWarning
from jounce.rt.replay import replay
from jounce.rt.world import Setup

approx = pytest.approx
KEPT = ["vehicle.*", "driver.*", "engine.gear"]


def driven(driver, vehicle="sedan", **more):
    return {"vehicle": vehicle, "ground": FLAT, "driver": driver, "record": KEPT, **more}


@pytest.fixture
def measured(tmp_path):
    def write(text, **driver):
        (tmp_path / "m.csv").write_text(text)
        return driven({"file": str(tmp_path / "m.csv"), **driver})

    return write


def test_a_table_takes_over_at_its_first_row_and_holds_its_last():
    rows = [[1, 0], ["1500 ms", "30 %"], [2, 0.1]]
    run = jounce.simulate(driven({"speed": 20, "brake": rows}, duration=3))
    time = run["time"]
    assert run["driver.brake"] == approx(np.interp(time, [1, 1.5, 2], [0, 0.3, 0.1]), abs=1e-12)
    assert run["driver.throttle"][:2000].min() > 0
    assert not run["driver.throttle"][2000:].any()
    assert len(jounce.simulate(driven({"speed": 20, "brake": rows}))["time"]) == 4000


def test_levers_reverse_the_car_and_hold_a_gear():
    driver = {
        "selector": [[0, "Reverse"], [5, "drive"]],
        "gear": [[5, 1]],
        "throttle": [[0, 0.2], [3, 0.2], [3.1, 0], [5, 0], [5.1, 0.6], [12, 0.6]],
        "brake": [[3, 0], [3.1, 0.5], [5, 0.5], [5.1, 0]],
    }
    run = jounce.simulate(driven(driver))
    assert run["vehicle.speed"][6000] < -1
    assert run["vehicle.speed"][-1] > 8
    assert run["engine.gear"].max() == 1
    assert abs(run["vehicle.y"]).max() < 0.05


@pytest.mark.parametrize(("vehicle", "top"), [("sedan", 14), ("truck-6x6", 8), ("robot", 2)])
def test_a_speed_table_is_followed_through_a_stop(vehicle, top):
    time, shares = [0, 2, 12, 16, 24, 28, 36], np.array([0, 0, 1, 1, 0, 0, 0.5])
    run = jounce.simulate(driven({"speed": np.c_[time, shares * top]}, vehicle))
    error = run["vehicle.speed"] - np.interp(run["time"], time, shares * top)
    assert abs(error).max() < min(0.1 * top, 0.89)  # 2 mph, as on a dynamometer
    assert abs(run["vehicle.speed"][54_000]) < 0.01


def test_your_own_code_outranks_the_script():
    sim = jounce.Simulation("step-steer", vehicle="sedan")
    assert sim.step(3000, steering=-0.1)["driver.steering"] == approx(-0.1)
    assert sim.step()["driver.steering"] == approx(math.pi / 4)


def test_chronos_inputs_drive_the_hmmwv_and_replay_after_a_move(shared, tmp_path):
    lab = tmp_path / "lab"
    for folder in ("data", "roads", "out"):
        (lab / folder).mkdir(parents=True)
    shutil.copy(shared / "vehicles" / "hmmwv_step_steer_small.csv", lab / "data" / "run.csv")
    (lab / "roads" / "run.csv").write_text("distance_m,height_m\n0,0\n900,0\n")
    (lab / "s.yaml").write_text(
        "vehicle: hmmwv\nground: roads/run.csv\ndriver:\n  file: data/run.csv\n  file_start: 28\n"
        "  steering: {column: steer_input, scale: lock}\nduration: 4"
    )
    run = jounce.simulate(lab / "s.yaml", out=lab / "out" / "a.arrow")
    table = np.genfromtxt(lab / "data" / "run.csv", delimiter=",", names=True)
    for channel, column, factor in [("steering", "steer_input", 6.9), ("throttle", "throttle", 1)]:
        expected = np.interp(run["time"] + 28, table["t_s"], table[column]) * factor
        assert run[f"driver.{channel}"] == approx(expected, abs=1e-9)
    assert run["vehicle.speed"][0] == approx(15, abs=0.1)

    moved = lab.rename(tmp_path / "moved")
    assert replay(moved / "out" / "a.arrow").difference is None
    with (moved / "data" / "run.csv").open("a") as file:
        file.write("\n")
    with pytest.raises(InputError, match=r"run\.csv: has changed since"):
        replay(moved / "out" / "a.arrow")
    shutil.rmtree(moved / "data")
    with pytest.raises(InputError, match=r"needs .*data/run\.csv; restore it"):
        replay(moved / "out" / "a.arrow")


@pytest.mark.parametrize(
    ("text", "driver"),
    [
        ("time,steering_rad,throttle,speed_mps\n0,0,0.2,10\n2,0.5,0.6,0\n", {}),
        ("Time (ms);Steering [deg];Throttle %;Speed km/h\n5000;0;20;36\n7000;28,6479;60;0\n", {}),
        ("t,steering_rad,throttle,brake\n1700000000,0,20,0\n1700000002,0.5,60,0\n", {"speed": 10}),
        (
            "t,SWA (deg),APP (V),throttle\n0,0,1,1\n1,,2,1\n2,-28.6479,3,1\n",
            {
                "speed": 10,
                "steering": {"column": "swa", "scale": -1},
                "throttle": {"column": "APP", "scale": 0.2},
            },
        ),
    ],
)
def test_files_as_loggers_save_them_read_alike(measured, text, driver):
    run = jounce.simulate(measured(text, **driver))
    assert run["vehicle.speed"][0] == approx(10, abs=0.01)
    assert run["driver.steering"] == approx(run["time"] / 4, abs=1e-5)
    assert run["driver.throttle"] == approx(0.2 + run["time"] / 5)
    assert len(run["time"]) == 4000


def test_naming_the_speed_leaves_the_pedals_to_the_autopilot(measured):
    text = "t,v_kmh,throttle\n0,36,1\n5,36,1\n"
    run = jounce.simulate(measured(text, speed={"column": "v"}))
    assert run["vehicle.speed"] == approx(10, abs=0.01)


def test_an_exported_run_drives_the_same_run(tmp_path):
    first = jounce.simulate("step-steer", vehicle="sedan", duration=3, out=tmp_path / "a.arrow")
    jounce.export(tmp_path / "a.arrow", tmp_path / "a.csv", channels=["driver.*", "vehicle.speed"])
    again = jounce.simulate(driven({"file": str(tmp_path / "a.csv")}))
    assert again["vehicle.y"][-1] == approx(first["vehicle.y"][-1], abs=0.01)


def test_what_is_guessed_or_unused_is_said(measured):
    with pytest.warns(InputWarning, match="'steer_input' is not used; to drive with it, write"):
        Setup.load(measured("t,throttle,steer_input\n0,0,0\n1,0,0\n"))
    with pytest.warns(InputWarning, match="'steering' has no unit and is taken as rad"):
        Setup.load(measured("t,throttle,steering\n0,0,0\n1,0,3\n"))


@pytest.mark.parametrize(
    ("driver", "message"),
    [
        ({"steering": [[0, 1]]}, "driver.speed: is missing"),
        ({"speed": 5, "steering": [[0, 0], [1, 90]]}, "is 90 at 1, but must be -8.4 to 8.4 rad"),
        ({"speed": 5, "steering": "hand"}, "driver.steering: must be 'autopilot', 'cab'"),
        ({"throttle": [[0, 50]]}, "driver.throttle: is 50 at 0, but must be 0 to 1 for a pedal"),
        ({"throttle": [[1, 0], [1, 1]]}, "driver.throttle.table.2: the first column must increase"),
        ({"throttle": {"column": "a"}}, "needs `file:` beside it"),
        ({"speed": "cab", "brake": 1}, "`speed: cab` gives this to the cab"),
        ({"speed": 5, "gear": 12}, "driver.gear: is 12 at 0, but must be 0 to"),
        ({"speed": [[0, 5], [1, "5 kg"]]}, "driver.speed.table.2.2: the unit 'kg' does not fit"),
        ({"speed": {"by_distance": [[0, 0], [9, 5]]}}, "by_distance: must not stop"),
        ({"speed": [[0, 5], [60, 100]]}, "cannot hold 100.0 m/s .* even on the level"),
        ({"speed": [[0, 5], [1e9, 5]]}, "goes on for over 7 days"),
    ],
)
def test_bad_scripts_are_refused(driver, message):
    with pytest.raises(InputError, match=message):
        jounce.Simulation(driven(driver))


@pytest.mark.parametrize(
    ("text", "driver", "message"),
    [
        ("t,a\n0,0\n1,0\n", {}, "m.csv:1: has no column called steering"),
        ("t,steering_deg\n0,0\n1,0\n", {}, "has no pedals and no speed"),
        ("t,gas\n0,0\n1,0\n", {"throttle": {"column": "gass"}}, "did you mean 'gas'"),
        ("t,brake_bar\n0,0\n1,40\n", {}, "'brake_bar': the unit 'bar' does not fit"),
        ("t,brake\n0,0\n1,400\n", {}, "m.csv: 'brake': driver.brake: is 4 at 1"),
        ("t,brake\n0,0\n1,1\n", {"file_start": 5}, "ends at 1 s; make driver.file_start less"),
    ],
)
def test_bad_files_are_refused(measured, text, driver, message):
    with pytest.raises(InputError, match=message):
        Setup.load(measured(text, **driver))
