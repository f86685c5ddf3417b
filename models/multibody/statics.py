"""Move a mechanism slowly, with its chassis held and no gravity: to assemble it, or to test it."""

import math
from collections.abc import Sequence

from jounce.core.kernel import inline, kernel
from jounce.core.lanes import highest, maximum, spread
from jounce.core.spatial import NULL
from jounce.core.vectors import ZERO
from jounce.models.multibody.state import Handle, Mechanism
from jounce.models.multibody.step import CLOSED, advance, refresh

STRIDE = 5e-4  # m by which a rod or the rack moves in one step
KEPT = 0.9  # of its speed in each step, while it relaxes: less would upset the stiffest springs
AT_REST = 1e-6  # m/s and rad/s
MOST_STEPS = 20_000


def draw(mechanism: Mechanism, rods: Sequence[tuple[Handle, float]], rack: float = 0.0) -> bool:
    """Lengthen some rods, and move the rack, by these amounts. Return False if it locks."""
    steps = math.ceil(max(abs(rack), *(abs(change) for _, change in rods)) / STRIDE)
    cuts = [mechanism.groups[handle.group].cuts[handle.body] for handle, _ in rods]
    for _ in range(steps):
        for cut, (handle, change) in zip(cuts, rods, strict=True):
            cut.design_length += handle.lanes * (change / steps)
        mechanism.rack += rack / steps
        if not _relax(mechanism, 1):
            return False
    return True


def relax(mechanism: Mechanism) -> bool:
    """Let what hangs on springs find its place, so that the tensions are the static ones."""
    return _relax(mechanism, MOST_STEPS)


@kernel
def _relax(mechanism: Mechanism, steps: int) -> bool:
    chassis = mechanism.chassis
    gravity, position, attitude = mechanism.gravity, chassis.position, chassis.attitude
    mechanism.gravity = ZERO
    for count in range(steps):
        refresh(mechanism)
        advance(mechanism)
        chassis.position, chassis.attitude = position, attitude
        chassis.velocity, chassis.spin, chassis.change = ZERO, ZERO, NULL
        if not _slow(mechanism, KEPT if count + 1 < steps else 0.0) > AT_REST and count > 1:
            break
    _slow(mechanism, 0.0)
    mechanism.gravity = gravity
    refresh(mechanism)
    return mechanism.loop_error < 5 * CLOSED


@inline
def _slow(mechanism: Mechanism, share: float) -> float:
    """Keep a share of every joint's rate, and return the fastest."""
    fastest = spread(0.0)
    for index in range(mechanism.group_count):
        group = mechanism.groups[index]
        for row in range(group.coordinate_count):
            joint = group.coordinates[row]
            fastest = maximum(fastest, maximum(joint.rate, -joint.rate))
            joint.rate, joint.change = joint.rate * share, 0.0
        for row in range(group.coordinate_count, group.equation_count):
            group.equations[row].opening = 0.0
    return highest(fastest)
