about: The scheduler dies just after an eviction. Its next life uses that room, and evicts nobody else.
needs: [preemption, resources]
steps:
  - nodes: [node-1, node-2]
  - pods: {name: low, count: 2, cpu: 60%, priority: 1}
  - expect: {pods: low-*, state: running}
  - kill: {at: {verb: evict, after: true}}
  - pods: {name: high, cpu: 60%, priority: 100}
  - expect: {pods: high, state: bound}
