"""The one sentence that sums a decision up."""

from refsched.explain.explanation import NodeVerdict


def beats(winner: NodeVerdict, other: NodeVerdict) -> str:
    """Names every term on which the two differ, so that the figures add up to the margin."""
    pairs = zip(winner.terms, other.terms, strict=True)
    gaps = [(ours.score - theirs.score, ours.plugin) for ours, theirs in pairs]
    margin = sum(gap for gap, _ in gaps)
    if margin == 0:
        return f"{winner.name} ties with {other.name} at {winner.total}; ties are broken at random."
    gains = _listed([(gap, plugin) for gap, plugin in sorted(gaps, reverse=True) if gap > 0])
    losses = _listed([(gap, plugin) for gap, plugin in sorted(gaps) if gap < 0])
    despite = f", despite {losses}" if losses else ""
    return f"{winner.name} beats {other.name} by {margin}, on {gains}{despite}."


def alone(winner: NodeVerdict) -> str:
    return f"{winner.name} is the only node that passes every filter."


def nominated(winner: NodeVerdict) -> str:
    return f"The pod is nominated to {winner.name} and fits there, so scores do not count."


def together(nodes: dict[str, str]) -> str:
    places = _joined([f"{pod} on {node}" for pod, node in nodes.items()])
    return f"Its pod group reaches its minimum with {places}."


def refused(node: NodeVerdict) -> str:
    plugins = list(dict.fromkeys(objection.plugin for objection in node.refusals))
    return f"{node.name} is refused by {_joined(plugins)}."


def _listed(gaps: list[tuple[int, str]]) -> str:
    return _joined([f"{plugin} ({gap:+})" for gap, plugin in gaps])


def _joined(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
