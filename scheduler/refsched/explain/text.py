"""An explanation as text for a terminal."""

from collections.abc import Iterator

from refsched.explain.explanation import Explanation, NodeVerdict

_HEADINGS = ("", "raw", "points", "weight", "score")


def render(explanation: Explanation) -> str:
    paragraphs = [
        [_headline(explanation)],
        *(list(_node(node)) for node in explanation.nodes),
        [explanation.why, *_eviction(explanation)],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs)


def _headline(explanation: Explanation) -> str:
    pod, winner, home = explanation.pod, explanation.winner, explanation.bound_to
    outcome = f"would go to {winner}" if winner else "would fit on no node"
    return f"{pod} is on {home}. Arriving now, it {outcome}." if home else f"{pod} {outcome}."


def _node(node: NodeVerdict) -> Iterator[str]:
    if node.total is None:
        yield f"{node.name}: refused"
        for objection in node.refusals:
            yield f"  {objection.plugin}: {objection.reason}" + (
                f" ({objection.detail})" if objection.detail else ""
            )
        return
    yield f"{node.name}: {node.total}"
    figures = [(t.plugin, *map(str, (t.raw, t.points, t.weight, t.score))) for t in node.terms]
    rows = [_HEADINGS, *figures]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row, measure in zip(rows, ["raw is", *(term.measure for term in node.terms)], strict=True):
        numbers = (cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=True))
        yield "  ".join(["", row[0].ljust(widths[0]), *numbers, measure]).rstrip()


def _eviction(explanation: Explanation) -> Iterator[str]:
    if (plan := explanation.preemption) is None:
        return
    if plan.victims:
        yield f"Evicting {', '.join(plan.victims)} would make room on {plan.node}."
    else:
        yield f"There will be room on {plan.node} once its terminating pods are gone."
