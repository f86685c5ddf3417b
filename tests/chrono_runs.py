"""Project Chrono's reference tables, and its HMMWV manoeuvres driven again."""

import numpy as np
import yaml
from scenarios import scenario

import jounce
from jounce.core.constants import TICK
from jounce.models.vehicle.spec import PRESETS, load_vehicle
from jounce.models.vehicle.suspensions.bench import Bench

CORNERS = {
    "hmmwv_front": ("hmmwv", "1l"),
    "hmmwv_rear": ("hmmwv", "2l"),
    "sedan_front": ("sedan", "1l"),
}
FULL_RACK = 0.05236  # m to the right, at a steering input of 1
STRIDE = 10  # ticks
# The model that made the runs has these. Its JSON files, which made the tables, round them to 1 mm.
INCHES = {
    "lower_arm.front_pivot": [(8.79, 12.09, 0)] * 2,
    "lower_arm.rear_pivot": [(-8.79, 12.09, 0)] * 2,
    "lower_arm.ball": [(-1.4, 30.965, -4.65), (1.4, 30.965, -4.65)],
    "upper_arm.front_pivot": [(-1.8864, 17.5575, 9.6308), (13.7445, 18.1991, 8.9604)],
    "upper_arm.rear_pivot": [(-10.5596, 18.8085, 7.6992), (3.0355, 18.1909, 8.8096)],
    "upper_arm.ball": [(-2.088, 28.17, 8.484), (1.4, 28.17, 8.5)],
    "tie_rod.inner": [(-9.855, 17.655, 2.135), (8.79, 16.38, 2.31)],
    "tie_rod.outer": [(-6.922, 32.327, -0.643), (6.704, 32.327, -0.365)],
    "spring.inner": [(4.095, 20.07, 7.775), (-4.095, 19.747, 10.098)],
    "spring.outer": [(3.827, 21.385, -1.835), (-3.827, 21.385, -1.835)],
    "wheel.centre": [(-1.59, 35.815, -1.035), (1.4, 35.815, -1.035)],
}


def preset(name):
    return yaml.safe_load((PRESETS / f"{name}.yaml").read_text())


def reference(shared, name):
    return np.genfromtxt(shared / "vehicles" / f"{name}.csv", delimiter=",", names=True)


def kinematic_errors(shared, name, vehicle):
    """The largest over all rows, in metres and in degrees."""
    rows, bench = reference(shared, f"{name}_kinematics"), Bench(vehicle, CORNERS[name][1])
    read = [bench.at(row["travel_m"], row["rack_m"]) for row in rows]
    lengths = [(r.dx, r.dy, r.spring_length, r.damper_length) for r in read]
    angles = np.degrees([(r.camber, r.toe_in) for r in read])
    return (
        np.abs(lengths - _columns(rows, "dx_m dy_m spring_length_m shock_length_m")).max(),
        np.abs(angles - _columns(rows, "camber_deg toe_in_deg")).max(),
    )


def _columns(rows, names):
    return np.transpose([rows[name] for name in names.split()])


def static_loads(shared):
    """Ours and Chrono's, front and rear."""
    rows, sim = reference(shared, "hmmwv_straight_line"), _start(0)
    rest = rows[rows["t_s"] < 2][-1]
    return (sim["wheel.1l.load"], sim["wheel.2l.load"]), (rest["fz_fl_N"], rest["fz_rl_N"])


def step_steer(shared, size, differential="locked"):
    """Ours and Chrono's steady yaw rate and roll."""
    spec, sim = load_vehicle(_as_run(differential)), _start(15, differential)
    steady = reference(shared, f"hmmwv_step_steer_{size}")[-50:]
    rack = -FULL_RACK * steady["steer_input"][-1]
    end = sim.step(16_000, steering=rack / spec.rack_per_radian * spec.steering.ratio)
    theirs = (steady["yaw_rate_radps"].mean(), steady["roll_rad"].mean())
    return (end["vehicle.yaw_rate"], end["vehicle.roll"]), theirs


def straight_line(shared):
    """Ours and Chrono's time to 15 m/s, top speed and stopping distance, on the same pedals."""
    rows, sim = reference(shared, "hmmwv_straight_line"), _start(0)
    times, states = np.arange(0, rows["t_s"][-1], STRIDE * TICK), []
    for time in times:
        pedals = {key: np.interp(time, rows["t_s"], rows[key]) for key in ("throttle", "brake")}
        states.append(sim.state)
        sim.step(STRIDE, steering=0, **pedals)
    speeds = np.array([state["vehicle.speed"] for state in states])
    return _figures(times, speeds), _figures(rows["t_s"], rows["vx_mps"])


def _figures(times, speeds):
    """The throttle opens at 2 s, and the brake comes on at 22 s."""
    braking = (times >= 22) & (np.cumsum((times >= 22) & (speeds <= 0)) == 0)
    distance = np.trapezoid(speeds[braking], times[braking])
    return times[np.argmax(speeds >= 15)] - 2, speeds[braking][0], distance


def _start(speed, differential="locked"):
    return jounce.Simulation(scenario(speed=speed, vehicle=_as_run(differential)))


def _as_run(differential):
    """With no air, quick shifts and unrounded hardpoints."""
    vehicle = preset("hmmwv") | {"drag_area": 0}
    vehicle["powertrain"] |= {"shift_time": 0.1, "transfer_case": {"differential": differential}}
    for axle in vehicle["axles"]:
        axle["differential"] = differential
    for name, points in INCHES.items():
        part, key = name.split(".")
        for corner, point in zip(vehicle["suspensions"].values(), points, strict=True):
            corner[part][key] = [0.0254 * inches for inches in point]
    return vehicle
