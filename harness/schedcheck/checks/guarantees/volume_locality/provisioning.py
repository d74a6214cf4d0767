"""A claim is sent for provisioning only to a node where its class can make a volume.

A real provisioner would fail, or make the volume elsewhere. A simulated one obliges, so the
request itself is judged, as part of `volume-locality`.
"""

from collections.abc import Iterator
from contextlib import suppress

from schedcheck.checks import evidence
from schedcheck.checks.findings import Finding, Ref, finding, name
from schedcheck.history.commits import Commit
from schedcheck.history.state import ClusterState
from schedcheck.model.history import History
from schedcheck.model.relevance import matters
from schedcheck.model.views import UndecidedError, Views
from schedcheck.rules.filters.claims import class_of
from schedcheck.rules.volume_sources import unprovisionable

_READS = ("CSIDriver", "CSIStorageCapacity", "Node", "StorageClass")


def check(history: History) -> Iterator[Finding]:
    cursor = history.cursor()
    reserved = {commit.value for commit in history.commits if commit.act == "reserve"}
    for commit in history.commits:
        asks = commit.act == "select-node" and commit.edit.key not in reserved
        judged = asks and commit.edit.t <= history.horizon
        if judged and (why := _flaw(history, commit, cursor.seek(commit.edit.index))):
            claim = name(commit.edit.key)
            yield finding(
                "volume-locality",
                [evidence.target(commit.call), Ref("Node", commit.value)],
                f"claim {claim} was sent to be provisioned on {commit.value}, but {why}",
                evidence.around(history, commit.edit.t),
                evidence.did(history, commit),
                rule="provisioning",
            )


def _flaw(history: History, commit: Commit, cluster: ClusterState) -> str | None:
    """Why no view allowed it. With no provisioner the claim stays unbound, and is judged so."""
    claim, node = commit.edit.object, cluster.get("Node", commit.value)
    provisioner = class_of(claim, cluster).get("provisioner")
    if node is None or provisioner in (None, "kubernetes.io/no-provisioner"):
        return None

    def possible() -> bool:
        seen = cluster.get("Node", commit.value)
        return seen is not None and not unprovisionable(claim, seen, cluster)

    if why := unprovisionable(claim, node, cluster):
        views = Views.of(history, commit)
        missed = [list(filter(matters, views.missed(kind))) for kind in _READS]
        with suppress(UndecidedError):
            return None if views.any(cluster, missed, possible) else why
    return None
