"""Numbers in a register map."""

import struct
from collections.abc import Sequence
from typing import Literal, Self

from pydantic import model_validator

from jounce.core.schema import KeyProblem, Number, Spec, Word
from jounce.drivers.modbus.master import Address

_CODES = {"int16": "h", "uint16": "H", "int32": "i", "uint32": "I", "float32": "f"}


class Register(Spec):
    """The first of a row of like numbers."""

    address: Address
    type: Word[Literal["int16", "uint16", "int32", "uint32", "float32"]] = "int16"
    scale: Number = 1.0  # counts per metre, or per hertz
    offset: Number = 0.0  # the counts at zero
    word_order: Word[Literal["high-first", "low-first"]] | None = None

    @model_validator(mode="after")
    def _unambiguous(self) -> Self:
        if self.width > 1 and not self.word_order:
            raise KeyProblem("makers differ in this; add high-first or low-first", "word_order")
        if not self.scale:
            raise KeyProblem("must not be zero", "scale")
        return self

    @property
    def width(self) -> int:
        return 2 if self.type.endswith("32") else 1

    def span(self, count: int = 1) -> range:
        return range(self.address, self.address + count * self.width)

    def holds(self, value: float) -> bool:
        try:
            self.encode([value])
        except (struct.error, OverflowError):
            return False
        return True

    def encode(self, values: Sequence[float]) -> dict[int, int]:
        """Registers by address."""
        counts = [value * self.scale + self.offset for value in values]
        numbers = counts if self.type == "float32" else map(round, counts)
        whole, words = self._layouts(len(values))
        packed = struct.unpack(words, struct.pack(whole, *numbers))
        return dict(enumerate(packed, start=self.address))

    def decode(self, registers: dict[int, int], count: int = 1) -> list[float]:
        whole, words = self._layouts(count)
        packed = struct.pack(words, *(registers[address] for address in self.span(count)))
        return [(number - self.offset) / self.scale for number in struct.unpack(whole, packed)]

    def _layouts(self, count: int) -> tuple[str, str]:
        order = "<" if self.word_order == "low-first" else ">"
        return f"{order}{count}{_CODES[self.type]}", f"{order}{count * self.width}H"
