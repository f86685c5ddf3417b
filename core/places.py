"""Where the control socket and the lab's data are. Only the standard library, for `ctl`'s sake."""

import os
from pathlib import Path

SYSTEM_RUNTIME = Path("/run/jounce")


def data_folder() -> Path:
    if given := os.environ.get("JOUNCE_DATA"):
        return Path(given).absolute()
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "jounce"


def cache_folder() -> Path:
    """For what can be made again."""
    if os.environ.get("JOUNCE_DATA"):
        return data_folder() / "cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "jounce"


def socket_path() -> Path:
    if given := os.environ.get("JOUNCE_SOCKET"):
        return Path(given).absolute()
    if SYSTEM_RUNTIME.is_dir():
        return SYSTEM_RUNTIME / "control.sock"
    return Path(os.environ.get("XDG_RUNTIME_DIR") or data_folder()) / "jounce.sock"


def emulator_socket_path() -> Path:
    return Path(f"{socket_path()}.emulator")
