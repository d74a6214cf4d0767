about: The first reads of pods fail. The scheduler tries again, and does not take the node for empty.
needs: [resources]
steps:
  - nodes: node-1
  - pods: {name: resident, node: node-1, cpu: 60%}
  - pods: {name: big, cpu: 60%}
  - pods: small
  - reject: {verb: read, resource: pods, status: 503, times: all}
  - start: true
  - await: fault
  - wait: 500ms
  - heal: reject
  - expect: {pods: small, state: bound}
  - expect: {pods: big, state: pending}
