"""An OpenDRIVE file's XML, read without trusting it. Errors name the file and the line."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from lxml import etree

from jounce.core.errors import InputError, suggest

Element = etree._Element

MAX_BYTES = 300_000_000


class Node(NamedTuple):
    """An element, in any namespace or none."""

    element: Element
    path: Path
    lines_before: int = 0  # for an element that was parsed apart from its file

    @property
    def tag(self) -> str:
        return self.element.tag.rpartition("}")[2]

    @property
    def line(self) -> int:
        line: int = self.element.sourceline or 1  # type: ignore[assignment]
        return line + self.lines_before

    @property
    def parent(self) -> "Node":
        parent = self.element.getparent()
        return self if parent is None else self._replace(element=parent)

    def all(self, *tags: str) -> list["Node"]:
        """Every element at the end of this chain of tags. `*` is any tag."""
        found = [self.element]
        for tag in tags:
            found = [child for each in found for child in each.iterchildren(f"{{*}}{tag}")]
        return [Node(element, self.path, self.lines_before) for element in found]

    def first(self, *tags: str) -> "Node | None":
        return next(iter(self.all(*tags)), None)

    def anywhere(self, tag: str) -> Iterator["Node"]:
        for element in self.element.iter(f"{{*}}{tag}"):
            yield Node(element, self.path, self.lines_before)

    def text(self, name: str, default: str | None = None) -> str:
        """An attribute. With no default it is required."""
        value = self.element.get(name, default)
        if value is None:
            raise self.error(f"has no {name}; add it")
        return value.strip()

    def number(self, name: str, default: float | None = None) -> float:
        text = self.text(name, None if default is None else "")
        if not text and default is not None:
            return default
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f'{name}="{text[:40]}" is not a finite number; write one, such as 1.5')
        return value

    def choice(self, name: str, *choices: str) -> str:
        """In any letter case. The first choice is the default."""
        text = self.text(name, "") or choices[0]
        for choice in choices:
            if choice.lower() == text.lower():
                return choice
        raise self.error(f'{name}="{text[:40]}" is not known; {suggest(text, choices)}')

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.path}:{self.line}: <{self.tag}> {problem}")


def parse(content: bytes, path: Path, lines_before: int = 0) -> Node:
    """Nothing is expanded or fetched. The parser itself refuses nesting beyond 256."""
    parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True)
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        problem = error.msg.partition(", line ")[0].partition(", use XML_")[0].strip()
        raise InputError(
            f"{path}:{error.lineno or 1}: is not readable as XML: {problem}; mend it"
        ) from None
    declarations: Any = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise InputError(f"{path}:1: declares XML entities, which are never expanded; remove them")
    return Node(root, path, lines_before)


def parse_network(content: bytes, path: Path) -> Node:
    root = parse(content, path)
    if root.tag != "OpenDRIVE":
        raise root.error("is not <OpenDRIVE>; give an OpenDRIVE file")
    for include in root.anywhere("include"):
        raise include.error("is not followed; put that file's contents in its place")
    if not root.first("road"):
        raise root.error("has no <road>; add one")
    return root
