"""Pedals, levers and accelerometers, in any CAN layout that a DBC file describes."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from jounce.core.constants import GRAVITY, Selector
from jounce.core.schema import (
    Acceleration,
    Duration,
    FilePath,
    Integer,
    KeyProblem,
    Number,
    Spec,
    Word,
)
from jounce.core.units import scale
from jounce.drivers.interface import (
    EXTENDED,
    CanFrame,
    DeviceSpec,
    Driver,
    Phase,
    Power,
    Role,
    Wiring,
    can_bits,
)
from jounce.drivers.signals import LAYOUTS, Signal

if TYPE_CHECKING:
    from jounce.drivers.emulators.device import Emulator

OVERTRAVEL = 0.1  # of a pedal's range; a reading further out is a broken wire, not a foot
J1939_PARK = 0xFB
ONE_LEVER = {"gear", "manual_gear"}  # the only inputs that may share a signal
MISSED_FRAMES = 3.5  # periods of a message after which it is lost


class Input(Spec):
    signal: str

    @abstractmethod
    def read(self, signal: Signal, raw: float) -> float | None:
        """What a raw value means, or None if it means that the sensor has failed."""

    @abstractmethod
    def write(self, signal: Signal, value: float) -> float:
        """The other way round, for the emulator."""

    def check(self, signal: Signal) -> None:
        """Raise KeyProblem if this does not suit the signal."""


class Pedal(Input):
    """In the signal's own unit."""

    released: Number
    pressed: Number
    uses_top_codes: bool = False  # which in most layouts mean "error" and "not available"

    def check(self, signal: Signal) -> None:
        if signal.raw(self.released) == signal.raw(self.pressed):
            raise KeyProblem("must differ from the released reading", "pressed")
        low, high = signal.raw_range
        for key, reading in ("released", self.released), ("pressed", self.pressed):
            if not (low <= signal.raw(reading) <= high and signal.is_data(signal.raw(reading))):
                raise KeyProblem("is not a value that the signal can have; check the DBC", key)
            if signal.raw(reading) >= high - 1 and not self.uses_top_codes:
                message = "often means 'not available'; if it does not, add `uses_top_codes: true`"
                raise KeyProblem(message, key)

    def read(self, signal: Signal, raw: float) -> float | None:
        travel = (signal.scaled(raw) - self.released) / (self.pressed - self.released)
        is_excuse = raw >= signal.raw_range[1] - 1 and not self.uses_top_codes
        if is_excuse or not (signal.is_data(raw) and -OVERTRAVEL <= travel <= 1 + OVERTRAVEL):
            return None
        return min(1.0, max(0.0, travel))

    def write(self, signal: Signal, value: float) -> float:
        return signal.raw(self.released + value * (self.pressed - self.released))


class Gear(Input):
    """With no `positions`, it is a gear's number: negative for reverse and zero for neutral."""

    positions: dict[Word[Literal["drive", "neutral", "reverse", "park"]], Number] | None = None

    def read(self, signal: Signal, raw: float) -> float | None:
        gear = signal.scaled(raw)
        if self.positions:
            names = [name for name, value in self.positions.items() if value == gear]
            return Selector[names[0].upper()] if names else None
        if signal.is_j1939 and raw == J1939_PARK:
            return Selector.PARK
        if not signal.is_data(raw):
            return None
        return Selector.DRIVE if gear > 0 else Selector.REVERSE if gear else Selector.NEUTRAL

    def write(self, signal: Signal, value: float) -> float:
        name = Selector(int(value)).name.lower()
        if name == "park" and signal.is_j1939 and not self.positions:
            return J1939_PARK
        positions: dict[Any, Any] = self.positions or {"drive": 1, "neutral": 0, "reverse": -1}
        return signal.raw(positions.get(name, next(iter(positions.values()))))


class ManualGear(Input):
    """The forward gear to hold. Any value that is not one lets the gearbox choose."""

    gears: list[Number] | None = None  # the signal's value for each, if not the gear's number

    def read(self, signal: Signal, raw: float) -> float | None:
        value = signal.scaled(raw)
        if self.gears and value in self.gears:
            return self.gears.index(value) + 1
        if signal.is_j1939 and raw == J1939_PARK:
            return 0
        if not signal.is_data(raw):
            return None
        return 0 if self.gears else max(0, round(value))

    def write(self, signal: Signal, value: float) -> float:
        return signal.raw(self.gears[int(value) - 1] if self.gears and value else value)


class Axis(Input):
    unit: Acceleration | None = None  # what a value of 1 means, in place of the DBC's unit

    def check(self, signal: Signal) -> None:
        try:
            self._scale(signal)
        except ValueError:
            message = f"the DBC gives {signal.layout.unit!r}; write what 1 means, as in 0.001 g"
            raise KeyProblem(message, "unit") from None

    def _scale(self, signal: Signal) -> float:
        return self.unit or scale(signal.layout.unit or "?", "m/s^2")

    def read(self, signal: Signal, raw: float) -> float | None:
        is_sound = signal.is_data(raw) and raw < signal.raw_range[1]
        return signal.scaled(raw) * self._scale(signal) if is_sound else None

    def write(self, signal: Signal, value: float) -> float:
        return signal.raw(value / self._scale(signal))


class DbcSpec(DeviceSpec):
    links, is_urgent = ("can",), True
    dbc: FilePath
    source: Annotated[Integer, Field(ge=0, le=253)] | None = None  # a J1939 sender's address
    period: Annotated[Duration, Field(gt=0, le=1)] | None = None  # in place of the DBC's

    @field_validator("dbc", mode="before")
    @classmethod
    def _built_in(cls, name: Any) -> Any:
        return {path.stem: path for path in LAYOUTS.glob("*.dbc")}.get(str(name).lower(), name)

    @property
    @abstractmethod
    def at_rest(self) -> dict[str, float]:
        """The feedback, by the key of each input, when nothing is happening."""

    @cached_property
    def inputs(self) -> dict[str, tuple[Input, Signal]]:
        found: dict[str, tuple[Input, Signal]] = {}
        for key in self.at_rest:
            if given := getattr(self, key):
                try:
                    signal = Signal(self.dbc, given.signal, self.source)
                    given.check(signal)
                except KeyProblem as problem:
                    raise KeyProblem(str(problem), key, *problem.path) from None
                except ValueError as error:
                    raise KeyProblem(str(error), key, "signal") from None
                sharing = {name for name, (_, s) in found.items() if s.layout is signal.layout}
                if sharing and sharing | {key} != ONE_LEVER:
                    raise KeyProblem("another input has this signal; choose its own", key, "signal")
                found[key] = (given, signal)
        return found

    def period_of(self, signal: Signal, wiring: Wiring) -> float:
        return self.period or (signal.message.cycle_time or 0) / 1000 or wiring.period

    @property
    def can_ids(self) -> set[int]:
        return {signal.can_id for _, signal in self.inputs.values()}

    def traffic(self, wiring: Wiring) -> float:
        frames = {signal.can_id: signal for _, signal in self.inputs.values()}
        return sum(
            can_bits(signal.message.length, is_extended=can_id >= EXTENDED)
            / self.period_of(signal, wiring)
            for can_id, signal in frames.items()
        )

    def make_driver(self, wiring: Wiring) -> Driver:
        return Listener(self, wiring)

    def make_emulator(self, wiring: Wiring) -> "Emulator":
        from jounce.drivers.emulators.dbc import DbcEmulator

        return DbcEmulator(self, wiring)


class PedalsSpec(DbcSpec):
    roles = (Role.PEDALS,)
    throttle: Pedal
    brake: Pedal
    gear: Gear | None = None
    manual_gear: ManualGear | None = None
    parking_brake: Pedal | None = None

    @property
    def at_rest(self) -> dict[str, float]:
        rest = {"throttle": 0.0, "brake": 0.0, "gear": Selector.DRIVE}
        has_more = self.manual_gear or self.parking_brake
        return rest | {"manual_gear": 0.0, "parking_brake": 0.0} if has_more else rest


class AccelerometerSpec(DbcSpec):
    roles, is_urgent = (Role.ACCELEROMETER,), False
    x: Axis | None = None
    y: Axis | None = None
    z: Axis | None = None

    @model_validator(mode="after")
    def _measures(self) -> Self:
        if not (self.x or self.y or self.z):
            raise ValueError("give the signal of at least one of x, y and z")
        return self

    @property
    def at_rest(self) -> dict[str, float]:
        return {"x": 0.0, "y": 0.0, "z": GRAVITY}


class Listener(Driver):
    """Each input is watched alone, so that one that is alive cannot speak for one that is not."""

    def __init__(self, spec: DbcSpec, wiring: Wiring) -> None:
        super().__init__(wiring, len(spec.at_rest))
        self.feedback = list(spec.at_rest.values())
        self._spec, self._inputs = spec, spec.inputs
        self._places = {key: index for index, key in enumerate(spec.at_rest)}
        self._heard = dict.fromkeys(self._inputs, -math.inf)
        self._raw: dict[str, float] = {}
        self._patience = {
            key: MISSED_FRAMES * spec.period_of(signal, wiring)
            for key, (_, signal) in self._inputs.items()
        }

    def receive(self, message: CanFrame, now: float) -> list[CanFrame]:
        keys = [key for key, (_, signal) in self._inputs.items() if signal.is_in(message.id)]
        values = self._inputs[keys[0]][1].decode(message.data) if keys else {}
        for key in keys:
            given, signal = self._inputs[key]
            if (raw := values.get(signal.layout.name)) is not None:
                if raw != self._raw.get(key):
                    self._hear(key, given.read(signal, raw), raw)
                self._heard[key], self._raw[key] = now, raw
        return []

    def _hear(self, key: str, value: float | None, raw: float) -> None:
        if value is None:
            self.fail(f"the {key} signal is not available or out of range (raw {raw:g}); check it")
        self.feedback[self._places[key]] = self._spec.at_rest[key] if value is None else value

    def cycle(self, power: Power, command: Sequence[float], now: float) -> list[CanFrame]:
        for key, heard in self._heard.items():
            self.expect_news(heard, now, f"{key} signal", self._patience[key])
            if heard == -math.inf:
                self.waiting_for = f"the {key} signal"
                return []
        self.phase = Phase.ENABLED if power.is_on else Phase.READY
        if "throttle" in self._inputs and self.feedback[0] > OVERTRAVEL and not power.is_on:
            self.phase, self.waiting_for = Phase.STARTING, "the throttle to be released"
        return []
