"""The powertrain as a vehicle sees it: the `powertrain` block of its file, and the stage."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field, model_validator

from jounce.core.constants import TICK
from jounce.core.schema import (
    LARGEST,
    AngularSpeed,
    Duration,
    KeyProblem,
    NonNegative,
    Number,
    Positive,
    Spec,
    Torque,
)
from jounce.core.stage import Stage
from jounce.models.vehicle.port import MAX_GEARS
from jounce.models.vehicle.powertrain.axle import OPEN, AxleDrive, WheelFacts
from jounce.models.vehicle.powertrain.brakes import make_brakes
from jounce.models.vehicle.powertrain.compliance import make_shaft
from jounce.models.vehicle.powertrain.coupling import (
    ClutchSpec,
    ConverterSpec,
    make_clutch,
    make_converter,
    wanted_lock,
)
from jounce.models.vehicle.powertrain.differentials import (
    OneOrMore,
    Reduction,
    TransferCaseSpec,
    make_differentials,
)
from jounce.models.vehicle.powertrain.driveline import Driveline, drive_through_gears
from jounce.models.vehicle.powertrain.engine import EngineSpec, Inertia, make_engine
from jounce.models.vehicle.powertrain.gearbox import Gear, Gearbox, start_in_gear
from jounce.models.vehicle.powertrain.motors import MotorSpec, drive_hub_motors, make_motors
from jounce.models.vehicle.powertrain.port import DrivePort

__all__ = ["AxleDrive", "PowertrainSpec", "WheelFacts"]

WITH_MOTORS = ("motors", "skid_steering", "abs")  # the other keys belong to an engine

ShiftSpeeds = Annotated[tuple[Positive[AngularSpeed], ...], OneOrMore]  # for all gears, or each


class PowertrainSpec(Spec):
    engine: EngineSpec | None = None
    converter: ConverterSpec | None = None
    clutch: ClutchSpec | None = None  # which there is, if there is no converter
    gears: Annotated[tuple[Reduction, ...], Field(max_length=MAX_GEARS)] = ()
    reverse: Reduction | None = None
    upshift: ShiftSpeeds = ()
    downshift: ShiftSpeeds = ()
    shift_time: Annotated[Duration, Field(ge=0.1, le=5)] = 0.6
    input_inertia: NonNegative[Inertia] = 0.0  # of what turns with the gearbox's input
    shaft_inertia: NonNegative[Inertia] = 0.0  # and with the propeller shafts, all together
    transfer_case: TransferCaseSpec = TransferCaseSpec()
    final_drive: Reduction | None = None
    efficiency: Annotated[Number, Field(ge=0.3, le=1)] = 0.88
    torque_limit: Positive[Torque] = LARGEST
    motors: MotorSpec | None = None
    skid_steering: bool = False
    abs: bool = False

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.motors:
            for key, field in type(self).model_fields.items():
                if key not in WITH_MOTORS and getattr(self, key) != field.default:
                    raise KeyProblem("does not go with hub `motors`; remove one or the other", key)
        elif not self.engine:
            raise ValueError("give it an `engine`, or hub `motors`")
        elif self.skid_steering:
            raise KeyProblem("needs hub `motors` in place of the engine", "skid_steering")
        else:
            self._check_coupling(self.engine)
            self._check_gears(self.engine)
        return self

    def _check_coupling(self, engine: EngineSpec) -> None:
        if self.converter and self.clutch:
            raise KeyProblem("does not go with a `converter`; remove one or the other", "clutch")
        speeds = {
            ("clutch", "launch"): self.clutch and self.clutch.launch,
            ("converter", "lockup"): self.converter and self.converter.lockup,
        }
        for path, speed in speeds.items():
            if isinstance(speed, float) and not engine.idle < speed < engine.top_speed:
                raise KeyProblem(_within(engine), *path)
        if (
            self.converter
            and self.converter.k_factor[0][1] * engine.peak**0.5 > 3 * engine.top_speed
        ):
            message = "would let the engine race with almost no drive; if in rpm/sqrt(N m), add rpm"
            raise KeyProblem(message, "converter", "k_factor")

    def _check_gears(self, engine: EngineSpec) -> None:
        shifts = ("upshift", "downshift") if len(self.gears) > 1 else ()
        for key in ("gears", "final_drive", *shifts):
            if not getattr(self, key):
                raise KeyProblem("is missing; an engine needs it", key)
        if any(higher >= lower for lower, higher in pairwise(self.gears)):
            raise KeyProblem("list the reductions from the largest to the smallest", "gears")
        for key in shifts:
            if len(getattr(self, key)) not in (1, len(self.gears)):
                raise KeyProblem(f"give one speed, or one for each of {len(self.gears)} gears", key)
        for lower, higher in pairwise(self._gears(1.0)):
            if not engine.idle < lower.upshift <= engine.top_speed:
                raise KeyProblem(_within(engine), "upshift")
            if not engine.idle <= higher.downshift < lower.upshift:
                raise KeyProblem("must lie between idle and upshift", "downshift")

    @property
    def skid_steers(self) -> bool:
        return self.skid_steering

    def check_axles(self, axles: Sequence[AxleDrive]) -> None:
        """Raises KeyProblem, with a path from the top of the vehicle's file."""
        if not any(axle.driven for axle in axles):
            raise KeyProblem("no axle is driven; give one `driven: true`", "axles")
        if not any(axle.brake for axle in axles):
            raise KeyProblem("no axle is braked; give one a `brake` above zero", "axles")
        for index, axle in enumerate(axles):
            if axle.differential != OPEN and (self.motors or not axle.driven):
                message = "only an axle that an engine drives has one; remove it"
                raise KeyProblem(message, "axles", index, "differential")
        self.transfer_case.check(sum(axle.driven for axle in axles))

    def stage(self, wheels: Sequence[WheelFacts], speed: float) -> Stage[DrivePort]:
        """For a vehicle that starts at this speed, or else at rest with its brakes on."""
        brakes = make_brakes(wheels, self.abs, is_applied=not speed)
        if self.motors:
            motors = make_motors(self.motors, wheels, speed, self.skid_steering)
            motors.brakes = brakes
            return Stage(drive_hub_motors, motors, DrivePort)
        line = self._driveline(wheels, speed / next(w.radius for w in wheels if w.axle.driven))
        line.brakes = brakes
        return Stage(drive_through_gears, line, DrivePort)

    def _driveline(self, wheels: Sequence[WheelFacts], spin: float) -> Driveline:
        assert self.engine
        assert self.final_drive
        onward = self.transfer_case.ratio * self.final_drive
        box = Gearbox(
            reverse=-(self.reverse or self.gears[0]) * onward,
            top_speed=self.engine.top_speed,
            shifts_under_load=bool(self.converter),
            shift_step=TICK / self.shift_time,
        )
        start_in_gear(box, self._gears(onward), spin)
        if self.converter:
            coupling, slope = make_converter(self.converter, self.engine)
        else:
            coupling, slope = make_clutch(self.clutch or ClutchSpec(), self.engine)
        coupling.lock = wanted_lock(coupling, box.gear, spin * box.reduction)
        coupling.creep = coupling.can_creep and spin > 0
        differentials, inertia = make_differentials(self.transfer_case, wheels)
        return Driveline(
            engine=make_engine(self.engine, spin * box.reduction, slope),
            coupling=coupling,
            gearbox=box,
            matches_under_load=bool(self.converter and self.converter.lockup),
            efficiency=self.efficiency,
            torque_limit=self.torque_limit,
            input_inertia=max(self.input_inertia, slope * TICK),  # any less would overshoot
            output_inertia=self.shaft_inertia * self.final_drive**2,
            shaft=make_shaft(inertia, spin),
            differentials=differentials,
            slip=max(0.0, self.engine.idle - spin * box.reduction),
        )

    def _gears(self, onward: float) -> list[Gear]:
        up, down = self.upshift or (LARGEST,), self.downshift or (0.0,)
        return [
            Gear(reduction=gear * onward, upshift=up[n % len(up)], downshift=down[n % len(down)])
            for n, gear in enumerate(self.gears)
        ]


def _within(engine: EngineSpec) -> str:
    return (
        f"must lie between idle and the end of the engine's table, {engine.idle:.0f} to "
        f"{engine.top_speed:.0f} rad/s; if it is in rpm, add rpm"
    )
