"""Which gear is in, and how one gives way to the next without a step in torque."""

from collections.abc import Sequence
from typing import Annotated

from jounce.core.constants import TICK, Selector
from jounce.core.kernel import inline
from jounce.core.lanes import maximum, minimum
from jounce.core.records import Array, Record, fill
from jounce.models.vehicle.port import MAX_GEARS, Controls

REVERSE, NEUTRAL = -1, 0
DWELL = 1.0  # s between the starts of automatic shifts
MARGIN = 0.9  # a downshift must land below this share of the upshift speed, or it hunts


class Gear(Record):
    reduction: float  # from the engine to the wheels
    upshift: float  # speeds of the gearbox's input
    downshift: float


class Gearbox(Record):
    count: int
    gears: Annotated[Array[Gear], MAX_GEARS + 1]  # by number, so the first is neutral
    reverse: float  # a negative reduction
    top_speed: float  # of the engine
    shifts_under_load: bool
    shift_step: float  # the share of a shift that a tick takes
    # State.
    gear: int
    next_gear: int
    since_shift: float
    progress: float  # of a shift under load, 0 to 1
    closing: float  # of the drive, 0 to 1; it opens for any other shift
    reduction: float
    engagement: float


def start_in_gear(box: Gearbox, gears: Sequence[Gear], spin: float) -> None:
    """The lowest that can hold the wheels' spin."""
    box.count = len(gears)
    fill(box.gears, [Gear(), *gears])
    box.gear = box.next_gear = _upshifted(box, 1, spin)
    box.reduction, box.closing, box.engagement = box.gears[box.gear].reduction, 1.0, 1.0


@inline
def shift(box: Gearbox, controls: Controls, spin: float) -> None:
    """A shift that has begun is finished before the next."""
    box.since_shift += TICK
    if box.next_gear == box.gear:
        box.next_gear = _wanted(box, controls, spin)
        if box.next_gear == box.gear:
            _close(box, 2.0 if box.gear != NEUTRAL else 0.0)
            return
        box.since_shift = box.progress = 0.0
    if box.shifts_under_load and min(box.gear, box.next_gear) > NEUTRAL:
        _close(box, 2.0)
        box.progress = minimum(1.0, box.progress + box.shift_step)
        old, new = box.gears[box.gear].reduction, box.gears[box.next_gear].reduction
        box.reduction = old + (new - old) * _eased(box.progress)
        box.gear = box.next_gear if box.progress == 1.0 else box.gear
    else:
        _close(box, -2.0)
        if box.closing == 0.0:
            box.gear = box.next_gear
            box.reduction = box.reverse if box.gear == REVERSE else box.gears[box.gear].reduction


@inline
def _close(box: Gearbox, steps: float) -> None:
    box.closing = minimum(1.0, maximum(0.0, box.closing + steps * box.shift_step))
    box.engagement = _eased(box.closing)


@inline
def _eased(share: float) -> float:
    return share * share * (3.0 - 2.0 * share)


@inline
def _wanted(box: Gearbox, controls: Controls, spin: float) -> int:
    """A gear that would over-rev the engine has to wait."""
    if controls.selector == Selector.REVERSE:
        is_safe = box.gear == REVERSE or abs(spin * box.reverse) < box.top_speed
        return REVERSE if is_safe else NEUTRAL
    if controls.selector != Selector.DRIVE:
        return NEUTRAL
    if controls.gear > 0:
        gear, highest = min(controls.gear, box.count), box.gear if box.gear > 0 else box.count
        while gear < highest and spin * box.gears[gear].reduction > box.top_speed:
            gear += 1
        return gear
    if box.gear <= NEUTRAL:
        return _upshifted(box, 1, spin)
    if box.since_shift < DWELL:
        return box.gear
    return _downshifted(box, _upshifted(box, box.gear, spin), spin)


@inline
def _upshifted(box: Gearbox, gear: int, spin: float) -> int:
    while gear < box.count and spin * box.gears[gear].reduction > box.gears[gear].upshift:
        gear += 1
    return gear


@inline
def _downshifted(box: Gearbox, gear: int, spin: float) -> int:
    while gear > 1 and spin * box.gears[gear].reduction < box.gears[gear].downshift:
        if spin * box.gears[gear - 1].reduction > MARGIN * box.gears[gear - 1].upshift:
            break
        gear -= 1
    return gear
