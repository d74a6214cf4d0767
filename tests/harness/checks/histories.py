"""Literal histories, a line a fact: `Run().node("n1").at(5).pod("p").bind("p", "n1")`.

Changes commit in the order in which they are written. Every call returns the run.
"""

import itertools

from schedcheck.checks import judge
from schedcheck.history.records import (
    FORMAT,
    Change,
    End,
    Fault,
    Outcome,
    Process,
    Request,
    Start,
    Watch,
    Write,
)
from schedcheck.objects.volumes import SELECTED_NODE

FEATURES = (
    *("resources", "cordon", "taints", "node-selection", "pod-affinity", "spread", "host-ports"),
    *("volumes", "gates", "preemption", "leader-election"),
)
WATCHED = ("pods", "nodes", "persistentvolumes", "persistentvolumeclaims")
HOSTNAME = "kubernetes.io/hostname"
CLAIM, VOLUME = "PersistentVolumeClaim", "PersistentVolume"
SAME = object()


class Run:
    """Processes "a1", "b1" start at 0 and watch. If they elect, a1 leads, on a 3 s lease."""

    def __init__(
        self, replicas=1, elect=None, watches=WATCHED, features=FEATURES, leader="a1", **start
    ):
        elect = replicas > 1 if elect is None else elect
        self.now = 0.0
        self._ids = itertools.count(1)
        self._objects, self._watches, self._faults = {}, {}, {}
        self._records = [
            Start(
                t=0,
                format=FORMAT,
                scenario="literal",
                backend="local",
                kubernetes="1.34.3",
                subject="subject",
                scheduler_name="subject",
                features=features,
                **start,
                replicas=replicas,
                lease="kube-system/subject" if elect else None,
                grace=1.5,
                progress_deadline=12,
                recovery_deadline=60,
            )
        ]
        for replica in "abc"[:replicas]:
            self.start(f"{replica}1", watches)
        if elect and leader:
            self.lead(leader)

    # The clock and the verdict

    def at(self, t):
        self.now = t
        return self

    def record(self, kind, /, **fields):
        self._records.append(kind(**{"t": self.now} | fields))
        return self

    def records(self, end=True):
        ordered = sorted(self._records, key=lambda record: record.t)
        return [*ordered, End(t=max(self.now, ordered[-1].t))] if end else ordered

    def judge(self, end=True):
        return judge(self.records(end))

    def broken(self):
        """The ids of the checks that fail. The run must leave no doubt."""
        judgement = self.judge()
        assert judgement.inconclusive == []
        return sorted({violation.check for violation in judgement.violations})

    def noted(self):
        return sorted({note.check for note in self.judge().notes})

    # The cluster

    def put(self, kind, name, namespace=None, labels=None, **parts):
        meta = {"name": name, "uid": f"{name}-{next(self._ids)}", "labels": labels or {}}
        meta |= {"namespace": namespace} if namespace else {}
        return self._change(kind, "added", {"metadata": meta, **parts})

    def patch(self, kind, name, seen=None, **parts):
        return self._change(kind, "modified", _merged(self._objects[kind, name], parts), seen)

    def delete(self, kind, name):
        return self._change(kind, "deleted", self._objects[kind, name])

    def uid(self, kind, name):
        return self._objects[kind, name]["metadata"]["uid"]

    def version(self, kind, name):
        return self._objects[kind, name]["metadata"]["resourceVersion"]

    def _change(self, kind, event, obj, seen=None):
        rv = next(self._ids)
        obj = _merged(obj, {"metadata": {"resourceVersion": str(rv)}})
        self._objects[kind, obj["metadata"]["name"]] = obj
        return self.record(Change, t=seen or self.now, rv=rv, kind=kind, event=event, object=obj)

    def node(self, name, cpu="8", labels=None, **spec):
        status = {"allocatable": {"cpu": cpu, "memory": "8Gi", "pods": "110"}}
        labels = {HOSTNAME: name} | (labels or {})
        return self.put("Node", name, labels=labels, spec=spec, status=status)

    def cordon(self, name, on=True, seen=None):
        return self.patch("Node", name, seen, spec={"unschedulable": on})

    def pod(self, name, cpu="100m", labels=None, claim=None, **spec):
        container = {"name": "c", "resources": {"requests": {"cpu": cpu}}}
        spec = {"schedulerName": "subject", "containers": [container]} | spec
        if claim:
            spec["volumes"] = [{"name": "v", "persistentVolumeClaim": {"claimName": claim}}]
        return self.put("Pod", name, "default", labels, spec=spec, status={"phase": "Pending"})

    def event(self, pod, reason, message="", source="kubelet"):
        about = {"kind": "Pod", "name": pod, "namespace": "default", "uid": self.uid("Pod", pod)}
        parts = {"type": "Warning", "reason": reason, "message": message, "involvedObject": about}
        name = f"{pod}.{next(self._ids)}"
        return self.put("Event", name, "default", source={"component": source}, **parts)

    def storage_class(self, provisioner="kubernetes.io/no-provisioner"):
        mode = "WaitForFirstConsumer"
        return self.put("StorageClass", "local", provisioner=provisioner, volumeBindingMode=mode)

    def volume(self, name, node):
        term = {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": [node]}]}
        spec = {
            "storageClassName": "local",
            "capacity": {"storage": "1Gi"},
            "accessModes": ["ReadWriteOnce"],
            "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
        }
        return self.put(VOLUME, name, spec=spec, status={"phase": "Available"})

    def claim(self, name, mode="ReadWriteOnce"):
        asked = {"requests": {"storage": "1Gi"}}
        spec = {"storageClassName": "local", "accessModes": [mode], "resources": asked}
        return self.put(CLAIM, name, "default", spec=spec, status={"phase": "Pending"})

    def claim_bound(self, claim, volume):
        """What the volume controller does."""
        self.patch(VOLUME, volume, spec={"claimRef": {"namespace": "default", "name": claim}})
        done = {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
        spec = {"volumeName": volume}
        return self.patch(CLAIM, claim, metadata=done, spec=spec, status={"phase": "Bound"})

    # The subject

    def process(self, process, event, **fields):
        return self.record(
            Process, replica=_replica(process), process=process, event=event, **fields
        )

    def start(self, process, watches=WATCHED):
        self.process(process, "started")
        for resource in watches:
            self.watch(resource, by=process)
        return self

    def ask(self, verb, resource, name="", by="a1", namespace="default", **fields):
        """A request with no outcome yet. `last` is its id."""
        self.last = next(self._ids)
        where = {"resource": resource, "namespace": namespace if name else "", "name": name}
        return self.record(
            Request, id=self.last, replica=_replica(by), process=by, verb=verb, **where, **fields
        )

    def answer(self, request, status=200, told=SAME, **fields):
        """With no `status`, the request never reached the apiserver."""
        when = {"forwarded": self.now, "answered": self.now} if status else {}
        told = status if told is SAME else told
        return self.record(Outcome, request=request, status=status, told=told, **when | fields)

    def call(self, verb, resource, name="", *, sent=None, status=200, told=SAME, **fields):
        """A request that arrived at `sent` and is answered now."""
        outcome = {key: fields.pop(key) for key in ("fault", "message") if key in fields}
        self.ask(verb, resource, name, t=self.now if sent is None else sent, **fields)
        return self.answer(self.last, status, told, **outcome)

    def watch(self, resource, by="a1", group=""):
        self.call("watch", resource, by=by, group=group)
        self._watches[by, resource] = self.last
        return self.stream(resource, "open", by).stream(resource, "caught-up", by)

    def stream(self, resource, state, by="a1", fault=None):
        where = {"request": self._watches[by, resource], "process": by, "resource": resource}
        return self.record(Watch, state=state, fault=fault, **where)

    def bind(self, pod, node, status=201, uid=SAME, version=None, seen=None, **fields):
        resource = "pods/binding" if uid else "bindings"
        uid = self.uid("Pod", pod) if uid is SAME else uid
        write = Write(node=node, uid=uid, resource_version=version)
        self.call("create", resource, pod, status=status, write=write, **fields)
        return self.patch("Pod", pod, seen, spec={"nodeName": node}) if status == 201 else self

    def reserve(self, volume, claim, **fields):
        write = Write(claim=f"default/{claim}", resource_version=self.version(VOLUME, volume))
        self.call("update", "persistentvolumes", volume, namespace="", write=write, **fields)
        return self.patch(
            VOLUME, volume, spec={"claimRef": {"namespace": "default", "name": claim}}
        )

    def select(self, claim, node, **fields):
        write = Write(selected_node=node)
        self.call("update", "persistentvolumeclaims", claim, write=write, **fields)
        return self.patch(CLAIM, claim, metadata={"annotations": {SELECTED_NODE: node}})

    def evict(self, pod, **fields):
        self.call("delete", "pods", pod, write=Write(), **fields)
        return self.terminate(pod)

    def terminate(self, pod):
        return self.patch("Pod", pod, metadata={"deletionTimestamp": "2026-01-01T00:00:00Z"})

    def lead(self, by, release=False, status=200, seen=None, **fields):
        """Takes, renews or releases the lease."""
        write = Write(holder="" if release else by)
        where = {"by": by, "namespace": "kube-system"}
        self.call("update", "leases", "subject", status=status, write=write, **where, **fields)
        spec = {"holderIdentity": write.holder, "leaseDurationSeconds": 3}
        if status != 200:
            return self
        if ("Lease", "subject") in self._objects:
            return self.patch("Lease", "subject", seen, spec=spec)
        return self.put("Lease", "subject", "kube-system", spec=spec)

    # Faults

    def fault(self, id, kind, phase="fired", **aim):
        self._faults[id] = {"kind": kind, **aim}
        return self.record(Fault, id=id, phase=phase, **self._faults[id])

    def heal(self, id):
        return self.record(Fault, id=id, phase="healed", **self._faults[id])

    def stall(self, resource, by="a1"):
        return self.fault(9, "stall-watch", resource=resource).stream(resource, "stalled", by, 9)

    def unstall(self, resource, by="a1"):
        return self.heal(9).stream(resource, "caught-up", by)


def _replica(process):
    return process.rstrip("0123456789").rstrip(".")


def _merged(old, patch):
    if not isinstance(old, dict) or not isinstance(patch, dict):
        return patch
    return old | {key: _merged(old.get(key), value) for key, value in patch.items()}
