"""Which pods of a history use each ResourceClaim."""

from collections import defaultdict

from schedcheck.history.timeline import PodHistory
from schedcheck.model.history import History
from schedcheck.objects.resource_claims import resource_claim_keys


def users(history: History) -> dict[str, list[PodHistory]]:
    """By a claim's key, every pod that ever named it."""
    by_claim = defaultdict(list)
    for pod in history.timeline.pods.values():
        for claim in resource_claim_keys(pod.edits[-1].object):
            by_claim[claim].append(pod)
    return dict(by_claim)
