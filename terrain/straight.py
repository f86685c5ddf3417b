"""Grounds whose road runs along +x, so that s is x and t is y."""

import math

import numpy as np

from jounce.core.records import Floats
from jounce.core.stage import Stage
from jounce.terrain.profile import Profile
from jounce.terrain.query import GroundPoint, Paving, Probe, fill_heights
from jounce.terrain.source import Source
from jounce.terrain.surfaces import Plane, TwoTracks, query_plane, query_tracks


class _Straight(Source):
    def place(self, road: int, s: Floats, t: Floats) -> tuple[Floats, Floats, Floats]:
        heights = np.empty_like(s)
        fill_heights(Probe(ground=self.stage), s, t, np.zeros_like(s), heights)
        return s, t, heights


class Flat(_Straight):
    def __init__(self, grade: float, paving: Paving) -> None:
        super().__init__(Stage(query_plane, Plane(grade=grade, paving=paving), GroundPoint))

    def extent(self, road: int) -> tuple[float, float]:
        return -math.inf, math.inf

    def __str__(self) -> str:
        return "a valid plane"


class Tracks(_Straight):
    def __init__(self, profile: Profile, paving: Paving, apron: float) -> None:
        tracks = profile.with_aprons(apron) if apron else profile
        model = TwoTracks(**tracks._asdict(), paving=paving)
        super().__init__(Stage(query_tracks, model, GroundPoint))
        self.profile, self.end_grade = profile, float(profile.end_grades()[1])

    def extent(self, road: int) -> tuple[float, float]:
        return float(self.profile.distance[0]), float(self.profile.distance[-1])

    def __str__(self) -> str:
        return f"a valid profile {self.profile}"
