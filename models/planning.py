"""The line and the speeds that the autopilot plans along a route that bends."""

import math

import numpy as np

from jounce.core.records import Floats
from jounce.terrain.route import Route, route_through

GATHERING = 1.0  # m/s^2 out of a bend
SLOWEST = 1.5  # m/s in any bend
_STRAIGHT = 1e-9  # 1/m


def driven_line(route: Route, wheelbase: float) -> Route:
    """The line for the rear axle that keeps the swept path in the middle of the route.

    In a bend of curvature k the front axle runs k L² / 2 outside the rear one. A Gaussian blur
    moves a line k σ² / 2 inwards, so σ² = L² / 2 shares that out, and it rounds off kinks too.
    """
    if len(route.x) == 2:
        return route_through(route.x, route.y, route.z, route.road)
    sigma = wheelbase / math.sqrt(2) / (route.distance[-1] / (len(route.x) - 1))  # waypoints
    reach = math.ceil(4 * sigma)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)

    def blurred(values: Floats) -> Floats:
        padded = np.pad(values - values[0], reach, "reflect", reflect_type="odd")
        return np.asarray(values[0] + np.convolve(padded, weights / weights.sum(), "valid"))

    return route_through(blurred(route.x), blurred(route.y), route.z, route.road)


def planned_speeds(route: Route, sideways: float, deceleration: float, length: float) -> Floats:
    """At each waypoint. The vehicle is slow for as long as any of its `length` is in a bend."""
    distance, bend = route.distance, np.abs(route.curvature)
    for ahead in np.linspace(-length / 2, length, 7):
        bend = np.maximum(bend, np.interp(distance + ahead, distance, np.abs(route.curvature)))
    squares = np.maximum(SLOWEST**2, sideways / np.maximum(bend, _STRAIGHT))
    braked = 2 * deceleration * distance
    squares = np.minimum.accumulate((squares + braked)[::-1])[::-1] - braked
    gathered = 2 * GATHERING * distance
    speeds: Floats = np.sqrt(np.minimum.accumulate(squares - gathered) + gathered)
    return speeds
