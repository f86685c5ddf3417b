"""A drive's electronic data sheet: which objects it has, and what they take."""

import io
import logging
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from jounce.core.errors import InputError, suggest
from jounce.core.files import as_text, read_bytes
from jounce.drivers.cia402.words import Object

MAX_BYTES = 10_000_000
_ADDRESS = re.compile(r"(?:0x)?([0-9a-f]{4})h?(?:[:.](\d{1,3}))?")


class Entry(NamedTuple):
    place: Object
    name: str
    is_writable: bool
    default: int | None
    values: range


class Sheet(NamedTuple):
    entries: dict[tuple[int, int], Entry]  # its integers of up to four bytes, by address
    bit_rates: set[int]

    def get(self, place: Object) -> Entry | None:
        return self.entries.get(place[:2])

    def find(self, key: str) -> Entry:
        """By its name, or by an address such as 0x6073 or 0x607D:1. Raises ValueError."""
        if address := _ADDRESS.fullmatch(key.strip().lower()):
            if entry := self.entries.get((int(address[1], 16), int(address[2] or 0))):
                return entry
            raise ValueError("the EDS has no such integer object; check the address")
        named = [entry for entry in self.entries.values() if entry.name == key.strip().lower()]
        if len(named) == 1:
            return named[0]
        if named:
            raise ValueError(f"{len(named)} objects have this name; use its address")
        names = [entry.name for entry in self.entries.values() if entry.is_writable]
        raise ValueError(f"the EDS has no object of this name; {suggest(key, names)[:200]}")


@cache
def read_sheet(path: Path) -> Sheet:
    from canopen.objectdictionary.eds import import_eds

    logging.getLogger("canopen").setLevel(logging.CRITICAL)
    text = as_text(read_bytes(path, MAX_BYTES), path)
    try:
        dictionary = import_eds(io.StringIO(text, newline=None), node_id=1)
        entries = {entry.place[:2]: entry for entry in _entries(dictionary)}
    except Exception as error:  # the library passes on whatever its parsers raise
        problem = str(error).splitlines()[0][:120] if str(error) else type(error).__name__
        raise InputError(f"{path}: is not a readable EDS ({problem}); use the maker's") from None
    return Sheet(entries, set(dictionary.device_information.allowed_baudrates))


def _entries(dictionary: Any) -> Iterator[Entry]:
    from canopen.objectdictionary import datatypes

    for item in dictionary.indices.values():
        for variable in item.subindices.values() if hasattr(item, "subindices") else [item]:
            bits = len(variable)
            if variable.data_type in datatypes.INTEGER_TYPES and bits in (8, 16, 32):
                lowest = -(2 ** (bits - 1)) if variable.data_type in datatypes.SIGNED_TYPES else 0
                values = range(
                    lowest if variable.min is None else variable.min,
                    lowest + 2**bits if variable.max is None else variable.max + 1,
                )
                place = Object(variable.index, variable.subindex, bits // 8)
                name = variable.name.strip().lower()
                yield Entry(place, name, variable.writable, variable.default, values)
