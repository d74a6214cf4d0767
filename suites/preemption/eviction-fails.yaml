about: An eviction is refused once. It is tried again, and the pod is not bound until it has worked.
needs: [preemption, resources]
steps:
  - nodes: node-1
  - pods: {name: low, cpu: 60%, priority: 1}
  - expect: {pods: low, state: running}
  - reject: {verb: evict, status: 503}
  - pods: {name: high, cpu: 60%, priority: 100}
  - expect: {pods: high, state: bound}
