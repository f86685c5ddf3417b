"""Judge a rehearsal by what its emulated actuators did. Each check yields what it finds wrong."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from jounce.core.constants import CREEP
from jounce.core.records import Floats
from jounce.drivers.emulators.device import STEP
from jounce.drivers.interface import DeviceSpec, Role
from jounce.rt.limiter import RIDER_RADIUS
from jounce.rt.platform import Platform
from jounce.rt.proving.rehearsal import Rehearsal
from jounce.rt.proving.track import MOVERS
from jounce.rt.rig import Rig

ROUNDING = 1.01  # of a limit, for counts and single precision
STILL = 2e-4  # m
CAB_STRIDE = 20  # steps over which the cab's acceleration is taken, to see past the drives' steps


def broken_limits(rehearsal: Rehearsal, upset: set[Role]) -> Iterator[str]:
    """`upset` devices were tampered with, or left to stop by themselves."""
    rig, track = rehearsal.rig, rehearsal.track
    for role, spec in rig.devices():
        if role not in (*MOVERS, Role.WHEEL):
            continue
        limits, is_calm = getattr(rig, role.key).limits, not rehearsal.wires[spec.bus].was_disturbed
        peaks = {
            f"commanded {name}": (peak, getattr(limits, name))
            for name, peak in rehearsal.twins[role].witness.peaks.items()
            if hasattr(limits, name)
        }
        if role == Role.WHEEL:
            peaks["torque"] = (np.abs(track.torques).max(), limits.torque)
        else:
            positions = track.positions(role)
            # A base that is set in poses keeps to its legs' limits only over a few frames.
            stride = round(3 * rig.wiring(role).period / STEP) if spec.takes == "pose" else 1
            own_stop = getattr(spec, "quick_stop", 0.0)
            bounds = (limits.stroke, limits.speed, max(limits.acceleration, own_stop))
            for order, name in enumerate(("stroke", "speed", "acceleration")):
                if spec.takes != "pose" or not order or (is_calm and not upset):
                    peaks[name] = (_peak(positions, order, stride), bounds[order])
        yield from (
            f"the {role.key}'s {name} reached {peak:.4g}, over its limit of {limit:.4g}"
            for name, (peak, limit) in peaks.items()
            if not peak <= limit * ROUNDING
        )
    if not (upset or any(wire.was_disturbed for wire in rehearsal.wires.values())):
        yield from _rough_stops(rehearsal)


def _rough_stops(rehearsal: Rehearsal) -> Iterator[str]:
    """For a ride in which every device could be brought to rest by the limiter."""
    rig, track = rehearsal.rig, rehearsal.track
    paths = {role: track.positions(role) for role in MOVERS if role in track.enabled}
    samples = {role: _without_own_return(rehearsal, role)[::CAB_STRIDE] for role in paths}
    peak = cab_peak(rig, samples, 2, CAB_STRIDE * STEP)
    if not peak <= rig.cab.acceleration:
        yield f"the cab's acceleration reached {peak:.3g}, over its limit"
    for role, path in paths.items():
        moves = np.diff(path, axis=0)[np.diff(track.enabled[role]) < 0]
        if np.abs(moves).max(initial=0) > CREEP * STEP * ROUNDING:
            yield f"the {role.key} was let go while it was moving"


def _without_own_return(rehearsal: Rehearsal, role: Role) -> Floats:
    """An AMC goes back to mid-stroke some time after its stream ends, where no limiter reaches."""
    path = rehearsal.track.positions(role)
    if not _only_follows(dict(rehearsal.rig.devices())[role]):
        return path
    moves = np.diff(path, axis=0, prepend=path[:1])
    moves[np.equal(rehearsal.track.enabled[role], 0)] = 0.0
    return np.asarray(path[0] + moves.cumsum(axis=0))


def _only_follows(spec: DeviceSpec) -> bool:
    """An AMC has no state: it follows what it hears, and parks when it hears nothing."""
    return spec.parks_itself and "feedback" in spec.lacks


def _peak(positions: Floats, order: int, stride: int) -> float:
    return float(
        np.abs(np.diff(positions[::stride], order, axis=0)).max() / (stride * STEP) ** order
    )


def cab_peak(rig: Rig, positions: dict[Role, Floats], order: int, step: float) -> float:
    """The largest derivative of the position of any of six points around the seat."""
    platform, seat = Platform(rig.base), np.array(rig.seat)
    poses = np.array([platform.pose(legs) for legs in positions[Role.BASE].tolist()])
    turns = Rotation.from_euler("xyz", poses[:, :3])
    peak = 0.0
    for offset in np.vstack([np.eye(3), -np.eye(3)]) * RIDER_RADIUS:
        point = np.tile(seat + offset, (len(poses), 1))
        if rig.table:
            shake = positions[Role.TABLE] @ np.linalg.pinv(rig.table.lines).T
            point += shake[:, 3:] + np.cross(shake[:, :3], point - rig.table.centre)
        path = turns.apply(point) + poses[:, 3:]
        peak = np.linalg.norm(np.diff(path, order, axis=0), axis=1).max(initial=peak)
    return float(peak / step**order)


def unbidden_motion(rehearsal: Rehearsal, armed_at: int) -> Iterator[str]:
    """Nothing is enabled or moves before the step `armed_at`."""
    for role, enabled in rehearsal.track.enabled.items():
        if any(enabled[:armed_at]):
            yield f"the {role.key} was enabled without arming"
        if role in MOVERS and armed_at:
            travel = np.ptp(rehearsal.track.positions(role)[:armed_at], axis=0).max()
            yield from [f"the {role.key} moved without arming"] * int(travel > STILL)


def restarts(rehearsal: Rehearsal) -> Iterator[str]:
    """What has dropped out stays out."""
    for role, spec in rehearsal.rig.devices():
        if role in rehearsal.track.enabled and not _only_follows(spec):
            changes = np.diff(rehearsal.track.enabled[role])
            if (changes[np.maximum.accumulate(changes < 0)] > 0).any():
                yield f"the {role.key} restarted by itself"


def is_safe(rehearsal: Rehearsal) -> bool:
    """Nothing follows commands, and only what parks itself or sinks may still be moving."""
    for role, spec in rehearsal.rig.devices():
        device = rehearsal.devices[role]
        may_drift = spec.parks_itself or device.wiring.sinks
        if device.is_enabled and device.has_power:
            return False
        if not (device.is_still or (may_drift and all(abs(s.speed) < 0.11 for s in device.servos))):
            return False
    return True
