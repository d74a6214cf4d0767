"""Runs the `schedcheck` command as a user would."""

import json
import subprocess
import sys

COMMAND = [sys.executable, "-m", "schedcheck"]

ONE_POD = """
about: One pod.
steps:
  - nodes: node-1
  - pods: web
  - expect: {pods: web, state: bound}
"""


def schedcheck(folder, *arguments):
    done = subprocess.run([*COMMAND, *arguments], cwd=folder, capture_output=True, text=True)
    done.output = done.stdout + done.stderr
    assert "Traceback (most recent" not in done.stderr
    return done


def results(folder):
    found = json.loads((folder / "out" / "results.json").read_text())
    assert found["format"] == 1
    return {scenario["id"]: scenario for scenario in found["scenarios"]}
