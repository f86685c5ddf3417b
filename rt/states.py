"""The numbers that name states, commands and faults. Recordings hold them: only append."""

from enum import IntEnum

from jounce.drivers.interface import Role


class State(IntEnum):
    STANDBY = 0  # talking, unpowered
    ARMING = 1  # powering up and rising
    RUNNING = 2
    PARKING = 3  # fading out and lowering
    FAULT = 4  # latched
    RECOVERING = 5  # creeping down after a fault


class Command(IntEnum):
    NONE = 0
    ARM = 1
    STOP = 2
    RECOVER = 3


class CueSource(IntEnum):
    WASHOUT = 0
    MAILBOX = 1


class Fault(IntEnum):
    NONE = 0
    # The rig cannot be trusted to move, so it stops where it is.
    DEVICE = 1
    BUS_SILENT = 2
    LOOP_SILENT = 3
    NOT_ENABLED = 4
    WHEEL_RUNAWAY = 5
    # From here on the rig is sound, so it parks first.
    SUPERVISOR_SILENT = 100
    RECORDER_LOST = 101
    OFF_MAP = 102
    ROLLED_OVER = 103
    DIVERGED = 104
    BAD_CUE = 105
    STUCK = 106
    CRASHED = 107
    DOSE_LIMIT = 108
    LOADER_LOST = 109
    GROUND_LATE = 110


FIRST_PARKING_FAULT = int(Fault.SUPERVISOR_SILENT)

_MEANINGS = {
    Fault.DEVICE: "a fault at the {device}",
    Fault.BUS_SILENT: "the process for the {device}'s bus stopped",
    Fault.LOOP_SILENT: "the loop stopped sending set-points",
    Fault.NOT_ENABLED: "the {device} did not enable in time",
    Fault.WHEEL_RUNAWAY: "the wheel spun at twice its speed limit; check its direction",
    Fault.SUPERVISOR_SILENT: "the supervisor stopped",
    Fault.RECORDER_LOST: "the recorder stopped",
    Fault.OFF_MAP: "the vehicle left the ground that is known",
    Fault.ROLLED_OVER: "the vehicle rolled over",
    Fault.DIVERGED: "the vehicle model diverged, or a suspension went beyond its reach",
    Fault.BAD_CUE: "the cue was stale or not a number",
    Fault.STUCK: "the vehicle did not reach the road's end in twice the time that it should take",
    Fault.CRASHED: "the vehicle crashed",
    Fault.DOSE_LIMIT: "the rider's vibration dose reached its limit",
    Fault.LOADER_LOST: "the loader stopped",
    Fault.GROUND_LATE: "the loader did not bring the ground ahead in time",
}


def describe_fault(fault: int, device: int) -> str:
    return _MEANINGS[Fault(fault)].format(device=Role(device).key)
