about: >
  A pod needs two new volumes of 8Gi. One node has 10Gi left and the other 100Gi. A scheduler that chooses the first gets a note.
since: "1.24"
steps:
  - nodes: {names: node-1, labels: {disks: small}}
  - nodes: {names: node-2, labels: {disks: large}}
  - pods: {name: ballast, node: node-2, cpu: 60%, memory: 60%}
  - apply:
      - {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: disk.example.com}, spec: {storageCapacity: true}}
      - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: lvm}, provisioner: disk.example.com, volumeBindingMode: WaitForFirstConsumer}
      - {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {name: small}, storageClassName: lvm, nodeTopology: {matchLabels: {disks: small}}, capacity: 10Gi}
      - {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {name: large}, storageClassName: lvm, nodeTopology: {matchLabels: {disks: large}}, capacity: 100Gi}
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: lvm, accessModes: [ReadWriteOnce], resources: {requests: {storage: 8Gi}}}}
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: logs}, spec: {storageClassName: lvm, accessModes: [ReadWriteOnce], resources: {requests: {storage: 8Gi}}}}
      - {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: node-1}, spec: {drivers: [{name: disk.example.com, nodeID: node-1}]}}
      - {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: node-2}, spec: {drivers: [{name: disk.example.com, nodeID: node-2}]}}
  - start: true
  - pods:
      name: db
      spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}, {name: logs, persistentVolumeClaim: {claimName: logs}}]}
  - expect: {pods: db, state: bound}
