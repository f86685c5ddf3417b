"""The kinds of feature, by the names that users write."""

from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo

from jounce.core.errors import suggest
from jounce.core.schema import KeyProblem, plain_key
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


def _of_its_kind(data: Any, info: ValidationInfo) -> Any:
    if not isinstance(data, dict):
        return data
    key = next((key for key in data if plain_key(key) == "kind"), None)
    if key is None:
        raise KeyProblem(f"is missing; choose from {', '.join(KINDS)}", "kind")
    kind = plain_key(data[key]).replace("_", "-")
    if kind not in KINDS:
        raise KeyProblem(f"unknown kind {kind[:60]!r}; {suggest(kind, KINDS)}", "kind")
    return KINDS[kind].model_validate({**data, key: kind}, context=info.context)


AnyFeature = Annotated[SerializeAsAny[Feature], BeforeValidator(_of_its_kind)]
