"""A synthetic road, as a scenario asks for it."""

from typing import Annotated, Literal

from pydantic import Field

from jounce.core.schema import Length, Spec, Word
from jounce.terrain.profile import Profile


class SyntheticRoad(Spec):
    road_class: Word[Literal["a", "b", "c", "d", "e", "f", "g", "h"]] = Field(alias="class")
    length: Annotated[Length, Field(ge=1, le=200_000)] = 2000.0
    track_width: Annotated[Length, Field(ge=0.1, le=5)] = 2.0
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 1

    def profile(self) -> Profile:
        from jounce.terrain.roughness import synthesise  # scipy is slow to import

        return synthesise(self.road_class, self.length, self.track_width, self.seed)
