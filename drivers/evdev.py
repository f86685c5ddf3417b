"""A wheel that Linux drives, through the force feedback of its event device.

A message is a system call: an ioctl's request number, or WRITE, and then its argument. The layouts
are those of linux/input.h on 64-bit machines.
"""

import math
import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from jounce.core.schema import Angle
from jounce.drivers.interface import Driver, Phase, Power, Wiring
from jounce.drivers.scaled_wheel import ScaledWheel, ScaledWheelSpec

if TYPE_CHECKING:
    from jounce.drivers.emulators.device import Emulator

WRITE, UPLOAD, READ_AXIS = 0, 0x40304580, 0x80184540  # the last two: EVIOCSFF, EVIOCGABS(ABS_X)
EFFECT = struct.Struct("=HhH4xH4xh30x")  # type, id, direction, duration in ms, level
EVENT = struct.Struct("=16xHHi")  # type, code, value
AXIS = struct.Struct("=3i12x")  # value, least, most
FORCE_FEEDBACK, CONSTANT, GAIN, AUTOCENTRE = 0x15, 0x52, 0x60, 0x61
SIDEWAYS, NEW = 0x4000, -1


def call(request: int, argument: bytes) -> bytes:
    return request.to_bytes(4, "little") + argument


def parse_call(message: bytes) -> tuple[int, bytes]:
    return int.from_bytes(message[:4], "little"), message[4:]


class EvdevSpec(ScaledWheelSpec):
    links, confirms_power = ("evdev",), False
    range: Annotated[Angle, Field(ge=1, le=50)]  # from lock to lock, as set in the wheel

    def traffic(self, wiring: Wiring) -> float:
        return 0.0

    def make_driver(self, wiring: Wiring) -> Driver:
        return Evdev(self, wiring)

    def make_emulator(self, wiring: Wiring) -> "Emulator":
        from jounce.drivers.emulators.evdev import EvdevEmulator

        return EvdevEmulator(self, wiring)


class Evdev(ScaledWheel):
    """The effect lasts little more than the timeout and is restarted every cycle: a watchdog."""

    def __init__(self, spec: EvdevSpec, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._spec = spec
        self._effect, self._asked_at = NEW, -math.inf

    def receive(self, message: bytes, now: float) -> list[bytes]:
        request, result = parse_call(message)
        if request == UPLOAD and len(result) == EFFECT.size and self._effect == NEW:
            self._effect = max(NEW, EFFECT.unpack(result)[1])
        elif request == READ_AXIS and len(result) == AXIS.size:
            value, least, most = AXIS.unpack(result)
            if least <= value <= most and least < most:
                share = (value - least) / (most - least) - 0.5
                self.hear_angle(share * self._spec.range * self._spec.leftward, now)
        return []

    def cycle(self, power: Power, command: Sequence[float], now: float) -> list[bytes]:
        self.expect_news(self.heard, now, "angle from the wheel")
        # Events come only with a change, so asking is the one way to know that it is still there.
        calls = [call(READ_AXIS, bytes(AXIS.size))]
        if self._effect == NEW:
            if now - self._asked_at > 1.0:
                self._asked_at = now
                calls += [self._upload(0.0), _event(GAIN, 0xFFFF), _event(AUTOCENTRE, 0)]
        elif math.isfinite(self.heard):
            if power.is_on or self.phase == Phase.ENABLED:
                calls.append(self._upload(command[0]))
                if not (power.is_on and self.fault):  # it may have run out, and must not restart
                    calls.append(_event(self._effect, power.is_on))
            self.phase = Phase.ENABLED if power.is_on else Phase.READY
        return calls

    def _upload(self, torque: float) -> bytes:
        duration = math.ceil(self._spec.coast_time(self.wiring) * 1000)
        level = self._spec.level(torque)
        return call(UPLOAD, EFFECT.pack(CONSTANT, self._effect, SIDEWAYS, duration, level))


def _event(code: int, value: int) -> bytes:
    return call(WRITE, EVENT.pack(FORCE_FEEDBACK, code, value))
