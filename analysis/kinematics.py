"""The suspension rig's report."""

from collections.abc import Sequence

import numpy as np

from jounce.analysis.report_writer import Report
from jounce.models.vehicle.suspensions.bench import Reading

_MILLI, _DEGREES = 1e3, 180 / np.pi
QUANTITIES = {
    "travel": ("Travel, mm", _MILLI),
    "dx": ("Forward shift, mm", _MILLI),
    "dy": ("Leftward shift, mm", _MILLI),
    "camber": ("Camber, deg", _DEGREES),
    "toe_in": ("Toe-in, deg", _DEGREES),
    "force": ("Spindle force, kN", 1e-3),
    "spring_length": ("Spring length, mm", _MILLI),
    "spring_force": ("Spring force, kN", 1e-3),
    "damper_length": ("Damper length, mm", _MILLI),
}
_PAPERS_PLOTS = ("spring_length", "spring_force", "travel", "dy", "toe_in")
_BY_TRAVEL = ("camber", "toe_in", "dy", "dx", "force", "spring_length")


def kinematics_report(subtitle: str, readings: Sequence[Reading]) -> Report:
    readings = sorted(readings)
    shown = {
        name: np.array([getattr(reading, name) for reading in readings]) * factor
        for name, (_, factor) in QUANTITIES.items()
    }
    report = Report("Suspension rig", subtitle)
    if len(readings) > 1 and np.diff(shown["travel"]).all():
        report.highlights(_rates(shown))
    for heading, caption, across, names in (
        ("Against travel", "The hub's rise from the design pose.", "travel", _BY_TRAVEL),
        ("Against roll angle", "Romano and Schultz's figures 3 to 7.", "camber", _PAPERS_PLOTS),
    ):
        report.section(heading)
        with report.plot(caption, rows=2, columns=3) as grid:
            for axes, name in zip(grid, names, strict=False):
                axes.plot(shown[across], shown[name], marker="." if len(readings) < 20 else "")
                axes.set_title(QUANTITIES[name][0])
                axes.set_xlabel(QUANTITIES[across][0])
            for axes in grid[len(names) :]:
                axes.set_visible(False)
    report.section("Readings")
    columns = np.round(list(shown.values()), 6).T.tolist()
    report.table([label for label, _ in QUANTITIES.values()], columns)
    return report


def _rates(shown: dict[str, np.ndarray]) -> dict[str, float]:
    """At the reading nearest the design pose."""
    nearest = np.abs(shown["travel"]).argmin()

    def slope(name: str) -> float:
        return float(np.gradient(shown[name], shown["travel"])[nearest])

    return {
        "Wheel rate, N/mm": 1e3 * slope("force"),
        "Motion ratio": -slope("spring_length"),
        "Camber gain, deg/m": 1e3 * slope("camber"),
        "Bump steer, deg/m": 1e3 * slope("toe_in"),
    }
