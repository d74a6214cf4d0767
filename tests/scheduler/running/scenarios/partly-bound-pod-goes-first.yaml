about: An earlier leader tied a pod to a node by its volume. An older pod must not take that room.
needs: [resources]
steps:
  - nodes: node-1
  - local-volumes: {node: node-1, size: 1Gi}
  - pods: {name: app, cpu: 60%}
  - pods: {name: db, cpu: 60%, claim: 1Gi}
  - patch: {kind: PersistentVolume, name: pv-1, merge: {spec: {claimRef: {namespace: default, name: db}}}}
  - start: true
  - expect: {pods: "*", state: bound, count: 1}
  - expect: {pods: app, state: pending}
