"""Tests a Kubernetes scheduler on a real cluster, under faults.

The public face is the command, the scenario format, the fixture's type `schedcheck.Runner`,
`schedcheck.steps` and `schedcheck.history.records`. All else may change.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from schedcheck.plugin.runner import Runner

__all__ = ["Runner"]


def __getattr__(name: str) -> object:
    """Every pytest process imports this package, so nothing is loaded before it is asked for."""
    if name != "Runner":
        raise AttributeError(name)
    from schedcheck.plugin.runner import Runner

    return Runner
