about: What counts is a node's allocatable, not its capacity. When it grows, a waiting pod fits.
needs: [resources]
steps:
  - nodes: {names: node-1, cpu: 8}
  - patch: {kind: Node, name: node-1, subresource: status, merge: {status: {allocatable: {cpu: "2"}}}}
  - start: true
  - pods: {name: web, cpu: 4}
  - expect: {pods: web, state: pending}
  - patch: {kind: Node, name: node-1, subresource: status, merge: {status: {allocatable: {cpu: "4"}}}}
  - expect: {pods: web, state: bound}
