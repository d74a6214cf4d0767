about: The write that reserves a volume is refused once. The volume is not lost to the pod.
steps:
  - nodes: [node-1, node-2]
  - local-volumes: {node: node-2, size: 1Gi}
  - reject: {verb: write, resource: persistentvolumes, status: 409}
  - pods: {name: db, claim: 1Gi}
  - expect: {pods: db, state: bound, nodes: node-2}
