"""Where refsched means to differ from kube-scheduler 1.34. The random states avoid these inputs."""

from refsched.objects import KINDS
from tests.differential.dice import HOSTNAME, ZONE, manifest, requirement
from tests.differential.oracle import ask
from tests.differential.states import State
from tests.scheduler.world import World

STORAGE = "storage.k8s.io/v1"
SIZE = {"storage": "1Gi"}
ON_A = {"matchExpressions": [requirement(HOSTNAME, "In", "a")]}
NAMED_A = {"matchFields": [requirement("metadata.name", "In", "a")]}


def node(name):
    meta, room = {"labels": {HOSTNAME: name, ZONE: name}}, {"cpu": "8", "pods": "110"}
    return manifest("v1", "Node", name, meta=meta, status={"allocatable": room})


def pod(name, **spec):
    return manifest("v1", "Pod", name, spec={"containers": [{"name": "c", "image": "c"}], **spec})


def mounting(name):
    return pod(name, volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": name}}])


def storage(name, provisioner="kubernetes.io/no-provisioner", *, labels=None, term=None, **spec):
    """A class, a claim that waits for its consumer, and a volume for it."""
    waits = {"provisioner": provisioner, "volumeBindingMode": "WaitForFirstConsumer"}
    common = {"storageClassName": name, "accessModes": ["ReadWriteOnce"]}
    affinity = term and {"required": {"nodeSelectorTerms": [term]}}
    spec |= {"capacity": SIZE, "hostPath": {"path": "/v"}, "nodeAffinity": affinity, **common}
    fields = {"meta": {"labels": labels}, "spec": spec, "status": {"phase": "Available"}}
    yield manifest(STORAGE, "StorageClass", name, **waits)
    yield manifest("v1", "PersistentVolume", name, **fields)
    wanted = {"resources": {"requests": SIZE}, **common}
    yield manifest("v1", "PersistentVolumeClaim", name, spec=wanted)


def test_refsched_refuses_a_node_that_kube_scheduler_wrongly_allows(bare_cluster):
    promise = {"namespace": "default", "name": "promised"}
    backdrop = [
        *storage("zoned", labels={ZONE: "a"}),
        *storage("promised", "csi.example.com", term=ON_A, claimRef=promise),
        *storage("named", term=NAMED_A),
    ]
    evenly = {"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    spreading = pod("spreading", topologySpreadConstraints=[{**evenly, "labelSelector": {}}])
    probes = [spreading, *map(mounting, ["zoned", "promised", "named"])]
    state = State([node("a"), node("b"), pod("placed", nodeName="b")], probes, [])

    verdicts = {}
    for case in ask(bare_cluster, backdrop, {0: state}):
        objects = [KINDS[each["kind"]].convert(each) for each in case.objects]
        probe = KINDS["Pod"].convert(case.pod)
        ours = [name for name in "ab" if fits(probe, name, objects)]
        verdicts[probe.name] = (ours, case.feasible)
    assert verdicts == dict.fromkeys(
        ["spreading", "zoned", "promised", "named"], (["a"], ["a", "b"])
    )


def fits(probe, name, objects):
    """A nominee takes its node whenever that is feasible."""
    world = World(*objects)
    world.nominate(probe, name)
    return world.where(probe) == name
