"""Bring a vehicle into equilibrium, with the very forces that will hold it, at rest or at speed."""

import math
from enum import Enum, auto

from jounce.core.constants import TICK, TICK_RATE
from jounce.core.kernel import kernel
from jounce.core.stage import run_stage
from jounce.core.vectors import ZERO, norm
from jounce.models.autopilot import drive
from jounce.models.vehicle.build import Start
from jounce.models.vehicle.port import Condition
from jounce.rt.tick import World
from jounce.terrain.route import route_through

SETTLING_TICKS = 60 * TICK_RATE
STEADY = 1e-6  # m/s^2, m/s and rad/s of change in a quarter of a second


class Trouble(Enum):
    FALLS = auto()
    WRONG_SPEED = auto()
    RESTLESS = auto()


def settle(world: World, start: Start) -> Trouble | None:
    """Straight ahead, since a vehicle that turns on the spot is never steady."""
    port, pilot = world.vehicle_port, world.autopilot
    ahead = (start.x + math.cos(start.heading), start.y + math.sin(start.heading))
    pilot.cruise, pilot.holding, pilot.stop_at = start.speed, start.speed == 0, math.inf
    pilot.route = route_through([start.x, ahead[0]], [start.y, ahead[1]])
    is_steady = _run_treadmill(world)
    port.treadmill = ZERO
    if port.condition != Condition.SOUND:
        return Trouble.FALLS
    if abs(port.state.velocity.x - start.speed) > 0.01 * start.speed + 0.01:
        return Trouble.WRONG_SPEED
    return None if is_steady else Trouble.RESTLESS


@kernel
def _run_treadmill(world: World) -> bool:
    """Drive on the spot until nothing changes. Return whether that happened."""
    port, state = world.vehicle_port, world.vehicle_port.state
    force, velocity, change = state.seat_force, state.velocity, 0.0
    for count in range(1, SETTLING_TICKS):
        drive(world.autopilot, port, port.controls)
        run_stage(world.vehicle, port)
        if port.condition != Condition.SOUND:
            break
        change = max(change, norm(state.seat_force - force) + norm(state.velocity - velocity))
        if count % round(0.25 / TICK) == 0:
            if change < STEADY:
                return True
            force, velocity, change = state.seat_force, state.velocity, 0.0
    return port.condition == Condition.SOUND and change < 1e3 * STEADY
