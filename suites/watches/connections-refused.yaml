about: The apiserver is out of reach for a moment. What happened meanwhile is picked up afterwards.
needs: [resources]
steps:
  - nodes: node-1
  - pods: {name: first, cpu: 60%}
  - expect: {pods: first, state: bound}
  - partition: a
  - delete: {kind: Pod, name: first}
  - pods: {name: second, cpu: 60%}
  - await: fault
  - wait: 500ms
  - heal: partition
  - expect: {pods: second, state: bound}
