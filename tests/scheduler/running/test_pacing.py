"""Turns of counted work, on a clock that only that work moves."""

from refsched.decide import Engine, Postponed
from refsched.fencing.in_flight import InFlight
from refsched.placing.mirror import Mirror
from refsched.placing.pacing import Pacing
from tests.scheduler.world import make, pod

SECOND = 1_000_000


class Bench:
    def __init__(self):
        names = frozenset(["default-scheduler"])
        self.mirror = Mirror(names, Engine(), InFlight(names))
        self.work, self.idle = self.mirror.engine.work, 0.0
        self.pacing = Pacing(self.mirror, self.now)

    def now(self):
        return self.idle + self.work.used / SECOND

    def ticket(self, name, **fields):
        self.mirror.observe(pending := pod(name, **fields))
        return self.mirror.queue.get(pending)

    def decides(self, ticket, units, *, places=0, was_postponed=False):
        try:
            with self.pacing.turn(ticket, was_postponed=was_postponed) as placed:
                for _ in range(units // 1000):
                    self.work.spend(1000, "")
                placed += [ticket.pod] * places
        except Postponed:
            self.pacing.postpone(ticket)
            return False
        return True

    def drain(self, needs):
        """The postponed pods, in the order in which they get their verdicts."""
        order = []
        while (due := self.pacing.next_turn) is not None:
            self.idle += max(due - self.now(), 0) + 1e-6
            ticket = self.pacing.take()
            if self.decides(ticket, needs[ticket.pod.name], was_postponed=True):
                order.append(ticket.pod.name)
        return order


def test_costly_pods_make_way_and_are_all_decided_in_a_quarter_of_the_time():
    bench, needs = Bench(), {f"c{n}": SECOND for n in range(20)}
    verdicts = [bench.decides(bench.ticket(name), units) for name, units in needs.items()]
    assert verdicts == [True] + [False] * 19
    assert bench.decides(bench.ticket("plain"), 1000)
    assert bench.now() < 2
    assert len(bench.drain(needs)) == 19
    assert 0.2 < bench.work.used / SECOND / bench.now() < 0.3


def test_a_less_costly_pod_does_not_wait_for_all_the_others():
    bench, needs = Bench(), {f"c{n}": SECOND for n in range(20)} | {"modest": 100_000}
    for name, units in needs.items():
        bench.decides(bench.ticket(name), units)
    assert bench.drain(needs).index("modest") <= 2


def test_a_costly_pod_that_is_woken_again_and_again_costs_nothing_until_its_turn():
    bench = Bench()
    ticket = bench.ticket("costly")
    assert [bench.decides(ticket, SECOND) for _ in range(50)].count(True) == 1
    assert bench.work.used == SECOND


def test_a_costly_gang_is_not_tried_once_for_each_member():
    bench, labels = Bench(), {"scheduling.x-k8s.io/pod-group": "job"}
    bench.mirror.observe(make("PodGroup", "job", spec={"minMember": 30}))
    for ticket in [bench.ticket(f"m{n}", labels=labels) for n in range(30)]:
        bench.decides(ticket, SECOND)
    assert bench.work.used == SECOND


def test_large_gangs_that_fit_are_never_postponed():
    bench = Bench()
    assert all(bench.decides(bench.ticket(f"g{n}"), SECOND, places=1000) for n in range(20))
