"""What the runner needs of a cluster."""

from pathlib import Path
from typing import ClassVar, Protocol

from schedcheck.clusters.admin import Admin
from schedcheck.clusters.controllers import NodeEvent
from schedcheck.clusters.endpoint import Endpoint
from schedcheck.clusters.second_apiserver import SecondApiserver
from schedcheck.clusters.settings import ClusterSettings
from schedcheck.objects import Obj


class Cluster(Protocol):
    backend: ClassVar[str]
    has_real_nodes: ClassVar[bool]  # whether kubelets run its pods
    reaches_loopback: ClassVar[bool]  # whether its apiserver can call a webhook on this machine
    scheduler_lease: ClassVar[str | None]  # "namespace/name", if it runs a scheduler of its own

    version: str  # the apiserver's: "1.34.3"
    endpoint: Endpoint
    admin: Admin
    pod_image: str  # has `sh` and `sleep`
    settings: ClusterSettings

    def reset(self) -> None:
        """Undoes a scenario, leaving no schedulable node. Raises HarnessError if it cannot."""

    def configure(self, settings: ClusterSettings) -> None:
        """Restarts an empty cluster with other settings. If Refused, it stays as it was."""

    def run_node_controllers(self, events: frozenset[NodeEvent]) -> None:
        """Sees to it that these events get a real cluster's answer, until the next reset."""

    def check(self) -> None:
        """Raises HarnessError, with the cause, if a part of the cluster has died."""

    def restart_apiserver(self) -> None:
        """Kills the apiserver, and returns when a new one is ready at the same address.

        It may be called from any thread, while `check` or another restart is under way.
        """

    def second_apiserver(self) -> SecondApiserver:
        """The second apiserver, from the first call to the next reset. Only `local` has one."""

    def add_node(self, manifest: Obj) -> None:
        """Adds a Ready node with this name, labels and spec. A real one keeps its own status."""

    def volume_path(self, node: str, name: str, *, block: bool) -> str:
        """The path of an empty folder or a block device on that node, for a local volume."""

    def wait_for_kubelets(self) -> None:
        """Waits for real kubelets to admit each bound pod, or to report why they will not."""

    def save_logs(self, folder: Path) -> None:
        """Saves the logs that would explain a failure of the cluster itself."""
