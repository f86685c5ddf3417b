"""Write two wheel tracks as a straight OpenCRG surface."""

from typing import BinaryIO

import numpy as np

from jounce.terrain.opencrg.rows import RECORD
from jounce.terrain.profile import Profile
from jounce.terrain.surfaces import BLEND
from jounce.terrain.survey import mean_step

SECTIONS_PER_SIDE = 3  # at BLEND and twice that apart, so each side is level as a profile's is


def write_crg(profile: Profile, title: str, file: BinaryIO) -> None:
    """The rows must be evenly spaced. The format is KRBI, big-endian single precision."""
    start, end = profile.distance[[0, -1]]
    edge = BLEND * (2 * SECTIONS_PER_SIDE - 1)
    grid = {
        "REFERENCE_LINE_START_U": start,
        "REFERENCE_LINE_END_U": end,
        "REFERENCE_LINE_INCREMENT": mean_step(profile.distance),
        "REFERENCE_LINE_START_X": start,
        "LONG_SECTION_V_RIGHT": -edge,
        "LONG_SECTION_V_LEFT": edge,
        "LONG_SECTION_V_INCREMENT": 2 * BLEND,
    }
    sections = [f"D:long section {number + 1},m" for number in range(2 * SECTIONS_PER_SIDE)]
    lines = [
        *("$CT", title, "$"),
        *("$ROAD_CRG", *(f"{key:25}= {value:.12g}" for key, value in grid.items()), "$"),
        *("$ROAD_CRG_MODS", "$"),  # even empty, it stops readers from moving the start to z = 0
        *("$KD_DEFINITION", "#:KRBI", *sections, "$"),
        "$" * 72,
    ]
    heights = np.column_stack([profile.right, profile.left]).astype(">f4")
    data = heights.repeat(SECTIONS_PER_SIDE, axis=1)
    file.write("".join(f"{line}\n" for line in lines).encode("latin-1"))
    file.write(data.data)
    file.write(np.full(-data.nbytes % RECORD // data.itemsize, np.nan, ">f4").data)
