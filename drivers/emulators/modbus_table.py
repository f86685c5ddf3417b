"""Tables with a register map. Like many real ones, they restart if "run" is still being sent."""

import math
from abc import abstractmethod

from jounce.drivers.emulators.device import STEP, STILL_SPEED, MotionEmulator
from jounce.drivers.emulators.modbus import ModbusEmulator
from jounce.drivers.emulators.witness import Witness
from jounce.drivers.interface import Wiring
from jounce.drivers.modbus.table import MappedSpec, ShakerSpec, TableSpec

BOOT_TIME = 1.5  # s
GLIDE = 0.04  # s, of each of two lags between what a shaker is asked for and what it makes


class _Mapped(ModbusEmulator, MotionEmulator):
    def __init__(self, spec: MappedSpec, wiring: Wiring) -> None:
        super().__init__(spec, wiring)
        self._map = spec
        self._patience = spec.coast_time(wiring) if spec.watchdog else math.inf
        self._is_running = self._is_broken = False
        self._written_at, self._booting = -math.inf, 0.0

    @abstractmethod
    def _obey(self, now: float) -> None: ...

    @property
    def is_enabled(self) -> bool:
        return self._is_running

    @property
    def _is_able(self) -> bool:
        return self.has_power and self.will_enable and not self._is_broken and self._booting <= 0

    def on_write(self, now: float) -> None:
        self._written_at, control = now, self._map.control
        self._is_running = self.written[control.address] == control.run and self._is_able
        if self._is_running:
            self._obey(now)

    def on_read(self) -> None:
        status = self._map.status
        bits = status.running * self._is_running | status.fault * self._is_broken
        self.readable[status.address] = bits

    def advance(self, now: float) -> list[bytes]:
        self._booting -= STEP
        self._is_running &= self._is_able and now - self._written_at <= self._patience
        self.move()
        return []

    def break_down(self) -> None:
        self._is_broken = True

    def reboot(self) -> None:
        self._booting = BOOT_TIME


class TableEmulator(_Mapped):
    _map: TableSpec

    def _obey(self, now: float) -> None:
        self.aim(self._map.targets.decode(self.written, self._map.axes), now)

    def on_read(self) -> None:
        super().on_read()
        self.readable |= self._map.positions.encode([servo.position for servo in self.servos])


class ShakerEmulator(_Mapped):
    _map: ShakerSpec

    def __init__(self, spec: ShakerSpec, wiring: Wiring) -> None:
        super().__init__(spec, wiring)
        self.witness = Witness(wiring.period, ("stroke",))
        self._amplitudes, self._frequencies = [0.0] * 3, [spec.range[0]] * 3  # asked, midway, made
        self._asked_amplitude = 0.0
        self._phase = 0.0

    @property
    def is_still(self) -> bool:
        """By the sine's peak speed, since its present speed is zero twice in every cycle."""
        return max(self._amplitudes) * math.tau * max(self._frequencies) < STILL_SPEED

    def _obey(self, now: float) -> None:
        (self._asked_amplitude,) = self._map.amplitude.decode(self.written)
        (self._frequencies[0],) = self._map.frequency.decode(self.written)
        self.witness.see([self._asked_amplitude], now)

    def move(self) -> None:
        self._amplitudes[0] = self._asked_amplitude * self._is_running
        self._phase += math.tau * _glide(self._frequencies) * STEP
        (servo,), position = self.servos, _glide(self._amplitudes) * math.sin(self._phase)
        servo.speed, servo.position = (position - servo.position) / STEP, position


def _glide(stages: list[float]) -> float:
    for index in range(1, len(stages)):
        stages[index] += (stages[index - 1] - stages[index]) * STEP / GLIDE
    return stages[-1]
