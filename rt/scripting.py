"""Read a driver's tables and measured file into the script that the tick follows."""

import warnings
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from jounce.core.constants import Selector
from jounce.core.errors import InputError, InputWarning
from jounce.core.files import file_digest
from jounce.core.records import Floats
from jounce.core.time_table import Column, Series, TimeTable
from jounce.core.units import scale
from jounce.models.script import Script, Track
from jounce.models.vehicle.spec import Vehicle
from jounce.rt.driver import CONTROLS, LEVERS, MAX_SPEED, PEDALS, Driver, Trace

# A plain `gear` is left out: it is what the gearbox chose, not what the driver asked for.
COLUMN_NAMES = {
    "speed": ("speed", "vehicle.speed", "vx"),
    "steering": ("driver.steering", "steering", "steering_wheel_angle", "steering_angle"),
    "throttle": ("driver.throttle", "throttle", "accelerator"),
    "brake": ("driver.brake", "brake"),
    "parking_brake": ("driver.parking_brake", "parking_brake"),
    "selector": ("driver.selector",),
    "gear": ("driver.gear",),
}
LOOKALIKES = {"steering": "steer", "throttle": "throttle", "brake": "brake"}
UNITS = {"speed": "m/s", "steering": "rad"}
NOISE = 0.05  # the share of its range by which a measured control may overshoot it
ROLLING_BACK = 1.0  # m/s: a measured speed may be this far below zero
CRAWL = 0.05  # m/s at least by distance, or the next row would never come
PER_CENT = 1.5  # a pedal with no unit that goes beyond this is in per cent
_NO_ROWS = Series(np.empty(0), np.empty(0))


class Driving(NamedTuple):
    """What a driver does, in SI units and in the run's time."""

    series: Mapping[str, Series]  # by control
    start_speed: float
    is_by_distance: bool
    columns: Mapping[str, Column]  # of the controls that are measured
    hashes: Mapping[str, str]  # SHA-256 of their file

    @property
    def top_speed(self) -> float:
        """That the autopilot is asked for."""
        speed = self.series.get("speed")
        return float(speed.values.max()) if speed else self.start_speed

    @property
    def duration(self) -> float | None:
        """Until the last row."""
        ends = {key: float(series.time[-1]) for key, series in self.series.items()}
        if self.is_by_distance:
            distances = np.linspace(0, ends["speed"], 100_001)
            speeds = np.interp(distances, *self.series["speed"])
            ends["speed"] = float(np.trapezoid(1 / speeds, distances))
        return max(ends.values(), default=0.0) or None

    def script(self) -> Script:
        series = {key: self.series.get(key, _NO_ROWS) for key in CONTROLS}
        tracks = {key: Track(at=each.time, values=each.values) for key, each in series.items()}
        return Script(is_by_distance=self.is_by_distance, **tracks)

    def __str__(self) -> str:
        sources = dict.fromkeys(self.series, "a table")
        sources |= {key: f"column {column.header!r}" for key, column in self.columns.items()}
        return ", ".join(f"{key} from {source}" for key, source in sources.items())


def read_driving(name: str, driver: Driver, vehicle: Vehicle) -> Driving:
    """`name` is the file that holds `driver`."""
    traces = driver.traces()
    scales = {key: _scale(trace, vehicle) for key, trace in traces.items()}
    series = {key: _tabled(key, trace) for key, trace in traces.items() if trace.rows}
    columns: dict[str, Column] = {}
    if driver.file:
        table = TimeTable(driver.file)
        columns = _columns(table, driver)
        series |= _measured(table, columns, scales, driver.file_start)
    for key, (time, values) in series.items():
        factor = scales.get(key)
        scaled = values if factor is None else values * factor
        where = f"{driver.file}: {columns[key].header!r}" if key in columns else name
        checked = _in_range(f"{where}: driver.{key}", key, Series(time, scaled), vehicle)
        series[key] = Series(np.ascontiguousarray(time), np.ascontiguousarray(checked))

    is_by_distance = bool(getattr(driver.speed, "by_distance", None))
    if is_by_distance and series["speed"].values.min() < CRAWL:
        raise InputError(f"{name}: driver.speed.by_distance: must not stop; use `table` for that")
    start = driver.speed if isinstance(driver.speed, float) else 0.0
    if "speed" in series:
        start = float(np.interp(0.0, *series["speed"]))
    hashes = {str(driver.file): file_digest(driver.file)} if driver.file else {}
    return Driving(series, start, is_by_distance, columns, hashes)


def _scale(trace: Trace, vehicle: Vehicle) -> float | None:
    given = getattr(trace, "scale", None)
    if isinstance(given, str):
        return vehicle.steering.lock * (-1 if given == "-lock" else 1)
    return given


def _tabled(key: str, trace: Trace) -> Series:
    time, values = zip(*trace.rows, strict=True)
    if key == "selector":
        values = tuple(Selector[word.upper()] for word in values)
    return Series(np.array(time, float), np.array(values, float))


def _columns(table: TimeTable, driver: Driver) -> dict[str, Column]:
    """Those that the driver names, and for the controls that it leaves out, those of their name."""
    traces = driver.traces()
    found = {key: table.column(each.column) for key, each in traces.items() if each.column}
    free = [key for key in CONTROLS if getattr(driver, key) is None]
    if driver.speed == "cab":
        free = [key for key in free if key == "steering"]
    elif "speed" in found:  # to follow a measured speed, the autopilot needs the pedals
        free = [key for key in free if key not in (*PEDALS, *LEVERS)]
    for key in free:
        if column := next(filter(None, map(table.find, COLUMN_NAMES[key])), None):
            found[key] = column
    if not found:
        raise table.header_error(
            "has no column called steering, throttle, brake or speed that the driver is free to "
            "use; name one in the scenario, as in `steering: {column: SWA}`"
        )
    for key, word in LOOKALIKES.items():
        alike = [each for each in table.columns if word in each.name.lower()]
        if key in free and key not in found and alike:
            advice = f"to drive with it, write `{key}: {{column: {alike[0].name}}}`"
            _warn(table, f"{alike[0].header!r} is not used; {advice}")
    wants_speed = driver.speed is None and not {*found, *traces} & {"speed", *PEDALS}
    if wants_speed:
        raise table.header_error("has no pedals and no speed; give the scenario a `driver.speed`")
    return found


def _measured(
    table: TimeTable,
    columns: Mapping[str, Column],
    scales: Mapping[str, float | None],
    start: float | None,
) -> dict[str, Series]:
    wanted = [(column, _unit(key, column, scales.get(key))) for key, column in columns.items()]
    read = dict(zip(columns, table.read(wanted), strict=True))
    bare = [key for key, column in columns.items() if not column.unit and scales.get(key) is None]
    if any(read[key].values.max() > PER_CENT for key in bare if key in PEDALS):
        read |= {key: Series(read[key].time, read[key].values / 100) for key in {*bare} & {*PEDALS}}
    for key in filter(UNITS.__contains__, bare):
        fix = "if it is not, put its unit in the header, or give a `scale`"
        _warn(table, f"{columns[key].header!r} has no unit and is taken as {UNITS[key]}; {fix}")

    first = min(series.time[0] for series in read.values())
    last = max(series.time[-1] for series in read.values())
    if start is not None and start >= last:
        raise InputError(f"{table.path}: ends at {last:.15g} s; make driver.file_start less")
    origin = first if start is None else start
    return {key: _from_start(Series(time - origin, values)) for key, (time, values) in read.items()}


def _unit(key: str, column: Column, given_scale: float | None) -> str:
    """With a scale, a column of another kind, such as a brake's pressure, is read as it stands."""
    unit = UNITS.get(key, "")
    if given_scale is None or not column.unit:
        return unit
    try:
        scale(column.unit, unit)
    except ValueError:
        return "" if column.unit == "%" else column.unit
    return unit


def _from_start(series: Series) -> Series:
    """Its rows from the last before the run. One that comes later holds its first value."""
    time, values = series
    if time[0] > 0:
        return Series(np.append(0.0, time), np.append(values[0], values))
    first = np.searchsorted(time, 0.0, "right") - 1
    return Series(time[first:], values[first:])


def _in_range(where: str, key: str, series: Series, vehicle: Vehicle) -> Floats:
    lock, gears = vehicle.steering.lock, len(vehicle.powertrain.gears) or 1
    low, high, slack, fix = {
        "speed": (0.0, MAX_SPEED, ROLLING_BACK, "m/s; the autopilot only drives forwards"),
        "steering": (-lock, lock, NOISE * lock, "rad, this vehicle's lock; check the unit"),
        "selector": (0, len(Selector) - 1, 0, "for drive, neutral, reverse and park"),
        "gear": (0, gears, 0, "in this vehicle, where 0 shifts by itself"),
    }.get(key, (0.0, 1.0, NOISE, "for a pedal; write per cent with %, or give a `scale`"))
    time, values = series
    is_wrong = (values < low - slack) | (values > high + slack)
    if key in LEVERS:
        is_wrong |= values % 1 != 0
    if is_wrong.any():
        row = is_wrong.argmax()
        raise InputError(
            f"{where}: is {values[row]:g} at {time[row]:g}, but must be {low:g} to {high:g} {fix}"
        )
    return np.clip(values, low, high)


def _warn(table: TimeTable, message: str) -> None:
    warnings.warn(f"{table.path}: {message}", InputWarning, stacklevel=2)
