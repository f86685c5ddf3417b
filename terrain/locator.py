"""Where on its road a vehicle is."""

import math
import re
from typing import Annotated

import numpy as np

from jounce.core.channels import Channel
from jounce.core.kernel import inline
from jounce.core.records import Indices, Record
from jounce.core.vectors import Vec
from jounce.terrain.ground import Ground
from jounce.terrain.query import Probe, height_at
from jounce.terrain.route import Route

ON_ROUTE = 10.0  # m from the route's nearest waypoint


class Place(Record):
    road: Annotated[int, Channel("road.id")]
    lane: Annotated[int, Channel("road.lane")]
    s: Annotated[float, Channel("road.s", "m")]
    offset: Annotated[float, Channel("road.lane_offset", "m")]


class Locator(Record):
    probe: Probe
    ids: Indices  # what is recorded for each road's number
    ride_height: float  # of the vehicle's origin


def has_plain_ids(ground: Ground) -> bool:
    """Whether the roads' own ids can stand in a channel. If not, their numbers do."""
    return all(re.fullmatch("0|-?[1-9][0-9]{0,14}", name) for name in ground.roads)


def make_locator(ground: Ground, position: Vec, near_z: float) -> Locator:
    ids = [0, *map(int, ground.roads)] if has_plain_ids(ground) else range(len(ground.roads) + 1)
    height = position.z - float(ground.height(position.x, position.y, near_z))
    return Locator(probe=Probe(ground=ground.stage), ids=np.array(ids), ride_height=height)


@inline
def locate(locator: Locator, route: Route, position: Vec, place: Place) -> None:
    """In a junction it is on the route's road, or else on the road that it was on."""
    point, near = locator.probe.point, route.segment
    is_on_route = abs(position.x - route.x[near]) + abs(position.y - route.y[near]) < ON_ROUTE
    point.favourite = route.road[near] if is_on_route else point.road
    height = height_at(locator.probe, position.x, position.y, position.z - locator.ride_height)
    if not math.isnan(height):
        place.road, place.lane = locator.ids[point.road], point.lane
        place.s, place.offset = point.s, point.offset
