"""Read users' files: presets by name, YAML against a schema, with errors that name the line."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import ValidationError

from jounce.core.errors import InputError, suggest
from jounce.core.schema import KeyProblem, Spec, at_home, plain_key

Model = TypeVar("Model", bound=Spec)
Source = str | Path | Mapping[str, Any]  # a preset's name, a file, or the contents of one

MAX_YAML_BYTES = 1_000_000
MAX_YAML_VALUES = 100_000  # with aliases expanded
MAX_YAML_DEPTH = 20


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        if not path.is_file():
            problem = "is not a regular file" if path.exists() else "does not exist"
            raise InputError(f"{path}: {problem}; check the path")
        if path.stat().st_size > limit:
            raise InputError(f"{path}: is larger than the limit of {limit // 1_000_000} MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def file_digest(path: Path) -> str:
    """SHA-256, in hexadecimal."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def as_text(content: bytes, path: Path) -> str:
    if b"\0" in content:
        raise InputError(f"{path}: is not UTF-8 text; save it as UTF-8")
    return content.decode("utf-8-sig", errors="replace")


def presets_in(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def load(
    source: Source,
    model: type[Model],
    presets: Path,
    folder: Path = Path(),
    depth: int = 0,
    given: Mapping[str, Any] | None = None,
) -> Model:
    """Validate a preset, a file or a mapping. Relative paths start from `folder`.

    `depth` counts the files that led to this one. `given` keys stand in place of its own.
    """
    if isinstance(source, Mapping):
        return _validate(
            model, _with(source, given), model.__name__.lower(), {"folder": folder}, None
        )
    path = _find(str(source), presets, folder)
    root = compose(path)
    context = {"folder": path.parent, "depth": depth}
    return _validate(model, _with(_plain(root), given), str(path), context, root)


def _with(data: Mapping[str, Any], given: Mapping[str, Any] | None) -> dict[str, Any]:
    given = given or {}
    return {key: value for key, value in data.items() if plain_key(key) not in given} | dict(given)


def _find(name: str, presets: Path, folder: Path) -> Path:
    known, path = presets_in(presets), folder / at_home(name)
    if name.lower() in known:
        return known[name.lower()]
    if not path.suffix and not os.access(path, os.F_OK):
        raise InputError(f"{name[:100]!r} is neither a file nor a preset; {suggest(name, known)}")
    return path


def compose(path: Path) -> yaml.MappingNode:
    """Parse YAML into nodes. Values stay text, so that 010 is ten and `no` is a word."""
    text = as_text(read_bytes(path, MAX_YAML_BYTES), path)
    try:
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        fix = "check the indentation (spaces, not tabs), colons and brackets"
        raise InputError(f"{path}:{line}: is not valid YAML: {error.problem}; {fix}") from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"{path}: is not readable as YAML; save it as plain text") from None
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{path}:1: expected lines of `key: value`; `jounce new` writes examples")
    for count, _ in enumerate(_walk(root, path, depth=0)):
        if count > MAX_YAML_VALUES:
            raise InputError(f"{path}: has more than {MAX_YAML_VALUES} values")
    return root


def _walk(node: yaml.Node, path: Path, depth: int) -> Iterator[yaml.Node]:
    if depth > MAX_YAML_DEPTH:
        raise InputError(f"{path}:{_line(node)}: is nested more than {MAX_YAML_DEPTH} deep")
    yield node
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _walk(item, path, depth + 1)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{path}:{_line(key)}: a key must be a single word")
            if key.value in seen:
                raise InputError(f"{path}:{_line(key)}: {key.value}: is given twice; remove one")
            seen.add(key.value)
            yield from _walk(value, path, depth + 1)


def _plain(node: yaml.Node) -> Any:
    if isinstance(node, yaml.MappingNode):
        return {key.value: _plain(value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item) for item in node.value]
    return node.value


def _validate(
    model: type[Model], data: Any, name: str, context: dict[str, Any], root: yaml.Node | None
) -> Model:
    try:
        return model.model_validate(data, context=context)
    except ValidationError as error:
        problems = [_explain(problem, name, root) for problem in error.errors()[:10]]
        raise InputError("\n".join(problems)) from None


def _explain(problem: Mapping[str, Any], name: str, root: yaml.Node | None) -> str:
    cause = problem.get("ctx", {}).get("error")
    keys = [*problem["loc"], *(cause.path if isinstance(cause, KeyProblem) else ())]
    if cause:
        message = str(cause)
    elif problem["type"] == "missing":
        message = "is missing; add it"
    elif problem["type"] in ("model_type", "dict_type"):
        message = "expected `key: value` lines, indented below it"
    else:
        message = problem["msg"].replace("Input should", "must").replace("Tuple", "List")
        message = f"{message[0].lower()}{message[1:]} (found {str(problem['input'])[:60]!r})"
    place = f"{name}:{_line(_descend(root, keys))}" if root else name
    path = ".".join(str(key + 1 if isinstance(key, int) else key) for key in keys)
    return ": ".join(part for part in (place, path, message) if part)


def _descend(node: yaml.Node, keys: Sequence[str | int]) -> yaml.Node:
    """The node that starts the line of the last key that is there."""
    mark = node
    for key in keys:
        if isinstance(node, yaml.MappingNode):
            entries = {plain_key(entry[0].value): entry for entry in node.value}
            mark, node = entries.get(plain_key(key), (mark, node))
        elif isinstance(node, yaml.SequenceNode) and key in range(len(node.value)):
            mark = node = node.value[key]
    return mark


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
