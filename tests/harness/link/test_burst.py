"""What a link costs: kube-scheduler binds a backlog through one, and directly."""

import contextlib
import http.client
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import msgspec
import psutil
import pytest

from schedcheck.clusters import binaries
from schedcheck.clusters.local import LocalCluster
from schedcheck.history.records import Outcome, Request
from tests.conftest import VERSION
from tests.harness.link.rig import PODS, Rig
from tests.harness.link.stock import kube_scheduler, node, sized_pod

NODES, BACKLOG, PAIRS = 500, 3000, 3
MIB = 1 << 20


class Burst(NamedTuple):
    """From the first bind to the last. CPU and memory are this whole process's, pytest included."""

    seconds: float
    cpu: float
    other_cpu: float  # of etcd, the apiserver and kube-scheduler
    peak: int

    def __str__(self):
        cpu = f"{self.cpu:.1f} + {self.other_cpu:.1f} s of CPU"
        return f"{self.seconds:.1f} s, {cpu}, {self.peak / MIB:.0f} MiB"


@pytest.mark.sweep
def test_a_burst_through_a_link_takes_at_most_half_as_long_again_and_under_300_mib(tmp_path):
    ratios, peaks = [], []
    for _ in range(PAIRS):
        direct, linked = (_burst(tmp_path, linked=each) for each in (False, True))
        print(f"direct: {direct}; through a link: {linked}")
        ratios.append(linked.seconds / direct.seconds)
        peaks.append(linked.peak)
    print(f"median ratio {statistics.median(ratios):.2f}")
    assert statistics.median(ratios) <= 1.5
    assert max(peaks) < 300 * MIB


def _burst(folder, *, linked):
    with LocalCluster(binaries.fetch(VERSION), bare=True) as cluster:
        _fill(cluster.admin.api)
        rig, endpoint = Rig(cluster), cluster.endpoint
        url, ca_file = (
            (rig.urls["a"], endpoint.link_ca_file) if linked else (endpoint.url, endpoint.ca_file)
        )
        try:
            with kube_scheduler(cluster, folder, url=url, ca_file=ca_file) as scheduler:
                measured = _watch_binds(cluster, scheduler)
        finally:
            rig.close()
    binds = {request.id for request in rig.all(Request, resource="pods/binding")}
    told = [outcome for outcome in rig.all(Outcome, status=201) if outcome.request in binds]
    assert len(told) == (BACKLOG if linked else 0)
    return measured


def _fill(api):
    nodes = [("/api/v1/nodes", node(f"node-{n}", "32")) for n in range(NODES)]
    pods = [(PODS, sized_pod(f"pod-{n}", "100m")) for n in range(BACKLOG)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda each: api.call("POST", *each), nodes + pods))


def _watch_binds(cluster, scheduler):
    process, bound = psutil.Process(), set()
    peak = 0
    with contextlib.closing(_bound_pods(cluster.endpoint)) as names:
        bound.add(next(names))
        began = _clocks()
        while len(bound) < BACKLOG:
            bound.add(next(names))
            if len(bound) % 50 == 0:
                peak = max(peak, process.memory_info().rss)
    assert scheduler.poll() is None, "it lost its lease"
    return Burst(*(end - start for start, end in zip(began, _clocks(), strict=True)), peak)


def _clocks():
    others = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
    return time.monotonic(), time.process_time(), others


def _bound_pods(endpoint):
    """A direct watch, resumed whenever the apiserver drops it for being slow."""
    address, version = endpoint.url.removeprefix("https://"), "0"
    while True:
        connection = http.client.HTTPSConnection(
            address, context=endpoint.client_tls(), timeout=120
        )
        url = f"{PODS}?watch=true&resourceVersion={version}&fieldSelector=spec.nodeName!%3D"
        with contextlib.closing(connection):
            connection.request("GET", url, headers={"Authorization": f"Bearer {endpoint.token}"})
            for line in connection.getresponse():
                meta = msgspec.json.decode(line)["object"]["metadata"]
                version = meta["resourceVersion"]
                yield meta["name"]
