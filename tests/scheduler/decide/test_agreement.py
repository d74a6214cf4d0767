"""refsched against a real kube-scheduler, on seeded random states."""

import random
from collections import Counter

import numpy as np
import pytest

from refsched.cache.cluster import Cluster
from refsched.cache.pod_info import PodInfo
from refsched.decide.decision import decide
from refsched.decide.filtering import Filtering
from refsched.decide.scoring import Scoring
from refsched.objects import KINDS
from refsched.plugins.profile import DEFAULT
from tests.differential.oracle import cases

SHARED = [plugin for plugin in DEFAULT if plugin.name != "NomineeAntiAffinity"]


def compare(case, tally, plugins=SHARED):
    """Yields a line for each difference, and counts what was compared."""
    cluster = Cluster()
    for manifest in random.Random(case.seed).sample(case.objects, len(case.objects)):
        if manifest["kind"] in KINDS:
            cluster.observe(KINDS[manifest["kind"]].convert(manifest))
    info = PodInfo(KINDS["Pod"].convert(case.pod))
    filtering = Filtering(info, cluster, plugins)
    feasible = sorted(cluster.nodes.name(row) for row in np.flatnonzero(filtering.feasible))
    tally["pods"] += 1
    tally.update(f"refusals by {name}" for name in filtering.refused_by())
    if feasible != case.feasible:
        yield f"feasible: {info.pod.name}: ours {feasible}, theirs {case.feasible} {case.message}"
    elif not feasible:
        tally["pods that fit nowhere"] += 1
        tally["same message"] += case.message.startswith(filtering.summary())
    elif case.scores:
        tally["pods with a choice"] += 1
        yield from compare_scores(case, filtering, tally)


def compare_scores(case, filtering, tally):
    info, cluster, plugins = filtering.info, filtering.cluster, filtering.plugins
    totals = {node: sum(terms.values()) for node, terms in case.scores.items()}
    chosen = decide(info, cluster, plugins, random.Random(0)).node
    if totals[chosen] != max(totals.values()):
        yield f"choice: {info.pod.name}: ours {chosen}, their totals {totals}"
    terms = Scoring(filtering, plugins).terms
    for node, theirs in case.scores.items():
        row = cluster.nodes.rows[node]
        ours = {plugin.name: int(score.points[row]) * plugin.weight for plugin, score in terms}
        for name in sorted(ours.keys() | theirs.keys()):
            tally[f"nonzero scores by {name}"] += theirs.get(name, 0) > 0
            if ours.get(name, 0) != theirs.get(name, 0):
                yield f"score: {info.pod.name} {node} {name}: {ours.get(name)}, {theirs.get(name)}"


def differences(cluster, seeds):
    tally = Counter()
    return [line for case in cases(cluster, seeds) for line in compare(case, tally)], tally


def test_feasible_nodes_and_every_score_are_kube_schedulers(bare_cluster):
    found, tally = differences(bare_cluster, range(20))
    assert found == []
    assert tally["pods with a choice"] >= 20
    assert tally["pods that fit nowhere"] >= 10


@pytest.mark.slow
def test_they_are_on_a_thousand_states_that_use_every_rule(bare_cluster):
    found, tally = differences(bare_cluster, range(1000))
    print("", *(f"{count:6} {what}" for what, count in sorted(tally.items())), sep="\n")
    assert found == []
    assert sum(count >= 20 for what, count in tally.items() if what.startswith("refusals")) == 11
    assert sum(count >= 20 for what, count in tally.items() if what.startswith("nonzero")) == 7
