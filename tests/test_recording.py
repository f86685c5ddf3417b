"""Recordings, replay, and the stepping API."""

import json
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from scenarios import scenario, synthetic

import jounce
from jounce.core.kernel import kernel
from jounce.rt.frame_reader import FrameReader
from jounce.rt.messages import FrameRing
from jounce.rt.replay import replay
from jounce.rt.ring import peek, publish
from jounce.rt.world import Setup

SOURCE = scenario(synthetic("c"), duration=2)


@kernel
def post(ring, message, now):
    publish(ring, message, now)


@pytest.fixture
def path(tmp_path):
    jounce.simulate(SOURCE, out=tmp_path / "run.arrow")
    return tmp_path / "run.arrow"


def rewrite(path, channel=None, change=None, **build):
    table = pa.ipc.open_stream(path.read_bytes()).read_all()
    if channel:
        index, values = table.schema.get_field_index(channel), table[channel].to_numpy().copy()
        values[1234] = change(values[1234])
        table = table.set_column(index, table.field(index), [values])
    metadata = json.loads(table.schema.metadata[b"jounce"])
    metadata["build"].update(build)
    jounce.Recording(table.replace_schema_metadata({"jounce": json.dumps(metadata)})).save(
        path, force=True
    )


def test_it_opens_in_plain_pyarrow(path):
    table = pa.ipc.open_stream(path.read_bytes()).read_all()
    np.testing.assert_allclose(table["time"], np.arange(4000) / 2000)
    assert table.field("seat.az").metadata == {b"unit": b"m/s^2"}
    assert json.loads(table.schema.metadata[b"jounce"])["format"] == 1
    assert (table["seat.az"].to_numpy() == jounce.simulate(SOURCE)["seat.az"]).all()


def test_a_replay_is_bit_exact_and_finds_a_single_flipped_bit(path):
    assert replay(path) == (4000, [], None)
    rewrite(path, "wheel.2r.fy", lambda value: np.nextafter(value, np.inf))
    assert replay(path).difference[:2] == (1234, "wheel.2r.fy")


def test_another_builds_recording_is_compared_within_a_tolerance(path):
    rewrite(path, "seat.az", lambda value: value + 1e-9, processor="other")
    assert replay(path) == (4000, ["processor"], None)
    rewrite(path, "seat.az", lambda value: value + 0.1)
    assert replay(path).difference[:2] == (1234, "seat.az")


def test_a_replay_needs_the_same_road(tmp_path, road):
    ground, out = road([0, 100], [0, 0.1], [0, 0]), tmp_path / "moved" / "run.arrow"
    out.parent.mkdir()
    jounce.simulate(scenario(ground, duration=1), out=out)
    Path(ground["profile"]).rename(out.parent / "road.csv")
    assert replay(out).difference is None
    road([0, 100], [0, 0.2], [0, 0])
    assert replay(out).difference is None  # the copy is told from the changed one by its hash
    (out.parent / "road.csv").unlink()
    with pytest.raises(jounce.InputError, match="has changed"):
        replay(out)


def test_a_recording_cut_short_still_opens(path):
    content = path.read_bytes()
    path.write_bytes(content[: len(content) * 2 // 3])
    assert jounce.Recording.open(path).ticks == 2500
    path.write_bytes(content[:100])
    with pytest.raises(jounce.InputError, match="not a readable"):
        jounce.Recording.open(path)


def test_nothing_is_overwritten_unasked(path):
    before = path.read_bytes()
    with pytest.raises(jounce.InputError, match="exists already"):
        jounce.simulate(SOURCE, out=path)
    with pytest.raises(jounce.InputError):
        jounce.simulate({**SOURCE, "vehicle": "none"}, out=path, force=True)
    assert path.read_bytes() == before


def test_stepping_gives_the_same_bits_in_any_stride():
    sim, whole = jounce.Simulation(SOURCE), jounce.simulate(SOURCE)
    first = sim.step()
    for ticks in (0, 7, 1492, 2500):
        last = sim.step(ticks)
    assert dict(first) == {name: values[0] for name, values in whole.items()}
    assert dict(last) == {name: values[-1] for name, values in whole.items()}
    assert sim.time == 2


def test_ones_own_controller_replays(tmp_path):
    sim = jounce.Simulation(SOURCE, record=True)
    for _ in range(300):
        sim.step(20, throttle=min(1, max(0, 16 - sim["vehicle.speed"])), steering=-sim["vehicle.y"])
    sim.recording().save(tmp_path / "own.arrow")
    assert replay(tmp_path / "own.arrow") == (6000, [], None)


@pytest.mark.parametrize(
    "controls", [{"throttle": 30}, {"brake": np.nan}, {"steering": np.inf}, {"cue": [0]}]
)
def test_bad_controls_are_refused(controls):
    with pytest.raises(jounce.InputError):
        jounce.Simulation(SOURCE).step(**controls)


def all_columns():
    return Setup.load(SOURCE).columns(with_clock=True)


def test_a_slow_reader_loses_frames_and_knows_it():
    ring = FrameRing()
    frame, reader = type(ring.slots[0])(), FrameReader(ring, all_columns())
    for count in range(40_000):
        frame.time = count
        post(ring, frame, 0)
    times = np.concatenate([channels["time"] for channels in reader.read()])
    assert reader.lost == 40_000 - len(ring.slots)
    assert times.tolist() == list(range(reader.lost, 40_000))


def test_every_channel_is_documented():
    text = (Path(__file__).parents[1] / "docs" / "recordings.md").read_text()
    documented = set()
    for stem, options, end in re.findall(r"`([a-z_.WN8]+)(?:\{([a-z_,]+)\})?([a-z_]*)`", text):
        documented |= {stem + option + end for option in options.split(",")}
    names = {
        re.sub(r"(?<=leg)\d|(?<=axis)\d", "N", re.sub(r"\d[lr]", "W", column.name))
        for column in all_columns()
    }
    assert names - documented == set()


def test_peeking_round_a_ring_takes_no_memory():
    ring = FrameRing()
    ring.slots[5].time, ring.head = 2.5, 5
    assert peek(ring).time == 2.5
    tracemalloc.start()
    for head in range(5000):
        ring.head = head
        peek(ring)
    assert tracemalloc.get_traced_memory()[0] < 100_000
    tracemalloc.stop()
