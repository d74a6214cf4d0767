"""refsched against a real kube-scheduler, both given the same configuration."""

from collections import Counter, defaultdict
from pathlib import Path

import pytest
import yaml

from refsched import configuration
from tests.differential.oracle import cases
from tests.scheduler.decide.test_agreement import SHARED, compare

FILE = Path(__file__).with_name("profiles.yaml")


@pytest.mark.slow
def test_feasible_nodes_and_every_score_are_kube_schedulers_in_each_profile(bare_cluster):
    ours = configuration.read(FILE, SHARED).profiles
    found, tallies = [], defaultdict(Counter)
    for case in cases(bare_cluster, range(30), yaml.safe_load(FILE.read_text())["profiles"]):
        tally = tallies[name := case.pod["spec"]["schedulerName"]]
        found += compare(case, tally, ours[name])
        tally["unlike the default"] += any(compare(case, Counter()))
    shown = "pods", "pods with a choice", "pods that fit nowhere", "same message"
    for name, tally in tallies.items():
        print(name, {what: tally[what] for what in (*shown, "unlike the default")})
    assert found == []
    assert len(tallies) == 12
    assert all(tally["unlike the default"] >= 3 for tally in tallies.values())
