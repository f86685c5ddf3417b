"""A synthetic road, as a scenario asks for it."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from jounce.core.schema import KeyProblem, Length, Spec, Word
from jounce.core.units import to_si
from jounce.terrain.iri import LEAD_IN, iri
from jounce.terrain.profile import Profile


def _metres_per_kilometre(value: object) -> float:
    """To pint any ratio would do, but 2 % or 2 m/m is surely a slip."""
    text = str(value).strip().lower()
    if not re.fullmatch(r"[\d.,e+-]+\s*(m/km|mm/m|in(ch|ches)?/mi(le)?)?", text.replace(" ", "")):
        raise ValueError(f"{text[:40]!r} is not an IRI; write one such as 1.7 m/km or 108 in/mi")
    return to_si(text, "m/km")


Iri = Annotated[float, BeforeValidator(_metres_per_kilometre), Field(ge=0.01, le=50)]  # m/km
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class RandomRoughness(Spec):
    """How rough, and which of the surfaces that are so."""

    road_class: Word[Literal["a", "b", "c", "d", "e", "f", "g", "h"]] | None = Field(
        default=None, alias="class"
    )
    iri: Iri | None = None
    seed: Seed = 1

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if (self.road_class is None) == (self.iri is None):
            raise ValueError("give exactly one of class and iri")
        return self


class SyntheticRoad(RandomRoughness):
    length: Annotated[Length, Field(ge=1, le=200_000)] = 2000.0
    track_width: Annotated[Length, Field(ge=0.1, le=5)] = 2.0

    @model_validator(mode="after")
    def _long_enough(self) -> Self:
        if self.iri and self.length < LEAD_IN:
            raise KeyProblem(f"a road needs {LEAD_IN:g} m to have an IRI; lengthen it", "length")
        return self

    def __str__(self) -> str:
        target = f"class {self.road_class.upper()}" if self.road_class else f"IRI {self.iri:g} m/km"
        return f"Synthetic road: {target}, tracks {self.track_width:g} m apart, seed {self.seed}"

    def profile(self) -> Profile:
        from jounce.terrain.roughness import synthesise  # scipy is slow to import

        road = synthesise(self.road_class or "a", self.length, self.track_width, self.seed)
        if self.iri is None:
            return road
        # IRI is in proportion to height, so scaling each track hits the target exactly.
        left, right = (track * (self.iri / iri(road.distance, track)) for track in road[1:])
        return Profile(road.distance, left, right)
