about: A pod that was created in a cluster with no nodes is placed when one joins.
steps:
  - pods: web
  - expect: {pods: web, state: pending}
  - nodes: node-1
  - expect: {pods: web, state: bound}
