about: When a nominated pod is deleted, a pod that was kept out of its room gets another try.
needs: [preemption, resources]
steps:
  - nodes: node-1
  - pods: {name: low, cpu: 50%, priority: 1, stay: terminating}
  - expect: {pods: low, state: running}
  - pods: {name: high, cpu: 90%, priority: 100}
  - expect: {pods: low, state: terminating}
  - pods: {name: small, cpu: 25%, priority: 1}
  - settle: true
  - delete: {kind: Pod, name: high}
  - expect: {pods: small, state: bound}
