"""Create files without losing what is there."""

import os
from pathlib import Path
from typing import BinaryIO

from jounce.core.errors import InputError


def check_new(path: Path, force: bool) -> None:
    """Refuse early, before any slow work, what `create` would refuse."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file in it")
    if (path.exists() or path.is_symlink()) and not force:
        raise InputError(
            f"{path}: exists already; choose another name, or add --force to replace it"
        )
    if not path.parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist; create it first")
    if not path.exists() and not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: cannot be written; choose a folder of your own")


def create(path: Path, force: bool) -> BinaryIO:
    check_new(path, force)
    try:
        if path.is_file() and not path.is_symlink():
            path.unlink()  # truncating it would crash a reader that has it mapped
        return path.open("wb") if force else path.open("xb")
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
