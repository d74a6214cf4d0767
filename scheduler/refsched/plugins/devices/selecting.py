"""Runs CEL selectors on devices. The library is imported at the first one."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import msgspec

from refsched.cache.columns import Memo
from refsched.cache.inventory import Offer
from refsched.cache.work import Work
from refsched.objects.devices import Attribute, Capacity
from refsched.plugins.devices import syntax
from refsched.plugins.devices.cost import Estimate, estimate
from refsched.plugins.devices.values import FUNCTIONS, quantity, semver

_EXTENSIONS = ("bindings", "optional", "strings", "sets", "lists", "two-var-comprehensions")
_NO_KEY = re.compile(r'Key not found in map : "?([^"]+)')
_LONGEST_REASON = 200
_PER_EVALUATION = 40
_UNREAD_ATTRIBUTE, _UNREAD_CAPACITY = Attribute(), Capacity()
_read_traits = msgspec.json.Decoder(tuple[str, dict[str, Attribute], dict[str, Capacity]]).decode
# Outlives the inventory. Keyed by a digest, so that it keeps no expression or device in memory.
_results = Memo(2**17)


def verdicts_of(
    expression: str, offers: Sequence[Offer], work: Work, task: str
) -> list[bool | str]:
    """For each device, whether the selector is true of it, or why the selector fails.

    Devices that are alike in all that the selector reads share one evaluation. All evaluations are
    paid for before the first is made, and cost the same whether or not their result is remembered.
    """
    work.spend(50 + 3 * len(expression) + 4 * len(offers), task)
    if isinstance(program := _compiled(expression), str):
        return [program] * len(offers)
    reads = _estimate(expression, 1).reads
    traits = [_traits(offer, reads) for offer in offers]
    entries = dict(zip(traits, (offer.entries for offer in offers), strict=True))
    costs = {}
    for count in set(entries.values()):
        work.spend(len(expression), task)
        costs[count] = _PER_EVALUATION + count + _estimate(expression, count).cost
    work.spend(sum(costs[count] for count in entries.values()), task)

    prefix = hashlib.blake2b(expression.encode()).digest()

    def verdict(device: bytes) -> bool | str:
        key = hashlib.blake2b(prefix + device, digest_size=16).digest()
        return _results(key, lambda: _evaluate(program, device, work, costs[entries[device]], task))

    verdicts = {device: verdict(device) for device in entries}
    return [verdicts[device] for device in traits]


def _traits(offer: Offer, reads: frozenset[str] | None) -> bytes:
    """The device as JSON, with the values that the selector does not read left blank."""
    attributes, capacity = offer.device.attributes, offer.device.capacity
    if reads is not None:
        attributes = {
            name: value if name.rpartition("/")[2] in reads else _UNREAD_ATTRIBUTE
            for name, value in attributes.items()
        }
        capacity = {
            name: value if name.rpartition("/")[2] in reads else _UNREAD_CAPACITY
            for name, value in capacity.items()
        }
    return msgspec.json.encode([offer.slice.driver, attributes, capacity])


def _evaluate(program: Any, traits: bytes, work: Work, cost: int, task: str) -> bool | str:
    try:
        device = _device(traits)
    except ValueError as error:
        return str(error)
    # The API reads an unknown domain as empty, and the library has no maps with a default.
    added = set()
    while True:
        try:
            result = program.eval(data={"device": device}).value()
        except RuntimeError as error:  # such as its own limit on iterations
            return str(error)[:_LONGEST_REASON]
        if isinstance(result, bool):
            return result
        if (missing := _NO_KEY.search(str(result))) is None:
            return f"not true or false: {result}"[:_LONGEST_REASON]
        if missing[1] in added:
            return f"no such key: {missing[1]}"[:_LONGEST_REASON]
        work.spend(cost, task)
        added.add(missing[1])
        for part in "attributes", "capacity":
            device[part].setdefault(missing[1], {})


def _device(traits: bytes) -> dict[str, Any]:
    driver, attributes, capacity = _read_traits(traits)

    def by_domain(values: dict[str, object]) -> dict[str, dict[str, object]]:
        domains: dict[str, dict[str, object]] = {}
        for qualified, value in values.items():
            domain, _, name = qualified.rpartition("/")
            domains.setdefault(domain or driver, {})[name] = value
        return domains

    return {
        "driver": driver,
        "attributes": by_domain({name: _plain(value) for name, value in attributes.items()}),
        "capacity": by_domain({name: quantity(value.value) for name, value in capacity.items()}),
        "allowMultipleAllocations": False,
    }


def _plain(attribute: Attribute) -> object:
    if attribute.version is not None:
        return semver(attribute.version)
    values = (attribute.number, attribute.flag, attribute.string)
    return next((candidate for candidate in values if candidate is not None), None)


@lru_cache(maxsize=256)
def _estimate(expression: str, entries: int) -> Estimate:
    return estimate(syntax.parse(_compiled(expression).serialize()), entries)


@lru_cache(maxsize=256)
def _compiled(expression: str) -> Any:
    """The program, or why there is none."""
    try:
        return _environment().compile(expression)
    except RuntimeError as error:
        return str(error).splitlines()[0]


@cache
def _environment() -> Any:
    from cel_expr_python import cel

    overloads = defaultdict(list)
    for signature, result, function in FUNCTIONS:
        name, *parameters = signature.split()
        types = [getattr(cel.Type, parameter) for parameter in parameters]
        overloads[name.lstrip(".")].append(
            cel.Overload(signature, getattr(cel.Type, result), types, name[0] == ".", function)
        )
    config = msgspec.json.encode({"extensions": [{"name": name} for name in _EXTENSIONS]})
    return cel.NewEnv(
        config=cel.NewEnvConfigFromYaml(config.decode()),
        variables={"device": cel.Type.Map(cel.Type.STRING, cel.Type.DYN)},
        functions=[cel.FunctionDecl(name, signatures) for name, signatures in overloads.items()],
    )
