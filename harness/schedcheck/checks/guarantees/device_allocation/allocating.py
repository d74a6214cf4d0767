"""An allocation takes no device that another claim has, and satisfies its own claim."""

from collections.abc import Iterable, Iterator

from schedcheck.checks import evidence
from schedcheck.checks.findings import NOT_JUDGED, Finding, Ref, finding, name
from schedcheck.history.commits import Commit
from schedcheck.history.state import ClusterState
from schedcheck.history.timeline import Edit, last_before
from schedcheck.model.history import History
from schedcheck.model.relevance import matters
from schedcheck.model.staleness import Windows
from schedcheck.model.views import UndecidedError, Views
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
from schedcheck.rules.filters.devices.allocations import flaw, passed_over, published
from schedcheck.rules.filters.devices.pools import PoolId, holders, pool_of, slices
from schedcheck.rules.filters.devices.requests import options, wanted_by

ID = "device-allocation"


def check(history: History) -> Iterator[Finding]:
    cursor = history.cursor()
    for commit in history.commits:
        if commit.act == "allocate" and commit.edit.t <= history.horizon:
            cluster = cursor.seek(commit.edit.index)
            try:
                if found := _taken(history, commit, cluster) or _unfit(history, commit, cluster):
                    yield found
            except UndecidedError as why:
                yield undecided(commit.edit.key, why)


def undecided(claim: str, why: object) -> Finding:
    message = f"resource claim {name(claim)} was not judged: {why}"
    return finding(NOT_JUDGED, [Ref(CLAIM, claim)], message)


def views_of(history: History, commit: Commit, last: int) -> Views:
    """The views of an allocation. Its attempt may have begun with its pod's other claims."""
    pods = (history.timeline.pods.get(each["uid"]) for each in consumers(commit.edit.object))
    pod = next((pod.edits[-1].object for pod in pods if pod), None)
    began = history.derived(Windows).began(commit.call, pod)
    return Views(history, commit.call.process, began, last)


def allocating_edit(history: History, claim: str, before: int) -> Edit | None:
    """The latest change before a position that gave the claim an allocation."""
    for edit in reversed(history.timeline.of(CLAIM, claim)):
        fresh = edit.creates or allocation(edit.before) is None
        if edit.index < before and fresh and allocation(edit.after) is not None:
            return edit
    return None


def slice_edits(edits: Iterable[Edit], claim: Obj) -> list[Edit]:
    """Those that are about the pools which the claim has devices from."""
    pools = _pools(claim)
    return [edit for edit in edits if pool_of(edit.object) in pools]


def _pools(claim: Obj) -> list[PoolId]:
    return sorted({(result["driver"], result["pool"]) for result in results(claim)})


def _taken(history: History, commit: Commit, cluster: ClusterState) -> Finding | None:
    """A process can have missed only an allocation that is recent, and is not its subject's."""
    claim = commit.edit.object
    for result in results(claim):
        if _only_watches(claim, result) or result.get("shareID"):
            continue
        for other in holders(device_id(result), cluster):
            views = views_of(history, commit, commit.edit.index)
            edit = allocating_edit(history, key(other), commit.edit.index)
            if edit is None or _only_watches(other, result):
                continue
            if any(device.shareable for device in published(result, cluster)):
                continue
            made = history.commit_of.get(edit)
            if edit.index < views.opening(CLAIM) or (made and views.is_own(made.call, edit)):
                why = f"resource claim {name(edit.key)} already has {device_id(result)}"
                return _finding(history, commit, "exclusive", why, [edit], Ref(CLAIM, edit.key))
    return None


def _only_watches(claim: Obj, result: Obj) -> bool:
    """Whether it has the device only for admin requests, whatever its allocation says."""
    admin = {option.name for option in options(wanted_by(claim)) if option.admin}
    same = (each for each in results(claim) if device_id(each) == device_id(result))
    return all(each["request"] in admin for each in same)


def _unfit(history: History, commit: Commit, cluster: ClusterState) -> Finding | None:
    claim = commit.edit.object
    asked = list(options(wanted_by(claim)))
    found = flaw(claim, cluster)
    if not found and all("/" not in option.name for option in asked):
        return None
    views = views_of(history, commit, commit.edit.index)
    anywhere = any(option.needs is None or "/" in option.name for option in asked)
    missed = [
        [e for e in views.missed(CLASS) if any(e.key == each.device_class for each in asked)],
        [edit for edit in views.missed("Node") if matters(edit)],
        list(views.missed(SLICE)) if anywhere else slice_edits(views.missed(SLICE), claim),
    ]
    if found and not views.any(cluster, missed, lambda: not flaw(claim, cluster)):
        sources = (each for pool in _pools(claim) for each in slices(pool, cluster))
        edits = (
            last_before(history.timeline.of(SLICE, key(s)), commit.edit.index) for s in sources
        )
        return _finding(history, commit, found.rule, found.why, [*filter(None, edits)][:3])
    if found or _had_rivals(views, claim, cluster):
        return None
    versions = (version for edit in views.missed(CLAIM) for version in (edit.before, edit.after))
    lately = {device_id(result) for version in versions for result in results(version)}

    def passed() -> str | None:
        return passed_over(claim, cluster, lambda d: d in lately or holders(d, cluster))

    why = passed()
    if why and not views.any(cluster, missed, lambda: not flaw(claim, cluster) and not passed()):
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
