"""The errors that users see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user gave is wrong. The message names the file, the place and the fix."""


class InputWarning(UserWarning):
    """Part of what the user gave cannot be used, and the rest makes sense without it."""


class RefusedError(RuntimeError):
    """A sound command that cannot be carried out now. The message says why."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """Say what could stand in the place of a word that was not recognised."""
    choices = list(choices)
    if close := get_close_matches(word.lower(), choices, n=1):
        return f"did you mean '{close[0]}'?"
    return f"choose from {', '.join(choices)}"
