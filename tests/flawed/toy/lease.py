"""Leader election. A leader that loses its lease exits, so each term starts from nothing."""

import os
import signal
import threading
import time

from api import ApiError, path
from objects import dig, version
from switches import flaw

DURATION, RENEW_DEADLINE, RETRY = 3, 2, 0.5


class Lease:
    def __init__(self, api, name):
        self._api, self._key = api, ("kube-system", name)
        self._me = os.urandom(8).hex()
        self._seen = None, 0  # the last version, and when it was first seen
        self._won, self._released = threading.Event(), threading.Event()

    def acquire(self):
        threading.Thread(target=self._campaign, daemon=True).start()
        if not flaw("never-waits-for-the-lease"):
            self._won.wait()
        if flaw("works-on-after-releasing-the-lease"):
            signal.signal(signal.SIGTERM, lambda *_: self._released.set())

    def confirm(self):
        """Checks that the lease is still held. Call it between deciding and writing."""
        trusting = flaw("outlives-its-lease") or not self._won.is_set() or self._released.is_set()
        if not trusting and dig(self._read(), "spec.holderIdentity") != self._me:
            self._step_down()

    def _campaign(self):
        while not self._try():
            time.sleep(RETRY)
        self._won.set()
        renewed = time.monotonic()
        while time.monotonic() - renewed < RENEW_DEADLINE:
            time.sleep(RETRY)
            if self._released.is_set():
                self._write(self._read(), holder="")
                return
            began = time.monotonic()
            if self._try():
                renewed = began
        if not flaw("outlives-its-lease"):
            self._step_down()

    def _step_down(self):
        print("lost the lease")
        os._exit(1)

    def _read(self):
        try:
            return self._api.call("GET", path("leases", self._key), timeout=RENEW_DEADLINE)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def _try(self):
        try:
            lease = self._read()
            mine = dig(lease, "spec.holderIdentity") == self._me
            if not mine and (self._won.is_set() or not self._lapsed(lease)):
                return False
            self._write(lease, holder=self._me)
        except ApiError as error:
            print(f"lease: {error}")
            return False
        return True

    def _lapsed(self, lease):
        if lease and version(lease) != self._seen[0]:
            self._seen = version(lease), time.monotonic()
        return self._seen[0] is None or time.monotonic() - self._seen[1] > DURATION

    def _write(self, lease, holder):
        seconds, micros = divmod(time.time_ns() // 1000, 10**6)
        now = time.strftime(f"%Y-%m-%dT%H:%M:%S.{micros:06}Z", time.gmtime(seconds))
        spec = {"holderIdentity": holder, "leaseDurationSeconds": DURATION, "renewTime": now}
        body = (lease or {"metadata": {"name": self._key[1]}}) | {"spec": spec}
        method, key = ("PUT", self._key) if lease else ("POST", (self._key[0], ""))
        self._api.call(method, path("leases", key), body, timeout=RENEW_DEADLINE)
