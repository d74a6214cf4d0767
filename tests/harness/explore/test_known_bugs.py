from pathlib import Path

import pytest
from msgspec.structs import replace

from schedcheck.checks import Finding
from schedcheck.explore.found import Findings
from schedcheck.explore.known_bugs import KnownBugs
from schedcheck.explore.search import FIRST
from schedcheck.report.known import Entry, Known
from schedcheck.report.results import Result


@pytest.fixture(scope="module")
def stock():
    return KnownBugs(Known.read(Path("kube-scheduler")).entries)


def run(check, rule="", faults="", needs="", kubernetes="1.34.3"):
    return Result(
        id="try",
        backend="local",
        verdict="fail",
        violations=[Finding(check, "broke", rule=rule)],
        faults=faults.split(),
        needs=needs.split(),
        kubernetes=kubernetes,
    )


@pytest.mark.parametrize(
    ("result", "is_known"),
    [
        (run("single-leader", "", "hold kill", "leader-election"), True),
        (run("single-leader", "", "hold latency partition", "leader-election"), True),
        (run("single-leader", "", "kill", "leader-election"), False),
        (run("legal-placement", "topology-spread", "", "spread taints"), True),
        (run("legal-placement", "cordon", "", "spread taints"), False),
        (run("legal-placement", "topology-spread", "cut-watch", "spread taints"), False),
        (run("no-overcommit", "resources/cpu", "lose-reply stall-watch"), True),
        (run("progress", "", "", "volumes"), True),
        (run("progress", "", "", "volumes cordon"), False),
        (run("expectation", "", "hold kill", "leader-election"), False),
    ],
)
def test_a_bug_is_known_by_its_rule_faults_and_features(stock, result, is_known):
    assert not stock.unusable
    assert bool(stock.entry_for(result.violations[0], result)) == is_known


def test_an_entry_that_says_nothing_of_its_scenario_hides_nothing():
    bugs = KnownBugs([Entry(scenario="ours", check="progress", reason="r")])
    failed = run("progress")
    assert bugs.unusable
    assert not bugs.entry_for(failed.violations[0], failed)


def test_a_known_bug_is_not_shrunk_and_one_that_shrinks_to_it_is_dropped(tmp_path):
    findings = Findings(tmp_path / "found", "explore")
    findings.known_bugs = KnownBugs([Entry(scenario="s", check="progress", reason="r", faults=[])])
    assert findings.take(FIRST, run("progress")) is None

    faulted = replace(run("progress", faults="kill"), id="later")
    found = findings.take(FIRST, faulted)
    assert not findings.drop_if_known(found, faulted)
    found.result = run("progress")
    assert findings.drop_if_known(found, faulted)
    assert findings.take(FIRST, faulted) is None
    assert (findings.all, list(found.path.parent.iterdir())) == ([], [])
