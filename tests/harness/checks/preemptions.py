"""Literal histories of a subject that evicts pods."""

from itertools import count

from schedcheck.checks.findings import Note
from schedcheck.checks.guarantees import just_preemption
from schedcheck.history import records as r
from schedcheck.model.history import History
from schedcheck.objects.kinds import RESOURCES
from tests.harness.rules.objects import node, pod, terminating, thing

GRACE = 1.0


def small_node(name="n1", cpu="2", **options):
    return node(name, has={"cpu": cpu}, **options)


def ranked(name, priority, cpu="2", **options):
    return pod(name, cpu=cpu, priority=priority, **options)


def budget(allowed, selector=None):
    spec = {"selector": {"matchLabels": {"guarded": "y"}} if selector is None else selector}
    status = {"disruptionsAllowed": allowed}
    return thing("PodDisruptionBudget", "pdb", namespace="default", spec=spec, status=status)


class Run:
    """Starts from objects that every cache has long since seen. Each act takes 10 ms."""

    def __init__(self, *objects):
        self.now, self._ids, self._records, self._objects, self._watches = 0.0, count(1), [], {}, {}
        self._add(
            r.Start,
            format=r.FORMAT,
            scenario="s",
            backend="local",
            kubernetes="1.34.3",
            subject="s",
            scheduler_name="default-scheduler",
            grace=GRACE,
            progress_deadline=12,
            recovery_deadline=30,
        )
        self._add(r.Process, replica="a", process="a1", event="started")
        for resource in RESOURCES.values():
            self._watches[resource] = self._ask("watch", resource)
            self._answer(self._watches[resource])
            self._watch(resource, "caught-up")
        self.put(*objects).wait()

    def wait(self, seconds=3 * GRACE):
        self.now += seconds
        return self

    def put(self, *objects):
        for obj in objects:
            event = "modified" if obj["metadata"]["name"] in self._objects else "added"
            self._objects[obj["metadata"]["name"]] = obj
            self._add(r.Change, rv=next(self._ids), kind=obj["kind"], event=event, object=obj)
        return self

    def remove(self, name):
        obj = self._objects.pop(name)
        self._add(r.Change, rv=next(self._ids), kind=obj["kind"], event="deleted", object=obj)
        return self

    def evict(self, *names, **options):
        for name in names:
            self.deliver(self.ask_to_evict(name), name, **options)
        return self

    def ask_to_evict(self, name, verb="delete", resource="pods"):
        return self._ask(verb, resource, name)

    def deliver(self, request, name, *, slowly=False, **outcome):
        self._answer(request, **outcome)
        if outcome.get("status", 200) != 200:
            return self
        return self.put(terminating(self._objects[name])) if slowly else self.remove(name)

    def nominate(self, name, to):
        self._answer(self._ask("patch", "pods/status", name, r.Write(nominated_node=to)))
        return self.put(self._objects[name] | {"status": {"nominatedNodeName": to}})

    def mark(self, name, **status):
        fields = tuple(f"status.{field}" for field in ("conditions", *status))
        self._answer(
            self._ask("patch", "pods/status", name, r.Write(disruption=True, fields=fields))
        )
        status["conditions"] = [{"type": "DisruptionTarget", "status": "True"}]
        marked = self._objects[name]
        return self.put(marked | {"status": marked["status"] | status})

    def ask_to_bind(self, name, to):
        self._ask("create", "pods/binding", name, r.Write(node=to))
        return self

    def stall(self, resource):
        fault = next(self._ids)
        self._add(r.Fault, id=fault, kind="stall-watch", phase="fired", resource=resource)
        self._watch(resource, "stalled", fault)
        return self

    def kill(self):
        self._add(r.Process, replica="a", process="a1", event="killed")
        return self

    def history(self):
        return History([*self._records, r.End(t=self.now + 5 * GRACE)])

    def violations(self):
        findings = list(just_preemption.check(self.history()))
        assert not any(isinstance(finding, Note) for finding in findings)
        return [finding.message for finding in findings]

    def _add(self, record, **fields):
        self.now += 0.01
        self._records.append(record(t=self.now, **fields))

    def _ask(self, verb, resource, name="", write=None):
        request = next(self._ids)
        fields = {"verb": verb, "resource": resource, "name": name, "write": write}
        self._add(r.Request, id=request, replica="a", process="a1", namespace="default", **fields)
        return request

    def _answer(self, request, status=200, **fields):
        fields = {"forwarded": self.now, "answered": self.now, "told": status} | fields
        self._add(r.Outcome, request=request, status=status, **fields)

    def _watch(self, resource, state, fault=None):
        request = self._watches[resource]
        self._add(
            r.Watch, request=request, process="a1", resource=resource, state=state, fault=fault
        )
