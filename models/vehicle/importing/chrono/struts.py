"""Springs, dampers and their tables."""

import numpy as np

from jounce.core.curve import Table
from jounce.models.vehicle.importing.chrono.files import Node
from jounce.models.vehicle.importing.notes import Keys, Notes

MOST_ROWS = 32
# Chrono's own, for any spring that has limits: force by overlap.
STOP = [(0, 0), (0.01, 1e3), (0.02, 2500), (0.03, 4500), (0.04, 7500), (0.05, 12500), (0.06, 125e3)]
DAMPER_SPEEDS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 0.8, 1.0, 1.5, 2.0, 3.0, 5.0)  # m/s


def mounts(node: Node) -> Keys:
    outer = node.first("Location Arm", "Location Upright", "Location Link", "Location Axle")
    return {"inner": node["Location Chassis"].vector(), "outer": outer.vector()}


def spring(node: Node, notes: Notes) -> Keys:
    keys = mounts(node) | {"free_length": node["Free Length"].positive()}
    preload = node.optional("Preload")
    if "Spring Coefficient" in node:
        keys["stiffness"] = node["Spring Coefficient"].positive()
        keys["free_length"] += preload / keys["stiffness"]
    else:
        rows = _by_compression(node.first("Spring Curve Data", "Curve Data"), notes)
        keys["force"] = [(compression, force + preload) for compression, force in rows]
    if "Minimum Length" in node and "Maximum Length" in node:
        keys["bump_stop"] = {"length": node["Minimum Length"].number(), "force": STOP}
        keys["rebound_stop"] = {"length": node["Maximum Length"].number(), "force": STOP}
    return keys


def damper(node: Node, notes: Notes) -> Keys:
    if "Damping Coefficient" not in node:
        curve = node.first("Damping Curve Data", "Curve Data")
        return mounts(node) | {"force": _by_compression(curve, notes)}
    rate = node["Damping Coefficient"].positive()
    if "Degressivity Compression" not in node:
        return mounts(node) | {"damping": rate}
    inwards, outwards = (
        abs(node[f"Degressivity {w}"].number()) for w in ("Compression", "Expansion")
    )
    rebound = [(-v, round(-rate * v / (1 + outwards * v), 1)) for v in reversed(DAMPER_SPEEDS)]
    bump = [(v, round(rate * v / (1 + inwards * v), 1)) for v in DAMPER_SPEEDS]
    return mounts(node) | {"force": [*rebound, (0.0, 0.0), *bump]}


def _by_compression(node: Node, notes: Notes) -> Table:
    """Chrono's tables give the pull by extension."""
    return thinned([(-x, -y) for x, y in reversed(node.table())], node, notes)


def thinned(table: Table, node: Node, notes: Notes) -> Table:
    """Keep the rows that matter most."""
    if len(table) <= MOST_ROWS:
        return table
    x, y = np.transpose(table)
    kept = {0, len(x) - 1, int(np.abs(x).argmin())}
    for _ in range(MOST_ROWS - len(kept) + 1):
        rows = sorted(kept)
        errors = np.abs(np.interp(x, x[rows], y[rows]) - y)
        kept.add(int(errors.argmax()))
    notes.assume(
        f"{node.path.name}, {node.place}: {len(rows)} of its {len(x)} rows are kept, "
        f"which miss the rest by {errors.max():.3g} at most"
    )
    return [table[row] for row in rows]
