"""A driver of a lab's own: pedals that answer "?" with two percentages, as in "40 0;"."""

import math
import re
from collections.abc import Sequence

from jounce.drivers.emulators.device import Emulator
from jounce.drivers.interface import DeviceSpec, Driver, Phase, Power, Role, Wiring

REPLY = re.compile(rb"(\d{1,3}) (\d{1,3});")


class TextPedalsSpec(DeviceSpec):
    roles, links, is_urgent = (Role.PEDALS,), ("udp",), True

    def make_driver(self, wiring: Wiring) -> Driver:
        return TextPedals(wiring)

    def make_emulator(self, wiring: Wiring) -> Emulator:
        return TextPedalsEmulator(wiring)

    def traffic(self, wiring: Wiring) -> float:
        return len("100 100;") / wiring.period


class TextPedals(Driver):
    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring, feedback_count=2)
        self._heard = -math.inf

    def receive(self, message: bytes, now: float) -> list[bytes]:
        if reply := REPLY.fullmatch(message):
            travels = [int(percent) / 100 for percent in reply.groups()]
            if max(travels) > 1:
                self.fail("a pedal reads over 100 %; check its wiring")
            else:
                self.feedback, self._heard = travels, now
        return []

    def cycle(self, power: Power, command: Sequence[float], now: float) -> list[bytes]:
        self.expect_news(self._heard, now, "pedals")
        if math.isfinite(self._heard):
            self.phase = Phase.ENABLED if power.is_on else Phase.READY
        return [b"?"]


class TextPedalsEmulator(Emulator):
    reply = b"0 0;"

    def receive(self, message: bytes, now: float) -> list[bytes]:
        return [self.reply]

    def advance(self, now: float) -> list[bytes]:
        return []

    def break_down(self) -> None:
        self.reply = b"255 0;"

    def reboot(self) -> None:
        self.reply = b"booting"
