"""Which hardpoint a name means, however it is spelt."""

import re
from collections.abc import Collection
from typing import NamedTuple

HUB = "wheel.centre"
_ARMS = {
    "lower_arm": r"lca|lwb|(lower|lwr) (control |a )?(arm|wishbone)|control arm|lower(?= ball)",
    "upper_arm": r"uca|uwb|(upper|upr) (control |a )?(arm|wishbone)|upper(?= ball)",
}
_STRUTS = {"spring": "spring|coil", "damper": "damper|shock( absorber)?|strut|coil ?over"}
_INNER = r"inner|inr|inboard|chassis|frame|body"
_OUTER = r"outer|otr|outboard|upright|knuckle"
# Each part's pattern, and that of each of its points.
_PARTS: dict[str, tuple[str, dict[str, str]]] = {
    **{
        arm: (
            pattern,
            {
                "front_pivot": rf"(({_INNER}) )?(front|fore|fwd)( ({_INNER}))?",
                "rear_pivot": rf"(({_INNER}) )?(rear|aft|back)( ({_INNER}))?",
                "ball": rf"{_OUTER}|(outer )?(ball|balljoint|bj)",
            },
        )
        for arm, pattern in _ARMS.items()
    },
    **{
        strut: (
            pattern,
            {
                "inner": rf"{_INNER}|top|upper|upr",
                "outer": rf"{_OUTER}|bottom|lower|lwr|arm|lca",
            },
        )
        for strut, pattern in _STRUTS.items()
    },
    "tie_rod": (r"(tie|track|toe) ?(rod|link)", {"inner": f"{_INNER}|rack", "outer": _OUTER}),
    "wheel": (r"wheel|hub|spindle", {"centre": "center|centre|ctr|"}),
}
_SHORT = {"top": "damper.inner", "lbj": "lower_arm.ball", "ubj": "upper_arm.ball", "wc": HUB}
_FILLERS = re.compile(
    r"ground|hp[lrs]?|left|right|[lr]h?|location|point|pt|pivot|joint|mount|seat|end|suspension"
)
_AXLES = {
    "front": "front",
    "fl": "front",
    "fr": "front",
    "rear": "rear",
    "rl": "rear",
    "rr": "rear",
}


class Meaning(NamedTuple):
    point: str  # as "lower_arm.ball"
    axle: str  # "front", "rear" or unsaid


def meaning(name: str, own: Collection[str]) -> Meaning | None:
    """`own` are further points of the vehicle, as "links.toe.inner", which go by their keys."""
    words = words_of(name)
    readings = [(words, "")]
    if words and words[0] in _AXLES:
        readings.append((words[1:], _AXLES[words[0]]))
    if words and words[-1] in _AXLES:
        readings.append((words[:-1], _AXLES[words[-1]]))
    for rest, axle in readings:
        keyed = (point for point in own if words_of(point.removeprefix("links.")) == rest)
        if point := _usual(" ".join(rest)) or next(keyed, None):
            return Meaning(point, axle)
    return None


def words_of(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name[:200])
    return [word for word in re.findall(r"[^\W_]+", spaced.lower()) if not _FILLERS.fullmatch(word)]


def _usual(text: str) -> str | None:
    for part, (pattern, points) in _PARTS.items():
        if found := re.search(rf"\b({pattern})\b", text):
            rest = " ".join((text[: found.start()] + text[found.end() :]).split())
            for point, spellings in points.items():
                if re.fullmatch(spellings, rest):
                    return f"{part}.{point}"
    return _SHORT.get(text)
