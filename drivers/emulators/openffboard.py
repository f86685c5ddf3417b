"""An OpenFFBoard in its Ext FFB mode. The last force stays for as long as it has power."""

import math
import re

from jounce.drivers.emulators.device import WheelEmulator
from jounce.drivers.interface import Wiring
from jounce.drivers.openffboard import COUNTS, OpenffboardSpec
from jounce.drivers.scaled_wheel import FULL

DEGREES = 1440
EFFECT = 2  # the index that a new effect gets
_COMMAND = re.compile(r"([a-z]+\.0\.[a-z]+)(?:\?|=(-?[0-9]{1,9})(?:\?([0-9]{1,3}))?)")


class OpenffboardEmulator(WheelEmulator):
    def __init__(self, spec: OpenffboardSpec, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._spec = spec
        self._is_broken = self._is_active = self._has_effect = self._is_playing = False
        self._unread = ""

    @property
    def is_enabled(self) -> bool:
        return self._is_active and self._is_playing

    def receive(self, message: bytes, now: float) -> list[bytes]:
        *commands, self._unread = re.split("[;\r\n ]", self._unread + message.decode("latin-1"))
        text = "".join(f"[{c}|{self._execute(c, now)}]\n" for c in commands if c)
        return [text.encode("latin-1")] if text else []

    def _execute(self, command: str, now: float) -> object:
        if not (parts := _COMMAND.fullmatch(command)):
            return "ERR"
        name, value = parts[1], parts[2] and int(parts[2])
        is_ours = self._has_effect and parts[3] == str(EFFECT)
        match name, value:
            case "axis.0.curpos", None:
                return round(math.degrees(self.angle) * self._spec.leftward / DEGREES * COUNTS)
            case "axis.0.degrees", None:
                return DEGREES
            case "fxm.0.ffbstate", None:
                return int(self._is_active)
            case "fxm.0.new", 1:
                self._has_effect = True
                return EFFECT
            case "fxm.0.ffbstate", int():
                self._is_active = bool(value) and self.will_enable and not self._is_broken
            case "fxm.0.reset", None:
                self.reboot()
            case "fxm.0.state", int() if is_ours:
                self._is_playing = bool(value)
            case "fxm.0.mag", int(level) if is_ours:
                self.set_torque(max(-1, min(1, level / FULL)) * self._spec.full_torque, now)
            case _:
                return "NOT_FOUND"
        return "OK"

    def advance(self, now: float) -> list[bytes]:
        self.turn()
        return []

    def break_down(self) -> None:
        self._is_broken, self._is_active = True, False

    def reboot(self) -> None:
        self._is_active = self._has_effect = self._is_playing = False
        self.stored_torque = 0.0
