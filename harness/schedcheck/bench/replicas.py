"""The subject's processes during one trial, and waiting for what they do."""

import contextlib
import itertools
import time
from pathlib import Path

from schedcheck.bench.binds import Binds
from schedcheck.bench.meter import Meter
from schedcheck.bench.relay import relay
from schedcheck.bench.subjects import BenchSubject
from schedcheck.clusters.local import LocalCluster
from schedcheck.privacy.redaction import Redactor
from schedcheck.processes import Child, private_folder, reserved_port
from schedcheck.processes.log import HEAD_BYTES
from schedcheck.processes.ports import closed_port
from schedcheck.processes.waiting import eventually
from schedcheck.runner.installation import install
from schedcheck.subjects.identity import Identity
from schedcheck.subjects.launch import Launch

_NAMES = ("a", "b")
_POLL_EVERY = 0.05
_GRACE = 30  # seconds between SIGTERM and SIGKILL, as for a pod
_IDLE_SECONDS, _IDLE_CPU = 0.4, 0.03  # idle: under so much CPU time in so many seconds


class Unfinished(Exception):
    """The subject exited, or stopped binding."""


class Replicas:
    """Starts and stops the subject's processes, which end with `stack`. Each runs an election."""

    def __init__(
        self, stack: contextlib.ExitStack, cluster: LocalCluster, entry: BenchSubject, log: Path
    ) -> None:
        self._stack, self._cluster, self._log = stack, cluster, log
        self._subject = entry.subject
        self._folder = stack.enter_context(private_folder())
        (self._program,) = self._subject.programs
        for port in self._program.closed_ports:
            stack.enter_context(closed_port(port))
        install(cluster.admin, self._subject, filter(None, [self._subject.lease_for(len(_NAMES))]))
        self._tokens = Identity.of(cluster.admin, self._subject, self._program, _NAMES).create()
        self._children: dict[str, Child] = {}
        self._starts = itertools.count(1)
        self._url = cluster.endpoint.url
        self.meters: dict[str, Meter] = {}  # by replica, and "link"
        if entry.linked:
            link, self._url = stack.enter_context(relay(cluster.endpoint, self._folder))
            self.meters["link"] = Meter(link.pid)

    def start(self, name: str) -> float:
        """Starts a replica, and returns the time of that on the monotonic clock."""
        launch = Launch(
            self._program,
            self._folder / f"{name}{next(self._starts)}",
            name=self._subject.scheduler_name,
            replica=name,
            replicas=len(_NAMES) if self._program.lease else 1,
            port=self._stack.enter_context(reserved_port()),
            url=self._url,
            ca_file=self._cluster.endpoint.ca_file,
            token=self._tokens[name],
            redactor=Redactor(self._tokens.values(), written=self._cluster.admin.api.written),
        )
        self._log_of(name).unlink(missing_ok=True)
        began = time.monotonic()
        try:
            child = launch.start(log=self._log_of(name), log_limit=HEAD_BYTES)
        except OSError as error:
            raise Unfinished(f"it cannot be run: {error.strerror}") from None
        self._children[name] = self._stack.enter_context(child)
        self.meters[name] = Meter(child.pid)
        return began

    def kill(self, name: str) -> None:
        self._children.pop(name).kill()

    def stop(self, name: str) -> None:
        """Ends a replica as a rollout does, so that it can release its lease."""
        child = self._children[name]
        child.terminate()
        eventually(lambda: child.poll() is not None, within=_GRACE)
        self.kill(name)

    def await_binds(self, binds: Binds, count: int, *, timeout: float) -> None:
        """Waits for `count` binds. Raises Unfinished after `timeout` seconds without one."""
        bound, since = len(binds.times), time.monotonic()
        while len(binds.times) < count:
            self.poll()
            binds.check()
            if len(binds.times) > bound:
                bound, since = len(binds.times), time.monotonic()
            elif time.monotonic() - since > timeout:
                log = self._log_of([*self._children][-1])
                raise Unfinished(f"it bound no pod for {timeout:.0f} s; see {log}")
            time.sleep(_POLL_EVERY)
        for meter in self.meters.values():
            meter.read(rescan=True)

    def await_idle(self, name: str) -> None:
        """Waits until the replica uses almost no CPU, the sign that it has started up."""
        meter, deadline = self.meters[name], time.monotonic() + self._subject.deadlines.start
        while time.monotonic() < deadline:
            before = meter.cpu
            time.sleep(_IDLE_SECONDS)
            self.poll()
            if meter.cpu - before < _IDLE_CPU:
                return

    def poll(self) -> None:
        """Reads the meters, and raises if a process has exited."""
        self._cluster.check()
        for meter in self.meters.values():
            meter.read()
        for name, child in self._children.items():
            if (status := child.poll()) is not None:
                raise Unfinished(f"it exited with status {status}; see {self._log_of(name)}")

    def _log_of(self, name: str) -> Path:
        return self._log.with_name(f"{self._log.name}.{name}.log")
