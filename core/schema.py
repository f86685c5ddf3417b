"""Building blocks for the files that users write."""

import os
import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from jounce.core.errors import suggest
from jounce.core.units import to_si

T = TypeVar("T")

LARGEST = 1e12  # in SI units: far beyond any vehicle, and far from overflow


class KeyProblem(ValueError):  # noqa: N818
    """A validator's complaint about one key below the mapping that it checks."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path = path


class Spec(BaseModel):
    """A mapping in a user's file. Its keys are known, in any letter case."""

    model_config = ConfigDict(
        frozen=True, validate_by_name=True, serialize_by_alias=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        spelt: dict[str, Any] = {}
        for key, value in data.items():
            name = plain_key(key)
            if name not in known:
                raise KeyProblem(f"unknown key; {suggest(name, known)}", name)
            if name in spelt:
                raise KeyProblem("this key is given twice; remove one", name)
            spelt[name] = value
        return spelt


def plain_key(key: object) -> str:
    return str(key).strip().lower().replace("-", "_").replace(" ", "_")


def quantity(unit: str) -> BeforeValidator:
    def convert(value: object) -> float:
        number = to_si(value, unit)
        if abs(number) > LARGEST:
            raise ValueError(f"{value} is too large; check its unit")
        return number

    return BeforeValidator(convert)


def _integer(value: object) -> object:
    """Manuals give addresses and masks in hexadecimal."""
    is_hexadecimal = isinstance(value, str) and re.fullmatch("0[xX][0-9a-fA-F]{1,8}", value.strip())
    return int(str(value), 16) if is_hexadecimal else value


def _beside_file(path: Path, info: ValidationInfo) -> Path:
    return (folder_of(info) / at_home(path)).resolve()


def at_home(path: str | Path) -> Path:
    """With ~ expanded. Unlike pathlib, it leaves a user that does not exist as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def folder_of(info: ValidationInfo) -> Path:
    """The folder that relative paths start from."""
    return Path((info.context or {}).get("folder", "."))


def _ascending(table: list[tuple[float, float]]) -> list[tuple[float, float]]:
    for row, (before, after) in enumerate(pairwise(table), start=1):
        if after[0] <= before[0]:
            raise KeyProblem("the first column must increase from row to row", row)
    return table


def by_key(key: str, kinds: Mapping[str, type[Spec]], default: str = "") -> BeforeValidator:
    """For a mapping whose schema one of its keys chooses. Annotate a `SerializeAsAny` with it."""

    def choose(data: Any, info: ValidationInfo) -> Any:
        if not isinstance(data, dict):
            return data
        spelt = next((each for each in data if plain_key(each) == key), key)
        kind = plain_key(data.get(spelt, default)).replace("_", "-")
        if not kind:
            raise KeyProblem(f"is missing; choose from {', '.join(kinds)}", key)
        if kind not in kinds:
            raise KeyProblem(f"unknown {key} {kind[:60]!r}; {suggest(kind, kinds)}", key)
        return kinds[kind].model_validate({**data, spelt: kind}, context=info.context)

    return BeforeValidator(choose)


Positive = Annotated[T, Field(gt=0)]
NonNegative = Annotated[T, Field(ge=0)]
Word = Annotated[T, BeforeValidator(lambda text: text.lower() if isinstance(text, str) else text)]
Rows = Annotated[list[T], Field(min_length=2, max_length=32), AfterValidator(_ascending)]
FilePath = Annotated[Path, AfterValidator(_beside_file)]
Version = Annotated[Literal[1], BeforeValidator(lambda text: 1 if text == "1" else text)]

Integer = Annotated[int, BeforeValidator(_integer)]
Number = Annotated[float, quantity("")]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Length = Annotated[float, quantity("m")]
Duration = Annotated[float, quantity("s")]
Angle = Annotated[float, quantity("rad")]
Speed = Annotated[float, quantity("m/s")]
Acceleration = Annotated[float, quantity("m/s^2")]
AngularSpeed = Annotated[float, quantity("rad/s")]
Frequency = Annotated[float, quantity("Hz")]
Force = Annotated[float, quantity("N")]
Torque = Annotated[float, quantity("N*m")]
Stiffness = Annotated[float, quantity("N/m")]
Damping = Annotated[float, quantity("N*s/m")]
Position = tuple[Length, Length, Length]
