"""Build a vehicle's records from its file, and stand it on the ground."""

import math
from statistics import fmean
from typing import Any, NamedTuple

from jounce.core.constants import GRAVITY
from jounce.core.filters import low_pass
from jounce.core.records import Record
from jounce.core.stage import Stage
from jounce.core.vectors import ZERO, Vec, from_euler, rotation_matrix
from jounce.models.multibody.access import joint_of
from jounce.models.multibody.assembly import assemble
from jounce.models.multibody.description import Description
from jounce.models.multibody.runge_kutta import TICKS, Midpoint, advance_by_midpoint
from jounce.models.multibody.state import Handle, Mechanism
from jounce.models.multibody.step import Leapfrog, advance_by_leapfrog, refresh
from jounce.models.vehicle.dynamics import SteeringGear, VehicleModel, Wheel, step_vehicle
from jounce.models.vehicle.envelope import make_strip
from jounce.models.vehicle.port import Abilities, VehiclePort
from jounce.models.vehicle.powertrain.stage import WheelFacts
from jounce.models.vehicle.spec import Axle, Vehicle
from jounce.models.vehicle.suspensions.side import Side
from jounce.models.vehicle.suspensions.templates import Suspension
from jounce.terrain.ground import Ground

RACK_RESPONSE = 15.0  # Hz: stands for the column's compliance, and hides the encoder's steps
FEEL_RESPONSE = 30.0  # Hz


class Integrator(NamedTuple):
    advance: Any
    memory: type[Record]
    ticks: int  # in its step


INTEGRATORS = {
    "leapfrog": Integrator(advance_by_leapfrog, Leapfrog, 1),
    "rk2": Integrator(advance_by_midpoint, Midpoint, TICKS),
}


class Start(NamedTuple):
    """Where the chassis origin is, seen from above, and how it moves."""

    x: float
    y: float
    z: float  # of the ground there, to pick its deck; NaN for the highest
    heading: float
    speed: float


def build_vehicle(
    spec: Vehicle, ground: Ground, start: Start, integrator: str = "leapfrog"
) -> tuple[Stage[VehiclePort], VehiclePort]:
    """The vehicle stands in its design pose, close to equilibrium but not yet in it."""
    description = spec.describe()
    mechanism, handles = assemble(description)
    parts = {part.name: part for part in description.parts}
    sag = spec.mass * GRAVITY / (2 * len(spec.axles) * spec.tyre.vertical_stiffness)
    radius = spec.tyre.radius - sag / 3  # rolling
    # Brakes, shafts and tyres are damped as hard as a wheel's inertia can take in one tick.
    # For a longer step they must count on that much less of it.
    step, memory, ticks = INTEGRATORS[integrator]
    facts = [
        WheelFacts(axle, parts[name].mass.centre.y, suspension.wheel.inertia[1] / ticks, radius)
        for name, axle, suspension in spec.corners()
    ]
    model = VehicleModel(
        seat=spec.seat,
        drag_area=spec.drag_area,
        drag_centre=spec.drag_centre or spec.chassis.centre,
        acceleration_per_torque=spec.acceleration_per_torque,
        wheel_count=len(facts),
        sensor_count=len(spec.sensors),
        steering=_steering_gear(spec),
        powertrain=spec.powertrain.stage(facts, start.speed),
        integrator=Stage(step, memory(), Mechanism),
        mechanism=mechanism,
    )
    model.probe.ground = ground.stage
    for wheel, corner in zip(model.wheels, spec.corners(), strict=False):
        _fit_wheel(wheel, spec, corner, handles, ticks)
        joint_of(model.mechanism, wheel.handle).rate += wheel.handle.lanes * start.speed / radius
    for sensor, place in zip(model.sensors, spec.sensors.values(), strict=False):
        sensor.handle = handles[place.on]
        sensor.point = Vec(*place.at) - (parts[place.on].joint.at if place.on in parts else ZERO)

    port = VehiclePort(abilities=_abilities(spec))
    lowest = min(wheel.design_height for wheel in list(model.wheels)[: len(facts)])
    _stand(model, port, ground, start, spec.tyre.radius - sag - lowest)
    return Stage(step_vehicle, model, VehiclePort), port


def _fit_wheel(
    wheel: Wheel,
    spec: Vehicle,
    corner: tuple[str, Axle, Suspension],
    handles: dict[str, Handle],
    ticks: int,
) -> None:
    name, axle, suspension = corner
    side = Side(
        Description(spec.chassis.as_mass()),
        name[:-1],
        name[-1] == "r",
        carrier=axle.on,
        shared=suspension.shared,
    )
    wheel.handle, wheel.carrier = handles[name], handles[axle.on]
    wheel.differential = handles[side.name(suspension.differential)]
    wheel.anti_roll = axle.anti_roll
    wheel.design_height = axle.height + suspension.wheel.centre[2]
    wheel.strip = make_strip(spec.tyre.radius, spec.tyre.contact_length)
    body = suspension.wheel
    wheel.tyre = spec.tyre.stage(
        body.mass / ticks, body.inertia[1] / ticks, -1 if side.is_right else 1
    )


def _steering_gear(spec: Vehicle) -> SteeringGear:
    return SteeringGear(
        rack_per_radian=spec.rack_per_radian / spec.steering.ratio,
        felt_share=1 - spec.steering.assist,
        compliance=low_pass(RACK_RESPONSE, 0.7),
        feel=low_pass(FEEL_RESPONSE, 0.7),
    )


def _abilities(spec: Vehicle) -> Abilities:
    first = spec.axles[0]
    if spec.powertrain.skid_steers:  # it turns about its middle, as a car of its length would
        turning_length = first.position - spec.axles[-1].position
        pivot = fmean(axle.position for axle in spec.axles)
    else:
        rear = [axle for axle in spec.axles if axle.steer <= 0 and axle.on == first.on]
        wheelbase = first.position - fmean(axle.position for axle in rear or spec.axles[1:])
        turning_length = wheelbase / (first.steer - fmean([axle.steer for axle in rear] or [0]))
        pivot = first.position - first.steer * turning_length
    return Abilities(
        full_brake=spec.full_brake,
        steering_per_curvature=turning_length * spec.steering.ratio,
        lock=spec.steering.lock,
        front=first.position,
        pivot=pivot,
    )


def _stand(
    model: VehicleModel, port: VehiclePort, ground: Ground, start: Start, height: float
) -> None:
    """Lay the chassis parallel to the ground, with its origin at `height` above it."""
    cos, sin = math.cos(start.heading), math.sin(start.heading)
    ahead, behind, left, right = ground.height(
        [start.x + cos, start.x - cos, start.x - sin, start.x + sin],
        [start.y + sin, start.y - sin, start.y + cos, start.y - cos],
        start.z,
    )
    angles = Vec(math.atan2(left - right, 2), math.atan2(behind - ahead, 2), start.heading)
    chassis = model.mechanism.chassis
    chassis.attitude = from_euler(angles)
    axes = rotation_matrix(chassis.attitude)
    chassis.position = Vec(start.x, start.y, (ahead + behind) / 2 + height / axes.z.z)
    chassis.velocity = axes.x * start.speed
    refresh(model.mechanism)
    port.treadmill = axes.x
    port.state.position, port.state.angles = chassis.position, angles
    port.state.velocity = Vec(start.speed, 0.0, 0.0)
