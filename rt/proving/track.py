"""What the emulated actuators did, millisecond by millisecond."""

from collections.abc import Mapping

import numpy as np

from jounce.core.records import Floats
from jounce.drivers.emulators.device import Emulator, WheelEmulator
from jounce.drivers.interface import Role
from jounce.rt.platform import Platform
from jounce.rt.rig import Rig

MOVERS = (Role.BASE, Role.TABLE)


class Track:
    def __init__(self, rig: Rig, devices: Mapping[Role, Emulator]) -> None:
        self._movers = {role: devices[role] for role in MOVERS if role in devices}
        self._powered = {role: devices[role] for role in (*MOVERS, Role.WHEEL) if role in devices}
        self._wheel = devices.get(Role.WHEEL)
        self._platform = Platform(rig.base) if rig.base.device.takes == "pose" else None
        self.clear()

    def clear(self) -> None:
        self._positions: dict[Role, list[list[float]]] = {role: [] for role in self._movers}
        self.enabled: dict[Role, list[int]] = {role: [] for role in self._powered}
        self.torques: list[float] = []

    def __len__(self) -> int:
        return len(self.enabled[Role.BASE])

    def sample(self) -> None:
        for role, device in self._movers.items():
            self._positions[role].append([servo.position for servo in device.servos])
        for role, device in self._powered.items():
            self.enabled[role].append(device.enabled_parts)
        if isinstance(self._wheel, WheelEmulator):
            self.torques.append(self._wheel.torque)

    def positions(self, role: Role) -> Floats:
        """A row for each millisecond, and a column for each actuator."""
        rows = self._positions[role]
        if role == Role.BASE and self._platform:
            rows = [self._platform.legs(pose) for pose in rows]
        return np.array(rows)
