about: A volume is reserved, but the reply is lost. The pod follows that volume, and takes no second.
steps:
  - nodes: [node-1, node-2]
  - local-volumes: {node: node-1, size: 1Gi}
  - local-volumes: {node: node-2, size: 1Gi}
  - lose-reply: {verb: write, resource: persistentvolumes}
  - pods: {name: first, claim: 1Gi}
  - expect: {pods: first, state: bound}
  - pods: {name: second, claim: 1Gi}
  - expect: {pods: second, state: bound}
