"""The safety PLC, which owns the emergency stop. Jounce watches it, and it watches Jounce."""

import math
from collections.abc import Sequence
from enum import IntFlag
from typing import TYPE_CHECKING

from jounce.core.schema import KeyProblem
from jounce.drivers.interface import Driver, Phase, Power, Role, Wiring
from jounce.drivers.modbus.master import Address, Master, ModbusSpec

if TYPE_CHECKING:
    from jounce.drivers.emulators.device import Emulator


class Closed(IntFlag):
    """The PLC's status register. Each bit is set when all is well, so silence is unsafe."""

    EMERGENCY_STOP = 1
    GATE = 2
    BELT = 4
    KEY = 8
    BUTTON = 16  # held down by the operator, who watches the cab come down


class Request(IntFlag):
    POWER = 1
    RECOVERY = 2
    FAULT = 4  # the stop ramp has begun


FOR_A_RIDE = Closed.EMERGENCY_STOP | Closed.GATE | Closed.BELT | Closed.KEY
FOR_RECOVERY = Closed.EMERGENCY_STOP | Closed.KEY | Closed.BUTTON
WHEN_OPEN = {
    Closed.EMERGENCY_STOP: "the emergency stop is pressed",
    Closed.GATE: "the gate is open",
    Closed.BELT: "the seat belt is undone",
    Closed.KEY: "the enable key is off",
    Closed.BUTTON: "the enable button is not held",
}
BEATS = 4096  # after which the heartbeat starts again from 1


class PlcSpec(ModbusSpec):
    roles, links = (Role.PLC,), ("tcp", "serial")
    write_address: Address = 0  # Jounce's heartbeat, then its Request
    read_address: Address = 16  # that heartbeat as the PLC's program last saw it, then Closed

    @property
    def written(self) -> range:
        return range(self.write_address, self.write_address + 2)

    @property
    def read(self) -> range:
        return range(self.read_address, self.read_address + 2)

    def check(self, wiring: Wiring) -> None:
        if self.reads == "holding" and set(self.read) & set(self.written):
            message = "overlaps the two registers that are written, so Jounce would hear itself"
            raise KeyProblem(message, "read_address")

    def make_driver(self, wiring: Wiring) -> Driver:
        return Plc(self, wiring)

    def make_emulator(self, wiring: Wiring) -> "Emulator":
        from jounce.drivers.emulators.plc import PlcEmulator

        return PlcEmulator(self, wiring)


class Plc(Master):
    """The echo dates each status, and shows that the PLC's program is running and hears us."""

    def __init__(self, spec: PlcSpec, wiring: Wiring) -> None:
        super().__init__(spec, wiring, feedback_count=0)
        self._needed = FOR_RECOVERY if wiring.is_recovery else FOR_A_RIDE
        self._beat = 0
        self._beaten_at: dict[int, float] = {}
        self._echo: int | None = None
        self._heard = -math.inf
        self._open_interlocks = ""

    def hear_registers(self, values: list[int], asked_at: float) -> None:
        echo, status = values
        if self._echo not in (None, echo):  # one left from an earlier run might match by chance
            self._heard = max(self._heard, self._beaten_at.get(echo, -math.inf))
        self._echo, missing = echo, self._needed.value & ~status
        if missing or self._beaten_at.get(echo, -math.inf) >= self._heard:
            texts = [text for bit, text in WHEN_OPEN.items() if missing & bit.value]
            self._open_interlocks = " and ".join(texts)
        if missing and self.phase == Phase.ENABLED:
            self.fail(self._open_interlocks)

    def cycle(self, power: Power, command: Sequence[float], now: float) -> list[bytes]:
        problem = self._open_interlocks
        if now - self._heard > self.wiring.timeout:
            problem = "it does not echo the heartbeat; check its cable, power and program"
        if problem and power.is_on:
            self.fail(problem)
        self.phase = Phase.ENABLED if power.is_on else Phase.STARTING if problem else Phase.READY
        self.waiting_for = problem

        request = Request.RECOVERY.value * self.wiring.is_recovery + power.is_on
        if power == Power.BRAKING:
            request |= Request.FAULT.value
        self._beat = self._beat % BEATS + 1
        self._beaten_at[self._beat] = now
        return self.exchange([self._beat, request], now)
