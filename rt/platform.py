"""Between legs and the pose of the upper joints' centre, for a base that is commanded in poses."""

from collections.abc import Sequence

from jounce.core.kernel import kernel, prepare
from jounce.core.records import Record, fill
from jounce.core.spatial import Spatial
from jounce.core.vectors import ZERO, Vec
from jounce.models.motion.hexapod import LEGS, Hexapod, extensions_at, pose_at
from jounce.rt.limiter import Axes
from jounce.rt.rig import Base


class _Placement(Record):
    hexapod: Hexapod
    legs: Axes
    pose: Spatial


@kernel
def _convert(placement: _Placement, to_pose: bool) -> None:
    if to_pose:
        placement.pose = pose_at(placement.hexapod, placement.legs)
    else:
        extensions_at(placement.hexapod, placement.pose, placement.legs)


class Platform:
    def __init__(self, base: Base) -> None:
        self._placement = _Placement(hexapod=base.hexapod(ZERO))
        prepare(_convert, self._placement, True)

    def pose(self, legs: Sequence[float]) -> list[float]:
        fill(self._placement.legs, legs)
        _convert(self._placement, True)
        angular, linear = self._placement.pose
        return [*angular, *linear]

    def legs(self, pose: Sequence[float]) -> list[float]:
        self._placement.pose = Spatial(Vec(*pose[:3]), Vec(*pose[3:]))
        _convert(self._placement, False)
        return list(self._placement.legs)[:LEGS]
