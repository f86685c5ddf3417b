"""The states of a ride: standby, arming, running, parking, and a latched fault."""

from jounce.core.constants import TICK
from jounce.core.filters import slewed
from jounce.core.kernel import inline
from jounce.core.lanes import clamp
from jounce.core.records import Record
from jounce.rt.frame import Inputs
from jounce.rt.states import FIRST_PARKING_FAULT, Command, Fault, State

FADE_IN, FADE_OUT = 1.0, 2.0  # s. Fading out takes back any tilt, so it is the slower.
REVERSAL = 0.5  # s that a ramp takes to turn round


class Ramp(Record):
    """Goes smoothly from 0 to 1 or back, and can be reversed at any point."""

    progress: float
    rate: float  # per second


class Sequencer(Record):
    lift_time: float  # s to raise or lower the cab
    enable_ticks: int  # the longest that devices may take to power up
    state: int
    is_recovery: bool
    fault: int  # the first; while it is parking, the fault that it will latch
    device: int
    is_powered: bool
    has_enabled: bool
    waited: int  # ticks, for the devices to enable
    cue_source: int
    lift: Ramp  # 0 parked, 1 at the neutral pose
    fade: Ramp  # the share of the cue that is played


@inline
def level(ramp: Ramp) -> float:
    """Starts and ends with no speed and no acceleration."""
    x = ramp.progress
    return x * x * x * (10.0 + x * (6.0 * x - 15.0))


@inline
def _run(ramp: Ramp, rate: float) -> None:
    is_at_end = ramp.progress == 0.0 or ramp.progress == 1.0
    ramp.rate = rate if is_at_end else slewed(ramp.rate, rate, 2.0 * abs(rate) / REVERSAL)
    ramp.progress = clamp(ramp.progress + ramp.rate * TICK, 0.0, 1.0)


@inline
def trip(sequencer: Sequencer, fault: int, device: int) -> None:
    """A fault of the rig stops it where it is. Any other lets it park first."""
    if sequencer.fault == Fault.NONE:
        sequencer.fault, sequencer.device = fault, device
    if fault < FIRST_PARKING_FAULT or not sequencer.has_enabled:
        sequencer.state, sequencer.is_powered = State.FAULT, False
    else:
        park(sequencer)


@inline
def park(sequencer: Sequencer) -> None:
    if sequencer.is_powered:
        sequencer.state = State.PARKING


@inline
def sequence(sequencer: Sequencer, inputs: Inputs, is_at_rest: bool) -> None:
    if inputs.fault != Fault.NONE:
        trip(sequencer, inputs.fault, inputs.device)
    if inputs.command == Command.STOP:
        park(sequencer)

    if sequencer.state == State.STANDBY:
        sequencer.is_recovery = inputs.command == Command.RECOVER
        if (inputs.command == Command.ARM or sequencer.is_recovery) and inputs.is_ready:
            sequencer.state, sequencer.is_powered, sequencer.waited = State.ARMING, True, 0
    elif sequencer.state == State.ARMING:
        _arm(sequencer, inputs)
    elif sequencer.state == State.RUNNING:
        # The source changes only in silence, so a change is never a step.
        if sequencer.fade.progress == 0.0:
            sequencer.cue_source = inputs.cue_source
        is_wanted = sequencer.cue_source == inputs.cue_source
        _run(sequencer.fade, 1 / FADE_IN if is_wanted else -1 / FADE_OUT)
    elif sequencer.state == State.PARKING:
        _lower(sequencer, is_at_rest)


@inline
def _arm(sequencer: Sequencer, inputs: Inputs) -> None:
    sequencer.has_enabled = sequencer.has_enabled or inputs.is_enabled
    if sequencer.has_enabled and sequencer.is_recovery:
        sequencer.state = State.RECOVERING
    elif sequencer.has_enabled:
        _run(sequencer.lift, 1.0 / sequencer.lift_time)
        if sequencer.lift.progress == 1.0:
            sequencer.state = State.RUNNING
    else:
        sequencer.waited += 1
        if sequencer.waited > sequencer.enable_ticks:
            trip(sequencer, Fault.NOT_ENABLED, inputs.device)


@inline
def _lower(sequencer: Sequencer, is_at_rest: bool) -> None:
    _run(sequencer.fade, -1 / FADE_OUT)
    if sequencer.fade.progress == 0.0:
        _run(sequencer.lift, -1.0 / sequencer.lift_time)
    if sequencer.lift.progress == 0.0 and is_at_rest:
        sequencer.is_powered = sequencer.has_enabled = False
        sequencer.state = State.STANDBY if sequencer.fault == Fault.NONE else State.FAULT
