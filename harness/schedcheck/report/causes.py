"""Groups a run's failures into their distinct causes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from schedcheck.checks.findings import Finding
from schedcheck.checks.judgement import GUARANTEES
from schedcheck.history.features import Feature
from schedcheck.processes import crashes
from schedcheck.report import remedies
from schedcheck.report.lacking import PLAINEST, lacking, position, subject_lines
from schedcheck.report.results import Explanation, Result

_SYMPTOMS = ("progress", "expectation")  # what other violations lead to
_HARMLESS = "no-double-binding"  # the apiserver refuses the second bind, so nothing follows from it


class Failure(NamedTuple):
    result: Result
    finding: Finding

    @property
    def why(self) -> Explanation:
        """An empty one for a result that was stored without any."""
        check, rule = self.finding.check, self.finding.rule
        own = (why for why in self.result.explanations if (why.check, why.rule) == (check, rule))
        return next(own, Explanation(check=check, rule=rule))


@dataclass(frozen=True)
class Cause:
    title: str
    change: str
    failures: list[Failure]  # one for each result, the smallest scenario first
    lacking: str = ""  # the feature, if the cause is that the subject does not have it

    @property
    def results(self) -> list[Result]:
        return [result for result, _ in self.failures]

    @property
    def smallest(self) -> Result:
        return self.failures[0].result

    @property
    def summary(self) -> list[str]:
        """The smallest scenario's message. For an exit, also the error and its frames."""
        finding = self.failures[0].finding
        if finding.check != "stays-alive" or not finding.advice.strip():
            return [finding.message]
        headline, details = crashes.summary(finding.advice)
        return [f"{finding.message}: {headline}", *details]


class Skipping(NamedTuple):
    """How to skip the scenarios that need what the subject does not do."""

    instruction: str
    lines: list[str]  # of a subject file


def causes(results: Sequence[Result]) -> list[Cause]:
    """The most basic first: what fails with no feature and no fault, then features, then faults."""
    failures = [Failure(r, finding) for r in sorted(results, key=_size) for finding in _roots(r)]
    features = lacking(results)
    faultless = {_kind(failure) for failure in failures if not failure.why.faults}
    groups: dict[tuple[str, tuple[object, ...]], list[Failure]] = defaultdict(list)
    for failure in sorted(failures, key=lambda failure: bool(failure.why.faults)):
        kind = _kind(failure)
        if feature := _lack_behind(failure, features):
            groups[feature, ()].append(failure)
        else:
            groups["", kind if kind in faultless else (*kind, *failure.why.due_to)].append(failure)
    return sorted((_cause(group, feature) for (feature, _), group in groups.items()), key=_rank)


def skipping(causes: Sequence[Cause]) -> Skipping | None:
    lacks = [cause for cause in causes if cause.lacking]
    if not lacks or not (claims := lacks[0].smallest.claims):
        return None
    features = {cause.lacking for cause in lacks}
    text = f"To skip what it does not do, set this in {claims.file}"
    if not claims.file:
        text = "To skip what it does not do, save this as subject.yaml, and pass it to --scheduler"
    for number, cause in enumerate(causes, 1):
        if not cause.lacking and all(features.intersection(r.needs) for r in cause.results):
            text += f"; cause {number} would go unseen too, so look at it first"
    return Skipping(f"{text}:", subject_lines(claims, features))


def _roots(result: Result) -> Iterator[Finding]:
    """The violations that are news, less those that another one of the scenario accounts for."""
    news = result.new_violations
    for finding in news:
        if not (finding.more or any(_leads_to(other, finding) for other in news)):
            yield finding


def _leads_to(cause: Finding, effect: Finding) -> bool:
    if effect.check == "stays-alive":
        return cause.check == "rbac"
    if cause.check == "single-leader":  # two leaders can break any rule between them
        return effect.check not in ("rbac", cause.check)
    if effect.check not in _SYMPTOMS or cause.check in (effect.check, "expectation", _HARMLESS):
        return False
    if cause.check in GUARANTEES:
        return True
    return any(ref.kind == "Pod" and ref in effect.objects for ref in cause.objects)


def _lack_behind(failure: Failure, features: Collection[Feature]) -> str:
    """The lacking feature whose own rule the failure breaks, or ""."""
    result, finding = failure
    for feature in sorted(feature for feature in features if feature in result.needs):
        plainest = PLAINEST[feature]
        if finding.check in _SYMPTOMS and not finding.rule:  # elsewhere, any bug may give these
            if result.shipped and result.scenario in plainest.scenarios:
                return feature
        elif plainest.is_shown_by(finding) or remedies.for_violation(finding).feature == feature:
            return feature
    return ""


def _kind(failure: Failure) -> tuple[object, ...]:
    """The same for failures that have one cause, whatever their faults."""
    result, finding = failure
    if failure.why.deadlines:
        return ("slow",)
    if result.is_first_pod:
        return ("first pod",)
    if finding.check == "expectation" and not finding.rule:
        return finding.check, result.scenario.partition("[")[0]
    if finding.check == "stays-alive":  # an exit under faults has its own cause
        return finding.check, bool(failure.why.faults)
    return finding.check, finding.rule


def _cause(group: Sequence[Failure], feature: str) -> Cause:
    firsts: dict[str, Failure] = {}
    for failure in group:
        firsts.setdefault(failure.result.id, failure)
    title, change = remedies.for_failures(group[0].result, group[0].finding, [f.why for f in group])
    if feature:
        title, change = remedies.for_lack(feature, group[0].finding, change)
    return Cause(title, change, list(firsts.values()), feature)


def _size(result: Result) -> tuple[int, int, int, str]:
    return len(result.faults), len(result.needs), result.steps, result.id


def _rank(cause: Cause) -> tuple[bool, bool, int, int]:
    """A check with no place among the guarantees comes just before the symptoms."""
    order = [check for check in GUARANTEES if check not in _SYMPTOMS]
    smallest, finding = cause.failures[0]
    check = finding.check
    place = order.index(check) if check in order else len(order) + (check in _SYMPTOMS)
    needs = [cause.lacking] if cause.lacking else smallest.needs
    hardest = -1 if check == "rbac" else max(map(position, needs), default=-1)
    return not smallest.is_first_pod, bool(smallest.faults) and check != "rbac", hardest, place
