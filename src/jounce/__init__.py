"""Jounce, the open real-time controller for motion-base driving simulators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jounce.analysis.export import export
    from jounce.analysis.ride.report import report
    from jounce.core.errors import InputError
    from jounce.rt.recording import Recording
    from jounce.rt.simulation import Simulation, simulate
    from jounce.terrain.ground import Ground

__version__ = "0.1.0"
__all__ = ["Ground", "InputError", "Recording", "Simulation", "export", "report", "simulate"]

# Names load on first use, because importing numba takes longer than most commands do.
_HOMES = {
    "Ground": "jounce.terrain.ground",
    "InputError": "jounce.core.errors",
    "Recording": "jounce.rt.recording",
    "Simulation": "jounce.rt.simulation",
    "export": "jounce.analysis.export",
    "report": "jounce.analysis.ride.report",
    "simulate": "jounce.rt.simulation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'jounce' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
