about: A claim is provisioned for the node that its pod gets, in a zone that its class allows.
tags: [provisioning]
steps:
  - nodes: {names: node-1, labels: {zone: a}}
  - nodes: {names: node-2, labels: {zone: b}}
  - pods: {name: ballast, node: node-2, cpu: 50%, memory: 50%}
  - apply:
      apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata: {name: zonal}
      provisioner: disk.example.com
      volumeBindingMode: WaitForFirstConsumer
      allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [b]}]}]
  - pods: {name: db, count: 3, claim: 1Gi, storage-class: zonal}
  - expect: {pods: db-*, state: running, nodes: node-2}
