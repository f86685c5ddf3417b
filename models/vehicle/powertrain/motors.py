"""The stage for an electric motor in each driven wheel, which may also steer by skidding.

Speeds, torques and inertias in its records are those at the wheel.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Self

from pydantic import model_validator

from jounce.core.constants import TICK, Selector
from jounce.core.curve import Curve, evaluate, fill_curve
from jounce.core.filters import Section, filtered, low_pass, slewed
from jounce.core.kernel import inline, kernel
from jounce.core.lanes import LANES, clamp, lane, maximum, minimum
from jounce.core.records import Array, Record
from jounce.core.schema import AngularSpeed, Fraction, KeyProblem, NonNegative, Rows, Spec, Torque
from jounce.models.vehicle.port import MAX_WHEELS
from jounce.models.vehicle.powertrain.axle import WheelFacts
from jounce.models.vehicle.powertrain.brakes import Brakes, apply_brakes
from jounce.models.vehicle.powertrain.compliance import Shaft, load_on, make_shaft, mobility, turn
from jounce.models.vehicle.powertrain.differentials import Reduction
from jounce.models.vehicle.powertrain.engine import Inertia, steepest
from jounce.models.vehicle.powertrain.port import DrivePort

RESPONSE = 5.0  # Hz: of the torque to the pedal, and of the turn to the steering wheel
SWITCHING_RATE = 4.0  # 1/s, to and from neutral
FADE = 0.05  # the share of top speed over which torque ends above it, and regeneration near rest
SERVO_SHARE = 0.5  # of a rotor's speed error that skid steering corrects in a tick
SERVO_RESET, SKID_RESET = 20.0, 6.0  # 1/s: integral gains on that error, and on the yaw rate's
MOST_SKID = 5.0  # times the yaw rate that the wheels may add to make up for their slip


class MotorSpec(Spec):
    torque: Rows[tuple[NonNegative[AngularSpeed], NonNegative[Torque]]]  # of one, at its own shaft
    reduction: Reduction = 1.0
    inertia: NonNegative[Inertia] = 0.0  # of its rotor
    regeneration: Fraction = 0.0  # the share of its braking torque that releasing the pedal gives

    @model_validator(mode="after")
    def _starts(self) -> Self:
        if self.torque[0][0] != 0 or self.torque[0][1] == 0:
            raise KeyProblem("must start with the torque at a speed of zero", "torque", 0)
        return self


class Motor(Record):
    wheel: int  # its place in the port
    y: float
    spin_per_yaw_rate: float
    shaft: Shaft
    give: float  # the shaft's mobility
    steering: float  # the integral part of the torque that steers


class Motors(Record):
    count: int
    curve: Curve
    top_speed: float
    stall_torque: float
    peak_power: float
    reduction: float
    regeneration: float
    servo_gain: float  # N m per rad/s; zero without skid steering
    response: Section
    turning: Section
    motors: Annotated[Array[Motor], MAX_WHEELS]
    brakes: Brakes
    # State.
    power_on: float  # 0 to 1
    skid: float  # rad/s of yaw that the wheels add


def make_motors(spec: MotorSpec, wheels: Sequence[WheelFacts], speed: float, skids: bool) -> Motors:
    table = [(at / spec.reduction, torque * spec.reduction) for at, torque in spec.torque]
    (_, stall), (top, last) = table[0], table[-1]
    power = max(
        (a + (b - a) * n / 16) * (low + (high - low) * n / 16)
        for (a, low), (b, high) in pairwise(table)
        for n in range(17)
    )
    fading = max(last, stall * spec.regeneration) / (FADE * top)
    slope = max(steepest(table), stall**2 / power) + fading
    inertia = max(spec.inertia * spec.reduction**2, slope * TICK)  # any less would overshoot
    motors = [
        _motor(n, wheel, inertia, speed) for n, wheel in enumerate(wheels) if wheel.axle.driven
    ]
    model = Motors(
        count=len(motors),
        top_speed=top,
        stall_torque=stall,
        peak_power=power,
        reduction=spec.reduction,
        regeneration=spec.regeneration,
        servo_gain=skids * SERVO_SHARE / max(motor.give for motor in motors),
        response=low_pass(RESPONSE, 1.0),
        turning=low_pass(RESPONSE, 1.0),
        motors=motors,
        power_on=1.0,
    )
    fill_curve(model.curve, [table] * LANES)
    return model


def _motor(index: int, wheel: WheelFacts, inertia: float, speed: float) -> Motor:
    shaft = make_shaft(wheel.inertia, speed / wheel.radius)
    return Motor(
        wheel=index,
        y=wheel.y,
        spin_per_yaw_rate=-wheel.y / wheel.radius,
        shaft=shaft,
        give=mobility(shaft, inertia),
    )


@kernel
def drive_hub_motors(model: Motors, port: DrivePort) -> None:
    selector, state = port.controls.selector, port.state
    state.gear = 1 if selector == Selector.DRIVE else -1 if selector == Selector.REVERSE else 0
    model.power_on = slewed(model.power_on, float(abs(state.gear)), SWITCHING_RATE)
    pedal = clamp(filtered(model.response, port.controls.throttle * state.gear), -1.0, 1.0)
    yaw_rate = _skid_yaw_rate(model, port) if model.servo_gain else 0.0
    mean_speed, mean_steering = _means(model)
    apply_brakes(model.brakes, port)

    port.most = port.least = state.power = state.drive_torque = total = 0.0
    for index in range(model.count):
        motor = model.motors[index]
        wheel, speed = port.wheels[motor.wheel], motor.shaft.speed
        low, high, coasting = _reach(model, speed)
        torque = abs(pedal) * (high if pedal > 0.0 else low) + (1.0 - abs(pedal)) * coasting
        error = mean_speed + motor.spin_per_yaw_rate * yaw_rate - speed
        torque = clamp(torque + _steering(model, motor, error, mean_steering), low, high)
        delivered = turn(
            motor.shaft, (torque - load_on(motor.shaft, wheel.spin)) * motor.give, wheel.spin
        )
        wheel.hub_torque += delivered
        state.drive_torque += delivered
        state.power += torque * speed
        total += torque
        port.most += high
        port.least += coasting
    state.engine_speed = mean_speed * model.reduction
    state.engine_torque = total / (model.count * model.reduction)


@inline
def _reach(model: Motors, speed: float) -> tuple[float, float, float]:
    """A motor's lowest and highest torque, and that with the pedal released.

    It brakes with up to its stall torque and its peak power, at any speed.
    """
    pace, band = abs(speed), FADE * model.top_speed
    driving = lane(evaluate(model.curve, minimum(pace, model.top_speed))[0], 0) * model.power_on
    driving *= clamp(1.0 - (pace - model.top_speed) / band, 0.0, 1.0)
    braking = minimum(model.stall_torque, model.peak_power / maximum(1e-9, pace)) * model.power_on
    coasting = -model.regeneration * braking * clamp(speed / band, -1.0, 1.0)
    return (-braking, driving, coasting) if speed >= 0.0 else (-driving, braking, coasting)


@inline
def _means(model: Motors) -> tuple[float, float]:
    speed = steering = 0.0
    for index in range(model.count):
        speed += model.motors[index].shaft.speed
        steering += model.motors[index].steering
    return speed / model.count, steering / model.count


@inline
def _skid_yaw_rate(model: Motors, port: DrivePort) -> float:
    """The yaw rate for which to turn the wheels, so that the path has the curvature asked for."""
    speed = moment = spread = 0.0
    for index in range(model.count):
        motor = model.motors[index]
        road_speed = port.wheels[motor.wheel].road_speed
        speed += road_speed
        moment -= road_speed * motor.y
        spread += motor.y * motor.y
    wanted = filtered(model.turning, port.curvature * speed / model.count)
    most = MOST_SKID * abs(wanted)
    model.skid = clamp(model.skid + (wanted - moment / spread) * (SKID_RESET * TICK), -most, most)
    return wanted + model.skid


@inline
def _steering(model: Motors, motor: Motor, error: float, mean: float) -> float:
    """Torques that add up to nothing, and can outweigh the pedal's: turning comes first."""
    push, most = model.servo_gain * error, 2.0 * model.stall_torque * model.power_on
    motor.steering = clamp(motor.steering - mean + push * (SERVO_RESET * TICK), -most, most)
    return motor.steering + push
