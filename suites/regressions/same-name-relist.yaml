about: >
  A pod is replaced by one of the same name while the scheduler is not watching, so a new list
  shows an update. When that pod goes too, neither may still be counted.
tags: [watches]
needs: [resources]
steps:
  - nodes: node-1
  - pods: {name: db, cpu: 80%, node: node-1}
  - pods: witness
  - expect: {pods: witness, state: running}
  - hold: {verb: read, resource: pods, times: all}
  - expire-watch: pods
  - await: fault
  - delete: {kind: Pod, name: db}
  - pods: {name: db, cpu: 80%, node: node-1}
  - heal: hold
  - settle: true
  - delete: {kind: Pod, name: db}
  - pods: {name: web, cpu: 80%}
  - expect: {pods: web, state: bound}
