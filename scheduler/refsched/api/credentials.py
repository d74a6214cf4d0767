"""Where the apiserver is and how to authenticate, as `kubernetes.config` finds them."""

import base64
import os
import ssl
import time
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import quote

from kubernetes.config import ConfigException, load_incluster_config
from kubernetes.config.exec_provider import ExecProvider
from kubernetes.config.kube_config import KubeConfigLoader, KubeConfigMerger

from refsched.api.proxy import proxy_for
from refsched.settings import CannotStart

RELOAD_EVERY = 60.0
"""Seconds for which credentials that state no expiry are used before they are read again."""
_TOKEN_SOURCES = ("auth-provider", "token", "tokenFile")  # each takes precedence over `exec`


class BadCredentials(CannotStart):
    """The message names the source and what is wrong with it."""


@dataclass(frozen=True)
class Credentials:
    server: str
    tls: ssl.SSLContext
    authorization: str | None = field(default=None, repr=False)
    server_name: str | None = None
    proxy: str | None = field(default=None, repr=False)
    impersonation: tuple[tuple[str, str], ...] = ()
    """Headers for every request."""
    reload_at: float = 0.0
    """When to read them again, in seconds since 1970."""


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
    options = SimpleNamespace(api_key={}, host=None, verify_ssl=True, impersonation=(), expiry=None)
    options.ssl_ca_cert = options.cert_file = options.key_file = None
    options.tls_server_name = options.proxy = None
    try:
        if path:
            _read_kubeconfig(path, options)
        else:
            load_incluster_config(client_configuration=options)
        return _credentials(options)
    except Exception as error:  # the loader lets YAML, OS, type and key errors through
        raise BadCredentials(f"{path or 'service account'}: {_cause(error)}") from error


def _read_kubeconfig(path: str, options: SimpleNamespace) -> None:
    """Fills `options` in. Raises where the library would silently go on as an anonymous user."""
    config = KubeConfigMerger(path).config
    loader = KubeConfigLoader(config, config_base_path=None)
    context = loader.current_context["context"]
    user: dict[str, Any] = {}
    if context.get("user"):
        entry = config["users"].get_with_name(context["user"])
        user = entry.safe_get("user") or {}
    sources = [key for key in _TOKEN_SOURCES if user.get(key)]
    if user.get("exec") and not sources:
        cluster = config["clusters"].get_with_name(context["cluster"])["cluster"]
        issued = _run_plugin(entry["user"]["exec"], cluster)
        options.expiry = issued.pop("expiry")
        user |= issued
    user.pop("exec", None)
    loader.load_and_set(options)
    if sources and not (_authorization(options) or options.cert_file):
        raise ValueError(f"the {sources[0]} of user {context['user']} gave no token")
    options.impersonation = _impersonation(user)


def _run_plugin(plugin: Any, cluster: Any) -> dict[str, str | None]:
    """Runs an `exec` plugin. Returns `expiry`, and the kubeconfig keys for what it issued."""
    named = f"credential plugin {plugin['command']}"
    try:
        status = ExecProvider(plugin, Path(plugin.path).absolute().parent, cluster).run() or {}
    except OSError as error:
        hint = plugin.safe_get("installHint") or ""
        raise ValueError(f"{named} cannot be run: {error.strerror}. {hint}") from error
    except ConfigException as error:
        raise ValueError(f"{named} failed: {str(error).removeprefix('exec: ')}") from error
    issued = {"token": status["token"]} if status.get("token") else {}
    if status.get("clientCertificateData") and status.get("clientKeyData"):
        for part in ("Certificate", "Key"):
            encoded = base64.b64encode(status[f"client{part}Data"].encode())
            issued[f"client-{part.lower()}-data"] = encoded.decode()
    if not issued:
        raise ValueError(f"{named} gave neither a token nor a certificate with its key")
    return {**issued, "expiry": status.get("expirationTimestamp")}


def _impersonation(user: dict[str, Any]) -> tuple[tuple[str, str], ...]:
    headers = [("User", user.get("as")), ("Uid", user.get("as-uid"))]
    headers += [("Group", group) for group in user.get("as-groups") or ()]
    for key, values in (user.get("as-user-extra") or {}).items():
        headers += [(f"Extra-{quote(key, safe='')}", value) for value in values]
    stated = tuple((f"Impersonate-{name}", str(value)) for name, value in headers if value)
    if stated and not user.get("as"):
        raise ValueError("as-uid, as-groups and as-user-extra need a user in `as`")
    return stated


def _credentials(options: SimpleNamespace) -> Credentials:
    if not str(options.host).startswith(("https://", "http://")):
        raise ValueError(f"the server must be an http(s) URL, not {options.host!r}")
    tls = ssl.create_default_context(cafile=options.ssl_ca_cert)
    tls.verify_flags &= ~ssl.VERIFY_X509_STRICT  # many cluster CAs lack a key identifier
    if not options.verify_ssl:
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    if options.cert_file:
        tls.load_cert_chain(options.cert_file, options.key_file)
    return Credentials(
        server=options.host.rstrip("/"),
        tls=tls,
        authorization=_authorization(options),
        server_name=options.tls_server_name,
        proxy=proxy_for(options.host, options.proxy),
        impersonation=options.impersonation,
        reload_at=_reload_time(options.expiry),
    )


def _authorization(options: SimpleNamespace) -> str | None:
    scheme, _, token = options.api_key.get("BearerToken", "").partition(" ")
    return f"{scheme} {token.strip()}" if token.strip() else None


def _reload_time(expiry: str | None) -> float:
    """A minute before the expiry, or halfway to it if that is later, to leave time for retries."""
    now = time.time()
    if not expiry:
        return now + RELOAD_EVERY
    ends = datetime.fromisoformat(expiry).timestamp()
    return max(ends - RELOAD_EVERY, (now + ends) / 2)


def _cause(error: Exception) -> str:
    """The error in one line. A YAML error's own text quotes the line, which may hold a token."""
    if mark := getattr(error, "problem_mark", None):
        return f"line {mark.line + 1}: {getattr(error, 'problem', 'not YAML')}"
    return " ".join(str(error).split())
