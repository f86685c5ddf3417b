"""`like:` starts a file from another of its kind, and changes only the keys that it gives."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from pydantic import ValidationInfo

from jounce.core.files import load
from jounce.core.schema import KeyProblem, Spec, folder_of, plain_key

MOST_LIKES = 8  # files that build on each other

REMOVED = (None, "null")  # as Python and YAML say it

# The keys of a mapping that its changes put out of date. Both have plain keys.
Outdated = Callable[[dict[str, Any], dict[str, Any]], Collection[str]]


def resolve_like(
    data: Any, model: type[Spec], presets: Path, info: ValidationInfo, outdated: Outdated
) -> Any:
    """The whole of `data`, for a validator that runs before the model's own."""
    key = isinstance(data, dict) and next((k for k in data if plain_key(k) == "like"), None)
    if not key:
        return data
    depth = (info.context or {}).get("depth", 0) + 1
    if depth > MOST_LIKES:
        whole = f"a whole {model.__name__.lower()}"
        raise KeyProblem(f"leads round in a circle; start from {whole}", "like")
    base = load(str(data[key]), model, presets, folder_of(info), depth)
    changes = {name: value for name, value in data.items() if name != key}
    dumped = base.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    return _changed(dumped, changes, outdated)


def _changed(base: Any, changes: Any, outdated: Outdated) -> Any:
    """Mappings merge key by key. All else is replaced, and `null` removes a key."""
    if not (isinstance(base, dict) and isinstance(changes, dict)) or "like" in _plain_keys(changes):
        return changes
    merged = {plain_key(key): (key, value) for key, value in base.items()}
    for key in outdated(_plain_keys(base), _plain_keys(changes)):
        merged.pop(key, None)
    for key, value in changes.items():
        spelt, old = merged.get(plain_key(key), (key, None))
        merged[plain_key(key)] = (spelt, _changed(old, value, outdated))
        if isinstance(value, str | None) and value in REMOVED:
            del merged[plain_key(key)]
    return dict(merged.values())


def _plain_keys(mapping: dict[str, Any]) -> dict[str, Any]:
    return {plain_key(key): value for key, value in mapping.items()}
