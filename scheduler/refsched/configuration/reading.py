"""A configuration file as a whole: its kind, its profiles' names, and what has no effect."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from refsched import documents
from refsched.configuration import schema
from refsched.configuration.profiles import plugins_of
from refsched.documents import BadInput, Place
from refsched.plugins.plugin import Plugin

MAX_BYTES = 2**20
MAX_PROFILES = 100

_KIND = "KubeSchedulerConfiguration"
_VERSIONS = ("kubescheduler.config.k8s.io/v1", "kubescheduler.config.k8s.io/v1beta3")
_TUNING = (
    *("parallelism", "podInitialBackoffSeconds", "podMaxBackoffSeconds", "enableProfiling"),
    *("enableContentionProfiling", "delayCacheUntilActive"),
)
_CLIENT_TUNING = ("qps", "burst", "contentType", "acceptContentTypes")


@dataclass(frozen=True)
class Configuration:
    profiles: dict[str, tuple[Plugin, ...]]
    """By scheduler name, which is empty for an only profile that has none."""
    file: schema.File
    place: Place
    notes: list[str]
    """A line for each setting that is accepted, and not followed."""


def read(path: str | Path, plugins: Sequence[Plugin], name: str | None = None) -> Configuration:
    """Configures `plugins` for each profile. `name` renames an only profile, or picks one."""
    ours = []
    for document, place in documents.read(path, MAX_BYTES):
        if isinstance(document, dict) and document.get("kind") == _KIND:
            ours.append((document, place))
    if len(ours) != 1:
        raise BadInput(f"{path}: expected one object of kind {_KIND}, and found {len(ours)}")
    ((document, place),) = ours
    version = str(document.get("apiVersion"))
    schema.require_among("apiVersion", version, _VERSIONS, place / "apiVersion")
    file = schema.convert(document, schema.File, place)
    if file.extenders:
        raise (place / "extenders").error("extenders are not supported")
    lock, at = file.leader_election.resource_lock, place / "leaderElection" / "resourceLock"
    schema.require_among("resourceLock", lock or "leases", ["leases"], at)
    if len(file.profiles) > MAX_PROFILES:
        raise (place / "profiles").error(f"more than the limit of {MAX_PROFILES} profiles")
    notes = [
        *_no_effect(document, _TUNING, place),
        *_no_effect(document.get("clientConnection"), _CLIENT_TUNING, place / "clientConnection"),
        *_sampling(file.percentage_of_nodes_to_score, place),
    ]
    profiles: dict[str, tuple[Plugin, ...]] = {}
    for number, profile in enumerate(file.profiles or [schema.Profile()]):
        at, own = place / "profiles" / number, profile.scheduler_name
        if own in profiles or (not own and len(file.profiles) > 1):
            raise (at / "schedulerName").error("each profile needs a schedulerName of its own")
        notes += _sampling(profile.percentage_of_nodes_to_score, at)
        profiles[own] = plugins_of(profile, at, plugins, notes)
    if name and len(profiles) > 1:
        if name not in profiles:
            raise (place / "profiles").error(f"no profile {name}; there are {', '.join(profiles)}")
        profiles = {name: profiles[name]}
    elif name:
        profiles = {name: profiles.popitem()[1]}
    return Configuration(profiles, file, place, notes)


def _no_effect(written: dict[str, object] | None, keys: Sequence[str], at: Place) -> Iterator[str]:
    return (f"{at / key}: {key} has no effect" for key in written or () if key in keys)


def _sampling(percentage: int | None, at: Place) -> Iterator[str]:
    if percentage not in (None, 0, 100):
        key = "percentageOfNodesToScore"
        yield f"{at / key}: {key} has no effect: every node is scored"
