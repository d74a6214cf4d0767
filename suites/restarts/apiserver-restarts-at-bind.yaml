about: The apiserver restarts between a bind and its reply. The room is given out once.
needs: [resources]
steps:
  - nodes: node-1
  - restart-apiserver: {at: {verb: bind, after: true}}
  - pods: {name: first, cpu: 60%}
  - await: fault
  - pods: {name: big, cpu: 60%}
  - pods: small
  - expect: {pods: small, state: bound}
  - expect: {pods: big, state: pending}
