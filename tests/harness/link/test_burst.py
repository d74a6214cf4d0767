"""What a link costs: kube-scheduler binds a backlog through one, and directly."""

import contextlib
import http.client
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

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


@pytest.mark.sweep
def test_a_burst_through_a_link_takes_at_most_half_as_long_again_and_under_300_mib(tmp_path):
    ratios, peaks = [], []
    for _ in range(PAIRS):
        (direct, _), (linked, peak) = (_burst(tmp_path, linked=each) for each in (False, True))
        print(f"direct {direct:.1f}s, through a link {linked:.1f}s, peak {peak / MIB:.0f} MiB")
        ratios.append(linked / direct)
        peaks.append(peak)
    print(f"median ratio {statistics.median(ratios):.2f}")
    assert statistics.median(ratios) <= 1.5
    assert max(peaks) < 300 * MIB


def _burst(folder, *, linked):
    """Seconds from the first bind to the last, and the peak size of this whole process."""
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
    """Counts the lines of a direct watch, so as to take little from the link's interpreter."""
    endpoint, process = cluster.endpoint, psutil.Process()
    address = endpoint.url.removeprefix("https://")
    connection = http.client.HTTPSConnection(address, context=endpoint.client_tls(), timeout=120)
    url = f"{PODS}?watch=true&resourceVersion=0&fieldSelector=spec.nodeName!%3D"
    connection.request("GET", url, headers={"Authorization": f"Bearer {endpoint.token}"})
    with contextlib.closing(connection):
        events = connection.getresponse()
        events.readline()
        began, peak = time.monotonic(), 0
        for count in range(1, BACKLOG):
            assert events.readline().startswith(b'{"type":"ADDED"')
            if count % 50 == 0:
                peak = max(peak, process.memory_info().rss)
        seconds = time.monotonic() - began
    assert scheduler.poll() is None, "it lost its lease"
    return seconds, peak
