"""Choose a route through a network's lanes, and draw the line along it."""

import cmath
import heapq
import math
from collections.abc import Sequence
from itertools import count

import numpy as np

from jounce.core.errors import InputError
from jounce.core.records import Floats
from jounce.terrain.opendrive.hazards import TALLEST_STEP, TIGHTEST, step_between
from jounce.terrain.opendrive.traffic import Move, Traffic, Way
from jounce.terrain.route import Route, distances, route_through

STRAIGHT, RUN_UP = 400.0, 15.0  # m: the least radius and length of a good place to start
TRIED_STARTS = 8  # roads, the longest first
LONGEST_DEFAULT = 20_000.0  # m, unless a scenario needs more
LONGEST = 1e6  # m
SPACING = 0.5  # m between waypoints
CHANGE_LENGTH = 25.0  # m of road for each metre that a lane change moves sideways
SHORTEST_CHANGE = 5.0  # likewise
DETOUR = 2000.0  # m that it will go round to avoid a turn of half the tightest radius
IN_LANE = 1.0  # m of shift that is still no change of lane


def default_route(traffic: Traffic, lane: int | None, distance: float) -> list[Move]:
    """The longest of a few drives that keep straight on. A circuit is lapped for `distance`."""
    roads = sorted(traffic.roads.store.roads, key=lambda road: (road.in_junction, -road.length))
    starts: list[Way] = []
    for road in roads:
        ways = _entries(traffic, road.number, lane)
        starts += {way.is_forward: way for way in ways[::-1]}.values()
        if len(starts) >= 2 * TRIED_STARTS:
            break
    if not starts:
        wanted = "driving lane" if lane is None else f"driving lane {lane}"
        raise InputError(f"{traffic.roads.store.origin} has no road that starts with a {wanted}")
    starts.sort(key=lambda way: not way.is_forward)
    drives = [_straight_on(traffic, start, max(distance, LONGEST_DEFAULT)) for start in starts]
    if lane is None:
        drives = [(_from_a_straight(moves), lap) for moves, lap in drives]
    moves, lap = max(drives, key=lambda drive: round(_length(drive[0])))
    missing = min(distance, LONGEST) - _length(moves)
    return moves + lap * math.ceil(missing / _length(lap)) if lap else moves


def _from_a_straight(moves: list[Move]) -> list[Move]:
    """A vehicle starts in equilibrium only where it goes straight. This costs little distance."""
    straights = (n for n, move in enumerate(moves) if move.to.bend < 1 / STRAIGHT)
    rest = moves[next((n for n in straights if moves[n].to.length > RUN_UP), 0) :]
    return rest if _length(rest) > 0.8 * _length(moves) else moves


def _entries(traffic: Traffic, road: int, lane: int | None) -> list[Way]:
    return [way for way in traffic.entries(road) if lane in (None, way.lane)]


def _length(moves: Sequence[Move]) -> float:
    return sum(move.to.length for move in moves)


def _straight_on(traffic: Traffic, start: Way, enough: float) -> tuple[list[Move], list[Move]]:
    """Up to a dead end, step or tight turn, or until it would repeat. Also the lap that would."""
    moves, seen, length = [Move(start, 0.0)], {start: 0}, start.length
    while length < min(enough, LONGEST):
        last = moves[-1].to
        choices = [
            move
            for move in traffic.moves(last)
            if move.to.bend < 1 / TIGHTEST and step_between(last, move) < TALLEST_STEP
        ]
        if not choices:
            break
        move = min(choices, key=lambda move: _deviation(traffic, last, move))
        if move.to in seen:
            return moves, [move, *moves[seen[move.to] + 1 :]]
        seen[move.to] = len(moves)
        moves.append(move)
        length += move.to.length
    return moves, []


def _deviation(traffic: Traffic, way: Way, move: Move) -> tuple[float, ...]:
    is_blind = traffic.roads[move.to.road].in_junction and not traffic.moves(move.to)
    turn = abs(cmath.phase(move.to.exit.heading / way.exit.heading))
    is_changing = abs(move.shift) > IN_LANE
    return is_blind, is_changing * round(abs(move.shift)), round(turn, 1), abs(move.shift)


def route_along(traffic: Traffic, roads: Sequence[int], lane: int | None) -> list[Move]:
    """The shortest drive over these roads in turn, with whatever lies between them."""
    order, names = count(), [traffic.roads[road].id for road in roads]
    starts = _entries(traffic, roads[0], lane)
    if not starts:
        lanes = ", ".join(str(way.lane) for way in traffic.entries(roads[0])) or "none"
        raise InputError(f"road {names[0]} does not start with such a driving lane; it has {lanes}")
    # A state is a way, and how many of the roads have been entered.
    queue = [(1e-3 * n, next(order), Move(way, 0.0), 1, None) for n, way in enumerate(starts)]
    came: dict[tuple[Way, int], tuple[Move, tuple[Way, int] | None]] = {}
    while queue:
        cost, _, move, entered, before = heapq.heappop(queue)
        way, state = move.to, (move.to, entered)
        if state in came:
            continue
        came[state] = (move, before)
        is_leaving = traffic.leaves_road(way)
        if is_leaving and entered == len(roads):
            return _traced(came, state)
        for onward in traffic.moves(way):
            reached = entered + (is_leaving and onward.to.road == roads[entered])
            entry = (cost + _cost(traffic, way, onward), next(order), onward, reached, state)
            heapq.heappush(queue, entry)  # type: ignore[misc]
    reached = max(entered for _, entered in came)
    goal = "its own end" if reached == len(roads) else f"road {names[reached]}"
    raise InputError(
        f"no driving lane leads from road {names[reached - 1]} to {goal}; check the order"
    )


def _cost(traffic: Traffic, way: Way, move: Move) -> float:
    """In metres. A lane change costs more the less room it has, and most in a junction."""
    haste = max(1.0, CHANGE_LENGTH * abs(move.shift) / way.length)
    haste *= 10 if traffic.roads[way.road].in_junction else 1
    cost = move.to.length + 5 * abs(move.shift) * (haste if abs(move.shift) > IN_LANE else 1)
    cost += DETOUR * max(0.0, move.to.bend * TIGHTEST - 1)
    return cost + 100 * DETOUR * (step_between(way, move) >= TALLEST_STEP)


def _traced(
    came: dict[tuple[Way, int], tuple[Move, tuple[Way, int] | None]], state: tuple[Way, int] | None
) -> list[Move]:
    moves = []
    while state:
        move, state = came[state]
        moves.append(move)
    return moves[::-1]


def draw(traffic: Traffic, moves: Sequence[Move]) -> Route:
    """Evenly spaced waypoints on the lanes' centres, which ease across wherever those shift."""
    lines = {way: _centre_line(traffic, way) for way in {move.to for move in moves}}
    x, y, z, along_x, along_y = np.hstack([lines[move.to] for move in moves])
    sizes = [lines[move.to].shape[1] for move in moves]
    roads = np.repeat([move.to.road for move in moves], sizes)
    # Measured along the lanes, so that a shift between them adds nothing.
    steps = np.diff(x, prepend=x[0]) * along_x + np.diff(y, prepend=y[0]) * along_y
    along = np.cumsum(np.maximum(steps, 1e-6))
    for before, move, end in zip(moves, moves[1:], np.cumsum(sizes), strict=False):
        room = np.clip(
            before.to.length, *np.multiply((SHORTEST_CHANGE, CHANGE_LENGTH), abs(move.shift))
        )
        first = along.searchsorted(along[end - 1] - room, "right")
        share = 1 - (along[end - 1] - along[first:end]) / (room or 1.0)
        aside = move.shift * share**3 * (10 - 15 * share + 6 * share**2)
        x[first:end] -= aside * along_y[first:end]
        y[first:end] += aside * along_x[first:end]
    even = np.linspace(along[0], along[-1], 2 + int(distances(x, y)[-1] / SPACING))
    x, y, z = (np.interp(even, along, values) for values in (x, y, z))
    return route_through(x, y, z, roads[along.searchsorted(even).clip(max=len(roads) - 1)])


def _centre_line(traffic: Traffic, way: Way) -> Floats:
    """x, y, z and the unit heading, in five rows."""
    s = np.linspace(way.start, way.end, 2 + int(2 * way.length / SPACING))
    x, y, z = traffic.centre(way.road, way.column, s)
    heading = np.arctan2(np.gradient(y), np.gradient(x))
    return np.array([x, y, z, np.cos(heading), np.sin(heading)])
