about: A node that is deleted and registered again still carries the pods that were bound to it.
needs: [resources]
steps:
  - nodes: node-1
  - pods: {name: first, cpu: 80%}
  - expect: {pods: first, state: running}
  - delete: {kind: Node, name: node-1}
  - nodes: node-1
  - settle: true
  - pods: {name: second, cpu: 80%}
  - expect: {pods: second, state: pending}
