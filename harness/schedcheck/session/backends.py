"""Which cluster a scenario gets. Each starts when first needed and serves until the run ends."""

import contextlib
import functools
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from schedcheck.clusters import binaries, releases
from schedcheck.clusters.kind import engine, images, preflight
from schedcheck.clusters.kind.cluster import KindBackend
from schedcheck.clusters.kind.containers import WORKERS
from schedcheck.clusters.kind.program import find_kind
from schedcheck.clusters.local import LocalCluster, gates_for
from schedcheck.clusters.protocol import Cluster
from schedcheck.clusters.settings import DEFAULTS, ClusterSettings
from schedcheck.errors import HarnessError, InputError, cause
from schedcheck.options import Options
from schedcheck.report.results import Result
from schedcheck.scenario.model import Scenario
from schedcheck.scenario.realism import uses_block_volumes, why_simulated

C = TypeVar("C", KindBackend, LocalCluster)

REAL_NODES = {KindBackend.backend}
"""The backends whose kubelets are real."""


@dataclass(frozen=True)
class Choice:
    backend: str
    skip: str | None = None  # why that backend cannot run the scenario


class Backends:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._settings = ClusterSettings.of_options(options.feature_gates, options.runtime_config)
        self._auto = options.backend == "auto"
        self.worker = ""  # tells this process's files from those of others with the same `out`
        self._running: dict[str, tuple[Cluster, contextlib.ExitStack]] = {}
        self._unused: set[str] = set()  # backends whose cluster is as its last reset left it
        self._kind_failure: Exception | None = None
        self._kind_is_anothers = False
        self._no_local: str | None = None  # why this platform has no programs for it
        self._simulated = self._total = 0
        self._last_words: list[str] = []  # kept for `close`, as pytest captures what comes before
        self._fallback: str | None = None
        if options.k8s:
            releases.parse_version(options.k8s)
        self._engine, self._why = _engine_and_why(options)

    def share(self, *, workers: int, first: bool) -> None:
        """Says that other processes run scenarios too. Under `auto`, only the first uses kind."""
        self._kind_is_anothers = self._auto and not first
        if self._options.backend == "kind":
            _engine_and_why(self._options, clusters=workers)

    def prepare(self, scenarios: Collection[Scenario]) -> None:
        """Fetches what these scenarios' clusters are made of. InputError if it cannot."""
        self._total = len(scenarios)
        self._simulated = sum(map(is_simulated, scenarios))
        if self._engine and self._simulated < self._total:
            try:
                find_kind(self._node_image)
            except InputError as error:
                if not self._auto:
                    raise
                self._engine, self._why = None, str(error)
        if not self._engine:
            gates_for(self._binaries, self._settings)
        elif self._simulated and self._auto:
            self._why_no_local()

    def header(self) -> str:
        options = self._options
        share = f"{self._simulated} of {self._total} scenarios"
        all_simulated = self._auto and self._simulated == self._total and not self._no_local
        if not self._engine or all_simulated:
            why = "these scenarios need simulated nodes" if self._engine else self._why
            unkept = "; --keep keeps only kind clusters" if options.keep else ""
            return f"backend: local, Kubernetes {self._binaries.version} ({why}){unkept}"
        line = f"backend: kind, {self._node_image.partition('@')[0]} ({self._why})"
        if not self._simulated:
            return line
        if not self._auto or self._no_local:
            return f"{line}; skipping {share} that need simulated nodes"
        return f"{line}; local {self._binaries.version} for {share} that need simulated nodes"

    def wants_kind(self, scenario: Scenario | None) -> bool:
        """Whether it is meant for `auto`'s one kind cluster. None is one not yet written."""
        simulated = scenario and is_simulated(scenario)
        return bool(self._auto and self._engine and not self._kind_failure and not simulated)

    def choose(self, scenario: Scenario) -> Choice:
        """Under `auto` this starts kind if need be, since only that shows whether it can."""
        if not self._engine:
            return Choice("local")
        if scenario.later and self._auto and self._why_no_local() is None:
            return Choice("local")  # which can take any step that may come
        reason = why_simulated(scenario, WORKERS) or self._why_not_kind(scenario)
        if reason is None:
            return Choice("kind")
        if not self._auto:
            return Choice("kind", skip=f"needs the local backend: {reason}")
        if (lack := self._why_no_local()) is None:
            return Choice("local")
        if self._kind_failure and not why_simulated(scenario, WORKERS):
            return Choice("kind")  # to report the failure: with neither backend, nothing is green
        return Choice("local", skip=f"needs the local backend: {reason}. {lack}")

    def why_not_on(self, backend: str, scenario: Scenario) -> str | None:
        """Why a scenario that has grown cannot go on where it began."""
        if backend not in REAL_NODES:
            return None
        reason = why_simulated(scenario, WORKERS) or self._why_no_devices(scenario)
        return reason and f"needs the local backend: {reason}"

    def version(self, backend: str) -> str:
        """Known without starting the cluster, unless it is in the user's own node image."""
        if backend == "local":
            return self._binaries.version
        if self._options.node_image:
            return self._kind().version
        return releases.release_of(self._node_image)

    def version_for_workers(self) -> str | None:
        """That of the backend on which several would run, if it is known without a cluster."""
        options = self._options
        return _release_on_kind(options) if options.backend == "kind" else self._binaries.version

    def fresh(self, backend: str, own: ClusterSettings = DEFAULTS) -> Cluster:
        """The backend's cluster, reset, with a scenario's `own` settings over the run's."""
        settings = self._settings | own
        cluster = self._emptied(backend, settings)
        if cluster.settings != settings:
            cluster.configure(settings)
        return cluster

    def _emptied(self, backend: str, settings: ClusterSettings = DEFAULTS) -> Cluster:
        """One that cannot be reset is replaced. Only a new `local` one gets the settings."""
        if backend in self._running and backend not in self._unused:
            cluster, _ = self._running[backend]
            try:
                cluster.reset()
            except HarnessError as error:
                cluster.save_logs(logs := self._logs(backend))
                self._last_words.append(f"replaced the {backend} cluster ({error}); see {logs}")
                self._end(backend)
        self._unused.discard(backend)
        if backend in self._running:
            return self._running[backend][0]
        if backend == "kind":
            return self._kind()
        return self._start(LocalCluster(self._binaries, settings=settings))

    def take_fallback(self) -> str | None:
        """Why kind was given up, once. If nobody takes it, `close` says it."""
        fallback, self._fallback = self._fallback, None
        return fallback

    def close(self) -> None:
        with contextlib.ExitStack() as stack:
            for backend in self._running:
                stack.callback(self._end, backend)
        if fallback := self.take_fallback():
            self._last_words.append(fallback)
        while self._last_words:
            print(f"schedcheck: {self._last_words.pop(0)}", file=sys.stderr)

    @property
    def _node_image(self) -> str:
        return self._options.node_image or images.node_image(self._options.k8s)

    @functools.cached_property
    def _binaries(self) -> binaries.Binaries:
        """Beside kind, they are of kind's minor."""
        options = self._options
        if options.binaries:
            return binaries.in_folder(options.binaries)
        if not self._engine or not (on_kind := _release_on_kind(options)):
            return binaries.fetch(options.k8s)
        if options.k8s and not releases.matches(on_kind, options.k8s):
            return binaries.fetch(options.k8s)
        return binaries.nearest(on_kind)

    def _why_no_local(self) -> str | None:
        try:
            _ = self._no_local or self._binaries
        except binaries.Unavailable as lack:
            self._no_local = str(lack)
        return self._no_local

    def _why_not_kind(self, scenario: Scenario) -> str | None:
        if self._kind_is_anothers:
            return "another worker has the kind cluster"
        if self._auto and not self._kind_failure:
            try:
                self._emptied("kind")
                self._unused.add("kind")
            except Exception as error:  # whatever it is, `local` may still give verdicts
                self._kind_failure = error
                if not self._why_no_local():
                    self._fallback = f"kind did not start, so local takes over: {cause(error)}"
        if self._auto and self._kind_failure:
            return "kind did not start"
        return self._why_no_devices(scenario)

    def _why_no_devices(self, scenario: Scenario) -> str | None:
        """A cluster that cannot start is for the scenario itself to report."""
        with contextlib.suppress(HarnessError, InputError):
            if uses_block_volumes(scenario) and (why := self._kind().why_no_block_volumes()):
                return f"kind's nodes cannot make a block device here ({why})"
        return None

    def _kind(self) -> KindBackend:
        """Started if need be. That takes minutes, so a start that failed is not tried again."""
        if isinstance(running := self._running.get("kind", [None])[0], KindBackend):
            return running
        if self._kind_failure:
            raise self._kind_failure
        assert self._engine
        options = self._options
        cluster = KindBackend(
            self._engine,
            logs=self._logs("kind"),
            k8s=options.k8s,
            node_image=options.node_image,
            pod_image=options.pod_image,
            keep=options.keep,
        )
        try:
            return self._start(cluster)
        except (HarnessError, InputError) as error:
            self._kind_failure = error
            raise

    def _logs(self, backend: str) -> Path:
        worker = self.worker or "main"
        return self._options.out.absolute() / f"{backend}-{worker}-{len(self._last_words)}.cluster"

    def _start(self, cluster: C) -> C:
        cleanup = contextlib.ExitStack()
        cleanup.enter_context(cluster)
        self._running[cluster.backend] = (cluster, cleanup)
        return cluster

    def _end(self, backend: str) -> None:
        cluster, cleanup = self._running.pop(backend)
        try:
            cleanup.close()
        except HarnessError as error:  # the verdicts stand
            self._last_words.append(str(error))
        if isinstance(cluster, KindBackend) and self._options.keep:
            self._last_words.append(cluster.containers.directions())


def is_simulated(scenario: Scenario) -> bool:
    """Whether it needs nodes that kind cannot give."""
    return bool(why_simulated(scenario, WORKERS))


def with_one_backend(options: Options) -> Options:
    """Settles `auto` for work that needs a single cluster: `local`, which is quicker to start
    and can run every scenario, unless this platform has no programs for it."""
    if options.backend != "auto":
        return options
    local = options._replace(backend="local")
    try:
        Backends(local).prepare([])
    except binaries.Unavailable:
        if not _engine_and_why(options)[0]:
            raise
        return options._replace(backend="kind")
    return local


def as_in(earlier: Collection[Result], options: Options) -> Options:
    """For a second run of the same scenarios: if the first did without kind, so does this one."""
    ran = {(result.backend, result.kubernetes) for result in earlier if result.kubernetes}
    if {backend for backend, _ in ran} != {"local"}:
        return options
    return options._replace(backend="local", k8s=max(ran)[1])


def _engine_and_why(options: Options, clusters: int = 1) -> tuple[str | None, str]:
    """The engine, if kind is to be used; and the reason for the header."""
    if options.backend == "local":
        return None, "as asked"
    if options.backend == "auto" and options.binaries:
        return None, "--binaries is given"
    try:
        if not options.node_image:
            images.node_image(options.k8s)
    except InputError:
        if options.backend == "kind":
            raise
        return None, f"kind has no node image for {options.k8s}"
    try:
        found = preflight.usable_engine(_release_on_kind(options), clusters)
    except engine.NoEngine as why:
        if options.backend == "kind":
            raise InputError(
                f"--backend kind needs a container engine that kind can use, but {why}; "
                "--backend local needs none"
            ) from None
        return None, str(why)
    return found, "as asked" if options.backend == "kind" else f"{found} answers"


def _release_on_kind(options: Options) -> str | None:
    with contextlib.suppress(InputError):  # the user's image need not have it in its name
        return releases.release_of(options.node_image or images.node_image(options.k8s))
    return None
