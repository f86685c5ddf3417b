"""The top of the ride report: the main figures, and what was run."""

from pathlib import PurePath
from typing import Any

from jounce.analysis.report_writer import Report, rounded
from jounce.analysis.ride.digest import Digest

KINDS = {
    "run": "A real-time run",
    "simulate": "A simulation",
    "stepped": "A simulation that was stepped from Python",
    "fault": "The seconds around a fault",
}
_UNITS = {  # of the settings that every report shows
    "s": ("duration",),
    "kg": ("chassis mass",),
    "m": ("wheelbase", "tyre radius", "seat", "length", "track_width", "stroke"),
    "m/s": ("speed",),
    "m/s²": ("acceleration", "deceleration"),
    "m/s³": ("jerk",),
}
_LONGEST = 300  # characters of a setting, such as a list of features


def highlights(report: Report, summary: dict[str, Any]) -> None:
    speed, seat = summary["statistics"].get("vehicle.speed"), summary["ride"].get("seat", {})
    figures = {"Driven": f"{summary['driven']:.6g} s"}
    if speed:
        figures["Distance"] = f"{summary['distance']:.1f} m"
        figures["Mean speed"] = f"{speed['mean']:.1f} m/s ({speed['mean'] * 3.6:.0f} km/h)"
    if seat.get("comfort"):
        figures["Weighted RMS at the seat"] = f"{seat['total']:.3f} m/s²"
        figures["Comfort"] = seat["comfort"].capitalize()
    report.highlights(figures)


def _files(digests: dict[str, str]) -> str:
    first = list(digests.items())[:10]
    return "; ".join(f"{PurePath(path).name} (SHA-256 {digest[:12]})" for path, digest in first)


def what_was_run(report: Report, digest: Digest) -> None:
    reader, metadata = digest.reader, digest.reader.metadata
    scenario, rig = dict(metadata.get("scenario", {})), metadata.get("rig", {})
    vehicle = scenario.pop("vehicle", {})
    kind = KINDS.get(metadata.get("kind", ""), "A recording")
    facts = {
        "Recording": f"{kind}: {digest.ticks} ticks of {len(reader.units)} channels",
        "Made": metadata.get("created", "").replace("T", " ").replace("+00:00", " UTC"),
        "Vehicle": vehicle and _vehicle(vehicle),
        **{
            key.capitalize(): _with_unit(key, scenario[key]) for key in scenario if key != "version"
        },
        "Ground files": _files(metadata.get("ground_files", {})),
        "Driver's file": _files(metadata.get("driver_files", {})),
        "Rig": rig and _rig(rig, has_devices=metadata.get("kind") in ("run", "fault")),
        "Cueing": _setting(rig.get("cueing", "")),
        "Build": _setting(metadata.get("build", "")),
    }
    report.section("What was run")
    report.facts({name: text for name, text in facts.items() if text})
    report.text("Units are SI. Axes follow ISO 8855: x forward, y left and z up.")


def _vehicle(vehicle: dict[str, Any]) -> str:
    """A recording holds the whole vehicle, and not the name of its file."""
    axles = vehicle.get("axles", [])
    driven = sum(bool(axle.get("driven")) for axle in axles)
    shown = {
        "chassis mass": vehicle.get("chassis", {}).get("mass"),
        "wheelbase": axles and axles[0].get("position", 0) - axles[-1].get("position", 0),
        "tyre radius": vehicle.get("tyre", {}).get("radius"),
        "seat": vehicle.get("seat"),
    }
    sizes = _setting({name: value for name, value in shown.items() if value})
    return f"{len(axles)} axles, {driven} driven; {sizes}"


def _rig(rig: dict[str, Any], has_devices: bool) -> str:
    drivers = {
        name: part["device"].get("driver")
        for name, part in rig.items()
        if isinstance(part, dict) and "device" in part
    }
    devices = f"{'Emulated' if rig.get('emulated') else 'Real'} devices ({_setting(drivers)})"
    limits = _setting(rig.get("base", {}).get("limits", ""))
    return f"{devices if has_devices else 'No devices'}; leg limits ({limits})"


def _with_unit(key: str, value: Any, is_nested: bool = False) -> str:
    text = _setting(value, is_nested)
    unit = next((unit for unit, keys in _UNITS.items() if key in keys), "")
    return f"{text} {unit}" if unit and isinstance(value, float | list) else text


def _setting(value: Any, is_nested: bool = False) -> str:
    if isinstance(value, dict):
        text = ", ".join(f"{key} {_with_unit(key, each, True)}" for key, each in value.items())
    elif isinstance(value, list):
        text = ", ".join(_setting(each, True) for each in value)
    elif isinstance(value, float):
        return f"{float(rounded(value, 4)):.10g}"
    else:  # a folder says nothing to whoever is handed the report
        return PurePath(value).name if str(value).startswith("/") else str(value)
    text = text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"
    return f"({text})" if is_nested else text
