"""What a user's RBAC manifests grant their scheduler."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec

from schedcheck.documents import Where, convert, manifests_in
from schedcheck.objects import Obj

Account = tuple[str, str]
"""The namespace and name of a ServiceAccount."""

_BINDINGS = ("RoleBinding", "ClusterRoleBinding")


@dataclass(frozen=True, kw_only=True)
class Grant:
    """One role binding. With no `rules`, its role is one that the cluster comes with."""

    namespace: str  # "" for the whole cluster
    kind: str
    role: str
    rules: list[Obj] | None = None
    where: Where | None = None
    account: Account | None = None  # the one that it is bound to


Roles = tuple[Grant, ...]


class _Rule(msgspec.Struct, rename="camel", omit_defaults=True, forbid_unknown_fields=True):
    verbs: list[str]
    api_groups: list[str] | None = None
    resources: list[str] | None = None
    resource_names: list[str] | None = None
    non_resource_urls: list[str] | None = msgspec.field(default=None, name="nonResourceURLs")

    def __post_init__(self) -> None:
        if not self.non_resource_urls and not (self.api_groups and self.resources):
            raise ValueError("a rule needs apiGroups and resources, or else nonResourceURLs")


class _Role(msgspec.Struct):
    rules: list[_Rule] | None = None


class _RoleRef(msgspec.Struct):
    kind: Literal["Role", "ClusterRole"]
    name: str


class _RbacSubject(msgspec.Struct):
    kind: str
    name: str
    namespace: str = ""

    def covers(self, namespace: str, account: str) -> bool:
        groups = ("authenticated", "serviceaccounts", f"serviceaccounts:{namespace}")
        return (self.kind, self.namespace if self.kind == "ServiceAccount" else "", self.name) in (
            ("ServiceAccount", namespace, account),
            ("User", "", f"system:serviceaccount:{namespace}:{account}"),
            *(("Group", "", f"system:{group}") for group in groups),
        )


class _Binding(msgspec.Struct, rename="camel"):
    role_ref: _RoleRef
    subjects: list[_RbacSubject] | None = None


def stock_roles(lease: str | None) -> Roles:
    """kube-scheduler's roles, with access to `lease` and to VolumeAttachments added.

    The stock roles cover only the Lease named kube-scheduler, and before 1.32 they hide the
    VolumeAttachments that count against an attach limit.
    """
    grants = [
        Grant(namespace="", kind="ClusterRole", role=role)
        for role in ("system:kube-scheduler", "system:volume-scheduler")
    ]
    attachments = {"apiGroups": ["storage.k8s.io"], "resources": ["volumeattachments"]}
    reading: list[Obj] = [{**attachments, "verbs": ["get", "list", "watch"]}]
    grants.append(Grant(namespace="", kind="ClusterRole", role="attachments", rules=reading))
    if lease:
        namespace, name = lease.split("/")
        leases = {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"]}
        rules: list[Obj] = [
            {**leases, "verbs": ["create"]},
            {**leases, "verbs": ["get", "update", "patch"], "resourceNames": [name]},
        ]
        grants.append(Grant(namespace=namespace, kind="Role", role="lease", rules=rules))
    return tuple(grants)


def read_roles(path: Path) -> "RoleBook":
    """Reads the roles and bindings in a file, ignoring other kinds."""
    if not path.is_file():
        raise Where(path).error("there is no such file")
    book = RoleBook(list(manifests_in(path.name, Where(path))))
    if book.is_empty:
        raise Where(path).error("holds no Role, ClusterRole or binding of one")
    return book


def home_of(manifests: Sequence[tuple[Obj, Where]]) -> str:
    """The namespace of what names none. A rendered chart gives it only where it binds accounts."""
    homeless = {
        m["metadata"].get("name")
        for m, _ in manifests
        if m["kind"] == "ServiceAccount" and not m["metadata"].get("namespace")
    }
    for manifest, _ in manifests:
        if manifest["kind"] == "Deployment" and not manifest["metadata"].get("namespace"):
            homeless.add(_account_of(manifest))
    for manifest, where in manifests:
        if manifest["kind"] not in _BINDINGS:
            continue
        for holder in convert(manifest, _Binding, where).subjects or ():
            if holder.kind == "ServiceAccount" and holder.name in homeless and holder.namespace:
                return holder.namespace
    return "kube-system"


def _account_of(deployment: Obj) -> str | None:
    match deployment:
        case {"spec": {"template": {"spec": {"serviceAccountName": str(name)}}}}:
            return name
    return None


class RoleBook:
    """The roles in some manifests, and who is bound to them."""

    def __init__(self, manifests: Sequence[tuple[Obj, Where]]) -> None:
        self._home = home_of(manifests)
        self._roles = {
            (m["kind"], self._namespace(m), m["metadata"].get("name")): (m, _rules(m, at), at)
            for m, at in manifests
            if m["kind"] in ("Role", "ClusterRole")
        }
        self._bindings = [
            (self._namespace(m), self._binding(m, at), at)
            for m, at in manifests
            if m["kind"] in _BINDINGS
        ]
        self._holders = [
            {(h.namespace, h.name) for h in binding.subjects or () if h.kind == "ServiceAccount"}
            for _, binding, _ in self._bindings
        ]
        self.accounts: set[Account] = set().union(*self._holders)
        self.is_empty = not self._roles and not self._bindings

    def of(self, account: Account | None) -> Roles:
        """An account's grants. With no binding all roles apply; with no account, all bindings."""
        if not self._bindings:
            return tuple(
                Grant(namespace=key[1], kind=key[0], role=key[2], rules=self._rules_of(key))
                for key in self._roles
            )
        grants = []
        for namespace, binding, where in self._bindings:
            if account and not any(holder.covers(*account) for holder in binding.subjects or ()):
                continue
            ref = binding.role_ref
            rules = self._rules_of((ref.kind, namespace if ref.kind == "Role" else "", ref.name))
            grant = Grant(
                namespace=namespace,
                kind=ref.kind,
                role=ref.name,
                rules=rules,
                where=where / "roleRef",
                account=account,
            )
            grants.append(grant)
        return tuple(grants)

    def scheduler_account(self, name: str = "") -> Account | None:
        """The account that is called `name`, or that all bindings share, or that may bind pods.

        Merging several could hide a missing permission.
        """
        if not self.accounts:
            return None
        if called := [account for account in self.accounts if account[1] == name]:
            return min(called)
        if common := set.intersection(*filter(None, self._holders)):
            return min(common)
        binders = [account for account in sorted(self.accounts) if self.may_bind(account)]
        schedulers = [account for account in binders if account[1].endswith("scheduler")]
        if len(chosen := schedulers or binders) == 1:
            return chosen[0]
        listed = ", ".join(map("/".join, chosen or sorted(self.accounts)))
        cause = f"binds roles to several service accounts ({listed}), and "
        cause += "each may bind pods" if chosen else "none may bind pods"
        where = Where(self._bindings[0][2].path)
        raise where.error(f"{cause}; name the scheduler's as `account` in a subject file")

    def may_bind(self, account: Account) -> bool:
        for grant in self.of(account):
            if grant.rules is None and grant.role in ("system:kube-scheduler", "cluster-admin"):
                return True
            if any(map(_allows_binding, grant.rules or ())):
                return True
        return False

    def _rules_of(self, key: tuple[str, str, str]) -> list[Obj] | None:
        if key not in self._roles:
            return None
        manifest, rules, where = self._roles[key]
        if "aggregationRule" in manifest and not rules:
            raise (where / "aggregationRule").error("an aggregated role must list its rules here")
        return rules

    def _namespace(self, manifest: Obj) -> str:
        if manifest["kind"].startswith("Cluster"):
            return ""
        return str(manifest["metadata"].get("namespace") or self._home)

    def _binding(self, manifest: Obj, where: Where) -> _Binding:
        binding = convert(manifest, _Binding, where)
        for holder in binding.subjects or ():
            holder.namespace = holder.namespace or self._namespace(manifest) or self._home
        return binding


def _rules(role: Obj, where: Where) -> list[Any]:
    return list(msgspec.to_builtins(convert(role, _Role, where).rules or []))


def _allows_binding(rule: Obj) -> bool:
    wanted = {
        "apiGroups": {"", "*"},
        "resources": {"pods/binding", "bindings", "*"},
        "verbs": {"create", "*"},
    }
    return all(not some.isdisjoint(rule.get(key) or ()) for key, some in wanted.items())
