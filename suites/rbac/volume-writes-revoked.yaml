about: A scheduler that may not reserve a volume does not leave the pod without one.
tags: [volumes]
steps:
  - nodes: [node-1, node-2]
  - local-volumes: {node: node-2, size: 1Gi}
  - revoke: {resource: persistentvolumes, verb: update}
  - revoke: {resource: persistentvolumes, verb: patch}
  - pods: {name: db, claim: 1Gi}
  - settle: true
  - grant: persistentvolumes
  - expect: {pods: db, state: bound, nodes: node-2}
