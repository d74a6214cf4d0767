"""Devices go to one claim at a time, as each claim asks, before its pods are bound; and are freed.

allocating   each allocation, in some view that the process could have held
binding      each bind of a pod with claims
abandoning   each allocation that outlives its pods
"""

from collections.abc import Iterator

from schedcheck.checks.findings import NOT_JUDGED, Finding, Guarantee
from schedcheck.checks.guarantees.device_allocation import abandoning, allocating, binding
from schedcheck.checks.guarantees.device_allocation.allocating import ID as ID
from schedcheck.model.history import History


def check(history: History) -> Iterator[Finding]:
    return (each for each in history.derived(_findings) if each.check == ID)


def notes(history: History) -> Iterator[Finding]:
    return (each for each in history.derived(_findings) if each.check == NOT_JUDGED)


def _findings(history: History) -> list[Finding]:
    wrong = list(allocating.check(history))
    blamed = {each.objects[0].key for each in wrong if each.check == ID}
    return [*wrong, *binding.check(history, blamed), *abandoning.check(history)]


GUARANTEE = Guarantee(check, {"requests", "changes", "devices"}, notes)
