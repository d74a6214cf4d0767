about: >
  The leader gets SIGTERM at a bind, and pods keep coming while it stops. It places none once it has
  given up the lease, and its successor counts all that it did place.
tags: [leadership]
replicas: 2
needs: [resources]
steps:
  - nodes: node-1
  - terminate: {at: {verb: bind, after: true}, grace: 10}
  - pods: {name: tenant, cpu: 60%, stay: starting}
  - await: new-leader
  - settle: true
  - pods: {name: big, cpu: 60%}
  - pods: {name: small, count: 5}
  - expect: {pods: small-*, state: bound}
  - expect: {pods: big, state: pending}
