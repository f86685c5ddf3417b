"""What the control socket's requests do, and the two ways of running a controller."""

import os
import pwd
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, Protocol

from jounce.core.errors import InputError, RefusedError, suggest
from jounce.rt.service.control import Desk, Message
from jounce.rt.service.controller import NEEDS_REAL_TIME, PERIOD, Controller
from jounce.rt.service.processes import catching_stop_signals, sleep_for
from jounce.rt.service.recorder import Job
from jounce.rt.service.store import dated_name
from jounce.rt.states import State
from jounce.rt.tally import Tally

ALWAYS = ("status", "stop", "mark")  # taken even while another command is being carried out
WHEN_FREE = ("arm", "reset", "recover", "load")
_MOVING = (State.ARMING, State.RUNNING, State.RECOVERING)


class Operator(Protocol):
    """Whoever is at the terminal of a single ride."""

    def show(self, tally: Tally, waiting_for: list[str]) -> None: ...

    def wants_to_arm(self) -> bool:
        """Asked while a real rig is ready. True only for a fresh, deliberate request."""


def serve(controller: Controller, desk: Desk, on_ready: Callable[[], None]) -> None:
    """Until a signal. It never arms by itself."""
    with _listening(controller, desk) as signals:
        controller.wait_until_ready()
        desk.open()
        on_ready()
        while not signals:
            controller.attend()
            controller.stand_by()
            desk.serve(partial(_answer, controller, is_free=True), PERIOD)


def ride_once(
    controller: Controller, desk: Desk | None, operator: Operator, job: Job, is_occupied: bool
) -> dict[str, Any]:
    """Arm, ride and park, and return the summary."""
    with _listening(controller, desk):
        if desk:
            desk.open()
        if _await_consent(controller, operator):
            controller.arm(job, _name_of(os.getuid()), is_occupied=is_occupied)
            while not controller.is_over:
                operator.show(controller.ride.tally, [])
                controller.wait_until(lambda: False, PERIOD)
        controller.shut_down()
        summary = {**controller.ride.tally.summary(), "faults": controller.faults}
        if controller.dose:  # the rider's whole day
            summary["dose"] = controller.dose.exposure.summary()
        if emulation := controller.emulation:  # a device whose bus was killed stops by itself
            sleep_for(lambda: emulation.state().get("is_still", True))
            summary["emulator"] = emulation.state().get("devices")
        return summary


@contextmanager
def _listening(controller: Controller, desk: Desk | None) -> Iterator[list[bool]]:
    """Yield a list that is empty until a signal has come."""
    signals: list[bool] = []

    def pause(seconds: float) -> None:
        if signals:
            controller.stop("a signal")
        wait(seconds)

    wait = controller.pause
    if desk:
        wait = partial(desk.serve, partial(_answer, controller, is_free=False))
    controller.pause = pause
    with ExitStack() as stack:
        stack.enter_context(catching_stop_signals(lambda: signals.append(True)))
        stack.enter_context(controller.running())
        yield signals


def _await_consent(controller: Controller, operator: Operator) -> bool:
    """An emulated rig needs none. False if the ride is called off first."""
    if NEEDS_REAL_TIME in controller.waiting_for():
        raise InputError(NEEDS_REAL_TIME)
    if controller.emulation:
        is_ready = controller.wait_until_ready() or controller.wait_until_ready()
        if not (is_ready or controller.stops or controller.faults):
            raise RefusedError(f"the rig is not ready: {'; '.join(controller.waiting_for())}")
        return is_ready and not controller.stops
    while not (controller.stops or controller.is_over):
        operator.show(controller.ride.tally, waiting_for := controller.waiting_for())
        if not waiting_for and operator.wants_to_arm():
            return True
        controller.wait_until(lambda: False, PERIOD)
    return False


def _answer(controller: Controller, request: Message, user: int, *, is_free: bool) -> Message:
    command, by = str(request.get("command")), _name_of(user)
    if command not in ALWAYS + WHEN_FREE:
        raise InputError(f"{command[:40]!r} is no command; {suggest(command, ALWAYS + WHEN_FREE)}")
    if command == "stop":
        controller.stop(f"stopped by {by}")
        if is_free:  # so that the answer shows it
            controller.wait_until(lambda: controller.state not in _MOVING, 0.2)
    elif command == "mark":
        ride_time = controller.ride.tally.now("time")
        if not controller.store.log(
            "mark", text=str(request.get("text")), ride_time=ride_time, by=by
        ):
            raise RefusedError(f"{controller.store.events}: cannot be written")
    elif command != "status":
        try:
            if not is_free:
                state = controller.state.name.lower()
                raise RefusedError(f"cannot {command}: the controller is busy, in state {state}")
            _carry_out(controller, command, request, by)
        except (RefusedError, InputError) as error:
            controller.store.log("refusal", command=command, cause=str(error), by=by)
            raise
    return status(controller)


def _carry_out(controller: Controller, command: str, request: Message, by: str) -> None:
    try:
        if command == "arm":
            rider, out = request.get("rider"), controller.store.recordings / dated_name()
            job = Job(rider=None if rider is None else str(rider), out=out)
            controller.arm(
                job, by, is_occupied=request.get("unoccupied") is not True, needs_room=True
            )
        elif command == "load":
            controller.load(str(request.get("scenario")), by)
        elif command == "reset":
            controller.reset(by)
        else:
            controller.recover(by)
    finally:
        controller.stand_by()


def _name_of(user: int) -> str:
    try:
        return pwd.getpwuid(user).pw_name
    except KeyError:
        return f"user {user}"


def status(controller: Controller) -> Message:
    ride, rig, dose = controller.ride, controller.setup.rig, controller.dose
    children = [ride.loop, ride.recorder, ride.loader, *ride.crew.buses.values()]
    if controller.emulation and controller.emulation.child:
        children.append(controller.emulation.child)
    warnings = dose.beyond("action") if dose else []
    if controller.state == State.STANDBY and ride.crew.is_cab_raised:
        warnings.append("the cab is not parked; `jounce ctl recover` lowers it")
    return {
        "state": controller.state.name.lower(),
        "faults": controller.faults,
        "waiting_for": controller.waiting_for() if controller.state == State.STANDBY else [],
        "warnings": warnings,
        "scenario": controller.setup.name,
        "commissioning": not rig.emulated,
        "limits": rig.base.limits.model_dump(),
        "rider": ride.job.rider,
        "dose": dose and dose.exposure.summary(),
        "time": ride.tally.now("scenario.time"),
        "speed": ride.tally.now("vehicle.speed"),
        "stroke": ride.tally.stroke_in_use,
        "missed_ticks": ride.tally.now("tick.missed"),
        "recording": ride.job.out,
        "data": controller.store.folder,
        "devices": ride.crew.devices(),
        "processes": {
            "supervisor": os.getpid(),
            **{child.name: child.process.pid for child in children if child.is_alive},
        },
    }
