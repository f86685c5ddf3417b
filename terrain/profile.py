"""A road as two wheel tracks, and its file."""

from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from jounce.core.records import Floats
from jounce.terrain.header import EXAMPLE
from jounce.terrain.survey import read_survey

GRADE_BASE = 20.0  # m of road whose grade an apron continues
GRADE_CHORDS = 9  # pieces of that length, of which an obstacle tilts only a few
DECIMALS = 6  # of a metre, in a file that is written


class Profile(NamedTuple):
    distance: Floats
    left: Floats
    right: Floats

    def __str__(self) -> str:
        distance, left, right = (f"{values.min():g} to {values.max():g} m" for values in self)
        return f"of {len(self.distance)} rows from {distance}; left {left}, right {right}"

    def end_grades(self) -> Floats:
        """At the start and the end. A short road is an obstacle, and stands on level ground."""
        start, end = self.distance[[0, -1]]
        if end - start < GRADE_BASE:
            return np.zeros(2)
        knots = np.c_[[start, end - GRADE_BASE]] + np.linspace(0, GRADE_BASE, GRADE_CHORDS + 1)
        heights = np.interp(knots, self.distance, (self.left + self.right) / 2)
        grades: Floats = np.median(np.diff(heights) / np.diff(knots), axis=1)
        return grades

    def with_aprons(self, length: float) -> "Profile":
        """Continue each end smoothly at the road's own grade, to start and stop on."""
        outward = np.array([-1.0, 1.0])
        rise = outward * length * self.end_grades()

        def extended(values: Floats, steps: Floats) -> Floats:
            return np.concatenate([[values[0] + steps[0]], values, [values[-1] + steps[1]]])

        return Profile(*map(extended, self, (outward * length, rise, rise)))


def read_profile(path: Path) -> tuple[Profile, str]:
    """Return the profile in metres, and the SHA-256 of what it was read from."""
    survey, digest = read_survey(path)
    tracks = list(survey.filled().values())
    return Profile(survey.distance, tracks[0], tracks[-1]), digest


def write_profile(profile: Profile, file: BinaryIO) -> None:
    import pyarrow as pa  # slow to import, but several times as fast as numpy at this
    from pyarrow import csv

    columns = [values.round(DECIMALS) + 0.0 for values in profile]  # the sum turns -0 into 0
    file.write(f"{EXAMPLE}\n".encode())
    csv.write_csv(pa.table(columns, Profile._fields), file, csv.WriteOptions(include_header=False))
