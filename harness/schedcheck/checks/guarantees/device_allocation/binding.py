"""A pod is bound only with each of its claims allocated for its node and reserved for it."""

from collections.abc import Collection, Iterator

from schedcheck.checks import evidence
from schedcheck.checks.findings import Finding, Ref, finding, name
from schedcheck.checks.guarantees.device_allocation.allocating import (
    ID,
    allocating_edit,
    slice_edits,
    undecided,
    views_of,
)
from schedcheck.history.commits import Commit
from schedcheck.history.state import ClusterState
from schedcheck.model.history import History
from schedcheck.model.views import UndecidedError, Views
from schedcheck.objects import Obj
from schedcheck.objects.meta import uid
from schedcheck.objects.resource_claims import CLAIM, SLICE, allocation, claim_names, consumers
from schedcheck.rules.filters.devices.allocations import Flaw, excludes, out_of_reach


def check(history: History, blamed: Collection[str]) -> Iterator[Finding]:
    """`blamed` are the claims whose allocation has been found wrong already."""
    cursor = history.cursor()
    for bind in history.binds:
        claims = claim_names(bind.edit.object) if bind.edit.t <= history.horizon else {}
        for entry, claim in claims.items():
            if claim is None:
                why = f"no claim had been made from the template for {entry}"
                yield _finding(history, bind, None, Flaw("allocated", why))
                break
            cluster = cursor.seek(bind.edit.index)
            try:
                found = _unready(history, bind, claim, cluster)
                if not found and claim not in blamed:
                    found = _unreachable(history, bind, claim, cluster)
            except UndecidedError as why:
                yield undecided(claim, why)
                continue
            if found:
                yield _finding(history, bind, claim, found)
                break


def _unready(history: History, bind: Commit, claim: str, cluster: ClusterState) -> Flaw | None:
    """The process may have missed what others did to the claim, but not what it did itself."""
    pod, node = bind.edit.object, cluster.get("Node", bind.value)
    found = _flaw(claim, cluster.get(CLAIM, claim), pod, [node] if node else [])
    if found is None:
        return None
    views = Views.of(history, bind)
    nodes, versions = views.versions("Node", bind.value), [cluster.get(CLAIM, claim)]
    for edit in (edit for edit in views.missed(CLAIM) if edit.key == claim):
        made = history.commit_of.get(edit)
        if (author := made.call if made else history.authors.get(edit)) and views.is_own(
            author, edit
        ):
            break
        versions.append(edit.before)
    return found if all(_flaw(claim, each, pod, nodes) for each in versions) else None


def _flaw(key: str, claim: Obj | None, pod: Obj, nodes: list[Obj]) -> Flaw | None:
    its = f"its resource claim {name(key)}"
    if claim is None or allocation(claim) is None:
        return Flaw("allocated", f"{its} {'was not allocated' if claim else 'did not exist'}")
    # A claim that a group of pods shares is reserved for the group.
    grouped = pod["spec"].get("schedulingGroup")
    if not any(
        c["uid"] == uid(pod) or (grouped and c["resource"] != "pods") for c in consumers(claim)
    ):
        return Flaw("reserved", f"{its} was not reserved for it")
    if nodes and all(excludes(claim, node) for node in nodes):
        return Flaw("reach", f"{its} {excludes(claim, nodes[0])}")
    return None


def _unreachable(history: History, bind: Commit, key: str, cluster: ClusterState) -> Flaw | None:
    """An allocation's node selector may promise too much, if the subject wrote it.

    A slice that has changed since the allocation is no reason to withhold the pod.
    """
    claim, node = cluster.get(CLAIM, key), cluster.get("Node", bind.value)
    if not claim or not node or not (device := out_of_reach(claim, node, cluster)):
        return None
    edit = allocating_edit(history, key, bind.edit.index)
    if not edit or not (made := history.commit_of.get(edit)):
        return None
    views = views_of(history, made, bind.edit.index)
    missed = [
        [edit for edit in views.missed("Node") if edit.key == bind.value],
        slice_edits(views.missed(SLICE), claim),
    ]

    def reaches() -> bool:
        return not out_of_reach(claim, cluster.get("Node", bind.value) or node, cluster)

    if views.any(cluster, missed, reaches):
        return None
    return Flaw("reach", f"it cannot reach {device}, which its resource claim {name(key)} has")


def _finding(history: History, bind: Commit, claim: str | None, found: Flaw) -> Finding:
    pod, edits = history.pod_of(bind), history.timeline.of(CLAIM, claim or "")
    earlier = [edit for edit in edits if edit.index < bind.edit.index][-3:]
    return finding(
        ID,
        [Ref("Pod", pod.key), Ref("Node", bind.value), *([Ref(CLAIM, claim)] if claim else [])],
        f"pod {name(pod.key)} was bound to {bind.value}: {found.why}",
        evidence.around(history, bind.edit.t),
        *(evidence.made(history, edit) for edit in earlier),
        evidence.did(history, bind),
        evidence.warnings(history, pod),
        rule=found.rule,
    )
