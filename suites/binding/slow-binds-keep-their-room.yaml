about: Binds take a while to arrive. Room that is promised to one pod is not offered to the next.
needs: [resources]
steps:
  - nodes: [node-1, node-2]
  - latency: {delay: 300ms, verb: bind}
  - pods: {name: web, count: 6, cpu: 40%}
  - expect: {pods: web-*, state: bound, count: 4}
