"""A diagnosis for the terminal, and as a page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import jinja2

from schedcheck.diagnosis.findings import Diagnosis, Finding, Pending
from schedcheck.diagnosis.kinds import KINDS
from schedcheck.errors import one_line, writing

_MOST = 50  # entries of each sort that the terminal shows


def terminal(diagnosis: Diagnosis) -> Iterator[str]:
    for label, findings in (("FAIL", diagnosis.findings), ("note", diagnosis.notes)):
        yield from _capped([_finding(label, each) for each in findings])
    yield from _capped([_pending(alike) for alike in _alike(diagnosis.pending)])
    for each in diagnosis.missing:
        if each.needed_for:
            yield f"not read: {each.kind}, which is needed for {one_line(each.needed_for)}"
            yield f"  get it: {each.command}"
            yield f"  or, if the cluster has none: --empty {KINDS[each.kind].plural}"
    if idle := [KINDS[each.kind].plural for each in diagnosis.missing if not each.needed_for]:
        yield f"not read, and not called for: kubectl get {','.join(idle)} -A -o json"
    if diagnosis.ignored:
        yield one_line(f"ignored: {', '.join(f'{n} {k}' for k, n in diagnosis.ignored.items())}")
    yield _summary(diagnosis)


def write_page(diagnosis: Diagnosis, path: Path) -> None:
    folders = [jinja2.PackageLoader(each) for each in ("schedcheck.diagnosis", "schedcheck.report")]
    pages = jinja2.Environment(
        loader=jinja2.ChoiceLoader(folders), autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = pages.get_template("diagnosis.html").render(
        diagnosis=diagnosis, pending=_alike(diagnosis.pending), summary=_summary(diagnosis)
    )
    with writing(path):
        path.write_text(page, encoding="utf-8", errors="replace")


def _summary(diagnosis: Diagnosis) -> str:
    def counted(count: int, noun: str) -> str:
        return f"{count or 'no'} {noun}{'s' * (count != 1)}"

    pods, nodes = (counted(diagnosis.counts.get(k, 0), k.lower()) for k in ("Pod", "Node"))
    when = f" at {diagnosis.now}" if diagnosis.now else ""
    partial = ""
    if any(missing.needed_for for missing in diagnosis.missing):
        partial = "; some kinds that it needs were not read"
    return (
        f"{counted(len(diagnosis.findings), 'finding')} in {pods} and {nodes}{when}; "
        f"{counted(len(diagnosis.pending), 'waiting pod')}{partial}"
    )


def _alike(pending: Sequence[Pending]) -> list[list[Pending]]:
    groups: dict[tuple[str, int], list[Pending]] = defaultdict(list)
    for pod in pending:
        groups[pod.message, id(pod.refusals) if pod.refusals else 0].append(pod)
    return list(groups.values())


def _capped(entries: Sequence[str]) -> Iterator[str]:
    yield from entries[:_MOST]
    if entries[_MOST:]:
        yield f"and {len(entries) - _MOST} more, which --json and --html have"


def _finding(label: str, finding: Finding) -> str:
    """Words a finding. The rules that an account lacks keep their lines, to be copied."""
    advice = finding.advice if finding.check == "rbac" else one_line(finding.advice)
    return f"{label} {finding.check}: {one_line(finding.message)}\n  do: {advice}"


def _pending(alike: Sequence[Pending]) -> str:
    first, more = alike[0], f" and {len(alike) - 1} like it" if alike[1:] else ""
    lines = [f"waiting {first.pod}{more}: {first.message}"]
    for refusal in first.refusals:
        lines += (f"    {node}  {refusal.rule}: {why}" for node, why in refusal.nodes.items())
        if rest := refusal.count - len(refusal.nodes):
            lines.append(f"    and {rest} more by {refusal.rule}, which --pod {first.pod} names")
    if first.advice and first.state != "stuck":
        lines.append(f"  do: {first.advice}")
    return "\n".join(map(one_line, lines))
