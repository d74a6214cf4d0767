about: A node takes no more disks than its driver allows. A disk that two pods share counts once.
steps:
  - nodes: node-1
  - apply: manifests/two-disks-one-slot.yaml
  - start: true
  - pods:
      name: sharing
      count: 2
      spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: one}}]}
  - expect: {pods: sharing-*, state: bound}
  - pods: {name: extra, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: two}}]}}
  - expect: {pods: extra, state: pending}
