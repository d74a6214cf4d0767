"""Kubernetes objects as plain dicts: the table of kinds, and the readers of their plain fields.

Nothing here looks at a second object, at time or at a scheduler.
"""

from typing import Any, TypeAlias

Obj: TypeAlias = dict[str, Any]
"""A Kubernetes object as the API serves it in JSON."""
