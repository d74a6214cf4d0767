# The claims `one` and `two`, each bound to a disk of a driver that can attach one disk to node-1.
- apiVersion: storage.k8s.io/v1
  kind: CSINode
  metadata: {name: node-1}
  spec: {drivers: [{name: disk.example.com, nodeID: node-1, allocatable: {count: 1}}]}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: disk-1}
  spec:
    capacity: {storage: 1Gi}
    accessModes: [ReadWriteOnce]
    csi: {driver: disk.example.com, volumeHandle: disk-1}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: disk-2}
  spec:
    capacity: {storage: 1Gi}
    accessModes: [ReadWriteOnce]
    csi: {driver: disk.example.com, volumeHandle: disk-2}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: one}
  spec: &claim
    storageClassName: ""
    volumeName: disk-1
    accessModes: [ReadWriteOnce]
    resources: {requests: {storage: 1Gi}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: two}
  spec: {<<: *claim, volumeName: disk-2}
