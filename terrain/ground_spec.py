"""The ground as a scenario names it."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from jounce.core.schema import FilePath, Integer, KeyProblem, Number, Word
from jounce.terrain.dressing import Dressing
from jounce.terrain.query import Paving
from jounce.terrain.synthetic import SyntheticRoad

PRESETS = Path(__file__).parent / "presets" / "roads"
KINDS = ("flat", "profile", "iso8608", "opencrg", "opendrive")
_BY_SUFFIX = {".crg": "opencrg", ".xodr": "opendrive", ".xml": "opendrive", ".roads": "opendrive"}

RoadId = Annotated[str, BeforeValidator(lambda name: str(name) if type(name) is int else name)]


class GroundSpec(Dressing):
    flat: Word[str] | None = None
    profile: FilePath | None = None
    iso8608: SyntheticRoad | None = None
    opencrg: FilePath | None = None
    opendrive: FilePath | None = None
    grade: Annotated[Number, Field(ge=-1, le=1)] | None = None
    route: Annotated[list[RoadId], Field(min_length=1, max_length=10_000)] | None = None
    lane: Integer | None = None

    @classmethod
    def of_file(cls, path: Path) -> Self:
        return cls.model_validate({_BY_SUFFIX.get(path.suffix.lower(), "profile"): path})

    @field_validator("route", mode="before")
    @classmethod
    def _one_road(cls, value: Any) -> Any:
        return [value] if isinstance(value, str | int) else value

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in KINDS) != 1:
            raise ValueError(f"give exactly one of {', '.join(KINDS[:-1])} and {KINDS[-1]}")
        for kind in ("opencrg", "opendrive"):
            path = getattr(self, kind)
            if path and (proper := _BY_SUFFIX.get(path.suffix.lower(), kind)) != kind:
                raise KeyProblem(f"that is a {path.suffix} file; name it with `{proper}:`", kind)
        return self

    @model_validator(mode="after")
    def _keys_fit_kind(self) -> Self:
        if self.flat and self.material:
            raise KeyProblem("`flat` already names the material; remove this", "material")
        if not self.flat and self.grade is not None:
            raise KeyProblem("only flat ground takes a grade; remove this", "grade")
        for key in ("route", "lane"):
            if not self.opendrive and getattr(self, key) is not None:
                raise KeyProblem(f"only `opendrive` ground takes a {key}; remove this", key)
        try:
            self.paving()
        except ValueError as error:
            raise KeyProblem(str(error), "flat" if self.flat else "material") from None
        return self

    def paving(self) -> Paving:
        return self.library().paving(self.flat or self.material or "asphalt")
