"""The emulated rig in real time: a controller's own child, or `jounce emulate` on its own."""

import asyncio
import hashlib
import os
import selectors
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from jounce.core.errors import InputError, RefusedError, suggest
from jounce.core.places import emulator_socket_path
from jounce.drivers.emulators.device import STEP
from jounce.drivers.emulators.wires import Wire
from jounce.drivers.links import Link
from jounce.drivers.modbus.plc import Closed
from jounce.rt.emulation import EmulatedRig
from jounce.rt.rig import BusSpec, Rig
from jounce.rt.service import host
from jounce.rt.service.control import Desk, Message, ask
from jounce.rt.service.processes import Child

PHASE = 0.00005  # s into each step, between the times at which buses send
START_UP, PATIENCE = 15.0, 2.0  # s
INTERLOCKS = {
    "estop": Closed.EMERGENCY_STOP,
    "gate": Closed.GATE,
    "belt": Closed.BELT,
    "key": Closed.KEY,
    "button": Closed.BUTTON,
}


def _digest(rig: Rig) -> str:
    """Of what an emulator and its controller must agree on."""
    devices = [(spec.model_dump_json(), rig.wiring(role)) for role, spec in rig.devices()]
    return hashlib.sha256(repr(devices).encode()).hexdigest()


class LiveRig:
    def __init__(self, rig: Rig) -> None:
        self.rig, self.emulated = rig, EmulatedRig(rig)
        self.wires = {name: Wire(devices) for name, devices in self.emulated.on_bus.items()}
        self.links: dict[str, Link] = {}
        self.step_period = STEP  # on the clock

    def run(self, attach: Callable[[asyncio.AbstractEventLoop], None]) -> None:
        """Until `attach`, which is called once the wires are up, has the event loop stopped."""
        loop = asyncio.SelectorEventLoop(selectors.SelectSelector())  # epoll rounds up to 1 ms
        for name, bus in self.rig.buses.items():
            self.links[name] = loop.run_until_complete(self.wires[name].serve(bus.link))
        attach(loop)
        self._step(loop)
        loop.run_forever()

    def _step(self, loop: asyncio.AbstractEventLoop) -> None:
        now, period = loop.time(), self.step_period
        for bus, messages in self.emulated.advance(now).items():
            self.wires[bus].broadcast(messages)
        loop.call_at(now + period - (now - PHASE) % period, self._step, loop)

    def answer(self, request: Message, user: int = 0) -> Message:
        links = {
            name: {link.kind: link.model_dump(exclude_none=True)}
            for name, link in self.links.items()
        }
        state = {"is_still": self.emulated.is_still, "devices": self.emulated.report()}
        return {"rig": _digest(self.rig), "links": links, **state}

    def obey(self, line: str) -> None:
        """Something that a person or bad luck does to the rig, such as "open gate"."""
        verb, _, noun = " ".join(line.lower().split()).partition(" ")
        devices = {role.key: device for role, device in self.emulated.devices.items()}
        nouns: dict[str, Any] = {"open": INTERLOCKS, "close": INTERLOCKS, "break": devices}
        nouns |= {"reboot": devices, "unplug": self.wires, "plug": self.wires}
        for word, choices in (verb, nouns), (noun, nouns.get(verb, {})):
            if word not in choices:
                raise InputError(
                    f"{line.strip()[:40]!r} is not understood; {suggest(word, choices)}"
                )
        thing, plc = nouns[verb][noun], self.emulated.plc
        if verb in ("open", "close"):
            plc.closed = plc.closed | thing if verb == "close" else plc.closed & ~thing
        elif verb in ("unplug", "plug"):
            thing.is_unplugged = verb == "unplug"
        else:
            (thing.break_down if verb == "break" else thing.reboot)()


def emulate_alone(rig: Rig, tell: Callable[[str], None]) -> None:
    """Serve any controller of this rig, and obey typed lines, until a signal."""
    desk, live = Desk(emulator_socket_path()), LiveRig(rig)

    def on_typing(loop: asyncio.AbstractEventLoop) -> None:
        typed = ""
        with suppress(OSError):  # as in the background of a shell
            typed = os.read(0, 4096).decode(errors="replace")
        if not typed:
            loop.remove_reader(0)
        for line in filter(str.strip, typed.splitlines()):
            try:
                live.obey(line)
                tell(f"Done: {line.strip()}")
            except InputError as error:
                tell(str(error))

    def attach(loop: asyncio.AbstractEventLoop) -> None:
        desk.open()
        loop.add_reader(desk, desk.serve, live.answer, 0)
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)  # which would freeze every device
        if sys.stdin:
            loop.add_reader(0, on_typing, loop)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            loop.add_signal_handler(number, loop.stop)
        for name, link in live.links.items():
            tell(f"{name}: {link.identity}")
        tell("The emulated rig is ready.")

    host.promote(host.cores_for(rig).others, host.EMULATOR_PRIORITY, lock=False)
    try:
        live.run(attach)
    finally:
        desk.close()


def _emulate_for_parent(rig: Rig, cores: set[int], pipe: Connection) -> None:
    """Until every other process is gone."""
    live = LiveRig(rig)

    def on_request(loop: asyncio.AbstractEventLoop) -> None:
        try:
            pipe.send(live.answer(pipe.recv()))
        except (EOFError, OSError):
            loop.stop()

    host.promote(cores, host.EMULATOR_PRIORITY, lock=False)
    live.run(lambda loop: loop.add_reader(pipe, on_request, loop))


class Emulation:
    """A controller's emulated rig: `jounce emulate` if that is running it, or else a child."""

    def __init__(self, rig: Rig, cores: set[int], tell: Callable[[str], None]) -> None:
        self._rig, self._cores, self._tell = rig, cores, tell
        self._is_separate = False
        self.child: Child | None = None

    def links(self) -> dict[str, Link]:
        if (answer := self._ask(PATIENCE)) and not (self.child or self._is_separate):
            self._is_separate = True
            self._tell("Using the devices of `jounce emulate`.")
        elif not answer and self._is_separate:
            raise RefusedError("`jounce emulate` does not answer; start it again")
        elif not answer:
            self.end()
            self.child = Child(
                "emulator",
                self._cores,
                lambda pipe: _emulate_for_parent(self._rig, self._cores, pipe),
            )
            if not (answer := self._ask(START_UP)):
                raise RefusedError("the emulated rig did not start")
        return {name: BusSpec(rate=10, **link).link for name, link in answer["links"].items()}

    def state(self) -> Message:
        """Empty if it is lost."""
        return self._ask(PATIENCE)

    def end(self) -> None:
        if self.child:
            self.child.end(0)

    def _ask(self, timeout: float) -> Message:
        answer = None
        with suppress(RefusedError, OSError):
            if self.child:
                while self.child.hear(0):  # an answer that came too late
                    pass
                self.child.pipe.send({})
                answer = self.child.hear(timeout)
            else:
                answer = ask(emulator_socket_path(), {}, timeout)
        if isinstance(answer, dict) and answer["rig"] != _digest(self._rig):
            self._tell("`jounce emulate` is running another rig, and is not used.")
            return {}
        return answer if isinstance(answer, dict) else {}
