"""Vibration tables with a register map: positions over TCP, or one tone over either link."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from jounce.core.schema import Frequency, Integer, KeyProblem, Spec
from jounce.drivers.interface import Driver, Lack, Phase, Power, Role, Wiring
from jounce.drivers.modbus.master import Address, Master, ModbusSpec
from jounce.drivers.modbus.registers import Register

if TYPE_CHECKING:
    from jounce.drivers.emulators.device import Emulator

Bits = Annotated[Integer, Field(ge=0, le=0xFFFF)]
Pitch = Annotated[Frequency, Field(ge=0.5, le=200)]
TRIAL_CYCLES = 40  # in which a device shows that it keeps up
MOST_READ = 125  # registers in one request


class ControlWord(Spec):
    address: Address
    run: Bits = 1
    stop: Bits = 0


class StatusWord(Spec):
    address: Address
    running: Annotated[Bits, Field(gt=0)] = 1  # all of these bits are set while it runs
    fault: Bits = 2  # any of these is a fault


class MappedSpec(ModbusSpec):
    roles = (Role.TABLE,)
    control: ControlWord
    status: StatusWord
    watchdog: bool = False  # the device stops by itself when writes cease for the bus's timeout

    @abstractmethod
    def encode(self, command: Sequence[float]) -> dict[int, int]: ...

    @abstractmethod
    def _command_addresses(self) -> list[int]: ...

    @property
    def lacks(self) -> tuple[Lack, ...]:
        return () if self.watchdog else ("watchdog",)

    @property
    def written(self) -> range:
        addresses = [self.control.address, *self._command_addresses()]
        return range(min(addresses), max(addresses) + 1)

    @property
    def read(self) -> range:
        return range(self.status.address, self.status.address + 1)

    def check(self, wiring: Wiring) -> None:
        if sorted([self.control.address, *self._command_addresses()]) != list(self.written):
            message = "the written registers must follow each other with no gap and no overlap"
            raise KeyProblem(f"{message}, so that one frame sets them all", "control", "address")
        if len(self.read) > MOST_READ:
            raise KeyProblem(f"must be within {MOST_READ} of all else that is read", "status")

    def make_driver(self, wiring: Wiring) -> Driver:
        return MappedTable(self, wiring)

    def decode(self, registers: dict[int, int]) -> list[float] | None:
        """The positions, if it reports any."""
        return None


class TableSpec(MappedSpec):
    links = ("tcp",)
    axes: Annotated[Integer, Field(ge=1, le=8)]
    targets: Register
    positions: Register

    def encode(self, command: Sequence[float]) -> dict[int, int]:
        return self.targets.encode(command)

    def decode(self, registers: dict[int, int]) -> list[float]:
        return self.positions.decode(registers, self.axes)

    def _command_addresses(self) -> list[int]:
        return list(self.targets.span(self.axes))

    @property
    def read(self) -> range:
        addresses = [self.status.address, *self.positions.span(self.axes)]
        return range(min(addresses), max(addresses) + 1)

    def check(self, wiring: Wiring) -> None:
        if self.axes != wiring.axes:
            raise KeyProblem(f"the table has {wiring.axes}; make them agree", "axes")
        super().check(wiring)
        if self.status.address in self.positions.span(self.axes):
            raise KeyProblem("lies among the positions; check it", "status", "address")
        for key, register in ("targets", self.targets), ("positions", self.positions):
            _require_room(register, (-wiring.stroke * 1.25, wiring.stroke * 1.25), key)
            if register.type != "float32" and abs(register.scale) < 1e4:
                raise KeyProblem("is too coarse; it is in counts per metre", key, "scale")

    def make_emulator(self, wiring: Wiring) -> "Emulator":
        from jounce.drivers.emulators.modbus_table import TableEmulator

        return TableEmulator(self, wiring)


class ShakerSpec(MappedSpec):
    links, takes = ("serial", "tcp"), "tone"
    amplitude: Register
    frequency: Register
    range: tuple[Pitch, Pitch]

    def encode(self, command: Sequence[float]) -> dict[int, int]:
        return self.amplitude.encode(command[:1]) | self.frequency.encode(command[1:])

    def _command_addresses(self) -> list[int]:
        return [*self.amplitude.span(), *self.frequency.span()]

    @property
    def lacks(self) -> tuple[Lack, ...]:
        return "feedback", *super().lacks

    @property
    def tone_range(self) -> tuple[float, float]:
        return self.range

    def check(self, wiring: Wiring) -> None:
        if wiring.axes != 1:
            raise KeyProblem("a shaker plays one axis; give the table just that", "driver")
        if self.range[0] > self.range[1]:
            raise KeyProblem("give the lowest frequency first", "range")
        super().check(wiring)
        _require_room(self.amplitude, (0.0, wiring.stroke), "amplitude")
        _require_room(self.frequency, self.range, "frequency")

    def make_emulator(self, wiring: Wiring) -> "Emulator":
        from jounce.drivers.emulators.modbus_table import ShakerEmulator

        return ShakerEmulator(self, wiring)


def _require_room(register: Register, ends: tuple[float, float], key: str) -> None:
    if not all(map(register.holds, ends)):
        message = f"{register.type} cannot hold {ends[0]:g} to {ends[1]:g} at this scale and offset"
        raise KeyProblem(message, key, "type")


class MappedTable(Master):
    def __init__(self, spec: MappedSpec, wiring: Wiring) -> None:
        super().__init__(spec, wiring, wiring.axes)
        self._map = spec
        self._heard = -math.inf
        self._status = self._cycles = 0
        self._arrears = 0.0
        self._was_running = self._dropped_out = False

    def hear_registers(self, values: list[int], asked_at: float) -> None:
        registers = dict(enumerate(values, start=self._map.read.start))
        positions = self._map.decode(registers) or self.feedback
        if all(abs(position) <= self.wiring.stroke * 1.25 for position in positions):
            self._status, self._heard = registers[self._map.status.address], asked_at
            self.feedback = positions
        else:
            self.waiting_for = "positions within the stroke; check their scale and word order"

    def cycle(self, power: Power, command: Sequence[float], now: float) -> list[bytes]:
        spec = self._map
        is_running = self._status & spec.status.running == spec.status.running
        self._supervise(power, is_running, now)
        self._cycles += math.isfinite(self._heard)
        if self.phase != Phase.STARTING or (self._cycles > TRIAL_CYCLES and not is_running):
            self.phase = Phase.ENABLED if is_running else Phase.READY
        runs = (power == Power.ON or self._was_running) and not self._dropped_out
        registers = spec.encode(command)
        registers[spec.control.address] = spec.control.run if runs else spec.control.stop
        frames = self.exchange([registers[address] for address in spec.written], now)
        if spec.takes == "actuators" and self._cycles:
            self._expect_pace(has_sent=bool(frames))
        return frames

    def _expect_pace(self, *, has_sent: bool) -> None:
        """A waveform cannot do with one frame in five missing."""
        self._arrears = max(0.0, self._arrears + self.wiring.period * (-0.25 if has_sent else 1.0))
        if self._arrears > 2 * self.wiring.timeout:
            self.fail("the table answers too slowly for its bus; lower that rate")

    def _supervise(self, power: Power, is_running: bool, now: float) -> None:
        self.expect_news(self._heard, now, "valid reply from the table")
        if self._status & self._map.status.fault:
            self.fail(f"the table reports a fault (status {self._status:#06x}); clear it there")
        elif self._was_running and power.is_on and not is_running:
            self.fail("the table stopped by itself")
        has_stopped = not is_running or now - self._heard > self.wiring.timeout
        self._dropped_out |= bool(self.fault) and has_stopped  # "run" would restart it
        self._was_running = power.is_on and is_running
