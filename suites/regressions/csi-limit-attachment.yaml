about: A volume that is still attached counts against the node's limit after its pod has gone.
tags: [volumes]
steps:
  - nodes: node-1
  - apply: ../volumes/manifests/two-disks-one-slot.yaml
  - start: true
  - pods: {name: first, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: one}}]}}
  - expect: {pods: first, state: bound}
  - apply:
      apiVersion: storage.k8s.io/v1
      kind: VolumeAttachment
      metadata: {name: lingering}
      spec: {attacher: disk.example.com, nodeName: node-1, source: {persistentVolumeName: disk-1}}
      status: {attached: true}
  - delete: {kind: Pod, name: first}
  - settle: true
  - pods: {name: second, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: two}}]}}
  - expect: {pods: second, state: pending}
