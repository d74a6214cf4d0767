"""Recognises a known failure in a generated scenario, which no entry can name."""

from collections.abc import Sequence

from msgspec.structs import replace

from schedcheck.checks.findings import Finding
from schedcheck.documents import shipped
from schedcheck.report.known import Entry
from schedcheck.report.results import Result
from schedcheck.scenario.load import load
from schedcheck.session.session import not_run

_EXPECTATION = "expectation"
_NEVER_INFERRED = {"resources", "scoring", "preemption"}  # a draft keeps them as it shrinks
_FOR_STAGING = {"cordon", "taints", "node-selection", "gates"}  # these steer pods into a race


class KnownBugs:
    """A violation is known if it breaks an entry's rule with its scenario's faults and features."""

    def __init__(self, entries: Sequence[Entry] = ()) -> None:
        explained = {entry.scenario for entry in entries if entry.check != _EXPECTATION}
        self._entries: list[Entry] = []
        self.unusable: list[Entry] = []  # nothing says what their scenarios do
        for entry in entries:
            if entry.check == _EXPECTATION and entry.scenario in explained:
                continue  # it follows from another entry, and would hide any failed `expect`
            if variants := _described(entry):
                self._entries += variants
            else:
                self.unusable.append(entry)

    def entry_for(self, violation: Finding, result: Result) -> Entry | None:
        for entry in self._entries:
            if _same_rule(entry, violation) and _same_conditions(entry, result):
                return entry
        return None


def _described(entry: Entry) -> list[Entry]:
    """The entry with its faults and features. If it lacks them, the catalogue may have them."""
    if entry.faults is not None:
        return [entry]
    name = entry.scenario.partition("[")[0]
    variants = []
    for file in shipped.folder("suites").rglob("*.yaml"):
        for scenario in load(file) if file.stem == name else ():
            if entry.scenario in (name, scenario.id):
                blank = not_run(scenario, backend="")
                variants.append(replace(entry, faults=blank.faults, needs=blank.needs))
    return variants


def _same_rule(entry: Entry, violation: Finding) -> bool:
    any_rule = not entry.rules or entry.check == _EXPECTATION  # steps differ between scenarios
    return entry.check == violation.check and (any_rule or violation.rules <= set(entry.rules))


def _same_conditions(entry: Entry, result: Result) -> bool:
    """A bug that needs no fault has little to be known by, so the run must have nothing more."""
    if not entry.holds_for_release_of(result):
        return False
    faults, features = set(result.faults), set(result.needs) - _NEVER_INFERRED
    needed = set(entry.needs) - _NEVER_INFERRED
    if not entry.faults:
        return not faults and features == needed
    if "hold" in faults and faults & {"kill", "partition"}:
        faults |= {"kill", "partition"}  # either one deposes the sender of the held write
    return set(entry.faults) <= faults and needed - _FOR_STAGING <= features
