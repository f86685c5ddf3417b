"""After each fault: do the drives hold, brake or sink, and how does the cab come down?"""

import numpy as np
import pytest
from rehearsals import assert_stops, legs, let_go_at, lively

from jounce.core.spatial import NULL
from jounce.drivers.interface import Role
from jounce.drivers.modbus.plc import Closed
from jounce.rt.proving.track import MOVERS
from jounce.rt.proving.wire import Trouble
from jounce.rt.states import Command, State


def press_stop(rig):
    rig.emulated.plc.closed &= ~Closed.EMERGENCY_STOP


FAULTS = {
    "loop": lambda rig: rig.frozen.add("loop"),
    "wheel": lambda rig: rig.devices[Role.WHEEL].break_down(),
    "base's bus": lambda rig: rig.frozen.add("base"),
    "base's cable": lambda rig: rig.wires["base"].disturb(Trouble.UNPLUGGED, 99),
    "one drive": lambda rig: rig.devices[Role.BASE].break_down(),
    "emergency stop": press_stop,
    "PLC's cable": lambda rig: rig.wires["plc"].disturb(Trouble.UNPLUGGED, 99),
    "computer": lambda rig: rig.frozen.update(["loop", "supervisor", *rig.buses]),
}


def outcome(rig):
    """What each leg is doing, a while after the fault."""
    rig.run(1.5)
    falling = legs(rig)[-300] - legs(rig)[-1] > 0.005
    powered = [drive.is_powered for drive in rig.devices[Role.BASE].drives]
    pairs = zip(falling, powered, strict=True)
    return ["sinks" if falls else "holds" if held else "brakes" for falls, held in pairs]


@pytest.mark.parametrize("fault", FAULTS)
def test_legs_with_brakes_stay_on_them(fault):
    rig = lively()
    FAULTS[fault](rig)
    assert outcome(rig) == ["brakes"] * 6


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        *[(name, ["holds"] * 6) for name in ("loop", "wheel", "base's bus", "base's cable")],
        ("one drive", ["holds"] * 3 + ["sinks"] + ["holds"] * 2),
        *[(name, ["sinks"] * 6) for name in ("emergency stop", "PLC's cable", "computer")],
    ],
)
def test_legs_without_brakes_are_held_for_as_long_as_they_have_power(fault, expected):
    rig = lively("emulated-servo")
    FAULTS[fault](rig)
    assert outcome(rig) == expected


@pytest.mark.parametrize(("name", "rest"), [("emulated-moog", -0.16), ("emulated-serial", 0)])
@pytest.mark.parametrize("fault", ["loop", "base's cable"])
def test_a_base_with_a_controller_of_its_own_goes_to_rest_by_itself(name, rest, fault):
    rig = lively(name)
    FAULTS[fault](rig)
    rig.run(8)
    assert legs(rig)[-1] == pytest.approx(rest, abs=0.002)


def test_an_open_belt_is_a_gentle_stop_and_nothing_has_power_until_it_is_closed():
    rig = lively("emulated-serial")
    rig.emulated.plc.closed &= ~Closed.BELT
    assert_stops(rig)  # within the cab's limit
    resting = legs(rig)[-1]
    rig.run(3)
    assert legs(rig)[-1] == pytest.approx(resting, abs=1e-6)
    assert not rig.devices[Role.BASE].has_power


def stranded(name="emulated"):
    """Tilted and high, after a fault of the wheel, with a controller ready to recover."""
    rig = lively(name)
    rig.cue = lambda time: NULL._replace(angular=(0.1, -0.05, 0.1), linear=(0.03, 0, -0.1))
    rig.run(1.5)
    FAULTS["wheel"](rig)
    rig.run(1.5)
    rig.cue = None
    rig.restart(is_recovery=True)
    rig.track.clear()
    return rig


@pytest.mark.parametrize("name", ["emulated", "emulated-servo"])
def test_recovery_creeps_down_past_a_broken_wheel_an_open_gate_and_an_undone_belt(name):
    rig = stranded(name)
    rig.emulated.plc.closed &= ~(Closed.GATE | Closed.BELT)
    assert rig.get_ready()
    assert np.ptp(legs(rig), axis=0).max() < 1e-6
    rig.command(Command.RECOVER)
    assert rig.run_until(lambda: rig.loop.set_point.is_last, 15)
    rig.run(0.2)
    assert let_go_at(rig) == pytest.approx(rig.rig.base.park, abs=1e-4)
    assert 0.029 < np.abs(np.diff(legs(rig)[:-300], axis=0)).max() * 1000 <= 0.03001
    assert not any(drive.is_powered for drive in rig.devices[Role.BASE].drives)
    assert not any(rig.track.enabled[Role.WHEEL] + rig.track.enabled[Role.TABLE])


def test_recovery_moves_only_while_the_button_is_held():
    rig = stranded()
    rig.emulated.plc.closed &= ~Closed.BUTTON
    assert not rig.get_ready(1)
    rig.emulated.plc.close_all()
    rig.get_ready()
    rig.command(Command.RECOVER)
    rig.run(1)
    assert rig.state == State.RECOVERING
    released = legs(rig)[-1]
    rig.emulated.plc.closed &= ~Closed.BUTTON
    rig.run(0.5)
    rig.emulated.plc.close_all()
    assert_stops(rig, upset=MOVERS)
    assert np.abs(legs(rig)[-1] - released).max() < 0.002
    assert "the enable button is not held" in " ".join(rig.faults)


def test_a_stop_halts_a_recovery_where_it_is():
    rig = stranded()
    rig.get_ready()
    rig.command(Command.RECOVER)
    rig.run(1)
    halted = legs(rig)[-1]
    rig.command(Command.STOP)
    assert_stops(rig, upset=MOVERS)
    assert np.abs(legs(rig)[-1] - halted).max() < 0.005


def test_with_a_dead_leg_nothing_is_lowered():
    rig = stranded()
    rig.devices[Role.BASE].break_down()
    rig.devices[Role.BASE].weakest.is_broken = True
    assert not rig.get_ready(2)
    rig.command(Command.RECOVER)
    rig.run(1)
    assert np.ptp(legs(rig), axis=0).max() < 1e-6
