"""Classical washout with tilt coordination, after Reid and Nahon."""

import math
from typing import Annotated

from pydantic import Field

from jounce.core.constants import GRAVITY
from jounce.core.filters import (
    Section,
    VectorFilter,
    filtered,
    filtered_vector,
    low_pass,
    resonance,
    section,
    settle_vector,
    slewed,
)
from jounce.core.kernel import inline, kernel
from jounce.core.lanes import clamp
from jounce.core.records import Record
from jounce.core.schema import Angle, AngularSpeed, Frequency, Number, Spec
from jounce.core.spatial import Spatial
from jounce.core.vectors import Z_AXIS, Mat, Vec, from_euler, rotation_matrix

MAX_FORCE = 3 * GRAVITY  # m/s^2: what is beyond these is a crash, and is not passed on
MAX_SPIN = 3.0  # rad/s
TILT_SMOOTHING = 2.0  # Hz: rounds the corners that the rate limit leaves

Gain = Annotated[Number, Field(ge=0, le=2)]
Corner = Annotated[Frequency, Field(ge=0.005, le=10)]


class WashoutSpec(Spec):
    force_gain: tuple[Gain, Gain, Gain] = (0.4, 0.4, 0.5)
    spin_gain: tuple[Gain, Gain, Gain] = (0.5, 0.5, 0.4)
    translation_corner: tuple[Corner, Corner, Corner] = (0.5, 0.5, 0.64)
    return_corner: Corner = 0.05
    rotation_corner: Corner = 0.16
    tilt_corner: Corner = 0.9
    tilt_rate: Annotated[AngularSpeed, Field(ge=0, le=0.35)] = math.radians(3)
    tilt_limit: Annotated[Angle, Field(ge=0, le=0.6)] = math.radians(8)


class CuePort(Record):
    """The port of a cueing stage. Cab axes."""

    force: Vec  # specific force at the seat
    spin: Vec
    pose: Spatial  # the result: roll, pitch and yaw about the seat, and the seat's displacement


class Tilt(Record):
    low_pass: Section
    smoothing: Section
    angle: float


class Washout(Record):
    force_gain: Vec
    spin_gain: Vec
    tilt_rate: float
    tilt_limit: float
    is_seeded: bool
    homing: VectorFilter  # s / (s + wb)
    translation: VectorFilter  # the second-order high-pass and two integrations in one
    rotation: VectorFilter  # likewise, with one integration
    roll: Tilt
    pitch: Tilt


def make_washout(spec: WashoutSpec) -> Washout:
    tilt = Tilt(low_pass=low_pass(spec.tilt_corner, 1.0), smoothing=low_pass(TILT_SMOOTHING, 1.0))
    return Washout(
        **spec.model_dump(include={"force_gain", "spin_gain", "tilt_rate", "tilt_limit"}),
        homing=[section((0, 1, 0), (0, 1, math.tau * spec.return_corner))] * 3,
        translation=[section((0, 0, 1), resonance(f, 1.0)) for f in spec.translation_corner],
        rotation=[section((0, 1, 0), resonance(spec.rotation_corner, 1.0))] * 3,
        roll=tilt,
        pitch=tilt,
    )


@kernel
def wash_out(washout: Washout, port: CuePort) -> None:
    weight = Z_AXIS * GRAVITY
    force = _scaled(port.force - weight, washout.force_gain, MAX_FORCE)
    spin = _scaled(port.spin, washout.spin_gain, MAX_SPIN)

    # Onsets become travel. Working in the room's axes takes out what tilt already provides.
    attitude = port.pose.angular
    acceleration = rotation_matrix(from_euler(attitude)) @ (force + weight) - weight
    if not washout.is_seeded:  # a run that starts on a slope starts with no lurch
        settle_vector(washout.homing, acceleration)
        washout.is_seeded = True
    travel = filtered_vector(washout.translation, filtered_vector(washout.homing, acceleration))

    # Sustained forces become tilt: nose up to accelerate, right side down to turn left.
    tilt = Vec(_tilt(washout, washout.roll, force.y), _tilt(washout, washout.pitch, -force.x), 0.0)
    turn = filtered_vector(washout.rotation, _euler_rates(attitude) @ spin)
    port.pose = Spatial(turn + tilt, travel)


@inline
def _scaled(value: Vec, gain: Vec, limit: float) -> Vec:
    return Vec(
        clamp(value.x, -limit, limit) * gain.x,
        clamp(value.y, -limit, limit) * gain.y,
        clamp(value.z, -limit, limit) * gain.z,
    )


@inline
def _tilt(washout: Washout, tilt: Tilt, force: float) -> float:
    wanted = math.asin(clamp(filtered(tilt.low_pass, force) / GRAVITY, -1.0, 1.0))
    wanted = clamp(wanted, -washout.tilt_limit, washout.tilt_limit)
    tilt.angle = slewed(tilt.angle, wanted, washout.tilt_rate)
    return filtered(tilt.smoothing, tilt.angle)


@inline
def _euler_rates(attitude: Vec) -> Mat:
    """From spin to the rates of roll, pitch and yaw, to first order in a platform's angles."""
    roll, pitch = clamp(attitude.x, -0.5, 0.5), clamp(attitude.y, -0.5, 0.5)
    return Mat(Vec(1.0, 0.0, 0.0), Vec(0.0, 1.0, roll), Vec(pitch, -roll, 1.0))
