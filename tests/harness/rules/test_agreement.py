"""The rules beside a real kube-scheduler 1.34, on seeded random states."""

from collections import Counter

import pytest

from schedcheck.objects.pods import placed_on, priority
from schedcheck.rules import feasible_nodes, open_nodes, unmodelled
from schedcheck.rules.feasibility import objection, refusal
from schedcheck.rules.openings import is_open
from tests.differential.oracle import cases
from tests.harness.rules.objects import state


def differences(case):
    """For each node where the two disagree, or that is demanded in vain: a cause, or a fault."""
    pod, cluster = case.pod, state(*case.objects, case.pod)
    assert not unmodelled(pod, cluster)
    legal, demanded = feasible_nodes(pod, cluster), list(open_nodes(pod, cluster))
    nominees = [
        placed_on(other, other["status"]["nominatedNodeName"])
        for other in cluster.indexed("nominated")
        if priority(other) >= priority(pod)
    ]
    for name in set(case.feasible) ^ set(legal):
        node = cluster.get("Node", name)
        here = [other for other in nominees if other["spec"]["nodeName"] == name]
        if name not in legal:
            yield f"FAULT: {pod['metadata']['name']} refused: {refusal(pod, node, cluster)}"
        elif objection(pod, node, cluster):
            yield "declined, and not demanded"
        elif is_open(pod, node, cluster, here):
            yield f"FAULT: {pod['metadata']['name']} may go to {name}: {case.message}"
        elif name in demanded:
            yield "kept for a nomination that cannot come true"
        else:
            yield "kept for a nomination"


@pytest.mark.parametrize("states", [10, pytest.param(1000, marks=pytest.mark.slow)])
def test_every_difference_from_kube_scheduler_has_a_known_cause(states, bare_cluster):
    tally = Counter()
    for case in cases(bare_cluster, range(states)):
        found = list(differences(case))
        nodes = sum(each["kind"] == "Node" for each in case.objects)
        tally.update(found)
        tally.update({"pods": 1, "pods with the same nodes": not found, "pairs": nodes})
        tally["pairs that kube-scheduler allows"] += len(case.feasible)
    print(*(f"{count:6}  {what}" for what, count in tally.most_common()), sep="\n")
    assert [what for what in tally if what.startswith("FAULT")] == []
    assert 0.1 < tally["pairs that kube-scheduler allows"] / tally["pairs"] < 0.9
