"""The Thanos AMC motion controller: a one-way stream of eight positions."""

import struct
from collections.abc import Sequence
from typing import Literal

from jounce.core.schema import Length, Positive, Word
from jounce.drivers.interface import DeviceSpec, Driver, Phase, Timing

AXES = 8
FRAME = struct.Struct(f">2s{AXES}H2s")
HEADER, FOOTER = b"\xff\xff", b"\n\r"
MIDDLE = 0x7FFF  # and twice this is the most, since 0xFFFF would look like a header


class AmcSpec(DeviceSpec):
    link = "serial"
    driver: Word[Literal["amc"]]
    full_scale: Positive[Length]  # the travel from the middle that is set in the controller

    @property
    def lacks(self) -> tuple[str, ...]:
        return "feedback", "checksum", "watchdog"

    def coast_time(self, timing: Timing) -> float:
        return timing.period  # it stops at the last position that it was sent

    def make_driver(self, timing: Timing) -> Driver:
        return Amc(self, timing)


class Amc(Driver):
    def __init__(self, spec: AmcSpec, timing: Timing) -> None:
        super().__init__(timing, feedback_count=0)
        self._counts_per_metre = MIDDLE / spec.full_scale

    def receive(self, message: bytes, now: float) -> None:
        """The controller sends nothing that is documented."""

    def cycle(self, enable: bool, command: Sequence[float], now: float) -> list[bytes]:
        self.phase = Phase.ENABLED if enable else Phase.READY
        if not enable:
            return []
        counts = [MIDDLE + round(position * self._counts_per_metre) for position in command]
        return [FRAME.pack(HEADER, *counts, *[MIDDLE] * (AXES - len(counts)), FOOTER)]
