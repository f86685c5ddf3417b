"""Ride values after ISO 2631-1, from the meter that keeps the rider's dose."""

import math
import re
from typing import Any

import numpy as np

from jounce.analysis.reader import Block, stacked
from jounce.core.constants import TICK
from jounce.core.kernel import kernel
from jounce.core.lanes import lane
from jounce.core.records import Floats
from jounce.core.vectors import Vec
from jounce.models.motion.dose import HORIZONTAL, DoseMeter, expose, make_dose_meter

AXES = "xyz"
SHOCKS = 9.0  # the crest factor beyond which RMS understates the ride
STILL = 1e-6  # m/s^2 of RMS, below which there is only rounding
# Annex C, by the total value in m/s^2. The bands overlap.
COMFORT = {
    "not uncomfortable": (0.0, 0.315),
    "a little uncomfortable": (0.315, 0.63),
    "fairly uncomfortable": (0.5, 1.0),
    "uncomfortable": (0.8, 1.6),
    "very uncomfortable": (1.25, 2.5),
    "extremely uncomfortable": (2.0, math.inf),
}
_FACTORS = (HORIZONTAL, HORIZONTAL, 1.0)  # the meter's, for health; comfort's are all 1
_SICKNESS_LANE = 3


class Vibration:
    """At one place, such as "seat", on whichever of its axes were recorded."""

    def __init__(self, place: str, recorded: list[str]) -> None:
        self._channels = [f"{place}.a{axis}" for axis in AXES]
        self.names = [name for name in self._channels if name in recorded]
        self._meter, self._ticks = make_dose_meter(), 0
        self._largest = np.zeros(len(AXES))  # that one tick added to each integral of squares
        self.has_signal = False

    def add(self, block: Block) -> None:
        absent = dict.fromkeys(self._channels, np.zeros(len(block["time"])))
        forces = stacked(absent | block, self._channels)
        _expose_to_all(self._meter, forces, self._largest)
        self._ticks += forces.shape[1]
        self.has_signal |= bool(forces.any())

    def summary(self) -> dict[str, Any]:
        recorded = [index for index, name in enumerate(self._channels) if name in self.names]
        axes = {AXES[index]: self._axis(index) for index in recorded}
        total = math.hypot(*(axis["rms"] for axis in axes.values()))
        is_whole = len(axes) == len(AXES)
        return {
            **axes,
            "total": total if is_whole else None,
            "comfort": comfort(total) if is_whole else None,
            "msdv": math.sqrt(lane(self._meter.squares, _SICKNESS_LANE)) if "z" in axes else None,
        }

    def _axis(self, index: int) -> dict[str, Any]:
        factor = _FACTORS[index]
        rms = math.sqrt(lane(self._meter.squares, index) / (self._ticks * TICK)) / factor
        peak = math.sqrt(self._largest[index] / TICK) / factor
        return {
            "rms": rms,
            "peak": peak,
            "crest_factor": peak / rms if rms > STILL else None,
            "vdv": lane(self._meter.fourths, index) ** 0.25 / factor,
        }


def comfort(total: float) -> str:
    bands = " to ".join(name for name, (low, high) in COMFORT.items() if low <= total < high)
    return re.sub("(?<=[a-z]) uncomfortable to (?!unc)", " to ", bands)


@kernel
def _expose_to_all(meter: DoseMeter, forces: Floats, largest: Floats) -> None:
    for tick in range(forces.shape[1]):
        force = Vec(forces[0, tick], forces[1, tick], forces[2, tick])
        before = meter.squares
        expose(meter, force, force)
        for axis in range(len(largest)):
            largest[axis] = max(largest[axis], lane(meter.squares - before, axis))
