"""An allocation takes no device that another claim has, and satisfies its own claim."""

from collections.abc import Callable, Iterator

from schedcheck.checks import evidence
from schedcheck.checks.findings import Finding, Ref, finding, name
from schedcheck.checks.writes import judge_writes
from schedcheck.history.commits import Commit
from schedcheck.history.state import ClusterState
from schedcheck.history.timeline import Edit, last_before
from schedcheck.model.history import History
from schedcheck.model.relevance import matters
from schedcheck.model.views import Views
from schedcheck.objects import Obj
from schedcheck.objects.meta import key
from schedcheck.objects.pods import node_of
from schedcheck.objects.resource_claims import (
    CLAIM,
    CLASS,
    SLICE,
    allocation,
    consumers,
    device_id,
    resource_claim_keys,
    results,
)
from schedcheck.rules.filters.devices.allocations import flaw, passed_over
from schedcheck.rules.filters.devices.pools import PoolId, holders, pool_of, slices
from schedcheck.rules.filters.devices.requests import options, wanted_by
from schedcheck.rules.invariants import device_clashes

ID = "device-allocation"


def check(history: History) -> Iterator[Finding]:
    def judge(commit: Commit, cluster: ClusterState, views: Views) -> Finding | None:
        return _taken(history, commit, cluster, views) or _unfit(history, commit, cluster, views)

    return judge_writes(history, history.writes("allocate"), judge)


def allocating_edit(history: History, claim: str, before: int) -> Edit | None:
    """The latest change before a position that gave the claim an allocation."""
    for edit in reversed(history.timeline.of(CLAIM, claim)):
        fresh = edit.creates or allocation(edit.before) is None
        if edit.index < before and fresh and allocation(edit.after) is not None:
            return edit
    return None


def pools_of(claim: Obj) -> list[PoolId]:
    return sorted({(result["driver"], result["pool"]) for result in results(claim)})


def _taken(history: History, commit: Commit, cluster: ClusterState, views: Views) -> Finding | None:
    """The violation, if a device was another claim's and the process must have known.

    It can have missed only an allocation that is recent, and is not its subject's.
    """
    for device, other in device_clashes(commit.edit.object, cluster):
        if (edit := allocating_edit(history, key(other), commit.edit.index)) is None:
            continue
        made = history.commit_of.get(edit)
        if edit.index < views.opening(CLAIM) or (made and views.is_own(made.call, edit)):
            why = f"resource claim {name(edit.key)} already has {device}"
            return _finding(history, commit, "exclusive", why, [edit], Ref(CLAIM, edit.key))
    return None


def _unfit(history: History, commit: Commit, cluster: ClusterState, views: Views) -> Finding | None:
    """The violation, if in no view the devices were what the claim asks for, and prefers."""
    claim = commit.edit.object
    asked, pools = list(options(wanted_by(claim))), pools_of(claim)
    has_choice = any("/" in option.name for option in asked)
    reads_every_pool = has_choice or any(option.needs is None for option in asked)

    def may_miss(edit: Edit) -> bool:
        if edit.kind == CLASS:
            return any(edit.key == option.device_class for option in asked)
        if edit.kind == SLICE:
            return reads_every_pool or pool_of(edit.object) in pools
        return matters(edit)

    def in_some_view(holds: Callable[[], object]) -> bool:
        return views.any(cluster, holds, kinds=(CLASS, "Node", SLICE), may_miss=may_miss)

    if wrong := flaw(claim, cluster):
        if in_some_view(lambda: not flaw(claim, cluster)):
            return None
        sources = (piece for pool in pools for piece in slices(pool, cluster))
        edits = (last_before(history.timeline.of(SLICE, key(s)), views.last) for s in sources)
        return _finding(history, commit, wrong.rule, wrong.why, [*filter(None, edits)][:3])
    if not has_choice or _had_rivals(views, claim, cluster):
        return None
    versions = (version for edit in views.missed(CLAIM) for version in (edit.before, edit.after))
    lately = {device_id(result) for version in versions for result in results(version)}

    def passed() -> str | None:
        return passed_over(claim, cluster, lambda d: d in lately or holders(d, cluster))

    why = passed()
    if why and not in_some_view(lambda: not flaw(claim, cluster) and not passed()):
        return _finding(history, commit, "first-available", why, [])
    return None


def _had_rivals(views: Views, claim: Obj, cluster: ClusterState) -> bool:
    """Whether devices may have been set aside for another claim, which no write need show."""
    pods = (*cluster.indexed("unbound"), *(edit.before for edit in views.missed("Pod")))
    return any(
        each != key(claim)
        for pod in pods
        if pod and not node_of(pod)
        for each in resource_claim_keys(pod)
    )


def _finding(
    history: History, commit: Commit, rule: str, why: str, edits: list[Edit], *others: Ref
) -> Finding:
    claim = commit.edit.object
    pods = (f"{claim['metadata']['namespace']}/{each['name']}" for each in consumers(claim))
    return finding(
        ID,
        [Ref(CLAIM, commit.edit.key), *others, *(Ref("Pod", pod) for pod in pods)],
        f"resource claim {name(commit.edit.key)} was allocated {commit.value}: {why}",
        evidence.around(history, commit.edit.t),
        *(evidence.made(history, edit) for edit in edits),
        evidence.did(history, commit),
        rule=rule,
    )
