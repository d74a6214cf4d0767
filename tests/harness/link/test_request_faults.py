import asyncio
import json
import threading

import pytest

from schedcheck.history.records import Fault, Outcome, Request, Trouble
from schedcheck.link import Match
from schedcheck.link.proxy import IN_FLIGHT
from schedcheck.scenario.faults import HangReply, Hold, Latency, LoseReply, Partition, Reject
from tests.harness.link.rig import DROPPED, PODS, pod, soon

A = Match(replica="a")
BINDS = Match(verb="bind")
LEASES = "/apis/coordination.k8s.io/v1/namespaces/default/leases"


@pytest.fixture(autouse=True)
def _pods(rig):
    for name in ("db-1", "db-2", "db-3"):
        rig.admin.apply(pod(name))


def story(outcome):
    return (outcome.forwarded is not None, outcome.status, outcome.told, outcome.fault)


def test_a_refused_partition_resets_one_replica_and_records_its_attempts(rig):
    idle = rig.connect()
    rig.call("GET", "/version", on=idle)
    rig.start(1, Partition(), A)
    assert rig.phases(1) == ["armed", "fired"]
    with pytest.raises(DROPPED):
        rig.call("GET", "/version", on=idle)
    with pytest.raises(DROPPED):
        rig.bind("db-1").getresponse()
    assert story(rig.outcome(name="db-1")) == (False, None, None, 1)
    assert rig.bind("db-2", replica="b").getresponse().status == 201

    rig.heal(1)
    rig.heal(1)
    assert rig.phases(1) == ["armed", "fired", "healed"]
    assert rig.node_of("db-1") is None
    assert rig.bind("db-1").getresponse().status == 201


def test_a_partition_of_one_resource_spares_the_rest(rig):
    connection = rig.connect()
    rig.call("GET", PODS, on=connection)
    rig.start(1, Partition(), Match(replica="a", resource="leases"))
    with pytest.raises(DROPPED):
        rig.call("GET", LEASES)
    assert rig.call("GET", PODS, on=connection)[0] == 200


def test_a_partition_can_begin_at_the_nth_request(rig):
    rig.start(1, Partition(), BINDS, skip=1)
    assert rig.bind("db-1").getresponse().status == 201
    assert rig.phases(1) == ["armed"]
    for name in ("db-2", "db-3"):
        with pytest.raises(DROPPED):
            rig.bind(name).getresponse()
    assert rig.phases(1) == ["armed", "fired"]


def test_a_silent_partition_resumes_only_what_still_has_a_client(rig):
    rig.start(1, Partition(silent=True), A)
    patient, impatient = rig.bind("db-1"), rig.bind("db-2")
    rig.first(Request, name="db-2")
    impatient.close()
    assert story(rig.outcome(name="db-2")) == (False, None, None, 1)
    assert rig.node_of("db-1") is None

    rig.heal(1)
    assert patient.getresponse().status == 201
    outcome = rig.outcome(name="db-1")
    assert story(outcome) == (True, 201, 201, 1)
    assert outcome.forwarded >= rig.first(Fault, phase="healed").t
    assert rig.node_of("db-2") is None


def test_a_silent_partition_keeps_back_a_reply_that_was_on_its_way(rig):
    async def partition(_):
        await rig.links.start(1, Partition(silent=True), A)

    rig.on_loop(rig.links.when, BINDS, partition, after=True)
    connection = rig.bind("db-1")
    rig.first(Fault, phase="fired")
    assert rig.node_of("db-1") == "node-1"
    assert not rig.all(Outcome)
    rig.heal(1)
    assert connection.getresponse().status == 201
    assert story(rig.first(Outcome)) == (True, 201, 201, 1)


def test_latency_delays_a_request_and_a_heal_ends_the_wait(rig):
    rig.start(1, Latency(delay=0.2), Match(name="db-1"))
    rig.start(2, Latency(delay=3600), Match(name="db-2"))
    assert rig.bind("db-1").getresponse().status == 201
    outcome = rig.outcome(name="db-1")
    assert outcome.forwarded - rig.first(Request).t >= 0.2
    assert outcome.fault == 1

    connection = rig.bind("db-2")
    rig.first(Fault, id=2, phase="fired")
    rig.heal(2)
    assert connection.getresponse().status == 201


def test_a_held_bind_lands_at_the_heal_though_its_client_is_gone_and_cut_off(rig):
    rig.start(1, Hold(), BINDS, times=1)
    connection = rig.bind("db-3", "node-2")
    fired = rig.first(Fault, phase="fired")
    assert (fired.replica, fired.verb, fired.resource) == ("a", "create", "pods/binding")
    assert fired.text == "held replica a's bind of db-3 to node-2"
    rig.start(2, Partition(), A)
    with pytest.raises(DROPPED):
        connection.getresponse()
    assert rig.bind("db-1", replica="b").getresponse().status == 201
    assert rig.node_of("db-3") is None
    assert rig.phases(1) == ["armed", "fired"]

    rig.heal(1)
    assert rig.node_of("db-3") == "node-2"
    assert story(rig.outcome(name="db-3")) == (True, 201, None, 1)
    assert rig.phases(1) == ["armed", "fired", "healed"]


def test_held_requests_are_delivered_in_order_and_their_clients_told(rig):
    rig.start(1, Hold(), BINDS)
    connections = []
    for n in range(1, 7):
        connections.append(rig.bind("db-1", f"node-{n}"))
        soon(lambda n=n: len(rig.all(Request)) == n)
    rig.heal(1)
    assert [each.getresponse().status for each in connections] == [201] + [409] * 5
    assert rig.node_of("db-1") == "node-1"


def test_held_requests_do_not_use_up_the_cap(rig):
    rig.start(1, Hold(), BINDS)
    for _ in range(IN_FLIGHT + 1):
        rig.bind("db-1")
    soon(lambda: len(rig.all(Fault, phase="fired")) == IN_FLIGHT + 1)
    assert rig.call("GET", PODS)[0] == 200


def test_requests_over_the_cap_queue_and_leases_and_watches_pass_them(rig):
    connections = [rig.connect() for _ in range(IN_FLIGHT + 3)]
    for connection in connections:
        connection.connect()
    slow = f"{PODS}?resourceVersion={2**40}"  # the apiserver waits 3 s for this version
    for _ in range(IN_FLIGHT + 1):
        rig.send("GET", slow, on=connections.pop())
    queued = soon(lambda: rig.all(Request)[IN_FLIGHT:])[0]
    rig.send("GET", LEASES, on=connections.pop())
    rig.send("GET", f"{PODS}?watch=true", on=connections.pop())

    sent = rig.first(Outcome, request=queued.id).forwarded
    assert sent >= min(outcome.answered for outcome in rig.all(Outcome, status=504))
    assert rig.outcome(resource="leases").forwarded < sent
    assert rig.outcome(verb="watch").forwarded < sent


def test_a_request_sent_into_a_partition_is_not_held(rig):
    rig.start(1, Hold(), BINDS)
    rig.start(2, Partition(), A)
    with pytest.raises(DROPPED):
        rig.bind("db-1").getresponse()
    rig.heal(1)
    assert rig.phases(1) == ["armed"]
    assert rig.node_of("db-1") is None


def test_what_is_still_held_at_the_close_is_never_delivered(rig):
    rig.start(1, Hold(), BINDS)
    rig.bind("db-1")
    rig.first(Fault, phase="fired")
    rig.loop.run(rig.links.close())
    assert story(rig.first(Outcome)) == (False, None, None, 1)
    assert rig.node_of("db-1") is None


def test_a_lost_reply_leaves_the_write_in_effect(rig):
    rig.start(1, LoseReply(), BINDS, times=1)
    with pytest.raises(DROPPED):
        rig.bind("db-1").getresponse()
    assert story(rig.first(Outcome)) == (True, 201, None, 1)
    assert rig.bind("db-1").getresponse().status == 409
    assert rig.phases(1) == ["armed", "fired", "healed"]


@pytest.mark.parametrize(
    ("status", "reason"),
    [(409, "Conflict"), (429, "TooManyRequests"), (500, "InternalError")],
)
def test_a_rejected_request_gets_a_status_and_is_never_forwarded(rig, status, reason):
    rig.start(1, Reject(status=status, retry_after=2), BINDS)
    reply = rig.bind("db-1").getresponse()
    body = json.loads(reply.read())
    assert (reply.status, reply.headers["Retry-After"]) == (status, "2")
    assert (body["kind"], body["code"], body["reason"]) == ("Status", status, reason)
    assert story(rig.first(Outcome)) == (False, None, status, 1)
    assert rig.node_of("db-1") is None


def test_skip_and_times_count_matching_requests_across_replicas(rig):
    rig.start(1, Reject(status=503), Match(verb="get", name="db-*"), skip=1, times=2)
    told = []
    for replica in "abab":
        assert rig.call("GET", "/version", replica=replica)[0] == 200
        told.append(rig.call("GET", f"{PODS}/db-1", replica=replica)[0])
    assert told == [200, 503, 503, 200]
    assert rig.phases(1) == ["armed", "fired", "fired", "healed"]


def test_a_fault_that_caught_nothing_is_neither_fired_nor_healed(rig):
    rig.start(1, Hold(), BINDS)
    rig.heal(1)
    rig.heal(99)
    assert rig.bind("db-1").getresponse().status == 201
    assert rig.phases(1) == ["armed"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_trigger_can_hold_its_request_and_cut_off_the_sender(rig, order):
    async def strike(_):
        for fault in [(1, Hold(), BINDS), (2, Partition(), A)][::order]:
            await rig.links.start(*fault)

    rig.on_loop(rig.links.when, BINDS, strike, skip=1)
    assert rig.bind("db-1").getresponse().status == 201
    with pytest.raises(DROPPED):
        rig.bind("db-2").getresponse()
    assert rig.node_of("db-2") is None
    rig.heal(1)
    assert rig.node_of("db-2") == "node-1"


@pytest.mark.parametrize(("after", "node"), [(False, None), (True, "node-1")])
def test_a_trigger_runs_once_before_the_replica_is_told(rig, after, node):
    seen = []

    async def look(request):
        seen.append((await asyncio.to_thread(rig.node_of, request.name), rig.all(Outcome)))

    rig.on_loop(rig.links.when, BINDS, look, after=after)
    for name in ("db-1", "db-2"):
        assert rig.bind(name).getresponse().status == 201
    assert seen == [(node, [])]


def test_no_request_overtakes_one_of_its_kind_that_waits_for_its_trigger(rig):
    may_start = asyncio.Event()

    async def slow_to_start(_):
        await may_start.wait()
        await rig.links.start(1, Reject(status=429), BINDS)

    rig.on_loop(rig.links.when, BINDS, slow_to_start)
    binds = [rig.bind(name) for name in ("db-1", "db-2")]
    soon(lambda: len(rig.all(Request, resource="pods/binding")) == 2)
    assert rig.call("GET", PODS)[0] == 200, "requests of other kinds go on"
    rig.on_loop(may_start.set)
    assert [bind.getresponse().status for bind in binds] == [429, 429]


def test_a_cancelled_trigger_does_not_run(rig):
    async def partition(_):
        await rig.links.start(1, Partition(), A)

    rig.on_loop(rig.on_loop(rig.links.when, BINDS, partition))
    assert rig.bind("db-1").getresponse().status == 201


@pytest.mark.parametrize("after", [False, True])
def test_a_write_is_seen_through_when_its_client_dies_and_nobody_is_told(rig, after):
    connection = rig.connect()

    async def kill(_):
        await asyncio.to_thread(sent.wait)
        connection.close()

    sent = threading.Event()
    rig.on_loop(rig.links.when, BINDS, kill, after=after)
    rig.bind("db-1", on=connection)
    sent.set()
    assert story(rig.outcome(name="db-1")) == (True, 201, None, None)


def test_a_trigger_that_fails_is_trouble_and_its_request_goes_on(rig):
    async def fail(_):
        raise RuntimeError("no such pod")

    rig.on_loop(rig.links.when, BINDS, fail)
    assert rig.bind("db-1").getresponse().status == 201
    trouble = rig.first(Trouble)
    rig.records.remove(trouble)
    assert trouble.reason == "a trigger failed: no such pod"


def test_a_fault_and_a_trigger_pass_over_a_patch_of_other_fields(rig):
    def patch(part):
        merge = {"Content-Type": "application/merge-patch+json"}
        return rig.send("PATCH", f"{PODS}/db-1", {"metadata": {part: {"a": "b"}}}, headers=merge)

    async def note(request):
        triggered.append(request.write.fields)

    triggered, step = [], HangReply(verb="patch", fields="metadata.labels.a")
    rig.on_loop(rig.links.when, Match.of(step, None), note)
    rig.start(1, step, Match.of(step, None), times=1)
    assert patch("annotations").getresponse().status == 200

    hanging = patch("labels")
    soon(lambda: rig.admin.get("Pod", "db-1")["metadata"].get("labels"))
    assert rig.call("GET", "/version")[0] == 200
    assert (len(rig.all(Outcome, fault=1)), triggered) == (0, [("metadata.labels",)])
    rig.heal(1)
    with pytest.raises(DROPPED):
        hanging.getresponse()
    assert story(rig.first(Outcome, fault=1)) == (True, 200, None, 1)
