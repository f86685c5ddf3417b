"""The tick with no clock and no devices: as fast as it goes, or a step at a time."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil
import pyarrow as pa

from jounce.core.channels import Column
from jounce.core.constants import TICK, Selector
from jounce.core.errors import InputError, suggest
from jounce.core.files import Source
from jounce.core.kernel import kernel
from jounce.core.output import check_new, create
from jounce.core.records import words
from jounce.core.spatial import Spatial
from jounce.core.vectors import Vec
from jounce.models.motion.hexapod import LEGS
from jounce.rt.frame import chosen_columns
from jounce.rt.provenance import describe
from jounce.rt.recording import Recording, Writer, make_schema, record_batch
from jounce.rt.rows import BATCH, Batch, Channels, channels_of
from jounce.rt.states import CueSource, Fault, State, describe_fault
from jounce.rt.tick import World, has_ground, tick
from jounce.rt.world import Setup, build_world, load_ground
from jounce.terrain.ground import Ground

SELECTOR_POSITIONS = {position.name.lower(): position for position in Selector}


def advance(world: World, ground: Ground, batch: Batch, ticks: int) -> int:
    """Append up to `ticks` frames, and return how many. It waits for the ground to load."""
    done = run_batch(world, batch, ticks)
    while done < ticks and load_ground(world, ground):
        done += run_batch(world, batch, ticks - done)
    return done


@kernel
def run_batch(world: World, batch: Batch, ticks: int) -> int:
    """Until the run ends or needs a tile. Actuators are where they were last sent."""
    for done in range(ticks):
        if world.sequencer.state == State.FAULT or (world.is_over and not world.sequencer.fault):
            return done
        if not has_ground(world):
            return done
        for leg in range(LEGS):
            world.frame.inputs.legs[leg] = world.frame.legs[leg]
        world.frame.inputs.axes = world.frame.axes
        tick(world)
        batch.frames[batch.count] = world.frame
        batch.count += 1
    return ticks


class OfflineRun:
    """A whole scenario, batch by batch, in constant memory."""

    def __init__(self, setup: Setup) -> None:
        if setup.duration is None:
            raise InputError(
                f"{setup.name}: duration: this scenario never ends; give it a duration"
            )
        self.world, self._ground = build_world(setup, is_raised=True), setup.ground
        self._columns = setup.columns(with_clock=False)
        recorded = chosen_columns(self._columns, setup.scenario.record)
        self.schema = make_schema(recorded, describe(setup, "simulate"))

    def __iter__(self) -> Iterator[Channels]:
        batch = Batch()
        while advance(self.world, self._ground, batch, BATCH):
            yield channels_of(batch, self._columns)
            batch.count = 0

    def write(self, path: Path, force: bool) -> Iterator[Channels]:
        """Yield each batch once it is written."""
        writer = Writer(create(path, force), self.schema)
        try:
            for channels in self:
                writer.write(channels)
                yield channels
        finally:
            writer.close()


def simulate(
    scenario: Source,
    *,
    duration: float | str | None = None,
    vehicle: Source | None = None,
    rig: Source = "emulated",
    out: str | Path | None = None,
    force: bool = False,
) -> Recording:
    """Run a scenario, given as a preset's name, a file or a dict, and return every channel.

    `duration` and `vehicle` replace the scenario's own.
    The recording is kept in memory, about 2 MB per simulated second, unless `out` names a file.
    """
    if out is not None:
        check_new(Path(out), force)
    run = OfflineRun(Setup.load(scenario, rig, duration, vehicle))
    if out is None:
        if run.world.duration * len(run.schema) * 8 > psutil.virtual_memory().available:
            raise InputError("this run may not fit in memory; pass `out` to record it to a file")
        batches = [record_batch(run.schema, channels) for channels in run]
        return Recording(pa.Table.from_batches(batches, run.schema))
    for _ in run.write(Path(out), force):
        pass
    return Recording.open(out)


class Snapshot(Mapping[str, float]):
    """Every channel's value at one tick."""

    def __init__(self, frame: Any, columns: Mapping[str, Column]) -> None:
        self._frame, self._columns = frame, columns

    def __getitem__(self, name: str) -> float:
        if name not in self._columns:
            raise KeyError(f"no channel {name!r}; {suggest(name, self._columns)}")
        column = self._columns[name]
        value: float = memoryview(self._frame).cast("q" if column.is_integer else "d")[column.word]
        return value

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)


class Simulation:
    """A scenario that your own code steps and drives. It ignores the scenario's duration."""

    def __init__(
        self,
        scenario: Source,
        *,
        vehicle: Source | None = None,
        rig: Source = "emulated",
        record: bool = False,
    ) -> None:
        setup = Setup.load(scenario, rig, vehicle=vehicle)
        self._world = world = build_world(setup, is_raised=True)
        world.duration, world.ends_on_arrival, self.ground = 0, False, setup.ground
        self._inputs, self._frame = world.frame.inputs, words(world.frame)
        self._is_cab = (self._inputs.cab_pedals, self._inputs.cab_steering)
        self._gear_count = len(setup.scenario.vehicle.powertrain.gears) or 1
        columns = setup.columns(with_clock=False)
        self._columns = {column.name: column for column in columns}
        self._schema = make_schema(
            chosen_columns(columns, setup.scenario.record), describe(setup, "stepped")
        )
        self._batch = Batch()
        self._kept: list[pa.RecordBatch] | None = [] if record else None

    def step(
        self,
        ticks: int = 1,
        *,
        throttle: float | None = None,
        brake: float | None = None,
        steering: float | None = None,
        selector: str | None = None,
        gear: int | None = None,
        parking_brake: float | None = None,
        cue: Sequence[float] | None = None,
    ) -> Snapshot:
        """Advance by ticks of 0.5 ms, and return the state after the last.

        The pedals and the parking brake go from 0 to 1. `selector` is "drive", "neutral", "reverse"
        or "park", and `gear` one to hold in drive, from 1. Giving any of these five takes over all
        of them for this call: released, in drive and shifting by itself unless you say otherwise.
        `steering` is the steering wheel's angle in radians, positive to the left. What is not taken
        over is the scenario's driver's.
        `cue` is a pose for the rig in place of the washout's: surge, sway, heave, roll, pitch, yaw.
        Raises RuntimeError once the vehicle has left the map, rolled over, crashed or diverged.
        """
        if not (ticks >= 0 and ticks % 1 == 0):
            raise InputError(f"ticks must be a whole number of 0.5 ms steps, not {ticks}")
        ticks = int(ticks)
        self._set_controls(throttle, brake, steering)
        self._set_levers(selector, gear, parking_brake)
        self._set_cue(cue)
        while ticks and self._world.sequencer.fault == Fault.NONE:
            room = BATCH - self._batch.count
            ticks -= advance(self._world, self.ground, self._batch, min(ticks, room))
            if self._batch.count == BATCH:
                self._flush()
        if fault := self._world.sequencer.fault:
            raise RuntimeError(f"the simulation has stopped: {describe_fault(fault, 0)}")
        return self.state

    @property
    def state(self) -> Snapshot:
        return Snapshot(self._frame.tobytes(), self._columns)

    @property
    def time(self) -> float:
        """Simulated seconds so far."""
        return self._world.ticks * TICK

    def __getitem__(self, name: str) -> float:
        return self.state[name]

    def recording(self) -> Recording:
        """Every tick so far."""
        if self._kept is None:
            raise InputError("nothing was kept; make the Simulation with record=True")
        self._flush()
        return Recording(pa.Table.from_batches(self._kept, self._schema))

    def _set_controls(
        self, throttle: float | None, brake: float | None, steering: float | None
    ) -> None:
        pedals = (throttle or 0.0, brake or 0.0)
        if not (0 <= pedals[0] <= 1 and 0 <= pedals[1] <= 1):
            raise InputError(f"throttle and brake must be from 0 to 1, not {throttle} and {brake}")
        if not math.isfinite(steering or 0.0):
            raise InputError(f"steering must be an angle in radians, not {steering}")
        inputs = self._inputs
        inputs.cab_pedals = self._is_cab[0] or throttle is not None or brake is not None
        inputs.cab_steering = self._is_cab[1] or steering is not None
        inputs.throttle, inputs.brake = pedals
        inputs.steering_angle = steering or 0.0

    def _set_levers(self, selector: str | None, gear: int | None, parking: float | None) -> None:
        inputs = self._inputs
        if selector is None and gear is None and parking is None:
            inputs.selector, inputs.gear, inputs.parking_brake = Selector.DRIVE, 0, 0.0
            return
        position = SELECTOR_POSITIONS.get("drive" if selector is None else str(selector).lower())
        if position is None:
            raise InputError(f"selector must be {', '.join(SELECTOR_POSITIONS)}; not {selector!r}")
        if (gear or 0) not in range(self._gear_count + 1):
            raise InputError(
                f"gear must be 1 to {self._gear_count}, or 0 to shift by itself, not {gear!r}; "
                'for reverse pass selector="reverse"'
            )
        if not 0 <= (parking or 0.0) <= 1:
            raise InputError(f"parking_brake must be from 0 to 1, not {parking}")
        inputs.selector, inputs.gear, inputs.parking_brake = position, gear or 0, parking or 0.0
        inputs.cab_pedals = True

    def _set_cue(self, cue: Sequence[float] | None) -> None:
        if cue is not None:
            if len(cue) != 6 or not all(map(math.isfinite, cue)):
                raise InputError(f"cue must be six numbers in metres and radians, not {cue}")
            self._inputs.mailbox = Spatial(Vec(*cue[3:]), Vec(*cue[:3]))
        self._inputs.cue_source = CueSource.WASHOUT if cue is None else CueSource.MAILBOX

    def _flush(self) -> None:
        if self._kept is not None and self._batch.count:
            channels = channels_of(self._batch, list(self._columns.values()))
            self._kept.append(record_batch(self._schema, channels))
        self._batch.count = 0
