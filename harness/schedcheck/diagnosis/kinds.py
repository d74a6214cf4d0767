"""The kinds that a diagnosis reads, and the fields that it keeps of each. Secrets are not here."""

from typing import Any, NamedTuple

from schedcheck.diagnosis.shapes import Reader, one_of, quantity, reader, time
from schedcheck.rules.filters.claims import MIGRATED

_TEXTS, _AMOUNTS = {"*": str}, {"*": quantity}
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
_OPERATOR = one_of("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
_EFFECT = one_of("", "NoSchedule", "PreferNoSchedule", "NoExecute")
_EXPRESSIONS = [{"key!": str, "operator!": _OPERATOR, "values": [str]}]
_SELECTOR = {"matchLabels": _TEXTS, "matchExpressions": _EXPRESSIONS}
_NODE_TERM = {"matchExpressions": _EXPRESSIONS, "matchFields": _EXPRESSIONS}
_NODE_SELECTOR = {"nodeSelectorTerms": [_NODE_TERM]}
_POD_TERM = {
    "labelSelector": _SELECTOR,
    "namespaceSelector": _SELECTOR,
    "namespaces": [str],
    "topologyKey!": str,
}
_POD_AFFINITY = {
    _REQUIRED: [_POD_TERM],
    _PREFERRED: [{"weight": int, "podAffinityTerm!": _POD_TERM}],
}
_TOLERATIONS = [{"key": str, "operator": str, "value": str, "effect": _EFFECT}]
_RESOURCES = {"requests": _AMOUNTS, "limits": _AMOUNTS}
_IN_TREE: dict[str, Any] = {kind: {} for kind in MIGRATED}
_CONDITIONS = [
    {"type!": str, "status": str, "reason": str, "message": str}
    | {"lastTransitionTime": time, "lastHeartbeatTime": time, "lastProbeTime": time}
]
_CONTAINERS = [
    {
        "name!": str,
        "resources": _RESOURCES,
        "restartPolicy": str,
        "restartPolicyRules": [{"action": str}],
        "volumeMounts": [{"bindMountOptions": [str]}],
        "ports": [{"containerPort": int, "hostPort": int, "hostIP": str, "protocol": str}],
    }
]
_CONTAINER_STATUSES = [
    {
        "name!": str,
        "resources": {"requests": _AMOUNTS},
        "allocatedResources": _AMOUNTS,
        "state": {"running": {"startedAt": time}, "terminated": {"finishedAt": time}},
    }
]
_POD_SPEC = {
    "nodeName": str,
    "schedulerName": str,
    "priority": int,
    "preemptionPolicy": str,
    "hostNetwork": bool,
    "hostUsers": bool,
    "nodeSelector": _TEXTS,
    "overhead": _AMOUNTS,
    "resources": _RESOURCES,
    "containers": _CONTAINERS,
    "initContainers": _CONTAINERS,
    "tolerations": _TOLERATIONS,
    "schedulingGates": [{"name!": str}],
    "resourceClaims": [{"name!": str, "resourceClaimName": str, "resourceClaimTemplateName": str}],
    "workloadRef": _TEXTS,
    "schedulingGroup": _TEXTS,
    "affinity": {
        "nodeAffinity": {
            _REQUIRED: _NODE_SELECTOR,
            _PREFERRED: [{"weight": int, "preference!": _NODE_TERM}],
        },
        "podAffinity": _POD_AFFINITY,
        "podAntiAffinity": _POD_AFFINITY,
    },
    "topologySpreadConstraints": [
        {"maxSkew!": int, "topologyKey!": str, "whenUnsatisfiable!": str, "minDomains": int}
        | {"labelSelector": _SELECTOR, "matchLabelKeys": [str]}
        | {"nodeAffinityPolicy": str, "nodeTaintsPolicy": str}
    ],
    "volumes": [
        {
            "name!": str,
            "persistentVolumeClaim": {"claimName!": str},
            "ephemeral": {},
            "csi": {"driver!": str},
            "iscsi": {"iqn!": str, "readOnly": bool},
            "rbd": {"image!": str, "pool": str, "monitors!": [str], "readOnly": bool},
            **_IN_TREE,
        }
    ],
}
_POD_STATUS = {
    "phase": one_of("", "Pending", "Running", "Succeeded", "Failed", "Unknown"),
    "reason": str,
    "startTime": time,
    "nominatedNodeName": str,
    "conditions": _CONDITIONS,
    "resources": {"requests": _AMOUNTS},
    "allocatedResources": _AMOUNTS,
    "containerStatuses": _CONTAINER_STATUSES,
    "initContainerStatuses": _CONTAINER_STATUSES,
    "resourceClaimStatuses": [{"name!": str, "resourceClaimName": str}],
    "extendedResourceClaimStatus": {"resourceClaimName": str},
    "nodeAllocatableResourceClaimStatuses": [{"resourceClaimName": str}],
}
_STORAGE = {
    "accessModes": [str],
    "storageClassName": str,
    "volumeMode": str,
    "volumeAttributesClassName": str,
}
_CEL = [{"cel": {"expression!": str}}]
_REQUEST = {
    "deviceClassName": str,
    "selectors": _CEL,
    "allocationMode": str,
    "count": int,
    "adminAccess": bool,
    "tolerations": _TOLERATIONS,
    "capacity": {"requests": _AMOUNTS},
}
_REACH = {"nodeName": str, "nodeSelector": _NODE_SELECTOR, "allNodes": bool}
_DEVICE = {
    **_REACH,
    "attributes": {
        "*": {"string": str, "int": int, "bool": bool, "version": str}
        | {"strings": [str], "ints": [int], "bools": [bool], "versions": [str]}
    },
    "capacity": {"*": {"value!": quantity}},
    "allowMultipleAllocations": bool,
    "bindsToNode": bool,
    "bindingConditions": [str],
    "bindingFailureConditions": [str],
    "taints": [{"key": str, "value": str, "effect": str}],
    "consumesCounters": [{"counterSet": str, "counters": {"*": {"value": quantity}}}],
}
_RESULT = {"request!": str, "driver!": str, "pool!": str, "device!": str}
_ROLE = {
    "rules": [
        {"verbs!": [str], "apiGroups": [str], "resources": [str], "resourceNames": [str]}
        | {"nonResourceURLs": [str]}
    ]
}
_BINDING = {
    "roleRef!": {"kind!": str, "name!": str},
    "subjects": [{"kind!": str, "name!": str, "namespace": str}],
}
_METADATA = {
    "name!": str,
    "namespace": str,
    "uid": str,
    "resourceVersion": str,
    "labels": _TEXTS,
    "annotations": {"*": lambda text: text[:253] if isinstance(text, str) else reader(str)(text)},
    "creationTimestamp": time,
    "deletionTimestamp": time,
    "finalizers": [str],
    "managedFields": [{"time": time}],
    "ownerReferences": [{"kind!": str, "uid!": str, "controller": bool}],
}


class Kind(NamedTuple):
    plural: str
    versions: tuple[str, ...]  # to ask a cluster for, the best first
    namespaced: bool
    read: Reader

    def has(self, api_version: str) -> bool:
        """Whether an apiVersion is of this kind's group. Others have a Node kind too."""
        groups = {each.rpartition("/")[0] for each in self.versions}
        return not api_version or api_version.rpartition("/")[0] in groups


def _kind(plural: str, versions: str, fields: dict[str, Any], *, namespaced: bool = False) -> Kind:
    return Kind(
        plural, tuple(versions.split()), namespaced, reader({"metadata!": _METADATA} | fields)
    )


_DEVICES = "resource.k8s.io/v1 resource.k8s.io/v1beta2 resource.k8s.io/v1beta1"
_STORAGE_API, _RBAC_API = "storage.k8s.io/v1", "rbac.authorization.k8s.io/v1"

KINDS = {
    "Pod": _kind("pods", "v1", {"spec!": _POD_SPEC, "status": _POD_STATUS}, namespaced=True),
    "Node": _kind(
        "nodes",
        "v1",
        {
            "spec": {
                "unschedulable": bool,
                "taints": [{"key!": str, "value": str, "effect!": _EFFECT}],
            },
            "status": {"capacity": _AMOUNTS, "allocatable": _AMOUNTS, "conditions": _CONDITIONS}
            | {"nodeInfo": {"kubeletVersion": str}, "declaredFeatures": [str]},
        },
    ),
    "Namespace": _kind("namespaces", "v1", {}),
    "PersistentVolumeClaim": _kind(
        "persistentvolumeclaims",
        "v1",
        {
            "spec!": _STORAGE | {"volumeName": str, "resources": _RESOURCES, "selector": _SELECTOR},
            "status": {"phase": str},
        },
        namespaced=True,
    ),
    "PersistentVolume": _kind(
        "persistentvolumes",
        "v1",
        {
            "spec!": {
                **_STORAGE,
                **_IN_TREE,
                "capacity": _AMOUNTS,
                "claimRef": {"namespace": str, "name": str, "uid": str},
                "nodeAffinity": {"required": _NODE_SELECTOR},
                "csi": {"driver!": str, "volumeHandle!": str},
            },
            "status": {"phase": str, "lastPhaseTransitionTime": time},
        },
    ),
    "StorageClass": _kind(
        "storageclasses",
        _STORAGE_API,
        {
            "provisioner": str,
            "volumeBindingMode": str,
            "allowedTopologies": [{"matchLabelExpressions": [{"key!": str, "values": [str]}]}],
        },
    ),
    "CSINode": _kind(
        "csinodes",
        _STORAGE_API,
        {"spec": {"drivers": [{"name!": str, "allocatable": {"count": int}}]}},
    ),
    "CSIDriver": _kind(
        "csidrivers",
        _STORAGE_API,
        {"spec": {"storageCapacity": bool, "preventPodSchedulingIfMissing": bool}},
    ),
    "CSIStorageCapacity": _kind(
        "csistoragecapacities",
        f"{_STORAGE_API} {_STORAGE_API}beta1",
        {"storageClassName!": str, "nodeTopology": _SELECTOR}
        | {"capacity": quantity, "maximumVolumeSize": quantity},
        namespaced=True,
    ),
    "VolumeAttachment": _kind(
        "volumeattachments",
        _STORAGE_API,
        {"spec!": {"nodeName!": str, "attacher!": str, "source!": {"persistentVolumeName": str}}},
    ),
    "PodDisruptionBudget": _kind(
        "poddisruptionbudgets",
        "policy/v1 policy/v1beta1",
        {"spec": {"selector": _SELECTOR}, "status": {"disruptionsAllowed": int}},
        namespaced=True,
    ),
    "ResourceClaim": _kind(
        "resourceclaims",
        _DEVICES,
        {
            "spec!": {
                "devices": {
                    "requests": [
                        {"name!": str, **_REQUEST, "exactly": _REQUEST}
                        | {"firstAvailable": [{"name!": str, **_REQUEST}]}
                    ],
                    "constraints": [
                        {"requests": [str], "matchAttribute": str, "distinctAttribute": str}
                    ],
                }
            },
            "status": {
                "allocation": {
                    "devices": {"results": [_RESULT | {"adminAccess": bool, "shareID": str}]},
                    "nodeSelector": _NODE_SELECTOR,
                },
                "reservedFor": [{"resource": str, "name": str, "uid!": str}],
            },
        },
        namespaced=True,
    ),
    "ResourceSlice": _kind(
        "resourceslices",
        _DEVICES,
        {
            "spec!": {
                **_REACH,
                "driver!": str,
                "pool!": {"name!": str, "generation": int, "resourceSliceCount": int},
                "perDeviceNodeSelection": bool,
                "devices": [{"name!": str, "basic": _DEVICE, **_DEVICE}],
            }
        },
    ),
    "DeviceClass": _kind(
        "deviceclasses", _DEVICES, {"spec": {"selectors": _CEL, "extendedResourceName": str}}
    ),
    "PodGroup": _kind(
        "podgroups",
        "scheduling.x-k8s.io/v1alpha1 scheduling.volcano.sh/v1beta1 scheduling.run.ai/v2alpha2"
        " scheduling.sigs.k8s.io/v1alpha1",
        {"spec": {"minMember": int}, "status": {"phase": str}},
        namespaced=True,
    ),
    "Lease": _kind(
        "leases",
        "coordination.k8s.io/v1",
        {"spec": {"holderIdentity": str, "leaseDurationSeconds": int, "renewTime": time}},
        namespaced=True,
    ),
    "Event": _kind(
        "events",
        "v1 events.k8s.io/v1",
        {"reason": str, "message": str, "note": str, "eventTime": time, "lastTimestamp": time}
        | {"series": {"lastObservedTime": time}}
        | {"involvedObject": {"uid": str}, "regarding": {"uid": str}},
        namespaced=True,
    ),
    "ClusterRole": _kind("clusterroles", _RBAC_API, _ROLE),
    "ClusterRoleBinding": _kind("clusterrolebindings", _RBAC_API, _BINDING),
    "Role": _kind("roles", _RBAC_API, _ROLE, namespaced=True),
    "RoleBinding": _kind("rolebindings", _RBAC_API, _BINDING, namespaced=True),
}
"""Pods come first, so that a cluster's claims and leases are read no earlier than its pods."""

RBAC = ("ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding")
