about: A pod that needs the room of several others is bound only when all of them have gone.
needs: [preemption, resources]
steps:
  - nodes: node-1
  - pods: {name: low-quick, cpu: 45%, priority: 1}
  - pods: {name: low-slow, cpu: 45%, priority: 1, stay: terminating}
  - expect: {pods: low-*, state: running}
  - pods: {name: high, cpu: 90%, priority: 100}
  - expect: {pods: low-slow, state: terminating}
  - expect: {pods: high, state: pending}
  - delete: {kind: Pod, name: low-slow}
  - expect: {pods: high, state: bound}
