"""What an import has to own up to."""

from dataclasses import dataclass, field
from typing import Any

Keys = dict[str, Any]  # a mapping of the vehicle file, as it will be written


@dataclass
class Notes:
    sources: list[str] = field(default_factory=list)  # the files that were read
    assumed: list[str] = field(default_factory=list)
    not_carried_over: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # what `jounce check` will refuse

    def assume(self, text: str) -> None:
        if text not in self.assumed:
            self.assumed.append(text)

    def drop(self, text: str) -> None:
        if text not in self.not_carried_over:
            self.not_carried_over.append(text)

    def sections(self) -> dict[str, list[str]]:
        """By heading, and safe to print: names from a file may hold any character."""
        lists = {
            "Read": self.sources,
            "Assumed": self.assumed,
            "Not carried over": self.not_carried_over,
            "To put right": self.problems,
        }
        return {heading: list(map(_printable, lines)) for heading, lines in lists.items() if lines}


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)
