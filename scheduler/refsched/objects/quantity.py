"""Kubernetes quantities: `250m`, `1.5Gi`, `1e3`."""

import math
import re
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, TypeAlias

from msgspec import Meta

_PATTERN = r"^([+-]?(?:\d+(?:\.\d*)?|\.\d+))(?:[eE]([+-]?\d{1,4})|([KMGTPE]i|[numkMGTPE]))?$"
_SCALES = {
    **{unit: Fraction(1000) ** power for power, unit in enumerate("num kMGTPE", start=-3)},
    **{f"{unit}i": Fraction(1024) ** power for power, unit in enumerate("KMGTPE", start=1)},
}

# The apiserver always sends a string. A dump edited by hand may hold a bare number.
Quantity: TypeAlias = (
    Annotated[str, Meta(pattern=_PATTERN)] | int | Annotated[float, Meta(ge=0, le=1e30)]
)


def exactly(quantity: Quantity) -> Fraction:
    match = re.match(_PATTERN, str(quantity))
    if match is None:
        raise ValueError(f"{quantity!r} is not a quantity")
    number, exponent, unit = match.groups()
    scale = _SCALES[unit] if unit else Fraction(10) ** int(exponent or 0)
    return Fraction(number) * scale


@lru_cache(maxsize=4096)
def thousandths(quantity: Quantity) -> int:
    """The quantity times 1000, rounded up."""
    return math.ceil(exactly(quantity) * 1000)


def in_units(resource: str, milli: int) -> int:
    """From thousandths to what a scheduler counts in: millicores for cpu, else whole units."""
    return milli if resource == "cpu" else -(-milli // 1000)


def amount(resource: str, quantity: Quantity) -> int:
    return in_units(resource, thousandths(quantity))
