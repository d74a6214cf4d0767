about: From the first bind on, every request and event is late. The nodes are filled, and no more.
needs: [resources]
steps:
  - nodes: [node-1, node-2]
  - latency: {delay: 300ms, at: bind}
  - pods: {name: web, count: 5, cpu: 40%}
  - expect: {pods: web-*, state: bound, count: 4}
