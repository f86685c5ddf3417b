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
SDO_READ, SDO_WRITTEN, SDO_ABORT = 0x40, 0x60, 0x80
SDO_KIND, SDO_EXPEDITED = 0xE0, 0x02  # masks of the command
NO_SUCH_OBJECT, NO_SUCH_SUB_INDEX = 0x06020000, 0x06090011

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

    def __str__(self) -> str:
        return f"{self.address:#06x}:{self.sub_index}"


DEVICE_TYPE = Object(0x1000, 0, 4)
SYNC_PERIOD = Object(0x1006, 0, 4)
VENDOR, PRODUCT = Object(0x1018, 1, 4), Object(0x1018, 2, 4)
HEARTBEAT_CONSUMER = Object(0x1016, 1, 4)
ON_LOST_CONNECTION = Object(0x6007, 0, 2)
CONTROL_WORD = Object(0x6040, 0, 2)
STATUS_WORD = Object(0x6041, 0, 2)
QUICK_STOP_OPTION = Object(0x605A, 0, 2)
MODE, MODE_IN_FORCE = Object(0x6060, 0, 1), Object(0x6061, 0, 1)
POSITION = Object(0x6064, 0, 4)
FOLLOWING_WINDOW = Object(0x6065, 0, 4)
TARGET = Object(0x607A, 0, 4)
HOME_OFFSET = Object(0x607C, 0, 4)
MAX_SPEED, MAX_ACCELERATION = Object(0x607F, 0, 4), Object(0x60C5, 0, 4)
HOMING_METHOD, HOMING_ACCELERATION = Object(0x6098, 0, 1), Object(0x609A, 0, 4)
SWITCH_SPEED, ZERO_SPEED = Object(0x6099, 1, 4), Object(0x6099, 2, 4)
SUPPORTED_MODES = Object(0x6502, 0, 4)
QUICK_STOP_DECELERATION = Object(0x6085, 0, 4)
PERIOD_VALUE, PERIOD_EXPONENT = Object(0x60C2, 1, 1), Object(0x60C2, 2, 1)
RPDO_SETTINGS, TPDO_SETTINGS = 0x1400, 0x1800
MAPPING_OFFSET = 0x200  # from a PDO's settings to its mapping

PROFILE = 402
HOMING, CYCLIC_POSITION = 6, 8  # mode n is bit n - 1 of SUPPORTED_MODES
STOP_AND_DISABLE, STOP_AND_HOLD = 2, 6  # quick-stop options, both on the quick-stop ramp
QUICK_STOP_WHEN_LOST = 3
HOMING_STATUS, HOME_FOUND, HOMED = 0x3400, 0x1000, 0x1400
MODE_ERROR = 0x2000  # of the status word: homing has failed, or the following error is too large


class Control(IntEnum):
    DISABLE_VOLTAGE = 0x00
    QUICK_STOP = 0x02
    SHUT_DOWN = 0x06
    SWITCH_ON = 0x07
    ENABLE = 0x0F
    HOME = 0x1F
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


EMERGENCY = struct.Struct("<HB5x")  # code, error register
_EMERGENCIES = {  # by the code's leading hexadecimal digits
    "1": "a general error",
    "2": "a current fault",
    "231": "continuous over-current",
    "232": "a short circuit or earth leakage",
    "3": "a voltage fault",
    "321": "DC link over-voltage",
    "322": "DC link under-voltage",
    "4": "overheating",
    "43": "an overheated drive",
    "5": "a hardware fault",
    "6": "a software fault",
    "7": "a fault in an attached part",
    "712": "a motor fault",
    "73": "a sensor or encoder fault",
    "8": "a monitoring fault",
    "811": "a CAN overrun",
    "812": "CAN errors (error passive)",
    "813": "that it lost the controller's heartbeat",
    "814": "that it was bus-off",
    "821": "a PDO that was too short",
    "822": "a PDO that was too long",
    "825": "that its set-points stopped",
    "8611": "a following error",
    "9": "an external fault",
}


def describe_emergency(code: int) -> str:
    digits = f"{code:04x}"
    known = (_EMERGENCIES.get(digits[:length]) for length in (4, 3, 2, 1))
    return f"{next(filter(None, known), 'an error that its manual explains')} ({code:#06x})"
