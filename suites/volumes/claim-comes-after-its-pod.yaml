about: A pod waits while its claim does not exist, and is placed when it does.
steps:
  - nodes: [node-1, node-2]
  - local-volumes: {node: node-2, size: 1Gi}
  - pods: {name: db, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}
  - expect: {pods: db, state: pending}
  - apply:
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        storageClassName: local
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
  - expect: {pods: db, state: bound, nodes: node-2}
