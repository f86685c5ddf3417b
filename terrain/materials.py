"""The one library of surface materials: how each looks, grips, shakes and sounds."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, Field

from jounce.core.errors import suggest
from jounce.core.files import Source, load
from jounce.core.schema import Fraction, Frequency, KeyProblem, Length, Number, Spec, Version, Word
from jounce.terrain.query import Paving

PRESETS = Path(__file__).parent / "presets" / "materials"
MOST_MATERIALS = 200  # of a user's own

Section = TypeVar("Section", bound=Spec)


def _colour(text: str) -> str:
    if not re.fullmatch("#?[0-9a-f]{6}", text):
        raise ValueError('write red, green and blue in hexadecimal and in quotes, as in "#4a4b4e"')
    return "#" + text.removeprefix("#")


Name = Word[Annotated[str, Field(min_length=1, max_length=60)]]


class Appearance(Spec):
    colour: Annotated[Word[str], AfterValidator(_colour)] = "#808080"  # sRGB
    gloss: Fraction = 0.0
    grain: Annotated[Length, Field(gt=0, le=10)] = 0.01  # the size of a stone, block or plank
    pattern: Word[Literal["plain", "speckled", "cracked", "blocks", "slabs"]] = "plain"


class Sound(Spec):
    """Road noise as in VTI's SHAKE: white noise through a low-pass that opens with speed."""

    level: Annotated[Number, Field(ge=-40, le=40)] = 0.0  # dB over asphalt's
    cutoff: Annotated[Frequency, Field(ge=20, le=20_000)] = 1000.0  # at 80 km/h
    crackle: Fraction = 0.0  # of loose stones
    hiss: Fraction = 0.0  # of spray


class Material(Spec):
    """The defaults are only placeholders: a key that is left out is inherited."""

    like: Name | None = None
    friction: Annotated[Number, Field(ge=0.01, le=3)] = 1.0  # as a share of dry asphalt's
    wet_share: Annotated[Number, Field(ge=0.05, le=1)] = 1.0  # of that friction, under water
    roughness: Annotated[Length, Field(ge=0, le=0.05)] = 0.0  # RMS height of its short waves
    texture_depth: Annotated[Length, Field(ge=0, le=0.05)] = 0.0
    appearance: Appearance = Appearance()
    sound: Sound = Sound()
    codes: Annotated[tuple[Name, ...], Field(max_length=50)] = ()  # its other names in road files


Entries = Annotated[dict[Name, Material], Field(max_length=MOST_MATERIALS)]


class _Unresolved(Spec):
    version: Version = 1
    materials: Entries


def _inherit(base: Section, changes: Section) -> Section:
    given: dict[str, Any] = {key: getattr(changes, key) for key in changes.model_fields_set}
    for key, value in given.items():
        if isinstance(value, Spec):
            given[key] = _inherit(getattr(base, key), value)
    return base.model_copy(update=given)


def _completed(entries: Mapping[str, Material], known: dict[str, Material]) -> dict[str, Material]:
    """Fill each entry in from a known material or an earlier entry."""
    known = dict(known)
    for name, entry in entries.items():
        if entry.like and entry.like not in known:
            problem = f"{entry.like!r} is neither built in nor listed above this"
            raise KeyProblem(f"{problem}; {suggest(entry.like, known)}", name, "like")
        base = known.get(entry.like or name) or known.get("asphalt", entry)
        own_codes = known[name].codes if name in known else ()
        whole = _inherit(base.model_copy(update={"codes": own_codes}), entry)
        known[name] = whole.model_copy(update={"like": None})
    return {name: known[name] for name in entries}


@cache
def _built_in() -> dict[str, Material]:
    return _completed(load("standard", _Unresolved, PRESETS).materials, {})


# Whole materials, which no longer depend on the ones that they were like.
Materials = Annotated[Entries, AfterValidator(lambda entries: _completed(entries, _built_in()))]


class LibraryFile(Spec):
    version: Version = 1
    materials: Materials


def load_materials(source: Source, folder: Path = Path()) -> dict[str, Material]:
    return load(source, LibraryFile, PRESETS, folder).materials


class Library:
    """Materials, numbered by their place in `names`. A user's new ones follow the built-in."""

    def __init__(self, own: Mapping[str, Material] | None = None) -> None:
        self.materials = {**_built_in(), **(own or {})}
        self.names = list(self.materials)
        self._spellings = [
            (_words(spelling), name)
            for name in reversed(self.names)  # so that a user's own win a tie
            for spelling in (name, *self.materials[name].codes)
        ]
        self._meanings: dict[str, str | None] = {}  # a network repeats a few codes many times

    def paving(self, name: str) -> Paving:
        """Raises ValueError for a name that is not there."""
        if name not in self.materials:
            raise ValueError(f"unknown material {name!r}; {suggest(name, self.names)}")
        return Paving(self.names.index(name), self.materials[name].friction)

    def recognise(self, code: str) -> Paving | None:
        """The material that a road file's free text means, if any."""
        if code not in self._meanings:
            self._meanings[code] = self._meaning(_words(code))
        name = self._meanings[code]
        return None if name is None else self.paving(name)

    def _meaning(self, words: list[str]) -> str | None:
        """The same letters; or else the name that has most of the words, and then the first."""
        matches = []
        for spelling, name in self._spellings:
            if spelling and "".join(spelling) == "".join(words):
                return name
            if spelling and set(spelling) <= set(words):
                matches.append((-len(spelling), min(map(words.index, spelling)), name))
        return min(matches, key=lambda match: match[:2])[2] if matches else None


def _words(text: str) -> list[str]:
    """Split at separators, at digits and inside camelCase."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", " ", text).lower())
