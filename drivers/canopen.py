"""The words of CANopen (CiA 301) and its drive profile (CiA 402) that both ends share."""

import struct
from enum import Enum, IntEnum
from typing import NamedTuple


class Service(IntEnum):
    """Add the node's number to get a CAN identifier; NMT and SYNC take none."""

    NMT = 0x000
    SYNC = EMERGENCY = 0x080
    TPDO = 0x180
    RPDO = 0x200
    SDO_REPLY = 0x580
    SDO_REQUEST = 0x600
    HEARTBEAT = 0x700


NMT_START, NMT_RESET_COMMUNICATION = 0x01, 0x82
BOOT_UP, OPERATIONAL = b"\x00", b"\x05"

SDO = struct.Struct("<BHBI")  # command, index, sub-index, value
SDO_WRITE = {1: 0x2F, 2: 0x2B, 4: 0x23}  # by the value's size in bytes
SDO_WRITTEN, SDO_ABORT = 0x60, 0x80
NO_SUCH_OBJECT = 0x06020000

PDO = struct.Struct("<Hi")  # control word and target, or status word and position
PDO_OFF = 1 << 31
NO_REMOTE_REQUESTS = 1 << 30


class Object(NamedTuple):
    """An entry of a drive's dictionary."""

    address: int
    sub_index: int
    size: int  # bytes

    @property
    def mapping(self) -> int:
        return self.address << 16 | self.sub_index << 8 | self.size * 8


HEARTBEAT_CONSUMER = Object(0x1016, 1, 4)
ON_LOST_CONNECTION = Object(0x6007, 0, 2)
CONTROL_WORD = Object(0x6040, 0, 2)
STATUS_WORD = Object(0x6041, 0, 2)
QUICK_STOP_OPTION = Object(0x605A, 0, 2)
MODE = Object(0x6060, 0, 1)
POSITION = Object(0x6064, 0, 4)
TARGET = Object(0x607A, 0, 4)
QUICK_STOP_DECELERATION = Object(0x6085, 0, 4)
PERIOD_VALUE, PERIOD_EXPONENT = Object(0x60C2, 1, 1), Object(0x60C2, 2, 1)
RPDO_SETTINGS, TPDO_SETTINGS = 0x1400, 0x1800
MAPPING_OFFSET = 0x200  # from a PDO's settings to its mapping

CYCLIC_POSITION = 8


class Control(IntEnum):
    DISABLE_VOLTAGE = 0x00
    QUICK_STOP = 0x02
    SHUT_DOWN = 0x06
    SWITCH_ON = 0x07
    ENABLE = 0x0F
    RESET_FAULT = 0x80


class DriveState(Enum):
    """A mask, and what the status word must equal under it."""

    NOT_READY = (0x4F, 0x00)
    DISABLED = (0x4F, 0x40)
    READY = (0x6F, 0x21)
    SWITCHED_ON = (0x6F, 0x23)
    ENABLED = (0x6F, 0x27)
    QUICK_STOPPING = (0x6F, 0x07)
    REACTING_TO_FAULT = (0x4F, 0x0F)
    FAULT = (0x4F, 0x08)


_STATES = [
    next((state for state in DriveState if word & state.value[0] == state.value[1]), None)
    for word in range(0x80)
]


def drive_state(status_word: int) -> DriveState:
    return _STATES[status_word & 0x7F] or DriveState.NOT_READY
