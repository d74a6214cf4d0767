about: A driver that publishes its free capacity is only asked for a volume where it has enough.
tags: [provisioning]
since: "1.24"
steps:
  - nodes: [node-1, node-2]
  - pods: {name: ballast, node: node-2, cpu: 50%, memory: 50%}
  - apply:
      - apiVersion: storage.k8s.io/v1
        kind: CSIDriver
        metadata: {name: lvm.example.com}
        spec: {storageCapacity: true}
      - apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: lvm}
        provisioner: lvm.example.com
        volumeBindingMode: WaitForFirstConsumer
      - apiVersion: storage.k8s.io/v1
        kind: CSIStorageCapacity
        metadata: {name: node-1}
        storageClassName: lvm
        nodeTopology: {matchLabels: {kubernetes.io/hostname: node-1}}
        capacity: 1Gi
      - apiVersion: storage.k8s.io/v1
        kind: CSIStorageCapacity
        metadata: {name: node-2}
        storageClassName: lvm
        nodeTopology: {matchLabels: {kubernetes.io/hostname: node-2}}
        capacity: 100Gi
  - start: true
  - pods: {name: db, count: 2, claim: 5Gi, storage-class: lvm}
  - expect: {pods: db-*, state: running, nodes: node-2}
