about: A node that has promised more cpu than it now has can still take a pod that asks for none.
needs: [resources]
steps:
  - nodes: {names: node-1, cpu: 2}
  - pods: {name: busy, cpu: 2}
  - expect: {pods: busy, state: bound}
  - patch: {kind: Node, name: node-1, subresource: status, merge: {status: {allocatable: {cpu: "1"}}}}
  - settle: true
  - pods: {name: cache, cpu: null, memory: 64Mi}
  - expect: {pods: cache, state: bound}
