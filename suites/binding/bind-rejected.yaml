about: >
  A bind is refused once and takes no effect. The pod is tried again, and the room kept for the
  first try does not stand in its way.
parameters:
  status: [409, 500]
steps:
  - nodes: node-1
  - reject: {verb: bind, status: $status}
  - pods: {name: web, cpu: 60%}
  - expect: {pods: web, state: bound}
