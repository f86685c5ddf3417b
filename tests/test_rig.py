"""The controller and the emulated rig on a simulated clock, judged by what the devices did."""

import math

import numpy as np
import pytest
from scenarios import scenario, synthetic
from simulated_rig import SimulatedRig

from jounce.core.kernel import kernel
from jounce.core.records import words
from jounce.drivers.canopen import PDO, Control, DriveState
from jounce.rt.messages import Cue
from jounce.rt.ring import publish
from jounce.rt.states import Command, CueSource, Fault, Role, State

PARK = -0.2


@kernel
def post(ring, message, now):
    publish(ring, message, now)


def assert_within_limits(rig):
    for device, limits in [
        (rig.base, (0.25, 0.6, 7)),
        (rig.table, (0.05, 0.35, 15)),
        (rig.wheel, (8, 200.01)),
    ]:
        assert all(
            peak <= limit for peak, limit in zip(device.witness.peaks.values(), limits, strict=True)
        )
    legs = rig.history("legs")
    assert np.abs(legs).max() <= 0.25
    assert np.abs(np.diff(legs, axis=0)).max() * 1000 <= 0.6


def assert_stopped(rig, seconds=2.0):
    rig.run(seconds)
    assert rig.emulated.is_still
    assert rig.wheel.torque == 0
    assert_within_limits(rig)


def heaving():
    """A rig whose legs are moving at about 0.4 m/s, under a cue from the mailbox."""
    rig, cue = SimulatedRig().start(), Cue()

    def feed():
        cue.pose = ((0, 0, 0), (0, 0, 0.1 * math.sin(rig.now * 1e-9 * 5)))
        post(rig.memory.supervisor.writable.cues, cue, rig.now)

    rig.order.cue_source = CueSource.MAILBOX
    rig.run(3.2, feed)
    while abs(rig.base.drives[0].servo.speed) < 0.33:
        rig.run(0.001, feed)
    return rig, feed


def test_nothing_moves_or_powers_up_until_armed():
    rig = SimulatedRig()
    rig.command(Command.ARM)  # too early to count: the devices are not ready
    rig.run(3)
    assert rig.frame.inputs.is_ready
    assert rig.world.ticks == rig.base.witness.count == rig.table.witness.count == 0
    assert np.ptp(rig.history("legs")) == 0


def test_a_ride_rises_follows_parks_and_powers_down():
    rig, commands = SimulatedRig(scenario(synthetic("d"), duration=4)), []
    rig.run(0.6)
    rig.command(Command.ARM)
    rig.run(14, lambda: commands.append([rig.frame.state, *rig.frame.legs, *rig.frame.inputs.legs]))
    state, commanded, measured = np.split(np.array(commands)[100:], [1, 7], axis=1)
    assert list(dict.fromkeys(state[:, 0])) == [
        State.ARMING,
        State.RUNNING,
        State.PARKING,
        State.STANDBY,
    ]
    assert commanded[state[:, 0] == State.RUNNING].std() > 0.004
    assert np.abs(commanded[:-15] - measured[15:]).max() < 0.001
    assert rig.history("legs")[-1] == pytest.approx(PARK, abs=1e-4)
    assert all(bus.is_finished and not bus.guard.watch.fault for bus in rig.buses.values())
    assert rig.wheel.angle == rig.wheel.witness.peaks["torque"] == 0
    assert_stopped(rig, 0.1)


def test_the_bus_sends_what_the_loop_computed():
    rig = SimulatedRig().start()
    for _ in range(400):
        rig._tick()
        if rig.buses["base"].next_due(rig.now - 1) == rig.now:
            computed = list(rig.world.outputs.limiters.base.position)[:6]
            assert rig.history("targets")[-1] == pytest.approx(computed, abs=6e-7)


def test_a_start_is_seeded_from_wherever_the_legs_are():
    rig, start = SimulatedRig(), [0.1, -0.248, 0.03, -0.1, -0.2, 0.0]
    for drive, position in zip(rig.base.drives, start, strict=True):
        drive.servo.position = position
    rig.start()
    assert np.abs(np.diff(rig.history("legs")[:3500], axis=0)).max() * 1000 < 0.16
    rig.command(Command.STOP)
    assert_stopped(rig, 6.5)
    assert rig.history("legs")[-1] == pytest.approx(PARK, abs=1e-4)


def test_a_stop_while_rising_turns_round_gently():
    rig = SimulatedRig()
    rig.run(0.6)
    rig.command(Command.ARM)
    rig.run(1.6)
    rig.command(Command.STOP)
    assert_stopped(rig, 3)
    assert rig.base.witness.peaks["acceleration"] < 0.7
    assert rig.history("legs").max() < -0.07
    assert rig.frame.state == State.STANDBY


@pytest.mark.parametrize("stall", [0.001, 0.007, 0.04, 0.2])
def test_commands_stay_smooth_across_a_stalled_loop(stall):
    rig, feed = heaving()
    ticks = rig.world.ticks
    rig.frozen.add("loop")
    rig.run(stall, feed)
    rig.frozen.clear()
    rig.run(1, feed)
    assert (rig.frame.state, rig.world.ticks) == (State.RUNNING, ticks + 2000)
    assert_within_limits(rig)
    assert np.abs(np.diff(rig.history("targets"), 3, axis=0)[200:]).max() * 200**3 <= 400


def test_a_late_bus_does_not_jump_to_catch_up():
    rig, feed = heaving()
    rig.frozen.add("base")
    rig.run(0.03, feed)
    rig.frozen.clear()
    rig.run(1, feed)
    assert rig.frame.state == State.RUNNING
    assert rig.base.witness.peaks["speed"] <= 0.6
    assert rig.base.witness.peaks["acceleration"] <= 7


def test_when_the_loop_dies_everything_brakes_and_stays_stopped():
    rig, _ = heaving()
    rig.frozen.add("loop")
    assert_stopped(rig, 1.5)
    assert {bus.guard.watch.fault for bus in rig.buses.values()} == {Fault.LOOP_SILENT}
    assert not rig.plc.has_tripped
    resting = rig.history("legs")[-1]
    rig.frozen.clear()
    rig.command(Command.ARM)
    rig.run(1)
    assert rig.frame.state == State.FAULT
    assert (rig.history("legs")[-1] == resting).all()


@pytest.mark.parametrize(
    ("bus", "role"),
    [("base", Role.BASE), ("table", Role.TABLE), ("cab", Role.WHEEL), ("plc", Role.PLC)],
)
def test_when_a_bus_dies_every_device_stops(bus, role):
    rig, feed = heaving()
    rig.frozen.add(bus)
    rig.run(0.4, feed)
    assert (rig.frame.state, rig.frame.fault, rig.frame.device) == (
        State.FAULT,
        Fault.BUS_SILENT,
        role,
    )
    assert_stopped(rig)
    resting = rig.history("legs")[-1]
    rig.frozen.clear()  # it was only frozen
    rig.run(1)
    assert rig.emulated.is_still
    assert (rig.history("legs")[-1] == resting).all()


def open_interlock(rig):
    rig.plc.interlocks &= ~1


def break_pedal_wire(rig):
    rig.pedals.throttle = 1.15


def unplug_wheel(rig):
    rig.wires["cab"].is_cut = True


def overheat_wheel(rig):
    rig.wheel.errors = 0x40000


def jam_leg(rig):
    rig.base.drives[4].servo._max_acceleration = 1e-9
    rig.base.drives[4].servo.speed = 0.0


@pytest.mark.parametrize(
    ("inject", "role", "words"),
    [
        (open_interlock, Role.PLC, "emergency stop"),
        (break_pedal_wire, Role.PEDALS, "throttle reads"),
        (unplug_wheel, Role.WHEEL, "link is down"),
        (overheat_wheel, Role.WHEEL, "0x40000"),
        (jam_leg, Role.BASE, "drive 5 is"),
    ],
)
def test_a_fault_on_one_device_stops_all(inject, role, words):
    rig, feed = heaving()
    inject(rig)
    rig.run(0.3, feed)
    assert rig.frame.state == State.FAULT
    assert words in rig.note(role)
    assert_stopped(rig)


def test_a_drive_that_quick_stops_is_not_restarted():
    rig, feed = heaving()
    rig.base.drives[2].state = DriveState.QUICK_STOPPING
    rig.wires["base"].log.clear()
    rig.run(0.1, feed)
    assert "drive 3 left its enabled state" in rig.note(Role.BASE)
    assert_stopped(rig)
    controls = [PDO.unpack(frame.data)[0] for frame in rig.wires["base"].log if frame.id == 0x203]
    assert Control.ENABLE not in controls[2:]


def test_an_open_gate_delays_arming_without_a_fault():
    rig = SimulatedRig()
    rig.plc.interlocks &= ~2
    rig.run(1)
    rig.command(Command.ARM)
    rig.run(0.5)
    assert (rig.frame.state, rig.note(Role.PLC)) == (State.STANDBY, "the PLC: the gate is open")
    rig.plc.interlocks |= 2
    rig.run(0.5)
    assert rig.frame.state == State.STANDBY
    rig.start()


def test_a_drive_that_never_enables_is_a_fault_and_nothing_moves():
    rig = SimulatedRig()
    rig.run(0.6)
    on_sync = rig.base.drives[0].on_sync
    rig.base.drives[0].on_sync = lambda has_power: on_sync(False)
    rig.command(Command.ARM)
    assert_stopped(rig, 4)
    assert (rig.frame.fault, rig.frame.device) == (Fault.NOT_ENABLED, Role.BASE)
    assert np.ptp(rig.history("legs")) < 1e-9


def test_losing_the_supervisor_parks_first():
    rig = SimulatedRig().start()
    rig.frozen.add("supervisor")
    assert_stopped(rig, 9.5)
    assert (rig.frame.state, rig.frame.fault) == (State.FAULT, Fault.SUPERVISOR_SILENT)
    assert rig.history("legs")[-1] == pytest.approx(PARK, abs=1e-4)


def test_a_mailbox_that_goes_quiet_parks_first():
    rig, _ = heaving()
    assert_stopped(rig, 6.5)
    assert rig.frame.fault == Fault.BAD_CUE
    assert rig.history("legs")[-1] == pytest.approx(PARK, abs=1e-4)


def test_a_torn_set_point_is_never_used():
    rig = SimulatedRig().start()
    ring, guard = rig.memory.loop.writable.set_points, rig.buses["base"].guard
    while rig.buses["base"].next_due(rig.now) - rig.now != 500_000:
        rig._tick()
    for sequence in range(ring.head - 8, ring.head + 1):
        words(ring.slots[sequence % 256].base)[0] ^= 1 << 62
    rig._tick()
    assert abs(guard.limiters.base.position[0] - rig.world.outputs.limiters.base.position[0]) < 2e-6
    assert guard.limiters.base.rest[0] == pytest.approx(
        rig.world.outputs.limiters.base.rest[0], abs=2e-4
    )


def test_a_person_drives_with_the_wheel_and_pedals():
    rig = SimulatedRig({**scenario(), "driver": "cab"}).start()
    assert abs(rig.frame.vehicle.velocity.x) < 1e-3
    rig.pedals.throttle, rig.wheel.hands = 0.7, 3.0
    rig.run(6)
    assert rig.frame.vehicle.velocity.x > 5
    assert rig.frame.vehicle.spin.z > 0.05
    assert rig.wheel.torque == pytest.approx(-3, abs=0.5)
    rig.pedals.throttle, rig.pedals.brake = 0, 0.6
    rig.run(4)
    assert abs(rig.frame.vehicle.velocity.x) < 0.05
    assert_within_limits(rig)


@pytest.mark.parametrize("speed", [0, 8, 25])
def test_a_released_wheel_settles(speed):
    rig = SimulatedRig({**scenario(), "driver": {"speed": speed, "steering": "cab"}}).start()
    rig.wheel.hands, angles = 2.5, []
    rig.run(0.7)
    turned, rig.wheel.hands = rig.wheel.angle, 0.0
    rig.run(6, lambda: angles.append(rig.wheel.angle))
    assert turned > 0.1
    assert np.ptp(angles[-1000:]) < 0.02
    assert abs(angles[-1]) < turned / 2
    assert rig.frame.vehicle.velocity.x == pytest.approx(speed, abs=0.1)


def test_a_rig_may_have_only_a_base_and_a_plc(rig_file):
    for key in ("table", "wheel", "pedals"):
        del rig_file[key]
    del rig_file["buses"]["table"], rig_file["buses"]["cab"]
    rig = SimulatedRig(rig=rig_file).start()
    assert rig.history("legs")[-500:].std() > 0.002
