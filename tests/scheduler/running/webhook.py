"""A real admission webhook on loopback, which gets in the way of refsched's writes."""

import base64
import contextlib
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from schedcheck.clusters import pki
from schedcheck.clusters.api import ApiError
from tests.scheduler.running.rig import PATIENCE

_NAME = "in-the-way.example.com"
_ACCOUNT = "system:serviceaccount:kube-system:refsched"
_RESOURCES = ["pods/status", "pods/binding", "persistentvolumes", "persistentvolumeclaims"]


def strip(request):
    """Drops refsched's annotation, and lets all else through."""
    written = request["object"]
    written["metadata"].get("annotations", {}).pop("refsched/fence", None)
    return written


def undo(request):
    """Puts back every annotation, label and status."""
    written, old = request["object"], request["oldObject"]
    for key in ("annotations", "labels"):
        written["metadata"][key] = old["metadata"].get(key, {})
    return {**written, "status": old["status"]}


def guard(request):
    """Rejects a write that has refsched's annotation."""
    written = request["object"]
    return None if "refsched/fence" in written["metadata"].get("annotations", {}) else written


def freeze(request):
    """Rejects every update, though not a bind."""


class Webhook:
    def __init__(self, rig):
        self.on_update = {}
        """For an object's name: from the request to the object to store, or to None to reject."""
        self.code = 400
        """The status with which it rejects."""
        self._rig, self._to_hold, self._held = rig, set(), {}
        self._let_go, self._is_called = threading.Event(), False
        (folder := rig.folder / "webhook").mkdir()
        self._serving = pki.issue(folder)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.review, self._server.webhook = self._review, self
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self._serving.cert_file, self._serving.key_file)
        self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        authority = base64.b64encode(self._serving.ca_file.read_bytes()).decode()
        rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"]}
        url = f"https://127.0.0.1:{self._server.server_port}"
        hook = {
            "name": _NAME,
            "clientConfig": {"url": url, "caBundle": authority},
            "rules": [{**rule, "resources": [*_RESOURCES, "resourceclaims", "configmaps"]}],
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": 30,
        }
        configuration = {"kind": "MutatingWebhookConfiguration", "metadata": {"name": _NAME}}
        self._rig.admin.apply({**configuration, "webhooks": [hook]})
        self._rig.until(self._is_in_force)
        return self

    def __exit__(self, *_):
        self._let_go.set()
        self._rig.admin.delete("MutatingWebhookConfiguration", _NAME)
        self._rig.until(lambda: not self._is_in_force())
        self._server.shutdown()
        self._server.server_close()

    def hold_bind(self, pod):
        """Keeps the pod's next bind from landing and its sender from an answer, until `deliver`."""
        self._to_hold.add(pod)

    def held(self, pod):
        """Waits for the bind, and returns its node."""
        return self._rig.until(lambda: self._held.get(pod))["target"]["name"]

    def deliver(self, pod):
        """Sends the held bind as if the network had delayed it. Returns whether it landed."""
        path = self._rig.admin.ref("Pod", pod).path("binding")
        try:
            self._rig.admin.api.call("POST", path, self._held[pod])
        except ApiError as error:
            if error.status != 409:
                raise
            return False
        return True

    def _is_in_force(self):
        self._is_called = False
        path = "/api/v1/namespaces/default/configmaps?dryRun=All"
        self._rig.admin.api.call("POST", path, {"metadata": {"name": _NAME}})
        return self._is_called

    def _review(self, request):
        name, written = request["name"], request["object"]
        self._is_called |= name == _NAME
        if request["userInfo"]["username"] != _ACCOUNT:
            return written
        if request["operation"] == "UPDATE" and name in self.on_update:
            return self.on_update[name](request)
        if request.get("subResource") == "binding" and name in self._to_hold:
            self._to_hold.remove(name)
            self._held[name] = written
            self._let_go.wait(PATIENCE)
            return None
        return written


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        stored = self.server.review(request)
        response = {"uid": request["uid"], "allowed": stored is not None}
        if stored is None:
            response["status"] = {"code": self.server.webhook.code}
        else:
            patch = [{"op": "add", "path": f"/{key}", "value": stored[key]} for key in stored]
            encoded = base64.b64encode(json.dumps(patch).encode()).decode()
            response |= {"patchType": "JSONPatch", "patch": encoded}
        body = json.dumps({**review, "response": response}).encode()
        with contextlib.suppress(OSError):  # the apiserver gave up on a held bind
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
