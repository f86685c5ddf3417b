"""Records, lanes and the cache: the parts that lean on numba's internals."""

import math
import os
import subprocess
import sys
from textwrap import dedent
from typing import Annotated

import numba
import numpy as np
import pytest
from scipy import signal
from scipy.spatial.transform import Rotation

from jounce.core import filters, lanes, vectors
from jounce.core.curve import Curve, evaluate, fill_curve
from jounce.core.histogram import Histogram
from jounce.core.kernel import kernel
from jounce.core.records import Array, Record, Span, Wide
from jounce.core.spatial import Spatial, invert, square
from jounce.core.vectors import Vec


class Inner(Record):
    flag: bool
    point: Vec


class Outer(Record):
    count: int
    wide: Wide[Vec]
    items: Annotated[Array[Inner], 3]
    span: Span
    results: Annotated[Array[float], 4]


def shuffle(outer):
    outer.items[2] = outer.items[0]
    outer.items[2].flag = not outer.items[0].flag
    outer.wide = outer.wide * 2.0 + outer.items[0].point
    outer.items[1].point = lanes.total(outer.wide)
    outer.results[0] = lanes.highest(lanes.sqrt(lanes.clamp(outer.wide.x, 4.0, 9.0)))
    outer.results[1] = lanes.lane(outer.wide, 5).y
    outer.results[2] = lanes.total(lanes.heaviside(-outer.wide.z))
    outer.results[3] = outer.span[len(outer.span) - 1]
    outer.count += 1


@pytest.mark.parametrize("run", [shuffle, kernel(shuffle)], ids=["python", "compiled"])
def test_python_and_kernels_see_the_same_record(run):
    ramp = np.arange(8.0)
    outer = Outer(count=41, wide=Vec(ramp, -ramp, ramp - 4), span=np.array([1.0, 7.0]))
    outer.items[0].point = Vec(1, 2, 3)
    run(outer)
    assert outer.count == 42
    assert (outer.items[2].flag, outer.items[2].point) == (True, (1, 2, 3))
    assert outer.items[1].point == (64, -40, 16)
    assert list(outer.results) == [3, -8, 3, 7]


def test_a_kernel_cannot_allocate():
    with pytest.raises((numba.core.errors.NumbaError, RuntimeError), match="NRT"):
        kernel(lambda count: np.zeros(count)[0])(3)


def test_a_kernel_sees_nan_and_does_not_raise():
    assert kernel(lambda x: math.isnan(lanes.clamp(x / x, -1.0, 1.0)))(0.0)


def run_python(folder, code, **environment):
    return subprocess.run(
        [sys.executable, "-B", "-c", dedent(code)],
        cwd=folder,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
    )


def test_the_cache_notices_an_edit_two_imports_away(tmp_path):
    header = "from jounce.core.kernel import inline, kernel\n"
    (tmp_path / "middle.py").write_text(
        f"{header}from leaf import GAIN\n@inline\ndef f(): return GAIN"
    )
    (tmp_path / "top.py").write_text(f"{header}from middle import f\n@kernel\ndef g(): return f()")
    outputs = []
    for gain in (2, 2, 3):
        (tmp_path / "leaf.py").write_text(f"GAIN = {gain}")
        outputs.append(
            run_python(tmp_path, "from top import g; print(g(), len(g.stats.cache_hits))").stdout
        )
    assert outputs == ["2 0\n", "2 1\n", "3 0\n"]


def test_records_cached_by_different_processes_stay_apart(tmp_path):
    (tmp_path / "shapes.py").write_text(
        dedent("""
        from jounce.core.kernel import kernel
        from jounce.core.records import Record
        def shape(*names):
            return type("Same", (Record,), {"__annotations__": dict.fromkeys(names, int)})
        @kernel
        def read(record): return record.a
        @kernel
        def call(record): return read(record)
        """)
    )
    first, second = "call(shape('a', 'b')(a=1, b=2))", "call(shape('b', 'a')(a=1, b=2))"
    for calls in ([first], [second], [first, second]):
        printed = run_python(tmp_path, f"from shapes import *; print({', '.join(calls)})").stdout
        assert printed.split() == ["1"] * len(calls)


STEP_A_TRUCK = """
    from jounce.core.stage import run_stage
    from jounce.models.vehicle.build import Start, build_vehicle
    from jounce.models.vehicle.spec import load_vehicle
    from jounce.terrain.ground import Ground
    from jounce.terrain.ground_spec import GroundSpec
    ground = Ground.from_spec(GroundSpec(iso8608={"class": "d", "length": 50}))
    stage, port = build_vehicle(load_vehicle("truck-6x6"), ground, Start(20, 0, 0, 0, 15))
    port.treadmill, port.controls.steering = (0, 0, 0), 1.0
    for _ in range(40):
        run_stage(stage, port)
    print(*port.state.seat_force, port.state.steering_feel)
"""


def test_the_vehicle_also_runs_uncompiled(tmp_path):
    runs = [run_python(tmp_path, STEP_A_TRUCK, NUMBA_DISABLE_JIT=off) for off in "01"]
    compiled, interpreted = ([float(word) for word in run.stdout.split()] for run in runs)
    assert len(compiled) == 4
    assert interpreted == pytest.approx(compiled, rel=1e-6), runs[1].stderr


def test_bounds_can_be_checked(tmp_path):
    code = """
        import numba
        from jounce.rt.limiter import Limiter
        print(numba.njit(lambda limiter, axis: limiter.rest[axis])(Limiter(), 8))
    """
    assert "IndexError" in run_python(tmp_path, code, NUMBA_BOUNDSCHECK="1").stderr


def test_rotations_match_scipy():
    angles, turn = Vec(0.3, -0.7, 2.0), Vec(0.05, -0.03, 0.06)
    expected = Rotation.from_euler("ZYX", angles[::-1])
    attitude = vectors.from_euler(angles)
    assert vectors.euler_angles(vectors.rotation_matrix(attitude)) == pytest.approx(angles)
    turned = vectors.rotation_matrix(vectors.compose(attitude, vectors.small_turn(turn)))
    wanted = (expected * Rotation.from_rotvec(turn)).as_matrix()
    np.testing.assert_allclose(np.transpose(turned), wanted, atol=1e-10)


def test_the_six_by_six_inverse_matches_numpy():
    rows = np.random.default_rng(1).normal(size=(9, 6))
    spatial = [Spatial(Vec(*row[:3]), Vec(*row[3:])) for row in rows]
    matrix = sum((square(row, 1.0) for row in spatial[1:]), square(spatial[0], 1.0))
    expected = np.linalg.solve(rows.T @ rows, rows[0])
    np.testing.assert_allclose(np.ravel(invert(matrix) @ spatial[0]), expected)


def test_each_lane_follows_its_own_table():
    tables = [[(0, 1), (1, 3), (2, 2), (5, 8)], [(-1, 0), (4, 10)], []] + [[(0, 0), (1, 1)]] * 5
    curve = Curve()
    fill_curve(curve, tables)
    for x, value, slope in [(-1, -1, 2), (1.5, 2.5, -1), (6, 10, 2)]:
        values, slopes = evaluate(curve, x)
        assert list(values[:4]) == pytest.approx([value, 2 * x + 2, 0, x])
        assert list(slopes[:4]) == pytest.approx([slope, 2, 0, 1])


@pytest.mark.parametrize("analogue", [((0, 3, 9), (1, 20, 400)), ((0, 1, 0), (0, 1, 30))])
def test_filters_match_scipy(analogue):
    noise, section = np.random.default_rng(1).normal(size=500), filters.section(*analogue)
    discrete = signal.bilinear(*(np.trim_zeros(part, "f") for part in analogue), fs=2000)
    result = [filters.filtered(section, value) for value in noise]
    np.testing.assert_allclose(result, signal.lfilter(*discrete, noise), atol=1e-10)
    steady = filters.settle(section, 2.0)
    assert filters.filtered(section, 2.0) == pytest.approx(steady, abs=1e-9)


def test_percentiles_are_within_one_percent():
    samples, histogram = np.random.default_rng(1).lognormal(-12, 1, 50_000), Histogram()
    histogram.add(samples)
    expected = [*np.percentile(samples, [50, 99, 99.9]), samples.max()]
    assert list(histogram.summary().values()) == pytest.approx(expected, rel=0.012)
