"""A road's condition: the indices that its tracks allow, and why it has no others."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from jounce.analysis.texture import Texture, texture
from jounce.core.records import Floats
from jounce.terrain.iri import LEAD_IN, LONGEST_STEP, iri, iri_between
from jounce.terrain.survey import Survey, is_texture, mean_step

MAX_LENGTH = 1e6  # m
ROUNDING = 1e-6  # m by which a length may fall short


class Track(NamedTuple):
    name: str
    height: Floats  # with its drop-outs bridged
    iri: float | None  # m/km
    segments: Floats  # m/km
    texture: Texture | None
    rut_depths: Floats | None = None  # m, of each cross-section

    def figures(self) -> dict[str, Any]:
        texture, ruts = self.texture, self.rut_depths
        return {
            "name": self.name,
            "iri": self.iri,
            "segments": self.segments.tolist(),
            "mpd": texture.mpd if texture else None,
            "mpd_segments": len(texture.is_valid) if texture else 0,
            "mpd_valid_segments": int(texture.is_valid.sum()) if texture else 0,
            "rut_depth": None if ruts is None else float(ruts.mean()),
            "max_rut_depth": None if ruts is None else float(ruts.max()),
        }


class Condition(NamedTuple):
    distance: Floats
    edges: Floats  # of the whole segments
    tracks: list[Track]
    notes: list[str]

    def figures(self) -> dict[str, Any]:
        """Lengths and depths are in metres, and IRI in m/km."""
        return {
            "start": float(self.distance[0]),
            "end": float(self.distance[-1]),
            "segment_edges": self.edges.tolist(),
            "tracks": [track.figures() for track in self.tracks],
            "notes": self.notes,
        }


def assess(survey: Survey, segment: float) -> Condition:
    distance = survey.distance
    length = distance[-1] - distance[0] + ROUNDING
    has_iri = LEAD_IN <= length <= MAX_LENGTH + ROUNDING
    count = math.floor(length / segment) if has_iri else 0
    edges = distance[0] + segment * np.arange(count + 1 if count else 0)
    filled = survey.filled()
    tracks = [
        Track(
            name,
            filled[name],
            iri(distance, filled[name]) if has_iri else None,
            iri_between(distance, filled[name], edges) if count else np.zeros(0),
            texture(distance, measured) if is_texture(distance) else None,
        )
        for name, measured in survey.tracks.items()
    ]
    return Condition(distance, edges, tracks, list(_notes(distance, tracks)))


def _notes(distance: Floats, tracks: list[Track]) -> Iterator[str]:
    if tracks[0].iri is None:
        yield f"No IRI: that needs a track of {LEAD_IN:g} m to {MAX_LENGTH / 1000:g} km."
    elif (longest := np.diff(distance).max()) > LONGEST_STEP:
        yield (
            f"Rows are up to {longest:.3g} m apart ({mean_step(distance):.3g} m on average); "
            f"IRI reads low where they are over {LONGEST_STEP:g} m apart."
        )
    for track in tracks:
        if track.texture and track.texture.mpd is None:
            yield f"No MPD for {track.name}: it needs 100 mm segments, half of them valid."
