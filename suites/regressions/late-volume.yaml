about: >
  A volume appears while its pod is backing off from its first try, and the pod must get it.
  It is a race, so it is run several times.
tags: [volumes]
steps:
  - nodes: node-1
  - pods: {name: first, claim: 1Gi}
  - wait: 700ms
  - local-volumes: {node: node-1, size: 1Gi}
  - expect: {pods: first, state: bound}
  - pods: {name: second, claim: 1Gi}
  - wait: 500ms
  - local-volumes: {node: node-1, size: 1Gi}
  - expect: {pods: second, state: bound}
  - pods: {name: third, claim: 1Gi}
  - wait: 300ms
  - local-volumes: {node: node-1, size: 1Gi}
  - expect: {pods: third, state: bound}
