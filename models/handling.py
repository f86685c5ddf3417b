"""What a driver learns about a vehicle from one gentle step of the wheel, before the run."""

import math
from typing import NamedTuple

from jounce.core.constants import GRAVITY, TICK
from jounce.core.kernel import inline, kernel
from jounce.core.lanes import clamp, maximum
from jounce.core.records import Record
from jounce.core.stage import Stage, run_stage
from jounce.core.vectors import ZERO
from jounce.models.vehicle.build import Start, build_vehicle
from jounce.models.vehicle.port import Condition, VehiclePort
from jounce.models.vehicle.spec import Vehicle
from jounce.terrain.ground import Ground
from jounce.terrain.ground_spec import GroundSpec

SLOWEST, FASTEST = 5.0, 20.0  # m/s. Any slower, and the tyres hardly slip
SIDEWAYS = 2.0  # m/s^2 that the step would give with no understeer
SPEED_GAIN = 1.5  # 1/s
RESISTANCE = 0.2  # m/s^2, typical of tyres and air
STRAIGHT, TURNING = 1000, 4000  # ticks
STEERING_LAG = 0.05  # s of the delay in turning that is there at any speed
SLIP_LAGS = 1.7  # the rest of it, typically, in times that the slip angle takes to build up


class Handling(NamedTuple):
    understeer: float  # s^2/m^2: a turn takes 1 + understeer * speed^2 times its slow steering
    slip_per_cornering: float  # rad at the pivot for each m/s^2 sideways
    lag_per_speed: float  # s of delay for each m/s, which understeer shortens


class Trial(Record):
    vehicle: Stage[VehiclePort]
    port: VehiclePort
    speed: float  # to hold: a vehicle that slows seems to understeer less
    driven: float  # m


def learn_handling(vehicle: Vehicle, speed: float) -> Handling:
    """On dry asphalt. If the trial fails, it goes by the tyres alone."""
    tyre_slip = 1 / (GRAVITY * vehicle.tyre.cornering_stiffness)
    by_tyres = Handling(0.0, tyre_slip, SLIP_LAGS * tyre_slip)
    if speed < SLOWEST:
        return by_tyres
    start = Start(0.0, 0.0, math.nan, 0.0, min(speed, FASTEST))
    ground = Ground.from_spec(GroundSpec(flat="asphalt"))
    stage, port = build_vehicle(vehicle, ground, start)
    trial = Trial(vehicle=stage, port=port, speed=start.speed)
    port, abilities = trial.port, trial.port.abilities
    port.treadmill = ZERO
    _carry_on(trial, STRAIGHT)
    trial.driven, course = 0.0, port.state.angles.z - _slip(port)
    curvature = min(SIDEWAYS / start.speed**2, abilities.lock / abilities.steering_per_curvature)
    port.controls.steering = curvature * abilities.steering_per_curvature
    _carry_on(trial, TURNING)

    speed, yaw_rate = port.state.velocity.x, port.state.spin.z
    if port.condition != Condition.SOUND or not (speed > SLOWEST / 2 and yaw_rate > 0):
        return by_tyres
    more, turned = curvature * speed / yaw_rate, port.state.angles.z - _slip(port) - course
    lag = trial.driven / speed - turned / yaw_rate  # behind a vehicle that turned at once
    return Handling(
        understeer=(more - 1) / speed**2,
        slip_per_cornering=max(0.0, _slip(port) / (speed * yaw_rate)),
        lag_per_speed=max(0.0, lag - STEERING_LAG) * more / speed,
    )


def _slip(port: VehiclePort) -> float:
    """The angle by which the pivot's course is to the right of the heading."""
    velocity = port.state.velocity
    return -math.atan2(velocity.y + port.state.spin.z * port.abilities.pivot, velocity.x)


@kernel
def _carry_on(trial: Trial, ticks: int) -> None:
    for _ in range(ticks):
        if trial.port.condition == Condition.SOUND:
            wanted = RESISTANCE + SPEED_GAIN * (trial.speed - trial.port.state.velocity.x)
            trial.port.controls.throttle = throttle_for(wanted, trial.port)
            run_stage(trial.vehicle, trial.port)
            trial.driven += trial.port.state.velocity.x * TICK


@inline
def throttle_for(acceleration: float, vehicle: VehiclePort) -> float:
    coasting, full = vehicle.abilities.coasting, vehicle.abilities.full_throttle
    return clamp((acceleration - coasting) / maximum(1e-6, full - coasting), 0.0, 1.0)
