"""`schedcheck rbac`: learns what the subject uses while it may do anything, then proves that
those permissions alone are enough."""

import argparse
import contextlib
import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import yaml

from schedcheck import options
from schedcheck.cli.run import run
from schedcheck.errors import InputError
from schedcheck.history.file import read
from schedcheck.history.records import Request
from schedcheck.history.replicas import component
from schedcheck.objects import Obj
from schedcheck.options import Options
from schedcheck.processes.output_lock import claim
from schedcheck.report.results import Result
from schedcheck.session.backends import Backends, as_in, with_one_backend
from schedcheck.subjects import permissions
from schedcheck.subjects.choice import choose
from schedcheck.subjects.identity import granted_rules
from schedcheck.subjects.permissions import Rules, Use
from schedcheck.subjects.roles import Account

_ANYTHING = {
    "apiVersion": "rbac.authorization.k8s.io/v1",
    "kind": "ClusterRole",
    "metadata": {"name": "anything"},
    "rules": [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}],
}


def main(arguments: argparse.Namespace) -> int:
    given = options.parsed(arguments)
    claim(given.out)
    holders = _users_roles(given)
    anything, least = given.out / "learn" / "anything.yaml", given.out / "rbac.yaml"
    _write(anything, [_ANYTHING])
    status, learned = run(arguments, given._replace(rbac=anything, out=anything.parent))
    if status == 2:
        return status
    requests = list(_requests(learned))
    used = {
        name: permissions.uses(r for r in requests if component(r.replica) == name)
        for name in holders
    }
    if not any(request.resource in ("pods/binding", "bindings") for request in requests):
        print("\nThe subject bound no pod, so there is nothing to learn its permissions from.")
        return 3
    by_account: dict[Account, set[Use]] = defaultdict(set)
    for name, (_, account) in holders.items():
        by_account[account] |= used[name]
    roles = (
        permissions.least_privilege(some, name, home) for (home, name), some in by_account.items()
    )
    _write(least, itertools.chain(*roles))
    proving = as_in(learned, given)._replace(rbac=least, out=given.out / "proof")
    _, proof = run(arguments, proving)
    lacking = []
    for name, (rules, account) in holders.items():
        whose = f" for {name} ({'/'.join(account)})" if name else ""
        lacking += (missing := permissions.missing(used[name], rules))
        _show(f"Missing{whose}", missing)
        _show(f"Never used in these scenarios{whose}", permissions.unused(used[name], rules))
        _show(f"Granted by wildcard{whose}", permissions.wildcards(rules))
    return _verdict(least, learned, proof) or (1 if lacking else 0)


def _users_roles(given: Options) -> dict[str, tuple[Rules, Account]]:
    """They may be bound to roles that only a cluster knows."""
    subject_for = choose(
        given.scheduler, name=given.scheduler_name, rbac=given.rbac, own_binaries=given.binaries
    )
    single = with_one_backend(given)._replace(keep=False)
    with contextlib.closing(Backends(single)) as backends:
        subject = subject_for(backends.version(single.backend))
        admin = backends.fresh(single.backend).admin
        holders: dict[str, tuple[Rules, Account]] = {}
        for program in subject.programs:
            default = f"kube-system/{program.name or subject.scheduler_name}"
            home, _, account = (program.account_name or default).partition("/")
            holders[program.name] = granted_rules(admin, subject.granted(program)), (home, account)
    return holders


def _requests(results: Iterable[Result]) -> Iterable[Request]:
    for result in results:
        if result.history:
            yield from (record for record in read(result.history) if isinstance(record, Request))


def _write(path: Path, manifests: Iterable[Obj]) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(yaml.safe_dump_all(manifests, sort_keys=False, default_flow_style=None))
    except OSError as error:
        raise InputError(f"--out: cannot write {path}: {error.strerror}") from None


def _show(heading: str, uses: Sequence[Use]) -> None:
    print(f"\n{heading}:{'' if uses else ' nothing'}")
    verbs: dict[Use, list[str]] = {}
    for use in uses:
        verbs.setdefault(use._replace(verb=""), []).append(use.verb)
    for target, some in verbs.items():
        print(f"  {target._replace(verb=', '.join(some))}")


def _verdict(least: Path, learned: Sequence[Result], proof: Sequence[Result]) -> int:
    """A scenario that failed with every permission is no evidence against the roles."""
    passed = {result.id for result in learned if result.verdict == "pass"}
    refused = {result.id for result in proof if "rbac" in result.failed_checks}
    worse = refused | (passed - {result.id for result in proof if result.verdict == "pass"})
    if worse or not passed:
        why = f"these did worse with them: {', '.join(sorted(worse))}" if worse else "none passed"
        print(f"\nWrote {least}, but the scenarios do not prove these roles; {why}")
        return 1 if refused else 3
    print(f"\nWrote {least}: with only these roles, every scenario that passed still does.")
    return 0
