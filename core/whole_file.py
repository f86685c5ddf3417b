"""Files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from jounce.core.errors import InputError
from jounce.core.output import check_new


@contextmanager
def whole_file(path: Path, force: bool) -> Iterator[Path]:
    """Yield a draft to write, which takes the path's place once the block has ended well.

    The draft has a folder to itself, on the same disk, where a writer may keep scratch files.
    """
    check_new(path, force)
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: is not a regular file; choose another name")
    target = Path(os.path.realpath(path))
    try:
        with TemporaryDirectory(prefix=".jounce-", dir=target.parent) as folder:
            draft = Path(folder, f"draft{path.suffix.lower()}")
            yield draft
            check_new(path, force)  # it may have appeared meanwhile
            draft.replace(target)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(f"{path}: cannot be written: {reason}") from None
