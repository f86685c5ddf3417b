"""The limiter's last step for a shaker, which can play only one sine.

The tone has the strength and the mean frequency of the limited waveform, within the same limits.
"""

import math

from jounce.core.constants import TICK
from jounce.core.filters import slewed
from jounce.core.kernel import inline
from jounce.core.lanes import clamp
from jounce.core.records import Record
from jounce.rt.limiter import (
    ACCELERATION_BOUND,
    JERK_BOUND,
    Limiter,
    acceleration_of,
    cab_size,
    speed_of,
)

AVERAGING = 0.1  # s
SWELL = 2.0  # of the largest amplitude, per second
SWEEP = 1.0  # of the frequency, per second
HEADROOM = 0.8  # for the acceleration that swelling and sweeping add


class Tone(Record):
    lowest: float  # rad/s; zero for a rig with no shaker
    highest: float
    speed_square: float  # means of the waveform
    acceleration_square: float
    level: float  # of the largest amplitude at this frequency
    # The results.
    omega: float
    amplitude: float


def make_tone(frequencies: tuple[float, float]) -> Tone:
    lowest, highest = (math.tau * frequency for frequency in frequencies)
    return Tone(lowest=lowest, highest=highest, omega=lowest)


@inline
def play(tone: Tone, table: Limiter, is_wanted: bool) -> None:
    """Advance one tick."""
    if tone.lowest == 0.0:
        return
    weight = TICK / AVERAGING
    tone.speed_square += (speed_of(table, 0) ** 2 - tone.speed_square) * weight
    tone.acceleration_square += (acceleration_of(table, 0) ** 2 - tone.acceleration_square) * weight
    mean = math.sqrt(tone.acceleration_square / (tone.speed_square + 1e-30))
    tone.omega = slewed(tone.omega, clamp(mean, tone.lowest, tone.highest), SWEEP * tone.omega)

    speed = min(table.max_speed, table.max_cab_speed / cab_size(table.to_seat[0]))
    ratio = table.bandwidth / tone.omega
    peak_speed = speed * min(1.0, ACCELERATION_BOUND * ratio, JERK_BOUND * ratio * ratio)
    largest = HEADROOM * min(table.soft_limit, peak_speed / tone.omega)
    wanted = math.sqrt(2.0 * tone.acceleration_square) / tone.omega**2 if is_wanted else 0.0
    tone.level = slewed(tone.level, min(1.0, wanted / largest), SWELL)
    tone.amplitude = tone.level * largest
