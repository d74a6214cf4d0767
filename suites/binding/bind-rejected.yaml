about: >
  Binds are refused, and take no effect. Each pod is tried again, and the room kept for a failed
  try does not stand in its way.
steps:
  - nodes: node-1
  - reject: {verb: bind, name: conflict, status: 409}
  - reject: {verb: bind, name: error, status: 500}
  - reject: {verb: bind, name: throttled, status: 429, retry-after: 1, at: bind}
  - pods: {name: conflict, cpu: 60%}
  - pods: {name: error, memory: 60%}
  - pods: throttled
  - expect: {pods: "*", state: bound}
