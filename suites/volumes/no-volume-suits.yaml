about: >
  A volume that is too small, of another class or mode, or kept for another claim, is of no use.
  When one that suits appears, only one of two claims gets it.
steps:
  - nodes: [node-1, node-2]
  - local-volumes: {node: node-1, size: 5Gi}
  - patch:
      kind: PersistentVolume
      name: pv-1
      merge: {spec: {claimRef: {namespace: default, name: other}}}
  - local-volumes: {node: node-1, size: 1Gi}
  - local-volumes: {node: node-1, size: 5Gi, storage-class: archive}
  - local-volumes: {node: node-1, size: 5Gi, volume-mode: Block}
  - start: true
  - pods: {name: db, count: 2, claim: 2Gi}
  - expect: {pods: db-*, state: pending}
  - local-volumes: {node: node-2, size: 2Gi}
  - expect: {pods: db-*, state: bound, count: 1}
