"""How much of each resource a pod takes from its node."""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import TypeAlias

from schedcheck.history.records import Obj
from schedcheck.rules.pods import is_sidecar
from schedcheck.rules.quantity import parse_quantity

_Amounts: TypeAlias = dict[str, Fraction]

_IN_PLACE_RESIZE = (1, 33)
_REMEMBERED = 20_000
_known: dict[tuple[int, bool], tuple[Obj, dict[str, int]]] = {}


def requests(pod: Obj, version: tuple[int, int]) -> dict[str, int]:
    """What the pod asks for, rounded up: cpu in millicores, the rest in units. No zeros.

    The answer is remembered for this very object, so edit neither.
    """
    slot = (id(pod), version >= _IN_PLACE_RESIZE)
    if (known := _known.get(slot)) is None:
        if len(_known) >= _REMEMBERED:
            _known.clear()
        amounts = {r: whole(r, q) for r, q in _exact(pod, resizable=slot[1]).items() if q}
        known = _known[slot] = (pod, amounts)  # holding the pod keeps its id unique
    return known[1]


def whole(resource: str, amount: Fraction) -> int:
    scale = 1000 if resource == "cpu" else 1
    return amount.numerator * scale if amount.denominator == 1 else math.ceil(amount * scale)


def _exact(pod: Obj, *, resizable: bool) -> _Amounts:
    """The peak over the pod's life: each init container runs beside the sidecars before it."""
    spec = pod["spec"]
    running: _Amounts = {}
    peak: _Amounts = {}
    for container in spec.get("initContainers", ()):
        if is_sidecar(container):
            running = _sum(running, _held(container, pod) if resizable else _asked(container))
        else:
            peak = _max(peak, _sum(running, _asked(container)))
    for container in spec.get("containers", ()):
        running = _sum(running, _held(container, pod) if resizable else _asked(container))
    return _sum(_max(running, peak) | _asked(spec), _parsed(spec.get("overhead")))


def _held(container: Obj, pod: Obj) -> _Amounts:
    """During a resize a container holds the larger size, unless the new one is infeasible."""
    status = pod.get("status", {})
    for each in (*status.get("containerStatuses", ()), *status.get("initContainerStatuses", ())):
        if each["name"] == container["name"] and "resources" in each:
            granted = _max(_asked(each), _parsed(each.get("allocatedResources")))
            return granted if _resize_infeasible(status) else _max(granted, _asked(container))
    return _asked(container)


def _resize_infeasible(status: Obj) -> bool:
    return any(
        (each["type"], each.get("reason")) == ("PodResizePending", "Infeasible")
        for each in status.get("conditions", ())
    )


def _asked(holder: Obj) -> _Amounts:
    return _parsed(holder.get("resources", {}).get("requests"))


def _parsed(quantities: Mapping[str, str] | None) -> _Amounts:
    return {resource: parse_quantity(text) for resource, text in (quantities or {}).items()}


def _sum(a: _Amounts, b: _Amounts) -> _Amounts:
    return a | {r: a[r] + q if r in a else q for r, q in b.items()}


def _max(a: _Amounts, b: _Amounts) -> _Amounts:
    return a | {r: max(a[r], q) if r in a else q for r, q in b.items()}
