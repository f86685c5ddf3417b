"""Pedals on a CAN analogue input."""

from jounce.drivers.emulators.device import Emulator
from jounce.drivers.interface import CanFrame
from jounce.drivers.pedals import INPUTS, PedalsSpec


class PedalsEmulator(Emulator):
    def __init__(self, spec: PedalsSpec) -> None:
        self.throttle = self.brake = 0.0
        self._spec = spec

    def receive(self, message: CanFrame, now: float) -> list[CanFrame]:
        return []

    def advance(self, now: float) -> list[CanFrame]:
        readings = [0] * 4
        for pedal, travel in (self._spec.throttle, self.throttle), (self._spec.brake, self.brake):
            readings[pedal.input - 1] = round(
                pedal.released + travel * (pedal.pressed - pedal.released)
            )
        return [CanFrame(self._spec.id, INPUTS.pack(*readings))]
