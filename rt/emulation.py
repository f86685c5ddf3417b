"""The emulated rig: every device of a rig file, wired to its PLC, in a process of its own."""

import asyncio
import selectors
from multiprocessing.connection import Connection
from typing import Any

from jounce.drivers.emulators.amc import AmcEmulator
from jounce.drivers.emulators.cia402 import Cia402Emulator
from jounce.drivers.emulators.device import STEP, Emulator
from jounce.drivers.emulators.odrive import OdriveEmulator
from jounce.drivers.emulators.pedals import PedalsEmulator
from jounce.drivers.emulators.plc import PlcEmulator
from jounce.drivers.emulators.wires import serve
from jounce.models.motion.hexapod import LEGS
from jounce.rt.rig import Rig
from jounce.rt.states import Role

PHASE = 0.00005  # s into each step, between the times at which buses send


class EmulatedRig:
    def __init__(self, rig: Rig) -> None:
        base, plc = rig.base.device, rig.plc.device
        self.plc = PlcEmulator(plc, rig.timing(plc.bus))
        self.devices: dict[Role, Emulator] = {
            Role.BASE: Cia402Emulator(base, rig.timing(base.bus), [rig.base.park] * LEGS),
            Role.PLC: self.plc,
        }
        if table := rig.table:
            self.devices[Role.TABLE] = AmcEmulator(table.device, rig.timing(table.device.bus))
        if wheel := rig.wheel:
            self.devices[Role.WHEEL] = OdriveEmulator(wheel.device, rig.timing(wheel.device.bus))
        if rig.pedals:
            self.devices[Role.PEDALS] = PedalsEmulator(rig.pedals.device)
        self.on_bus = {
            bus: [self.devices[role] for role, _ in rig.devices(bus)] for bus in rig.buses
        }

    def advance(self, now: float) -> dict[str, list[Any]]:
        """Move on by one step, and return what is sent on each bus."""
        for device in self.devices.values():
            device.has_power = not self.plc.has_tripped
        return {
            bus: [message for device in devices for message in device.advance(now)]
            for bus, devices in self.on_bus.items()
        }

    @property
    def is_still(self) -> bool:
        reports = self.report().values()
        return not any(report.get("powered") or report.get("speed", 0) > 1e-6 for report in reports)

    def report(self) -> dict[str, dict[str, Any]]:
        reports = {role.name.lower(): self.devices[role].report() for role in sorted(self.devices)}
        return {name: report for name, report in reports.items() if report}


def run_emulator(rig: Rig, pipe: Connection) -> None:
    """Send the links, and serve until asked for the report or until every other process is gone."""
    # epoll would round every timeout up to a whole millisecond.
    with asyncio.Runner(
        loop_factory=lambda: asyncio.SelectorEventLoop(selectors.SelectSelector())
    ) as runner:
        runner.run(_emulate(rig, pipe))


async def _emulate(rig: Rig, pipe: Connection) -> None:
    emulated, loop = EmulatedRig(rig), asyncio.get_running_loop()
    wires = {name: await serve(bus.link, emulated.on_bus[name]) for name, bus in rig.buses.items()}
    pipe.send({name: link for name, (link, _) in wires.items()})

    def step() -> None:
        now = loop.time()
        for bus, messages in emulated.advance(now).items():
            wires[bus][1](messages)
        loop.call_at(now + STEP - (now - PHASE) % STEP, step)

    is_released = asyncio.Event()
    loop.add_reader(pipe, is_released.set)
    step()
    await is_released.wait()
    loop.remove_reader(pipe)
    # A device whose bus was killed has yet to stop by its own watchdog.
    deadline = loop.time() + 1.0 + max(rig.timing(bus).timeout for bus in rig.buses)
    while not emulated.is_still and loop.time() < deadline:
        await asyncio.sleep(0.05)
    pipe.send(emulated.report())
