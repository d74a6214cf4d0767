about: A pod is tied to its node by its volume when its binds fail. Another must not take the room.
needs: [resources]
steps:
  - nodes: node-1
  - local-volumes: {node: node-1, size: 1Gi}
  - reject: {verb: bind, name: db, status: 429, times: all}
  - pods: {name: db, cpu: 60%, claim: 1Gi}
  - await: fault
  - pods: {name: other, cpu: 60%}
  - expect: {pods: other, state: pending}
  - heal: reject
  - expect: {pods: db, state: bound}
