about: >
  The apiserver restarts between a bind and its reply, and again as the scheduler reconnects. The
  room is given out once, and new pods are placed afterwards.
needs: [resources]
steps:
  - nodes: node-1
  - restart-apiserver: {at: {verb: bind, after: true}}
  - pods: {name: first, cpu: 60%}
  - await: fault
  - restart-apiserver: true
  - pods: {name: big, cpu: 60%}
  - pods: small
  - expect: {pods: small, state: bound}
  - expect: {pods: big, state: pending}
