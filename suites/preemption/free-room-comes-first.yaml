about: An important pod takes free room where there is some, and evicts nobody.
needs: [preemption, resources]
steps:
  - nodes: [node-1, node-2]
  - pods: {name: low, cpu: 60%, priority: 1, node: node-1}
  - start: true
  - pods: {name: high, cpu: 60%, priority: 100}
  - expect: {pods: high, state: bound, nodes: node-2}
