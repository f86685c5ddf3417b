"""Recordings of known signals, written without the simulator."""

import numpy as np

from jounce.core.channels import Column
from jounce.rt.recording import Recording, Writer, make_schema

UNITS = {
    "time": "s",
    "vehicle.speed": "m/s",
    "vehicle.x": "m",
    "vehicle.y": "m",
    "vehicle.yaw": "rad",
    "vehicle.yaw_rate": "rad/s",
    "engine.speed": "rad/s",
    "wheel.1l.load": "N",
    "tick.late": "s",
    "tick.compute": "s",
    "clock.utc": "s",
}


def clock(seconds, start=0.0):
    return start + np.arange(round(seconds * 2000)) / 2000


def sine(time, hertz, rms=1.0):
    return rms * np.sqrt(2) * np.sin(2 * np.pi * hertz * time)


def unit_of(name):
    return "m/s^2" if name[-3:] in (".ax", ".ay", ".az") else UNITS.get(name, "")


def write(path, time, channels, batch=500, **metadata):
    """A constant stands for a channel that never changes."""
    channels = {"time": time} | {
        name: np.broadcast_to(values, time.shape).copy() for name, values in channels.items()
    }
    columns = [Column(n, unit_of(n), 0, v.dtype.kind == "i") for n, v in channels.items()]
    writer = Writer(path.open("wb"), make_schema(columns, metadata))
    for first in range(0, len(time), batch):
        writer.write({name: values[first : first + batch] for name, values in channels.items()})
    writer.close()
    return path


def in_memory(path):
    return Recording(Recording.open(path).table)
