"""The lower limits under which a rig runs before it is trusted, and after it has faulted."""

from typing import TypeVar

from jounce.core.constants import CREEP
from jounce.core.schema import Spec
from jounce.rt.rig import Mover, Rig

Model = TypeVar("Model", bound=Spec)
AnyMover = TypeVar("AnyMover", bound=Mover)

COMMISSIONING_SHARE = 0.25  # at most, and less where that is needed to keep within these:
COMMISSIONING_ACCELERATION = 2.5  # m/s^2 in the cab
COMMISSIONING_TORQUE = 2.0  # N m


def _with(spec: Model, **changes: object) -> Model:
    return spec.model_copy(update=changes)


def _scaled(spec: Model, share: float, *names: str) -> Model:
    return _with(spec, **{name: getattr(spec, name) * share for name in names})


def _slowed(part: AnyMover, share: float) -> AnyMover:
    """All three alike, which leaves the limiter's bandwidth as it was."""
    limits = _scaled(part.limits, share, "speed", "acceleration", "jerk")
    return _with(part, limits=limits, device=part.device.slowed(share))


def for_commissioning(rig: Rig) -> Rig:
    """The cue shrinks with the limits, so that the motion is smaller but not distorted."""
    share = min(COMMISSIONING_SHARE, COMMISSIONING_ACCELERATION / rig.cab.acceleration)
    cueing = _scaled(rig.cueing, share, "tilt_limit")
    gains = {name: getattr(cueing, name) for name in ("force_gain", "spin_gain")}
    if wheel := rig.wheel:
        strength = min(COMMISSIONING_SHARE, COMMISSIONING_TORQUE / wheel.limits.torque)
        limits = _scaled(wheel.limits, strength, "torque", "slew")
        wheel = _with(wheel, limits=limits, assist=1 - (1 - wheel.assist) * strength)
    return _with(
        rig,
        base=_slowed(rig.base, share),
        table=rig.table and _slowed(rig.table, share),
        wheel=wheel,
        cab=_scaled(rig.cab, share, "acceleration", "jerk"),
        cueing=_with(cueing, **{name: tuple(g * share for g in gains[name]) for name in gains}),
    )


def for_recovery(rig: Rig) -> Rig:
    """Only the base and the PLC, since anything else may be what broke."""
    bus = rig.base.device.bus
    return _with(
        rig,
        **dict.fromkeys(("table", "wheel", "pedals", "accelerometer")),
        buses={name: rig.buses[name] for name in (bus, rig.plc.device.bus)},
        base=_slowed(rig.base, min(1.0, CREEP / rig.base.limits.speed)),
        cueing=_with(rig.cueing, bandwidth=1.0),
    )
