"""Create files without losing what is there."""

from pathlib import Path
from typing import BinaryIO

from jounce.core.errors import InputError


def check_new(path: Path, force: bool) -> None:
    """Refuse early, before any slow work, what `create` would refuse."""
    if path.exists() and not force:
        raise InputError(
            f"{path}: exists already; choose another name, or add --force to replace it"
        )
    if not path.parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist; create it first")


def create(path: Path, force: bool) -> BinaryIO:
    check_new(path, force)
    try:
        if path.is_file() and not path.is_symlink():
            path.unlink()  # truncating it would crash a reader that has it mapped
        return path.open("wb") if force else path.open("xb")
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
