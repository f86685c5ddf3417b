"""Chrono's JSON files: with comments, naming each other, and keeping count of what was read."""

import json
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jounce.core.errors import InputError
from jounce.core.files import as_text, read_bytes
from jounce.core.schema import LARGEST
from jounce.core.vectors import Vec

MAX_BYTES = 1_000_000
MAX_ITEMS = 1000  # in one list
LEVELS = 4  # folders above a file in which its references may start
# Labels, and sizes that only draw a part.
COSMETIC = {"Name", "Type", "Template", "Visualization", "Radius", "Width", "Length"}
_STRING = r'("(?:\\.|[^"\\\n])*+"?)'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(_STRING + r"|,(?=\s*+[\]}])")


@dataclass(frozen=True)
class Node:
    """A value, and where it is."""

    value: Any
    path: Path
    keys: tuple[str | int, ...] = ()
    seen: set[tuple[str | int, ...]] = field(default_factory=set)  # shared by a whole file

    def __contains__(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    def __getitem__(self, key: str) -> "Node":
        if not isinstance(self.value, dict):
            raise self.error(f'expected {{...}} with "{key}" in it')
        if key not in self:
            raise self.error(f'"{key}" is missing; add it')
        return self._child(key)

    def _child(self, key: str | int) -> "Node":
        self.seen.add((*self.keys, key))
        return Node(self.value[key], self.path, (*self.keys, key), self.seen)

    def first(self, *keys: str) -> "Node":
        """For a key that Chrono has renamed."""
        return self[next((key for key in keys if key in self), keys[0])]

    def optional(self, key: str, default: float = 0.0) -> float:
        return self[key].number() if key in self else default

    def flag(self, key: str) -> bool:
        if key in self and not isinstance(self[key].value, bool):
            raise self[key].error("expected true or false")
        return key in self and self[key].value

    def items(self, least: int = 1, most: int = MAX_ITEMS) -> list["Node"]:
        if not (isinstance(self.value, list) and least <= len(self.value) <= most):
            count = least if least == most else f"{least} to {most}"
            raise self.error(f"expected a list of {count} entries")
        return [self._child(index) for index in range(len(self.value))]

    def number(self) -> float:
        if not (isinstance(self.value, float) and abs(self.value) < LARGEST):
            raise self.error(f"expected a plain number, not {str(self.value)[:40]!r}")
        return self.value

    def positive(self) -> float:
        if self.number() < 1 / LARGEST:
            raise self.error("must be above zero")
        return self.number()

    def numbers(self, count: int) -> list[float]:
        return [item.number() for item in self.items(count, count)]

    def vector(self) -> Vec:
        return Vec(*self.numbers(3))

    def table(self) -> list[tuple[float, float]]:
        """Sorted, as Chrono does."""
        rows = {pair[0]: pair[1] for pair in (row.numbers(2) for row in self.items(2))}
        if len(rows) < 2:
            raise self.error("needs two different rows")
        return sorted(rows.items())

    def text(self) -> str:
        if not isinstance(self.value, str) or not self.value.isprintable():
            raise self.error("expected text in quotes")
        return self.value

    def template(self, known: Collection[str]) -> str:
        if (name := self["Template"].text()) not in known:
            message = f"{name[:60]!r} cannot be imported; those that can are {', '.join(known)}"
            raise self["Template"].error(message)
        return name

    @property
    def place(self) -> str:
        return " > ".join(str(key + 1 if isinstance(key, int) else key) for key in self.keys)

    def error(self, message: str) -> InputError:
        return InputError(": ".join(filter(None, (str(self.path), self.place, message))))

    def unread(self) -> Iterator["Node"]:
        is_list = isinstance(self.value, list)
        for key in range(len(self.value)) if is_list else self.value:
            child = Node(self.value[key], self.path, (*self.keys, key), self.seen)
            if child.keys not in self.seen:
                yield from [] if is_list or key in COSMETIC else [child]
            elif isinstance(child.value, dict | list):
                yield from child.unread()


def parse(path: Path) -> Node:
    text = as_text(read_bytes(path, MAX_BYTES), path)
    for pattern in (_COMMENT, _LAST_COMMA):
        text = pattern.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)
    try:
        return Node(json.loads(text, parse_int=float), path)
    except json.JSONDecodeError as error:
        fix = "check the commas, quotes and brackets"
        raise InputError(f"{path}:{error.lineno}: is not valid JSON: {error.msg}; {fix}") from None
    except RecursionError:
        raise InputError(f"{path}: is nested too deeply to be one of Chrono's files") from None


class Library:
    """The files of one vehicle. A reference must lead to a part, so none can lead in a circle."""

    def __init__(self) -> None:
        self.files: dict[str, Node] = {}

    def open(self, path: Path) -> Node:
        key = os.path.realpath(path)
        if key not in self.files:
            self.files[key] = parse(path)
        return self.files[key]

    def follow(self, reference: Node, kind: str) -> Node:
        part = self.open(locate(reference))
        if (found := part["Type"].text()) != kind:
            raise reference.error(f"names a {found[:40]} file; name a {kind} file")
        return part


def locate(reference: Node) -> Path:
    """Chrono starts from its data folder. The model's own folder may have been renamed since."""
    name = reference.text().replace("\\", "/")
    if "://" in name:
        raise reference.error("only local files are read; save it, and give its path")
    parts, folders = Path(name).parts, Path(os.path.realpath(reference.path)).parents[:LEVELS]
    for folder in folders:  # the nearest first, so that a copy never takes the original's parts
        for skipped in range(min(len(parts), LEVELS)):
            if os.path.isfile(path := folder.joinpath(*parts[skipped:])):  # noqa: PTH113
                return path
    raise reference.error(
        f"{name[:200]} is not in this file's folder or above it; copy the model's whole folder"
    )
