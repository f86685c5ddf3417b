"""A driver in its place on a bus, with the checks that no driver is trusted to make for itself."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from jounce.core.kernel import kernel, prepare
from jounce.core.records import words
from jounce.drivers.interface import Phase, Power, Role
from jounce.rt.clock import SECOND
from jounce.rt.guard import Guard
from jounce.rt.messages import Report, Station, write_note
from jounce.rt.platform import Platform
from jounce.rt.rig import Rig
from jounce.rt.ring import publish
from jounce.rt.states import Fault
from jounce.rt.watch import latch

RETRY = 1.0  # s before a driver that failed in standby is replaced
REMEMBERED = 5.0  # s for which its failure explains its successor's wait
PARKED = 0.005  # m above park, below which a device that sinks may be let go
FURTHEST = 1.25  # times the stroke: a start beyond it means a wrong scale or zero
SERVO_LAG, REPORT_PERIODS, LEAST_WINDOW = 0.02, 6, 0.005  # s, periods and m of following error


@kernel
def _publish_report(station: Station, report: Report, now: int) -> None:
    publish(station, report, now)


class Device:
    def __init__(self, role: Role, rig: Rig, station: Station, guard: Guard, is_recovery: bool):
        self.role, self.spec = role, dict(rig.devices())[role]
        self.wiring = rig.wiring(role)._replace(is_recovery=is_recovery)
        self.driver = self.spec.make_driver(self.wiring)
        self._station, self._guard, self._report = station, guard, Report()
        self._feedback = words(self._report.feedback).view(np.float64)[: len(self.driver.feedback)]
        self._power, self._note = Power.OFF, ""
        self._trouble, self._trouble_at = "", -math.inf
        self._has_retry = False
        prepare(_publish_report, station, self._report, 0)

    def cycle(self, power: Power, now: float) -> list[Any]:
        self._power = power
        if power.is_on and self.driver.phase == Phase.STARTING:
            self.driver.fail(f"it was not ready: {self.driver.waiting_for}")
            power = Power.OFF
        return self.driver.cycle(self._asked(power), self._command(), now)

    def tell(self, now: int) -> None:
        """Publish its state. Trouble is a fault once the rig is armed, and before that a wait."""
        driver, report, watch = self.driver, self._report, self._guard.watch
        feedback = self._measured(now / SECOND)
        if math.isfinite(sum(feedback)):
            self._feedback[:] = feedback
        else:
            driver.fail("its feedback is not a number")
        if driver.fault and self._power.is_on:
            latch(watch, Fault.DEVICE, self.role)
            # What fails during a stop mostly fails because of it, but the PLC may be its cause.
            report.has_failed |= self._power == Power.ON or self.role == Role.PLC
        elif driver.fault and not watch.fault:
            self._retry(now / SECOND)

        phase = Phase.STARTING if self.driver.fault and not watch.fault else self.driver.phase
        if (note := self._explain(phase, now / SECOND)) != self._note:
            self._note = note
            write_note(self._station, note)
        report.phase, report.fault, report.device = phase, watch.fault, watch.device
        _publish_report(self._station, report, now)

    def restart(self) -> None:
        """For a link that has been opened afresh."""
        self.driver, self._trouble_at = self.spec.make_driver(self.wiring), -math.inf
        self._has_retry = False

    def _retry(self, now: float) -> None:
        if not self._has_retry:
            self._trouble, self._trouble_at, self._has_retry = self.driver.fault, now, True
        elif now - self._trouble_at > RETRY:
            self.driver, self._has_retry = self.spec.make_driver(self.wiring), False

    def _explain(self, phase: Phase, now: float) -> str:
        if self.driver.fault or phase != Phase.STARTING:
            return self.driver.fault
        return self._trouble if now - self._trouble_at < REMEMBERED else self.driver.waiting_for

    def _asked(self, power: Power) -> Power:
        return power

    def _command(self) -> Sequence[float]:
        return [self._guard.limiters.wheel.torque] if self.role == Role.WHEEL else []

    def _measured(self, now: float) -> Sequence[float]:
        return self.driver.feedback


class MovingDevice(Device):
    """A base or a table."""

    def __init__(self, role: Role, rig: Rig, station: Station, guard: Guard, is_recovery: bool):
        super().__init__(role, rig, station, guard, is_recovery)
        wiring, limiter = self.wiring, getattr(guard.limiters, role.key)
        self._commanded = words(limiter.position).view(np.float64)[: wiring.axes]
        self._platform = Platform(rig.base) if self.spec.takes == "pose" else None
        lag = SERVO_LAG + REPORT_PERIODS * wiring.period
        self._window = getattr(rig, role.key).following_error or LEAST_WINDOW + wiring.speed * lag
        self._has_feedback = "feedback" not in self.spec.lacks
        self._followed_at = math.inf
        self._recent: deque[Sequence[float]] = deque(maxlen=5)

    def _asked(self, power: Power) -> Power:
        if power == Power.OFF and self.wiring.sinks:
            is_parked = max(self._feedback) < self.wiring.park + PARKED
            return Power.OFF if is_parked else Power.HOLD
        return power

    def _command(self) -> Sequence[float]:
        if self.spec.takes == "tone":
            return [self._guard.tone.amplitude, self._guard.tone.omega / math.tau]
        positions: list[float] = self._commanded.tolist()
        return self._platform.pose(positions) if self._platform else positions

    def _measured(self, now: float) -> Sequence[float]:
        positions = list(self.driver.feedback)
        if self._platform:
            positions = self._platform.legs(positions)
        if self._power.is_on and getattr(self._guard, f"has_{self.role.key}"):
            if self._has_feedback:
                self._check_following(positions, now)
            self._recent.clear()
            return positions
        self._followed_at = math.inf
        return self._starting_point(positions)

    def _starting_point(self, positions: list[float]) -> Sequence[float]:
        """The ride starts from here, so one wild sample must not count."""
        self._recent.append(positions)
        columns = zip(*self._recent, strict=True)
        middle = [sorted(column)[len(column) // 2] for column in columns]
        is_known = self.driver.phase == Phase.ENABLED or not self.spec.homes
        if is_known and max(map(abs, middle)) > FURTHEST * self.wiring.stroke:
            furthest = max(middle, key=abs)
            self.driver.fail(
                f"{self._name(middle.index(furthest))} reads {furthest:.3f} m, "
                "far beyond its stroke; check its scale and zero"
            )
        return middle

    def _check_following(self, positions: list[float], now: float) -> None:
        errors = [abs(a - b) for a, b in zip(positions, self._commanded.tolist(), strict=True)]
        if (worst := max(errors)) <= self._window or now < self._followed_at:
            self._followed_at = now
        elif now - self._followed_at > self.wiring.timeout:
            name = self._name(errors.index(worst))
            self.driver.fail(f"{name} is {worst * 1000:.0f} mm from its command; is it jammed?")

    def _name(self, axis: int) -> str:
        return f"{'leg' if self.role == Role.BASE else 'axis'} {axis + 1}"
