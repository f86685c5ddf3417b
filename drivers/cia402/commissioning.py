"""What is written to each drive at every start, and read back."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jounce.core.schema import KeyProblem
from jounce.drivers.cia402 import words
from jounce.drivers.cia402.eds import Sheet
from jounce.drivers.cia402.spec import CONTROLLER_NODE, Cia402Spec
from jounce.drivers.cia402.words import Object, Service
from jounce.drivers.interface import Wiring

SENT = (words.CONTROL_WORD, words.TARGET)
RECEIVED = (words.STATUS_WORD, words.POSITION)


class Setting(NamedTuple):
    place: Object
    value: int
    is_optional: bool = False  # the profile lets a drive leave this object out
    ignored_bits: int = 0  # which a drive need not read back as they were written


def settings_for(spec: Cia402Spec, wiring: Wiring, node: int) -> list[Setting]:
    settings = list(_own_settings(spec, wiring, node))
    if not (sheet := spec.sheet):
        return settings
    added = [Setting(sheet.find(key).place, value) for key, value in spec.settings.items()]
    return added + [
        setting._replace(place=entry.place)
        for setting in settings
        if (entry := sheet.get(setting.place)) and entry.is_writable
    ]


def needed_modes(spec: Cia402Spec) -> int:
    """As bits of the object that lists the supported ones."""
    return 1 << words.CYCLIC_POSITION - 1 | bool(spec.homing) << words.HOMING - 1


def check_settings(spec: Cia402Spec, wiring: Wiring) -> None:
    settings = list(_own_settings(spec, wiring, spec.nodes[0]))
    for place, value, _, _ in settings:
        if value >= 256**place.size:
            fix = "choose a whole number of milliseconds" if place.size == 1 else "check the units"
            what = "the bus's period" if place.size == 1 else value
            raise KeyProblem(f"object {place} cannot hold {what}; {fix}")
    if sheet := spec.sheet:
        _check_against_sheet(spec, wiring, sheet, settings)
        _check_added(spec, sheet, settings)


def _check_against_sheet(
    spec: Cia402Spec, wiring: Wiring, sheet: Sheet, settings: list[Setting]
) -> None:
    for place, _, is_optional, _ in settings:
        entry, is_needed = sheet.get(place), not is_optional and place != words.HEARTBEAT_CONSUMER
        if is_needed and not (entry and entry.is_writable):
            raise KeyProblem(f"this drive cannot be given object {place}, which is needed", "eds")
    modes = sheet.get(words.SUPPORTED_MODES)
    if modes and modes.default and needed_modes(spec) & ~modes.default:
        raise KeyProblem("this drive lacks cyclic synchronous position or homing mode", "eds")
    if sheet.bit_rates and wiring.bit_rate not in sheet.bit_rates:
        rates = ", ".join(map(str, sorted(sheet.bit_rates)))
        raise KeyProblem(f"this drive takes only the bit rates {rates}; change the bus's", "eds")


def _check_added(spec: Cia402Spec, sheet: Sheet, settings: list[Setting]) -> None:
    own = {place[:2] for place in (*SENT, words.MODE, *(setting.place for setting in settings))}
    for key, value in spec.settings.items():
        try:
            entry = sheet.find(key)
        except ValueError as error:
            raise KeyProblem(str(error), "settings", key) from None
        if entry.place[:2] in own or not entry.is_writable:
            raise KeyProblem("is read-only, or Jounce's to set; remove it", "settings", key)
        if value not in entry.values:
            message = f"must be from {entry.values.start} to {entry.values.stop - 1}"
            raise KeyProblem(message, "settings", key)


def _own_settings(spec: Cia402Spec, wiring: Wiring, node: int) -> Iterator[Setting]:
    def counts(value: float, order: int) -> int:
        """Of a length, or of its first or second derivative."""
        return max(1, round(value / spec.units[order]))

    # It outlasts the driver's own patience, so a drive never stops while the driver carries on.
    watchdog = math.ceil(round(spec.coast_time(wiring) * 1000, 6))
    yield Setting(words.HEARTBEAT_CONSUMER, CONTROLLER_NODE << 16 | watchdog)
    yield Setting(
        words.ON_LOST_CONNECTION, words.QUICK_STOP_WHEN_LOST, is_optional=not wiring.sinks
    )
    option = words.STOP_AND_HOLD if wiring.sinks else words.STOP_AND_DISABLE
    yield Setting(words.QUICK_STOP_OPTION, option, is_optional=not wiring.sinks)
    yield Setting(words.QUICK_STOP_DECELERATION, counts(spec.quick_stop, 2))
    yield Setting(words.MAX_SPEED, counts(wiring.speed, 1), is_optional=True)
    yield Setting(words.MAX_ACCELERATION, counts(wiring.acceleration, 2), is_optional=True)
    yield Setting(words.FOLLOWING_WINDOW, counts(wiring.stroke / 2, 0), is_optional=True)

    tenths = round(wiring.period * 1e4)  # of a millisecond
    period, exponent = (tenths, -4) if tenths % 10 else (tenths // 10, -3)
    yield Setting(words.SYNC_PERIOD, tenths * 100, is_optional=True)
    yield Setting(words.PERIOD_VALUE, period)
    yield Setting(words.PERIOD_EXPONENT, exponent)
    if homing := spec.homing:
        yield Setting(words.HOMING_METHOD, homing.method)
        yield Setting(words.SWITCH_SPEED, counts(homing.speed, 1))
        yield Setting(words.ZERO_SPEED, counts(homing.speed / 4, 1))
        yield Setting(words.HOMING_ACCELERATION, counts(homing.speed * 10, 2))
        yield Setting(words.HOME_OFFSET, 0, is_optional=True)  # its sign differs between makers

    yield from _mapping(words.RPDO_SETTINGS, Service.RPDO + node, SENT)
    yield from _mapping(words.TPDO_SETTINGS, Service.TPDO + node, RECEIVED)
    # The other TPDOs would crowd the bus, and the other RPDOs obey whoever uses their identifiers.
    for address, first in (words.TPDO_SETTINGS, Service.TPDO), (words.RPDO_SETTINGS, Service.RPDO):
        for number in (1, 2, 3):
            can_id = first + 0x100 * number + node | words.NO_REMOTE_REQUESTS | words.PDO_OFF
            yield Setting(Object(address + number, 1, 4), can_id, True, ~words.PDO_OFF)


def _mapping(address: int, can_id: int, places: Sequence[Object]) -> Iterator[Setting]:
    """Switch a PDO off, map it, and switch it on again to act at every SYNC."""
    identifier, table = Object(address, 1, 4), address + words.MAPPING_OFFSET
    can_id |= words.NO_REMOTE_REQUESTS
    yield Setting(identifier, can_id | words.PDO_OFF)
    yield Setting(Object(address, 2, 1), 1)
    yield Setting(Object(table, 0, 1), 0)
    for number, place in enumerate(places, start=1):
        yield Setting(Object(table, number, 4), place.mapping)
    yield Setting(Object(table, 0, 1), len(places))
    yield Setting(identifier, can_id, ignored_bits=words.NO_REMOTE_REQUESTS)
