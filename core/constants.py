"""Numbers that are compiled into the kernels."""

from enum import IntEnum

TICK_RATE = 2000  # Hz
TICK = 1 / TICK_RATE  # s
TICK_NS = 1_000_000_000 // TICK_RATE
GRAVITY = 9.80665  # m/s^2
CREEP = 0.03  # m/s: an actuator's speed outside its soft limit, in homing and in recovery


class Selector(IntEnum):
    """The gear lever."""

    DRIVE = 0
    NEUTRAL = 1
    REVERSE = 2
    PARK = 3
