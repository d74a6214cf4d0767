about: A volume that is too small, or of another class or mode, is no use to a claim.
steps:
  - nodes: [node-1, node-2]
  - local-volumes: {node: node-1, size: 1Gi}
  - local-volumes: {node: node-1, size: 5Gi, storage-class: archive}
  - local-volumes: {node: node-1, size: 5Gi, volume-mode: Block}
  - pods: {name: db, claim: 2Gi}
  - expect: {pods: db, state: pending}
  - local-volumes: {node: node-2, size: 2Gi}
  - expect: {pods: db, state: bound, nodes: node-2}
