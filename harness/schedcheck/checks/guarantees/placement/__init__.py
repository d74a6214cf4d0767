"""Each bind obeys the rules: `no-overcommit` for resources, `legal-placement` for the others.

Each rule is judged alone, and is broken only if it was so in every view of the process.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial

from schedcheck.checks import evidence
from schedcheck.checks.findings import (
    ENOUGH,
    NOT_JUDGED,
    Evidence,
    Finding,
    Guarantee,
    Ref,
    finding,
    name,
    not_judged,
    partly_judged,
)
from schedcheck.checks.guarantees.placement import in_flight
from schedcheck.checks.guarantees.placement.search import PlacementSearch
from schedcheck.history.commits import Commit
from schedcheck.history.state import ClusterState
from schedcheck.model.history import History
from schedcheck.model.relevance import matters
from schedcheck.model.views import UndecidedError, Views
from schedcheck.objects.meta import uid
from schedcheck.rules import RULES, Rule, unmodelled
from schedcheck.rules.filters import resources as resources

_RULES = [rule for rule in RULES if rule.guarantee in ("legal-placement", "no-overcommit")]


def found(check: str, history: History) -> list[Finding]:
    return history.derived(_findings)[check]


GUARANTEES = {
    check: Guarantee(partial(found, check), {"requests", "changes"})
    for check in ("legal-placement", "no-overcommit")
}


def _findings(history: History) -> dict[str, list[Finding]]:
    """By check, at most one for each bind."""
    findings: dict[str, list[Finding]] = defaultdict(list)
    cursor = history.cursor()
    for bind in history.binds:
        if bind.edit.t > history.horizon:
            break
        cluster = cursor.seek(bind.edit.index)
        rules = [rule for rule in _RULES if len(findings[rule.guarantee]) < ENOUGH]
        if what := unmodelled(bind.edit.object, cluster):
            findings[NOT_JUDGED].append(partly_judged(bind.edit.key, what))
        try:
            for each in _judge(history, bind, cluster, rules):
                findings[each.check].append(each)
        except UndecidedError as why:
            findings[NOT_JUDGED].append(not_judged(bind.edit.key, str(why)))
    return findings


def _judge(
    history: History, bind: Commit, cluster: ClusterState, rules: list[Rule]
) -> Iterator[Finding]:
    pod = bind.edit.before or bind.edit.object
    node = cluster.get("Node", bind.value)
    if node is None:
        node = next(iter(Views.of(history, bind).versions("Node", bind.value)), None)
    if node is None:
        yield _finding(history, bind, "legal-placement", "node-exists", "no such node exists")
        return
    broken, changed = set(), in_flight.changed_in_flight(history, bind)
    for rule in rules:
        counted = changed if rule.counts_in_flight else []
        state = in_flight.as_if_landed(counted, cluster)
        why = None if rule.guarantee in broken else rule.refuse(pod, node, state)
        if why and not PlacementSearch(history, bind, rule, cluster, counted).allowed(node):
            broken.add(rule.guarantee)
            blockers = rule.blockers(pod, node, state)[:1]
            others = _neighbours(history, bind, cluster, blockers) if "Pod" in rule.reads else []
            others += (line for other in counted for line in evidence.did(history, other))
            detail = rule.detail and rule.detail(pod, node, state)
            called = f"{rule.name}/{detail}" if detail else rule.name
            yield _finding(history, bind, rule.guarantee, called, why, blockers, others)


def _neighbours(
    history: History, bind: Commit, cluster: ClusterState, blockers: list[str]
) -> list[Evidence]:
    """How the last few pods came onto the node, and how those that are in the way were placed."""
    timeline = history.timeline
    pods = [timeline.pods[uid(pod)] for pod in cluster.pods_on(bind.value)]
    edits = sorted((pod.placed for pod in pods if pod.placed), key=lambda edit: edit.index)[-3:]
    in_the_way = (timeline.pod(key, bind.edit.index) for key in blockers)
    edits += (pod.placed for pod in in_the_way if pod and pod.placed)
    return [line for edit in edits for line in evidence.made(history, edit)]


def _finding(
    history: History,
    bind: Commit,
    check: str,
    rule: str,
    why: str,
    blockers: Iterable[str] = (),
    neighbours: Iterable[Evidence] = (),
) -> Finding:
    pod = history.pod_of(bind)
    node_edits = history.timeline.of("Node", bind.value)
    recent = [edit for edit in node_edits if edit.index < bind.edit.index and matters(edit)][-2:]
    return finding(
        check,
        [Ref("Pod", pod.key), Ref("Node", bind.value), *(Ref("Pod", key) for key in blockers)],
        f"pod {name(pod.key)} was bound to {bind.value}: {why}",
        map(evidence.changed, [*recent, pod.created]),
        evidence.around(history, bind.edit.t),
        neighbours,
        evidence.did(history, bind),
        evidence.warnings(history, pod),
        rule=rule,
    )
