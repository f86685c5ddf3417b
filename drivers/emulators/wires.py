"""Put emulators on real wires that need no privileges and never leave this computer.

CAN is served in socketcand's text protocol, and serial on a pseudo-terminal. An event device cannot
be made without privileges, so its system calls travel as datagrams.
"""

import asyncio
import os
import time
import tty
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, cast

from jounce.drivers.emulators.device import Emulator
from jounce.drivers.interface import EXTENDED, CanFrame
from jounce.drivers.links import CanLink, Link, SerialLink, TcpLink, UdpLink

LOOPBACK = "127.0.0.1"
HANDSHAKE = 0.3  # s of silence after the greeting, which python-can must read with nothing behind
MAX_BACKLOG = 65536  # bytes; beyond it frames are lost, as they are to a full receive queue


class Wire:
    """The devices' end of one bus."""

    def __init__(self, emulators: Sequence[Emulator]) -> None:
        self.is_unplugged = False
        self.listeners: set[Callable[[list[Any]], None]] = set()  # hear what is sent unasked
        self._emulators = emulators

    def deliver(self, message: Any) -> list[Any]:
        if self.is_unplugged:
            return []
        now = time.monotonic()
        return [reply for emulator in self._emulators for reply in emulator.receive(message, now)]

    def broadcast(self, messages: list[Any]) -> None:
        if messages and not self.is_unplugged:
            for listener in self.listeners:
                listener(messages)

    async def serve(self, link: Link) -> Link:
        """Return the link that reaches the devices."""
        loop = asyncio.get_running_loop()
        if isinstance(link, SerialLink):  # a pseudo-terminal refuses parity
            return link.model_copy(update={"port": self._serve_serial(), "parity": "none"})
        if isinstance(link, CanLink | TcpLink):
            protocol = _Socketcand if isinstance(link, CanLink) else _Stream
            server = await loop.create_server(lambda: protocol(self), LOOPBACK, 0)
            address = {"host": LOOPBACK, "port": server.sockets[0].getsockname()[1]}
            if isinstance(link, CanLink):
                address |= {"interface": "socketcand", "channel": "can0"}
            return link.model_copy(update=address)
        endpoint, _ = await loop.create_datagram_endpoint(lambda: _Datagrams(self), (LOOPBACK, 0))
        return UdpLink(host=LOOPBACK, port=endpoint.get_extra_info("sockname")[1])

    def _serve_serial(self) -> str:
        device_end, controller_end = os.openpty()
        tty.setraw(controller_end)
        os.set_blocking(device_end, False)

        def answer() -> None:
            with suppress(BlockingIOError):
                os.write(device_end, b"".join(self.deliver(os.read(device_end, 4096))))

        asyncio.get_running_loop().add_reader(device_end, answer)
        return os.ttyname(controller_end)


class _Datagrams(asyncio.DatagramProtocol):
    def __init__(self, wire: Wire) -> None:
        self._wire = wire

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.DatagramTransport, transport)

    def datagram_received(self, data: bytes, address: Any) -> None:
        for reply in self._wire.deliver(data):
            self._transport.sendto(reply, address)


class _Stream(asyncio.Protocol):
    def __init__(self, wire: Wire) -> None:
        self._wire = wire

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._write(b"".join(self._wire.deliver(data)))

    def _write(self, data: bytes) -> None:
        transport = self._transport
        if not transport.is_closing() and transport.get_write_buffer_size() < MAX_BACKLOG:
            transport.write(data)


class _Socketcand(_Stream):
    _unread = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._write(b"< hi >")

    def connection_lost(self, error: Exception | None) -> None:
        self._wire.listeners.discard(self._send)

    def data_received(self, data: bytes) -> None:
        *commands, self._unread = (self._unread + data).split(b">")
        replies = []
        for command in commands:
            _, verb, *words = command.split()
            if verb == b"send":
                self._listen()
                can_id, _, *values = (int(word, 16) for word in words)
                can_id |= EXTENDED * (len(words[0]) > 3)
                replies += self._wire.deliver(CanFrame(can_id, bytes(values)))
            else:
                self._write(b"< ok >")
                if verb == b"rawmode":
                    asyncio.get_running_loop().call_later(HANDSHAKE, self._listen)
        self._send(replies)

    def _listen(self) -> None:
        if not self._transport.is_closing():
            self._wire.listeners.add(self._send)

    def _send(self, frames: list[CanFrame]) -> None:
        stamp, text = time.time(), ""
        for can_id, data in frames:
            digits = 8 if can_id >= EXTENDED else 3
            text += f"< frame {can_id & ~EXTENDED:0{digits}X} {stamp:.6f} {data.hex()} >"
        self._write(text.encode())
