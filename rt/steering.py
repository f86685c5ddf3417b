"""Steering feel: what the wheel adds to the torque from the tie rods.

Torque arrives a little after the angle that it answers. That makes every spring a negative damper,
so springs are given the angle expected by then, and it makes too much damping a spring that buzzes,
so every gain is bounded by the wheel's inertia.
"""

import math

from jounce.core.kernel import inline
from jounce.core.lanes import clamp
from jounce.core.records import Record
from jounce.drivers.interface import Role
from jounce.rt.frame import Inputs
from jounce.rt.rig import Rig

DELAY_PERIODS = 2  # of the wheel's bus, unless the rig file has a measured delay
STOP_DEPTH = 0.25  # rad into an end stop at which it pushes back with all its torque, if it may
STICKING_SPEED = 0.2  # rad/s, below which friction fades, if it may


class Feel(Record):
    delay: float
    felt_share: float
    damping: float
    friction: float
    friction_slope: float
    end_stop: float
    stop_stiffness: float
    stop_damping: float


def _delay(rig: Rig) -> float:
    assert rig.wheel
    return rig.wheel.delay or DELAY_PERIODS * rig.wiring(Role.WHEEL).period


def most_damping(rig: Rig) -> float:
    """A quarter of what the delay alone would bear, and what the slew limit can keep up with."""
    assert rig.wheel
    limits = rig.wheel.limits
    return rig.wheel.inertia * min(math.pi / 8 / _delay(rig), limits.slew / limits.torque)


def make_feel(rig: Rig) -> Feel:
    if not (wheel := rig.wheel):
        return Feel(end_stop=math.inf)
    most = most_damping(rig)
    spare = max(0.0, most - wheel.damping)
    stiffness = min(wheel.limits.torque / STOP_DEPTH, most**2 / wheel.inertia / 2)
    return Feel(
        delay=_delay(rig),
        felt_share=1 - wheel.assist,
        damping=wheel.damping,
        friction=wheel.friction,
        friction_slope=min(wheel.friction / STICKING_SPEED, spare / 2),
        end_stop=wheel.end_stop or math.inf,
        stop_stiffness=stiffness,
        stop_damping=spare / 2,
    )


@inline
def expected_angle(feel: Feel, inputs: Inputs) -> float:
    return inputs.steering_angle + inputs.steering_speed * feel.delay


@inline
def felt_torque(feel: Feel, inputs: Inputs, from_tie_rods: float) -> float:
    angle, speed = expected_angle(feel, inputs), inputs.steering_speed
    friction = clamp(speed * feel.friction_slope, -feel.friction, feel.friction)
    overrun = angle - clamp(angle, -feel.end_stop, feel.end_stop)
    engaged = min(1.0, abs(overrun) * (4 / STOP_DEPTH))  # so that its damper has no edge
    stop = overrun * feel.stop_stiffness + speed * feel.stop_damping * engaged
    return from_tie_rods * feel.felt_share - speed * feel.damping - friction - stop
