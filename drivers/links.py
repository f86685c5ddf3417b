"""The wires of a rig file: where each one is, and how much it carries."""

import math
import os
from abc import ABC, abstractmethod
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from jounce.core.schema import Spec, Word
from jounce.drivers.interface import LinkKind

Port = Annotated[int, Field(ge=1, le=65535)]


class Link(Spec, ABC):
    kind: ClassVar[LinkKind]
    address_key: ClassVar[str]  # which a real rig must give
    rate_key: ClassVar[str] = ""

    @property
    @abstractmethod
    def identity(self) -> str:
        """The same for every spelling of one wire, so that only one controller can own it."""

    @property
    def bit_rate(self) -> float:
        return float(getattr(self, self.rate_key, 0.0))

    @property
    def capacity(self) -> float:
        """In the unit of `DeviceSpec.traffic`."""
        return math.inf


class CanLink(Link):
    kind, address_key, rate_key = "can", "channel", "bitrate"
    interface: Word[str] = "socketcan"  # any of python-can's
    channel: str | None = None
    bitrate: Annotated[int, Field(ge=10_000, le=1_000_000)] = 1_000_000
    host: str | None = None  # with port, for socketcand
    port: Port | None = None

    @property
    def identity(self) -> str:
        where = f" at {self.host}:{self.port}" if self.host else ""
        return f"{self.interface} {self.channel}{where}"

    @property
    def capacity(self) -> float:
        return self.bitrate


class SerialLink(Link):
    kind, address_key, rate_key = "serial", "port", "baud"
    port: str | None = None
    baud: Annotated[int, Field(ge=300, le=12_000_000)]
    parity: Word[Literal["none", "even", "odd"]] = "none"
    stop_bits: Annotated[int, Field(ge=1, le=2)] = 1

    @property
    def identity(self) -> str:
        return os.path.realpath(str(self.port))

    @property
    def capacity(self) -> float:
        return self.baud / (9 + (self.parity != "none") + self.stop_bits)


class NetworkLink(Link):
    address_key = "host"
    host: str | None = None
    port: Port

    @property
    def identity(self) -> str:
        return f"{self.kind} {str(self.host).lower()}:{self.port}"


class TcpLink(NetworkLink):
    kind = "tcp"
    port: Port = 502


class UdpLink(NetworkLink):
    kind = "udp"
    port: Port = 991
    local_port: Port | None = None  # for a device that answers to a fixed one


class EvdevLink(Link):
    kind, address_key = "evdev", "path"
    path: str | None = None

    @property
    def identity(self) -> str:
        return os.path.realpath(str(self.path))
