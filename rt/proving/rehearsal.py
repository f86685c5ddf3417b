"""The loop, the buses and the emulated devices, all stepped on one simulated clock."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from jounce.core.constants import TICK_NS
from jounce.core.kernel import kernel
from jounce.core.spatial import Spatial
from jounce.core.vectors import Vec
from jounce.drivers.emulators.device import STEP, WheelEmulator
from jounce.drivers.interface import Role
from jounce.rt.bus import Bus
from jounce.rt.clock import GRID_PHASE, SECOND
from jounce.rt.derating import for_recovery
from jounce.rt.emulation import EmulatedRig
from jounce.rt.loop import exchange, make_loop
from jounce.rt.messages import Cue, CueRing, Memory, Order
from jounce.rt.proving.track import MOVERS, Track
from jounce.rt.proving.wire import SimulatedWire
from jounce.rt.rig import Rig
from jounce.rt.ring import publish
from jounce.rt.service.crew import publish_order
from jounce.rt.states import Command, CueSource, State
from jounce.rt.world import Setup, build_world

HEARTBEAT = 100  # ticks between the supervisor's orders
ARM_STIFFNESS, ARM_DAMPING = 10.0, 0.6  # N m/rad and N m s/rad, of hands on the wheel


@kernel
def _publish_cue(ring: CueRing, cue: Cue, now: int) -> None:
    publish(ring, cue, now)


def lively_cue(time: float) -> Spatial:
    """Keeps every actuator of base and table moving briskly."""
    slow, fast = math.sin(5 * time), math.sin(50 * time)
    return Spatial(Vec(0.002 * fast, 0.02 * slow, 0.0), Vec(0.0, 0.0, 0.055 * slow + 0.0006 * fast))


class Rehearsal:
    """`frozen` names what does not run: "loop", "supervisor", or a bus."""

    def __init__(self, setup: Setup) -> None:
        self.setup, self.rig = setup, setup.rig
        self.now = 1000 * SECOND + GRID_PHASE
        self.emulated = EmulatedRig(setup.rig)
        self.devices = self.emulated.devices
        # A second of each device that is sent commands, to which nothing ever happens.
        spares = EmulatedRig(setup.rig).devices
        self.twins = {role: spares[role] for role in (*MOVERS, Role.WHEEL) if role in spares}
        self.wires = {
            name: SimulatedWire(
                bus.link.kind,
                self.emulated.on_bus[name],
                [self.twins[role] for role, _ in setup.rig.devices(name) if role in self.twins],
            )
            for name, bus in setup.rig.buses.items()
        }
        self.track = Track(setup.rig, self.devices)
        self.cue: Callable[[float], Spatial] | None = None  # of time, for the mailbox
        self.hands_at: float | None = None  # the angle at which a person holds the wheel
        self.restart()

    def restart(self, *, is_recovery: bool = False) -> None:
        """Replace the controller, as a reset does. The devices stay as they are."""
        rig = for_recovery(self.rig) if is_recovery else self.rig
        setup = replace(self.setup, rig=rig)
        self.world, self.memory = (
            build_world(setup, is_raised=False),
            Memory.create(is_private=True),
        )
        self.loop, self.order, self._letter = make_loop(rig, 0), Order(), Cue()
        self.frame, self.frozen = self.world.frame, set[str]()
        self.buses = {
            name: Bus(
                name,
                rig,
                self.memory,
                partial(self.wires.__getitem__, name),
                is_recovery=is_recovery,
            )
            for name in rig.buses
        }
        memory = self.memory
        self._regions = memory.loop.writable, memory.buses.read_only, memory.supervisor.read_only
        self.command(Command.NONE)

    @property
    def time(self) -> float:
        return self.now / SECOND

    @property
    def state(self) -> State:
        return State(self.world.sequencer.state)

    @property
    def is_idle(self) -> bool:
        """No bus that is running asks for power."""
        return not any(
            bus.guard.power for name, bus in self.buses.items() if name not in self.frozen
        )

    @property
    def faults(self) -> list[str]:
        self.memory.loop.writable.frames.slots[0] = self.frame  # where `faults` looks
        return self.memory.faults()

    def command(self, command: Command) -> None:
        if command != Command.NONE:
            self.order.command, self.order.number = command, self.order.number + 1
        if "supervisor" not in self.frozen:
            publish_order(self.memory.supervisor.writable.orders, self.order, self.now)

    def play(self, cue: Callable[[float], Spatial]) -> None:
        self.cue, self.order.cue_source = cue, CueSource.MAILBOX

    def get_ready(self, timeout: float = 30.0) -> bool:
        return self.run_until(lambda: self.frame.inputs.is_ready, timeout)

    def start(self) -> "Rehearsal":
        """Arm, rise, and drive until the cue is at full strength."""
        self.get_ready()
        self.command(Command.ARM)
        sequencer = self.world.sequencer
        self.run_until(lambda: sequencer.fade.progress == 1 or sequencer.fault, 200)
        return self

    def run_until(self, condition: Callable[[], object], timeout: float) -> bool:
        end = self.time + timeout
        while not condition():
            if self.time >= end:
                return False
            self.run(0.01)
        return True

    def run(self, seconds: float, each_step: Callable[[], object] | None = None) -> None:
        wheel = self.devices.get(Role.WHEEL)
        for _ in range(round(seconds / STEP)):
            if self.cue:
                self._letter.pose = self.cue(self.time)
                _publish_cue(self.memory.supervisor.writable.cues, self._letter, self.now)
            if self.hands_at is not None and isinstance(wheel, WheelEmulator):
                wheel.hands = (
                    ARM_STIFFNESS * (self.hands_at - wheel.angle) - ARM_DAMPING * wheel.speed
                )
            self.tick()
            self._move_devices()
            self.tick()
            if each_step:
                each_step()

    def tick(self) -> None:
        now = self.now = self.now + TICK_NS
        if now // TICK_NS % HEARTBEAT == 0:
            self.command(Command.NONE)
        if "loop" not in self.frozen and not self.loop.set_point.is_last:
            exchange(self.loop, self.world, *self._regions, now)
        for name, bus in self.buses.items():
            if name in self.frozen or bus.is_finished:
                continue
            wire = self.wires[name]
            wire.now = now / SECOND
            if (now - bus.phase) % bus.period == 0:
                bus.listen(0.0, lambda: now)
                bus.cycle(now)
            while bus.is_urgent and wire.has_replies and bus.listen(0.0, lambda: now):
                pass

    def _move_devices(self) -> None:
        now = self.time
        for name, messages in self.emulated.advance(now).items():
            wire = self.wires[name]
            wire.now = now
            wire.deliver()
            wire.reply(messages)
        for twin in self.twins.values():
            twin.advance(now)
        self.track.sample()


def rehearse(rig: Rig) -> Rehearsal:
    """With a real rig's tight timeouts, a person steering, and a lively cue."""
    driver = {"speed": 12, "steering": "cab" if rig.wheel else "autopilot"}
    scenario = {"vehicle": "truck-6x6", "ground": {"flat": "asphalt"}, "driver": driver}
    rehearsal = Rehearsal(Setup.load(scenario, rig.model_copy(update={"emulated": False})))
    rehearsal.play(lively_cue)
    rehearsal.hands_at = 1.2
    return rehearsal
