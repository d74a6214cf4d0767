"""The options of a run, defined once for the command and for pytest.

`--k8s` of `schedcheck run` is `--schedcheck-k8s` of pytest, and `SCHEDCHECK_K8S` for both.
The plugin loads this in every pytest process, so it imports nothing heavy.
"""

import argparse
import os
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from schedcheck.errors import InputError, printable

BACKENDS = ("auto", "local", "kind")
REFERENCE = "reference"
MAX_REPEAT = 10_000

run_id = os.urandom(16).hex()
"""Tells this run from others that want the same `--out`. Workers take their controller's."""


class Options(NamedTuple):
    scheduler: str = ""  # if it is not given: see `session.default_subject`
    scheduler_name: str | None = None
    rbac: Path | None = None
    k8s: str | None = None
    backend: str = "auto"
    binaries: Path | None = None
    node_image: str | None = None
    pod_image: str | None = None
    keep: bool = False
    pause_on_failure: bool = False
    known: tuple[Path, ...] = ()
    checks: Path | None = None
    repeat: int = 1
    out: Path = Path("out")
    strict: bool = False
    feature_gates: str | None = None
    runtime_config: str | None = None
    programs: str | None = None
    upgrade_from: str | None = None

    @property
    def subject(self) -> str:
        return self.scheduler or REFERENCE

    def given(self, prefix: str = "") -> Iterator[str]:
        """The flags that would give these options again."""
        for name, value in self._asdict().items():
            if isinstance(value, tuple):
                yield from (f"{_flag(name, prefix)}={item}" for item in value)
            elif value != self._field_defaults[name]:
                yield _flag(name, prefix) + ("" if value is True else f"={value}")

    @property
    def suffixes(self) -> list[str]:
        """The endings of a scenario's id, one for each of its runs."""
        return [f"#{n}" for n in range(1, self.repeat + 1)] if self.repeat > 1 else [""]

    def pinned(self, kubernetes: str) -> "Options":
        """These options with `k8s` set to a run's release, unless they already settle it."""
        settled = self.k8s or self.node_image or self.binaries
        return self if settled else self._replace(k8s=kubernetes or None)

    def command(self, *arguments: str, subcommand: str = "run") -> str:
        """The command line that has these options."""
        words = ["schedcheck", subcommand, *arguments]
        for flag in self.quotable().given():
            words += split_flag(flag)
        return shell_line(words)

    def quotable(self) -> "Options":
        """These options with any secret in the subject's command line blanked."""
        from schedcheck.privacy import redaction

        earlier = self.upgrade_from and redaction.quotable(self.upgrade_from)
        return self._replace(scheduler=redaction.quotable(self.scheduler), upgrade_from=earlier)


def split_flag(flag: str) -> list[str]:
    """`--flag=value` as two words, unless the value would then be taken for a flag."""
    return [flag] if flag.partition("=")[2].startswith("-") else flag.split("=", 1)


def shell_line(words: Iterable[str]) -> str:
    """A command that runs as it is printed, on one line and with no control character in it."""

    def quoted(word: str) -> str:
        if word == printable(word) and not {"\n", "\t"} & set(word):
            return shlex.quote(word)
        octets = os.fsencode(word)
        return "$'{}'".format(
            "".join(chr(o) if 32 <= o < 127 and o not in b"'\\" else f"\\{o:03o}" for o in octets)
        )

    return " ".join(map(quoted, words))


class Once(argparse.Action):
    """Stores an option's value, and refuses a second one that differs."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        first = vars(namespace).setdefault("given_once", {}).setdefault(self.dest, values)
        if str(first) != str(values):  # as text, since a NaN differs from itself
            raise InputError(
                f"{option_string} takes one value, but is given {str(first)!r} and {str(values)!r}"
            )
        setattr(namespace, self.dest, values)


_DECLARED: dict[str, dict[str, Any]] = {
    "scheduler": {
        "metavar": "SUBJECT",
        "help": "reference, kube-scheduler, kube-scheduler@VERSION, a subject file, an install"
        " manifest, or a command"
        " line in which {kubeconfig}, {name} and {replica} are filled in (default: the"
        " subject.yaml beside the scenarios or in this folder, or else reference)",
    },
    "scheduler_name": {
        "metavar": "NAME",
        "help": "the schedulerName that the subject answers to (default: schedcheck)",
    },
    "programs": {
        "metavar": "BUILDS",
        "help": "your own builds of an install manifest's programs, with commas between: a folder"
        " of them, or PROCESS=FILE (default: those on PATH, or else the manifest's images)",
    },
    "upgrade_from": {
        "metavar": "SUBJECT",
        "help": "what a scenario with an `upgrade` step starts on, named as for --scheduler"
        " (default: the run's own subject, which makes it a rolling restart)",
    },
    "rbac": {
        "metavar": "FILE",
        "type": Path,
        "help": "manifests of the subject's roles and bindings (default: kube-scheduler's)",
    },
    "k8s": {
        "metavar": "VERSION",
        "help": "the Kubernetes release; 1.34 means a recent patch of it (default: 1.34.3)",
    },
    "backend": {"choices": BACKENDS, "help": "the kind of cluster (default: auto)"},
    "feature_gates": {
        "metavar": "GATES",
        "help": "for the cluster and the built-in kube-scheduler: GateA=true,GateB=false",
    },
    "runtime_config": {
        "metavar": "GROUPS",
        "help": "API groups to switch on or off: resource.k8s.io/v1beta2=true",
    },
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
    "pause_on_failure": {
        "action": "store_true",
        "help": "at the first failure, leave the cluster and the subject running until Ctrl-C,"
        " and say how to reach them with kubectl",
    },
    "known": {
        "metavar": "FILE",
        "type": Path,
        "action": "append",
        "help": "known failures, so that only news fails the run; kube-scheduler names its own."
        " It may be given several times",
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
    "strict": {
        "action": "store_true",
        "help": "exit 3 if a pod was left not judged",
    },
}


def declare(add: Callable[..., object], prefix: str = "", without: Collection[str] = ()) -> None:
    for name, details in _DECLARED.items():
        if name in without:
            continue
        default = os.environ.get(f"SCHEDCHECK_{name.upper()}") or Options._field_defaults[name]
        if name == "scheduler":
            default = default or None  # so that `parsed` can tell it from an empty value
        if details.get("action") == "append":
            default = None  # the flags replace the variable, where argparse would add to it
        if details.get("action") == "store_true":
            default = str(default).lower() not in ("0", "false", "no")
        add(_flag(name, prefix), dest=f"schedcheck_{name}", default=default, **details)


def refuse_repeats(words: Iterable[str], prefix: str) -> None:
    """Raises InputError if pytest's command line gives one of these options two values."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for name, details in _DECLARED.items():
        if "action" not in details:
            parser.add_argument(_flag(name, prefix), action=Once, type=details.get("type", str))
    parser.add_argument(_flag("id", prefix), action=Once)
    parser.parse_known_args(list(words))


def parsed(arguments: argparse.Namespace) -> Options:
    given = {name: getattr(arguments, f"schedcheck_{name}", None) for name in _DECLARED}
    if hasattr(arguments, "schedcheck_known"):
        given["known"] = _known_files(arguments.schedcheck_known)
    if given["scheduler"] == "":
        raise InputError("--scheduler is empty; name a subject, or leave the option out")
    if given["upgrade_from"] == "":
        raise InputError("--upgrade-from is empty; name a subject, or leave the option out")
    options = Options()._replace(**{k: value for k, value in given.items() if value is not None})
    if options.backend not in BACKENDS:
        raise InputError(f"SCHEDCHECK_BACKEND must be one of {', '.join(BACKENDS)}")
    if not 1 <= options.repeat <= MAX_REPEAT:
        raise InputError(f"--repeat must be between 1 and {MAX_REPEAT}")
    return options


def _known_files(flags: list[Path] | None) -> tuple[Path, ...]:
    variable = os.environ.get("SCHEDCHECK_KNOWN")
    return tuple(dict.fromkeys(flags or ([Path(variable)] if variable else [])))


def _flag(name: str, prefix: str) -> str:
    return f"--{prefix}{name.replace('_', '-')}"
