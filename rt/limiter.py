"""The limiter: the only way to a device. The loop runs it, and each bus runs it again.

Each actuator's position is a critically damped lag behind its *rest point*, the place where it
would come to rest if no more commands came. That lag never overshoots, so bounding where the rest
point may be and how fast it may move bounds everything else, whatever the input:

    |position| <= soft limit     |acceleration| <= 2 V w / e
    |speed|    <= V              |jerk|         <= 2 (1 + e^-2) V w^2

The bandwidth w is the highest at which those meet the rig's limits. The lag is the same for all of
a device's actuators, so the cab trails a rest pose likewise, and the same bounds hold for it with
a V of its own. A motion inside the limits passes undelayed, because the rest point is put ahead
of it by the inverse of the lag. To stop is simply to leave the rest point where it is.
"""

import math
from typing import Annotated

from jounce.core.constants import CREEP, TICK
from jounce.core.filters import slewed
from jounce.core.kernel import inline
from jounce.core.lanes import clamp
from jounce.core.records import Array, Record
from jounce.core.schema import (
    Acceleration,
    AngularSpeed,
    Length,
    Positive,
    Spec,
    Speed,
    Torque,
    quantity,
)
from jounce.core.spatial import NULL, Spatial
from jounce.core.vectors import norm

MAX_AXES = 8
SOFT_SHARE = 0.98  # of the stroke, which the rest point never leaves
GOAL_SHARE = 0.95  # of the soft limit, to which a goal is scaled back
AT_REST = 1e-5  # m from the rest point
RIDER_RADIUS = 0.5  # m: the cab's limits hold for every point this near the seat
ACCELERATION_BOUND, JERK_BOUND = 2 / math.e, 2 * (1 + math.e**-2)

Axes = Annotated[Array[float], MAX_AXES]
Jerk = Annotated[float, quantity("m/s^3")]


class MotionLimits(Spec):
    stroke: Positive[Length]  # each way from the middle
    speed: Positive[Speed]
    acceleration: Positive[Acceleration]
    jerk: Positive[Jerk]

    @property
    def bandwidth(self) -> float:
        by_acceleration = self.acceleration / (ACCELERATION_BOUND * self.speed)
        return min(by_acceleration, math.sqrt(self.jerk / (JERK_BOUND * self.speed)))

    @property
    def reach(self) -> float:
        """The furthest that a goal is followed."""
        return self.stroke * SOFT_SHARE * GOAL_SHARE


class TorqueLimits(Spec):
    torque: Positive[Torque]
    slew: Positive[Annotated[float, quantity("N*m/s")]]
    speed: Positive[AngularSpeed]


class Limiter(Record):
    count: int
    soft_limit: float
    max_speed: float
    bandwidth: float
    decay: float  # of the lag, per tick
    approach_time: float  # the rest point stays this long, at its speed, from the soft limit
    max_cab_speed: float
    to_seat: Annotated[Array[Spatial], MAX_AXES]  # the seat's motion per unit of each actuator's
    # State, per actuator.
    rest: Axes
    middle: Axes  # between the lag's two stages
    position: Axes
    share: float  # of the motion asked for that the last tick let through


class Lead(Record):
    """Turns wanted positions into the rest points that produce them."""

    wanted: Axes  # the input
    previous: Axes
    speed: Axes
    goal: Axes  # the result


class TorqueLimiter(Record):
    max_torque: float
    slew: float
    max_speed: float
    torque: float


def make_limiter(limits: MotionLimits, count: int, coast_time: float) -> Limiter:
    """A device that coasts for `coast_time` and then brakes at the limit stays in its stroke."""
    return Limiter(
        count=count,
        soft_limit=limits.stroke * SOFT_SHARE,
        max_speed=limits.speed,
        bandwidth=limits.bandwidth,
        decay=math.exp(-limits.bandwidth * TICK),
        approach_time=TICK + coast_time + limits.speed / (2 * limits.acceleration),
        max_cab_speed=math.inf,
        share=1.0,
    )


@inline
def seed(limiter: Limiter, positions: Array[float]) -> None:
    """Start at rest, from where the actuators are."""
    for axis in range(limiter.count):
        limiter.rest[axis] = limiter.middle[axis] = limiter.position[axis] = positions[axis]


@inline
def limit(limiter: Limiter, goal: Array[float]) -> None:
    """Advance one tick towards a goal for the rest points. `limiter.rest` as the goal is a stop."""
    share = limiter.share = _allowed_share(limiter, goal)
    for axis in range(limiter.count):
        before = limiter.rest[axis]
        move = (goal[axis] - before) * share if share > 0.0 else 0.0
        # The lag's exact response to a rest point that moves steadily through the tick.
        trail = move / (limiter.bandwidth * TICK)
        first = limiter.middle[axis] - before + trail
        second = limiter.position[axis] - before + 2.0 * trail + first * limiter.bandwidth * TICK
        rest = limiter.rest[axis] = before + move
        limiter.middle[axis] = rest - trail + first * limiter.decay
        limiter.position[axis] = rest - 2.0 * trail + second * limiter.decay


@inline
def _allowed_share(limiter: Limiter, goal: Array[float]) -> float:
    """One factor for all the actuators, so that a limited motion keeps its direction."""
    max_speed = limiter.max_speed
    for axis in range(limiter.count):
        if abs(limiter.rest[axis]) > limiter.soft_limit:
            max_speed = min(max_speed, CREEP)
    share = 1.0
    for axis in range(limiter.count):
        move = goal[axis] - limiter.rest[axis]
        if not math.isfinite(move):
            return 0.0
        room = limiter.soft_limit - (limiter.rest[axis] if move > 0.0 else -limiter.rest[axis])
        allowed = clamp(room / limiter.approach_time, 0.0, max_speed) * TICK
        if abs(move) * share > allowed:
            share = allowed / abs(move)
    return share * _cab_share(limiter, goal, share)


@inline
def _cab_share(limiter: Limiter, goal: Array[float], share: float) -> float:
    motion = NULL
    for axis in range(limiter.count):
        motion += limiter.to_seat[axis] * ((goal[axis] - limiter.rest[axis]) * share)
    speed = cab_size(motion) * (1 / TICK)
    if speed <= limiter.max_cab_speed:
        return 1.0
    return limiter.max_cab_speed / speed if math.isfinite(speed) else 0.0


@inline
def cab_size(motion: Spatial) -> float:
    """The most that any part of the rider moves."""
    return norm(motion.linear) + RIDER_RADIUS * norm(motion.angular)


@inline
def speed_of(limiter: Limiter, axis: int) -> float:
    return (limiter.middle[axis] - limiter.position[axis]) * limiter.bandwidth


@inline
def acceleration_of(limiter: Limiter, axis: int) -> float:
    bend = limiter.rest[axis] - 2.0 * limiter.middle[axis] + limiter.position[axis]
    return bend * limiter.bandwidth * limiter.bandwidth


@inline
def is_at_rest(limiter: Limiter) -> bool:
    for axis in range(limiter.count):
        rest = limiter.rest[axis]
        if abs(limiter.position[axis] - rest) + abs(limiter.middle[axis] - rest) > AT_REST:
            return False
    return True


@inline
def follow(limiter: Limiter, lead: Lead) -> None:
    """Advance one tick towards `lead.wanted`, scaled back as a whole where it is out of reach."""
    lag, furthest = 1.0 / limiter.bandwidth, limiter.soft_limit * GOAL_SHARE
    for axis in range(limiter.count):
        speed = (lead.wanted[axis] - lead.previous[axis]) * (1 / TICK)
        acceleration = (speed - lead.speed[axis]) * (1 / TICK)
        lead.previous[axis], lead.speed[axis] = lead.wanted[axis], speed
        lead.goal[axis] = lead.wanted[axis] + lag * (2.0 * speed + lag * acceleration)
        furthest = max(furthest, abs(lead.goal[axis]))
    scale = limiter.soft_limit * GOAL_SHARE / furthest
    for axis in range(limiter.count):
        lead.goal[axis] *= scale
    limit(limiter, lead.goal)
    limiter.share *= scale


@inline
def limit_torque(limiter: TorqueLimiter, wanted: float, speed: float) -> None:
    """Torque that speeds the wheel up fades out between half of the speed limit and all of it."""
    torque = 0.0
    if math.isfinite(wanted + speed):
        torque = clamp(wanted, -limiter.max_torque, limiter.max_torque)
        if torque * speed > 0.0:
            torque *= clamp(2.0 - 2.0 * abs(speed) / limiter.max_speed, 0.0, 1.0)
    limiter.torque = slewed(limiter.torque, torque, limiter.slew)
