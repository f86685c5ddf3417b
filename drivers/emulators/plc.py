"""A safety PLC. It takes the drives' power when an interlock opens or the controller goes quiet."""

import math
from collections import defaultdict
from typing import Any

from jounce.drivers.emulators.device import Emulator
from jounce.drivers.interface import Exchange, Timing
from jounce.drivers.plc import ALL_CLOSED, PlcSpec


class PlcEmulator(Emulator):
    def __init__(self, spec: PlcSpec, timing: Timing) -> None:
        self.interlocks = ALL_CLOSED
        self.has_tripped = False  # until the controller stops asking for power
        self.registers: dict[int, int] = defaultdict(int)
        self._spec, self._timeout = spec, timing.timeout
        self._beat, self._heard = 0, -math.inf

    def receive(self, message: Exchange, now: float) -> list[list[int]]:
        self.registers.update(enumerate(message.values, start=message.write_address))
        return [[self.registers[message.read_address + n] for n in range(message.read_count)]]

    def advance(self, now: float) -> list[Any]:
        written, read = self._spec.write_address, self._spec.read_address
        if self.registers[written] != self._beat:
            self._beat, self._heard = self.registers[written], now
        is_unsafe = now - self._heard > self._timeout or self.interlocks != ALL_CLOSED
        self.has_tripped = bool(self.registers[written + 1]) and (self.has_tripped or is_unsafe)
        self.registers[read] = (self.registers[read] + 1) % 65536
        self.registers[read + 1] = self.interlocks
        return []

    def report(self) -> dict[str, Any]:
        return {"tripped": self.has_tripped}
