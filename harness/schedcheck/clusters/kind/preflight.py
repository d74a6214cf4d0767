"""What kind needs of the engine and the kernel, checked before minutes go into a cluster."""

import json
import platform
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from schedcheck.clusters.kind import engine
from schedcheck.clusters.releases import parse_version

INOTIFY = Path("/proc/sys/fs/inotify")

# For each cluster. Every node's daemons take instances, and under cgroup v2 so does every
# container. kind's manual calls 128 and 8192 too few, and advises the second figures.
_LIMITS = {"max_user_instances": (256, 512), "max_user_watches": (16384, 524288)}
_ROOTLESS = "https://kind.sigs.k8s.io/docs/user/rootless/"


class _Host(NamedTuple):
    """The machine that the engine runs on, which may be a virtual one."""

    kernel: str
    rootless: bool
    cgroup_v2: bool
    delegated: bool  # whether it may limit cpu, memory and pids


def usable_engine(release: str | None = None, clusters: int = 1) -> str:
    """The engine's client. NoEngine says what stands in the way, and how to cure it."""
    client = engine.find()
    if obstacles := list(_obstacles(client, _host(client), release, clusters)):
        raise engine.NoEngine(", and ".join(obstacles))
    return client


def room_for(clusters: int) -> int:
    """How many of these clusters the inotify limits allow.

    An engine on another kernel gets one, since this machine's size says nothing of its room.
    """
    if _host(engine.find()).kernel != platform.release():
        return 1
    return min([clusters, *(limit // _LIMITS[name][0] for name, limit in _inotify().items())])


def _inotify() -> dict[str, int]:
    return {n: int((INOTIFY / n).read_text()) for n in _LIMITS if (INOTIFY / n).exists()}


def _obstacles(client: str, host: _Host, release: str | None, clusters: int) -> Iterator[str]:
    if host.rootless and not host.cgroup_v2:
        yield f"rootless {client} needs cgroup v2: see {_ROOTLESS}"
    elif host.rootless and not host.delegated:
        yield (
            f"rootless {client} may not limit cpu, memory and pids: "
            f"set Delegate=yes for user@.service, as in {_ROOTLESS}"
        )
    if release and parse_version(release) >= (1, 35) and not host.cgroup_v2:
        yield f"the kubelet of {release} needs cgroup v2: turn that on, or give --k8s 1.34"
    if host.kernel != platform.release():
        return
    limits = _inotify()
    if low := [name for name, limit in limits.items() if limit < _LIMITS[name][0] * clusters]:
        values = " and ".join(f"fs.inotify.{name} is {limits[name]}" for name in low)
        cure = (f"fs.inotify.{n}={max(_LIMITS[n][0] * clusters, _LIMITS[n][1])}" for n in low)
        yield f"{values}, too few for {4 * clusters} nodes: run `sudo sysctl {' '.join(cure)}`"


def _host(client: str) -> _Host:
    """Asks the engine about its machine, by the same fields as kind reads."""
    form = "json" if client == "podman" else "{{json .}}"
    asked = engine.ask(client, "info", "--format", form, within=20)
    try:
        info = json.loads(asked.stdout)
        if client == "podman":
            host, needed = info["host"], {"cpu", "memory", "pids"}
            delegated = needed <= set(host.get("cgroupControllers", needed) or ())
            rootless = host["security"]["rootless"]
            return _Host(host["kernel"], rootless, host["cgroupVersion"] == "v2", delegated)
        limited = all(map(info.get, ("MemoryLimit", "PidsLimit", "CPUShares")))
        return _Host(
            kernel=info["KernelVersion"],
            rootless=any("name=rootless" in option for option in info.get("SecurityOptions") or ()),
            cgroup_v2=info.get("CgroupVersion") == "2",
            delegated=limited and info.get("CgroupDriver") != "none",
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        said = " ".join(asked.stderr.split())[:200] or "it does not describe an engine"
        raise engine.NoEngine(f"`{client} info` failed: {said}") from None
