"""Earlier releases of refsched, taken from the git history by their commits."""

import io
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

WITHOUT_A_LIST = "ac70ab8b060dfba076dd71fdf919ac3a47d93695"
"""Keeps no list on the Lease, and touches everything at each takeover."""
ONE_LEASE = "bc0bb7d60a62722334ae67ed990d1e76060c7374"
"""Holds the Lease of its first profile alone."""

ROOT = Path(__file__).parents[3]


def extract(commit, folder, repository=ROOT):
    """Writes that commit's refsched into the folder, and returns its source root."""
    git = ["git", "archive", commit, "scheduler"]
    archive = subprocess.run(git, cwd=repository, capture_output=True, check=False)
    if archive.returncode:
        pytest.fail(
            f"this test runs the refsched of commit {commit}, which this checkout lacks. "
            f"Fetch it with `git fetch origin {commit}`, or all history with "
            f"`git fetch --unshallow`. git said: {archive.stderr.decode().strip()}",
            pytrace=False,
        )
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(folder, filter="data")
    where = [sys.executable, "-P", "-c", "import refsched; print(refsched.__file__)"]
    imported = subprocess.check_output(["env", f"PYTHONPATH={folder}/scheduler", *where], text=True)
    assert imported.startswith(str(folder))
    return folder / "scheduler"
