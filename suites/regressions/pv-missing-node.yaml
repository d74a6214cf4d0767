about: A volume's node affinity lists a node that no longer exists. Its pod goes to the other one.
tags: [volumes]
steps:
  - nodes: node-1
  - apply:
      - apiVersion: v1
        kind: PersistentVolume
        metadata: {name: mirrored}
        spec:
          capacity: {storage: 1Gi}
          accessModes: [ReadWriteOnce]
          local: {path: /tmp}
          nodeAffinity:
            required:
              nodeSelectorTerms:
                - matchExpressions:
                    - {key: kubernetes.io/hostname, operator: In, values: [retired, node-1]}
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data}
        spec:
          storageClassName: ""
          volumeName: mirrored
          accessModes: [ReadWriteOnce]
          resources: {requests: {storage: 1Gi}}
  - start: true
  - pods: {name: db, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}
  - expect: {pods: db, state: bound}
