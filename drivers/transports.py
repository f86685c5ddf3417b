"""Carry drivers' messages over CAN, serial and Modbus TCP. Only Modbus ever waits."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any, Protocol

from pydantic import Field

from jounce.core.schema import Spec, Word
from jounce.drivers.interface import CanFrame, Exchange, Timing

MAX_FRAMES = 256  # read per cycle, so that a flood cannot hold up sending

Port = Annotated[int, Field(ge=1, le=65535)]


class LinkError(Exception):
    """The wire itself has failed."""


class Transport(Protocol):
    def receive(self) -> list[Any]: ...
    def send(self, messages: list[Any]) -> None: ...
    def close(self) -> None: ...


class CanLink(Spec):
    interface: Word[str] = "socketcan"  # any of python-can's
    channel: str | None = None
    bitrate: Annotated[int, Field(ge=10_000, le=1_000_000)] = 1_000_000
    host: str | None = None  # with port, for socketcand
    port: Port | None = None

    @property
    def address(self) -> tuple[str, str | None]:
        return "channel", self.channel

    def open(self, timing: Timing) -> Transport:
        return CanTransport(self)


class SerialLink(Spec):
    port: str | None = None
    baud: Annotated[int, Field(ge=300, le=12_000_000)] = 250_000

    @property
    def address(self) -> tuple[str, str | None]:
        return "port", self.port

    def open(self, timing: Timing) -> Transport:
        return SerialTransport(self)


class ModbusLink(Spec):
    host: str | None = None
    port: Port = 502
    unit: Annotated[int, Field(ge=0, le=255)] = 1

    @property
    def address(self) -> tuple[str, str | None]:
        return "host", self.host

    def open(self, timing: Timing) -> Transport:
        return ModbusTransport(self, timing)


Link = CanLink | SerialLink | ModbusLink


@contextmanager
def _link_errors(*kinds: type[Exception]) -> Iterator[None]:
    caught: tuple[type[Exception], ...] = (OSError, ValueError, *kinds)
    try:
        yield
    except caught as error:
        raise LinkError(str(error) or type(error).__name__) from error


class CanTransport:
    def __init__(self, link: CanLink) -> None:
        import can

        logging.getLogger("can").setLevel(logging.CRITICAL)  # failures are reported as faults
        self._message, self._error = can.Message, can.CanError
        remote: dict[str, Any] = {}
        if link.host:
            remote = {"host": link.host, "port": link.port, "tcp_tune": True}
        with _link_errors(can.CanError, TypeError):
            self._bus = can.Bus(
                link.channel, link.interface, bitrate=link.bitrate, ignore_config=True, **remote
            )

    def receive(self) -> list[CanFrame]:
        frames = []
        with _link_errors(self._error):
            for _ in range(MAX_FRAMES):
                if (message := self._bus.recv(0)) is None:
                    break
                if not (message.is_error_frame or message.is_extended_id):
                    frames.append(CanFrame(message.arbitration_id, bytes(message.data)))
        return frames

    def send(self, messages: list[CanFrame]) -> None:
        with _link_errors(self._error):
            for can_id, data in messages:
                message = self._message(arbitration_id=can_id, data=data, is_extended_id=False)
                self._bus.send(message, timeout=0)

    def close(self) -> None:
        self._bus.shutdown()


class SerialTransport:
    def __init__(self, link: SerialLink) -> None:
        import serial

        with _link_errors():
            self._port = serial.Serial(link.port, link.baud, timeout=0, exclusive=True)

    def receive(self) -> list[bytes]:
        with _link_errors(), suppress(BlockingIOError):
            if data := os.read(self._port.fileno(), 4096):
                return [data]
        return []

    def send(self, messages: list[bytes]) -> None:
        # pyserial's own write spins for ever on a full buffer.
        with _link_errors():
            for data in messages:
                if os.write(self._port.fileno(), data) < len(data):
                    raise LinkError("the serial port is not taking data")

    def close(self) -> None:
        self._port.close()


class ModbusTransport:
    def __init__(self, link: ModbusLink, timing: Timing) -> None:
        from pymodbus import ModbusException
        from pymodbus.client import ModbusTcpClient

        logging.getLogger("pymodbus").setLevel(logging.CRITICAL)
        self._error, self._unit = ModbusException, link.unit
        self._replies: list[list[int]] = []
        # A retry would only deliver a stale heartbeat.
        self._client = ModbusTcpClient(
            str(link.host), port=link.port, timeout=timing.timeout, retries=0
        )
        if not self._client.connect():
            raise LinkError(f"nothing answers at {link.host}:{link.port}")

    def receive(self) -> list[list[int]]:
        replies, self._replies = self._replies, []
        return replies

    def send(self, messages: list[Exchange]) -> None:
        with _link_errors(self._error):
            for write_address, values, read_address, count in messages:
                written = self._client.write_registers(write_address, values, device_id=self._unit)
                read = self._client.read_holding_registers(
                    read_address, count=count, device_id=self._unit
                )
                if written.isError() or read.isError() or len(read.registers) != count:
                    raise LinkError("the device refuses these registers; check their addresses")
                self._replies.append(list(read.registers))

    def close(self) -> None:
        self._client.close()
