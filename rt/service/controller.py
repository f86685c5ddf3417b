"""The supervisor: it starts the other processes, takes commands, and sees that everything ends."""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from jounce.core.constants import TICK_RATE
from jounce.core.errors import InputError, RefusedError
from jounce.core.places import data_folder
from jounce.rt.derating import for_commissioning, for_recovery
from jounce.rt.frame import chosen_columns
from jounce.rt.service import host
from jounce.rt.service.crew import Crew
from jounce.rt.service.dose_watch import DoseWatch
from jounce.rt.service.emulator import Emulation
from jounce.rt.service.ownership import Claims
from jounce.rt.service.recorder import Job
from jounce.rt.service.ride import START_UP, Ride, load_kernels
from jounce.rt.service.riders import UNNAMED, Ledger, rider_key
from jounce.rt.service.store import Store
from jounce.rt.states import Command, Fault, State
from jounce.rt.tick import World
from jounce.rt.world import Setup, build_world

PERIOD = 0.05  # s between the supervisor's heartbeats
READY_TIME = 5.0  # s for healthy devices to be ready, besides their own time to settle
OPEN_ENDED = 1800.0  # s of recording that must fit the disk, for a ride with no set length
NEEDS_REAL_TIME = "a real rig needs real-time priority; grant this user rtprio 80"

_USUAL_CAUSES = {
    State.RUNNING: "the cab has risen",
    State.RECOVERING: "the base is enabled",
    State.PARKING: "the ride has run its course",
    State.STANDBY: "the ride is over",
}


class Controller:
    """One rig, owned. It does its work for as long as `attend` is called."""

    ride: Ride  # the present one, or the last

    def __init__(self, setup: Setup, tell: Callable[[str], None], *, keeps_records: bool) -> None:
        """Check, compile and settle. Nothing is started yet.

        Only an emulated ride that nobody `keeps_records` of may do without the data folder.
        """
        rig = self._filed_rig = setup.rig
        self.setup = replace(setup, rig=rig if rig.emulated else for_commissioning(rig))
        try:
            self.store = Store(data_folder() / "emulated" if rig.emulated else data_folder())
        except InputError as error:
            if keeps_records or not rig.emulated:
                raise
            tell(f"This ride's log will not be kept. {error}")
            self._scratch = TemporaryDirectory(prefix="jounce-")
            self.store = Store(Path(self._scratch.name))
        self.emulation = Emulation(rig, host.cores_for(rig).others, tell) if rig.emulated else None
        self.state, self.faults = State.STANDBY, list[str]()
        self.dose: DoseWatch | None = None  # None with nobody aboard
        self.is_over = True  # the ride's processes have ended
        self.pause: Callable[[float], None] = time.sleep  # while it waits, where one can listen
        self._tell, self._claims, self._world = tell, Claims(), _build(self.setup)
        self._cause = ""  # of the next change of state
        self._stop_cause, self._ride_faults = "", set[str]()
        self._has_begun = False
        self.stops = 0  # asked for so far, so that a stop can overtake a slower command

    @contextmanager
    def running(self) -> Iterator[None]:
        """Whatever goes wrong inside, a sound rig still parks."""
        with ExitStack() as stack:
            stack.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
            stack.callback(self._claims.release)
            if self.emulation:
                stack.callback(self.emulation.end)
            self._start(is_recovery=False)
            self.store.log("start", scenario=self.setup.name, pid=os.getpid())
            stack.callback(self.store.log, "exit")
            stack.callback(self.shut_down)
            if self.ride.missing:
                self._tell(host.advice(self.ride.missing))
            yield

    def attend(self) -> None:
        """Give the heartbeat, and follow the ride. Call this every PERIOD."""
        if self.is_over:
            return
        ride = self.ride
        ride.crew.send(Command.NONE)
        has_ended = not ride.loop.is_alive or ride.is_loop_lost
        states = list(ride.new_states())
        self._note_faults()
        for state in states:
            if state != State.STANDBY:  # which begins only when another ride is ready
                self._enter(state)
        self._judge_dose()
        if has_ended:
            self._finish_ride()

    def wait_until(self, condition: Callable[[], object], timeout: float) -> bool:
        """Attend meanwhile. It gives up early if the ride ends."""
        deadline = time.monotonic() + timeout
        self.attend()
        while not (condition() or self.is_over) and time.monotonic() < deadline:
            self.pause(PERIOD)
            self.attend()
        return bool(condition())

    def waiting_for(self) -> list[str]:
        """Why it would not start to move now."""
        if self.is_over:
            return self.faults[-1:] or ["the next ride is being set up"]
        if host.REAL_TIME in self.ride.missing and not self._filed_rig.emulated:
            return [NEEDS_REAL_TIME]
        return self.ride.crew.waiting_for()

    def wait_until_ready(self) -> bool:
        rig, stops = self.ride.crew.rig, self.stops
        settling = max(spec.settling_time(rig.wiring(role)) for role, spec in rig.devices())
        self.wait_until(lambda: not self.waiting_for() or self.stops > stops, READY_TIME + settling)
        return not self.waiting_for() and self.stops == stops

    # Commands. Each raises RefusedError, having moved nothing, if it cannot be done.

    def arm(self, job: Job, by: str, *, is_occupied: bool = True, needs_room: bool = False) -> None:
        self._require("arm", State.STANDBY)
        rider = None if job.rider is None else rider_key(job.rider)
        if rider and not is_occupied:
            raise InputError("an unoccupied cab has no rider; give only one of the two")
        if is_occupied and not self._filed_rig.emulated:
            rider = rider or UNNAMED
        ledger, limits = Ledger(self.store.doses), self.setup.rig.dose
        dose = DoseWatch(limits, ledger, rider) if is_occupied else None
        self.store.require_room(self._recording_size() if needs_room else 0)
        self._begin(Command.ARM, job._replace(rider=rider), f"armed by {by}")
        self.dose = dose

    def stop(self, cause: str) -> None:
        """Park, or halt a recovery."""
        self.stops += 1
        if self._has_begun and not self.is_over:
            self.ride.crew.send(Command.STOP)
            if self.state not in (State.PARKING, State.FAULT):
                self._stop_cause = self._stop_cause or cause

    def reset(self, by: str) -> None:
        """Start afresh, unpowered. The fault stays unless every device is healthy."""
        if self.state != State.STANDBY:
            self._require("reset", State.FAULT)
            self._restart("reset", is_recovery=False)
            self.faults, self._cause = [], f"reset by {by}"
            self._enter(State.STANDBY)

    def recover(self, by: str) -> None:
        """Lower the cab at creep speed. A fault stays latched."""
        self._require("recover", State.FAULT, State.STANDBY)
        self._restart("recover", is_recovery=True)
        if self.setup.rig.base.device.parks_itself:  # and has done so, now that it is ready
            self._end_ride()
            return
        with suppress(RefusedError):  # a full disk must not strand the rider
            self.store.require_room(0)
        self._begin(Command.RECOVER, Job(), f"recovery by {by}")

    def load(self, source: str, by: str) -> None:
        """Change the scenario. A bad one leaves the present one in place."""
        self._require("load", State.STANDBY, State.FAULT)
        self._end_ride()  # a large file would hold up the heartbeat

        def prepared() -> tuple[Setup, World]:
            setup = Setup.load(source, self.setup.rig)
            return setup, _build(setup)

        with ThreadPoolExecutor(1) as thread:  # so that status is still answered
            loading = thread.submit(prepared)
            while not loading.done():
                self.pause(PERIOD)
        try:
            self.setup, self._world = loading.result()
        except InputError:
            raise
        except Exception as error:  # whatever it is, the rig still needs its controller
            raise RefusedError(f"{source}: could not be loaded: {error!r}") from None
        self.store.log("load", scenario=self.setup.name, by=by)

    def stand_by(self) -> None:
        """Make ready for another ride, if the last one ended well."""
        if not self.is_over or self.faults:
            return
        try:
            if self.ride.crew.has_ended:
                self._start(is_recovery=False)
                self.wait_until_ready()
            else:
                self._start_ride(self.ride.crew, self.setup, self._world)
                self.wait_until(lambda: not self.waiting_for(), 1.0)
        except RefusedError as error:
            self._note_fault(str(error))
        self._enter(State.FAULT if self.faults else State.STANDBY)

    def shut_down(self) -> None:
        self.stop("the controller is shutting down")
        self._end_ride()
        self.ride.crew.end()
        self._enter(State.FAULT if self.faults else State.STANDBY)

    def _require(self, verb: str, *states: State) -> None:
        if self.state not in states:
            reason = f" ({self.faults[0]}); reset it first" if self.state == State.FAULT else ""
            raise RefusedError(f"cannot {verb}: the state is {self.state.name.lower()}{reason}")

    def _recording_size(self) -> float:
        """In bytes, before compression, and with raising and parking."""
        columns = chosen_columns(self.setup.columns(with_clock=True), self.setup.scenario.record)
        return 8 * len(columns) * TICK_RATE * ((self.setup.duration or OPEN_ENDED) + 30)

    # Starting and ending.

    def _start(self, *, is_recovery: bool) -> None:
        links = {name: bus.link for name, bus in self._filed_rig.buses.items()}
        links = self.emulation.links() if self.emulation else links
        for link in links.values():
            self._claims.take(link.identity, "or use another wire")
        setup, world = self.setup, self._world
        if is_recovery:
            setup = replace(setup, rig=for_recovery(setup.rig))
            world = build_world(setup, is_raised=False)
        crew = Crew(setup.rig, links, is_recovery=is_recovery)
        os.sched_setaffinity(0, crew.cores.others)
        self._start_ride(crew, setup, world)

    def _start_ride(self, crew: Crew, setup: Setup, world: World) -> None:
        self.ride = Ride(crew, self.store, setup, world)
        self.is_over = self._has_begun = False
        self.dose, self._stop_cause, self._ride_faults = None, "", set()
        self.wait_until(lambda: self.ride.is_up, START_UP)

    def _restart(self, verb: str, *, is_recovery: bool) -> None:
        stops = self.stops
        self._end_ride()
        self.ride.crew.end()
        self._start(is_recovery=is_recovery)
        if self.stops > stops or not self.wait_until_ready():
            reasons = "it was stopped" if self.stops > stops else "; ".join(self.waiting_for())
            self._end_ride()
            raise RefusedError(f"cannot {verb}: {reasons}")

    def _begin(self, command: Command, job: Job, cause: str) -> None:
        ride, stops = self.ride, self.stops
        if waiting_for := self.waiting_for():
            raise RefusedError(f"the rig is not ready: {'; '.join(waiting_for)}")
        problem = ride.start_recording(job._replace(started=time.time()))
        self.pause(0)
        if not problem and self.stops == stops:
            self._cause, self._has_begun = cause, True
            ride.crew.send(command)
            if self.wait_until(lambda: ride.tally.ticks, 1.0):
                return
        self._end_ride()  # so that the command cannot act later
        self._cause = ""
        reason = problem or "it was stopped, or a device was no longer ready"
        raise RefusedError(f"the rig did not start: {reason}")

    def _end_ride(self) -> None:
        while not self.is_over:
            self.ride.crew.send(Command.STOP)
            self.wait_until(lambda: False, PERIOD)

    def _finish_ride(self) -> None:
        ride, self.is_over = self.ride, True
        ride.end()
        self._note_faults()
        if self.faults or ride.crew.is_recovery:
            ride.crew.end()
            self._note_faults()
        if self.faults:
            self._enter(State.FAULT)

    # Following a ride.

    def _note_faults(self) -> None:
        causes, emulator = self.ride.faults(), self.emulation and self.emulation.child
        if emulator and not emulator.is_alive:
            causes.insert(0, "the emulator's process stopped")
        for cause in causes:
            if cause not in self._ride_faults:
                self._note_fault(cause)
        if causes and not self._has_begun:
            self.ride.crew.send(Command.STOP)  # in standby, the loop sees nothing wrong

    def _note_fault(self, cause: str) -> None:
        self._cause = self._cause if self._ride_faults else cause
        self._ride_faults.add(cause)
        self.faults += [cause] * (cause not in self.faults)
        self.store.log("fault", cause=cause, ride_time=self.ride.tally.now("time"))

    def _enter(self, state: State) -> None:
        if state != self.state:
            self.store.log("state", state=state.name.lower(), cause=self._cause or self._why(state))
            self.state, self._cause = state, ""

    def _why(self, state: State) -> str:
        if state == State.FAULT:
            return self.faults[0]
        if state == State.PARKING and (self._stop_cause or self.ride.crew.is_recovery):
            return self._stop_cause or "the cab is down"
        return _USUAL_CAUSES.get(state, "")

    def _judge_dose(self) -> None:
        if not self.dose:
            return
        for warning in self.dose.update(self.ride.tally):
            self._tell(f"Warning: {warning}.")
            self.store.log("warning", cause=warning, rider=self.ride.job.rider)
        if self.dose.beyond("limit") and not self.ride.crew.order.fault and self.ride.loop.is_alive:
            self.ride.crew.order.fault = Fault.DOSE_LIMIT


def _build(setup: Setup) -> World:
    driver, rig = setup.scenario.driver, setup.rig
    if (driver.steering == "cab" and not rig.wheel) or (driver.speed == "cab" and not rig.pedals):
        raise InputError(
            f"{setup.name}: driver: the rig has no wheel or pedals to drive with; add them"
        )
    if setup.scenario.integrator != "leapfrog":
        raise InputError(f"{setup.name}: integrator: is only for `jounce simulate`; remove it")
    if setup.ground.source.pager:
        setup.ground.source.pager.share()
    world = build_world(setup, is_raised=False)
    load_kernels(rig, world)
    return world
