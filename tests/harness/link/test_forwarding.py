import gzip
import json
import socket
from urllib.parse import urlsplit

import psutil
import pytest

from schedcheck.history.records import Outcome, Request, Watch, Write
from tests.harness.link.rig import DROPPED, PODS, binding, pod, soon

PROTOBUF = "application/vnd.kubernetes.protobuf"


def test_a_bind_is_passed_on_and_recorded(rig):
    uid = rig.admin.apply(pod("db"))["metadata"]["uid"]
    body = binding("db", "node-2")
    body["metadata"]["uid"] = uid

    assert rig.call("POST", f"{PODS}/db/binding", body)[0] == 201

    request = rig.first(Request)
    assert (request.replica, request.process, request.verb) == ("a", "a1", "create")
    assert (request.resource, request.namespace, request.name) == ("pods/binding", "default", "db")
    assert request.write == Write(uid=uid, node="node-2")
    outcome = rig.first(Outcome)
    assert (outcome.status, outcome.told, outcome.fault) == (201, 201, None)
    assert request.t <= outcome.forwarded <= outcome.answered <= outcome.t
    assert rig.node_of("db") == "node-2"


def test_a_link_adds_no_credentials(rig):
    connection = rig.connect()
    connection.request("GET", PODS)
    assert connection.getresponse().status == 401


@pytest.mark.parametrize("accept", ["application/json", PROTOBUF])
def test_a_refusal_is_recorded_with_the_apiservers_reason(rig, accept):
    assert rig.send("GET", f"{PODS}/absent", headers={"Accept": accept}).getresponse().status == 404
    assert rig.first(Outcome).message == 'pods "absent" not found'


def test_a_body_that_cannot_be_read_is_still_forwarded(rig):
    assert rig.call("POST", f"{PODS}/db/binding", b"{not json")[0] == 400
    assert rig.first(Request).write is None
    assert rig.first(Outcome).status == 400


def test_one_connection_serves_request_after_request(rig):
    connection = rig.connect()
    assert rig.call("GET", "/version", on=connection)[1]["major"] == "1"
    port = connection.sock.getsockname()[1]
    head = rig.send("HEAD", "/version", on=connection).getresponse()
    assert head.read() == b""
    assert rig.call("POST", PODS, pod("db"), on=connection)[0] == 201
    assert connection.sock.getsockname()[1] == port
    assert [(r.verb, r.resource) for r in rig.all(Request)] == [
        ("get", "/version"),
        ("head", "/version"),
        ("create", "pods"),
    ]


def test_a_chunked_body_is_decoded_and_forwarded(rig):
    rig.admin.apply(pod("db"))
    body = json.dumps(binding("db", "node-2")).encode()
    pieces = iter([body[:9], body[9:]])
    assert rig.call("POST", "/api/v1/namespaces/default/bindings", pieces)[0] == 201
    request = rig.first(Request)
    assert (request.resource, request.name, request.write.node) == ("bindings", "db", "node-2")


def test_a_client_that_expects_100_continue_gets_it_once(rig):
    body = json.dumps(pod("db")).encode()
    headers = {"Expect": "100-continue", "Content-Length": str(len(body)), "Connection": "close"}
    raw = rig.send("POST", PODS, headers=headers).sock
    assert raw.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    raw.sendall(body)
    assert raw.makefile("rb").read().startswith(b"HTTP/1.1 201 Created\r\n")


def test_pipelined_requests_are_answered_in_order(rig):
    connection = rig.connect()
    connection.connect()
    auth = f"Host: link\r\nAuthorization: Bearer {rig.cluster.endpoint.token}\r\n"
    asks = [f"GET {PODS}/pod-{n} HTTP/1.1\r\n{auth}\r\n" for n in range(20)]
    connection.sock.sendall(f"{''.join(asks)}GET /version HTTP/1.0\r\n{auth}\r\n".encode())
    replies = connection.sock.makefile("rb").read().decode()
    places = [replies.index(f'"name":"pod-{n}"') for n in range(20)]
    assert places == sorted(places)
    assert "gitVersion" in replies[places[-1] :]


@pytest.mark.parametrize("encoding", ["identity", "gzip"])
def test_a_list_larger_than_the_links_buffer_arrives_whole(rig, encoding):
    for n in range(12):
        manifest = pod(f"big-{n}")
        manifest["metadata"]["annotations"] = {"filler": "x" * 250_000}
        rig.admin.apply(manifest)
    reply = rig.send("GET", PODS, headers={"Accept-Encoding": encoding}).getresponse()
    body = gzip.decompress(reply.read()) if encoding == "gzip" else reply.read()
    assert json.loads(body)["items"] == rig.admin.api.call("GET", PODS)["items"]
    assert rig.first(Outcome).told == 200


def test_a_connection_belongs_to_the_process_that_opened_it(rig):
    old = rig.connect()
    rig.call("GET", "/version", on=old)
    rig.on_loop(rig.links.attribute, "a", "a2")
    rig.call("GET", "/version")
    rig.call("GET", "/version", on=old)
    assert [request.process for request in rig.all(Request)] == ["a1", "a2", "a1"]


def test_what_is_not_https_is_dropped_quietly(rig, capfd):
    address = ("127.0.0.1", urlsplit(rig.urls["a"]).port)
    with socket.create_connection(address, timeout=30) as plain:
        plain.sendall(b"GET / HTTP/1.1\r\n\r\n")
        assert not _rest_of(plain).startswith(b"HTTP")
    connection = rig.connect()
    connection.connect()
    connection.sock.sendall(b"\x00nonsense\r\n\r\n")
    assert _rest_of(connection.sock) == b""
    assert rig.call("GET", "/version")[0] == 200
    assert len(rig.all(Request)) == 1
    assert capfd.readouterr().err == ""


def test_closing_leaves_no_socket_even_of_an_unfinished_handshake(rig):
    address = ("127.0.0.1", urlsplit(rig.urls["a"]).port)
    ours = _upstream_sockets(rig)
    with socket.create_connection(address, timeout=30) as shy:
        watcher = rig.watch()
        rig.call("GET", "/version")
        rig.loop.run(rig.links.close())
        assert _rest_of(shy) == b""
    assert watcher.next() == "dropped"
    soon(lambda: _upstream_sockets(rig) <= ours)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(address)


def test_a_dead_client_leaves_no_watch_open_upstream(rig):
    url = rig.resumed()
    ours = _upstream_sockets(rig)
    connections = [rig.send("GET", url) for _ in range(18)]
    soon(lambda: len(rig.all(Watch, state="open")) == 18)
    assert len(_upstream_sockets(rig) - ours) == 18
    for connection in connections:
        connection.close()
    soon(lambda: _upstream_sockets(rig) <= ours)
    soon(lambda: len(rig.all(Watch, state="closed", fault=None)) == 18)


def test_an_apiserver_that_is_down_means_dropped_connections_and_no_invented_status(rig):
    watcher = rig.watch()
    rig.call("GET", "/version")
    restart = rig.in_thread(rig.cluster.restart_apiserver)
    assert watcher.next() == "dropped"

    def unreachable():
        try:
            rig.send("GET", "/version").getresponse()
        except DROPPED:
            return rig.all(Outcome, forwarded=None)

    try:
        outcome = soon(unreachable)[0]
    finally:
        restart.result()
    assert (outcome.status, outcome.told, outcome.fault) == (None, None, None)
    assert rig.call("GET", "/version")[0] == 200


def _rest_of(raw):
    try:
        return raw.recv(1000)
    except ConnectionResetError:
        return b""


def _upstream_sockets(rig):
    port = urlsplit(rig.cluster.endpoint.url).port
    return {c.laddr for c in psutil.Process().net_connections() if c.raddr and c.raddr.port == port}
