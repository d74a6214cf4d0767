"""Evaluates a CEL device selector, with Kubernetes' quantity and semver functions.

The library has no opaque types, so a quantity or a version travels as bytes: a letter for its
type, then its value in one canonical spelling, which makes `==` right as well.
"""

import functools
import json
import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, Literal, TypeAlias

from schedcheck.rules.quantity import INT64_MAX, parse_quantity

Answer: TypeAlias = Literal["yes", "no", "error", "unknown"]
"""`unknown` is for what this evaluator cannot do, and Kubernetes' own may."""

_EXTENSIONS = ("bindings", "optional", "strings", "sets", "lists", "two-var-comprehensions")
_NUMBER = "(0|[1-9][0-9]*)"
_PART = "(?:0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
_SEMVER = re.compile(
    rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(?:-({_PART}(?:\.{_PART})*))?"
    r"(?:\+[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?"
)
_ABSENT = re.compile(r'NOT_FOUND: Key not found in map : "(.*)"')
_SURE_ERRORS = re.compile(
    r"NOT_FOUND|OUT_OF_RANGE"  # a missing key; a ValueError from this module
    r"|UNKNOWN: No matching overloads(?!.*list)"  # Kubernetes has more functions on lists
    r"|INVALID_ARGUMENT: (?:\w+ by zero|cannot convert)|FAILED_PRECONDITION: optional"
)


def compiles(expression: str) -> bool:
    return _program(expression) is not None


@functools.lru_cache(maxsize=65536)
def evaluate(expression: str, device: str) -> Answer:
    """`device` is JSON: the driver, and the attributes and capacities by their full names."""
    if (program := _program(expression)) is None:
        return "unknown"
    facts = _facts(json.loads(device))
    while True:
        result = program.eval(data={"device": facts})
        if isinstance(value := result.value(), bool):
            return "yes" if value else "no"
        # An unknown domain is not among the keys, and yet is found, as an empty map.
        absent = _ABSENT.fullmatch(str(value))
        lacking = [p for p in ("attributes", "capacity") if absent and absent[1] not in facts[p]]
        if not (absent and lacking):
            sure = str(result.type()) != "ERROR" or _SURE_ERRORS.match(value)
            return "error" if sure else "unknown"
        for part in lacking:
            facts[part][absent[1]] = {}


def _facts(device: dict[str, Any]) -> dict[str, Any]:
    facts: dict[str, Any] = device | {"attributes": {}, "capacity": {}}
    for part in ("attributes", "capacity"):
        for name, typed in device[part].items():
            domain, _, short = name.partition("/")
            facts[part].setdefault(domain, {})[short] = _value(*typed)
    return facts


def _value(kind: str, value: Any) -> Any:
    if kind == "versions":
        return [_semver(each) for each in value]
    return {"version": _semver, "quantity": _quantity}.get(kind, lambda same: same)(value)


@functools.lru_cache(maxsize=1024)
def _program(expression: str) -> Any:
    try:
        return _environment().compile(expression)
    except RuntimeError:
        return None


@functools.cache
def _environment() -> Any:
    from cel_expr_python import cel  # 15 MB of native code, which most runs never need

    def overloads(name: str) -> Iterator[Any]:
        for signature, body in _FUNCTIONS[name].items():
            *takes, gives = (getattr(cel.Type, word) for word in re.findall("[A-Z]+", signature))
            member = "." in signature
            yield cel.Overload(f"{name} {signature}", gives, takes, member, body)

    config = json.dumps({"extensions": [{"name": name} for name in _EXTENSIONS]})
    return cel.NewEnv(
        config=cel.NewEnvConfigFromYaml(config),
        variables={"device": cel.Type.DYN},
        functions=[cel.FunctionDecl(name, list(overloads(name))) for name in _FUNCTIONS],
    )


def _quantity(text: str) -> bytes:
    return _from_amount(parse_quantity(text))


def _from_amount(amount: Fraction) -> bytes:
    return f"q{amount}".encode()


def _amount(value: bytes | int) -> Fraction:
    if isinstance(value, int):
        return Fraction(value)
    if not value.startswith(b"q"):
        raise ValueError("not a quantity")
    return Fraction(value[1:].decode())


def _as_integer(value: bytes) -> int:
    amount = _amount(value)
    if amount.denominator != 1 or abs(amount) > INT64_MAX:
        raise ValueError("not a 64-bit integer")
    return int(amount)


def _semver(text: str, normalize: bool = False) -> bytes:
    """To normalize is to drop a "v" and leading zeros, and to supply missing numbers at its end."""
    loose = re.fullmatch(r"v?([0-9]+(?:\.[0-9]+){0,2})([-+].*)?", text)
    if normalize and loose and (loose[1].count(".") == 2 or not loose[2]):
        numbers = [*map(int, loose[1].split(".")), 0, 0][:3]
        text = ".".join(map(str, numbers)) + (loose[2] or "")
    if not _SEMVER.fullmatch(text):
        raise ValueError("not a semantic version")
    return b"v" + text.partition("+")[0].encode()


def _precedence(value: bytes) -> tuple[Any, ...]:
    """Major, minor and patch; then a release comes after its pre-releases."""
    if not value.startswith(b"v") or not (found := _SEMVER.fullmatch(value[1:].decode())):
        raise ValueError("not a version")
    parts = found[4].split(".") if found[4] else []
    early = [(0, int(part), "") if part.isdigit() else (1, 0, part) for part in parts]
    return *map(int, found.groups()[:3]), not early, early


def _compare(one: bytes, other: bytes) -> int:
    order: Callable[[bytes], Any] = _amount if one.startswith(b"q") else _precedence
    return int(order(one) > order(other)) - int(order(one) < order(other))


def _succeeds(convert: Callable[..., object], *arguments: object) -> bool:
    try:
        convert(*arguments)
    except ValueError:
        return False
    return True


def _sum(sign: int) -> dict[str, Callable[..., Any]]:
    return dict.fromkeys(
        ("BYTES.(BYTES) BYTES", "BYTES.(INT) BYTES"),
        lambda one, other: _from_amount(_amount(one) + sign * _amount(other)),
    )


_FUNCTIONS: dict[str, dict[str, Callable[..., Any]]] = {  # by "receiver.(arguments) result"
    "quantity": {"(STRING) BYTES": _quantity},
    "isQuantity": {"(STRING) BOOL": lambda text: _succeeds(_quantity, text)},
    "isInteger": {"BYTES.() BOOL": lambda value: _succeeds(_as_integer, value)},
    "asInteger": {"BYTES.() INT": _as_integer},
    "asApproximateFloat": {"BYTES.() DOUBLE": lambda value: float(_amount(value))},
    "sign": dict.fromkeys(("BYTES.() INT", "(BYTES) INT"), lambda value: _compare(value, b"q0")),
    "add": _sum(1),
    "sub": _sum(-1),
    "semver": dict.fromkeys(("(STRING) BYTES", "(STRING, BOOL) BYTES"), _semver),
    "isSemver": dict.fromkeys(
        ("(STRING) BOOL", "(STRING, BOOL) BOOL"), functools.partial(_succeeds, _semver)
    ),
    "major": {"BYTES.() INT": lambda value: _precedence(value)[0]},
    "minor": {"BYTES.() INT": lambda value: _precedence(value)[1]},
    "patch": {"BYTES.() INT": lambda value: _precedence(value)[2]},
    "compareTo": {"BYTES.(BYTES) INT": _compare},
    "isGreaterThan": {"BYTES.(BYTES) BOOL": lambda one, other: _compare(one, other) > 0},
    "isLessThan": {"BYTES.(BYTES) BOOL": lambda one, other: _compare(one, other) < 0},
}
