"""The dose meter against ISO 2631-1's weighting table and closed forms, and the riders' ledger."""

import math
import sqlite3

import numpy as np
import pytest

from jounce.core.constants import TICK
from jounce.core.errors import InputError, RefusedError
from jounce.core.kernel import kernel
from jounce.core.vectors import Vec
from jounce.models.motion.dose import Dose, expose, make_dose_meter, read_dose
from jounce.rt.rig import DoseLimits
from jounce.rt.service.dose_watch import DoseWatch
from jounce.rt.service.riders import DAY, Exposure, Ledger, rider_key

HERTZ = [0.5, 0.63, 0.8, 1, 1.25, 1.6, 2, 2.5, 3.15, 4, 5, 6.3, 8, 10, 12.5, 16, 20, 25, 31.5, 40, 50, 63, 80]  # fmt: skip # noqa: E501
WK = [418, 459, 477, 482, 484, 494, 531, 631, 804, 967, 1039, 1054, 1036, 988, 902, 768, 636, 513, 405, 314, 246, 186, 132]  # fmt: skip # noqa: E501
WD = [853, 944, 992, 1011, 1008, 968, 890, 776, 642, 512, 409, 323, 253, 202, 161, 125, 100, 80.0, 63.2, 49.4, 38.8, 29.5, 21.1]  # fmt: skip # noqa: E501
WF = {0.05: 157, 0.063: 267, 0.08: 461, 0.1: 695, 0.125: 895, 0.16: 1006, 0.2: 992, 0.25: 854, 0.315: 619, 0.4: 384, 0.5: 224, 0.63: 116}  # fmt: skip # noqa: E501


@kernel
def shake(meter, dose, omega, commanded, measured, first, ticks):
    for tick in range(first, first + ticks):
        wave = math.sqrt(2) * math.sin(omega * tick * TICK)
        weight = Vec(0.0, 0.0, 9.81)
        expose(
            meter,
            weight + Vec(wave, wave, wave) * commanded,
            weight + Vec(wave, wave, wave) * measured,
        )
    read_dose(meter, dose)


def steady_dose(frequency, commanded=1.0, measured=0.0):
    """Of a sine of 1 m/s^2 r.m.s. along every axis, once it has settled, and how long it lasted."""
    meter, dose, ticks = make_dose_meter(), Dose(), round(max(20, 8 / frequency) / TICK)
    shake(meter, dose, math.tau * frequency, commanded, measured, 0, ticks)
    meter.squares = meter.fourths = 0
    shake(meter, dose, math.tau * frequency, commanded, measured, ticks, ticks)
    return dose, ticks * TICK


@pytest.mark.parametrize(("frequency", "wk", "wd"), list(zip(HERTZ, WK, WD, strict=True)))
def test_wk_and_wd_match_the_table(frequency, wk, wd):
    dose, seconds = steady_dose(frequency)
    rms = np.array(dose.a8) * math.sqrt(8 * 3600 / seconds)
    assert rms * 1000 == pytest.approx([1.4 * wd, 1.4 * wd, wk], rel=0.02)


@pytest.mark.parametrize(("frequency", "wf"), WF.items())
def test_wf_matches_the_table(frequency, wf):
    dose, seconds = steady_dose(frequency)
    assert dose.msdv / math.sqrt(seconds) * 1000 == pytest.approx(wf, rel=0.02)


def test_a_sines_vdv_has_its_closed_form_and_the_larger_source_counts():
    for commanded, measured in (1, 0), (1, 0.5), (0.2, 1):
        dose, seconds = steady_dose(5, float(commanded), float(measured))
        assert dose.vdv.z == pytest.approx(1.5**0.25 * 1.039 * seconds**0.25, rel=0.002)


def test_gravity_is_no_dose():
    meter, dose = make_dose_meter(), Dose()
    shake(meter, dose, 0.0, 0.0, 0.0, 0, 20_000)
    assert max(*dose.a8, *dose.vdv, dose.msdv) < 1e-5


def test_rides_add_up_by_rider_and_by_axis_for_a_day(tmp_path):
    ledger, name = Ledger(tmp_path / "doses"), "o'brien; drop table rides"
    ledger.note(name, 0, 10, Exposure([9] * 7))
    ledger.note(name, DAY, DAY + 1, Exposure([0.1, 0, 0.1, 1, 0, 1, 1]))
    ledger.note(name, DAY, DAY + 9, Exposure([0.3, 0, 0.1, 8, 0, 1, 3]))  # the same ride, later
    ledger.note(name, DAY + 20, DAY + 30, Exposure([0.4, 0, 0.45, 8, 0, 9, 4]))
    ledger.note("another", DAY, DAY + 30, Exposure([9] * 7))
    summary = Ledger(tmp_path / "doses").recent(name, DAY + 40).summary()
    assert summary == pytest.approx({"a8": 0.5, "vdv": 8 * 2**0.25, "msdv": 5})


def test_a_dose_that_cannot_be_read_is_not_taken_for_none(tmp_path):
    (tmp_path / "torn").write_text("not a database" * 20)
    sqlite3.connect(tmp_path / "newer").execute("PRAGMA user_version = 2").connection.close()
    for name in ("torn", "newer"):
        with pytest.raises(RefusedError, match="dose is not known"):
            DoseWatch(DoseLimits(), Ledger(tmp_path / name), "someone")


def test_a_name_has_one_spelling():
    assert rider_key(" Zoe\N{COMBINING DIAERESIS}  STRAUSS") == rider_key("zoë strauß")
    with pytest.raises(InputError, match="rider"):
        rider_key("  ")
