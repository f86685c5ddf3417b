"""The powertrain as a vehicle sees it."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from jounce.core.constants import Selector
from jounce.core.filters import Section, filtered, low_pass, settle
from jounce.core.kernel import kernel
from jounce.core.lanes import clamp
from jounce.core.records import Array, Record
from jounce.core.schema import KeyProblem, NonNegative, Spec, Torque
from jounce.core.stage import Stage
from jounce.models.vehicle.port import MAX_WHEELS
from jounce.models.vehicle.powertrain import engine
from jounce.models.vehicle.powertrain.brake import Brake, brake_torque, make_brake
from jounce.models.vehicle.powertrain.port import DrivePort

BRAKE_RESPONSE = 5.0  # Hz
FASTEST_IDLE = 300.0  # rad/s: no engine idles this fast, and none as slowly as 300 rpm


class AxleDrive(Spec):
    """The keys of an axle that concern the powertrain."""

    driven: bool = False
    brake: NonNegative[Torque]


class WheelFacts(NamedTuple):
    axle: AxleDrive
    y: float  # of its centre
    inertia: float  # about its axle
    radius: float  # rolling


class PowertrainSpec(engine.PowertrainSpec):
    @property
    def skid_steers(self) -> bool:
        return False

    def check_axles(self, axles: Sequence[AxleDrive]) -> None:
        """Raises KeyProblem, with a path from the top of the vehicle's file."""
        if not any(axle.driven for axle in axles):
            raise KeyProblem("no axle is driven; give one `driven: true`", "axles")
        if not any(axle.brake for axle in axles):
            raise KeyProblem("no axle is braked; give one a `brake` above zero", "axles")
        if self.idle > FASTEST_IDLE:
            message = f"is over {FASTEST_IDLE:g} rad/s; if engine speeds are in rpm, add rpm"
            raise KeyProblem(message, "powertrain", "idle")

    def stage(self, wheels: Sequence[WheelFacts], speed: float) -> Stage[DrivePort]:
        """For a vehicle that starts at this speed, or else at rest with its brakes on."""
        driven = sum(wheel.axle.driven for wheel in wheels)
        model = Drive(
            count=len(wheels),
            pedal=low_pass(BRAKE_RESPONSE, 1.0),
            train=engine.make_powertrain(self, speed / wheels[0].radius),
            shares=[wheel.axle.driven / driven for wheel in wheels],
            brakes=[make_brake(wheel.axle.brake, wheel.inertia) for wheel in wheels],
        )
        settle(model.pedal, 0.0 if speed else 1.0)
        return Stage(drive_wheels, model, DrivePort)


class Drive(Record):
    count: int
    pedal: Section  # the brakes' pressure lags the pedal
    train: engine.Powertrain
    shares: Annotated[Array[float], MAX_WHEELS]
    brakes: Annotated[Array[Brake], MAX_WHEELS]


@kernel
def drive_wheels(drive: Drive, port: DrivePort) -> None:
    controls, train, spin = port.controls, drive.train, 0.0
    for index in range(drive.count):
        spin += port.wheels[index].spin * drive.shares[index]
    torque = engine.drive_torque(train, controls, spin)
    pedal = 1.0 if controls.selector == Selector.PARK else controls.brake
    pressure = clamp(filtered(drive.pedal, pedal), 0.0, 1.0)
    for index in range(drive.count):
        wheel = port.wheels[index]
        wheel.shaft_torque = torque * drive.shares[index]
        wheel.hub_torque = brake_torque(drive.brakes[index], pressure, wheel.spin)
    port.most, port.least = train.most, train.least
    port.state.engine_speed, port.state.gear = train.engine_speed, train.gear + 1
