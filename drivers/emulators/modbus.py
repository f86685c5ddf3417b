"""A Modbus device's side of the conversation."""

import math
from collections import defaultdict

from pymodbus.constants import ExcCodes
from pymodbus.pdu import ModbusPdu

from jounce.drivers.emulators.device import Emulator
from jounce.drivers.interface import Wiring
from jounce.drivers.modbus.frames import Framing
from jounce.drivers.modbus.master import ModbusSpec, silence

READ_HOLDING, READ_INPUT, WRITE_ONE, WRITE_MANY = 3, 4, 6, 16


class ModbusEmulator(Emulator):
    """It has only the registers of its map. Subclasses act on `written` and fill in `readable`."""

    def __init__(self, spec: ModbusSpec, wiring: Wiring) -> None:
        super().__init__(wiring)
        self.written: dict[int, int] = defaultdict(int)
        self.readable: dict[int, int] = defaultdict(int)
        self._unit, self._writes, self._reads = spec.unit, spec.written, spec.read
        self._read_function = READ_INPUT if spec.reads == "input" else READ_HOLDING
        self._framing = Framing(wiring.link, reads_requests=True)
        self._last_byte_at = -math.inf

    def on_write(self, now: float) -> None:
        """For what must happen at once."""

    def on_read(self) -> None:
        """A chance to bring `readable` up to date."""

    def receive(self, message: bytes, now: float) -> list[bytes]:
        if self.wiring.link == "serial" and now - self._last_byte_at > silence(self.wiring):
            self._framing.forget()
        self._last_byte_at = now
        requests = [pdu for pdu in self._framing.decode(message) if pdu.dev_id == self._unit]
        return [self._framing.encode(self._answer(request, now)) for request in requests]

    def _answer(self, request: ModbusPdu, now: float) -> ModbusPdu:
        if request.function_code not in (self._read_function, WRITE_ONE, WRITE_MANY):
            return request.respondExp(ExcCodes.ILLEGAL_FUNCTION)
        is_read = request.function_code == self._read_function
        addresses = range(request.address, request.address + request.count)
        allowed = self._reads if is_read else self._writes
        if addresses[0] not in allowed or addresses[-1] not in allowed:
            return request.respondExp(ExcCodes.ILLEGAL_ADDRESS)
        if is_read:
            self.on_read()
            request.registers = [self.readable[address] for address in addresses]
        else:
            self.written.update(zip(addresses, request.registers, strict=True))
            self.on_write(now)
        request.is_request = False
        return request
