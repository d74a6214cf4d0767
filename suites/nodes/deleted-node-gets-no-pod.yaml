about: The apiserver accepts a bind to a node that has been deleted, so the scheduler must not ask.
steps:
  - nodes: node-1
  - pods: first
  - expect: {pods: first, state: bound}
  - delete: {kind: Pod, name: first}
  - delete: {kind: Node, name: node-1}
  - settle: true
  - pods: second
  - expect: {pods: second, state: pending}
