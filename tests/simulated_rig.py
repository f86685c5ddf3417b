"""The loop, the buses and the emulated devices, all stepped on one simulated clock."""

from collections import defaultdict

import numpy as np
from scenarios import scenario, synthetic

from jounce.core.constants import TICK_NS
from jounce.drivers.transports import LinkError
from jounce.rt.bus import Bus
from jounce.rt.clock import GRID_PHASE, SECOND
from jounce.rt.emulation import EmulatedRig
from jounce.rt.loop import exchange, make_loop
from jounce.rt.messages import Memory, Order, read_note
from jounce.rt.states import Command, Role, State
from jounce.rt.supervisor import publish_order
from jounce.rt.world import Setup, build_world


class Wire:
    def __init__(self, emulators):
        self.emulators, self.inbox, self.log = emulators, [], []
        self.now, self.is_cut = 0.0, False

    def send(self, messages):
        if self.is_cut:
            raise LinkError("unplugged")
        self.log += messages
        for message in messages:
            for emulator in self.emulators:
                self.inbox += emulator.receive(message, self.now)

    def receive(self):
        messages, self.inbox = self.inbox, []
        return [] if self.is_cut else messages


class SimulatedRig:
    """`frozen` names what does not run: "loop", "supervisor" or a bus."""

    def __init__(self, source=None, rig="emulated"):
        setup = Setup.load(source or scenario(synthetic("d")), rig)
        self.now = 1000 * SECOND + GRID_PHASE
        self.world, self.memory = build_world(setup, is_raised=False), Memory.create()
        self.frame = self.world.frame
        self.loop, self.order, self.frozen = make_loop(setup.rig, self.now), Order(), set()
        self.emulated = EmulatedRig(setup.rig)
        self.base, self.table, self.wheel, self.pedals, self.plc = map(
            self.emulated.devices.get, Role
        )
        self.buses = {name: Bus(name, setup.rig, self.memory, self.now) for name in setup.rig.buses}
        self.wires = {name: Wire(self.emulated.on_bus[name]) for name in self.buses}
        self._history = defaultdict(list)

    def command(self, command):
        self.order.command, self.order.number = command, self.order.number + 1

    def start(self):
        """Arm, rise, and drive until the cue is at full strength."""
        self.run(0.6)
        self.command(Command.ARM)
        self.run(4.6)
        assert self.frame.state == State.RUNNING
        return self

    def run(self, seconds, each_step=lambda: None):
        for _ in range(round(seconds * 1000)):
            self._tick()
            self._tick()
            for name, messages in self.emulated.advance(self.now / SECOND).items():
                self.wires[name].inbox += messages
            self._history["legs"].append([drive.servo.position for drive in self.base.drives])
            each_step()

    def _tick(self):
        self.now += TICK_NS
        memory = self.memory
        if "supervisor" not in self.frozen and self.now // TICK_NS % 100 == 0:
            publish_order(memory.supervisor.writable.orders, self.order, self.now)
        if "loop" not in self.frozen and not self.loop.set_point.is_last:
            regions = memory.loop.writable, memory.buses.read_only, memory.supervisor.read_only
            exchange(self.loop, self.world, *regions, self.now)
        for name, bus in self.buses.items():
            if (
                name not in self.frozen
                and not bus.is_finished
                and bus.next_due(self.now - 1) == self.now
            ):
                self.wires[name].now = self.now / SECOND
                bus.cycle(self.wires[name], self.now)
                if name == "base":
                    self._history["targets"].append([drive.target for drive in self.base.drives])

    def history(self, name):
        """ "legs": where they were each millisecond. "targets": what the drives got each cycle."""
        return np.array(self._history[name])

    def note(self, role):
        return read_note(self.memory.buses.read_only.stations[role])
