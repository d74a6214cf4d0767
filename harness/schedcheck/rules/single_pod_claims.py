"""A ReadWriteOncePod claim is used by one pod in the whole cluster."""

from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.objects.meta import key, name, uid
from schedcheck.rules.claims import existing_claims, users_of
from schedcheck.rules.pods import home_of
from schedcheck.rules.rule import Conflicts, conflict_rule


def _conflicts(pod: Obj, node: Obj, cluster: ClusterState) -> Conflicts:
    for claim in existing_claims(pod, cluster):
        if "ReadWriteOncePod" in claim["spec"].get("accessModes", ()):
            for other in users_of(claim, cluster):
                if home_of(other, cluster) and uid(other) != uid(pod):
                    why = f"claim {name(claim)} is ReadWriteOncePod, and pod {key(other)} uses it"
                    yield other, why


_READS = frozenset({"Node", "PersistentVolumeClaim", "Pod"})
RULE = conflict_rule("read-write-once-pod", _READS, _conflicts)
