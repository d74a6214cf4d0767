"""docs/diagnose.md, command by command, and the same way from an incident that is made afresh."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness.cli.commands import results, schedcheck
from tests.harness.diagnosis.final_state import final_objects, save

DOCS = Path(__file__).parents[3] / "docs"
STOCK = ("--scheduler", "kube-scheduler", "--backend", "local", "--k8s", "1.34")


def test_the_tutorial_prints_what_it_shows(tmp_path):
    (tmp_path / "docs").symlink_to(DOCS)
    blocks = re.findall(r"```console\n(.*?)```", (DOCS / "diagnose.md").read_text(), re.DOTALL)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    statuses = []
    for step in "".join(blocks).split("$ ")[1:]:
        line, _, shown = step.partition("\n")
        done = subprocess.run(
            line, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert done.stdout == shown or not shown, done.stderr
        statuses.append(done.returncode)
    assert statuses == [1, 0, 0, 0]
    assert results(tmp_path)["db-3"]["placements"]["shop/db-3"] == "node-2"


@pytest.mark.slow
def test_a_deposed_leaders_late_bind_is_diagnosed_and_reproduced(tmp_path):
    schedcheck(tmp_path, "run", "--id", "held-bind-past-failover", *STOCK)
    history = results(tmp_path)["held-bind-past-failover"]["history"]
    dump = save(final_objects(tmp_path / history), tmp_path / "dump.json")
    (found,) = json.loads(schedcheck(tmp_path, "diagnose", dump, "--json").stdout)["findings"]
    assert (found["check"], found["objects"][0]) == ("no-overcommit", "Node node-1")

    written = schedcheck(tmp_path, "diagnose", dump, "--reproduce", "early").stdout
    assert "fits nowhere, and must wait" in written
    (tmp_path / "early.yaml").write_text(written)
    assert schedcheck(tmp_path, "run", "early.yaml", *STOCK).returncode == 0
