"""Keep a linkage from locking: other programs let one run on with no stops."""

from collections.abc import Callable

from jounce.core.constants import GRAVITY
from jounce.models.vehicle.importing.notes import Keys, Notes
from jounce.models.vehicle.spec import Vehicle
from jounce.models.vehicle.suspensions.bench import FULL_BUMP, Bench, LockedError, check_travel

MOST_TRIES = 16
CONTACT, SOLID = 0.6, 0.85  # of the travel at which it locks
LEAST_TRAVEL = 0.25  # of the tyre's radius: with any less, the steering is to blame
LOCK_STEP, LEAST_LOCK = 0.9, 0.5


def make_room(keys: Keys, checked: Callable[[Keys], Vehicle], notes: Notes) -> None:
    """Add stops or lessen the steering's lock. What neither mends is noted as a problem."""
    stopped, share = set(), 1.0
    for _ in range(MOST_TRIES):
        vehicle = checked(keys)
        if not (error := _locking(vehicle)):
            break
        end = (vehicle.axles[error.axle].suspension, error.travel > 0)
        has_room = not error.rack or abs(error.travel) > LEAST_TRAVEL * vehicle.tyre.radius
        if has_room and end not in stopped and _add_stop(keys, vehicle, error, notes):
            stopped.add(end)
        elif error.rack and share > LEAST_LOCK:
            share *= LOCK_STEP
            keys["steering"]["lock"] = round(LOCK_STEP * vehicle.steering.lock, 4)
        else:
            break
    if share < 1:
        notes.assume(f"steering.lock: is cut to {share:.0%}, since the linkage would lock")
    if error:
        notes.problems.append(str(error))


def _locking(vehicle: Vehicle) -> LockedError | None:
    try:
        check_travel(vehicle)
    except LockedError as error:
        return error
    return None


def _add_stop(keys: Keys, vehicle: Vehicle, error: LockedError, notes: Notes) -> bool:
    """On the damper, if it has one that follows the wheel that far."""
    name, bench = vehicle.axles[error.axle].suspension, Bench(vehicle, f"{error.axle + 1}l")
    suspension = keys["suspensions"][name]
    damper = suspension.get("damper") or suspension.get("links", {}).get("damper")
    contact, solid = (bench.at(share * error.travel) for share in (CONTACT, SOLID))
    shortening = contact.damper_length - solid.damper_length
    if not (damper and shortening * error.travel > 0):
        return False
    at_hub = FULL_BUMP * vehicle.mass * GRAVITY / (2 * len(vehicle.axles)) + abs(solid.force)
    force = round(at_hub * (solid.travel - contact.travel) / shortening)
    overlap, kind = round(abs(shortening), 5), "bump_stop" if error.travel > 0 else "rebound_stop"
    rows = [(0, 0), (overlap / 2, force / 4), (overlap, force)]
    damper[kind] = {"length": round(contact.damper_length, 4), "force": rows}
    notes.assume(
        f"suspensions.{name}: its damper gets a {kind} from {contact.travel * 1000:+.0f} mm of "
        f"travel, since the linkage locks at {error.travel * 1000:+.0f} mm"
    )
    return True
