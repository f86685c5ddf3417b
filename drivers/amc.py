"""The Thanos AMC motion controller: a one-way stream of eight positions."""

import math
import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from jounce.core.schema import Duration, KeyProblem, Length, Positive
from jounce.drivers.interface import DeviceSpec, Driver, Lack, Phase, Power, Role, Wiring

if TYPE_CHECKING:
    from jounce.drivers.emulators.device import Emulator

AXES = 8
FRAME = struct.Struct(f">2s{AXES}H2s")
HEADER, FOOTER = b"\xff\xff", b"\n\r"
MIDDLE = 0x7FFF  # and twice this is the most, since 0xFFFF would look like a header
EMULATED_RETURN_SPEED = 0.1  # m/s


class AmcSpec(DeviceSpec):
    roles, links = (Role.BASE, Role.TABLE), ("serial",)
    parks_itself, confirms_power = True, False
    full_scale: Positive[Length]  # the travel from the middle that is set in the controller
    return_time: Annotated[Duration, Field(gt=0, le=120)] | None = None

    @property
    def lacks(self) -> tuple[Lack, ...]:
        return "feedback", "checksum"

    def check(self, wiring: Wiring) -> None:
        if wiring.stroke > self.full_scale:
            raise KeyProblem(f"must be at least the stroke, {wiring.stroke:g} m", "full_scale")
        if wiring.park:
            raise KeyProblem("an AMC parks itself from mid-stroke; set the base's park to 0")
        if not (self.return_time or wiring.is_emulated):
            message = "add the seconds that the controller takes to settle once its stream stops"
            raise KeyProblem(message, "return_time")

    def settling_time(self, wiring: Wiring) -> float:
        return self.return_time or wiring.timeout + 0.2 + self.full_scale / EMULATED_RETURN_SPEED

    def traffic(self, wiring: Wiring) -> float:
        return FRAME.size / wiring.period

    def coast_time(self, wiring: Wiring) -> float:
        return wiring.period  # it stops at the last position that it was sent

    def make_driver(self, wiring: Wiring) -> Driver:
        return Amc(self, wiring)

    def make_emulator(self, wiring: Wiring) -> "Emulator":
        from jounce.drivers.emulators.amc import AmcEmulator

        return AmcEmulator(self, wiring)


class Amc(Driver):
    """With no feedback, only waiting shows that a stream that was cut short has been undone."""

    def __init__(self, spec: AmcSpec, wiring: Wiring) -> None:
        super().__init__(wiring, wiring.axes)
        self.waiting_for = "the controller to settle at mid-stroke"
        self._counts_per_metre = MIDDLE / spec.full_scale
        self._settling_time, self._ready_at = spec.settling_time(wiring), math.inf

    def receive(self, message: bytes, now: float) -> list[bytes]:
        return []  # the controller sends nothing that is documented

    def cycle(self, power: Power, command: Sequence[float], now: float) -> list[bytes]:
        self._ready_at = min(self._ready_at, now + self._settling_time)
        if now < self._ready_at:
            return []
        self.phase = Phase.ENABLED if power.is_on else Phase.READY
        if not power.is_on:
            return []
        counts = [MIDDLE + round(position * self._counts_per_metre) for position in command]
        return [FRAME.pack(HEADER, *counts, *[MIDDLE] * (AXES - len(counts)), FOOTER)]
