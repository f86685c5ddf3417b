"""The tick: half a millisecond of driver, vehicle, cueing and limiter.

It reads `frame.inputs` and nothing else from outside, so the real-time loop, `simulate` and
`replay` all run this same code and get the same bits.
"""

import math

from jounce.core.constants import GRAVITY, TICK, TICK_RATE
from jounce.core.kernel import inline, kernel
from jounce.core.lanes import clamp
from jounce.core.records import Record
from jounce.core.spatial import NULL, Spatial, power
from jounce.core.stage import Stage, run_stage
from jounce.core.vectors import Z_AXIS, ZERO
from jounce.models.autopilot import Autopilot, drive
from jounce.models.motion.washout import CuePort
from jounce.models.script import Script, set_pace, take_over
from jounce.models.vehicle.port import Condition, Controls, VehiclePort
from jounce.rt import outputs
from jounce.rt.frame import Frame, Inputs
from jounce.rt.limiters import are_at_rest
from jounce.rt.outputs import Outputs
from jounce.rt.sequencer import Sequencer, park, sequence, trip
from jounce.rt.states import CueSource, Fault, State
from jounce.rt.steering import expected_angle
from jounce.terrain.locator import Locator, locate
from jounce.terrain.tiles import Window, is_loaded_around

LINGER = 2.0  # s at a standstill at the road's end before a run with no duration ends
WILDEST_CUE = 10.0  # m and rad


class World(Record):
    duration: int  # ticks of driving; 0 for no limit
    ends_on_arrival: bool  # and then the duration is only a bound, which it is a fault to reach
    ticks: int
    driven: int  # ticks
    stood: float  # s at the road's end
    is_over: bool  # the scenario has run its course
    sequencer: Sequencer
    window: Window
    locator: Locator
    autopilot: Autopilot
    has_path: bool  # of the driver's own, which then stands for the road in the channels
    script: Script
    vehicle: Stage[VehiclePort]
    vehicle_port: VehiclePort
    cueing: Stage[CuePort]
    cue_port: CuePort
    last_good_cue: Spatial
    outputs: Outputs
    frame: Frame


@kernel
def tick(world: World) -> bool:
    """Return whether there is a new frame. In standby no time passes."""
    sequencer, frame = world.sequencer, world.frame
    was_idle = sequencer.state == State.STANDBY
    # Until the devices are enabled they may be moving by themselves, to home for instance.
    is_unseeded = was_idle or (sequencer.state == State.ARMING and not sequencer.has_enabled)
    if world.is_over:
        park(sequencer)
    sequence(sequencer, frame.inputs, are_at_rest(world.outputs.limiters))
    if was_idle and sequencer.state == State.STANDBY:
        return False
    if is_unseeded:
        outputs.start_from_measured(world.outputs, frame)

    pose = NULL
    if sequencer.state == State.RUNNING or (sequencer.state == State.PARKING and world.driven):
        _drive(world)
        pose = _cue(world)
    outputs.move(world.outputs, sequencer, pose)
    outputs.feed_back_steering(world.outputs, sequencer, frame)

    outputs.note_outputs(world.outputs, frame, world.ticks, sequencer.has_enabled)
    frame.time = world.ticks * TICK
    frame.state, frame.fault, frame.device = sequencer.state, sequencer.fault, sequencer.device
    world.ticks += 1
    return True


@inline
def has_ground(world: World) -> bool:
    """Whether the next tick will find every tile that it may ask for."""
    position = world.vehicle_port.state.position
    is_moving = world.vehicle_port.condition == Condition.SOUND
    return not is_moving or is_loaded_around(world.window, position.x, position.y)


@inline
def _drive(world: World) -> None:
    """A vehicle that has left the map, rolled, crashed or diverged stays as it last was."""
    port, frame = world.vehicle_port, world.frame
    if port.condition != Condition.SOUND:
        return
    if frame.inputs.is_ground_late:
        port.condition = Condition.OFF_MAP
        trip(world.sequencer, Fault.GROUND_LATE, 0)
        return
    time = world.driven / TICK_RATE  # not times TICK, so that a row at 0.7 s falls on its tick
    set_pace(world.script, world.autopilot, time, port.state.velocity.x)
    drive(world.autopilot, port, port.controls)
    take_over(world.script, time, port.controls)
    _take_pedals(frame.inputs, port.controls)
    if frame.inputs.cab_steering:
        port.controls.steering = expected_angle(world.outputs.feel, frame.inputs)
    run_stage(world.vehicle, port)

    if port.condition == Condition.SOUND:
        frame.controls, frame.vehicle = port.controls, port.state
        locate(world.locator, world.autopilot.route, port.state.position, frame.place)
        if world.has_path:
            frame.place.s, frame.place.offset = world.autopilot.along, world.autopilot.offset
    else:
        trip(world.sequencer, _fault_of(port.condition), 0)
    frame.driven = world.driven * TICK
    world.driven += 1
    world.stood += TICK if world.autopilot.has_arrived and world.ends_on_arrival else 0.0
    world.is_over = world.is_over or world.driven == world.duration or world.stood > LINGER
    if world.driven == world.duration and world.ends_on_arrival and world.stood == 0.0:
        trip(world.sequencer, Fault.STUCK, 0)


@inline
def _take_pedals(inputs: Inputs, controls: Controls) -> None:
    """The levers go with the pedals."""
    if inputs.cab_pedals:
        controls.throttle = clamp(inputs.throttle, 0.0, 1.0)
        controls.brake = clamp(inputs.brake, 0.0, 1.0)
        controls.parking_brake = clamp(inputs.parking_brake, 0.0, 1.0)
        controls.selector, controls.gear = inputs.selector, inputs.gear


@inline
def _fault_of(condition: int) -> Fault:
    if condition == Condition.OFF_MAP:
        return Fault.OFF_MAP
    if condition == Condition.CRASHED:
        return Fault.CRASHED
    return Fault.ROLLED_OVER if condition == Condition.ROLLED_OVER else Fault.DIVERGED


@inline
def _cue(world: World) -> Spatial:
    port, vehicle = world.cue_port, world.vehicle_port
    port.force, port.spin = Z_AXIS * GRAVITY, ZERO
    if vehicle.condition == Condition.SOUND:
        port.force, port.spin = vehicle.state.seat_force, vehicle.state.spin
    run_stage(world.cueing, port)

    is_mailbox = world.sequencer.cue_source == CueSource.MAILBOX
    pose = world.frame.inputs.mailbox if is_mailbox else port.pose
    if math.sqrt(power(pose, pose)) < WILDEST_CUE:
        world.last_good_cue = pose
    else:  # NaN too. Holding the last good pose lets it fade out.
        trip(world.sequencer, Fault.BAD_CUE, 0)
    return world.last_good_cue
