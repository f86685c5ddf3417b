"""Carry drivers' messages. Once a link is open, sending never waits."""

import fcntl
import logging
import os
import select
import socket
from contextlib import suppress
from typing import Any, Protocol

from jounce.drivers import evdev
from jounce.drivers.interface import EXTENDED, CanFrame
from jounce.drivers.links import CanLink, EvdevLink, Link, NetworkLink, SerialLink, UdpLink

MAX_MESSAGES = 256  # read at a time, so that a flood cannot hold up sending
CONNECT_TIMEOUT = 1.0  # s
BUS_OFF = 0x40  # in the identifier of an error frame, as in linux/can/error.h


class LinkError(Exception):
    """The wire itself has failed."""


class _Translating:
    """Turns a library's errors into LinkError. It is a class because that is quicker to enter."""

    def __init__(self, *kinds: type[Exception]) -> None:
        self._kinds: tuple[type[Exception], ...] = (OSError, ValueError, *kinds)

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, BlockingIOError):
            raise LinkError("the send queue is full") from error
        if isinstance(error, self._kinds):
            raise LinkError(str(error) or type(error).__name__) from error


_SYSTEM_ERRORS = _Translating()


class Transport(Protocol):
    def receive(self, wait: float) -> list[Any]:
        """What has arrived. If nothing has, wait this many seconds for it."""

    def send(self, messages: list[Any]) -> None: ...
    def close(self) -> None: ...


def open_link(link: Link) -> Transport:
    if isinstance(link, CanLink):
        return CanTransport(link)
    with _SYSTEM_ERRORS:
        if isinstance(link, SerialLink):
            return ByteTransport(_open_serial(link))
        if isinstance(link, NetworkLink):
            return ByteTransport(_connect(link), is_datagram=isinstance(link, UdpLink))
        assert isinstance(link, EvdevLink)
        return EvdevTransport(link)


class CanTransport:
    def __init__(self, link: CanLink) -> None:
        import can

        logging.getLogger("can").setLevel(logging.CRITICAL)  # failures are reported as faults
        self._message, self._errors = can.Message, _Translating(can.CanError)
        remote: dict[str, Any] = {}
        if link.host:
            remote = {"host": link.host, "port": link.port, "tcp_tune": True}
        with _Translating(can.CanError, TypeError, ImportError):
            self._bus = can.Bus(
                link.channel, link.interface, bitrate=link.bitrate, ignore_config=True, **remote
            )

    def receive(self, wait: float) -> list[CanFrame]:
        frames = []
        with self._errors:
            for count in range(MAX_MESSAGES):
                if (message := self._bus.recv(0 if count else wait)) is None:
                    break
                if message.is_error_frame and message.arbitration_id & BUS_OFF:
                    raise LinkError("bus-off; check termination, wiring and the bit rate")
                if not (message.is_error_frame or message.is_remote_frame):
                    can_id = message.arbitration_id | EXTENDED * message.is_extended_id
                    frames.append(CanFrame(can_id, bytes(message.data)))
        return frames

    def send(self, messages: list[CanFrame]) -> None:
        with self._errors:
            for can_id, data in messages:
                message = self._message(
                    arbitration_id=can_id & ~EXTENDED, data=data, is_extended_id=can_id >= EXTENDED
                )
                self._bus.send(message, timeout=0)

    def close(self) -> None:
        with suppress(LinkError), self._errors:
            self._bus.shutdown()


class ByteTransport:
    """A serial port or a socket, by its descriptor: pyserial's write spins on a full buffer."""

    def __init__(self, file: Any, *, is_datagram: bool = False) -> None:
        self._file, self._descriptor, self._is_datagram = file, file.fileno(), is_datagram

    def receive(self, wait: float) -> list[bytes]:
        chunks: list[bytes] = []
        with _SYSTEM_ERRORS:
            while len(chunks) < MAX_MESSAGES and self._is_readable(0 if chunks else wait):
                chunks.append(os.read(self._descriptor, 4096))
                if not (chunks[-1] or self._is_datagram):
                    raise LinkError("it was closed at the other end, or unplugged")
        return chunks

    def _is_readable(self, wait: float) -> bool:
        return bool(select.select([self._descriptor], [], [], wait)[0])

    def send(self, messages: list[bytes]) -> None:
        with _SYSTEM_ERRORS:
            for data in messages:
                if os.write(self._descriptor, data) < len(data):
                    raise BlockingIOError

    def close(self) -> None:
        with suppress(OSError):
            self._file.close()


def _open_serial(link: SerialLink) -> Any:
    import serial

    port = serial.Serial(
        link.port,
        link.baud,
        parity=link.parity[0].upper(),
        stopbits=link.stop_bits,
        timeout=0,
        exclusive=True,
    )
    with suppress(ValueError):  # where the port has it: FTDI adapters otherwise buffer for 16 ms
        port.set_low_latency_mode(True)
    return port


def _connect(link: NetworkLink) -> socket.socket:
    address = (str(link.host), link.port)
    if isinstance(link, UdpLink):
        connection = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        if link.local_port:
            connection.bind(("", link.local_port))
        connection.connect(address)  # so that nobody else is heard
    else:
        connection = socket.create_connection(address, CONNECT_TIMEOUT)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.setblocking(False)
    return connection


class EvdevTransport:
    """Makes the system call that each message describes, and returns what an ioctl gave back."""

    def __init__(self, link: EvdevLink) -> None:
        self._descriptor = os.open(str(link.path), os.O_RDWR | os.O_NONBLOCK)
        self._results: list[bytes] = []

    def receive(self, wait: float) -> list[bytes]:
        if not self._results:
            select.select([], [], [], wait)
        results, self._results = self._results, []
        return results

    def send(self, messages: list[bytes]) -> None:
        with _SYSTEM_ERRORS:
            for request, argument in map(evdev.parse_call, messages):
                if request == evdev.WRITE:
                    os.write(self._descriptor, argument)
                else:
                    result = fcntl.ioctl(self._descriptor, request, argument)
                    self._results.append(evdev.call(request, result))

    def close(self) -> None:
        os.close(self._descriptor)  # the kernel erases the effect with it
