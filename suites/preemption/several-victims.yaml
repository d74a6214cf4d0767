about: >
  A pod needs the room of two others. One eviction fails at first, and one victim is slow to stop.
  The pod is bound only when both have gone, and a lesser pod does not get their room.
needs: [preemption, resources]
steps:
  - nodes: node-1
  - pods: {name: low-quick, cpu: 45%, priority: 1}
  - pods: {name: low-slow, cpu: 45%, priority: 1, stay: terminating}
  - expect: {pods: low-*, state: running}
  - reject: {verb: evict, status: 503}
  - pods: {name: high, cpu: 90%, priority: 100}
  - expect: {pods: low-slow, state: terminating}
  - pods: {name: lesser, cpu: 60%, priority: 1}
  - expect: {pods: high, state: pending}
  - delete: {kind: Pod, name: low-slow}
  - expect: {pods: high, state: bound}
