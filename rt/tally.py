"""A run's summary, gathered as it goes and in constant memory."""

from typing import Any

import numpy as np

from jounce.core.histogram import Histogram
from jounce.models.motion.hexapod import LEGS
from jounce.rt.rig import Rig
from jounce.rt.rows import Channels
from jounce.rt.service.riders import Exposure
from jounce.rt.states import describe_fault

LEG_COMMANDS = [f"base.leg{leg + 1}.command" for leg in range(LEGS)]


class Tally:
    def __init__(self, rig: Rig) -> None:
        self.ticks = 0
        self.latest: Channels = {}
        self.late, self.compute = Histogram(), Histogram()
        self._limits = rig.base.limits
        self._stroke = self._loop_error = 0.0
        self._limited_ticks = 0

    def add(self, channels: Channels) -> None:
        self.latest = channels
        self.ticks += len(channels["time"])
        self._stroke = max(self._stroke, *(np.abs(channels[name]).max() for name in LEG_COMMANDS))
        self._loop_error = max(self._loop_error, channels["vehicle.loop_error"].max())
        passed = np.minimum(channels["base.passed"], channels["table.passed"])
        self._limited_ticks += int(np.count_nonzero(passed < 1))
        if "tick.late" in channels:
            self.late.add(channels["tick.late"])
            self.compute.add(channels["tick.compute"])

    def now(self, channel: str) -> Any:
        return self.latest[channel][-1].item() if channel in self.latest else 0

    @property
    def stroke_in_use(self) -> float:
        """Now, as a share of the stroke."""
        return float(max(abs(self.now(name)) for name in LEG_COMMANDS) / self._limits.stroke)

    def summary(self) -> dict[str, Any]:
        fault = self.now("fault")
        summary = {
            "ticks": self.ticks,
            "missed_ticks": self.now("tick.missed"),
            "faults": [describe_fault(fault, self.now("fault.device"))] if fault else [],
            "limits": self._limits.model_dump(),
            "peak_stroke": float(self._stroke),
            "limited_ticks": self._limited_ticks,
            "loop_error": float(self._loop_error),
        }
        summary["dose"] = Exposure.of(self.now).summary()
        if "tick.late" in self.latest:
            summary["timing"] = {"late": self.late.summary(), "compute": self.compute.summary()}
        return summary
