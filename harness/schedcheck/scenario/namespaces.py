"""The namespaces in which a scenario has pods."""

from schedcheck.scenario import steps
from schedcheck.scenario.model import Scenario
from schedcheck.scenario.templates import pod_in


def pod_namespaces(scenario: Scenario) -> set[str]:
    """Placed pods count too: a scheduler that looks at one namespace cannot see their room."""
    return {pods.namespace for pods in scenario.actions(steps.Pods)} | {
        manifest["metadata"].get("namespace") or "default"
        for apply in scenario.actions(steps.Apply)
        for manifest, _ in apply.manifests
        if pod_in(manifest)
    }
