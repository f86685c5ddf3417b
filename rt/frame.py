"""One tick's row: all that came in and went out. docs/recordings.md explains each channel."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Annotated

from jounce.core.channels import Channel, Column, columns, pose_channel
from jounce.core.records import Array, Record
from jounce.core.spatial import Spatial
from jounce.core.vectors import Vec
from jounce.models.motion.dose import Dose
from jounce.models.motion.hexapod import LEGS
from jounce.models.vehicle.port import Controls, VehicleState
from jounce.models.vehicle.spec import Vehicle
from jounce.rt.limiter import MAX_AXES
from jounce.terrain.locator import Place


class Stamp(Record):
    """Heads every message in shared memory."""

    checksum: int
    sequence: int
    time: int  # monotonic, ns


class Inputs(Record):
    """All that enters a tick from outside. A replay needs nothing else."""

    command: Annotated[int, Channel("input.command")]
    is_ready: Annotated[bool, Channel("input.ready")]
    is_enabled: Annotated[bool, Channel("input.enabled")]
    fault: Annotated[int, Channel("input.fault")]
    device: Annotated[int, Channel("input.device")]  # at fault, or else not yet enabled
    is_ground_late: Annotated[bool, Channel("input.ground_late")]
    cab_pedals: Annotated[bool, Channel("input.cab_pedals")]
    cab_steering: Annotated[bool, Channel("input.cab_steering")]
    throttle: Annotated[float, Channel("pedal.throttle")]
    brake: Annotated[float, Channel("pedal.brake")]
    selector: Annotated[int, Channel("pedal.selector")]
    gear: Annotated[int, Channel("pedal.gear")]
    parking_brake: Annotated[float, Channel("pedal.parking_brake")]
    steering_angle: Annotated[float, Channel("steering.angle", "rad")]
    steering_speed: Annotated[float, Channel("steering.speed", "rad/s")]
    legs: Annotated[Array[float], LEGS, Channel("base.leg{}.position", "m")]
    axes: Annotated[Array[float], MAX_AXES, Channel("table.axis{}.position", "m")]
    measured_force: Annotated[Vec, Channel("accelerometer.a{}", "m/s^2")]
    cue_source: Annotated[int, Channel("input.cue_source")]
    mailbox: Annotated[Spatial, pose_channel("mailbox.{}")]


class Clock(Record):
    """Only in real-time runs, and never compared by a replay."""

    late: Annotated[float, Channel("tick.late", "s")]
    compute: Annotated[float, Channel("tick.compute", "s")]
    missed: Annotated[int, Channel("tick.missed")]
    monotonic: Annotated[float, Channel("clock.monotonic", "s")]
    utc: Annotated[float, Channel("clock.utc", "s")]


class Frame(Record):
    stamp: Stamp
    time: Annotated[float, Channel("time", "s")]
    driven: Annotated[float, Channel("scenario.time", "s")]
    state: Annotated[int, Channel("state")]
    fault: Annotated[int, Channel("fault")]
    device: Annotated[int, Channel("fault.device")]
    controls: Controls
    vehicle: VehicleState
    place: Place
    cue: Annotated[Spatial, pose_channel("cue.{}")]
    legs: Annotated[Array[float], LEGS, Channel("base.leg{}.command", "m")]
    base_pose: Annotated[Spatial, pose_channel("base.{}")]
    base_share: Annotated[float, Channel("base.passed")]
    axes: Annotated[Array[float], MAX_AXES, Channel("table.axis{}.command", "m")]
    table_share: Annotated[float, Channel("table.passed")]
    torque: Annotated[float, Channel("steering.torque", "N*m")]
    cab_force: Annotated[Vec, Channel("cab.a{}", "m/s^2")]
    dose: Dose
    inputs: Inputs
    clock: Clock


INPUT_CHANNELS = [column.name for column in columns(Inputs, {})]
ALWAYS_RECORDED = ["time", "state", "fault", "fault.device", *INPUT_CHANNELS]
CLOCK_CHANNELS = [column.name for column in columns(Clock, {})]


def frame_columns(vehicle: Vehicle, table_axes: int, *, with_clock: bool) -> list[Column]:
    labels = {
        "wheel.": [name for name, _, _ in vehicle.corners()],
        "sensor.": list(vehicle.sensors),
        "table.axis": [str(index + 1) for index in range(table_axes)],
    }
    return [c for c in columns(Frame, labels) if with_clock or c.name not in CLOCK_CHANNELS]


def chosen_columns(every: Sequence[Column], patterns: Sequence[str] | None) -> list[Column]:
    """What a replay needs is always kept."""
    if patterns is None:
        return list(every)
    patterns = [*patterns, *ALWAYS_RECORDED]
    return [c for c in every if any(fnmatchcase(c.name, pattern) for pattern in patterns)]
