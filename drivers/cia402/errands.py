"""The conversations with one drive that take many cycles: commissioning, and changing mode.

Each is a generator that is advanced once a cycle, and yields the frame to send or None.
"""

from collections.abc import Generator
from typing import TypeVar

from jounce.drivers.cia402 import words
from jounce.drivers.cia402.commissioning import Setting, needed_modes, settings_for
from jounce.drivers.cia402.spec import Cia402Spec
from jounce.drivers.cia402.words import SDO, Object, Service
from jounce.drivers.interface import CanFrame, Wiring

Result = TypeVar("Result")
Errand = Generator[CanFrame | None, None, Result]

BOOT_TIME, REPLY_TIME = 3.0, 0.5  # s


class DriveError(Exception):
    """Completes a sentence that starts with the drive's name."""


class Node:
    def __init__(self, number: int, spec: Cia402Spec, wiring: Wiring) -> None:
        self.number = number
        self.has_booted = False
        self.replies: list[bytes] = []  # to SDO requests
        self._spec, self._wiring = spec, wiring
        self._settings = settings_for(spec, wiring, number)

    def commission(self) -> Errand[None]:
        yield CanFrame(Service.NMT, bytes([words.NMT_RESET_COMMUNICATION, self.number]))
        for _ in self._cycles(BOOT_TIME):
            if self.has_booted:
                break
            yield None
        else:
            raise DriveError("does not answer; check its power, node number and bit rate")
        yield from self._identify()
        written = {}
        for setting in self._settings:
            if (yield from self._write(setting)):
                written[setting.place] = setting
        for place, value, _, ignored_bits in written.values():
            found = yield from self._read(place)
            if found is None or (found ^ value) & ~ignored_bits & 256**place.size - 1:
                raise DriveError(f"holds {found} in object {place}, where {value} was written")
        yield from self.select(words.CYCLIC_POSITION)
        yield CanFrame(Service.NMT, bytes([words.NMT_START, self.number]))

    def select(self, mode: int) -> Errand[None]:
        yield from self._write(Setting(words.MODE, mode))
        for _ in self._cycles(REPLY_TIME):
            if (yield from self._read(words.MODE_IN_FORCE)) == mode:
                return
        raise DriveError(f"does not enter mode {mode}")

    def _identify(self) -> Errand[None]:
        if ((yield from self._read(words.DEVICE_TYPE)) or 0) & 0xFFFF != words.PROFILE:
            raise DriveError("is not a CiA 402 drive; check the node numbers")
        modes = yield from self._read(words.SUPPORTED_MODES)
        if modes is not None and needed_modes(self._spec) & ~modes:
            raise DriveError("lacks cyclic synchronous position or homing mode")
        sheet = self._spec.sheet
        for place in (words.VENDOR, words.PRODUCT):
            if sheet and (entry := sheet.get(place)) and entry.default:
                found = yield from self._read(place)
                if found != entry.default:
                    raise DriveError(f"is not the drive of the EDS: object {place} holds {found}")

    def _read(self, place: Object) -> Errand[int | None]:
        """None if the drive has no such object."""
        answer = yield from self._ask(words.SDO_READ, place, 0, is_optional=True)
        return answer and answer % 256**place.size

    def _write(self, setting: Setting) -> Errand[bool]:
        place, value = setting.place, setting.value % 256**setting.place.size
        command = words.SDO_WRITE[place.size]
        return (yield from self._ask(command, place, value, setting.is_optional)) is not None

    def _ask(
        self, command: int, place: Object, value: int, is_optional: bool
    ) -> Errand[int | None]:
        expected = words.SDO_READ if command == words.SDO_READ else words.SDO_WRITTEN
        request = SDO.pack(command, place.address, place.sub_index, value)
        self.replies.clear()
        yield CanFrame(Service.SDO_REQUEST + self.number, request)
        for _ in self._cycles(REPLY_TIME + self._wiring.timeout):
            for kind, address, sub_index, answer in map(SDO.unpack, self.replies):
                if (address, sub_index) != place[:2]:
                    continue
                if kind & words.SDO_KIND == expected:
                    return int(answer)
                if kind == words.SDO_ABORT:
                    if is_optional and answer in (words.NO_SUCH_OBJECT, words.NO_SUCH_SUB_INDEX):
                        return None
                    raise DriveError(f"refuses object {place} (abort code {answer:#010x})")
            yield None
        raise DriveError(f"does not answer about object {place}")

    def _cycles(self, seconds: float) -> range:
        return range(round(seconds / self._wiring.period))
