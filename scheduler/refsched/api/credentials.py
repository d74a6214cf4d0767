"""Where the apiserver is and how to authenticate, as `kubernetes.config` finds them."""

import json
import os
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

from refsched.settings import CannotStart


class BadCredentials(CannotStart):
    """The message names the source and what is wrong with it."""


@dataclass(frozen=True)
class Credentials:
    server: str
    tls: ssl.SSLContext
    authorization: str | None = field(default=None, repr=False)
    server_name: str | None = None
    proxy: str | None = None


def load(kubeconfig: str | None) -> Credentials:
    """Reads the given file, else $KUBECONFIG, else the pod's service account.

    ~/.kube/config is never a default: a scheduler should not start on a cluster by accident.
    This blocks, and may run a credential plugin.
    """
    path = kubeconfig or os.environ.get("KUBECONFIG")
    if not path and "KUBERNETES_SERVICE_HOST" not in os.environ:
        raise BadCredentials("no cluster: give --kubeconfig, set KUBECONFIG, or run in a pod")
    if path and not any(Path(part).expanduser().is_file() for part in path.split(os.pathsep)):
        raise BadCredentials(f"{path}: no such file")
    try:
        return _credentials(_settings(path))
    except Exception as error:  # the loader lets YAML, OS, type and key errors through
        raise BadCredentials(f"{path or 'service account'}: {_cause(error)}") from error


def _settings(path: str | None) -> SimpleNamespace:
    found = SimpleNamespace(api_key={}, host=None, verify_ssl=True, ssl_ca_cert=None)
    found.cert_file = found.key_file = found.tls_server_name = found.proxy = None
    if path and (plain := _plain(Path(path))):
        found.host, found.ssl_ca_cert, found.api_key["BearerToken"] = plain
        return found

    from kubernetes import config

    if path:
        config.load_kube_config(path, client_configuration=found, persist_config=False)
    else:
        config.load_incluster_config(client_configuration=found)
    return found


def _plain(path: Path) -> tuple[str, str, str] | None:
    """The server, CA file and authorization of a JSON kubeconfig that holds nothing else.

    Importing `kubernetes` would nearly double the time to start, for three strings.
    """
    try:
        config = json.loads(path.read_bytes())
        [context], [cluster], [user] = config["contexts"], config["clusters"], config["users"]
        chosen = {"cluster": cluster["name"], "user": user["name"]}
        if (context["name"], context["context"]) != (config["current-context"], chosen):
            return None
        cluster, user = cluster["cluster"], user["user"]
        if (set(cluster), set(user)) != ({"server", "certificate-authority"}, {"token"}):
            return None
        ca_file = path.parent / cluster["certificate-authority"]
        return cluster["server"], str(ca_file), "Bearer " + user["token"]
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _credentials(found: SimpleNamespace) -> Credentials:
    if not str(found.host).startswith(("https://", "http://")):
        raise ValueError(f"the server must be an http(s) URL, not {found.host!r}")
    tls = ssl.create_default_context(cafile=found.ssl_ca_cert)
    tls.verify_flags &= ~ssl.VERIFY_X509_STRICT  # many cluster CAs lack a key identifier
    if not found.verify_ssl:
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    if found.cert_file:
        tls.load_cert_chain(found.cert_file, found.key_file)
    authorization = found.api_key.get("BearerToken", "").strip() or None
    return Credentials(
        found.host.rstrip("/"), tls, authorization, found.tls_server_name, found.proxy
    )


def _cause(error: Exception) -> str:
    """A YAML error's own text quotes the offending line, which may hold a token."""
    if mark := getattr(error, "problem_mark", None):
        return f"line {mark.line + 1}: {getattr(error, 'problem', 'not YAML')}"
    return " ".join(str(error).split())
