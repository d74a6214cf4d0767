"""The things that make a pod hard to place, one small class each. `aspect` says what one does."""

from schedcheck.explore.aspects import company, lives, nodes, priorities, room, volumes
from schedcheck.explore.aspects.aspect import Aspect

ASPECTS: tuple[type[Aspect], ...] = (
    room.Cpu,
    room.Memory,
    room.Devices,
    room.PodCount,
    room.Allocatable,
    room.Containers,
    room.Residents,
    nodes.Cordons,
    nodes.Taints,
    nodes.NodeLabels,
    nodes.NodeChurn,
    company.HostPorts,
    company.Affinity,
    company.AntiAffinity,
    company.Spread,
    lives.Gates,
    lives.SlowStarts,
    lives.Namespaces,
    volumes.LocalVolumes,
    volumes.EphemeralVolumes,
    volumes.BoundVolumes,
    volumes.Provisioning,
    volumes.AttachLimits,
    priorities.Priorities,
    priorities.Budgets,
    priorities.SlowVictims,
)
