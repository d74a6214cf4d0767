"""`schedcheck doctor`: what this machine can run, and whether the subject places one pod."""

import argparse
import contextlib
import platform
import shutil

from schedcheck import options
from schedcheck.clusters import binaries, cache
from schedcheck.clusters.kind import engine, preflight
from schedcheck.report import terminal
from schedcheck.report.results import exit_status
from schedcheck.session import default_subject
from schedcheck.session.session import Session
from schedcheck.session.smoke_test import FIRST_POD
from schedcheck.subjects.launch import why_not_as_in_a_pod


def main(arguments: argparse.Namespace) -> int:
    given = default_subject.with_subject(options.parsed(arguments))
    folder = cache.folder()
    _say("machine", f"{platform.system()} {platform.machine()}, Python {platform.python_version()}")
    _say("cache", f"{folder}, {shutil.disk_usage(folder).free / 2**30:.1f} GiB free")
    _say("releases", ", ".join(binaries.at_hand()) or "none fetched yet")
    try:
        _say("engine", f"{engine.find()} answers, so container images can run")
        _say("kind", _about_kind(given.k8s))
    except engine.NoEngine as why:
        _say("engine", f"{why}, so there is only the local backend")
    why_not = why_not_as_in_a_pod()
    _say("in-cluster", f"cannot be offered to a command: {why_not}" if why_not else "works")
    with contextlib.closing(Session(given)) as session:
        session.prepare([FIRST_POD])
        _say("backend", session.backends.header().removeprefix("backend: "))
        result = session.run(FIRST_POD)
    _say("one pod", f"{result.verdict}, with {given.quotable().subject} on {result.backend}")
    if result.verdict != "pass":
        print(terminal.describe(result))
    return exit_status([result])


def _about_kind(k8s: str | None) -> str:
    try:
        preflight.usable_engine(k8s)
    except engine.NoEngine as why:
        return f"cannot run: {why}"
    return "the engine and the kernel's limits suit it"


def _say(topic: str, text: str) -> None:
    print(f"{topic + ':':<12}{text}", flush=True)
