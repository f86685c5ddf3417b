"""Where a wheel meets the ground, and the port through which a tyre model is asked for forces."""

import math
from typing import NamedTuple

from jounce.core.kernel import inline
from jounce.core.lanes import clamp
from jounce.core.records import Record
from jounce.core.vectors import Z_AXIS, Vec, cross, dot, unit
from jounce.models.multibody.access import Motion
from jounce.models.vehicle.envelope import Strip, effective_road, follow, tread_slope
from jounce.terrain.query import Probe, height_at


class Contact(Record):
    """The port of a tyre stage. Axes lie in the effective road: x forward, y left, z up."""

    deflection: float  # m; negative in the air
    deflection_rate: float
    forward_speed: float  # of the hub
    lateral_speed: float  # of the rim, at the contact point
    spin: float  # about the axle, rad/s
    turn_rate: float  # about the road's normal, rad/s
    camber: float  # the wheel's lean from that normal, about x: positive with its top to the right
    grip: float  # friction as a share of dry asphalt's
    material: int  # its number in the ground's library
    water: float  # its depth, m
    # The answer, acting on the wheel at the contact point.
    force: Vec
    moment: Vec
    slip: float
    slip_angle: float


class ContactFrame(NamedTuple):
    """World axes."""

    forward: Vec
    lateral: Vec
    normal: Vec
    arm: Vec  # from the hub to the contact point


@inline
def touch(contact: Contact, strip: Strip, probe: Probe, wheel: Motion) -> ContactFrame:
    """Fill in the contact's kinematics for a wheel whose axle points left."""
    hub, axle = wheel.position, wheel.axis
    heading = unit(cross(axle, Z_AXIS))
    follow(strip, probe, hub, heading)
    height, slope = effective_road(strip)
    height_at(probe, hub.x, hub.y, hub.z - strip.radius)
    point = probe.point
    contact.grip, contact.material, contact.water = point.grip, point.material, point.water
    left = cross(Z_AXIS, heading)
    cross_slope = tread_slope(strip, probe, left)

    normal = unit(Z_AXIS - heading * slope - left * cross_slope)
    forward = unit(cross(axle, normal))
    down = cross(axle, forward)  # in the wheel's plane
    loaded_radius = (height - hub.z) * normal.z / dot(down, normal)
    frame = ContactFrame(forward, cross(normal, forward), normal, down * loaded_radius)

    contact.spin = dot(wheel.spin, axle)
    contact.deflection = strip.radius - loaded_radius
    contact.deflection_rate = -dot(wheel.velocity, normal)
    contact.forward_speed = dot(wheel.velocity, forward)
    contact.lateral_speed = dot(wheel.velocity + cross(wheel.spin, frame.arm), frame.lateral)
    contact.turn_rate = dot(wheel.spin - axle * contact.spin, normal)
    contact.camber = math.asin(clamp(dot(axle, normal), -1.0, 1.0))
    return frame


@inline
def to_world(frame: ContactFrame, vector: Vec) -> Vec:
    return frame.forward * vector.x + frame.lateral * vector.y + frame.normal * vector.z
