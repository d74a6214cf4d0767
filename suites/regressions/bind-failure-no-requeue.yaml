about: >
  A pod is deleted while its bind is in flight, so the bind fails. The room that was kept for it
  goes to the pod that was refused meanwhile.
needs: [resources]
steps:
  - nodes: node-1
  - hold: bind
  - pods: {name: first, cpu: 80%}
  - await: fault
  - pods: {name: second, cpu: 80%}
  - settle: true
  - delete: {kind: Pod, name: first}
  - heal: hold
  - expect: {pods: second, state: bound}
