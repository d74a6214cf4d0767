about: From its first bind on, the scheduler may not write events. It goes on without them.
needs: [resources]
steps:
  - nodes: node-1
  - revoke: {resource: events, at: bind}
  - pods: {name: first, cpu: 60%}
  - expect: {pods: first, state: bound}
  - pods: {name: big, cpu: 60%}
  - pods: small
  - expect: {pods: small, state: bound}
