"""Runs the `schedcheck` command as a user would."""

import json
import signal
import subprocess
import sys

import psutil

from schedcheck.processes.waiting import eventually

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


def heed_signals():
    """For a child, which would inherit that this process was told to ignore them."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def started(folder, *arguments, **options):
    """Starts the command in the background."""
    return psutil.Popen(
        [*COMMAND, *arguments],
        cwd=folder,
        preexec_fn=heed_signals,
        **options,
    )


def all_end(processes):
    def alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return eventually(lambda: not any(map(alive, processes)), within=60)
