"""Turn a stream of bytes into Modbus messages and back, with pymodbus's framers."""

import logging

from pymodbus.exceptions import ModbusIOException
from pymodbus.framer.base import FramerRTU, FramerSocket
from pymodbus.pdu import ModbusPdu

from jounce.drivers.interface import LinkKind

LONGEST_FRAME = 260  # bytes

logging.getLogger("pymodbus").setLevel(logging.CRITICAL)  # failures are reported as faults


class Framing:
    def __init__(self, link: LinkKind, *, reads_requests: bool) -> None:
        self._framer = (FramerSocket if link == "tcp" else FramerRTU)(reads_requests, None)
        self._unread = b""

    def encode(self, message: ModbusPdu) -> bytes:
        return self._framer.buildFrame(message)

    def decode(self, data: bytes) -> list[ModbusPdu]:
        """The messages that these bytes complete. What cannot be read is dropped."""
        self._unread, messages = (self._unread + data)[-4 * LONGEST_FRAME :], []
        try:
            while self._unread:
                used, message = self._framer.handleFrame(self._unread, 0, 0)
                self._unread = self._unread[used:]
                if message is None:
                    break
                messages.append(message)
        except (ModbusIOException, ValueError, IndexError):
            self.forget()
        return messages

    def forget(self) -> None:
        """Drop the start of a frame whose end is not going to come."""
        self._unread = b""
