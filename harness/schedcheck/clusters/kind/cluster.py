"""A kind cluster behind the protocol that the runner uses."""

import contextlib
import shlex
import threading
import time
from pathlib import Path
from typing import ClassVar, Self

from schedcheck.clusters import releases
from schedcheck.clusters.admin import Admin
from schedcheck.clusters.controllers import NodeEvent
from schedcheck.clusters.endpoint import write_kubeconfig
from schedcheck.clusters.kind import control_plane, images, kubelets
from schedcheck.clusters.kind.containers import Containers
from schedcheck.clusters.kind.nodes import Nodes
from schedcheck.clusters.kind.volumes import Volumes
from schedcheck.clusters.reset import reset
from schedcheck.clusters.second_apiserver import SecondApiserver
from schedcheck.clusters.settings import DEFAULTS, ClusterSettings, Refused, Switches
from schedcheck.documents import shipped
from schedcheck.errors import HarnessError, InputError
from schedcheck.objects import Obj
from schedcheck.privacy.redaction import PrivateValues, Redactor, inherited_secrets
from schedcheck.processes import at_death, private_folder
from schedcheck.processes.waiting import eventually

_CHECK_EVERY = 2.0


class KindBackend:
    """A kind cluster that runs inside a `with` block.

    If it fails to start, its logs are saved to `logs`. With `keep`, a cluster that started outlives
    the block, though not a killed process.
    """

    backend: ClassVar[str] = "kind"
    has_real_nodes: ClassVar[bool] = True
    reaches_loopback: ClassVar[bool] = False
    scheduler_lease: ClassVar[str | None] = "kube-system/kube-scheduler"

    def __init__(
        self,
        engine: str,
        *,
        logs: Path,
        k8s: str | None = None,
        node_image: str | None = None,
        pod_image: str | None = None,
        keep: bool = False,
    ) -> None:
        self.pod_image = pod_image or images.POD_IMAGE
        self._node_image = node_image or images.node_image(k8s)
        self.settings = DEFAULTS
        self._engine = engine
        self._logs = logs
        self._wanted = k8s
        self._keep = keep
        self._written = PrivateValues()
        self._started = self._restarted = False
        self._check_at = 0.0
        self._in_flux = threading.Lock()  # a trigger restarts the apiserver from another thread

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            self._folder = stack.enter_context(private_folder())
            self.containers = Containers(self._engine, self._folder, self._node_image)
            self.containers.pull()
            self._volumes = Volumes(self.containers)
            last_will = [*self._volumes.releases(), self.containers.removal()]
            stack.enter_context(at_death(["sh", "-c", "; ".join(map(shlex.join, last_will))]))
            stack.callback(self._leave)
            try:
                self._create()
                stack.callback(self.admin.api.close)
                self._prepare()
            except HarnessError as error:
                self.save_logs(self._logs)
                raise HarnessError(f"{error}\nThe cluster's logs are in {self._logs}") from None
            self._started = True
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def reset(self) -> None:
        self._empty()
        if self._restarted:
            kubelets.restart(self.containers)
            kubelets.try_image(self.admin, self.pod_image)
            self._nodes.wait_until_ready()
            self._empty()  # a kubelet that starts puts its node's labels back
            self._restarted = False

    def configure(self, settings: ClusterSettings) -> None:
        """Changes the settings in place, which is much quicker than a new cluster."""
        before, gates = self._gates_for(self.settings), self._gates_for(settings)
        self._restarted = True
        try:
            control_plane.configure(self.containers, self.admin, settings, gates, self.version)
        except Refused:
            control_plane.configure(
                self.containers, self.admin, self.settings, before, self.version
            )
            raise
        self.settings = settings
        self.admin.api.forget_resources()
        self.reset()

    def run_node_controllers(self, events: frozenset[NodeEvent]) -> None:
        """Does nothing, since they always run."""

    def check(self) -> None:
        """Checks the nodes, at most every few seconds: it is asked in tight loops."""
        if time.monotonic() >= self._check_at and not self._in_flux.locked():
            self._nodes.check()
            self._check_at = time.monotonic() + _CHECK_EVERY

    def restart_apiserver(self) -> None:
        self._restarted = True
        with self._in_flux:
            control_plane.restart(self.containers, self.admin)

    def second_apiserver(self) -> SecondApiserver:
        raise HarnessError("a kind cluster has only one apiserver")

    def add_node(self, manifest: Obj) -> None:
        self._nodes.lend(manifest)

    def volume_path(self, node: str, name: str, *, block: bool) -> str:
        return self._volumes.take(node, block=block)

    def why_no_block_volumes(self) -> str | None:
        """Why a node cannot make a block device, as under a rootless engine. It tries one."""
        return self._volumes.why_no_devices()

    def wait_for_kubelets(self) -> None:
        if not eventually(lambda: kubelets.have_spoken(self.admin), within=60, every=0.25):
            kubelets.running_pods(self.admin)  # a slow kubelet is no matter, but a dead one is

    def save_logs(self, folder: Path) -> None:
        self.containers.save_logs(
            folder, Redactor(secrets=inherited_secrets(), written=self._written)
        )

    def _gates_for(self, settings: ClusterSettings) -> dict[str, Switches]:
        return control_plane.gates_for(self.containers, settings.feature_gates, self.version)

    def _create(self) -> None:
        shape = shipped.folder("kind-configs") / "three-workers.yaml"
        self.containers.create(shape=shape, pod_image=self.pod_image)
        self.endpoint = endpoint = control_plane.admin_endpoint(self.containers, self._folder)
        self.kubeconfig = write_kubeconfig(
            self._folder / "admin.kubeconfig",
            url=endpoint.url,
            ca_file=endpoint.ca_file,
            token=endpoint.token,
        )
        self.admin = Admin(endpoint, self._written)

    def _prepare(self) -> None:
        self.version = releases.release_of(self.admin.api.call("GET", "/version")["gitVersion"])
        if not releases.matches(self.version, self._wanted):
            raise InputError(
                f"{self._node_image} holds Kubernetes {self.version}, "
                f"but --k8s asks for {self._wanted}"
            )
        self._nodes = Nodes(self.admin)
        control_plane.protect_daemons(self.admin)
        control_plane.retire_defaults(self.containers, self.admin)
        kubelets.try_image(self.admin, self.pod_image)
        self.reset()

    def _empty(self) -> None:
        self._nodes.check()
        self._nodes.park_all()
        reset(self.admin)
        kubelets.end_deleted_pods(self.admin, self.containers)
        self._volumes.wipe()

    def _leave(self) -> None:
        try:
            self._volumes.release()
        finally:
            if not self._started:  # an engine that fails here too must not hide the first cause
                with contextlib.suppress(HarnessError):
                    self.containers.remove()
            elif not self._keep:
                self.containers.remove()
