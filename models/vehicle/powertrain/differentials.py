"""The transfer case and the differentials, which share one torque among the driven wheels.

They form a chain. The first centre differential divides between the first driven axle and all those
behind it, the next between the second and those behind that, and so on. Speeds and torques are
those at the wheels.
"""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from jounce.core.kernel import inline
from jounce.core.lanes import maximum
from jounce.core.records import Array, Floats, Record
from jounce.core.schema import LARGEST, KeyProblem, Number, Positive, Spec
from jounce.models.vehicle.port import MAX_WHEELS
from jounce.models.vehicle.powertrain.axle import OPEN, DifferentialSpec, WheelFacts
from jounce.models.vehicle.powertrain.compliance import Friction, make_friction, resist
from jounce.models.vehicle.powertrain.port import DrivePort

MAX_AXLES = MAX_WHEELS // 2


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


OneOrMore = BeforeValidator(_listed)
Reduction = Annotated[Number, Field(ge=0.01, le=1000)]


class TransferCaseSpec(Spec):
    ratio: Reduction = 1.0
    split: list[Positive[Number]] | None = None  # by driven axle, in any proportion
    differential: Annotated[tuple[DifferentialSpec, ...], OneOrMore] = (OPEN,)

    def check(self, driven_axles: int) -> None:
        path = ("powertrain", "transfer_case")
        if self.split is not None and len(self.split) != driven_axles:
            raise KeyProblem(f"give a share for each driven axle: {driven_axles}", *path, "split")
        if len(self.differential) not in (1, max(1, driven_axles - 1)):
            message = f"give one for all, or one fewer than the {driven_axles} driven axles"
            raise KeyProblem(message, *path, "differential")


class Differential(Record):
    share: float  # of the torque that goes to its first side while it is open
    is_open: bool
    # The most that friction can move to the first side, or from it: in N m, and per N m of drive.
    preload: float
    to_first: float
    from_first: float
    plates: Friction
    slip: float  # the first side's speed less the second's


class DrivenAxle(Record):
    left: int  # its wheel's place in the port
    centre: Differential  # between it and the axles behind
    across: Differential


class Differentials(Record):
    count: int
    axles: Annotated[Array[DrivenAxle], MAX_AXLES]


def make_differentials(
    case: TransferCaseSpec, wheels: Sequence[WheelFacts]
) -> tuple[Differentials, float]:
    """Also return the inertia from which to size the shaft that drives them."""
    lefts = [index for index in range(0, len(wheels), 2) if wheels[index].axle.driven]
    split = np.array(case.split or [1.0] * len(lefts))
    # Each row gives a speed from the wheels' spins: of each axle, and of it with those behind.
    left, right = np.eye(len(wheels))[lefts], np.eye(len(wheels))[np.add(lefts, 1)]
    own = (left + right) / 2
    onward = np.array([split[n:] @ own[n:] / split[n:].sum() for n in range(len(lefts))])
    slips = np.vstack([onward[0], left - right, own[:-1] - onward[1:]])
    shaft, *inertias = _stable_inertias(slips, np.array([wheel.inertia for wheel in wheels]))

    differentials = Differentials(count=len(lefts))
    for n, (axle, index) in enumerate(zip(differentials.axles, lefts, strict=False)):
        axle.left = index
        axle.across = _differential(wheels[index].axle.differential, 0.5, inertias[n])
        axle.centre = Differential(share=1.0, is_open=True)
        if n + 1 < len(lefts):
            spec = case.differential[n % len(case.differential)]
            axle.centre = _differential(spec, split[n] / split[n:].sum(), inertias[len(lefts) + n])
    return differentials, shaft


def _stable_inertias(motions: Floats, wheel_inertias: Floats) -> list[float]:
    """Each motion's inertia, lessened so that springs on all of them ring no faster than one."""
    scaled = motions / np.sqrt(wheel_inertias)
    sizes = np.linalg.norm(scaled, axis=1)
    overlap = np.linalg.norm(scaled / sizes[:, None], 2)
    return list((sizes * overlap) ** -2)


def _differential(spec: DifferentialSpec, share: float, inertia: float) -> Differential:
    return Differential(
        share=share,
        is_open=spec.kind == "open",
        preload=LARGEST if spec.kind == "locked" else spec.preload / 2,
        to_first=(spec.bias - 1) * share * (1 - share) / (1 - share + spec.bias * share),
        from_first=(spec.bias - 1) * share * (1 - share) / (share + spec.bias * (1 - share)),
        plates=make_friction(inertia),
    )


@inline
def gather_speed(differentials: Differentials, port: DrivePort) -> float:
    """The speed at the chain's input."""
    behind = 0.0
    for index in range(differentials.count - 1, -1, -1):
        axle = differentials.axles[index]
        own = _carry(axle.across, port.wheels[axle.left].spin, port.wheels[axle.left + 1].spin)
        behind = _carry(axle.centre, own, behind)
    return behind


@inline
def share_torque(differentials: Differentials, torque: float, port: DrivePort) -> None:
    """Set the driven wheels' shaft torques, after `gather_speed`."""
    for index in range(differentials.count):
        axle = differentials.axles[index]
        own = _first_side(axle.centre, torque)
        left = _first_side(axle.across, own)
        port.wheels[axle.left].shaft_torque = left
        port.wheels[axle.left + 1].shaft_torque = own - left
        torque -= own


@inline
def _carry(differential: Differential, first: float, second: float) -> float:
    differential.slip = first - second
    return second + differential.share * differential.slip


@inline
def _first_side(differential: Differential, torque: float) -> float:
    if differential.is_open:
        return differential.share * torque
    gained, lost = differential.to_first * torque, differential.from_first * torque
    low = -maximum(differential.preload, maximum(lost, -gained))
    high = maximum(differential.preload, maximum(gained, -lost))
    return differential.share * torque + resist(differential.plates, differential.slip, low, high)
