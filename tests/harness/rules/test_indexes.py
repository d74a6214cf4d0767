"""The indexed rules beside plain scans, in seeded random states that change and are supposed on."""

import random

import pytest

from schedcheck.objects.meta import deleting, key, labels, name, namespace
from schedcheck.objects.pods import priority
from schedcheck.rules import RULES, candidates
from schedcheck.rules.affinity_terms import matches, required
from schedcheck.rules.budgets import exhausted
from schedcheck.rules.feasibility import objection
from schedcheck.rules.filters import node_selection, pod_anti_affinity, taints
from schedcheck.rules.filters.volume_reach import unreachable
from schedcheck.rules.pods import neighbours
from schedcheck.rules.selectors import selects
from schedcheck.rules.volume_sources import compatible, free_volumes
from tests.harness.rules.objects import (
    HOST,
    REQUIRED,
    claim,
    container,
    expression,
    node,
    pod,
    state,
    storage_class,
    terminating,
    thing,
    volume,
)

RULE = {rule.name: rule for rule in RULES}
NODES = [f"n{n}" for n in range(7)]


class Dice(random.Random):
    def maybe(self, chance, **fields):
        return fields if self.random() < chance else {}

    def labels(self):
        return self.maybe(0.8, app=self.choice("ab")) | self.maybe(0.5, tier=self.choice("xyz"))

    def selector(self):
        operator = self.choice(["In", "NotIn", "Exists", "DoesNotExist"])
        values = self.sample("xyz", self.randint(1, 2)) if "In" in operator else ()
        narrowed = self.maybe(0.4, matchExpressions=[expression("tier", operator, *values)])
        return self.maybe(0.8, matchLabels={"app": self.choice("ab")}) | narrowed

    def terms(self):
        return [
            {"labelSelector": self.selector(), "topologyKey": self.choice([HOST, "zone"])}
            | self.maybe(0.2, namespaces=["other"])
            | self.maybe(0.2, namespaceSelector=self.selector())
            for _ in range(self.choice([1, 1, 2]))
        ]

    def near(self):
        terms = [
            self.maybe(0.3, matchFields=[expression("metadata.name", "In", self.choice(NODES))])
            or {"matchExpressions": [expression("zone", self.choice(["In", "NotIn"]), "1")]}
            for _ in range(self.randint(1, 2))
        ]
        return {"nodeSelectorTerms": terms}

    def pod(self, called, on=None):
        spread = self.terms()[0] | {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
        spread |= self.maybe(0.3, nodeTaintsPolicy="Honor") | self.maybe(0.2, minDomains=3)
        mount = {"name": "v", "persistentVolumeClaim": {"claimName": self.choice("cde")}}
        disk = {"name": "v", "iscsi": {"iqn": "i"}}
        ports = self.maybe(0.2, ports=[{"hostPort": 80}])
        made = pod(
            called,
            on=on,
            namespace=self.choice(["default"] * 3 + ["other"]),
            labels=self.labels(),
            priority=self.randint(0, 2),
            containers=[container(cpu=self.choice("0123"), **ports)],
            affinity=self.maybe(0.2, podAffinity={REQUIRED: self.terms()})
            | self.maybe(0.3, podAntiAffinity={REQUIRED: self.terms()})
            | self.maybe(0.1, nodeAffinity={REQUIRED: self.near()}),
            status=self.maybe(0.05, phase="Failed"),
            **self.maybe(0.3, topologySpreadConstraints=[spread]),
            **self.maybe(0.1, nodeSelector={"zone": "1"}),
            **self.maybe(0.2, tolerations=[{"operator": "Exists"}]),
            **self.maybe(0.4, volumes=[self.choice([mount, mount, disk])]),
        )
        return terminating(made) if self.random() < 0.1 else made

    def placed(self):
        return self.pod(f"p{self.randrange(12)}", self.choice([*NODES, None]))

    def node(self, called):
        spec = self.maybe(0.1, taints=[{"key": "k", "effect": "NoSchedule"}])
        spec |= self.maybe(0.1, unschedulable=True)
        return node(called, labels=self.maybe(0.9, zone=self.choice("112")), **spec)

    def anything(self):
        where, disk = self.choice(NODES), self.choice("uvw")
        source = {"persistentVolumeName": disk}
        driver = {"name": "d", "allocatable": {"count": self.randint(0, 2)}}
        modes = [self.choice(["ReadWriteOnce"] * 3 + ["ReadWriteOncePod"])]
        return self.choice(
            [
                *(self.placed() for _ in range(4)),
                self.node(where),
                thing("Namespace", self.choice(["default", "other"]), labels=self.labels()),
                claim(self.choice("cde"), bound=self.choice([disk, None]), accessModes=modes),
                volume(
                    disk,
                    csi={"driver": "d", "volumeHandle": disk},
                    **self.maybe(0.7, nodeAffinity={"required": self.near()}),
                ),
                storage_class(**self.maybe(0.3, provisioner="d")),
                thing("CSINode", where, spec={"drivers": [driver]}),
                thing(
                    "VolumeAttachment",
                    disk,
                    spec={"attacher": "d", "nodeName": where, "source": source},
                ),
                thing(
                    "PodDisruptionBudget",
                    disk,
                    namespace="default",
                    spec={"selector": self.selector()},
                    status={"disruptionsAllowed": self.randint(0, 1)},
                ),
            ]
        )


def situations(seed):
    """Yields a pod, a state with a past, and the objects that it should now have."""
    dice, objects = Dice(seed), {}
    cluster, probes = state(), [dice.pod(f"probe{n}") for n in range(4)]
    changes = [*map(dice.node, NODES), *(dice.anything() for _ in range(40))]
    for _ in range(6):
        for obj in changes:
            if dice.random() < 0.1:
                cluster.remove(obj["kind"], obj)
                objects.pop((obj["kind"], key(obj)), None)
            else:
                cluster.put(obj["kind"], obj)
                objects[obj["kind"], key(obj)] = obj
        pods = list(cluster.all("Pod"))
        gone, put = dice.sample(pods, min(2, len(pods))), dice.placed()
        supposed = {k: obj for k, obj in objects.items() if obj not in gone} | {
            ("Pod", key(put)): put
        }
        for probe in (*probes, *gone[:1]):
            yield probe, cluster, objects.values()
            yield probe, cluster.suppose(gone=gone).suppose(put=[put]), supposed.values()
        changes = [dice.anything() for _ in range(6)]


def placed(subject, cluster, label):
    """Every other pod with its domain."""
    for each in cluster.all("Node"):
        if label in labels(each):
            yield from (
                (other, labels(each)[label]) for other in neighbours(subject, each, cluster)
            )


def shunned(subject, target, cluster):
    return {
        key(other)
        for label in (HOST, "zone")
        for other, domain in placed(subject, cluster, label)
        for owner, about in ((subject, other), (other, subject))
        for term in required(owner, "podAntiAffinity")
        if (term["topologyKey"], domain) == (label, labels(target).get(label))
        and matches(term, about, cluster)
    }


def lonely(subject, target, cluster):
    terms = required(subject, "podAffinity")

    def found(label, wanted):
        pods = placed(subject, cluster, label)
        return {at for other, at in pods if all(matches(term, other, cluster) for term in wanted)}

    first = all(matches(t, subject, cluster) and not found(t["topologyKey"], terms) for t in terms)
    return any(
        (at := labels(target).get(term["topologyKey"])) is None
        or not (first or at in found(term["topologyKey"], [term]))
        for term in terms
    )


def skewed(subject, target, cluster):
    for rule in subject["spec"].get("topologySpreadConstraints", ()):
        label, selector, counts = rule["topologyKey"], rule["labelSelector"], {}
        for each in cluster.all("Node"):
            tainted = "nodeTaintsPolicy" in rule and taints.refuse(subject, each, cluster)
            if label in labels(each) and not (
                tainted or node_selection.refuse(subject, each, cluster)
            ):
                counts[labels(each)[label]] = counts.get(labels(each)[label], 0) + sum(
                    selects(selector, labels(other)) and namespace(other) == namespace(subject)
                    for other in neighbours(subject, each, cluster)
                    if not deleting(other)
                )
        least = min(counts.values()) if len(counts) >= rule.get("minDomains", 1) else 0
        here = counts.get(labels(target).get(label), 0) + selects(selector, labels(subject))
        return label not in labels(target) or here - least > 1
    return False


@pytest.mark.parametrize("seed", range(6))
def test_indexed_rules_agree_with_plain_scans(seed, monkeypatch):
    monkeypatch.setattr(pod_anti_affinity, "_FEW_NODES", seed % 2)
    for subject, cluster, objects in situations(seed):
        fresh = state(*objects)
        for target in fresh.all("Node"):
            refused = {rule.name: bool(rule.refuse(subject, target, cluster)) for rule in RULES}
            blockers = RULE["pod-anti-affinity"].blockers(subject, target, cluster)
            assert set(blockers) == shunned(subject, target, fresh)
            assert refused["pod-affinity"] == lonely(subject, target, fresh)
            assert refused["topology-spread"] == skewed(subject, target, fresh)
            for rule in RULES:
                if rule.name != "attach-limits" or not cluster.gone:
                    assert refused[rule.name] == bool(rule.refuse(subject, target, fresh))


@pytest.mark.parametrize("seed", range(6))
def test_budgets_and_volumes_are_found_as_by_a_scan(seed):
    for subject, cluster, _ in situations(seed):
        assert exhausted(subject, cluster) == any(
            selects(each["spec"]["selector"], labels(subject)) and namespace(subject) == "default"
            for each in cluster.all("PodDisruptionBudget")
            if not each["status"]["disruptionsAllowed"]
        )
        suitable = [each for each in cluster.all("PersistentVolume") if compatible(each, claim())]
        for target in cluster.all("Node"):
            found = free_volumes(claim(), target, cluster)
            assert all(each in found or unreachable(each, target) for each in suitable)


@pytest.mark.parametrize("seed", range(12))
def test_no_open_node_is_left_out_of_the_candidates(seed, monkeypatch):
    monkeypatch.setattr(candidates, "_FEW", 0)
    for subject, cluster, _ in situations(seed):
        kept = list(candidates.candidate_nodes(subject, cluster))
        by_evicting = list(candidates.preemption_nodes(subject, cluster))
        in_budget = list(candidates.preemption_nodes(subject, cluster, in_budget=True))
        for target in cluster.all("Node"):
            assert target in kept or objection(subject, target, cluster), name(target)
            lower = [
                p for p in neighbours(subject, target, cluster) if priority(p) < priority(subject)
            ]
            safe = [each for each in lower if not exhausted(each, cluster)]
            for gone, found in ((lower, by_evicting), (safe, in_budget)):
                if gone and not RULE["pod-affinity"].refuse(subject, target, cluster):
                    assert target in found or objection(subject, target, cluster.suppose(gone=gone))
