about: A pod is deleted while the watch is down, and only a new list shows it. Its room is free again.
tags: [watches]
needs: [resources]
steps:
  - nodes: node-1
  - pods: {name: first, cpu: 60%}
  - expect: {pods: first, state: running}
  - hold: {verb: read, resource: pods, times: all}
  - expire-watch: pods
  - await: fault
  - delete: {kind: Pod, name: first}
  - pods: {name: second, cpu: 60%}
  - heal: hold
  - expect: {pods: second, state: bound}
