"""The subject's processes during one trial, and waiting for what they do."""

import contextlib
import time
from pathlib import Path

from schedcheck.bench.binds import Binds
from schedcheck.bench.entrants import Entrant
from schedcheck.bench.meter import Meter
from schedcheck.bench.relay import relay
from schedcheck.clusters.local import LocalCluster
from schedcheck.processes import Child, private_folder, reserved_port
from schedcheck.processes.log import HEAD_BYTES
from schedcheck.subjects.identity import Identity
from schedcheck.subjects.launch import Launch

_NAMES = ("a", "b")
_LOOK_EVERY = 0.05
_REST, _RESTING_CPU = 0.4, 0.03  # a process is at rest if it uses so little in so long


class Unfinished(Exception):
    """The subject exited, or stopped binding."""


class Replicas:
    """All that it starts ends with `stack`. Even a lone replica holds an election."""

    def __init__(
        self, stack: contextlib.ExitStack, cluster: LocalCluster, entrant: Entrant, log: Path
    ) -> None:
        self._stack, self._cluster, self._log = stack, cluster, log
        self._subject = entrant.subject
        self._folder = stack.enter_context(private_folder())
        self._tokens = Identity(cluster.admin, self._subject.granted, _NAMES).create()
        self._children: dict[str, Child] = {}
        self._url = cluster.endpoint.url
        self.meters: dict[str, Meter] = {}  # by replica, and "link"
        if entrant.linked:
            link, self._url = stack.enter_context(relay(cluster.endpoint, self._folder))
            self.meters["link"] = Meter(link.pid)

    def start(self, name: str) -> float:
        """Returns when it was started, on the monotonic clock."""
        launch = Launch(
            self._subject,
            self._folder / name,
            replica=name,
            replicas=len(_NAMES) if self._subject.lease else 1,
            port=self._stack.enter_context(reserved_port()),
            url=self._url,
            ca_file=self._cluster.endpoint.ca_file,
            token=self._tokens[name],
        )
        self._log_of(name).unlink(missing_ok=True)
        secrets, began = list(self._tokens.values()), time.monotonic()
        try:
            child = launch.start(log=self._log_of(name), redact=secrets, log_limit=HEAD_BYTES)
        except OSError as error:
            raise Unfinished(f"it cannot be run: {error.strerror}") from None
        self._children[name] = self._stack.enter_context(child)
        self.meters[name] = Meter(child.pid)
        return began

    def kill(self, name: str) -> None:
        self._children.pop(name).kill()

    def await_binds(self, binds: Binds, count: int, *, patience: float) -> None:
        """Waits for as long as no `patience` seconds pass without a bind."""
        bound, since = len(binds.times), time.monotonic()
        while len(binds.times) < count:
            self.look()
            binds.check()
            if len(binds.times) > bound:
                bound, since = len(binds.times), time.monotonic()
            elif time.monotonic() - since > patience:
                log = self._log_of([*self._children][-1])
                raise Unfinished(f"it bound no pod for {patience:.0f} s; see {log}")
            time.sleep(_LOOK_EVERY)
        for meter in self.meters.values():
            meter.read(census=True)

    def await_rest(self, name: str) -> None:
        """Until it has done starting up, as far as can be told from outside."""
        meter, deadline = self.meters[name], time.monotonic() + self._subject.deadlines.start
        while time.monotonic() < deadline:
            before = meter.cpu
            time.sleep(_REST)
            self.look()
            if meter.cpu - before < _RESTING_CPU:
                return

    def look(self) -> None:
        """Reads the meters, and raises if a process has exited."""
        self._cluster.check()
        for meter in self.meters.values():
            meter.read()
        for name, child in self._children.items():
            if (status := child.poll()) is not None:
                raise Unfinished(f"it exited with status {status}; see {self._log_of(name)}")

    def _log_of(self, name: str) -> Path:
        return self._log.with_name(f"{self._log.name}.{name}.log")
