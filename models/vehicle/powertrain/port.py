"""What goes into a powertrain stage, and what comes out."""

from typing import Annotated

from jounce.core.records import Array, Record
from jounce.models.vehicle.port import MAX_WHEELS, Controls, PowertrainState


class DrivenWheel(Record):
    spin: float  # relative to its upright, rad/s, positive forwards
    road_speed: float  # of its hub, along the wheel
    # The results, N m.
    shaft_torque: float  # from a half shaft, which pushes back on the differential's carrier
    hub_torque: float  # from a brake or a hub motor, which pushes back on the upright


class DrivePort(Record):
    controls: Controls
    curvature: float  # that the steering wheel asks for, 1/m to the left
    wheels: Annotated[Array[DrivenWheel], MAX_WHEELS]  # 1l, 1r, 2l and so on
    # The results.
    most: float  # torque at all the wheels together, at full throttle in the present gear
    least: float  # and with both pedals released
    state: PowertrainState
