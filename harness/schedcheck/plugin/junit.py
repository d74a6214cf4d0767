"""Keeps pytest's JUnit file true of a run that is cut short."""

from pathlib import Path

import pytest
from _pytest.junitxml import xml_key


def path(config: pytest.Config) -> Path | None:
    writer = config.stash.get(xml_key, None)
    return Path(writer.logfile) if writer else None


def remove_earlier(file: Path) -> None:
    """Deletes an earlier run's file. A link or a device, such as /dev/stdout, stays."""
    if file.is_file() and not file.is_symlink():
        file.unlink()


def add_failure(config: pytest.Config, nodeid: str, message: str, worker: object) -> None:
    """Adds a failed test to the file, and not to the terminal.

    `worker` is the one that began the test. Its open entry would otherwise read as a pass.
    """
    if writer := config.stash.get(xml_key, None):
        place = (nodeid.partition("::")[0], None, nodeid)
        failed = pytest.TestReport(nodeid, place, {}, "failed", message, "call", node=worker)
        ended = pytest.TestReport(nodeid, place, {}, "passed", None, "teardown", node=worker)
        writer.pytest_runtest_logreport(failed)
        writer.pytest_runtest_logreport(ended)


def write_now(config: pytest.Config) -> None:
    """Writes the file before workers are waited for, since a second signal may end that wait."""
    if (writer := config.stash.get(xml_key, None)) and not Path(writer.logfile).exists():
        writer.pytest_sessionfinish()
