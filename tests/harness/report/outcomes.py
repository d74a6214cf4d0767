"""Literal results, a line each: `failed("cordon", "legal-placement/cordon", needs="cordon")`."""

from schedcheck.checks.findings import Finding, Ref
from schedcheck.history.features import PLACEMENT
from schedcheck.report.results import Claims, Explanation, Result

CLAIMS = Claims(features=sorted(PLACEMENT), name="mine", file="mine.yaml")


def passed(name, *, needs="", faults="", **fields):
    fields = {"verdict": "pass", "claims": CLAIMS, "steps": 5, "theme": "all"} | fields
    return Result(id=name, backend="local", needs=needs.split(), faults=faults.split(), **fields)


def failed(name, broken, **fields):
    """Each word of `broken` is CHECK[/RULE][@POD]. Its faults fired before them all."""
    violations = []
    for word in broken.split():
        kind, _, pod = word.partition("@")
        check, _, rule = kind.partition("/")
        pods = (Ref("Pod", pod or "web"),)
        violations.append(Finding(check, f"{kind} in {name}", rule=rule, objects=pods))
    fired = fields.get("faults", "").split()
    explanations = [Explanation(check=v.check, rule=v.rule, faults=fired) for v in violations]
    return passed(name, verdict="fail", violations=violations, explanations=explanations, **fields)
