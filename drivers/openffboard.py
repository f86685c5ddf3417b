"""An OpenFFBoard wheel over its text commands, with one constant-force effect."""

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from jounce.drivers.interface import Driver, Lack, Phase, Power, Wiring
from jounce.drivers.scaled_wheel import ScaledWheel, ScaledWheelSpec

if TYPE_CHECKING:
    from jounce.drivers.emulators.device import Emulator

COUNTS = 65535  # over the board's range of rotation
ANGLE, OUTPUT = "axis.0.curpos?", "fxm.0.ffbstate"
SET_UP = (  # each waits for the reply to the one before
    f"{OUTPUT}=0",
    "fxm.0.reset?",  # a controller that died has left its force behind
    "axis.0.degrees?",
    "fxm.0.new=1",
    "fxm.0.mag=0?{effect}",
    "fxm.0.state=1?{effect}",
)
RETRY = 0.5  # s
LONGEST_REPLY = 200  # characters

_REPLY = re.compile(r"\[([^\[\]|]*)\|([^\[\]]*)\]")
_INTEGER = re.compile(r"-?[0-9]{1,10}")


class OpenffboardSpec(ScaledWheelSpec):
    links = ("serial",)

    @property
    def lacks(self) -> tuple[Lack, ...]:
        return "checksum", "watchdog"

    def traffic(self, wiring: Wiring) -> float:
        replies = f"[fxm.0.mag=-32767?39|OK]\n[{ANGLE}|-32767]\n[{OUTPUT}?|1]\n"
        return len(replies) / wiring.period

    def make_driver(self, wiring: Wiring) -> Driver:
        return Openffboard(self, wiring)

    def make_emulator(self, wiring: Wiring) -> "Emulator":
        from jounce.drivers.emulators.openffboard import OpenffboardEmulator

        return OpenffboardEmulator(self, wiring)


class Openffboard(ScaledWheel):
    def __init__(self, spec: OpenffboardSpec, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._spec = spec
        self._unread = ""
        self._set_up, self._asked_at = list(SET_UP), -math.inf
        self._effect, self._radians = 0, 0.0
        self._is_active = self._was_active = False

    def receive(self, message: bytes, now: float) -> list[bytes]:
        text = self._unread + message.decode("latin-1")
        self._unread = text[text.rfind("]") + 1 :][-LONGEST_REPLY:]
        for command, result in _REPLY.findall(text):
            value = int(result) if _INTEGER.fullmatch(result) else None
            if self._set_up:
                self._on_set_up(command, result, value)
            elif command == ANGLE and value is not None:
                self.hear_angle(value * self._radians, now)
            elif command == f"{OUTPUT}?" and value in (0, 1):
                self._is_active = bool(value)
        return []

    def _on_set_up(self, command: str, result: str, value: int | None) -> None:
        if command != self._set_up[0].format(effect=self._effect):
            return
        needs_number = command in ("axis.0.degrees?", "fxm.0.new=1")
        if (value is None or value < 0) if needs_number else result != "OK":
            self.fail(f"the board answers {result[:20]!r} to {command}; choose its Ext FFB mode")
            return
        if command == "axis.0.degrees?":
            self._radians = math.radians(value or 0) / COUNTS * self._spec.leftward
        elif command == "fxm.0.new=1":
            self._effect = value or 0
        del self._set_up[0]
        self._asked_at = -math.inf

    def cycle(self, power: Power, command: Sequence[float], now: float) -> list[bytes]:
        if self._set_up:
            if now - self._asked_at < RETRY:
                return []
            self._asked_at = now
            return [f";{self._set_up[0].format(effect=self._effect)};".encode()]

        self.expect_news(self.heard, now, "angle from the board")
        if self._was_active and power.is_on and not self._is_active:
            self.fail("the board switched its force off by itself")
        self._was_active = power.is_on and self._is_active
        if math.isfinite(self.heard):
            self.phase = Phase.ENABLED if self._is_active else Phase.READY
        commands = [f"fxm.0.mag={self._spec.level(command[0])}?{self._effect}", ANGLE, f"{OUTPUT}?"]
        wanted = self._was_active or (power == Power.ON and not self.fault)
        if wanted != self._is_active:
            commands.insert(1, f"{OUTPUT}={wanted:d}")
        return ["".join(f"{text};" for text in commands).encode()]
