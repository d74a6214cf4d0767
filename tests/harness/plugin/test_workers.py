import random
from types import SimpleNamespace

import pytest

from schedcheck.plugin.workers import Scheduling


class Worker:
    """Follows pytest-xdist's protocol: a test starts once the next is known, or at shutdown."""

    def __init__(self, name):
        self.gateway = SimpleNamespace(id=name)
        self.queue, self.ran, self.asked_for = [], [], None
        self.shutting_down = False

    def send_runtest_some(self, tests):
        self.queue += tests

    def send_steal(self, tests):
        self.asked_for = tests

    def shutdown(self):
        self.shutting_down = True

    def can_go_on(self):
        return self.asked_for or len(self.queue) > 1 - self.shutting_down


def play(seed, workers, tests, on_kind, *, kind_starts=True, in_order=False):
    """Which tests each worker ran, with the workers' turns drawn at random."""
    rng, nodes = random.Random(seed), [Worker(f"gw{n}") for n in range(workers)]
    config = SimpleNamespace(getvalue=lambda _: [f"{workers}*popen"])
    scheduling = Scheduling(config, None, pinned := set(on_kind), in_order=in_order)
    for node in nodes:
        scheduling.add_node(node)
        scheduling.add_node_collection(node, tests)
    scheduling.schedule()
    while ready := [node for node in nodes if node.can_go_on()]:
        node = rng.choice(ready)
        if asked := node.asked_for:
            stolen = asked if set(asked) <= set(node.queue[1:]) else []
            node.queue, node.asked_for = [i for i in node.queue if i not in stolen], None
            scheduling.remove_pending_tests_from_node(node, stolen)
        else:
            node.ran.append(tests[index := node.queue.pop(0)])
            if not kind_starts and tests[index] in on_kind:
                pinned.clear()
            scheduling.mark_test_complete(node, index)
        if scheduling.tests_finished:
            for each in nodes:
                each.shutdown()
    assert sorted(test for node in nodes for test in node.ran) == sorted(tests)
    return [node.ran for node in nodes]


@pytest.mark.parametrize("in_order", [False, True])
@pytest.mark.parametrize("workers", [1, 2, 4])
def test_every_test_runs_once_and_those_for_kind_on_the_first_worker(workers, in_order):
    for seed in range(200):
        rng = random.Random(seed)
        tests = [f"t{n}" for n in range(rng.randint(1, 15))]
        on_kind = set(rng.sample(tests, rng.randint(0, len(tests))))
        assert on_kind <= set(play(seed, workers, tests, on_kind, in_order=in_order)[0])


def test_if_kind_does_not_start_its_tests_are_shared_out():
    tests = [f"t{n}" for n in range(40)]
    for seed in range(20):
        shares = play(seed, 4, tests, tests[2:], kind_starts=False)
        assert all(set(share) & set(tests[2:]) for share in shares)


def test_in_order_the_first_tests_go_to_different_workers_and_none_is_overtaken():
    tests = [f"t{n:02}" for n in range(40)]
    for seed in range(20):
        shares = play(seed, 4, tests, (), in_order=True)
        assert [share[0] for share in shares] == tests[:4]
        assert all(share == sorted(share) for share in shares)
