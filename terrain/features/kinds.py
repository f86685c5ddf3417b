"""The kinds of feature, by the names that users write."""

from typing import Annotated

from pydantic import SerializeAsAny

from jounce.core.schema import by_key
from jounce.terrain.features.defects import Cracks, EdgeDeformation, Patch, Pothole, Puddle, Ruts
from jounce.terrain.features.laid_profile import LaidProfile
from jounce.terrain.features.obstacles import Depression, HalfRound, Step, Trapezoid
from jounce.terrain.features.placing import Feature

KINDS: dict[str, type[Feature]] = {
    "patch": Patch,
    "cracks": Cracks,
    "ruts": Ruts,
    "puddle": Puddle,
    "edge-deformation": EdgeDeformation,
    "pothole": Pothole,
    "half-round": HalfRound,
    "trapezoid": Trapezoid,
    "step": Step,
    "depression": Depression,
    "profile": LaidProfile,
}
AnyFeature = Annotated[SerializeAsAny[Feature], by_key("kind", KINDS)]
