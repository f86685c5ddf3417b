"""The lab's data folder: the event log, doses, recordings, and the seconds before each fault."""

import errno
import json
import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from jounce.core.errors import InputError, RefusedError

LOG_FORMAT = 1
RESERVE = 64_000_000  # bytes, set aside so that a fault can be kept on a disk that has filled


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.events, self.doses = folder / "events.jsonl", folder / "doses.sqlite"
        self.recordings, self.faults = folder / "recordings", folder / "faults"
        self.echo: Callable[[str], None] = lambda line: None
        self._reserve = folder / "reserve"
        try:
            self._prove_writable()
        except OSError as error:
            raise InputError(
                f"{_unwritable(error)}; or set JOUNCE_DATA to another folder"
            ) from None

    def _prove_writable(self) -> None:
        for folder in (self.recordings, self.faults):
            folder.mkdir(parents=True, exist_ok=True)
            if not os.access(folder, os.W_OK):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), folder)
        self.events.open("ab").close()

    def log(self, event: str, **details: object) -> bool:
        """Append one line, or return False: a failing disk must not get in the way of a stop."""
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        entry = {"format": LOG_FORMAT, "time": time, "event": event, **details}
        line = json.dumps(entry, default=str) + "\n"
        self.echo(f"{event}: {', '.join(str(value) for value in details.values())}".rstrip(": "))
        for _ in range(2):
            try:
                self._append(line.encode(), is_durable=event == "fault")
                return True
            except OSError as error:
                if error.errno in (errno.ENOSPC, errno.EDQUOT):
                    self.release_reserve()
                with suppress(OSError):
                    self._prove_writable()  # which makes a folder that was deleted again
        with suppress(OSError):
            print(f"{self.events}: could not append {line}", end="", file=sys.stderr)
        return False

    def _append(self, line: bytes, is_durable: bool) -> None:
        with self.events.open("a+b") as file:
            end = file.tell()
            is_torn = end and os.pread(file.fileno(), 1, end - 1) != b"\n"
            file.write(b"\n" + line if is_torn else line)
            file.flush()
            if is_durable:
                os.fdatasync(file)

    def require_room(self, needed: float) -> None:
        """Set the reserve aside, and see that `needed` bytes are free besides."""
        try:
            self._prove_writable()
            with self._reserve.open("ab") as file:
                with suppress(OSError):
                    os.posix_fallocate(file.fileno(), 0, RESERVE)
                missing = RESERVE - os.fstat(file.fileno()).st_size
            free = shutil.disk_usage(self.recordings).free - missing
        except OSError as error:
            raise RefusedError(_unwritable(error)) from None
        if free < needed or missing > 0:
            raise RefusedError(
                f"{self.folder}: this ride needs {(needed - min(0, free)) / 1e6:.0f} MB of disk, "
                f"and {max(0, free) / 1e6:.0f} MB is free; make room, or `record` fewer channels"
            )

    def release_reserve(self) -> None:
        with suppress(OSError):
            self._reserve.unlink()


def _unwritable(error: OSError) -> str:
    return f"{error.filename}: cannot be written ({error.strerror}); mend that"


def dated_name() -> str:
    """For a recording that starts now."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}"[:-3] + "Z.arrow"
