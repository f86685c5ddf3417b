"""Compute a recording again from its inputs, and compare."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jounce.core.errors import InputError
from jounce.core.files import file_digest
from jounce.core.kernel import kernel
from jounce.rt.frame import INPUT_CHANNELS, chosen_columns
from jounce.rt.provenance import build
from jounce.rt.recording import Recording
from jounce.rt.rig import load_rig
from jounce.rt.rows import BATCH, Batch, Channels, channels_of, word_table
from jounce.rt.scenario import load_scenario
from jounce.rt.tick import World, has_ground, tick
from jounce.rt.world import Setup, build_world, load_ground

# On another build: a share of the channel's peak in each batch, and a floor in SI units.
RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 1e-3, 1e-3


class Difference(NamedTuple):
    tick: int
    channel: str
    recorded: float
    replayed: float


class Verdict(NamedTuple):
    ticks: int
    changed_build: list[str]  # if any, the comparison was within a tolerance
    difference: Difference | None  # the first


@kernel
def replay_batch(world: World, batch: Batch, first: int) -> int:
    """Replace each frame by the one that its inputs give. Return where it needs a tile, or ends."""
    for index in range(first, batch.count):
        if not has_ground(world):
            return index
        world.frame.inputs = batch.frames[index].inputs
        tick(world)
        batch.frames[index] = world.frame
    return batch.count


def replay(path: Path, progress: Callable[[float], None] = lambda share: None) -> Verdict:
    recording = Recording.open(path)
    if (kind := recording.metadata["kind"]) == "fault":
        raise InputError(f"{path}: holds only the seconds around a fault; replay the ride's own")
    if not recording.ticks:
        raise InputError(f"{path}: holds no ticks; it was cut short, or the rig never started")
    setup = _setup(recording.metadata, path)
    world = build_world(setup, is_raised=kind != "run")
    if kind == "stepped":
        world.duration, world.ends_on_arrival = 0, False
    changed = [
        name for name, value in build().items() if recording.metadata["build"].get(name) != value
    ]
    columns = chosen_columns(setup.columns(with_clock=False), setup.scenario.record)
    if missing := [column.name for column in columns if column.name not in recording]:
        raise InputError(f"{path}: has no channel {missing[0]}; replay the original recording")

    batch, start = Batch(), 0
    inputs = [column for column in columns if column.name in INPUT_CHANNELS]
    for recorded in recording.batches([column.name for column in columns], BATCH):
        batch.count = len(recorded["time"])
        for column in inputs:
            word_table(batch)[:, column.word] = recorded[column.name].view(np.int64)
        done = 0
        while (done := replay_batch(world, batch, done)) < batch.count:
            load_ground(world, setup.ground)
        if difference := _compare(recorded, channels_of(batch, columns), is_exact=not changed):
            return Verdict(
                recording.ticks, changed, difference._replace(tick=start + difference.tick)
            )
        start += batch.count
        progress(start / recording.ticks)
    return Verdict(recording.ticks, changed, None)


def _setup(metadata: dict[str, Any], path: Path) -> Setup:
    then = metadata["ground_files"] | metadata.get("driver_files", {})
    places = {name: str(_find(Path(name), digest, path)) for name, digest in then.items()}
    scenario = load_scenario(_with_places(metadata["scenario"], places, path))
    setup = Setup.of(str(path), scenario, load_rig(metadata["rig"]))
    now = {**setup.ground.hashes, **setup.driving.hashes}
    changed = [name for name, digest in now.items() if digest not in then.values()]
    changed += [name for name, digest in then.items() if digest not in now.values()]
    if changed:
        raise InputError(f"{changed[0]}: has changed since {path} was recorded; restore it")
    return setup


def _find(old: Path, digest: str, recording: Path) -> Path:
    """A file may have moved along with the recording, or have been copied beside it."""
    ends = [Path(*old.parts[-count:]) for count in range(1, len(old.parts))]
    folders = recording.resolve().parents
    places = [old, *(folder / end for folder in folders for end in ends)]
    found = [place for place in dict.fromkeys(places) if os.path.isfile(place)]  # noqa: PTH113
    if len(found) > 1:
        found = [place for place in found if file_digest(place) == digest] or found
    return found[0] if found else old


def _with_places(value: Any, places: dict[str, str], recording: Path) -> Any:
    if isinstance(value, dict):
        return {key: _with_places(each, places, recording) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_places(each, places, recording) for each in value]
    if value not in places:
        return value
    if not Path(places[value]).exists():
        raise InputError(f"{recording}: needs {value}; restore it, or copy it beside the recording")
    return places[value]


def _compare(recorded: Channels, replayed: Channels, is_exact: bool) -> Difference | None:
    differences = []
    for name, old in recorded.items():
        new = replayed[name]
        if old.tobytes() == new.tobytes():
            continue
        if is_exact:
            differs = old.view(np.int64) != new.view(np.int64)
        else:
            tolerance = RELATIVE_TOLERANCE * np.abs(old).max() + ABSOLUTE_TOLERANCE
            differs = ~np.isclose(old, new, rtol=0, atol=tolerance, equal_nan=True)
        if differs.any():
            row = int(differs.argmax())
            differences.append(Difference(row, name, old[row].item(), new[row].item()))
    return min(differences, key=lambda difference: difference.tick, default=None)
