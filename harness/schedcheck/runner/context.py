"""Everything that exists for the length of one scenario, and the order in which it ends."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from schedcheck.clusters import pki
from schedcheck.clusters.protocol import Cluster
from schedcheck.history.replicas import letter
from schedcheck.link import Links
from schedcheck.processes import private_folder, reserved_port
from schedcheck.processes.background import BackgroundLoop
from schedcheck.processes.ports import closed_port
from schedcheck.runner import webhooks
from schedcheck.runner.installation import install
from schedcheck.runner.lag_monitor import LagMonitor
from schedcheck.runner.observer import Observer
from schedcheck.runner.policy_function import PolicyFunction
from schedcheck.runner.recorded_kinds import sources
from schedcheck.runner.recorder import Recorder
from schedcheck.runner.replica import Replica
from schedcheck.scenario.faults import REPLICAS
from schedcheck.subjects.identity import Identity
from schedcheck.subjects.launch import Launch
from schedcheck.subjects.program import Program
from schedcheck.subjects.subject import Subject


@dataclass(frozen=True, kw_only=True)
class RunContext:
    cluster: Cluster
    subject: Subject
    recorder: Recorder
    loop: BackgroundLoop
    observer: Observer
    links: Links
    policy_function: PolicyFunction
    identities: dict[str, Identity]  # by component
    replicas: dict[str, Replica]


def log_path(history: Path, replica: str) -> Path:
    return history.with_suffix(f".{replica}.log")


@contextlib.contextmanager
def run_context(
    cluster: Cluster, subject: Subject, recorder: Recorder, history: Path
) -> Iterator[RunContext]:
    """Sets everything up, with the replicas ready to start, and takes it down again."""
    letters = REPLICAS[: recorder.start.replicas]
    leases = [lease.name for lease in recorder.replay.leases.values() if lease.name]
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(private_folder())
        loop = stack.enter_context(contextlib.closing(BackgroundLoop("scenario")))
        loop.run(LagMonitor(recorder).start())
        install(cluster.admin, subject, leases)
        identities = {
            p.name: Identity.of(cluster.admin, subject, p, letters) for p in subject.programs
        }
        tokens: dict[str, str] = {}
        for identity in identities.values():
            tokens |= identity.create()
        observer = Observer(recorder)
        kinds = sources(cluster.admin, recorder.start, leases)
        stack.callback(lambda: loop.run(observer.close()))
        loop.run(observer.start(cluster.endpoint, kinds))
        links = loop.run(_links(cluster, recorder))
        stack.callback(lambda: loop.run(links.close()))
        context = RunContext(
            cluster=cluster,
            subject=subject,
            recorder=recorder,
            loop=loop,
            observer=observer,
            links=links,
            policy_function=PolicyFunction(subject.allows, recorder),
            identities=identities,
            replicas={},
        )
        ports = {replica: stack.enter_context(reserved_port()) for replica in tokens}
        for port in {port for program in subject.programs for port in program.closed_ports}:
            stack.enter_context(closed_port(port))
        stack.callback(lambda: [loop.run(replica.stop()) for replica in context.replicas.values()])
        for program in subject.programs:
            serving = pki.issue(folder) if subject.needs_certificate(program) else None
            for name in program.replicas(letters):
                launch = _launch(context, program, name, folder, ports, tokens[name], serving)
                context.replicas[name] = Replica(
                    name,
                    launch,
                    port=subject.listens_at(program, ports[name]),
                    log=log_path(history, name),
                    links=links,
                    recorder=recorder,
                )
            if serving and program.webhooks:
                service = webhooks.Service([context.replicas[r] for r in program.replicas(letters)])
                port = loop.run(service.open())
                stack.callback(lambda done: loop.run(done.close()), service)
                for configuration in program.webhooks:
                    pointed = webhooks.pointed(configuration, port, serving.ca_file)
                    cluster.admin.apply(webhooks.sparing_placed_pods(pointed, cluster.version))
        yield context


def _launch(
    context: RunContext,
    program: Program,
    replica: str,
    folder: Path,
    ports: Mapping[str, int],
    token: str,
    serving: pki.Serving | None,
) -> Launch:
    """Opens a replica's links. Of another process, it knows the replica with its own letter."""
    run, links, subject = context.loop.run, context.links, context.subject
    beside = {p.name: ports[p.replicas([letter(replica) or "a"])[0]] for p in subject.programs}
    values = {f"port:{name}": str(port) for name, port in beside.items()}
    for extender in program.extenders:
        host, port = extender.address or ("127.0.0.1", beside[extender.server or ""])
        opened = links.open_extender(
            replica, extender.name, extender.verbs, (host, port), tls=extender.tls
        )
        values[f"extender:{extender.name}"] = run(opened)
    return Launch(
        program,
        folder / "replicas" / replica,
        name=subject.scheduler_name,
        replica=letter(replica) or "a",
        replicas=1 if program.companion else context.recorder.start.replicas,
        port=ports[replica],
        url=run(links.open(replica)),
        ca_file=context.cluster.endpoint.link_ca_file,
        token=token,
        serving=serving,
        values=values,
        redactor=context.recorder.redactor,
    )


async def _links(cluster: Cluster, recorder: Recorder) -> Links:
    return Links(
        upstream_url=cluster.endpoint.url,
        upstream_tls=cluster.endpoint.client_tls(),
        tls=cluster.endpoint.serving_tls(),
        emit=recorder.emit,
        now=recorder.now,
    )
