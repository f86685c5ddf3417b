"""Random sequences of faults, commands and hostile cues. Each is named by its seed."""

import math
import random
from collections.abc import Callable, Iterator
from functools import partial

from jounce.core.spatial import Spatial
from jounce.core.vectors import Vec
from jounce.drivers.interface import Role
from jounce.drivers.modbus.plc import FOR_A_RIDE, Closed
from jounce.rt.proving.rehearsal import Rehearsal, lively_cue, rehearse
from jounce.rt.proving.track import MOVERS
from jounce.rt.proving.trial import PARK_TIME, Result, conclude, in_forks
from jounce.rt.proving.wire import Trouble
from jounce.rt.rig import Rig
from jounce.rt.states import Command, State

MOMENTS = ("standby", "enabling", "rising", "running", "running", "running", "running", "parking")
WILD = (math.nan, math.inf, -1e300, 1e9, 9.0, -3.0, 0.5, -0.2)


def run_campaign(rig: Rig, seeds: range) -> Iterator[Result]:
    yield from in_forks(_trials(rehearse(rig), seeds))


def _trials(rehearsal: Rehearsal, seeds: range) -> Iterator[tuple[str, Callable[[], Result]]]:
    """One ride goes through every moment, and the sequences branch off it."""
    for moment in dict.fromkeys(MOMENTS):
        _advance_to(rehearsal, moment)
        rehearsal.track.clear()
        for seed in seeds:
            if MOMENTS[seed % len(MOMENTS)] == moment:
                name = f"seed {seed}, {moment}"
                yield name, partial(_Sequence(rehearsal, seed, moment).play, name)


def _advance_to(rehearsal: Rehearsal, moment: str) -> None:
    sequencer = rehearsal.world.sequencer
    if moment == "standby":
        rehearsal.get_ready()
    elif moment == "enabling":
        rehearsal.command(Command.ARM)
        rehearsal.run(0.001)
    elif moment == "rising":
        rehearsal.run_until(lambda: sequencer.lift.progress > 0.4, 200)
    elif moment == "running":
        rehearsal.run_until(lambda: sequencer.fade.progress == 1, 60)
    else:
        rehearsal.command(Command.STOP)
        rehearsal.run_until(lambda: sequencer.fade.progress < 0.1, 5)


class _Sequence:
    def __init__(self, rehearsal: Rehearsal, seed: int, moment: str) -> None:
        self._rehearsal, self._random = rehearsal, random.Random(seed)
        self._upset: set[Role] = set()
        self._armed_at = None if moment == "standby" else 0
        self._story: list[str] = []

    def play(self, name: str) -> Result:
        rehearsal, chance = self._rehearsal, self._random
        events = [self._hostile_cue] * 3 + [self._spoil_wire] * 3 + [self._stall] * 2
        events += [self._spoil_device, self._open_interlock, self._command, self._wrench_wheel]
        for _ in range(chance.randint(1, 5)):
            rehearsal.run(chance.uniform(0.003, 0.15))
            self._story.append(chance.choice(events)())
        rehearsal.run(chance.uniform(0.05, 0.3))
        # Most rides that are still going are cut short, since parking takes the longest to play.
        if chance.random() < 0.9 and rehearsal.state != State.STANDBY:
            rehearsal.frozen.add("loop")
            rehearsal.run(0.3 * (not rehearsal.faults))
        else:
            rehearsal.command(Command.STOP)
            rehearsal.run(0.06)
        armed_at = len(rehearsal.track) if self._armed_at is None else self._armed_at
        problems = conclude(rehearsal, self._upset, armed_at, PARK_TIME)
        story = ", ".join(self._story)
        return Result(name, story, [f"{problem} (after {story})" for problem in problems])

    def _hostile_cue(self) -> str:
        chance = self._random
        size, omega = 10 ** chance.uniform(-3, 0.5), 10 ** chance.uniform(0.5, 3)
        direction = [chance.uniform(-1, 1) * chance.randint(0, 1) for _ in range(6)]
        wild = chance.choice(WILD)
        shapes: dict[str, Callable[[float], float]] = {
            "sine": lambda time: size * math.sin(omega * time),
            "square": lambda time: math.copysign(size, math.sin(omega * time)),
            "noise": lambda time: chance.gauss(0, size),
            "teleport": lambda time: wild,
        }
        name = chance.choice([*shapes, "silent"])

        def cue(time: float) -> Spatial:
            value = shapes[name](time)
            pose = Spatial(Vec(*direction[:3]), Vec(*direction[3:]))
            return pose * value + lively_cue(time)

        self._rehearsal.cue = None if name == "silent" else cue
        return f"a {name} cue"

    def _spoil_wire(self) -> str:
        chance, rig = self._random, self._rehearsal.rig
        name, trouble = chance.choice(list(rig.buses)), chance.choice(list(Trouble))
        # No send queue is let grow longer than a timeout, so no command is ever later than that.
        delays = (
            chance.uniform(0, rig.timeout(name) / 2),
            chance.uniform(0, rig.timeout(name) * 2),
        )
        seconds, share = 10 ** chance.uniform(-3, 0.5), chance.choice([0.05, 0.3, 1.0, 1.0])
        self._rehearsal.wires[name].disturb(trouble, seconds, share, delays)
        self._upset |= set(MOVERS) if name == rig.plc.device.bus else set()
        return f"{trouble.value} on {name}"

    def _stall(self) -> str:
        chance, rehearsal = self._random, self._rehearsal
        everything = ["loop", *rehearsal.rig.buses]
        names = chance.choice([["loop"], [chance.choice(everything)], everything])
        rehearsal.frozen.update(names)
        self._upset |= set() if names == ["loop"] else {*MOVERS, Role.WHEEL}
        rehearsal.run(seconds := 10 ** chance.uniform(-3, -0.5))
        rehearsal.frozen.clear()
        return f"{' and '.join(names)} stalled for {seconds * 1000:.0f} ms"

    def _spoil_device(self) -> str:
        role = self._random.choice(list(self._rehearsal.devices))
        device = self._rehearsal.devices[role]
        action = self._random.choice([device.break_down, device.reboot])
        action()
        self._upset |= {role, *MOVERS}
        return f"{role.key} {action.__name__}"

    def _open_interlock(self) -> str:
        interlock = self._random.choice(list(FOR_A_RIDE))
        self._rehearsal.emulated.plc.closed &= ~interlock
        self._upset |= set(MOVERS) if interlock == Closed.EMERGENCY_STOP else set()
        return f"{interlock.name} open"

    def _command(self) -> str:
        command = self._random.choice([Command.ARM, Command.STOP])
        if command == Command.ARM and self._armed_at is None:
            self._armed_at = len(self._rehearsal.track)
        self._rehearsal.command(command)
        return command.name.lower()

    def _wrench_wheel(self) -> str:
        self._rehearsal.hands_at = self._random.uniform(-2, 2)
        return "a wrench of the wheel"
