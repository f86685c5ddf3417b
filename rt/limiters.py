"""A rig's limiters together, with the cab's limits shared out between base and table."""

import numpy as np

from jounce.core.kernel import inline
from jounce.core.records import Array, Record
from jounce.core.spatial import NULL, Spatial, velocity_at
from jounce.core.vectors import Vec
from jounce.drivers.interface import Role
from jounce.models.motion.hexapod import Hexapod, closer_pose, motion_per_leg, pose_at
from jounce.rt.limiter import (
    ACCELERATION_BOUND,
    JERK_BOUND,
    Limiter,
    TorqueLimiter,
    acceleration_of,
    is_at_rest,
    make_limiter,
    seed,
)
from jounce.rt.rig import Rig

# A bus works the hexapod's geometry out at other instants than the loop. It is allowed this much
# more, so that it holds nothing back which the loop has passed.
GUARD_SLACK = 1.03
# The geometry changes while the cab trails its rest pose, by about this many times the distance
# between them over the hexapod's height. tests/test_cab.py searches for a motion that needs more.
CURVATURE = 4.0


class Limiters(Record):
    base: Limiter
    table: Limiter
    wheel: TorqueLimiter
    hexapod: Hexapod
    pose: Spatial  # of the base, as commanded


def make_limiters(rig: Rig, slack: float = 1.0) -> Limiters:
    limiters = Limiters(
        base=_motion_limiter(rig, Role.BASE), hexapod=rig.base.hexapod(Vec(*rig.seat))
    )
    motion_per_leg(limiters.hexapod, NULL, limiters.base.to_seat)
    limiters.table.bandwidth = 1.0
    if table := rig.table:
        limiters.table = _motion_limiter(rig, Role.TABLE)
        for axis, motion in enumerate(np.linalg.pinv(table.lines).T):
            twist = Spatial(Vec(*motion[:3]), Vec(*motion[3:]))
            at_seat = velocity_at(twist, Vec(*rig.seat) - Vec(*table.centre))
            limiters.table.to_seat[axis] = Spatial(twist.angular, at_seat)
    if rig.wheel:
        limits = rig.wheel.limits
        limiters.wheel = TorqueLimiter(
            max_torque=limits.torque, slew=limits.slew, max_speed=limits.speed
        )
    _share_out(rig, limiters, slack / GUARD_SLACK)
    return limiters


def _motion_limiter(rig: Rig, role: Role) -> Limiter:
    part, wiring = getattr(rig, role.key), rig.wiring(role)
    return make_limiter(part.limits, wiring.axes, part.device.coast_time(wiring))


def _share_out(rig: Rig, limiters: Limiters, scale: float) -> None:
    """Each keeps to a fixed share of the acceleration, so their sum holds in a stop as well."""
    base, table = limiters.base, limiters.table
    table_share = rig.cab.table_share if rig.table else 0.0
    base_speed, table_speed = (
        rig.cab.acceleration * share / (ACCELERATION_BOUND * limiter.bandwidth)
        for limiter, share in ((base, 1 - table_share), (table, table_share))
    )
    jerk = JERK_BOUND * (base_speed * base.bandwidth**2 + table_speed * table.bandwidth**2)
    scale *= min(1.0, rig.cab.jerk / jerk)
    trail = min(base_speed * scale, 2 * base.max_speed) / base.bandwidth
    base.max_cab_speed = base_speed * scale / (1 + CURVATURE * trail / rig.base.height)
    table.max_cab_speed = table_speed * scale


@inline
def seed_base(limiters: Limiters, legs: Array[float]) -> None:
    seed(limiters.base, legs)
    limiters.pose = pose_at(limiters.hexapod, legs)
    motion_per_leg(limiters.hexapod, limiters.pose, limiters.base.to_seat)


@inline
def follow_geometry(limiters: Limiters) -> None:
    """Call this once in each of the base's periods."""
    limiters.pose = closer_pose(limiters.hexapod, limiters.base.position, limiters.pose)
    motion_per_leg(limiters.hexapod, limiters.pose, limiters.base.to_seat)


@inline
def are_at_rest(limiters: Limiters) -> bool:
    return is_at_rest(limiters.base) and is_at_rest(limiters.table) and limiters.wheel.torque == 0.0


@inline
def seat_acceleration(limiter: Limiter) -> Vec:
    total = NULL.linear
    for axis in range(limiter.count):
        total += limiter.to_seat[axis].linear * acceleration_of(limiter, axis)
    return total
