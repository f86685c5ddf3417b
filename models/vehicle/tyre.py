"""The vehicle file's `tyre`: the built-in model, or the Magic Formula from a .tir file.

Both kinds have the same keys. A .tir file supplies their defaults, and its formula is then scaled
to meet them. The keys hold at the nominal pressure, and the properties at the actual one.
"""

import math
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from jounce.core.constants import TICK
from jounce.core.curve import Table, fill_curve
from jounce.core.lanes import LANES
from jounce.core.schema import (
    Damping,
    Force,
    Fraction,
    KeyProblem,
    Length,
    NonNegative,
    Number,
    Positive,
    Rows,
    Spec,
    Stiffness,
    Word,
    folder_of,
    quantity,
)
from jounce.core.stage import Stage
from jounce.models.vehicle.contact import Contact
from jounce.models.vehicle.tyres.built_in import Tyre, tyre_forces
from jounce.models.vehicle.tyres.carcass import Carcass
from jounce.models.vehicle.tyres.coefficients import Coefficients
from jounce.models.vehicle.tyres.fit import figures_of, peak_demand, scaled
from jounce.models.vehicle.tyres.formula import curves_at
from jounce.models.vehicle.tyres.inflation import Inflation, inflation
from jounce.models.vehicle.tyres.magic import MagicTyre, magic_forces
from jounce.models.vehicle.tyres.resolve import with_formula
from jounce.models.vehicle.tyres.spring import secant_stiffness, spring_table
from jounce.models.vehicle.tyres.tmeasy import SETS, Curves, Tmeasy, tmeasy_forces
from jounce.models.vehicle.tyres.water import Wading, make_wading

TOUCHDOWN = 0.005  # m, or half the nominal deflection of a small tyre
# The share of a wheel's speed that carcass damping, or rolling resistance, may take in a tick.
# The wheel chatters once these two and the brake's damping together take all of it.
MOST_DAMPED = 0.25
# For a tyre that leaves them out: typical shares of the radius, and of width times contact length.
TYPICAL_WIDTH, TYPICAL_TREAD, TYPICAL_FOOTPRINT = 0.62, 0.018, 0.6
LEAST_INFLATED, MOST_INFLATED = 0.2, 3.0  # of the nominal pressure


def _per_load(stiffness: float) -> float:
    if stiffness > 100:
        raise ValueError("is force over load, 100 at most; divide a force by nominal_load")
    if stiffness < 1:
        raise ValueError("must be at least 1; give it per radian or unit slip, not per deg or %")
    return stiffness


def _inflated(pressure: float) -> float:
    if not 1e4 <= pressure <= 5e6:
        raise ValueError("must be 0.1 to 50 bar; a bare number is in Pa, so add bar, kPa or psi")
    return pressure


def _rising(curve: Table) -> Table:
    if curve[0] != (0, 0) or min(np.diff([load for _, load in curve])) < 0:
        raise ValueError("must start at [0, 0], and its load must not fall")
    return curve


PerLoad = Annotated[Number, AfterValidator(_per_load)]
Pressure = Annotated[float, quantity("Pa"), AfterValidator(_inflated)]
LoadCurve = Annotated[Rows[tuple[Length, Force]], AfterValidator(_rising)]


class TyreSpec(Spec):
    tir: None = Field(None, exclude=True)  # gives way to the keys that it fills
    source: Annotated[str, Field(max_length=300)] | None = None
    radius: Annotated[Length, Field(ge=0.02, le=3)]
    nominal_vertical: Positive[Stiffness] | None = Field(None, alias="vertical_stiffness")
    load_curve: LoadCurve | None = None
    bottoming_curve: LoadCurve | None = None
    vertical_damping: NonNegative[Damping]
    longitudinal_stiffness: Positive[Stiffness]
    lateral_stiffness: Positive[Stiffness]
    nominal_load: Positive[Force]
    slip_stiffness: PerLoad
    nominal_cornering: PerLoad = Field(alias="cornering_stiffness")
    camber_stiffness: Annotated[Number, Field(ge=0, le=5)] = 0.0
    friction: Annotated[Number, Field(gt=0, le=3)]
    sliding_share: Positive[Fraction] = 0.75
    load_sensitivity: Annotated[Number, Field(ge=0, le=0.5)] = 0.1
    rolling_resistance: Annotated[Number, Field(ge=0, le=0.5)] = 0.01
    width: Annotated[Length, Field(ge=0.01, le=2)] | None = None
    tread_depth: Annotated[Length, Field(ge=0.0001, le=0.1)] | None = None
    pressure: Pressure | None = None
    nominal_pressure: Pressure | None = None
    curves: Word[Literal["tmeasy-truck", "tmeasy-car"]] | None = None
    coefficients: dict[str, float] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_file(cls, data: Any, info: ValidationInfo) -> Any:
        if isinstance(data, str) and data.lower().endswith(".tir"):
            data = {"tir": data}
        return with_formula(data, folder_of(info)) if isinstance(data, dict) else data

    @model_validator(mode="after")
    def _bears_its_load(self) -> Self:
        if self.curves and self.coefficients:
            raise KeyProblem("a .tir file has curves of its own; remove this", "curves")
        if self.load_curve and not secant_stiffness(self.load_curve, self.nominal_load):
            raise KeyProblem("its load must rise from row to row", "load_curve")
        if not (self.nominal_vertical or self.load_curve):
            raise KeyProblem("is missing; add it, or a load_curve", "vertical_stiffness")
        if not LEAST_INFLATED <= self._pressure_ratio <= MOST_INFLATED or min(self._inflation) <= 0:
            raise KeyProblem("is too far from nominal_pressure; check both units", "pressure")
        for key in ("vertical_stiffness", "longitudinal_stiffness", "lateral_stiffness"):
            if self.nominal_load / getattr(self, key) > self.radius:
                message = "nominal_load would deflect it beyond its radius; if in N/mm, add N/mm"
                raise KeyProblem(message, key)
        return self

    @property
    def _pressure_ratio(self) -> float:
        nominal = self.nominal_pressure
        return self.pressure / nominal if self.pressure and nominal else 1.0

    @property
    def _inflation(self) -> Inflation:
        return inflation(self._pressure_ratio, self.coefficients or {})

    @property
    def vertical_stiffness(self) -> float:
        """The nominal load over its deflection."""
        nominal = self.nominal_vertical or secant_stiffness(
            self.load_curve or (), self.nominal_load
        )
        return nominal * self._inflation.vertical

    @property
    def cornering_stiffness(self) -> float:
        if self.coefficients:
            return figures_of(self.formula()).cornering_stiffness
        return self.nominal_cornering * self._inflation.cornering

    @property
    def contact_length(self) -> float:
        return 2 * math.sqrt(self.radius * self.nominal_load / self.vertical_stiffness)

    @property
    def carcass_stiffness(self) -> float:
        return max(self.longitudinal_stiffness, self.lateral_stiffness)

    def tread_mass(self, wheel_mass: float, wheel_inertia: float) -> float:
        """The mass that a free wheel opposes to a force along its tread."""
        return 1 / (1 / wheel_mass + self.radius**2 / wheel_inertia)

    def wading(self) -> Wading:
        width = self.width or TYPICAL_WIDTH * self.radius
        footprint = TYPICAL_FOOTPRINT * width * self.contact_length
        pressure = self.pressure or self.nominal_pressure or self.nominal_load / footprint
        return make_wading(width, self.tread_depth or TYPICAL_TREAD * self.radius, pressure)

    def formula(self) -> dict[str, float]:
        """The coefficients, scaled to meet the other keys and the pressure."""
        fit, air = self.coefficients or {}, self._inflation
        own = figures_of(fit)
        size, grip = self.nominal_load / own.nominal_load, self.friction / own.friction
        if self.rolling_resistance != own.rolling_resistance:
            fit = fit | {"QSY1": self.rolling_resistance, "LMY": 1.0}
        return scaled(
            fit | {"UNLOADED_RADIUS": self.radius},
            **dict.fromkeys(["FNOMIN", "FZMIN", "FZMAX"], size),
            LMUX=grip * air.friction_x,
            LMUY=grip * air.friction_y,
            LKX=self.slip_stiffness / own.slip_stiffness * air.slip,
            LKY=self.nominal_cornering / own.cornering_stiffness * air.cornering,
            PKY2=air.stiffest_load,
            LTR=air.trail,
            LMY=air.rolling,
        )

    def stage(self, wheel_mass: float, wheel_inertia: float, side: int) -> Stage[Contact]:
        """`side` is 1 for a left wheel, and -1 for a right one."""
        carcass = self._carcass(wheel_mass, wheel_inertia)
        if self.coefficients:
            return Stage(magic_forces, self._magic(carcass, side), Contact)
        if self.curves:
            return Stage(tmeasy_forces, self._tmeasy(carcass, SETS[self.curves]), Contact)
        return Stage(tyre_forces, self._built_in(carcass), Contact)

    def _carcass(self, wheel_mass: float, wheel_inertia: float) -> Carcass:
        most = MOST_DAMPED * self.tread_mass(wheel_mass, wheel_inertia) / TICK
        load, stiffness = self.nominal_load, self.vertical_stiffness
        carcass = Carcass(
            radius=self.radius,
            vertical_damping=min(self.vertical_damping, 2 * MOST_DAMPED * wheel_mass / TICK),
            touchdown=min(TOUCHDOWN, load / stiffness / 2),
            longitudinal_stiffness=self.longitudinal_stiffness,
            lateral_stiffness=self.lateral_stiffness,
            most_damping=most,
            longest_lag=most / self.carcass_stiffness,
            wading=self.wading(),
        )
        table = spring_table(load, stiffness, self.load_curve, self.bottoming_curve)
        fill_curve(carcass.spring, [table] * LANES)
        return carcass

    def _built_in(self, carcass: Carcass) -> Tyre:
        return Tyre(
            nominal_load=self.nominal_load,
            slip_stiffness=self.slip_stiffness * self._inflation.slip,
            cornering_stiffness=self.cornering_stiffness,
            slip_per_camber=self.camber_stiffness / self.cornering_stiffness,
            friction=self.friction,
            sliding_share=self.sliding_share,
            load_sensitivity=self.load_sensitivity,
            rolling_resistance=self.rolling_resistance * self._inflation.rolling,
            carcass=carcass,
        )

    def _tmeasy(self, carcass: Carcass, curves: Curves) -> Tmeasy:
        tyre, width = self._built_in(carcass), self.width or TYPICAL_WIDTH * self.radius
        return Tmeasy(
            curves=curves.scaled(tyre.slip_stiffness, tyre.cornering_stiffness, self.friction),
            nominal_load=self.nominal_load,
            slip_per_camber=tyre.slip_per_camber,
            tilt_stiffness=self.vertical_stiffness * width**2 / 12,
            rolling_resistance=tyre.rolling_resistance,
            carcass=carcass,
        )

    def _magic(self, carcass: Carcass, side: int) -> MagicTyre:
        coefficients = Coefficients(**self.formula())
        curves = curves_at(coefficients, self.nominal_load)
        return MagicTyre(
            mirror=side * (coefficients.TYRESIDE or 1),
            nominal_deflection=self.nominal_load / self.vertical_stiffness,
            peak_demand_x=peak_demand(curves.x),
            peak_demand_y=peak_demand(curves.y),
            sticking=1.0,
            coefficients=coefficients,
            carcass=carcass,
        )
