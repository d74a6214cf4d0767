"""The kinds of dynamic resource allocation, as `resource.k8s.io/v1` has them."""

from typing import Any

from msgspec import field

from refsched.objects.meta import NodeSelector, Object, Part
from refsched.objects.quantity import Quantity

DELETE_PROTECTION = "resource.kubernetes.io/delete-protection"
"""The finalizer of an allocated claim. The claim controller frees only claims that have it."""

DeviceId = tuple[str, str, str]
"""Driver, pool and name."""


class Expression(Part, frozen=True):
    expression: str = ""


class DeviceSelector(Part, frozen=True):
    cel: Expression = Expression()


class Config(Part, frozen=True, omit_defaults=True):
    source: str = ""
    requests: tuple[str, ...] = ()
    opaque: dict[str, Any] | None = None


class DeviceClassSpec(Part, frozen=True):
    selectors: tuple[DeviceSelector, ...] = ()
    config: tuple[Config, ...] = ()


class DeviceClass(Object, frozen=True):
    spec: DeviceClassSpec = DeviceClassSpec()


class Attribute(Part, frozen=True, omit_defaults=True):
    """One field is set, or none for a type that is newer than these."""

    number: int | None = field(default=None, name="int")
    flag: bool | None = field(default=None, name="bool")
    string: str | None = None
    version: str | None = None


class Capacity(Part, frozen=True):
    value: Quantity = 0


class DeviceTaint(Part, frozen=True):
    effect: str = ""


class Device(Part, frozen=True):
    name: str = ""
    attributes: dict[str, Attribute] = field(default_factory=dict)
    capacity: dict[str, Capacity] = field(default_factory=dict)
    # Alpha in 1.34.
    taints: tuple[DeviceTaint, ...] = ()
    consumes_counters: tuple[Part, ...] = ()
    binding_conditions: tuple[str, ...] = ()
    binds_to_node: bool = False
    allow_multiple_allocations: bool = False


class Pool(Part, frozen=True):
    name: str = ""
    generation: int = 0
    resource_slice_count: int = 1


class SliceSpec(Part, frozen=True):
    driver: str = ""
    pool: Pool = Pool()
    node_name: str = ""
    node_selector: NodeSelector | None = None
    all_nodes: bool = False
    per_device_node_selection: bool = False
    devices: tuple[Device, ...] = ()


class ResourceSlice(Object, frozen=True):
    spec: SliceSpec = SliceSpec()


class Ask(Part, frozen=True):
    """The `exactly` of a request, which has no name, or one of its `firstAvailable`."""

    name: str = ""
    device_class_name: str = ""
    selectors: tuple[DeviceSelector, ...] = ()
    allocation_mode: str = "ExactCount"
    count: int = 1
    admin_access: bool = False
    # Alpha.
    capacity: Part | None = None
    derived_attributes: tuple[Part, ...] = ()


class Request(Part, frozen=True):
    name: str = ""
    exactly: Ask | None = None
    first_available: tuple[Ask, ...] = ()

    @property
    def asks(self) -> tuple[Ask, ...]:
        return (self.exactly,) if self.exactly else self.first_available

    def name_of(self, ask: Ask) -> str:
        return f"{self.name}/{ask.name}" if ask.name else self.name


class Constraint(Part, frozen=True):
    requests: tuple[str, ...] = ()
    match_attribute: str = ""


class DeviceClaim(Part, frozen=True):
    requests: tuple[Request, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    config: tuple[Config, ...] = ()


class ResourceClaimSpec(Part, frozen=True):
    devices: DeviceClaim = DeviceClaim()


class Result(Part, frozen=True, omit_defaults=True):
    request: str = ""
    driver: str = ""
    pool: str = ""
    device: str = ""
    admin_access: bool = False

    @property
    def id(self) -> DeviceId:
        return self.driver, self.pool, self.device


class Results(Part, frozen=True, omit_defaults=True):
    results: tuple[Result, ...] = ()
    config: tuple[Config, ...] = ()


class Allocation(Part, frozen=True, omit_defaults=True):
    devices: Results = Results()
    node_selector: NodeSelector | None = None


class Consumer(Part, frozen=True):
    resource: str = "pods"
    name: str = ""
    uid: str = ""


class ResourceClaimStatus(Part, frozen=True):
    allocation: Allocation | None = None
    reserved_for: tuple[Consumer, ...] = ()


class ResourceClaim(Object, frozen=True):
    spec: ResourceClaimSpec = ResourceClaimSpec()
    status: ResourceClaimStatus = ResourceClaimStatus()

    def is_reserved_for(self, uid: str) -> bool:
        return any(consumer.uid == uid for consumer in self.status.reserved_for)
