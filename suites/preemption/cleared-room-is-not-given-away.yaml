about: The room that an eviction clears goes to the pod that it was for, not to a lesser one.
needs: [preemption, resources]
steps:
  - nodes: node-1
  - pods: {name: low, cpu: 60%, priority: 1, stay: terminating}
  - expect: {pods: low, state: running}
  - pods: {name: lesser, cpu: 60%, priority: 1}
  - pods: {name: high, cpu: 60%, priority: 100}
  - expect: {pods: low, state: terminating}
  - delete: {kind: Pod, name: low}
  - expect: {pods: high, state: bound}
  - expect: {pods: lesser, state: pending}
