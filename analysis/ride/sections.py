"""The ride report's sections. Each shows what was recorded, and is left out if nothing was."""

import math
from typing import Any

from jounce.analysis.report_writer import Report
from jounce.analysis.ride import charts
from jounce.analysis.ride.charts import Strip
from jounce.analysis.ride.comparison import Comparison
from jounce.analysis.ride.cueing import SPELL, THRESHOLDS
from jounce.analysis.ride.digest import Digest
from jounce.analysis.ride.events import MOST
from jounce.analysis.ride.vibration import AXES
from jounce.core.constants import TICK

Summary = dict[str, Any]

PLACES = {"seat": "vehicle", "cab": "cab", "accelerometer": "accelerometer"}
DIRECTIONS = {"x": "Forward", "y": "Left", "z": "Up"}
_STATISTICS = ("Mean", "Standard deviation", "Least", "Greatest")


def measured(report: Report, comparison: Comparison, units: dict[str, str]) -> None:
    how = "the best fit" if comparison.is_fitted else "not fitted"
    report.section("Against measurement")
    report.text(
        f"The time of {comparison.path.name} is shifted by {comparison.shift:+.4f} s ({how}). "
        f"It overlaps the recording from {comparison.start:.3f} s to {comparison.end:.3f} s."
    )
    keys = ("rms", "peak", "bias", "deviation", "correlation", "rows")
    report.table(
        ["Channel", "Column", "Read as", "RMS", *map(str.capitalize, keys[1:])],
        [
            [
                charts.titled(channel, units[channel]),
                column.header,
                charts.unit_label(column.unit or units[channel]) or None,
                *(errors[key] for key in keys),
            ]
            for (column, channel, _), _, errors in comparison.overlays
        ],
        "Errors are the recording less the measurement at each measured row, in the channel's "
        "unit. The deviation is the RMS error without the bias.",
    )
    if comparison.unmatched:
        report.text(f"Not compared: {', '.join(comparison.unmatched)}.")
    charts.overlay_plots(report, comparison, units)


def motion(report: Report, digest: Digest, summary: Summary) -> None:
    report.section("Path and speeds")
    charts.path_plot(report, digest)
    driving = [
        Strip("Speed", {"vehicle.speed": ""}),
        Strip("Pedals", {"driver.throttle": "throttle", "driver.brake": "brake"}),
        Strip("Engine speed", {"engine.speed": ""}),
        Strip("Gear", {"engine.gear": ""}),
    ]
    charts.time_plots(report, digest, "Speed and the powertrain.", driving)
    handling = [
        Strip("Steering wheel", {"driver.steering": ""}),
        Strip("Yaw rate", {"vehicle.yaw_rate": ""}),
        Strip("Attitude", {"vehicle.roll": "roll", "vehicle.pitch": "pitch"}),
        Strip("Height", {"vehicle.z": ""}),
    ]
    charts.time_plots(report, digest, "Steering and the chassis.", handling)
    _statistics(report, digest, summary, "vehicle.")


def wheels(report: Report, digest: Digest, summary: Summary) -> None:
    report.section("Wheel forces")
    names = list({name.split(".")[1]: None for name in digest.reader.matching("wheel.*")})
    titles = {"load": "Load", "fx": "Forward force", "fy": "Side force", "travel": "Travel"}
    strips = [
        Strip(title, {f"wheel.{wheel}.{key}": wheel for wheel in names})
        for key, title in titles.items()
    ]
    charts.time_plots(report, digest, "By axle and side: 1l is the front left.", strips)
    rows = []
    for wheel in names:
        if load := summary["statistics"].get(f"wheel.{wheel}.load"):
            share = load["deviation"] / load["mean"] if load["mean"] else None
            rows.append([wheel, *load.values(), share, summary["airborne"][wheel]])
    if rows:
        header = ["Wheel", *(f"{name}, N" for name in _STATISTICS), "DLC", "In the air, s"]
        caption = "Loads. The dynamic load coefficient (DLC) is the deviation over the mean."
        report.table(header, rows, caption)
    front = Strip("Front wheel load", {f"wheel.1{side}.load": f"1{side}" for side in "lr"})
    charts.spectrum_plots(report, digest, "Power spectral density.", [front])


def ride(report: Report, digest: Digest, summary: Summary) -> None:
    report.section("Ride")
    places = {PLACES[place]: values for place, values in summary["ride"].items()}
    if places:
        _ride_tables(report, places)
    shown = [place for place in PLACES if place in summary["ride"] or place != "accelerometer"]
    strips = [
        Strip(DIRECTIONS[axis], {f"{place}.a{axis}": PLACES[place] for place in shown})
        for axis in AXES
    ]
    charts.time_plots(report, digest, "Specific force at the seat, unweighted.", strips)
    spectra = digest.spectra
    caption = (
        f"Power spectral density of the same: the mean of {spectra.windows} Hann windows "
        f"of {1 / spectra.spacing:.3g} s."
    )
    charts.spectrum_plots(report, digest, caption, strips)


def _ride_tables(report: Report, places: Summary) -> None:
    report.table(
        ["Seat of", "Total RMS, m/s²", "Comfort", "MSDV, m/s^1.5"],
        [[place, each["total"], each["comfort"], each["msdv"]] for place, each in places.items()],
        "ISO 2631-1, seated. The vehicle is the model, and the cab what the rig was told to play. "
        "The total is the root sum of squares of all three axes. MSDV is for motion sickness.",
    )
    report.table(
        ["Seat of", "Axis", "RMS, m/s²", "Peak, m/s²", "Crest factor", "VDV, m/s^1.75"],
        [
            [place, f"{axis} ({'Wk' if axis == 'z' else 'Wd'})", *each[axis].values()]
            for place, each in places.items()
            for axis in AXES
            if axis in each
        ],
        "Frequency-weighted, with the factors for comfort, which are 1. For health, multiply x "
        "and y by 1.4.",
    )


def cueing(report: Report, digest: Digest, summary: Summary) -> None:
    report.section("Cue fidelity")
    cues = summary["cueing"]
    if bands := [(axis, band) for axis, each in cues.items() for band in each["bands"]]:
        report.table(
            ["Axis", "Band, Hz", "Vehicle's RMS, m/s²", "Gain", "Phase, deg", "Coherence"],
            [
                [
                    *(axis, f"{band['low']:g} to {band['high']:g}", band["vehicle_rms"]),
                    *(band["gain"], round(math.degrees(band["phase"])), band["coherence"]),
                ]
                for axis, band in bands
            ],
            "The cab's specific force over the vehicle's. A negative phase is a lag. Bands in "
            "which the vehicle is still, or for which the drive is too short, are left out.",
        )
    charts.response_plot(report, digest, [axis for axis in cues if cues[axis]["bands"]])
    if cues:
        keys = ("due", "missing", "false")
        report.table(
            ["Axis", "Threshold, m/s²", "Cue due, s", "Missing, s", "False, s"],
            [[axis, THRESHOLDS[axis], *(cues[axis][key] for key in keys)] for axis in cues],
            f"Sustained cues, from means over {SPELL * TICK:g} s and typical thresholds of "
            "perception. A cue is due when the vehicle passes the threshold, and missing if the "
            "cab does not. It is false when the cab passes it with the vehicle under half of it, "
            "or going the other way.",
        )
    _limiter(report, digest, summary)


def _limiter(report: Report, digest: Digest, summary: Summary) -> None:
    rig, rows, strips = digest.reader.metadata.get("rig", {}), [], []
    for device, title in (("base", "Leg commands"), ("table", "Table commands")):
        names = digest.reader.matching(f"{device}.*.command")
        strips.append(Strip(title, {name: name.split(".")[1] for name in names}))
        used = [summary["statistics"][name] for name in names if name in summary["statistics"]]
        furthest = max((max(each["max"], -each["min"]) for each in used), default=None)
        if device in rig and summary["driven"] and (used or device in summary["limited"]):
            stroke = rig[device]["limits"]["stroke"]
            rows.append([device, furthest, stroke, summary["limited"].get(device)])
    if rows:
        header = ["Device", "Furthest command, m", "Stroke, m", "Time limited, s"]
        report.table(header, rows, "The time limited is that in which motion was held back.")
    charts.time_plots(report, digest, "From mid-stroke, after the limiter.", strips)


def sensors(report: Report, digest: Digest, summary: Summary) -> None:
    report.section("Sensors")
    _statistics(report, digest, summary, "sensor.")
    by_sensor: dict[str, dict[str, dict[str, str]]] = {}
    for name in digest.reader.matching("sensor.*.*"):
        sensor, _, quantity = name.removeprefix("sensor.").rpartition(".")
        by_unit = by_sensor.setdefault(sensor, {})
        by_unit.setdefault(digest.reader.units[name], {})[name] = quantity
    for sensor, by_unit in by_sensor.items():
        strips = [Strip(sensor, lines) for lines in by_unit.values()]
        charts.time_plots(report, digest, f"{sensor}, in the axes of its body.", strips)
        charts.spectrum_plots(report, digest, f"Power spectral density at {sensor}.", strips)


def timing(report: Report, digest: Digest, summary: Summary) -> None:
    report.section("Tick timing")
    titles = {"late": "Wake-up lateness", "compute": "Time to compute"}
    if figures := summary["timing"]:
        report.table(
            ["µs", "Median", "99 %", "99.9 %", "Greatest"],
            [[titles[key], *(1e6 * each for each in figures[key].values())] for key in figures],
            f"A tick is {TICK * 1e6:g} µs.",
        )
    if summary["missed_ticks"] is not None:
        report.text(f"Deadlines missed: {summary['missed_ticks']}.")
    strips = [Strip(title, {f"tick.{key}": ""}) for key, title in titles.items()]
    charts.time_plots(report, digest, "From the best tick to the worst.", strips)


def events(report: Report, digest: Digest, summary: Summary) -> None:
    report.section("Events")
    if listed := digest.events.listed():
        more = [f"{count} ({kind})" for kind, count in digest.events.counts.items() if count > MOST]
        caption = f"Only the first {MOST} of {', '.join(more)} are listed." if more else ""
        rows = [[f"{time:.4f}", kind, text] for time, kind, text in listed]
        report.table(["Time, s", "Event", "Detail"], rows, caption)


def _statistics(report: Report, digest: Digest, summary: Summary, prefix: str) -> None:
    rows = [
        [charts.titled(name, digest.reader.units[name]), *values.values()]
        for name, values in summary["statistics"].items()
        if name.startswith(prefix)
    ]
    if rows:
        report.table(["Channel", *_STATISTICS], rows, "Over the drive.")
