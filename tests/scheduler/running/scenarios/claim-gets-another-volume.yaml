about: While a volume is being reserved, its claim is bound by hand to one on another node.
steps:
  - nodes: [node-1, node-2]
  - local-volumes: {node: node-1, size: 1Gi}
  - local-volumes: {node: node-2, size: 1Gi}
  - cordon: node-2
  - settle: true
  - hold: {verb: write, resource: persistentvolumes}
  - pods: {name: db, claim: 1Gi}
  - await: fault
  - patch: {kind: PersistentVolume, name: pv-2, merge: {spec: {claimRef: {namespace: default, name: db}}}}
  - uncordon: node-2
  - settle: true
  - heal: hold
  - expect: {pods: db, state: bound, nodes: node-2}
