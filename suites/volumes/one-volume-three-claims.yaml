about: Three pods want the only volume, and reserving it is slow. One gets it, and two wait.
steps:
  - nodes: node-1
  - local-volumes: {node: node-1, size: 1Gi}
  - latency: {delay: 300ms, verb: write}
  - pods: {name: db, count: 3, claim: 1Gi}
  - expect: {pods: db-*, state: bound, count: 1}
