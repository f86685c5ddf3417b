"""Signals of a DBC file: find them by name, and tell their values from their excuses."""

import logging
import re
from functools import cache
from pathlib import Path
from typing import Any

from jounce.core.errors import InputError, suggest
from jounce.core.files import as_text, read_bytes
from jounce.drivers.interface import EXTENDED

LAYOUTS = Path(__file__).parent / "layouts"
MAX_BYTES = 20_000_000
ANY_SOURCE = (0xFE, 0xFF)  # what J1939 files write for a sender that is not known

_EXCUSE = re.compile(
    r"not.?avail|unavail|(?<![a-z])(sna|n/?a)(?![a-z])|err|invalid|(?<!de)fault|fail|init|reserved",
    re.IGNORECASE,
)


@cache
def read_dbc(path: Path) -> Any:
    import cantools
    from cantools.database.errors import Error

    logging.getLogger("cantools").setLevel(logging.CRITICAL)
    text = as_text(read_bytes(path, MAX_BYTES), path)
    try:
        return cantools.database.load_string(text, "dbc", strict=False)
    except Error as error:
        raise InputError(f"{path}: is not a readable DBC file: {str(error)[:160]}") from None


class Signal:
    def __init__(self, path: Path, name: str, source: int | None) -> None:
        """`name` is a signal's, or Message.Signal. Raises ValueError with a fix."""
        from cantools.database.errors import DecodeError

        self._undecodable = DecodeError
        pairs = {
            f"{message.name}.{signal.name}".lower(): (message, signal)
            for message in read_dbc(path).messages
            for signal in message.signals
        }
        found = [key for key in pairs if name.lower() in (key, key.partition(".")[2])]
        if len(found) > 1:
            raise ValueError(f"several messages have this signal; write {' or '.join(found[:3])}")
        if not found:
            known = pairs if "." in name else [key.partition(".")[2] for key in pairs]
            raise ValueError(f"{path.name} has no such signal; {suggest(name, known)[:200]}")
        self.message, self.layout = pairs[found[0]]
        if self.message.length > 8:
            raise ValueError("its message is longer than one classic CAN frame; choose another")
        self.is_j1939 = self.message.protocol == "j1939" or source is not None
        self.can_id = self.message.frame_id | EXTENDED * self.message.is_extended_frame
        self.id_mask = -1
        if self.is_j1939:  # its priority is the sender's to choose
            if source is not None:
                self.can_id = self.can_id & ~0xFF | source
            self.id_mask = EXTENDED | 0x03FFFF00 | (self.can_id & 0xFF not in ANY_SOURCE) * 0xFF

    def is_in(self, can_id: int) -> bool:
        return not (can_id ^ self.can_id) & self.id_mask

    def decode(self, data: bytes) -> dict[str, float]:
        """Every raw value in its message; none if that is short or its multiplexer unknown."""
        try:
            values: dict[str, float] = self.message.decode_simple(data, False, False)
        except self._undecodable:
            return {}
        return values

    def scaled(self, raw: float) -> float:
        return float(raw * self.layout.scale + self.layout.offset)

    def raw(self, value: float) -> float:
        raw: float = (value - self.layout.offset) / self.layout.scale
        return raw if self.layout.is_float else round(raw)

    @property
    def raw_range(self) -> tuple[float, float]:
        if self.layout.is_float:
            return -3e38, 3e38
        count = 2**self.layout.length
        return (-count // 2, count // 2 - 1) if self.layout.is_signed else (0, count - 1)

    def is_data(self, raw: float) -> bool:
        """False for "not available", "error", and whatever lies outside the file's range."""
        layout = self.layout
        if layout.choices and _EXCUSE.search(str(layout.choices.get(raw, ""))):
            return False
        if self.is_j1939 and not (layout.is_signed or layout.is_float):
            spare = 5 << layout.length - 8 if layout.length >= 8 else 2 * (layout.length > 1)
            if raw >= 2**layout.length - spare:
                return False
        if layout.minimum is None or layout.maximum is None:
            return abs(raw) < 1e30
        step = abs(layout.scale) / 2
        return bool(layout.minimum - step <= self.scaled(raw) <= layout.maximum + step)
