"""Rehearsals to start a test from."""

import numpy as np
from scenarios import scenario, synthetic

from jounce.drivers.interface import Role
from jounce.rt.proving import judge
from jounce.rt.proving.rehearsal import Rehearsal, rehearse
from jounce.rt.states import State
from jounce.rt.wiring import load_wired_rig
from jounce.rt.world import Setup


def on_the_road(source=None, rig="emulated"):
    """In standby, with the emulated rig's long timeouts."""
    return Rehearsal(Setup.load(source or scenario(synthetic("d")), load_wired_rig(rig)))


def lively(rig="emulated"):
    """Running with a real rig's timeouts, at the instant when the legs are at their fastest."""
    rehearsal = rehearse(load_wired_rig(rig)).start()
    assert rehearsal.state == State.RUNNING
    rehearsal.run_until(lambda: abs(np.cos(5 * rehearsal.time)) > 0.97, 2)
    rehearsal.track.clear()
    return rehearsal


def legs(rehearsal):
    return rehearsal.track.positions(Role.BASE)


def let_go_at(rehearsal):
    """Where the legs were when they were last enabled."""
    return legs(rehearsal)[np.flatnonzero(rehearsal.track.enabled[Role.BASE])[-1]]


def assert_stops(rehearsal, within=2.0, upset=()):
    rehearsal.run(within)
    assert judge.is_safe(rehearsal)
    assert not [*judge.broken_limits(rehearsal, set(upset)), *judge.restarts(rehearsal)]


def sent(wire):
    return [message for _, is_command, message in wire.log if is_command]
