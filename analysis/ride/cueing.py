"""How well the cab's specific force follows the vehicle's."""

from itertools import pairwise
from typing import Any

import numpy as np

from jounce.analysis.reader import Block
from jounce.analysis.ride.statistics import Segments, Spectra
from jounce.analysis.ride.vibration import AXES
from jounce.core.constants import GRAVITY, TICK

BAND_EDGES = (0.1, 0.5, 2.0, 8.0, 20.0, 50.0)  # Hz
QUIET = 1e-3  # m/s^2 of RMS in a band, below which there is nothing to follow
FEWEST_WINDOWS = 4
SPELL = 500  # ticks whose mean is one sustained cue; vibration averages out of it
THRESHOLDS = {"x": 0.17, "y": 0.17, "z": 0.28}  # m/s^2: typical of what a person notices
AT_REST = {"x": 0.0, "y": 0.0, "z": GRAVITY}


class Cues:
    def __init__(self, recorded: list[str]) -> None:
        every = {axis: (f"seat.a{axis}", f"cab.a{axis}") for axis in AXES}
        self.pairs = {axis: pair for axis, pair in every.items() if {*pair} <= {*recorded}}
        self._spells = {axis: Segments(pair, SPELL, SPELL) for axis, pair in self.pairs.items()}
        self._seconds = {axis: {"due": 0.0, "missing": 0.0, "false": 0.0} for axis in self.pairs}

    def add(self, block: Block) -> None:
        for axis, spells in self._spells.items():
            vehicle, cab = (spells.cut(block).mean(axis=2) - AT_REST[axis]) / THRESHOLDS[axis]
            is_due, is_felt = np.abs(vehicle) > 1, np.abs(cab) > 1
            # Half the threshold, so that a true cue which hovers about it is not called false.
            is_founded = vehicle * np.sign(cab) > 0.5
            kinds = {"due": is_due, "missing": is_due & ~is_felt, "false": is_felt & ~is_founded}
            for kind, is_so in kinds.items():
                self._seconds[axis][kind] += np.count_nonzero(is_so) * SPELL * TICK

    def summary(self, spectra: Spectra) -> dict[str, Any]:
        return {
            axis: {**self._seconds[axis], "bands": _bands(spectra, *pair)}
            for axis, pair in self.pairs.items()
        }


def _bands(spectra: Spectra, vehicle: str, cab: str) -> list[dict[str, float]]:
    """Of the cab's power, the gain counts only what follows from the vehicle's."""
    if spectra.windows < FEWEST_WINDOWS:
        return []
    given, felt, cross = spectra.density(vehicle), spectra.density(cab), spectra.cross(vehicle, cab)
    coherent = np.divide(np.abs(cross) ** 2, given, out=np.zeros_like(given), where=given > 0)
    bands = []
    for low, high in pairwise(BAND_EDGES):
        lines = (low <= spectra.frequency) & (spectra.frequency < high)
        power, followed = given[lines].sum(), coherent[lines].sum()
        if np.count_nonzero(lines) > 1 and power * spectra.spacing > QUIET**2:
            bands.append(
                {
                    "low": low,
                    "high": high,
                    "vehicle_rms": float(np.sqrt(power * spectra.spacing)),
                    "gain": float(np.sqrt(followed / power)),
                    "phase": float(np.angle(cross[lines].sum())),
                    "coherence": float(followed / felt[lines].sum()) if followed else 0.0,
                }
            )
    return bands
