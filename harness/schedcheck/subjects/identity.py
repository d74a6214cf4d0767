"""The subject's service accounts, and what they may do.

RBAC can only add, so the granted rules are copied into roles of the harness's own, from which
a permission can be taken out again. The user's own bindings are never applied.
"""

import secrets
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Self

from schedcheck.clusters.admin import Admin
from schedcheck.errors import HarnessError
from schedcheck.history.replicas import component
from schedcheck.objects import Obj
from schedcheck.processes.waiting import require
from schedcheck.subjects.program import Program
from schedcheck.subjects.roles import Account, Grant, Roles
from schedcheck.subjects.subject import Subject

_RBAC = "rbac.authorization.k8s.io"
_NAMESPACE = "kube-system"
_ROLE = "schedcheck-subject"
_VERBS = ("get", "list", "watch", "create", "update", "patch", "delete", "deletecollection")
_SUBRESOURCES = ("binding", "eviction", "status", "scale")

Permission = tuple[str, str | None]
"""A resource, and a verb or None for all of them."""


def granted_rules(admin: Admin, roles: Roles) -> dict[str, list[Obj]]:
    """The RBAC rules that the roles grant, by namespace; "" is the whole cluster."""
    rules: dict[str, list[Obj]] = defaultdict(list)
    for grant in roles:
        rules[grant.namespace] += _rules_of(admin, grant)
    return rules


def _rules_of(admin: Admin, grant: Grant) -> list[Obj]:
    if grant.rules is not None:
        return grant.rules
    if role := admin.get(grant.kind, grant.role, grant.namespace):
        return list(role.get("rules") or [])
    cause = f"the {grant.kind} {grant.role} is neither in this file nor in the cluster"
    raise grant.where.error(cause) if grant.where else HarnessError(cause)


class Identity:
    """The service accounts and role of one program's replicas.

    With no `account`, each replica gets one of the harness's.
    """

    def __init__(
        self,
        admin: Admin,
        roles: Roles,
        replicas: Sequence[str],
        account: Account | None = None,
        suffix: str = "",
    ) -> None:
        self._admin = admin
        self._accounts = {r: account or (_NAMESPACE, f"schedcheck-{r}{suffix}") for r in replicas}
        self._role = "-".join(filter(None, (_ROLE, component(replicas[0])))) + suffix
        self._rules = granted_rules(admin, roles)

    @classmethod
    def of(
        cls,
        admin: Admin,
        subject: Subject,
        program: Program,
        letters: Sequence[str],
        successor: Subject | None = None,
    ) -> Self:
        """The identity of one of a subject's programs.

        Of programs that share an account the first has it, so that each can be revoked alone.
        A `successor` goes before them all, or the old roles would hide what the new ones lack.
        """
        first = next(other for other in subject.programs if other.account == program.account)
        taken = [other.account for other in successor.programs] if successor else []
        account = program.account if first is program and program.account not in taken else None
        suffix = ".earlier" if successor else ""
        return cls(admin, subject.granted(program), program.replicas(letters), account, suffix)

    def create(self) -> dict[str, str]:
        """Creates the accounts, roles and bindings, and returns each replica's token."""
        accounts = set(self._accounts.values())
        for namespace in {*self._rules, *(home for home, _ in accounts)} - {"", _NAMESPACE}:
            self._admin.ensure_namespace(namespace)
        for namespace, name in accounts:
            meta = {"name": name, "namespace": namespace}
            self._admin.apply({"kind": "ServiceAccount", "metadata": meta})
        for namespace in self._rules:
            self._admin.apply(self._binding(namespace))
        self.withhold(())
        return {r: self._admin.token_for(*account) for r, account in self._accounts.items()}

    def withhold(self, revoked: Collection[Permission]) -> None:
        """Grants everything but `revoked`, and returns once the authorizer knows."""
        marker = f"revision-{secrets.token_hex(4)}"
        for namespace, rules in self._rules.items():
            for permission in revoked:
                rules = [part for rule in rules for part in self._without(rule, *permission)]
            if namespace:
                rules = [rule for rule in rules if "nonResourceURLs" not in rule]
            probe = {"apiGroups": ["schedcheck"], "resources": [marker], "verbs": ["get"]}
            probe["resourceNames"] = [namespace or "cluster"]
            self._admin.apply(
                {**_manifest("Role", namespace, self._role), "rules": [*rules, probe]}
            )
        require(
            lambda: all(
                self.may("get", "schedcheck", marker, namespace, name=namespace or "cluster")
                for namespace in self._rules
            ),
            "the subject's roles to take effect",
        )

    def may(self, verb: str, group: str, resource: str, namespace: str, name: str = "") -> bool:
        resource, _, subresource = resource.partition("/")
        asked = {"verb": verb, "group": group, "resource": resource, "subresource": subresource}
        home, account = next(iter(self._accounts.values()))
        review = {
            "spec": {
                "user": f"system:serviceaccount:{home}:{account}",
                "resourceAttributes": {**asked, "namespace": namespace, "name": name},
            }
        }
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        return bool(self._admin.api.call("POST", path, review)["status"]["allowed"])

    def _binding(self, namespace: str) -> Obj:
        kind = _manifest("Role", namespace, self._role)["kind"]
        return {
            **_manifest("RoleBinding", namespace, self._role),
            "roleRef": {"apiGroup": _RBAC, "kind": kind, "name": self._role},
            "subjects": [
                {"kind": "ServiceAccount", "name": account, "namespace": home}
                for home, account in dict.fromkeys(self._accounts.values())
            ],
        }

    def _without(self, rule: Obj, resource: str, verb: str | None) -> Iterator[Obj]:
        """Splits a rule into rules that grant the same, except for `verb` on `resource`."""
        resources = self._expanded(rule.get("resources") or [])
        if resource not in resources:
            yield rule
            return
        if others := [other for other in resources if other != resource]:
            yield {**rule, "resources": others}
        verbs = _VERBS if "*" in rule["verbs"] else rule["verbs"]
        if verb and (kept := [other for other in verbs if other != verb]):
            yield {**rule, "resources": [resource], "verbs": kept}

    def _expanded(self, resources: list[str]) -> list[str]:
        """The resources, with each wildcard replaced by the resources that it matches."""
        if not any(resource.startswith("*") for resource in resources):
            return resources
        plurals = sorted({resource.plural for resource in self._admin.api.resources()})
        patterns = list(resources)
        if "*" in resources:
            patterns += [f"*/{subresource}" for subresource in _SUBRESOURCES]
        expanded = []
        for pattern in patterns:
            if pattern.startswith("*"):
                expanded += [plural + pattern[1:] for plural in plurals]
            else:
                expanded.append(pattern)
        return expanded


def _manifest(kind: str, namespace: str, name: str) -> Obj:
    meta = {"name": name, "namespace": namespace} if namespace else {"name": name}
    return {
        "apiVersion": f"{_RBAC}/v1",
        "kind": kind if namespace else f"Cluster{kind}",
        "metadata": meta,
    }
