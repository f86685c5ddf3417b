"""A safety PLC with the program that docs/drivers/plc.md asks for."""

import math
from typing import Any

from jounce.drivers.emulators.modbus import ModbusEmulator
from jounce.drivers.interface import Wiring
from jounce.drivers.modbus.plc import FOR_A_RIDE, FOR_RECOVERY, Closed, PlcSpec, Request

GRACE = 0.6  # s for the controller to stop gently, after the gate, the belt or the key

_AT_ONCE = (Closed.EMERGENCY_STOP | Closed.BUTTON).value
_POWER, _RECOVERY, _FAULT = (flag.value for flag in Request)


class PlcEmulator(ModbusEmulator):
    def __init__(self, spec: PlcSpec, wiring: Wiring) -> None:
        super().__init__(spec, wiring)
        self.closed = ~Closed(0)  # an operator who is always holding the button
        self.has_tripped = False
        self._spec = spec
        self._beat = self._request = 0
        self._heard = self._closed_at = -math.inf
        self._is_halted = False

    def close_all(self) -> None:
        self.closed = ~Closed(0)

    def allows(self, *, needs_cover: bool, is_wheel: bool) -> bool:
        """Whether a device has power. One with no watchdog has it only while it is asked for."""
        is_asked = self._request & _POWER and not (is_wheel and self._request & _FAULT)
        return not self.has_tripped and bool(is_asked or not needs_cover)

    def on_read(self) -> None:
        echo, status = self._spec.read
        self.readable.update({echo: self._beat, status: self.closed.value})

    def advance(self, now: float) -> list[Any]:
        if self._is_halted:
            return []
        beat, self._request = (self.written[address] for address in self._writes)
        if beat != self._beat:
            self._beat, self._heard = beat, now
        needed = FOR_RECOVERY if self._request & _RECOVERY else FOR_A_RIDE
        is_silent = now - self._heard > self._spec.coast_time(self.wiring)
        opened = needed.value & ~self.closed.value
        self._closed_at = self._closed_at if opened else now
        is_open = opened & _AT_ONCE or now - self._closed_at > GRACE
        if is_open or (is_silent and self._request & _POWER):
            self.has_tripped = True
        elif not (opened or self._request & _POWER):
            self.has_tripped = False  # where a real one waits for its reset button too
        return []

    def break_down(self) -> None:
        """Its program stops and its outputs drop, while its network card still answers."""
        self._is_halted = self.has_tripped = True

    def reboot(self) -> None:
        self.has_tripped = True

    def report(self) -> dict[str, Any]:
        return {"tripped": self.has_tripped}
