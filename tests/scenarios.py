"""Scenarios and rigs as dicts."""

import yaml

from jounce.rt import rig

RIGS = ("emulated", "emulated-servo", "emulated-moog", "emulated-serial")
FLAT = {"flat": "asphalt"}


def synthetic(road_class, length=1000):
    return {"iso8608": {"class": road_class, "length": length}}


def scenario(ground=FLAT, speed=15, vehicle="truck-6x6", **more):
    return {"vehicle": vehicle, "ground": ground, "driver": {"speed": speed}, **more}


def rig_preset(name="emulated"):
    return yaml.safe_load((rig.PRESETS / f"{name}.yaml").read_text())
