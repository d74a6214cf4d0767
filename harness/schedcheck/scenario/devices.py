"""The words for devices and resource claims, and the manifests that they stand for."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta

from schedcheck.documents import Words
from schedcheck.objects import Obj
from schedcheck.scenario.values import Name

API = "resource.k8s.io/v1"
ENTRY = "devices"  # the name of a claim within its pod, and of the claim's one request

Label: TypeAlias = Annotated[str, Meta(pattern="^[a-z0-9]([-a-z0-9]{0,49}[a-z0-9])?$")]
Attribute: TypeAlias = str | int | bool | dict[Literal["version"], str]
DeviceCount: TypeAlias = Annotated[int, Meta(ge=1, le=32)] | Literal["all"]


class DeviceClaim(Words, frozen=True, kw_only=True, omit_defaults=True):
    """What the `devices` key of `pods` asks for."""

    count: DeviceCount = 1
    device_class: Label = "gpu"
    selector: Name | None = None
    match: Name | None = None
    shared: Name | None = None
    template: bool = False

    def __post_init__(self) -> None:
        if self.shared and self.template:
            raise ValueError("a template gives each pod its own claim, so it cannot be `shared`")


def driver(device_class: str) -> str:
    return f"{device_class}.example.com"


def device_class(name: str) -> Obj:
    selector = {"cel": {"expression": f'device.driver == "{driver(name)}"'}}
    return _manifest("DeviceClass", {"name": name}, {"selectors": [selector]})


def resource_slice(
    class_name: str, pool: str, generation: int, reach: Obj, devices: list[Obj]
) -> Obj:
    """A whole pool. `reach` holds the one field that says which nodes have it."""
    spec = {
        "driver": driver(class_name),
        "pool": {"name": pool, "generation": generation, "resourceSliceCount": 1},
        "devices": devices,
    }
    return _manifest("ResourceSlice", {"name": f"{class_name}-{pool}-{generation}"}, spec | reach)


def reach(node: str | None, labels: dict[str, str]) -> Obj:
    if not labels:
        return {"nodeName": node} if node else {"allNodes": True}
    wanted = [{"key": key, "operator": "In", "values": [value]} for key, value in labels.items()]
    return {"nodeSelector": {"nodeSelectorTerms": [{"matchExpressions": wanted}]}}


def device(name: str, attributes: dict[str, Attribute], capacity: dict[str, str]) -> Obj:
    fields = {str: "string", int: "int", bool: "bool"}
    return {
        "name": name,
        "attributes": {
            key: value if isinstance(value, dict) else {fields[type(value)]: value}
            for key, value in attributes.items()
        },
        "capacity": {key: {"value": value} for key, value in capacity.items()},
    }


def claim(words: DeviceClaim, pod: str, namespace: str) -> Obj:
    """The claim that a pod of this name uses, or its template."""
    request: Obj = {"deviceClassName": words.device_class}
    request |= {"allocationMode": "All"} if words.count == "all" else {"count": words.count}
    if words.selector:
        request["selectors"] = [{"cel": {"expression": words.selector}}]
    wanted: Obj = {"requests": [{"name": ENTRY, "exactly": request}]}
    if words.match:
        domain = "" if "/" in words.match else f"{driver(words.device_class)}/"
        wanted["constraints"] = [{"matchAttribute": domain + words.match}]
    meta = {"name": words.shared or pod, "namespace": namespace}
    if words.template:
        return _manifest("ResourceClaimTemplate", meta, {"spec": {"devices": wanted}})
    return _manifest("ResourceClaim", meta, {"devices": wanted})


def reference(words: DeviceClaim, pod: str) -> Obj:
    """The claim's entry in the pod's `resourceClaims`."""
    field = "resourceClaimTemplateName" if words.template else "resourceClaimName"
    return {"name": ENTRY, field: words.shared or pod}


def _manifest(kind: str, metadata: Obj, spec: Obj) -> Obj:
    return {"apiVersion": API, "kind": kind, "metadata": metadata, "spec": spec}
