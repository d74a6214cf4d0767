"""Which cluster a scenario gets. Each starts when first needed and serves until the run ends."""

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass

from schedcheck.clusters import binaries
from schedcheck.clusters.local import LocalCluster
from schedcheck.clusters.protocol import Cluster
from schedcheck.errors import HarnessError, InputError
from schedcheck.options import Options
from schedcheck.scenario.model import Scenario


@dataclass(frozen=True)
class Choice:
    backend: str
    skip: str | None = None  # why that backend cannot run the scenario


class Backends:
    def __init__(self, options: Options) -> None:
        if options.backend == "kind":
            raise InputError("--backend kind is not available; use --backend local")
        self._options = options
        self._running: dict[str, tuple[Cluster, contextlib.ExitStack]] = {}

    def prepare(self, scenarios: Iterable[Scenario]) -> None:
        """Fetches what these scenarios' clusters are made of. InputError if it cannot."""
        options = self._options
        self._binaries = (
            binaries.in_folder(options.binaries)
            if options.binaries
            else binaries.fetch(options.k8s)
        )

    def header(self) -> str:
        return f"backend: local, Kubernetes {self._binaries.version}"

    def choose(self, scenario: Scenario) -> Choice:
        return Choice("local")

    def version(self, backend: str) -> str:
        """Known without starting the cluster, where that is possible."""
        return self._binaries.version

    def fresh(self, backend: str) -> Cluster:
        """The backend's cluster, reset. One that cannot be reset is replaced."""
        if backend in self._running:
            cluster, cleanup = self._running[backend]
            with contextlib.suppress(HarnessError):
                cluster.reset()
                return cluster
            del self._running[backend]
            cleanup.close()
        cleanup = contextlib.ExitStack()
        cluster = cleanup.enter_context(LocalCluster(self._binaries))
        self._running[backend] = (cluster, cleanup)
        return cluster

    def close(self) -> None:
        while self._running:
            _, (_, cleanup) = self._running.popitem()
            cleanup.close()
