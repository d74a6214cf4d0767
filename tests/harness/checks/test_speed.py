"""Prints how long judging takes: `pytest -m measure -s tests/harness/checks/test_speed.py`."""

import time

import pytest

from schedcheck.checks import judge
from schedcheck.history.file import Writer, read
from tests.harness.checks.device_histories import DeviceRun
from tests.harness.checks.histories import Run
from tests.harness.rules.device_objects import (
    asking,
    attribute,
    device,
    resource_claim,
    resource_slice,
)

NODES, LIVE = 100, 1000


def busy(records):
    """Pods come, are bound and go. Every tenth has a volume, and ten never fit."""
    run = Run(replicas=2).storage_class()
    for n in range(NODES):
        run.node(f"n{n}")
    for n in range(10):
        run.pod(f"huge{n}", cpu="100").event(f"huge{n}", "FailedScheduling")
    for n in range(records // 5):
        pod, node = f"p{n}", f"n{n % NODES}"
        run.at(5 + n / 50)
        if n % 25 == 0:
            run.lead("a1")
        if n % 10:
            run.pod(pod)
        else:
            run.volume(pod, node).claim(pod).pod(pod, claim=pod)
            run.reserve(pod, pod).claim_bound(pod, pod)
        run.bind(pod, node).patch("Pod", pod, status={"phase": "Running"})
        if n >= LIVE:
            run.delete("Pod", f"p{n - LIVE}")
    return run.records()[:records]


def cpu_seconds(records, path):
    writer = Writer(path)
    for record in busy(records):
        writer.write(record)
    writer.close()
    began = time.process_time()
    history = read(path)
    was_read = time.process_time()
    judgement = judge(history)
    judged = time.process_time()
    assert (len(history), judgement.violations, len(judgement.inconclusive)) == (records, [], 1)
    print(
        f"\n{records} records: read in {was_read - began:.2f}s, judged in {judged - was_read:.2f}s"
    )
    return judged - was_read


@pytest.mark.measure
def test_ten_times_the_records_take_about_ten_times_as_long(tmp_path):
    small, large = (cpu_seconds(size, tmp_path / "h.jsonl") for size in (10_000, 100_000))
    print(f"ratio {large / small:.1f}")
    assert large / small < 20


def with_devices(nodes, each):
    """Five pods a node wait from the start, and want `each` of its 8 devices."""
    run = DeviceRun()
    for n in range(nodes):  # these outrank the others, and never fit
        run.add(resource_claim(f"huge{n}", asking(9))).user(f"huge{n}", priority=1)
    for n in range(nodes):
        cards = (device(f"d{i}", serial=8 * n + i) for i in range(8))
        run.node(f"m{n}").add(resource_slice(f"m{n}", *cards))
    for n in range(5 * nodes):
        wish = asking(each, f"{attribute('serial')} >= -{n % 4}")
        run.add(resource_claim(f"p{n}", wish)).user(f"p{n}", priority=n % 2 * -1)
    for turn, n in enumerate(
        [*range(0, 5 * nodes, 2), *range(1, 5 * nodes, 2)][: 8 // each * nodes]
    ):
        node, first = f"m{turn % nodes}", turn // nodes * each
        cards = (f"{node}/d{first + i}" for i in range(each))
        run.at(5 + 4 * turn / nodes).allocate(f"p{n}", *cards, on=node).bind(f"p{n}", node)
    return run.at(90).records()


@pytest.mark.measure
@pytest.mark.parametrize("each", [1, 2], ids=["all fit", "a fifth wait"])
def test_judging_devices_grows_with_the_cluster(each):
    seconds = []
    for nodes in (50, 200):
        records, began = with_devices(nodes, each), time.process_time()
        assert judge(records).verdict == "pass"
        seconds.append(time.process_time() - began)
        print(f"\n{nodes} nodes, {5 * nodes} pods: judged in {seconds[-1]:.2f}s")
    assert seconds[1] / seconds[0] < 10
