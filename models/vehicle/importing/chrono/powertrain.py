"""Chrono's engines, transmissions and drivelines. Its ratios are output speed over input speed."""

import math

import numpy as np

from jounce.core.curve import Table
from jounce.models.vehicle.importing.chrono.files import Node
from jounce.models.vehicle.importing.chrono.struts import thinned
from jounce.models.vehicle.importing.notes import Keys, Notes

ENGINES = ("EngineShafts", "EngineSimpleMap", "EngineSimple")
TRANSMISSIONS = (
    "AutomaticTransmissionShafts",
    "AutomaticTransmissionSimpleMap",
    "ManualTransmissionShafts",
)
DRIVELINES = ("ShaftsDriveline2WD", "ShaftsDriveline4WD", "SimpleDriveline")
RPM = math.tau / 60
TYPICAL_IDLE, TYPICAL_TOP = 700.0, 7000.0  # rpm
TYPICAL_LOSSES = 0.1  # of the peak torque
TYPICAL_SPIN_UP = 1000.0  # rad/s^2: peak torque over inertia
TYPICAL_SHIFTS = (0.3, 0.75)  # down and up, as shares of the top speed


def powertrain(engine: Node, transmission: Node, notes: Notes) -> Keys:
    torque, losses = _maps(engine, notes)
    top, peak = torque[-1][0], max(each for _, each in torque)
    idle = min(TYPICAL_IDLE, top / 3)
    notes.assume(f"powertrain.engine.idle: {idle:.0f} rpm; Chrono's engines have no governor")
    inertia = engine.optional("Motorshaft Inertia") + transmission.optional("Motorshaft Inertia")
    if "Motorshaft Inertia" not in engine:
        inertia += round(peak / TYPICAL_SPIN_UP, 3)
        notes.assume(f"powertrain.engine.inertia: {inertia:g} kg m^2, typical of its torque")
    rows = {"torque": thinned(torque, engine, notes), "losses": thinned(losses, engine, notes)}
    keys = {name: [(_rpm(at), round(t, 2)) for at, t in table] for name, table in rows.items()}
    return {
        "engine": keys | {"inertia": inertia, "idle": _rpm(idle)},
        **_converter(transmission, notes),
        **_gears(transmission, (idle, top), notes),
        "input_inertia": transmission.optional("Input Shaft Inertia"),
        "shaft_inertia": transmission.optional("Driveshaft Inertia"),
        "efficiency": 1,
    }


def _rpm(speed: float) -> str:
    return f"{speed:.6g} rpm"


def _maps(engine: Node, notes: Notes) -> tuple[Table, Table]:
    """The torque at full throttle after losses, and the losses, by rpm."""
    template, top = engine.template(ENGINES), math.inf
    if template == "EngineSimple":
        return _constant_power(engine, notes)
    if template == "EngineShafts":
        node, shut = engine["Torque Map"], engine["Losses Map"].table()
        gross = _between(node.table(), max(1.0, node.table()[-1][0]))
        full = [(at, each + float(np.interp(at, *np.transpose(shut)))) for at, each in gross]
    else:
        node, shut = engine["Map Full Throttle"], engine["Map Zero Throttle"].table()
        full, top = node.table(), engine["Maximal Engine Speed RPM"].positive()
    speeds, torques = np.transpose(full)
    last = max(np.flatnonzero(torques > 0), default=0)
    if last + 1 < len(full):  # it ends where its torque does
        top = min(top, float(np.interp(0, -torques[last : last + 2], speeds[last : last + 2])))
    top = min(top, full[-1][0])
    if top <= 0 or torques[last] <= 0:
        raise node.error("has no torque above zero at any speed; check it")
    return _between(full, top), [(at, max(0.0, -each)) for at, each in _between(shut, top)]


def _between(table: Table, top: float) -> Table:
    speeds = [0.0, *(at for at, _ in table if 0 < at < 0.9999 * top), top]
    return [(at, float(np.interp(at, *np.transpose(table)))) for at in speeds]


def _constant_power(engine: Node, notes: Notes) -> tuple[Table, Table]:
    peak, power, top = (
        engine[f"Maximum Engine {n}"].positive() for n in ("Torque", "Power", "Speed")
    )
    top = min(top / RPM, TYPICAL_TOP)
    notes.assume(
        f"powertrain.engine: runs up to {top:.0f} rpm, and loses {TYPICAL_LOSSES:.0%} of its peak "
        "torque with the throttle shut"
    )
    speeds = np.linspace(top / 20, top, 20).tolist()
    torque = [(at, min(peak, power / (at * RPM))) for at in speeds]
    return torque, [(at, TYPICAL_LOSSES * peak) for at in (0.0, top)]


def _converter(transmission: Node, notes: Notes) -> Keys:
    if transmission.template(TRANSMISSIONS) != "AutomaticTransmissionShafts":
        notes.assume("powertrain: an automated clutch joins the engine to the gears")
        return {}
    keys = {}
    for key, name in (("k_factor", "Capacity Factor Map"), ("torque_ratio", "Torque Ratio Map")):
        node = transmission["Torque Converter"][name]
        keys[key] = thinned(_between(node.table(), 1.0), node, notes)
    return {"converter": keys}


def _gears(transmission: Node, speeds: tuple[float, float], notes: Notes) -> Keys:
    box, (idle, top) = transmission["Gear Box"], speeds
    gears = [_reduction(each) for each in box["Forward Gear Ratios"].items()]
    if "Shift Points Map RPM" in box:
        rows = box["Shift Points Map RPM"].items(len(gears), len(gears))
        shifts = [row.numbers(2) for row in rows]
    elif "Upshift RPM" in box:
        shifts = [[box[f"{way}shift RPM"].positive() for way in ("Down", "Up")]]
    else:
        shifts = [[share * top for share in TYPICAL_SHIFTS]]
        notes.assume(
            "powertrain.upshift and downshift: typical speeds, until it is shifted by hand"
        )
    within = np.clip(shifts, idle, 0.98 * top)
    if (within != shifts).any():
        notes.assume("powertrain.upshift and downshift: kept within the engine's speeds")
    notes.assume("powertrain.shift_time: the default; Chrono shifts at once")
    return {
        "gears": gears,
        "reverse": _reduction(box["Reverse Gear Ratio"]),
        "upshift": [_rpm(up) for up in within[:, 1]],
        "downshift": [_rpm(down) for down in within[:, 0]],
    }


def _reduction(ratio: Node) -> float:
    if abs(ratio.number()) < 1e-6:
        raise ratio.error("cannot be zero; give the output's speed over the input's")
    return float(f"{1 / abs(ratio.number()):.6g}")


def add_driveline(keys: Keys, file: Node, driven: list[Keys], half_shafts: float) -> None:
    """`half_shafts` is the inertia of all of them. It fills `keys` and the `driven` axles."""
    template = file.template(DRIVELINES)
    if len(driven) != (wanted := 1 if template == "ShaftsDriveline2WD" else 2):
        message = (
            f'drives {wanted} of the axles; list as many in the vehicle\'s "Suspension Indexes"'
        )
        raise file["Template"].error(message)
    if template == "SimpleDriveline":
        ratios = [file[f"{end} Conical Gear Ratio"] for end in ("Front", "Rear")]
        front = file["Front Torque Fraction"].number()
        keys["transfer_case"] = {"split": [front, 1 - front]}
        for axle, end in zip(driven, ("Front", "Rear"), strict=True):
            axle["differential"] = {"bias": file[f"{end} Differential Max Bias"].number()}
        fast = slow = 0.0
    else:
        ends, inertia = ["Front ", "Rear "] if wanted == 2 else [""], file["Shaft Inertia"]
        ratios = [file["Gear Ratio"][f"{end}Conical Gear"] for end in ends]
        shafts = {"Driveshaft", "Central Differential Box", *(f"{end}Driveshaft" for end in ends)}
        fast = math.fsum(map(inertia.optional, shafts))
        slow = sum(inertia.optional(f"{end}Differential Box") for end in ends)
    if _reduction(ratios[-1]) != (final := _reduction(ratios[0])):
        raise ratios[-1].error("differs from the front's; one final drive serves all the axles")
    keys["final_drive"] = final
    keys["shaft_inertia"] += fast + (slow + half_shafts) / final**2
    for axle in driven:
        axle["driven"] = True
