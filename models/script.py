"""Controls that follow tables, inside the tick. What has no table stays with the autopilot."""

from jounce.core.constants import TICK, Selector
from jounce.core.kernel import inline
from jounce.core.records import Record, Span
from jounce.models.autopilot import ANTICIPATION, STOPPED, Autopilot
from jounce.models.vehicle.port import Controls


class Track(Record):
    """It takes over at its first row, and holds its last. It may have none."""

    at: Span  # s, increasing
    values: Span


class Script(Record):
    speed: Track  # for the autopilot to hold
    is_by_distance: bool  # the speed's rows are at metres driven
    steering: Track
    throttle: Track
    brake: Track
    parking_brake: Track
    selector: Track
    gear: Track
    # State.
    odometer: float  # m


@inline
def set_pace(script: Script, pilot: Autopilot, time: float, speed: float) -> None:
    if not len(script.speed.at):
        return
    script.odometer += abs(speed) * TICK
    now, pace = (script.odometer, abs(speed)) if script.is_by_distance else (time, 1.0)
    wanted = _between_rows(script.speed, now)
    later = _between_rows(script.speed, now + 2 * ANTICIPATION * pace)
    pilot.cruise = wanted if wanted > STOPPED or script.is_by_distance else 0.0
    pilot.gathering = (later - wanted) / (2 * ANTICIPATION)


@inline
def take_over(script: Script, time: float, controls: Controls) -> None:
    """`controls` comes in as the autopilot left it, which lets go of both pedals or of neither."""
    if _has_begun(script.steering, time):
        controls.steering = _between_rows(script.steering, time)
    controls.selector, controls.gear = (
        _position(script.selector, time),
        _position(script.gear, time),
    )
    controls.parking_brake = _pedal(script.parking_brake, time)
    is_pedalled = _has_begun(script.throttle, time) or _has_begun(script.brake, time)
    if is_pedalled or controls.selector != Selector.DRIVE or controls.parking_brake > 0.0:
        controls.throttle, controls.brake = (
            _pedal(script.throttle, time),
            _pedal(script.brake, time),
        )


@inline
def _has_begun(track: Track, time: float) -> bool:
    return len(track.at) > 0 and time >= track.at[0]


@inline
def _pedal(track: Track, time: float) -> float:
    return _between_rows(track, time) if _has_begun(track, time) else 0.0


@inline
def _position(track: Track, time: float) -> int:
    """A lever stays where it was put. Until then it is in drive, and shifts by itself."""
    return int(track.values[_row(track, time)]) if _has_begun(track, time) else 0


@inline
def _between_rows(track: Track, at: float) -> float:
    row = _row(track, at)
    if at <= track.at[row] or row + 1 == len(track.at):
        return float(track.values[row])
    share = (at - track.at[row]) / (track.at[row + 1] - track.at[row])
    return float(track.values[row] + (track.values[row + 1] - track.values[row]) * share)


@inline
def _row(track: Track, at: float) -> int:
    """The last that is not after `at`, or else the first."""
    low, high = 0, len(track.at)
    while high - low > 1:
        middle = (low + high) // 2
        if track.at[middle] <= at:
            low = middle
        else:
            high = middle
    return low
