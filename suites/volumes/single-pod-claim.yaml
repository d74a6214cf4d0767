about: A ReadWriteOncePod claim serves one pod at a time.
since: "1.29"
steps:
  - nodes: node-1
  - apply:
      - apiVersion: v1
        kind: PersistentVolume
        metadata: {name: disk}
        spec:
          capacity: {storage: 1Gi}
          accessModes: [ReadWriteOncePod]
          csi: {driver: disk.example.com, volumeHandle: disk}
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data}
        spec:
          storageClassName: ""
          volumeName: disk
          accessModes: [ReadWriteOncePod]
          resources: {requests: {storage: 1Gi}}
      - {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: node-1}, spec: {drivers: [{name: disk.example.com, nodeID: node-1}]}}
  - start: true
  - pods:
      name: first
      spec: &data {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}
  - expect: {pods: first, state: bound}
  - pods: {name: second, spec: *data}
  - expect: {pods: second, state: pending}
  - delete: {kind: Pod, name: first}
  - expect: {pods: second, state: bound}
