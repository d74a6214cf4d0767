"""A note on a pod whose new volumes each fit on its node, but not all together.

kube-scheduler compares each claim with a node's storage capacity alone, so this is no violation.
"""

from collections.abc import Iterator

from schedcheck.checks import evidence
from schedcheck.checks.findings import Finding, Ref, finding, name
from schedcheck.model.history import History
from schedcheck.objects.meta import key
from schedcheck.rules import short_of_capacity
from schedcheck.rules.filters.claims import users_of


def capacity_sums(history: History) -> Iterator[Finding]:
    cursor, seen = history.cursor(), set()
    for commit in history.commits:
        if commit.act == "select-node":
            cluster = cursor.seek(commit.edit.index)
            node = cluster.get("Node", commit.value)
            for pod in users_of(commit.edit.object, cluster):
                if node and key(pod) not in seen and (why := short_of_capacity(pod, node, cluster)):
                    seen.add(key(pod))
                    message = f"{commit.value} was chosen for pod {name(key(pod))}, but {why}"
                    objects = [Ref("Pod", key(pod)), Ref("Node", commit.value)]
                    yield finding(
                        "storage-capacity", objects, message, evidence.did(history, commit)
                    )
