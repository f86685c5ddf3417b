"""Make a vehicle stand at its design pose."""

import numpy as np

from jounce.core.constants import GRAVITY
from jounce.core.errors import InputError
from jounce.models.multibody.description import CHASSIS
from jounce.models.vehicle.spec import Vehicle
from jounce.models.vehicle.suspensions.bench import Bench

PROBE = 1000.0  # N of preload, to find its lever
LEAST_LEVER = 0.02  # force at the hub over force in the spring


def design_preloads(vehicle: Vehicle) -> dict[int, float]:
    """By the index of each sprung axle. There are none with a trailer, which shares its weight."""
    if any(axle.on != CHASSIS for axle in vehicle.axles):
        return {}
    preloads = {}
    for index, (axle, load) in enumerate(zip(vehicle.axles, _wheel_loads(vehicle), strict=True)):
        if vehicle.facts[axle.suspension].hub_mobility:
            bare, probed = (_bench(vehicle, index, preload) for preload in (0.0, PROBE))
            force = bare.at(0.0).force
            lever = (probed.at(0.0).force - force) / PROBE
            if lever < LEAST_LEVER:
                raise InputError(
                    f"axle {index + 1}: its spring does not shorten as the wheel rises; "
                    "check its two ends"
                )
            preloads[index] = (load - bare.unsprung_weight() - force) / lever
    return preloads


def _wheel_loads(vehicle: Vehicle) -> list[float]:
    """Of a rigid vehicle on equal tyres, so that over two axles they vary in a straight line."""
    description = vehicle.describe()
    masses = [description.chassis, *(part.mass for part in description.parts)]
    totals = [sum(each.mass for each in masses), sum(each.mass * each.centre.x for each in masses)]
    hubs = [axle.position + suspension.wheel.centre[0] for _, axle, suspension in vehicle.corners()]
    shares = np.linalg.lstsq(np.array([np.ones(len(hubs)), hubs]), np.array(totals))[0]
    return [GRAVITY * float(share) for share in shares[::2]]


def _bench(vehicle: Vehicle, index: int, preload: float) -> Bench:
    axles = [axle.model_copy(update={"preload": preload}) for axle in vehicle.axles]
    return Bench(vehicle.model_copy(update={"axles": axles}), f"{index + 1}l")
