"""A seeded cluster that changes at random, under a scheduler with stale caches."""

import heapq
import itertools
import random

from schedcheck.history.records import Change
from schedcheck.history.state import ClusterState
from schedcheck.objects.pods import placed_on, waiting
from schedcheck.rules import feasible_nodes
from tests.harness.checks.histories import HOSTNAME, Run

NODES = {"n1": "x", "n2": "x", "n3": "y", "n4": "z"}
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


class Simulation:
    """Each kind's cache lags by up to `lag`. Binds overtake one another, and some fail."""

    def __init__(self, seed, lag, assumes=True):
        self._random, self._assumes = random.Random(seed), assumes
        self._lags = {kind: self._random.uniform(lag / 3, lag) for kind in ("Node", "Pod")}
        self._agenda, self._numbers = [], itertools.count()
        self._assumed, self._alive, self._sent = {}, [], set()
        self.run = Run()
        for name, zone in NODES.items():
            self.run.node(name, cpu="1", labels={"zone": zone})

    def play(self):
        for _ in range(25):
            self._plan(self._random.uniform(5, 11), self._disturb)
        for tick in range(14):
            self._plan(5.5 + tick / 2, self._schedule)
        while self._agenda:
            t, _, act, args = heapq.heappop(self._agenda)
            self.run.at(t)
            act(*args)
        return self.run

    def _plan(self, t, act, *args):
        heapq.heappush(self._agenda, (t, next(self._numbers), act, args))

    def _disturb(self):
        choose, node = self._random.choice, self._random.choice(list(NODES))
        match choose(["pods", "pods", "placed", "delete", "cordon", "zone"]):
            case "pods":
                app, spec = choose("ab"), self._constraints()
                for _ in range(choose([1, 2, 4])):
                    self._pod(app, **spec)
            case "placed":
                self._pod(choose("ab"), nodeName=node)
            case "delete" if self._alive:
                self.run.delete("Pod", self._alive.pop(self._random.randrange(len(self._alive))))
            case "cordon":
                self.run.cordon(node, on=choose([True, False, False]))
            case "zone":
                self.run.patch("Node", node, metadata={"labels": {"zone": choose("xyz")}})

    def _pod(self, app, **spec):
        self._alive.append(f"p{next(self._numbers)}")
        self.run.pod(self._alive[-1], "200m", {"app": app}, **spec)

    def _constraints(self):
        choose = self._random.choice
        term = {
            "labelSelector": {"matchLabels": {"app": choose("ab")}},
            "topologyKey": choose(["zone", HOSTNAME]),
        }
        spread = term | {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
        both = [spread | {"topologyKey": label} for label in ("zone", HOSTNAME)]
        return choose(
            [
                {},
                {"topologySpreadConstraints": [spread]},
                {"topologySpreadConstraints": both},
                {"affinity": {"podAffinity": {REQUIRED: [term]}}},
                {"affinity": {"podAntiAffinity": {REQUIRED: [term]}}},
            ]
        )

    def _view(self):
        view = ClusterState("1.34")
        for record in self.run.records(end=False):
            if isinstance(record, Change) and record.t <= self.run.now - self._lags[record.kind]:
                view.apply(record)
        for name, node in self._assumed.items():
            if pod := view.get("Pod", name, "default"):
                view.put("Pod", placed_on(pod, node))
        return view

    def _schedule(self):
        view = self._view()
        for pod in [pod for pod in view.all("Pod") if waiting(pod, "subject")]:
            name = pod["metadata"]["name"]
            if name not in self._sent and (nodes := feasible_nodes(pod, view)):
                node = self._random.choice(nodes)
                self._sent.add(name)
                if self._assumes:
                    self._assumed[name] = node
                    view.put("Pod", placed_on(pod, node))
                sent = self.run.now + self._random.uniform(0, 0.1)
                self._plan(sent + self._random.uniform(0, 0.2), self._commit, name, node, sent)

    def _commit(self, name, node, sent):
        if name in self._alive and self._random.random() < 0.9:
            self.run.bind(name, node, sent=sent)
        else:
            self.run.bind(name, node, 404, sent=sent)
            self._sent.discard(name)
            self._assumed.pop(name, None)
