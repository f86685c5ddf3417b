"""The emulated rig: every device of a rig file, wired to its PLC."""

from typing import Any

from jounce.drivers.emulators.plc import PlcEmulator
from jounce.drivers.interface import Role
from jounce.rt.platform import Platform
from jounce.rt.rig import Rig


class EmulatedRig:
    def __init__(self, rig: Rig) -> None:
        self.devices = {role: spec.make_emulator(rig.wiring(role)) for role, spec in rig.devices()}
        self.on_bus = {
            bus: [self.devices[role] for role, _ in rig.devices(bus)] for bus in rig.buses
        }
        if rig.base.device.takes == "pose":
            self.devices[Role.BASE].witness.convert = Platform(rig.base).legs
        plc = self.devices[Role.PLC]
        assert isinstance(plc, PlcEmulator), "a PLC's emulator must be a PlcEmulator"
        self.plc = plc
        self._supplied = [
            (self.devices[role], "watchdog" in spec.lacks, role == Role.WHEEL)
            for role, spec in rig.devices()
            if role in (Role.BASE, Role.TABLE, Role.WHEEL)
        ]

    def advance(self, now: float) -> dict[str, list[Any]]:
        """Move on by one step, and return what is sent on each bus."""
        for device, needs_cover, is_wheel in self._supplied:
            device.has_power = self.plc.allows(needs_cover=needs_cover, is_wheel=is_wheel)
        return {
            bus: [message for device in devices for message in device.advance(now)]
            for bus, devices in self.on_bus.items()
        }

    @property
    def is_still(self) -> bool:
        return all(
            device.is_still and not (device.is_enabled and device.has_power)
            for device in self.devices.values()
        )

    def report(self) -> dict[str, dict[str, Any]]:
        reports = {role.key: device.report() for role, device in self.devices.items()}
        return {name: report for name, report in reports.items() if report}
