"""A correct scheduler leaves nothing to diagnose, but what a scenario has planted.

It runs the catalogue, unless CATALOGUE_RUN names the --out folder of a finished run.
"""

import json
import os
from pathlib import Path

import pytest

from schedcheck.diagnosis.judgement import diagnose
from schedcheck.diagnosis.sources import dump
from tests.harness.cli.commands import schedcheck
from tests.harness.diagnosis.final_state import final_objects, save

pytestmark = pytest.mark.slow

PLANTED = {
    "other-schedulers-pod": {("progress", "no-answer", "Pod default/theirs-small")},
    "zero-request-overcommit": {("no-overcommit", "resources", "Node node-1")},
}


@pytest.fixture
def out(tmp_path):
    if given := os.environ.get("CATALOGUE_RUN"):
        return Path(given)
    schedcheck(tmp_path, "run", "--backend", "local", "--k8s", "1.34", "-n", "4")
    return tmp_path / "out"


def findings(history, folder):
    """At once, and ten minutes on, with nothing changed but that the leases were renewed."""
    snapshot = dump.read([save(final_objects(history), folder / "state.json")])
    found = diagnose(snapshot).findings
    snapshot.now += 600
    for lease in snapshot.cluster.all("Lease"):
        lease.setdefault("spec", {})["renewTime"] = snapshot.now
    return {(f.check, f.rule, f.objects[0]) for f in found + diagnose(snapshot).findings}


def test_final_states_show_only_what_was_planted(out, tmp_path):
    results = json.loads((out / "results.json").read_bytes())["scenarios"]
    found = {
        each["id"]: findings(out / Path(each["history"]).name, tmp_path)
        for each in results
        if each["verdict"] == "pass"
    }
    print(f"\n{len(found)} final states")
    assert {name: each for name, each in found.items() if each} == PLANTED
