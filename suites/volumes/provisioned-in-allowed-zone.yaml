about: >
  A claim is provisioned for the node that its pod gets: one in a zone that its class allows, where
  the driver reports enough capacity.
tags: [provisioning]
since: "1.24"
steps:
  - nodes: {names: node-1, labels: {zone: a, disks: large}}
  - nodes: {names: node-2, labels: {zone: b, disks: small}}
  - nodes: {names: node-3, labels: {zone: b, disks: large}}
  - pods: {name: ballast, node: node-3, cpu: 50%, memory: 50%}
  - apply:
      - apiVersion: storage.k8s.io/v1
        kind: CSIDriver
        metadata: {name: disk.example.com}
        spec: {storageCapacity: true}
      - apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: zonal}
        provisioner: disk.example.com
        volumeBindingMode: WaitForFirstConsumer
        allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [b]}]}]
      - apiVersion: storage.k8s.io/v1
        kind: CSIStorageCapacity
        metadata: {name: small}
        storageClassName: zonal
        nodeTopology: {matchLabels: {disks: small}}
        capacity: 1Gi
      - apiVersion: storage.k8s.io/v1
        kind: CSIStorageCapacity
        metadata: {name: large}
        storageClassName: zonal
        nodeTopology: {matchLabels: {disks: large}}
        capacity: 100Gi
      - {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: node-1}, spec: {drivers: [{name: disk.example.com, nodeID: node-1}]}}
      - {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: node-2}, spec: {drivers: [{name: disk.example.com, nodeID: node-2}]}}
      - {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: node-3}, spec: {drivers: [{name: disk.example.com, nodeID: node-3}]}}
  - start: true
  - pods: {name: db, count: 10, claim: 5Gi, storage-class: zonal}
  - expect: {pods: db-*, state: running, nodes: node-3}
