"""The part of a scenario's ground that is laid on top of its source."""

from collections.abc import Sequence
from typing import NamedTuple

from jounce.core.records import Floats
from jounce.core.schema import Spec, Word
from jounce.core.stage import Stage
from jounce.terrain.materials import Library
from jounce.terrain.query import GroundPoint, Paving
from jounce.terrain.source import Source


class Outline(NamedTuple):
    """A patch that a road file brings with it."""

    road: int
    s: Floats  # of its corners, in order
    t: Floats
    paving: Paving


class Setting(NamedTuple):
    """What a dressing is laid on."""

    source: Source
    used: set[int]  # the materials that the source and its outlines have
    outlines: Sequence[Outline] = ()
    road: int = 0  # where the route starts: the place of a feature that names none
    lane: int = 0


class Dressing(Spec):
    material: Word[str] | None = None

    def library(self) -> Library:
        return Library()

    def dress(self, setting: Setting) -> tuple[Stage[GroundPoint], dict[str, str]]:
        """The finished ground, and the SHA-256 of each file that this read."""
        return setting.source.stage, {}
