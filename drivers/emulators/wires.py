"""Put emulators on real wires that need no privileges and never leave this computer.

CAN is served in socketcand's text protocol, serial on a pseudo-terminal, and Modbus over TCP.
"""

import asyncio
import os
import time
import tty
from collections.abc import Callable, Sequence
from typing import Any, cast

from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from jounce.drivers.emulators.device import Emulator
from jounce.drivers.interface import CanFrame, Exchange
from jounce.drivers.transports import CanLink, Link, ModbusLink, SerialLink

LOOPBACK = "127.0.0.1"
HANDSHAKE = (
    0.3  # s of silence after the greeting, which python-can must read with nothing behind it
)
MAX_BACKLOG = 65536  # bytes; beyond it frames are lost, as they are to a full receive queue

Broadcast = Callable[[list[Any]], None]


async def serve(link: Link, emulators: Sequence[Emulator]) -> tuple[Link, Broadcast]:
    """Return the link that reaches the emulators, and a function that sends their messages."""

    def deliver(message: Any) -> list[Any]:
        now = time.monotonic()
        return [reply for emulator in emulators for reply in emulator.receive(message, now)]

    if isinstance(link, CanLink):
        return await _serve_can(link, deliver)
    if isinstance(link, SerialLink):
        return _serve_serial(link, deliver), lambda messages: None
    return await _serve_modbus(link, deliver), lambda messages: None


class _Socketcand(asyncio.Protocol):
    def __init__(self, deliver: Callable[[CanFrame], list[CanFrame]], clients: set["_Socketcand"]):
        self._deliver, self._clients, self._unread = deliver, clients, b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.write(b"< hi >")

    def connection_lost(self, error: Exception | None) -> None:
        self._clients.discard(self)

    def data_received(self, data: bytes) -> None:
        *commands, self._unread = (self._unread + data).split(b">")
        replies = []
        for command in commands:
            _, verb, *words = command.split()
            if verb == b"send":
                self._clients.add(self)
                can_id, _, *values = (int(word, 16) for word in words)
                replies += self._deliver(CanFrame(can_id, bytes(values)))
            else:
                self._transport.write(b"< ok >")
                if verb == b"rawmode":
                    asyncio.get_running_loop().call_later(HANDSHAKE, self._clients.add, self)
        self.send(replies)

    def send(self, frames: list[CanFrame]) -> None:
        transport = self._transport
        if (
            frames
            and not transport.is_closing()
            and transport.get_write_buffer_size() < MAX_BACKLOG
        ):
            stamp = time.time()
            text = "".join(f"< frame {id:03X} {stamp:.6f} {data.hex()} >" for id, data in frames)
            transport.write(text.encode())


async def _serve_can(link: CanLink, deliver: Callable[[Any], list[Any]]) -> tuple[Link, Broadcast]:
    clients: set[_Socketcand] = set()
    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: _Socketcand(deliver, clients), LOOPBACK, 0)
    port = server.sockets[0].getsockname()[1]

    def broadcast(frames: list[CanFrame]) -> None:
        for client in clients:
            client.send(frames)

    address = {"interface": "socketcand", "channel": "can0", "host": LOOPBACK, "port": port}
    return link.model_copy(update=address), broadcast


def _serve_serial(link: SerialLink, deliver: Callable[[Any], list[Any]]) -> Link:
    device_end, controller_end = os.openpty()
    tty.setraw(controller_end)
    asyncio.get_running_loop().add_reader(device_end, lambda: deliver(os.read(device_end, 4096)))
    return link.model_copy(update={"port": os.ttyname(controller_end)})


async def _serve_modbus(link: ModbusLink, deliver: Callable[[Any], list[Any]]) -> Link:
    async def act(
        function: int, start: int, address: int, count: int, registers: list[int], written: Any
    ) -> None:
        (values,) = deliver(Exchange(address, list(written or ()), address, count))
        registers[address - start : address - start + count] = values

    memory = SimData(0, count=65535, values=0, datatype=DataType.REGISTERS)
    server = ModbusTcpServer(SimDevice(link.unit, [memory], action=act), address=(LOOPBACK, 0))
    await server.serve_forever(background=True)
    port = cast(asyncio.Server, server.transport).sockets[0].getsockname()[1]
    return link.model_copy(update={"host": LOOPBACK, "port": port})
