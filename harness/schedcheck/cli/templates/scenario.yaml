about: A pod waits while the only node is full, and is bound when there is room.
needs: [resources]
steps:
  - nodes: node-1
  - pods: {name: first, cpu: 60%}
  - expect: {pods: first, state: bound}
  - pods: {name: second, cpu: 60%}
  - expect: {pods: second, state: pending}
  - delete: {kind: Pod, name: first}
  - expect: {pods: second, state: bound}
