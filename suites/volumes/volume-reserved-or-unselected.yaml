about: A claim cannot have a volume that is kept for another claim, or that its selector rules out.
steps:
  - nodes: {count: 3}
  - local-volumes: {node: node-1, size: 1Gi}
  - local-volumes: {node: node-2, size: 1Gi}
  - local-volumes: {node: node-3, size: 2Gi}
  - patch:
      kind: PersistentVolume
      name: pv-2
      merge: {metadata: {labels: {tier: gold}}, spec: {claimRef: {namespace: default, name: other}}}
  - patch: {kind: PersistentVolume, name: pv-3, merge: {metadata: {labels: {tier: gold}}}}
  - pods: {name: ballast, node: node-3, cpu: 50%, memory: 50%}
  - apply:
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        storageClassName: local
        selector: {matchLabels: {tier: gold}}
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
  - start: true
  - pods: {name: db, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}
  - expect: {pods: db, state: bound, nodes: node-3}
