"""Build a vehicle's records from its file, and stand it on the ground."""

import math
from statistics import fmean
from typing import NamedTuple

from jounce.core.constants import GRAVITY
from jounce.core.filters import low_pass
from jounce.core.stage import Stage
from jounce.core.vectors import Vec, from_euler, rotation_matrix
from jounce.models.multibody.access import joint_of
from jounce.models.multibody.assembly import assemble
from jounce.models.multibody.step import refresh
from jounce.models.vehicle.dynamics import SteeringGear, VehicleModel, step_vehicle
from jounce.models.vehicle.envelope import make_strip
from jounce.models.vehicle.port import Abilities, VehiclePort
from jounce.models.vehicle.powertrain.stage import WheelFacts
from jounce.models.vehicle.spec import Vehicle
from jounce.terrain.ground import Ground

RACK_RESPONSE = 15.0  # Hz: stands for the column's compliance, and hides the encoder's steps
FEEL_RESPONSE = 30.0  # Hz


class Start(NamedTuple):
    """Where the chassis origin is, seen from above, and how it moves."""

    x: float
    y: float
    z: float  # of the ground there, to pick its deck; NaN for the highest
    heading: float
    speed: float


def build_vehicle(
    spec: Vehicle, ground: Ground, start: Start
) -> tuple[Stage[VehiclePort], VehiclePort]:
    """The vehicle stands in its design pose, close to equilibrium but not yet in it."""
    description = spec.describe()
    sag = description.mass * GRAVITY / (2 * len(spec.axles) * spec.tyre.vertical_stiffness)
    spin = start.speed / (spec.tyre.radius - sag / 3)
    mechanism, handles = assemble(description)
    model = VehicleModel(
        seat=spec.seat,
        drag_area=spec.drag_area,
        drag_centre=spec.chassis.centre,
        acceleration_per_torque=spec.acceleration_per_torque,
        wheel_count=2 * len(spec.axles),
        steering=_steering_gear(spec),
        powertrain=spec.powertrain.stage(
            [
                WheelFacts(
                    a,
                    c.wheel.centre[1] * (1 if n[-1] == "l" else -1),
                    c.wheel.inertia[1],
                    spec.tyre.radius - sag / 3,
                )
                for n, a, c in spec.corners()
            ],
            start.speed,
        ),
        mechanism=mechanism,
    )
    model.probe.ground = ground.stage

    for wheel, (name, _, corner) in zip(model.wheels, spec.corners(), strict=False):
        wheel.handle = handles[name]
        wheel.design_height = corner.wheel.centre[2]
        wheel.strip = make_strip(spec.tyre.radius, spec.tyre.contact_length)
        wheel.tyre = spec.tyre.stage(
            corner.wheel.mass, corner.wheel.inertia[1], 1 if name[-1] == "l" else -1
        )
        joint_of(model.mechanism, wheel.handle).rate += wheel.handle.lanes * spin

    port = VehiclePort(abilities=_abilities(spec))
    _stand(model, port, ground, start, spec.tyre.radius - sag - model.wheels[0].design_height)
    return Stage(step_vehicle, model, VehiclePort), port


def _steering_gear(spec: Vehicle) -> SteeringGear:
    return SteeringGear(
        rack_per_radian=spec.rack_per_radian / spec.steering.ratio,
        felt_share=1 - spec.steering.assist,
        compliance=low_pass(RACK_RESPONSE, 0.7),
        feel=low_pass(FEEL_RESPONSE, 0.7),
    )


def _abilities(spec: Vehicle) -> Abilities:
    first = spec.axles[0]
    rear = [axle for axle in spec.axles if axle.steer <= 0]
    wheelbase = first.position - fmean(axle.position for axle in rear)
    turning_length = wheelbase / (first.steer - fmean(axle.steer for axle in rear))
    return Abilities(
        full_brake=spec.full_brake,
        steering_per_curvature=turning_length * spec.steering.ratio,
        lock=spec.steering.lock,
        front=first.position,
        pivot=first.position - first.steer * turning_length,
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
