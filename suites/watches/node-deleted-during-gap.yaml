about: A node is deleted while the watch is down, and only a new list shows it. It gets no more pods.
tags: [watches]
steps:
  - nodes: node-1
  - pods: first
  - expect: {pods: first, state: running}
  - hold: {verb: read, resource: nodes, times: all}
  - expire-watch: nodes
  - await: fault
  - delete: {kind: Node, name: node-1}
  - heal: hold
  - settle: true
  - pods: second
  - expect: {pods: second, state: pending}
