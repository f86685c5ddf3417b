"""The exchange that every Modbus driver repeats: write one block of registers, then read one."""

import math
from abc import abstractmethod
from typing import Annotated, Literal

from pydantic import Field
from pymodbus.pdu import ModbusPdu, PDUexception
from pymodbus.pdu.data_message import (
    PDUreadHoldingRegisters,
    PDUreadInputRegisters,
    PDUwriteMultipleRegisters,
)

from jounce.core.schema import Duration, Integer, Word
from jounce.drivers.interface import DeviceSpec, Driver, Wiring
from jounce.drivers.modbus.frames import Framing

Address = Annotated[Integer, Field(ge=0, le=65500)]
BUSY = 6
REFUSALS = {1: "function", 2: "address", 3: "value"}
CHARACTER = 11  # bits


def silence(wiring: Wiring) -> float:
    """Between frames on a serial line, s."""
    return max(0.00175, 3.5 * CHARACTER / wiring.bit_rate) if wiring.link == "serial" else 0.0


class ModbusSpec(DeviceSpec):
    is_urgent = True
    unit: Annotated[Integer, Field(ge=1, le=255)] = 1
    reads: Word[Literal["holding", "input"]] = "holding"  # which kind of register
    turnaround: Annotated[Duration, Field(ge=0, le=1)] = 0.005  # the device's, on a serial line

    @property
    @abstractmethod
    def written(self) -> range: ...

    @property
    @abstractmethod
    def read(self) -> range: ...

    def traffic(self, wiring: Wiring) -> float:
        """On a serial line writes and reads take turns, one in each cycle. Silence counts too."""
        characters = max(17 + 2 * len(self.written), 13 + 2 * len(self.read))
        pauses = (2 * silence(wiring) + self.turnaround) * wiring.bit_rate / CHARACTER
        return (characters + pauses) / wiring.period


class Master(Driver):
    """One request is open at a time.

    TCP numbers its requests, but RTU does not, so there a late reply can pass for the answer to a
    repeat. A reply is therefore dated from the first request that it might be answering.
    """

    def __init__(self, spec: ModbusSpec, wiring: Wiring, feedback_count: int) -> None:
        super().__init__(wiring, feedback_count)
        self._spec, self._framing = spec, Framing(wiring.link, reads_requests=False)
        self._open: ModbusPdu | None = None
        self._number = 0
        self._sent_at = self._quiet_at = -math.inf
        self._first_read_at = math.inf
        self._is_read_next = False

    @abstractmethod
    def hear_registers(self, values: list[int], asked_at: float) -> None: ...

    def exchange(self, values: list[int], now: float) -> list[bytes]:
        """Call this once a cycle with what to write."""
        if now < self._quiet_at or (self._open and now - self._sent_at < self.wiring.timeout / 4):
            return []
        self._framing.forget()
        if self._is_read_next:
            return self._ask_read(now)
        self._is_read_next = self.wiring.link == "serial"
        request = PDUwriteMultipleRegisters(
            True, self._spec.unit, address=self._spec.written.start, registers=values
        )
        return self._ask(request, now)

    def receive(self, message: bytes, now: float) -> list[bytes]:
        self._quiet_at = now + silence(self.wiring) if self.wiring.link == "serial" else -math.inf
        for reply in self._framing.decode(message):
            if (request := self._open) and self._answers(reply, request):
                self._open = None
                if isinstance(reply, PDUexception):
                    self._on_refusal(reply.exception_code, request)
                elif not isinstance(request, PDUwriteMultipleRegisters):
                    self.hear_registers(list(reply.registers), self._first_read_at)
                    self._first_read_at = math.inf
                elif self.wiring.link == "tcp":
                    return self._ask_read(now)
        return []

    def _answers(self, reply: ModbusPdu, request: ModbusPdu) -> bool:
        return (
            (reply.dev_id, reply.transaction_id) == (request.dev_id, request.transaction_id)
            and reply.function_code & 0x7F == request.function_code
            and (reply.isError() or reply.count == request.count)
        )

    def _on_refusal(self, code: int, request: ModbusPdu) -> None:
        if code != BUSY:
            reason = f"illegal {REFUSALS[code]}" if code in REFUSALS else f"exception {code}"
            self.fail(f"the device refuses register {request.address} ({reason}); check the map")

    def _ask_read(self, now: float) -> list[bytes]:
        kind = PDUreadInputRegisters if self._spec.reads == "input" else PDUreadHoldingRegisters
        block, self._is_read_next = self._spec.read, False
        self._first_read_at = now if self.wiring.link == "tcp" else min(self._first_read_at, now)
        return self._ask(kind(True, self._spec.unit, address=block.start, count=len(block)), now)

    def _ask(self, request: ModbusPdu, now: float) -> list[bytes]:
        if self.wiring.link == "tcp":
            request.transaction_id = self._number = self._number % 60_000 + 1
        self._open, self._sent_at = request, now
        return [self._framing.encode(request)]
