"""The checks that a rig must pass before its devices are spoken to. They read EDS and DBC files."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import combinations, product
from typing import Self

from pydantic import model_validator

from jounce.core.errors import InputError
from jounce.core.files import Source, load
from jounce.core.schema import KeyProblem
from jounce.drivers.interface import Role
from jounce.models.motion.hexapod import LEGS
from jounce.rt.limiter import SOFT_SHARE
from jounce.rt.platform import Platform
from jounce.rt.rig import PRESETS, Rig
from jounce.rt.steering import most_damping

MOST_LOAD = {"can": 0.8, "serial": 0.95}  # CAN must leave room for emergencies and set-up


@contextmanager
def _in_device(role: Role) -> Iterator[None]:
    try:
        yield
    except KeyProblem as problem:
        raise KeyProblem(str(problem), role.key, "device", *problem.path) from None
    except InputError as error:  # about a file that the device names
        raise KeyProblem(str(error), role.key, "device") from None


class WiredRig(Rig):
    @model_validator(mode="after")
    def _devices_fit(self) -> Self:
        for role, device in self.devices():
            with _in_device(role):
                device.check(self.wiring(role))
                device.traffic(self.wiring(role))
        if self.wheel and self.wheel.damping > (most := most_damping(self)):
            message = f"would make a wheel of this inertia and delay buzz; use {most:.2g} at most"
            raise KeyProblem(message, "wheel", "damping")
        return self

    @model_validator(mode="after")
    def _buses_fit(self) -> Self:
        for name, bus in self.buses.items():
            for (first, one), (second, other) in combinations(self.devices(name), 2):
                with _in_device(second):
                    if not (bus.can and {first, second} & _LISTENERS):
                        raise KeyProblem(f"is the {first.key}'s; give it one of its own", "bus")
                    if one.can_ids & other.can_ids and {first, second} != _LISTENERS:
                        message = f"its CAN identifiers overlap the {first.key}'s"
                        raise KeyProblem(f"{message}; renumber it, or use another bus", "bus")
            load = self.bus_load(name)
            if load > (most := MOST_LOAD.get(bus.link.kind, 1.0)):
                raise KeyProblem(
                    f"its traffic needs {load:.0%} of the wire, and {most:.0%} is the most; "
                    "raise this, lower the bus's rate, or move a device to another bus",
                    *("buses", name, bus.link.kind, bus.link.rate_key),
                )
        return self

    @model_validator(mode="after")
    def _poses_fit(self) -> Self:
        if self.base.device.takes == "pose":
            platform, end = Platform(self.base), self.base.limits.stroke * SOFT_SHARE
            corners = product((-end, end), repeat=LEGS)
            if not all(self.base.device.admits(platform.pose(legs)) for legs in corners):
                message = "reaches poses that this base refuses; shorten it, or check the geometry"
                raise KeyProblem(message, "base", "limits", "stroke")
        return self

    @model_validator(mode="after")
    def _fit_for_hardware(self) -> Self:
        if self.emulated:
            return self
        owners: dict[str, str] = {}
        for name, bus in self.buses.items():
            place = ("buses", name, bus.link.kind, bus.link.address_key)
            if not getattr(bus.link, bus.link.address_key):
                raise KeyProblem("a real rig needs this; add it", *place)
            if (owner := owners.setdefault(bus.link.identity, name)) != name:
                raise KeyProblem(f"is also bus {owner}'s; use one bus, or another wire", *place)
        lacking = [f"{role.key}.{what}" for role, spec in self.devices() for what in spec.lacks]
        if missing := [name for name in lacking if name not in self.plc.stands_in_for]:
            message = f"the drivers lack {', '.join(missing)}; cover each in the PLC, then list it"
            raise KeyProblem(message, "plc", "stands_in_for")
        return self

    def bus_load(self, name: str) -> float:
        """The share of the wire's time in use, at worst."""
        traffic = sum(spec.traffic(self.wiring(role)) for role, spec in self.devices(name))
        return traffic / self.buses[name].link.capacity


_LISTENERS = {Role.PEDALS, Role.ACCELEROMETER}  # which send nothing, and may share a frame


def load_wired_rig(source: Source) -> WiredRig:
    return load(source, WiredRig, PRESETS)
