"""The one digital filter: a second-order section at the tick rate."""

import math
from collections.abc import Sequence
from typing import Annotated

from jounce.core.constants import TICK
from jounce.core.kernel import inline
from jounce.core.lanes import clamp
from jounce.core.records import Array, Record, Wide
from jounce.core.vectors import Vec

Polynomial = tuple[float, float, float]  # the coefficients of s^2, s and 1


class Section(Record):
    """Transposed direct form II."""

    b0: float
    b1: float
    b2: float
    a1: float
    a2: float
    memory1: float
    memory2: float


class WideSection(Section):
    """Eight sections side by side, one per lane."""

    b0: Wide[float]
    b1: Wide[float]
    b2: Wide[float]
    a1: Wide[float]
    a2: Wide[float]
    memory1: Wide[float]
    memory2: Wide[float]


VectorFilter = Annotated[Array[Section], 3]


@inline
def filtered(section: Section, value: float) -> float:
    """Take one sample in and give one out."""
    result = section.b0 * value + section.memory1
    section.memory1 = section.b1 * value - section.a1 * result + section.memory2
    section.memory2 = section.b2 * value - section.a2 * result
    return result


@inline
def settle(section: Section, value: float) -> float:
    """Put the filter where an everlasting constant input would leave it; return its output."""
    result = value * (section.b0 + section.b1 + section.b2) / (1.0 + section.a1 + section.a2)
    section.memory1 = result - section.b0 * value
    section.memory2 = section.b2 * value - section.a2 * result
    return result


def section(numerator: Polynomial, denominator: Polynomial) -> Section:
    """Discretise an analogue filter by the bilinear transform."""
    rate = 2 / TICK

    def discrete(s2: float, s1: float, s0: float) -> Polynomial:
        s2, s1 = s2 * rate**2, s1 * rate
        if denominator[0] == 0:  # first order: leave out the common factor (z + 1)
            return s0 + s1, s0 - s1, 0.0
        return s2 + s1 + s0, 2 * (s0 - s2), s2 - s1 + s0

    (b0, b1, b2), (a0, a1, a2) = discrete(*numerator), discrete(*denominator)
    return Section(b0=b0 / a0, b1=b1 / a0, b2=b2 / a0, a1=a1 / a0, a2=a2 / a0)


def side_by_side(sections: Sequence[Section]) -> WideSection:
    names = ("b0", "b1", "b2", "a1", "a2")
    return WideSection(**{name: [getattr(each, name) for each in sections] for name in names})


def resonance(frequency: float, damping: float) -> Polynomial:
    """The denominator of a second-order filter with its corner at `frequency`, in Hz."""
    omega = math.tau * frequency
    return 1.0, 2 * damping * omega, omega**2


def low_pass(frequency: float, damping: float) -> Section:
    denominator = resonance(frequency, damping)
    return section((0.0, 0.0, denominator[2]), denominator)


@inline
def filtered_vector(sections: Array[Section], value: Vec) -> Vec:
    return Vec(
        filtered(sections[0], value.x),
        filtered(sections[1], value.y),
        filtered(sections[2], value.z),
    )


@inline
def settle_vector(sections: Array[Section], value: Vec) -> Vec:
    return Vec(
        settle(sections[0], value.x), settle(sections[1], value.y), settle(sections[2], value.z)
    )


@inline
def slewed(value: float, target: float, rate: float) -> float:
    """Move towards a target for one tick, no faster than `rate` per second."""
    return clamp(target, value - rate * TICK, value + rate * TICK)
