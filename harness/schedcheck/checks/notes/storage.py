"""A note on a pod whose new volumes each fit on its node, but not all together.

kube-scheduler compares each claim with a node's storage capacity alone, so this is no violation.
"""

from collections.abc import Iterator

from schedcheck.checks import evidence
from schedcheck.checks.findings import Finding, Note, Ref, as_note, finding, name
from schedcheck.checks.writes import judge_writes
from schedcheck.history.commits import Commit
from schedcheck.history.state import ClusterState
from schedcheck.model.history import History
from schedcheck.model.views import Views
from schedcheck.objects.meta import key
from schedcheck.rules import short_of_capacity
from schedcheck.rules.filters.claims import users_of


def capacity_sums(history: History) -> Iterator[Finding]:
    noted: set[str] = set()

    def judge(commit: Commit, cluster: ClusterState, views: Views) -> Note | None:
        if (node := cluster.get("Node", commit.value)) is None:
            return None
        for pod in users_of(commit.edit.object, cluster):
            if key(pod) not in noted and (why := short_of_capacity(pod, node, cluster)):
                noted.add(key(pod))
                message = f"{commit.value} was chosen for pod {name(key(pod))}, but {why}"
                objects = [Ref("Pod", key(pod)), Ref("Node", commit.value)]
                lines = evidence.did(history, commit)
                return as_note(finding("storage-capacity", objects, message, lines))
        return None

    return judge_writes(history, history.writes("select-node"), judge)
