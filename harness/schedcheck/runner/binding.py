"""A bind by someone other than the subject."""

from schedcheck.clusters.admin import Admin
from schedcheck.clusters.api import ApiError
from schedcheck.objects import Obj
from schedcheck.objects.pods import node_of


class TooLate(Exception):
    """The step lost a race with the subject, so later ones would prove nothing."""


def bind(admin: Admin, binding: Obj) -> None:
    """Sends a Binding as the cluster's admin. Raises ApiError for a pod that cannot be bound."""
    meta = binding["metadata"]
    ref = admin.ref("Pod", meta.get("name", ""), meta.get("namespace", ""))
    try:
        admin.api.call("POST", ref.path("binding"), {"apiVersion": "v1"} | binding)
    except ApiError as error:
        pod = admin.read(ref) if error.status == 409 else None
        if pod and (node := node_of(pod)):
            raise TooLate(
                f"{ref.name} was on {node} before the step could bind it; `hold` the subject's"
                " bind, or give the pod no place or another scheduler's name"
            ) from None
        raise
