"""Quantities that are given as an option or an argument."""

from jounce.core.errors import InputError
from jounce.core.units import to_si

Quantity = float | str | None  # in SI units, or with its unit


def option_in_si(option: str, value: float | str, unit: str) -> float:
    try:
        return to_si(value, unit)
    except ValueError as error:
        raise InputError(f"{option}: {error}") from None
