"""The stage for an engine that drives through a gearbox and differentials.

Two things turn: the engine, and the gearbox with all that follows it. The second is the flywheel of
a shaft to the wheels. The coupling's torque between the two is solved for, not stepped.
"""

from jounce.core.constants import TICK
from jounce.core.kernel import inline, kernel
from jounce.core.lanes import clamp, maximum
from jounce.core.records import Record
from jounce.models.vehicle.powertrain.brakes import Brakes, apply_brakes
from jounce.models.vehicle.powertrain.compliance import Shaft, load_on, mobility, turn
from jounce.models.vehicle.powertrain.coupling import Coupling, capacity, wake_creep
from jounce.models.vehicle.powertrain.differentials import Differentials, gather_speed, share_torque
from jounce.models.vehicle.powertrain.engine import Engine, engine_torque
from jounce.models.vehicle.powertrain.gearbox import NEUTRAL, Gearbox, shift
from jounce.models.vehicle.powertrain.port import DrivePort

LAST_SLIP = 0.03  # s in which the coupling's slip dies away, so that sticking is no step in torque
MATCHING = 0.1  # s in which the engine tries to reach the next gear's speed while the drive is open
SURGING = 1.0  # s for which a driver expects all of a shift's push; it fades over as long again


class Driveline(Record):
    engine: Engine
    coupling: Coupling
    gearbox: Gearbox
    matches_under_load: bool  # a converter that never locks is left to soften a shift by itself
    efficiency: float
    torque_limit: float  # at all the wheels together
    input_inertia: float
    output_inertia: float  # as the wheels feel it
    shaft: Shaft
    differentials: Differentials
    brakes: Brakes
    # State.
    taken: float  # the coupling's torque on the engine
    shift_rate: float  # rad/s^2 that a shift under load adds to the gearbox's input
    slip: float  # the engine's speed less the gearbox's


@kernel
def drive_through_gears(line: Driveline, port: DrivePort) -> None:
    engine, coupling, box, controls = line.engine, line.coupling, line.gearbox, port.controls
    spin, before = gather_speed(line.differentials, port), box.reduction
    shift(box, controls, line.shaft.speed)
    if coupling.can_creep:
        wake_creep(coupling, maximum(controls.throttle, controls.brake))

    speed = line.shaft.speed * box.reduction
    leverage = abs(box.reduction) * coupling.multiplication * line.efficiency
    pedal = controls.throttle * _throttle_share(box)
    asked = engine_torque(engine, pedal, line.torque_limit / maximum(1e-9, leverage))
    line.shift_rate = line.shaft.speed * (box.reduction - before) * box.engagement * (1 / TICK)
    torque = clamp(asked + _matching(line, speed), engine.drag, engine.full)
    most = capacity(coupling, engine, box.gear, speed, asked) * box.engagement
    delivered = _turn_both(line, torque, most, spin)

    share_torque(line.differentials, delivered, port)
    apply_brakes(line.brakes, port)
    surge = maximum(0.0, delivered - torque * leverage) * _after_upshift(line)
    port.most, port.least = engine.full * leverage + surge, engine.shut * leverage + surge
    state = port.state
    state.engine_speed, state.engine_torque, state.gear = engine.speed, torque, box.gear
    state.power, state.drive_torque = torque * engine.speed, delivered
    state.input_speed = engine.speed - line.slip


@inline
def _after_upshift(line: Driveline) -> float:
    """From 1 to 0, while an engine that did not match the new gear spends its speed on the wheels.

    A driver expects that push, and brakes against it to hold a speed.
    """
    box = line.gearbox
    if line.matches_under_load or not box.shifts_under_load:
        return 0.0
    return clamp(2.0 - box.since_shift * (1 / SURGING), 0.0, 1.0)


@inline
def _throttle_share(box: Gearbox) -> float:
    """The engine is held back while the drive opens or closes, and revs freely in neutral."""
    if box.next_gear != NEUTRAL:
        return box.engagement
    return 1.0 if box.gear == NEUTRAL else 0.0


@inline
def _matching(line: Driveline, speed: float) -> float:
    """The torque with which the engine follows a shift, rather than be dragged by the wheels."""
    engine, box = line.engine, line.gearbox
    if box.engagement == 1.0:
        return (engine.inertia + line.input_inertia) * line.shift_rate * line.matches_under_load
    if box.gear == NEUTRAL or box.next_gear == NEUTRAL:
        return 0.0
    shortfall = maximum(speed, engine.idle) - engine.speed
    return engine.inertia * (1.0 - box.engagement) * shortfall * (1 / MATCHING)


@inline
def _turn_both(line: Driveline, torque: float, most: float, spin: float) -> float:
    """Step the engine and the gearbox, and return the torque at the wheels.

    The coupling takes the torque that would let its slip die away, or else the most that it can.
    So it never overshoots, however stiff it is.
    """
    engine, shaft, box = line.engine, line.shaft, line.gearbox
    losses = line.efficiency if line.taken >= 0.0 else 1.0 / line.efficiency
    leverage = box.reduction * line.coupling.multiplication * losses
    inertia = line.output_inertia + line.input_inertia * box.reduction**2 * box.engagement
    engine_give, shaft_give = TICK / engine.inertia, mobility(shaft, inertia)

    load = load_on(shaft, spin) + line.input_inertia * line.shift_rate * box.reduction
    free = engine.speed + torque * engine_give - (shaft.speed - load * shaft_give) * box.reduction
    excess = free - line.slip * (1.0 - TICK / LAST_SLIP)
    line.taken = clamp(excess / (engine_give + shaft_give * leverage * box.reduction), -most, most)

    engine.speed += (torque - line.taken) * engine_give
    delivered = turn(shaft, (line.taken * leverage - load) * shaft_give, spin)
    line.slip = engine.speed - shaft.speed * box.reduction
    return delivered
