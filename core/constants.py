"""Numbers that are compiled into the kernels."""

TICK_RATE = 2000  # Hz
TICK = 1 / TICK_RATE  # s
TICK_NS = 1_000_000_000 // TICK_RATE
GRAVITY = 9.80665  # m/s^2
