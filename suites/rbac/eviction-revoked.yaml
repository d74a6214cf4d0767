about: A scheduler that may not evict does not bind as if it had, and preempts once it may.
needs: [preemption, resources]
steps:
  - nodes: node-1
  - pods: {name: low, cpu: 60%, priority: 1}
  - expect: {pods: low, state: bound}
  - revoke: {resource: pods, verb: delete}
  - revoke: pods/eviction
  - pods: {name: high, cpu: 60%, priority: 100}
  - expect: {pods: high, state: pending}
  - heal: revoke
  - expect: {pods: high, state: bound}
