"""The part of a scenario's ground that is laid on top of its source."""

from bisect import bisect_right
from collections.abc import Container, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from jounce.core.errors import InputError
from jounce.core.records import Floats, Items
from jounce.core.schema import KeyProblem, Spec, Word, folder_of
from jounce.core.stage import Stage
from jounce.terrain.features.drawing import MOST_OVERLAPPING, Drawing, crowding_mark
from jounce.terrain.features.kinds import AnyFeature
from jounce.terrain.features.landing import lands
from jounce.terrain.features.marks import Marks
from jounce.terrain.features.placing import Home
from jounce.terrain.layers import Finish, Layers, query_layers
from jounce.terrain.materials import Library, Materials, load_materials
from jounce.terrain.query import GroundPoint, Paving
from jounce.terrain.source import Source
from jounce.terrain.waves import Roughness, no_waves, short_waves

MOST_FEATURES = 5000
_MISSES = (
    "lies outside its lane or road, and would lay nothing; check that `lane` is there at `at`, and"
    " `offset`, which is from the lane's centre unless you give `lane: all`"
)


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
    is_smooth: bool = False  # materials add no roughness of their own
    keeps_left: Container[int] = ()  # the roads with left-hand traffic


class Dressing(Spec):
    material: Word[str] | None = None
    materials: Materials | None = None
    roughness: Roughness | None = None
    features: Annotated[list[AnyFeature], Field(max_length=MOST_FEATURES)] | None = None

    @field_validator("materials", mode="before")
    @classmethod
    def _named_library(cls, value: Any, info: ValidationInfo) -> Any:
        return load_materials(value, folder_of(info)) if isinstance(value, str | Path) else value

    @model_validator(mode="after")
    def _known_materials(self) -> Self:
        library = self.library()
        for place, feature in enumerate(self.features or ()):
            try:
                library.paving(feature.material or "asphalt")
            except ValueError as error:
                raise KeyProblem(str(error), "features", place, "material") from None
        return self

    def library(self) -> Library:
        return Library(self.materials)

    def dress(self, setting: Setting) -> tuple[Stage[GroundPoint], dict[str, str]]:
        """The finished ground, and the SHA-256 of each file that this read."""
        library = self.library()
        materials = list(library.materials.values())
        if setting.is_smooth:
            materials = [each.model_copy(update={"roughness": 0.0}) for each in materials]
        is_rough = any(materials[number].roughness for number in setting.used)
        if not (is_rough or self.roughness or self.features or setting.outlines):
            return setting.source.stage, {}
        drawing = Drawing(library)
        finishes = [
            Finish(roughness=m.roughness, texture_depth=m.texture_depth, wet_share=m.wet_share)
            for m in materials
        ]
        layers = Layers(
            source=setting.source.stage,
            finishes=Items.of(Finish, finishes),
            unevenness=self.roughness.waves() if self.roughness else no_waves(),
            short_waves=short_waves(),
            marks=self._draw(drawing, setting),
        )
        return Stage(query_layers, layers, GroundPoint), drawing.hashes

    def _draw(self, drawing: Drawing, setting: Setting) -> Marks:
        for outline in setting.outlines:
            drawing.add_polygon(*outline)
        home = Home(setting.source, setting.road, setting.lane, setting.keeps_left)
        first_marks = []
        for place, feature in enumerate(self.features or (), start=1):
            first_marks.append(drawing.count)
            try:
                feature.draw(drawing, feature.site(home))
                if not lands(setting.source, drawing.latest):
                    raise KeyProblem(_MISSES)
            except KeyProblem as problem:
                path = ".".join(map(str, ("ground.features", place, *problem.path)))
                raise InputError(f"{path}: {problem}") from None
        marks = drawing.marks()
        crowding = crowding_mark(marks.index)
        if crowding is not None and (place := bisect_right(first_marks, crowding)):
            raise InputError(
                f"ground.features.{place}: over {MOST_OVERLAPPING} shapes overlap here; "
                "space them wider, or make them shorter"
            )
        return marks
