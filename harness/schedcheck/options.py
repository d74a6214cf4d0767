"""The options of a run, defined once for the command and for pytest.

`--k8s` of `schedcheck run` is `--schedcheck-k8s` of pytest, and `SCHEDCHECK_K8S` for both.
The plugin loads this in every pytest process, so it imports nothing heavy.
"""

import argparse
import os
import shlex
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from schedcheck.errors import InputError

BACKENDS = ("auto", "local", "kind")
MAX_REPEAT = 10_000


class Options(NamedTuple):
    scheduler: str = "reference"
    scheduler_name: str | None = None
    rbac: Path | None = None
    k8s: str | None = None
    backend: str = "auto"
    binaries: Path | None = None
    node_image: str | None = None
    pod_image: str | None = None
    keep: bool = False
    known: Path | None = None
    checks: Path | None = None
    repeat: int = 1
    out: Path = Path("out")

    def given(self, prefix: str = "") -> Iterator[str]:
        """The flags that would give these options again."""
        for name, value in self._asdict().items():
            if value != self._field_defaults[name]:
                yield _flag(name, prefix) + ("" if value is True else f"={value}")

    @property
    def suffixes(self) -> list[str]:
        """One for each run of a scenario, to end its id."""
        return [f"#{n}" for n in range(1, self.repeat + 1)] if self.repeat > 1 else [""]

    def pinned(self, kubernetes: str) -> "Options":
        """To the release that a run had, unless these options already settle it."""
        settled = self.k8s or self.node_image or self.binaries
        return self if settled else self._replace(k8s=kubernetes or None)

    def command(self, *arguments: str) -> str:
        flags = (word for flag in self.given() for word in flag.split("=", 1))
        return shlex.join(["schedcheck", "run", *arguments, *flags])


_DECLARED: dict[str, dict[str, Any]] = {
    "scheduler": {
        "metavar": "SUBJECT",
        "help": "reference (the default), kube-scheduler, kube-scheduler@VERSION, a subject file,"
        " or a command line in which {kubeconfig}, {name} and {replica} are filled in",
    },
    "scheduler_name": {
        "metavar": "NAME",
        "help": "the schedulerName that the subject answers to (default: schedcheck)",
    },
    "rbac": {
        "metavar": "FILE",
        "type": Path,
        "help": "manifests of the subject's roles and bindings (default: kube-scheduler's)",
    },
    "k8s": {
        "metavar": "VERSION",
        "help": "the Kubernetes release; 1.34 means its newest patch (default: the newest)",
    },
    "backend": {"choices": BACKENDS, "help": "the kind of cluster (default: auto)"},
    "binaries": {
        "metavar": "DIR",
        "type": Path,
        "help": "your own etcd, kube-apiserver and kube-controller-manager, for `local`",
    },
    "node_image": {
        "metavar": "IMAGE",
        "help": "kind's node image (default: the pinned one for --k8s)",
    },
    "pod_image": {
        "metavar": "IMAGE",
        "help": "what pods run on kind; it needs `sh` and `sleep` (default: a busybox)",
    },
    "keep": {
        "action": "store_true",
        "help": "leave the kind cluster running, and say how to reach it",
    },
    "known": {
        "metavar": "FILE",
        "type": Path,
        "help": "known failures, so that only news fails the run; kube-scheduler names its own",
    },
    "checks": {
        "metavar": "FILE",
        "type": Path,
        "help": "a Python file whose check_* functions also judge every history",
    },
    "repeat": {"metavar": "N", "type": int, "help": "run each scenario N times"},
    "out": {
        "metavar": "DIR",
        "type": Path,
        "help": "where results.json, histories and logs go (default: out)",
    },
}


def declare(add: Callable[..., object], prefix: str = "", without: Collection[str] = ()) -> None:
    for name, details in _DECLARED.items():
        if name in without:
            continue
        default = os.environ.get(f"SCHEDCHECK_{name.upper()}") or Options._field_defaults[name]
        if details.get("action") == "store_true":
            default = str(default).lower() not in ("0", "false", "no")
        add(_flag(name, prefix), dest=f"schedcheck_{name}", default=default, **details)


def parsed(arguments: argparse.Namespace) -> Options:
    given = {name: getattr(arguments, f"schedcheck_{name}", None) for name in _DECLARED}
    options = Options()._replace(**{k: value for k, value in given.items() if value is not None})
    if options.backend not in BACKENDS:
        raise InputError(f"SCHEDCHECK_BACKEND must be one of {', '.join(BACKENDS)}")
    if not 1 <= options.repeat <= MAX_REPEAT:
        raise InputError(f"--repeat must be between 1 and {MAX_REPEAT}")
    return options


def _flag(name: str, prefix: str) -> str:
    return f"--{prefix}{name.replace('_', '-')}"
