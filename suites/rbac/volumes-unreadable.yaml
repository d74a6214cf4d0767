about: >
  A scheduler that may not read volumes, or claims, cannot take that to mean that a pod has none.
  The pod goes to its volume's node once it may.
tags: [volumes]
parameters:
  resource: [persistentvolumes, persistentvolumeclaims]
steps:
  - nodes: [node-1, node-2]
  - local-volumes: {node: node-2, size: 1Gi}
  - pods: {name: ballast, node: node-2, cpu: 50%, memory: 50%}
  - pods: {name: db, claim: 1Gi}
  - revoke: $resource
  - start: true
  - wait: 500ms
  - grant: $resource
  - expect: {pods: db, state: bound, nodes: node-2}
