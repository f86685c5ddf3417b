"""Numbers that carry their own slopes, so that a shape's normal cannot disagree with its height."""

from typing import NamedTuple

from jounce.core.kernel import inline, value_type


@value_type
class Relief(NamedTuple):
    """A function of the road coordinates at one point, and its derivatives there."""

    value: float
    ds: float
    dt: float

    def __add__(self, other: "Relief") -> "Relief":  # type: ignore[override]
        return Relief(self.value + other.value, self.ds + other.ds, self.dt + other.dt)

    def __sub__(self, other: "Relief") -> "Relief":
        return Relief(self.value - other.value, self.ds - other.ds, self.dt - other.dt)

    def __mul__(self, other: "Relief") -> "Relief":  # type: ignore[override]
        return Relief(
            self.value * other.value,
            self.ds * other.value + self.value * other.ds,
            self.dt * other.value + self.value * other.dt,
        )


@inline
def level(value: float) -> Relief:
    return Relief(value, 0.0, 0.0)


@inline
def scaled(relief: Relief, factor: float) -> Relief:
    return Relief(relief.value * factor, relief.ds * factor, relief.dt * factor)


@inline
def lesser(first: Relief, second: Relief) -> Relief:
    return first if first.value < second.value else second


@inline
def ramp(distance: Relief, length: float) -> Relief:
    """Rises in a straight line from 0 to 1, as a distance that is not negative reaches `length`."""
    return level(1.0) if distance.value >= length else scaled(distance, 1.0 / length)


@inline
def ease(distance: Relief, length: float) -> Relief:
    """Rises from 0 to 1 as a distance goes from 0 to `length`, and is level at both ends."""
    if distance.value >= length:
        return level(1.0)
    if distance.value <= 0.0:
        return level(0.0)
    per_length = 1.0 / length
    share = distance.value * per_length
    slope = 6.0 * share * (1.0 - share) * per_length
    return Relief(share * share * (3.0 - 2.0 * share), slope * distance.ds, slope * distance.dt)
