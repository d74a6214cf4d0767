"""Kubernetes' quantity and semver functions for CEL.

The CEL library has no opaque types, so both are carried as bytes: a letter for the type, then a
canonical text, so that `==` compares values.
"""

import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from refsched.objects.quantity import Quantity, exactly

_NUMBER = r"0|[1-9]\d*"
_LABEL = rf"(?:{_NUMBER}|\d*[A-Za-z-][0-9A-Za-z-]*)"
_SEMVER = re.compile(
    rf"(({_NUMBER})\.({_NUMBER})\.({_NUMBER})(?:-({_LABEL}(?:\.{_LABEL})*))?)"
    r"(?:\+[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?",
    re.ASCII,
)
_LONGEST_QUANTITY = 100
_LONG_EXPONENT = re.compile(r"[eE][+-]?0*[1-9]\d\d")


def quantity(text: Quantity) -> bytes:
    """Refuses a number of hundreds of digits, with which arithmetic has no fixed cost."""
    if len(str(text)) > _LONGEST_QUANTITY or _LONG_EXPONENT.search(str(text)):
        raise ValueError("a quantity has too many digits")
    return _of_amount(exactly(text))


def semver(text: str, normalize: bool = False) -> bytes:
    """Normalizing drops a `v` and leading zeros, and fills in a missing minor or patch."""
    if normalize:
        parts = [re.sub(r"^0+(?=\d)", "", part) for part in text.removeprefix("v").split(".", 2)]
        text = ".".join([*parts, "0", "0"][:3])
    if (match := _SEMVER.fullmatch(text)) is None:
        raise ValueError(f"{text!r} is not a semantic version")
    return b"v" + match[1].encode()


def _of_amount(amount: Fraction) -> bytes:
    return f"q{amount}".encode()


def _amount(value: bytes | int) -> Fraction:
    if isinstance(value, int):
        return Fraction(value)
    if value[:1] != b"q":
        raise ValueError("not a quantity")
    return Fraction(value[1:].decode())


def _precedence(value: bytes) -> tuple[Any, ...]:
    """Major, minor and patch, then what sorts a pre-release before its release."""
    if value[:1] != b"v" or (match := _SEMVER.fullmatch(value[1:].decode())) is None:
        raise ValueError("not a semantic version")
    labels = match[5].split(".") if match[5] else []
    ranks = [(0, int(label)) if label.isdigit() else (1, label) for label in labels]
    return int(match[2]), int(match[3]), int(match[4]), not labels, ranks


def _compare(left: bytes, right: bytes) -> int:
    key: Callable[[bytes], Any] = _amount if left[:1] == b"q" else _precedence
    return int(key(left) > key(right)) - int(key(left) < key(right))


def _is_integer(value: bytes) -> bool:
    return _amount(value).denominator == 1 and -(2**63) <= _amount(value) < 2**63


def _as_integer(value: bytes) -> int:
    if not _is_integer(value):
        raise ValueError("the quantity is not a 64-bit integer")
    return int(_amount(value))


def _accepts(parse: Callable[..., bytes]) -> Callable[..., bool]:
    def accepts(*arguments: object) -> bool:
        try:
            return bool(parse(*arguments))
        except ValueError:
            return False

    return accepts


def _sign(value: bytes) -> int:
    return _compare(value, b"q0")


# Each as (signature, result, function). A leading dot makes a method of its first argument.
FUNCTIONS: tuple[tuple[str, str, Callable[..., object]], ...] = (
    ("quantity STRING", "BYTES", quantity),
    ("isQuantity STRING", "BOOL", _accepts(quantity)),
    ("sign BYTES", "INT", _sign),
    (".sign BYTES", "INT", _sign),
    (".isInteger BYTES", "BOOL", _is_integer),
    (".asInteger BYTES", "INT", _as_integer),
    (".asApproximateFloat BYTES", "DOUBLE", lambda value: float(_amount(value))),
    (".add BYTES BYTES", "BYTES", lambda a, b: _of_amount(_amount(a) + _amount(b))),
    (".add BYTES INT", "BYTES", lambda a, b: _of_amount(_amount(a) + _amount(b))),
    (".sub BYTES BYTES", "BYTES", lambda a, b: _of_amount(_amount(a) - _amount(b))),
    (".sub BYTES INT", "BYTES", lambda a, b: _of_amount(_amount(a) - _amount(b))),
    (".compareTo BYTES BYTES", "INT", _compare),
    (".isGreaterThan BYTES BYTES", "BOOL", lambda a, b: _compare(a, b) > 0),
    (".isLessThan BYTES BYTES", "BOOL", lambda a, b: _compare(a, b) < 0),
    ("semver STRING", "BYTES", semver),
    ("semver STRING BOOL", "BYTES", semver),
    ("isSemver STRING", "BOOL", _accepts(semver)),
    ("isSemver STRING BOOL", "BOOL", _accepts(semver)),
    (".major BYTES", "INT", lambda value: _precedence(value)[0]),
    (".minor BYTES", "INT", lambda value: _precedence(value)[1]),
    (".patch BYTES", "INT", lambda value: _precedence(value)[2]),
)
