"""The suspension rig: hold the chassis, and move one axle's wheels by travel or by force.

It drives the very engine that the tick uses. Nothing weighs anything on it.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from jounce.core.constants import GRAVITY
from jounce.core.errors import InputError, suggest
from jounce.core.lanes import lane
from jounce.core.vectors import Z_AXIS, ZERO, Vec
from jounce.models.multibody import access
from jounce.models.multibody.assembly import assemble
from jounce.models.multibody.description import CHASSIS, Description, Mass, Part, Point, Rod, Strut
from jounce.models.multibody.statics import draw, relax
from jounce.models.vehicle.spec import Vehicle, add_axle
from jounce.models.vehicle.suspensions.side import Side

JACK = 3e4  # m: a rod this long moves a wheel up and down to within a micrometre, and lets it swing
STEP = 0.005  # m, in a search for the end of the travel
NUDGE = 0.001  # m, to find a slope
FARTHEST = 1.5  # m of travel
FULL_BUMP = 4.0  # times a wheel's share of the vehicle's weight
_HELD = Mass(1e15, ZERO, Vec(1e15, 1e15, 1e15))


class Reading(NamedTuple):
    """Of one wheel, from the design pose, in SI units."""

    travel: float
    dx: float
    dy: float
    camber: float  # positive with its top outwards
    toe_in: float
    force: float  # upwards at the spindle
    spring_length: float
    spring_force: float
    damper_length: float


class LockedError(InputError):
    """The mechanism cannot go where it was asked to."""

    axle = 0  # its index
    travel = 0.0  # the last that it reached
    rack = 0.0


class Bench:
    def __init__(self, vehicle: Vehicle, corner: str, *, is_opposite: bool = False) -> None:
        """The other wheel moves with this one, or against it."""
        corners = {name: (axle, suspension) for name, axle, suspension in vehicle.corners()}
        if corner not in corners:
            raise InputError(f"there is no corner {corner[:20]!r}; {suggest(corner, corners)}")
        (self._axle, suspension), self.corner = corners[corner], corner
        if not vehicle.facts[self._axle.suspension].hub_mobility:
            raise InputError(f"corner {corner} has no suspension, and so no travel")
        self._vehicle, self._is_opposite = vehicle, is_opposite
        description = Description(_HELD)
        add_axle(suspension, Side(description, corner[:-1], preload=self._axle.preload, rack=1.0))
        other = corner[:-1] + ("l" if corner[-1] == "r" else "r")
        self._shares = {corner: 1.0, other: -1.0 if is_opposite else 1.0}
        centres = {part.name: part.mass.centre for part in description.parts}
        self._centre, self._parts = centres[corner], description.parts
        for wheel in self._shares:
            foot = Point(CHASSIS, centres[wheel] - Z_AXIS * JACK)
            description.connections.append(Rod(foot, Point(wheel, centres[wheel]), f"{wheel} jack"))
        struts = [link for link in description.connections if isinstance(link, Strut)]
        own = [strut for strut in struts if strut.name.startswith(f"the {corner}.")] or struts
        springs = [strut for strut in own if not strut.damper]
        dampers = [strut for strut in own if strut.damper and not any(strut.rack)]
        self._spring, self._damper = (each[0].name if each else "" for each in (springs, dampers))
        self._mechanism, self._handles = assemble(description)
        self._travel, self._weight = 0.0, vehicle.mass * GRAVITY / len(corners)

    def at(self, travel: float, rack: float = 0.0) -> Reading:
        """`rack` is the shift of the tie rods' inner ends along +y."""
        if not (abs(travel) <= FARTHEST and abs(rack) <= FARTHEST):
            raise InputError(f"a travel of over {FARTHEST} m is too far; if in millimetres, add mm")
        change, mechanism = travel - self._travel, self._mechanism
        jacks = [(self._handles[f"{w} jack"], change * share) for w, share in self._shares.items()]
        if not (draw(mechanism, jacks, rack - mechanism.rack) and relax(mechanism)):
            steered = f" with the rack at {rack * 1000:+.0f} mm" * bool(rack)
            error = LockedError(
                f"corner {self.corner} locks between {self._travel * 1000:+.0f} and "
                f"{travel * 1000:+.0f} mm of travel{steered}"
            )
            error.axle, error.travel, error.rack = int(self.corner[:-1]) - 1, self._travel, rack
            raise error
        self._travel = travel
        return self._read()

    def under(self, force: float, rack: float = 0.0) -> Reading:
        """Where this force at the spindle holds it."""
        from scipy.optimize import brentq  # slow to import

        before = self.at(self._travel, rack)
        for after in self._walk(math.copysign(STEP, force - before.force), rack):
            if (after.force - force) * (before.force - force) <= 0:
                ends = (before.travel, after.travel)
                return self.at(brentq(lambda z: self.at(z, rack).force - force, *ends), rack)
            before = after
        raise InputError(f"corner {self.corner} does not reach {force:g} N in {FARTHEST} m")

    def travel_range(self, rack: float = 0.0) -> tuple[float, float]:
        """From where the wheel hangs free, to FULL_BUMP. Raises LockedError if it locks before.

        Wheels that move against each other stop where either of them reaches an end of that.
        """
        if self._is_opposite:
            low, high = Bench(self._vehicle, self.corner).travel_range(rack)
            return max(low, -high), min(high, -low)
        ends = []
        for sign, force in ((-1, 0.0), (1, FULL_BUMP * self._weight)):
            self.at(0.0, rack)
            beyond = (r for r in self._walk(sign * STEP, rack) if sign * (r.force - force) >= 0)
            ends.append(next((reading.travel for reading in beyond), sign * FARTHEST))
        return ends[0], ends[1]

    def unsprung_weight(self) -> float:
        """What gravity would add to `force` here, with both wheels moving together."""
        here, heights = self._travel, []
        for travel in (here - NUDGE, here + NUDGE):
            self.at(travel, self._mechanism.rack)
            heights.append(sum(map(self._mass_times_height, self._parts)))
        self.at(here, self._mechanism.rack)
        return GRAVITY * (heights[1] - heights[0]) / (2 * NUDGE) / 2

    def _mass_times_height(self, part: Part) -> float:
        handle = self._handles[part.name]
        axes = lane(self._mechanism.groups[handle.group].bodies[handle.body].axes, handle.lane)
        offset = axes @ (part.mass.centre - part.joint.at)
        return part.mass.mass * (access.position_of(self._mechanism, handle) + offset).z

    def _walk(self, step: float, rack: float) -> Iterator[Reading]:
        while abs(self._travel + step) <= FARTHEST:
            yield self.at(self._travel + step, rack)

    def _read(self) -> Reading:
        wheel, jack = self._handles[self.corner], self._handles[f"{self.corner} jack"]
        dx, dy, _ = access.position_of(self._mechanism, wheel) - self._centre
        axle = lane(access.joint_of(self._mechanism, wheel).twist.angular, wheel.lane)
        outwards = axle if self.corner[-1] == "l" else -axle
        group = self._mechanism.groups[jack.group]
        force = -lane(group.equations[group.cuts[jack.body].first_equation].tension, jack.lane)
        force += self._axle.anti_roll * self._travel * (2 - sum(self._shares.values()))
        angles = (-math.asin(outwards.z), math.atan2(outwards.x, abs(outwards.y)))
        spring, damper = self._strut(self._spring), self._strut(self._damper)
        return Reading(self._travel, dx, dy, *angles, force, *spring, damper[0])

    def _strut(self, name: str) -> tuple[float, float]:
        """Its length and its force."""
        if not name:
            return math.nan, math.nan
        handle = self._handles[name]
        strut = self._mechanism.groups[handle.group].struts[handle.body]
        return lane(strut.connection.length, handle.lane), lane(strut.force, handle.lane)


def check_travel(vehicle: Vehicle) -> None:
    """No axle may lock between its stops, at the centre or at either end of its steering."""
    for number, axle in enumerate(vehicle.axles, start=1):
        facts, steering = vehicle.facts[axle.suspension], vehicle.steering
        lock = axle.steer and axle.steer * steering.lock / steering.ratio / facts.steer_per_rack
        for rack in dict.fromkeys((0.0, lock, -lock)) if facts.hub_mobility else ():
            try:
                Bench(vehicle, f"{number}l").travel_range(rack)
            except LockedError as error:
                fix = "lessen steering.lock, " * bool(rack) + "add a stop, or move its hardpoints"
                error.args = (f"suspensions.{axle.suspension}: {error}; {fix}",)
                raise
