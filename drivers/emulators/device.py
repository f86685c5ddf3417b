"""What the emulated devices have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from jounce.core.histogram import Histogram

STEP = 0.001  # s of physics per call of `advance`
BANDWIDTH = 150.0  # rad/s, of a servo's position loop


class Emulator(ABC):
    """Like a driver, an emulator does no I/O and reads no clock."""

    has_power = True  # the safety PLC can take it away

    @abstractmethod
    def receive(self, message: Any, now: float) -> list[Any]:
        """Take a message, and return the replies."""

    @abstractmethod
    def advance(self, now: float) -> list[Any]:
        """Move on by STEP, and return what the device sends unasked."""

    def report(self) -> dict[str, Any]:
        """What the device was asked to do, and how it ended."""
        return {}


class Servo:
    """An actuator that chases each target over one period, within its acceleration."""

    def __init__(self, position: float, max_acceleration: float) -> None:
        self.position, self.speed = position, 0.0
        self._max_acceleration = max_acceleration
        self._reference, self._reference_speed, self._remaining = position, 0.0, 0.0

    def aim(self, target: float, period: float) -> None:
        self._reference_speed, self._remaining = (target - self._reference) / period, period

    def follow(self) -> None:
        moving = min(STEP, self._remaining)
        self._remaining -= moving
        speed = self._reference_speed * moving / STEP
        error = self._reference - self.position
        self._accelerate(
            BANDWIDTH * (BANDWIDTH * error + 2 * (speed - self.speed)), self._max_acceleration
        )
        self._reference += speed * STEP

    def brake(self, deceleration: float) -> None:
        self._accelerate(-self.speed / STEP, deceleration)
        self._reference, self._remaining = self.position, 0.0

    @property
    def is_still(self) -> bool:
        return abs(self.speed) < 1e-9

    def _accelerate(self, wanted: float, limit: float) -> None:
        self.speed += max(-limit, min(limit, wanted)) * STEP
        self.position += self.speed * STEP


class Witness:
    """Judges the set-points that reach a device: their peaks, frame to frame, and their timing."""

    def __init__(self, period: float, names: Sequence[str]) -> None:
        """`names` are for the value and then each of its derivatives."""
        self.peaks = dict.fromkeys(names, 0.0)
        self.count = 0
        self._period = period
        self._previous: list[Sequence[float]] = []
        self._arrived = math.nan
        self._jitter, self._unbinned = Histogram(), list[float]()

    def see(self, values: Sequence[float], now: float) -> None:
        derivatives = [values]
        for before in self._previous[: len(self.peaks) - 1]:
            pairs = zip(derivatives[-1], before, strict=True)
            derivatives.append([(new - old) / self._period for new, old in pairs])
        for name, derivative in zip(self.peaks, derivatives, strict=False):
            self.peaks[name] = max(self.peaks[name], *map(abs, derivative))
        if self.count:
            self._unbinned.append(abs(now - self._arrived - self._period))
        if len(self._unbinned) >= 100:
            self._bin()
        self._previous, self._arrived, self.count = derivatives, now, self.count + 1

    def _bin(self) -> None:
        self._jitter.add(self._unbinned)
        self._unbinned.clear()

    def report(self) -> dict[str, Any]:
        self._bin()
        return {"set_points": self.count, "peak": self.peaks, "jitter": self._jitter.summary()}
