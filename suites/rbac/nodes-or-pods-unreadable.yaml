about: The scheduler starts without leave to read nodes, or pods. It works once that is granted.
parameters:
  resource: [nodes, pods]
steps:
  - nodes: node-1
  - revoke: $resource
  - start: true
  - pods: web
  - wait: 500ms
  - grant: $resource
  - expect: {pods: web, state: bound}
