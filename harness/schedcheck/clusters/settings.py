"""The feature gates and API groups that a run or a scenario asks of its cluster."""

import re
import subprocess
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from schedcheck.errors import HarnessError, InputError

Switches: TypeAlias = Mapping[str, bool]
Probe: TypeAlias = Callable[[str], str]
"""Runs a program with a `--feature-gates` flag so that it exits at once. Returns its output."""

_GATE = re.compile(r"[A-Z][A-Za-z0-9]*")
_GROUP = re.compile(
    r"api/(all|ga|beta|alpha)|v1|[a-z0-9.-]+/v[0-9]+((alpha|beta)[0-9]+)?(/[a-z]+)?"
)
_NEEDED = re.compile(
    r"(api/)?v1(/.*)?|api/(all|ga)|(apps|batch|(apiextensions|authentication|authorization"
    r"|coordination|rbac\.authorization|scheduling|storage)\.k8s\.io)/v1(/.*)?"
)
_UNKNOWN_GATE = re.compile(r"unrecognized feature gate: (\w+)")
_REFUSED_GATE = re.compile(r"(cannot set feature gate|\w+ is enabled, but depends on) [^\"\n]+")
_REFUSED_GROUP = re.compile(r"(unknown api groups|group version \S+ that has not) [^\"\n\]]+")


class Refused(InputError):
    """The cluster's release does not take these settings."""


@dataclass(frozen=True, kw_only=True)
class ClusterSettings:
    """Feature gates and API groups. ValueError for a name that no release could take."""

    feature_gates: Switches = field(default_factory=dict)
    runtime_config: Switches = field(default_factory=dict)

    def __post_init__(self) -> None:
        for gate in self.feature_gates:
            if not _GATE.fullmatch(gate):
                raise ValueError(f"{gate!r} is not a feature gate's name, such as WatchList")
        for group, on in self.runtime_config.items():
            if not _GROUP.fullmatch(group):
                raise ValueError(f"{group!r} is not a group and version, such as policy/v1")
            if not on and _NEEDED.fullmatch(group):
                raise ValueError(f"{group} cannot be turned off, since schedcheck itself uses it")

    @classmethod
    def of_options(cls, feature_gates: str | None, runtime_config: str | None) -> "ClusterSettings":
        try:
            return cls(feature_gates=_parse(feature_gates), runtime_config=_parse(runtime_config))
        except ValueError as error:
            raise InputError(f"--feature-gates or --runtime-config: {error}") from None

    def __or__(self, other: "ClusterSettings") -> "ClusterSettings":
        return ClusterSettings(
            feature_gates={**self.feature_gates, **other.feature_gates},
            runtime_config={**self.runtime_config, **other.runtime_config},
        )


DEFAULTS = ClusterSettings()


def flag(name: str, switches: Switches) -> list[str]:
    """The flag that sets these, or nothing if there are none."""
    pairs = ",".join(f"{key}={str(on).lower()}" for key, on in switches.items())
    return [f"--{name}={pairs}"] if pairs else []


def known_gates(gates: Switches, probe: Probe, title: str) -> Switches:
    """The gates that one program knows. Refused if it will not have one set so."""
    known = dict(gates)
    while known:
        output = probe(*flag("feature-gates", known))
        if refusal := _REFUSED_GATE.search(output):
            raise Refused(f"{title}: {refusal[0]}")
        if not (unknown := known.keys() & _UNKNOWN_GATE.findall(output)):
            break
        known = {gate: on for gate, on in known.items() if gate not in unknown}
    return known


def gates_by_program(
    gates: Switches, probes: Mapping[str, Probe], version: str
) -> dict[str, Switches]:
    """The gates that each program knows. Refused for one that none of them does."""
    title = f"Kubernetes {version}"
    known = {program: known_gates(gates, probe, title) for program, probe in probes.items()}
    if unknown := set(gates).difference(*known.values()):
        raise Refused(f"{title} has no feature gate {', '.join(sorted(unknown))}")
    return known


def probe_of(program: Path) -> Probe:
    def probe(gates: str) -> str:
        try:
            command = [str(program), gates, "--version"]
            return subprocess.run(command, capture_output=True, text=True, timeout=60).stderr
        except (OSError, subprocess.TimeoutExpired) as error:
            raise HarnessError(f"cannot run {program}: {error}") from None

    return probe


def raise_for_groups(apiserver_log: str, version: str) -> None:
    """Raises Refused if the log says that the apiserver gave up over an API group."""
    if refusal := _REFUSED_GROUP.search(apiserver_log):
        raise Refused(f"Kubernetes {version} refuses the runtime-config: {refusal[0]}")


def require_served(groups: Switches, served: Collection[str], version: str) -> None:
    """Raises Refused for a group that is switched on and not served.

    The apiserver starts without such a group if all its kinds are gated off.
    """
    for key, on in groups.items():
        group = "/".join(key.split("/")[:2])
        if on and not key.startswith("api/") and group not in served:
            raise Refused(
                f"Kubernetes {version} does not serve {group}, though it is switched on: "
                "it has been removed, or needs a feature gate too"
            )


def _parse(text: str | None) -> Switches:
    """Reads `A=true,B=false`. A name alone is switched on."""
    switches: dict[str, bool] = {}
    for pair in filter(str.strip, (text or "").split(",")):
        name, given, value = (part.strip() for part in pair.partition("="))
        if given and value.lower() not in ("true", "false"):
            raise ValueError(f"{name} must be true or false, not {value!r}")
        if switches.setdefault(name, on := value.lower() != "false") != on:
            raise ValueError(f"{name} is given as both true and false")
    return switches
