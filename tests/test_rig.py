"""The controller and the emulated rig on a simulated clock, judged by what the devices did."""

import math

import numpy as np
import pytest
from rehearsals import assert_stops, legs, lively, on_the_road
from scenarios import RIGS, scenario, synthetic

from jounce.core.constants import Selector
from jounce.core.records import words
from jounce.core.spatial import NULL
from jounce.drivers.interface import Role
from jounce.drivers.modbus.plc import Closed
from jounce.rt.derating import for_commissioning
from jounce.rt.messages import read_note
from jounce.rt.proving import judge
from jounce.rt.proving.rehearsal import rehearse
from jounce.rt.proving.track import MOVERS
from jounce.rt.proving.wire import Trouble
from jounce.rt.states import Command, Fault, State
from jounce.rt.wiring import load_wired_rig

PARK = -0.2


def targets(rig):
    return [servo.target for servo in rig.devices[Role.BASE].servos]


def note(rig, role):
    return read_note(rig.memory.buses.read_only.stations[role])


@pytest.mark.parametrize("name", RIGS)
def test_nothing_moves_or_powers_up_until_armed(name):
    rig = on_the_road(rig=name)
    rig.command(Command.ARM)  # too early to count: the devices are not ready
    rig.run(3)
    assert rig.frame.inputs.is_ready
    assert rig.world.ticks == 0
    assert not list(judge.unbidden_motion(rig, len(rig.track)))


def test_a_ride_rises_follows_parks_and_powers_down():
    rig, rows = on_the_road(scenario(synthetic("d"), duration=4)), []
    rig.get_ready()
    rig.command(Command.ARM)
    rig.run(14, lambda: rows.append([rig.state, *rig.frame.legs, *rig.frame.inputs.legs]))
    state, commanded, measured = np.split(np.array(rows)[100:], [1, 7], axis=1)
    order = [State.ARMING, State.RUNNING, State.PARKING, State.STANDBY]
    assert list(dict.fromkeys(state[:, 0])) == order
    assert commanded[state[:, 0] == State.RUNNING].std() > 0.004
    assert np.abs(commanded[:-15] - measured[15:]).max() < 0.001
    assert legs(rig)[-1] == pytest.approx(PARK, abs=1e-4)
    assert not rig.faults
    wheel = rig.devices[Role.WHEEL]
    assert wheel.angle == wheel.witness.peaks["torque"] == 0
    assert_stops(rig, 0.1)


def test_the_bus_sends_what_the_loop_computed():
    rig = lively()
    rig.cue = lambda time: NULL._replace(linear=(0, 0, 0.2 * math.sin(9 * time)))  # too much
    for _ in range(1000):
        rig.run(0.001)
        if rig.buses["base"].next_due(rig.now - 1) == rig.now:
            computed = list(rig.world.outputs.limiters.base.position)[:6]
            assert targets(rig) == pytest.approx(computed, abs=6e-7)
    assert rig.frame.base_share < 1


def test_a_start_is_seeded_from_wherever_the_actuators_are():
    rig = on_the_road(rig="emulated-moog")
    for servo, position in zip(rig.devices[Role.TABLE].servos, (0.04, -0.03, 0.01), strict=True):
        servo.position = position
    rig.start()
    assert np.abs(np.diff(rig.track.positions(Role.TABLE)[:2000], axis=0)).max() * 1000 < 0.06
    assert np.abs(np.diff(legs(rig)[:2000], axis=0)).max() * 1000 < 0.16
    assert np.abs(rig.track.positions(Role.TABLE)[-1]).max() < 0.01


def test_a_stop_while_rising_turns_round_gently():
    rig = on_the_road()
    rig.get_ready()
    rig.command(Command.ARM)
    rig.run(1.6)
    rig.command(Command.STOP)
    assert_stops(rig, 3.5)
    assert rig.devices[Role.BASE].witness.peaks["acceleration"] < 0.7
    assert legs(rig).max() < -0.07
    assert rig.state == State.STANDBY


@pytest.mark.parametrize("stall", [0.001, 0.007, 0.04, 0.2])
def test_commands_stay_smooth_across_a_stalled_loop(stall):
    rig, history = on_the_road().start(), []
    rig.play(lambda time: NULL._replace(linear=(0, 0, 0.06 * math.sin(5 * time))))
    rig.run(3.2)
    rig.run_until(lambda: abs(math.cos(5 * rig.time)) > 0.97, 2)
    ticks = rig.world.ticks
    rig.frozen.add("loop")
    rig.run(stall, lambda: history.append(targets(rig)))
    rig.frozen.clear()
    rig.run(1, lambda: history.append(targets(rig)))
    assert (rig.state, rig.world.ticks) == (State.RUNNING, ticks + 2000)
    assert not list(judge.broken_limits(rig, set()))
    assert np.abs(np.diff(history[::5], 3, axis=0)).max() * 200**3 <= 400


def test_a_late_bus_starts_again_from_rest():
    rig = on_the_road().start()
    rig.play(lambda time: NULL._replace(linear=(0, 0, 0.06 * math.sin(5 * time))))
    rig.run(3.2)
    rig.run_until(lambda: abs(math.cos(5 * rig.time)) > 0.97, 2)
    before = targets(rig)
    rig.frozen.add("base")
    rig.run(0.05)
    rig.frozen.clear()
    rig.run(0.005)
    assert targets(rig) == pytest.approx(before, abs=1e-5)
    rig.run(1)
    assert rig.state == State.RUNNING


@pytest.mark.parametrize("name", RIGS[:3])
@pytest.mark.parametrize("frozen", ["loop", "table", "plc"])
def test_devices_begin_to_brake_within_two_cycles_after_the_timeout(name, frozen):
    """A steady rise, so that any change of speed is the brake."""
    rig = lively(name)
    rig.cue = lambda time: NULL._replace(linear=(0, 0, -0.1))
    rig.run(2)
    began = rig.time
    rig.cue = lambda time: NULL._replace(linear=(0, 0, 0.08 * (time - began) - 0.1))
    rig.run(1.2)
    rig.frozen.add(frozen)
    period, history = rig.rig.wiring(Role.BASE).period, []
    timeout = rig.rig.timeout("base" if frozen == "loop" else frozen)
    rig.run(
        timeout + 2 * period, lambda: history.append(targets(rig)[2 if "moog" not in name else 5])
    )
    steps = np.diff(list(dict.fromkeys(history)))
    assert steps[-1] < 0.998 * steps[0]


def test_a_bus_that_wakes_from_a_freeze_stays_faulted_and_moves_nothing():
    rig = lively()
    rig.frozen.add("base")
    assert_stops(rig, upset=MOVERS)
    resting = legs(rig)[-1]
    rig.frozen.clear()
    rig.command(Command.ARM)
    assert_stops(rig, 1, upset=MOVERS)
    assert (legs(rig)[-1] == resting).all()
    assert rig.state == State.FAULT


@pytest.mark.parametrize(
    ("interlock", "words"),
    [("EMERGENCY_STOP", "emergency stop"), ("GATE", "gate"), ("BELT", "belt"), ("KEY", "key")],
)
def test_an_interlock_is_a_wait_before_arming_and_a_fault_after(interlock, words):
    rig = on_the_road()
    rig.emulated.plc.closed &= ~Closed[interlock]
    rig.run(1.5)
    rig.command(Command.ARM)
    rig.run(0.2)
    assert words in note(rig, Role.PLC)
    rig.emulated.plc.close_all()
    rig.run(0.5)
    assert (rig.state, rig.faults) == (State.STANDBY, [])
    rig.command(Command.ARM)
    rig.run(1)
    rig.emulated.plc.closed &= ~Closed[interlock]
    assert_stops(rig, upset=MOVERS)
    assert words in " ".join(rig.faults)


def test_a_device_that_is_switched_off_in_standby_is_waited_for():
    rig = on_the_road()
    rig.get_ready()
    rig.wires["base"].disturb(Trouble.CLOSED, 2)
    rig.devices[Role.BASE].reboot()
    rig.run(1.5)
    assert not rig.frame.inputs.is_ready
    assert "link is down" in note(rig, Role.BASE)
    assert (rig.start().state, rig.faults) == (State.RUNNING, [])


def test_a_wrong_scale_is_found_before_anything_is_enabled():
    rig = on_the_road()
    rig.devices[Role.BASE].servos[1].position = 0.9
    assert not rig.get_ready(2)
    assert "leg 2 reads 0.900 m" in note(rig, Role.BASE)


def test_one_wild_position_does_not_become_the_starting_point():
    rig = on_the_road()
    rig.get_ready()
    rig.command(Command.ARM)
    driver = rig.buses["base"].devices[0].driver
    receive = driver.receive

    def garble_the_last_status(message, now):
        if message.id == 0x181 and message.data[0] == 0x27:  # the first that says "enabled"
            message, driver.receive = message._replace(data=message.data[:2] + bytes(4)), receive
        return receive(message, now)

    driver.receive = garble_the_last_status
    rig.run(0.2)
    assert driver.receive == receive
    assert np.ptp(legs(rig)) < 0.001


def test_losing_the_supervisor_parks_first():
    rig = on_the_road().start()
    rig.frozen.add("supervisor")
    assert_stops(rig, 9.5)
    assert (rig.state, rig.frame.fault) == (State.FAULT, Fault.SUPERVISOR_SILENT)
    assert legs(rig)[-1] == pytest.approx(PARK, abs=1e-4)


def test_a_torn_set_point_is_never_used():
    rig = on_the_road().start()
    ring, guard = rig.memory.loop.writable.set_points, rig.buses["base"].guard
    while rig.buses["base"].next_due(rig.now) - rig.now != 500_000:
        rig.tick()
    for sequence in range(ring.head - 8, ring.head + 1):
        words(ring.slots[sequence % 256].base)[0] ^= 1 << 62
    rig.tick()
    computed = rig.world.outputs.limiters.base
    assert abs(guard.limiters.base.position[0] - computed.position[0]) < 2e-6
    assert guard.limiters.base.rest[0] == pytest.approx(computed.rest[0], abs=2e-4)


def test_a_bus_limits_what_a_loop_gone_wrong_sends():
    rig = lively()
    loop = rig.world.outputs.limiters
    for limiter in loop.base, loop.table:
        limiter.max_cab_speed = limiter.soft_limit = limiter.max_speed = 9.0
    rig.world.outputs.ride_speed, loop.wheel.max_torque, loop.wheel.slew = 9.0, 99.0, 1e5
    rig.world.outputs.feel.felt_share = 20.0
    rig.cue = lambda time: NULL._replace(linear=(0, 0, math.copysign(0.6, math.sin(3 * time))))
    rig.run(2.5)
    assert np.abs(legs(rig)).max() > 0.2
    assert not list(judge.broken_limits(rig, set()))


def test_a_person_drives_with_the_wheel_pedals_and_gear_lever():
    rig = on_the_road({**scenario(), "driver": "cab"}, "emulated-servo").start()
    pedals, wheel, vehicle = (
        rig.devices[Role.PEDALS].values,
        rig.devices[Role.WHEEL],
        rig.frame.vehicle,
    )
    pedals["gear"] = Selector.NEUTRAL
    rig.run(0.2)
    pedals["throttle"] = 0.7
    rig.run(1)
    assert abs(vehicle.velocity.x) < 1e-3
    pedals["gear"], wheel.hands = Selector.DRIVE, 3.0
    rig.run(6)
    assert vehicle.velocity.x > 5
    assert vehicle.spin.z > 0.05
    assert wheel.torque == pytest.approx(-3, abs=0.5)
    pedals |= {"throttle": 0, "brake": 0.6}
    rig.run(4)
    assert abs(vehicle.velocity.x) < 0.05
    pedals |= {"throttle": 0.5, "brake": 0, "gear": Selector.REVERSE}
    rig.run(2)
    assert vehicle.velocity.x < -0.5
    pedals["gear"] = Selector.PARK
    rig.run(2)
    assert abs(vehicle.velocity.x) < 0.05
    assert not list(judge.broken_limits(rig, set()))


def test_a_rig_may_have_only_a_base_and_a_plc(rig_file):
    for key in ("table", "wheel", "pedals"):
        del rig_file[key]
    del rig_file["buses"]["table"], rig_file["buses"]["cab"]
    assert legs(on_the_road(rig=rig_file).start())[-500:].std() > 0.002


def test_commissioning_limits_are_low_whatever_the_cue(rig_file):
    rig_file["wheel"]["limits"]["torque"], rig_file["cab"]["acceleration"] = 25, 20
    rig_file["wheel"]["end_stop"] = 0.5
    rig = rehearse(for_commissioning(load_wired_rig(rig_file))).start()
    rig.cue = lambda time: NULL._replace(linear=(0, 0, math.copysign(1, math.sin(6 * time))))
    rig.run(3)
    samples = {role: rig.track.positions(role)[::20] for role in MOVERS}
    assert 0.5 < judge.cab_peak(rig.rig, samples, 2, 0.02) <= 2.5
    assert 1 < np.abs(rig.track.torques).max() <= 2.001


def test_a_shaker_plays_the_strength_and_pitch_of_the_vibration():
    rig = lively("emulated-serial")
    rig.cue = lambda time: NULL._replace(linear=(0, 0, 0.0002 * math.sin(math.tau * 15 * time)))
    rig.run(3)
    limited = []
    rig.run(1, lambda: limited.append(rig.world.outputs.limiters.table.position[0]))
    played = rig.track.positions(Role.TABLE)[-1000:, 0]
    assert np.abs(np.fft.rfft(played)).argmax() == 15
    assert played.std() == pytest.approx(np.std(limited), rel=0.05)
    assert played.std() > 1e-4
